"""Edge tables: CSV and TSV, as Excel, pandas, R, Gephi and networkx save them."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from minimr.formats.draft import Draft
from minimr.formats.lists import mend_floats, missing_weight
from minimr.formats.text import (
    IF_DATA,
    SEPARATORS,
    SPACES,
    Line,
    Row,
    cut,
    is_number,
    records,
    weight,
    with_points,
    without_remarks,
    words,
)

# Finding a table's header, and in it the columns to use.

TITLE_LINES = 20  # how far down a header is looked for
_SAMPLE = 200  # the rows below it that are looked at
_BETWEEN_CELLS = (*SEPARATORS, *"；，、｜", SPACES)

_FILLER = re.compile(r"node|vertex|page|url|name|id")
_SOURCES = {"source", "from", "src", "origin"}
_TARGETS = {"target", "to", "dst", "dest", "destination", "tgt"}
_NUMBERED = re.compile(r"(node|vertex|id|nodeid|numericid|user|v|x)([0-9]+)")
_LENGTHS = {"weights", "w", "value", "cost", "price", "distance", "dist", "length", "km", "miles"}
_LENGTHS |= {"duration", "minutes", "hours"}


class Header(NamedTuple):
    """`columns` are the positions of the source, the target and perhaps the weight."""

    start: int  # the position of the first line of data
    separator: str
    names: Row
    columns: list[int]
    is_there: bool = True  # and if not, the names are only numbers


def find_header(lines: list[Line], columns: Sequence[str] | None, named: bool) -> Header | None:
    """The header, if there is one. Where the format is `named`, only known names make one."""
    if columns and all(name.isdigit() and int(name) > 0 for name in columns):
        return _by_position(lines, [int(name) - 1 for name in columns])
    for at, separator, names, below in _candidates(lines):
        if columns:
            keys = names if set(columns) <= set(names) else [name.lower() for name in names]
            wanted = columns if keys is names else [name.lower() for name in columns]
            if set(wanted) <= set(keys):
                return Header(at + 1, separator, names, [keys.index(name) for name in wanted])
        elif (ends := _known_ends(names, below)) and _heads_the_rows(names, ends, below, separator):
            above = [cut(line.text, separator) for line in lines[:at]]
            if (
                above
                and all(len(row) == len(names) for row in above)
                and set(names) <= {cell for row in above + below for cell in row}
            ):
                continue  # it is one edge among others, in a graph of words
            return Header(at + 1, separator, names, ends + weight_column(lines[at], names))
    if columns:
        raise lines[0].error(
            f"no header has the columns {', '.join(columns)}",
            "Name them as the header does, or by their numbers, as in --columns 1,2.",
        )
    return None if named else _above_numbers(lines)


def _candidates(lines: list[Line]) -> Iterator[tuple[int, str, Row, list[Row]]]:
    for at, line in enumerate(lines[:TITLE_LINES]):
        for separator in _BETWEEN_CELLS:
            if len(names := cut(line.text, separator)) > 1:
                below = [cut(each.text, separator) for each in lines[at + 1 : at + _SAMPLE]]
                yield at, separator, names, [row for row in below if row != names]


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _known_ends(names: Row, below: list[Row]) -> list[int]:
    keys = [_key(name) for name in names]
    if any(map(is_number, names)):
        return []
    # Of `source` and `source_name`, the plainer one holds the vertices.
    plainest = sorted(range(len(keys)), key=lambda n: len(keys[n]))
    sources = [n for n in plainest if _FILLER.sub("", keys[n]) in _SOURCES]
    targets = [n for n in plainest if _FILLER.sub("", keys[n]) in _TARGETS]
    if sources and targets:
        return [sources[0], targets[0]]
    for n, key in enumerate(keys):
        if names[n].lower().startswith("source_") and f"target{key[6:]}" in keys:
            return [n, keys.index(f"target{key[6:]}")]
        found = _NUMBERED.fullmatch(key)  # as in node_1,node_2; unless the vertices are so named
        if found and found[2] == "1" and f"{found[1]}2" in keys and below:
            alike = any(_NUMBERED.fullmatch(_key(cell)) for row in below for cell in row)
            return [n, keys.index(f"{found[1]}2")] if not alike else []
    return []


def _only_numbers(below: list[Row], names: Row) -> bool:
    return all(len(row) == len(names) and all(map(is_number, row)) for row in below)


def _heads_the_rows(names: Row, ends: list[int], below: list[Row], separator: str) -> bool:
    """`Links from page to page` is only a title, and `source target a` is an adjacency list."""
    vertices = {row[n] for row in below for n in ends if n < len(row)}
    if any(name in vertices for n, name in enumerate(names) if name and n not in ends):
        return False
    widths = {len(row) for row in below}
    return separator != SPACES or not below or bool(widths & {len(names), len(names) + 1})


def _above_numbers(lines: list[Line]) -> Header | None:
    """A header that is text above columns of numbers."""
    for at, separator, names, below in _candidates(lines):
        top = [word for line in lines[: at + 1] for word in set(words(line.text))]
        titles = [cut(line.text, separator) for line in lines[:at]]
        if len(set(top)) < len(top) or any(len(title) == len(names) for title in titles):
            continue  # the lines above are data
        if any(map(is_number, names)) and names[0]:
            continue
        if not below or any(len(row) != len(names) or not row[0] for row in below):
            continue
        if not names[0] and names[1:] == [row[0] for row in below]:
            raise lines[at].unknown("this looks like an adjacency matrix", "List its edges.")
        numeric = [all(is_number(row[n]) for row in below) for n in range(len(names))]
        recurs = not set(names).isdisjoint(cell for row in below for cell in row)
        if names[0] and (recurs or not any(numeric)):  # a first column with no name is an index
            continue
        weights = weight_column(lines[at], names) if len(names) > 2 else []
        ends = [n for n, name in enumerate(names) if name and n not in weights]
        if len(ends) == 2 and (all(numeric[n] for n in ends) or weights):
            return Header(at + 1, separator, names, ends + weights)
        if any(map(is_number, words(lines[at].text))):
            return None
        raise lines[at].error(
            "this looks like a header, but it does not say which columns hold the edges",
            f"Name them, as in --columns {','.join(names[n] for n in ends[:2])}, and add a third "
            f"for the weight. {IF_DATA}",
        )
    return None


def _by_position(lines: list[Line], columns: list[int]) -> Header:
    for separator in _BETWEEN_CELLS:
        rows = [cut(line.text, separator) for line in lines[:_SAMPLE]]
        if all(len(row) > max(columns[:2]) for row in rows) and len(rows[0]) > max(columns):
            first, below = rows[0], rows[1:]
            is_text = not any(map(is_number, first))
            if _known_ends(first, below) or (is_text and below and _only_numbers(below, first)):
                return Header(1, separator, first, columns)
            names = [str(number) for number in range(1, max(map(len, rows)) + 1)]
            return Header(0, separator, names, columns, is_there=False)
    raise lines[0].error(f"the lines do not all have {max(columns) + 1} columns")


def weight_column(line: Line, names: Row) -> list[int]:
    """The position of the weights, in a list; or none."""
    terms = [set(re.findall("[a-z]+", name.lower())) for name in names]
    found = (
        [n for n, parts in enumerate(terms) if parts == {"weight"}]
        or [n for n, parts in enumerate(terms) if "weight" in parts]
        or [n for n, parts in enumerate(terms) if parts & _LENGTHS]
    )
    if len(found) > 1:
        either = " or ".join(repr(names[n]) for n in found)
        advice = f"Choose one, as in --columns {names[0]},{names[1]},{names[found[0]]}."
        raise line.error(f"the weights could be in {either}", advice)
    return found


# Reading the edges below a header.

Table = list[tuple[Line, Row]]

_BOTH_WAYS = {"": False, "directed": False, "undirected": True, "mutual": True}
_ATTRIBUTES = re.compile(r"""(.+?)([ \t,;|])(\{(?:['"][^'"]*['"]:.*)?\})\s*""")


def read_tables(lines: list[Line], columns: Sequence[str] | None, named: bool) -> Draft | None:
    """The edges below each file's header; None if no file has a header."""
    draft = Draft("edges", directed=False)
    braced = (line for line in lines if line is lines[0] or line.text.endswith("}"))
    if all(_ATTRIBUTES.fullmatch(line.text) for line in braced):
        _add_edges(draft, *_attributed(lines, columns), named, chosen=bool(columns))
        return draft
    files = [list(group) for _, group in groupby(lines, lambda line: line.file)]
    headers = [find_header(file, columns, named) for file in files]
    if not any(headers):
        return None
    for file, header in zip(files, headers, strict=True):
        if header is None:
            advice = "Name the one file that holds the edges."
            raise file[0].error("the other files begin with a header, but not this one", advice)
        table = _table(file, header)
        _skip_titles(draft, file[: max(0, header.start - 1)], header, table)
        _add_edges(draft, header, table, named, chosen=bool(columns))
    return draft


