"""Edge tables: CSV and TSV, as Excel, pandas, R, Gephi and networkx save them."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from minimr.formats.cells import SPACES, Row, cut, records
from minimr.formats.draft import Draft
from minimr.formats.edges import mend_floats, missing_weight
from minimr.formats.headers import Header, find_header, weight_column
from minimr.formats.lines import Line, without_remarks
from minimr.formats.numerals import weight, with_points

Table = list[tuple[Line, Row]]

_BOTH_WAYS = {"": False, "directed": False, "undirected": True, "mutual": True}
_ATTRIBUTES = re.compile(r"""(.+?)([ \t,;|])(\{(?:['"].*:.*)?\})\s*""")


def read_tables(lines: list[Line], columns: Sequence[str] | None, named: bool) -> Draft | None:
    """The edges below each file's header; None if no file has a header."""
    draft = Draft("edges", directed=False)
    if lines and _ATTRIBUTES.fullmatch(lines[0].text):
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
    table = list(
        records(without_remarks(body) if header.separator == SPACES else body, header.separator)
    )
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