def _table(lines: list[Line], header: Header) -> Table:
    """The rows below the header, each with a cell for every column."""
    body, names = lines[header.start :], header.names
    if header.separator == SPACES:
        table = [(line, cut(line.text, SPACES)) for line in without_remarks(body)]
    else:
        table = list(records(body, header.separator))
    if table and all(
        len(row) == len(names) + 1 and row[0] == str(n) for n, (_, row) in enumerate(table, 1)
    ):
        table = [(line, row[1:]) for line, row in table]  # R's write.table numbers the rows
    for line, row in table:
        if len(row) > len(names) and header.is_there:
            raise line.error(
                f"there are {len(row)} cells, but the header has {len(names)}",
                "Name every column, and put double quotes round a cell that holds the separator.",
            )
        row += [""] * (len(names) - len(row))
        for n in header.columns[:2]:
            if not row[n]:
                raise line.error(
                    f"the column {names[n]!r} is empty", "Fill it, or delete the line."
                )
            if "\n" in row[n]:
                raise line.error("a double quote opens a name, but none ends it on this line")
    others = [(line, row) for line, row in table if row != names]  # tables may have been joined
    if len(others) == len(table) or not header.is_there:
        return table
    vertices = {row[n] for _, row in others for n in header.columns[:2]}
    return table if len(names) == 2 and vertices.intersection(names) else others


def _skip_titles(draft: Draft, titles: list[Line], header: Header, table: Table) -> None:
    vertices = {row[n] for _, row in table for n in header.columns[:2]} if titles else set()
    for line in titles:
        cells = cut(line.text, header.separator)
        if len(cells) == len(header.names) and vertices & {cells[n] for n in header.columns[:2]}:
            raise line.error(
                "this looks like an edge, but a later line looks like the header",
                "Put a header above the first edge, or a # before a title.",
            )
        draft.unused.append(f"line {line.number}")


def _add_edges(draft: Draft, header: Header, table: Table, named: bool, chosen: bool) -> None:
    source, target, *weighed = header.columns
    kinds = _type_column(header, table)
    for n, name in enumerate(header.names):
        if name and n not in (*header.columns, kinds):
            cells = with_points([row[n] for _, row in table[:1_000]])
            draft.leave_out("column", name, [] if chosen or weighed else cells)
    ends = [[row[source], row[target]] for _, row in table]
    mend_floats(ends)
    lengths = with_points([row[weighed[0]] if weighed else "" for _, row in table])
    weights_needed = any(lengths) and not named
    for (line, row), (one, other), word in zip(table, ends, lengths, strict=True):
        if weights_needed and not word:
            raise missing_weight(line)
        kind = "" if kinds is None else row[kinds].lower()
        if kind not in _BOTH_WAYS:
            raise line.error(f"the type {kind!r} is neither Directed nor Undirected")
        draft.directed = draft.directed or not _BOTH_WAYS[kind]
        link = draft.link_both_ways if _BOTH_WAYS[kind] else draft.link
        link(one, other, weight(word, line) if word else None)
        draft.note(line, one, [other], word and f"the weight {word}")
    draft.ends = header.names[source], header.names[target]


def _type_column(header: Header, table: Table) -> int | None:
    """Gephi's Type. Other tables have a column of that name for other things."""
    for n, name in enumerate(header.names):
        if name.lower() == "type" and any(row[n].lower().endswith("directed") for _, row in table):
            return n
    return None


def _attributed(lines: list[Line], columns: Sequence[str] | None) -> tuple[Header, Table]:
    """The edges as networkx writes them, `a b {'weight': 2}`, as a table."""
    edges = [_ends_and_attributes(line) for line in lines]
    names = ["source", "target", *dict.fromkeys(key for _, data in edges for key in data)]
    if columns and not set(columns) <= set(names):
        raise lines[0].error(f"the columns here are {', '.join(names)}")
    chosen = (
        [names.index(name) for name in columns]
        if columns
        else [0, 1, *weight_column(lines[0], names)]
    )
    rows = [[*ends, *(data.get(key, "") for key in names[2:])] for ends, data in edges]
    return Header(0, SPACES, names, chosen), list(zip(lines, rows, strict=True))


def _ends_and_attributes(line: Line) -> tuple[Row, dict[str, str]]:
    found = _ATTRIBUTES.fullmatch(line.text)
    ends = cut(found[1], found[2]) if found else []
    if found and len(ends) == 2 and all(ends):
        with suppress(ValueError, SyntaxError, TypeError, AttributeError):
            data = ast.literal_eval(re.sub(r"\bnp\.\w+(?=\()", "", found[3]))
            return ends, {str(key): str(value) for key, value in data.items()}
    raise line.unknown(
        "this is not two names and a dict of plain values",
        'If names have spaces, give networkx\'s write_edgelist delimiter="\\t".',
    )
