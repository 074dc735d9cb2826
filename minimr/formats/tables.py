"""Edge tables with a header: CSV, TSV, and what Excel, pandas, Gephi and networkx save."""

import ast
import re
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from minimr.formats.cells import DELIMITERS, SPACES, Row, delimited
from minimr.formats.draft import Draft
from minimr.formats.lines import Line, without_remarks
from minimr.formats.numerals import is_number, weight, with_points
from minimr.support.errors import InputError

TITLE_LINES = 20  # how far down a header is looked for

_FILLER = "(?:node|vertex|page|url|name|id)*"
_SOURCE = re.compile(f"{_FILLER}(?:source|from|src|origin){_FILLER}")
_TARGET = re.compile(f"{_FILLER}(?:target|to|dst|dest|destination|tgt){_FILLER}")
_LENGTHS = {"weights", "w", "value", "cost", "price", "distance", "dist", "length", "km", "miles"}
_LENGTHS |= {"duration", "minutes", "hours"}
_BOTH_WAYS = {"directed": False, "undirected": True, "mutual": True}
_ATTRIBUTES = re.compile(r"""(.+?)([ \t,;|])(\{(?:['"].*:.*)?\})\s*""")
_NUMPY_SCALAR = re.compile(r"\bnp\.\w+(?=\()")


class Header(NamedTuple):
    line: Line
    delimiter: str
    names: Row
    source: int
    target: int


class Edge(NamedTuple):
    source: str
    target: str
    weight: float | None
    both_ways: bool


def read_tables(lines: list[Line], format: str | None) -> Draft | None:
    """The edges below each file's header; None if no file has a header."""
    files = [list(group) for _, group in groupby(lines, lambda line: line.file)]
    headers = [_header(file) for file in files]
    if not any(headers):
        return None
    draft, edges = Draft("edges"), []
    for file, header in zip(files, headers, strict=True):
        if header is None:
            raise file[0].error("the folder's other files begin with a header, but not this one")
        edges += _edges(file, header, draft, weights_optional=format == "edges")
    for source, target, length, both_ways in edges:
        (draft.link_both_ways if both_ways else draft.link)(source, target, length)
    draft.directed = not all(edge.both_ways for edge in edges)
    return draft


def read_attributed(lines: list[Line], format: str | None) -> Draft | None:
    """The edges as networkx writes them, `a b {'weight': 2}`; None for any other file."""
    if not lines or not _ATTRIBUTES.fullmatch(lines[0].text):
        return None
    rows = [_attributed(line) for line in lines]
    keys = list(dict.fromkeys(key for _, data in rows for key in data))
    weight_at = _weight_column(lines[0], keys)
    draft = Draft("edges", ignored=[key for n, key in enumerate(keys) if n != weight_at])
    for line, ((source, target), data) in zip(lines, rows, strict=True):
        word = None if weight_at is None else data.get(keys[weight_at])
        if word is None and weight_at is not None and format is None:
            raise missing_weight(line)
        draft.link(source, target, None if word is None else weight(word, line))
    return draft


def _attributed(line: Line) -> tuple[Row, dict[str, str]]:
    match = _ATTRIBUTES.fullmatch(line.text)
    ends = _cells(line._replace(text=match[1]), match[2]) if match else []
    if match and len(ends) == 2 and all(ends):
        with suppress(ValueError, SyntaxError, TypeError, AttributeError):
            data = ast.literal_eval(_NUMPY_SCALAR.sub("", match[3]))
            return ends, {str(key): str(value) for key, value in data.items()}
    raise line.unknown(
        "this is not two names and a dict of plain values",
        'If names have spaces, give networkx\'s write_edgelist delimiter="\\t".',
    )


def _header(lines: list[Line]) -> Header | None:
    for line in lines[:TITLE_LINES]:
        for delimiter in DELIMITERS + SPACES:
            names = _cells(line, delimiter)
            keys = [re.sub(r"[\W_]", "", name.lower()) for name in names]
            sources = [n for n, key in enumerate(keys) if _SOURCE.fullmatch(key)]
            targets = [n for n, key in enumerate(keys) if _TARGET.fullmatch(key)]
            if sources and targets and not any(map(is_number, names)):
                # Of `source` and `source_name`, the plainer one holds the vertices.
                source, target = (min(ns, key=lambda n: len(keys[n])) for ns in (sources, targets))
                header = Header(line, delimiter, names, source, target)
                if _names_columns(header, lines):
                    return header
    return None


def _cells(line: Line, delimiter: str) -> Row:
    """The line's cells; none if its quotes make sense only with another delimiter."""
    try:
        return next(delimited([line], delimiter))[1]
    except InputError:
        return []


def _names_columns(header: Header, lines: list[Line]) -> bool:
    """Whether the words fit the lines below: `Links from page to page` is only a title."""
    at = lines.index(header.line)
    nearby = without_remarks(lines[: at + TITLE_LINES])
    rows = [_cells(line, header.delimiter) for line in nearby]
    above, below = rows[:at], [row for row in rows[at + 1 :] if row != header.names]
    ends = (header.source, header.target)
    seen = {row[n] for row in above + below for n in ends if n < len(row)}
    vertices = {n for n, name in enumerate(header.names) if name and name in seen}
    if vertices.difference(ends):
        return False  # as in the adjacency list `source target a`
    if vertices and above and all(len(row) == len(header.names) and all(row) for row in above):
        return False  # one edge among others, in a graph of words
    fits = not below or any(len(row) == len(header.names) for row in below)
    return fits or header.delimiter != SPACES


def _edges(lines: list[Line], header: Header, draft: Draft, weights_optional: bool) -> list[Edge]:
    """One file's edges. The columns that play no part in them are noted in `draft`."""
    start = lines.index(header.line)
    body = lines[start + 1 :]
    if header.delimiter == SPACES:
        body = without_remarks(body)
    rows = [(line, _filled(line, row, header)) for line, row in delimited(body, header.delimiter)]
    ends = (header.source, header.target)
    vertices = {row[n] for _, row in rows if row != header.names for n in ends}
    _check_titles(lines[:start], header, vertices)
    if len(header.names) > 2 or not vertices.intersection(header.names):
        rows = [(line, row) for line, row in rows if row != header.names]  # tables that were joined

    weight_at, type_at = _weight_column(header.line, header.names), _type_column(header, rows)
    for n, name in enumerate(header.names):
        if name and n not in (*ends, weight_at, type_at) and name not in draft.ignored:
            draft.ignored.append(name)
    words = with_points(["" if weight_at is None else row[weight_at] for _, row in rows])
    weights_needed = any(words) and not weights_optional
    edges = []
    for (line, row), word in zip(rows, words, strict=True):
        if weights_needed and not word:
            raise missing_weight(line)
        kind = "directed" if type_at is None else row[type_at].lower() or "directed"
        if kind not in _BOTH_WAYS:
            raise line.error(f"the type {kind!r} is neither Directed nor Undirected")
        length = weight(word, line) if word else None
        edges.append(Edge(row[header.source], row[header.target], length, _BOTH_WAYS[kind]))
    return edges


def missing_weight(line: Line) -> InputError:
    return line.error(
        "this edge has no weight, though others have",
        "Give it one, or use --format edges to count a missing weight as 1.",
    )


def _filled(line: Line, row: Row, header: Header) -> Row:
    """The row, with a cell for every column."""
    spare = len(header.names) - len(row)
    if spare < 0:
        raise line.error(
            f"there are {len(row)} cells, but the header has {len(header.names)}",
            "Name every column, and put double quotes round a cell that holds the separator.",
        )
    row += [""] * spare
    for n in (header.source, header.target):
        if not row[n]:
            raise line.error(f"the column {header.names[n]!r} is empty")
        if "\n" in row[n]:
            raise line.error("a double quote opens a name, but none ends it on this line")
    return row


def _check_titles(titles: list[Line], header: Header, vertices: set[str]) -> None:
    """Refuse to drop as a title what may be an edge."""
    for line in titles:
        cells = _cells(line, header.delimiter)
        if len(cells) == len(header.names):
            ends = {cells[header.source], cells[header.target]}
            if all(ends) and ends & vertices:
                raise line.error(
                    f"this looks like an edge, but line {header.line.number} looks like the header",
                    "Put a header above the first edge, or a # before a title.",
                )


def _weight_column(line: Line, names: Row) -> int | None:
    words = [set(re.findall("[a-z]+", name.lower())) for name in names]
    found = (
        [n for n, parts in enumerate(words) if parts == {"weight"}]
        or [n for n, parts in enumerate(words) if "weight" in parts]
        or [n for n, parts in enumerate(words) if parts & _LENGTHS]
    )
    if len(found) > 1:
        either = " or ".join(repr(names[n]) for n in found)
        raise line.error(f"the weights could be in {either}; name just one column weight")
    return found[0] if found else None


def _type_column(header: Header, rows: list[tuple[Line, Row]]) -> int | None:
    """Gephi's Type. Other tables have a column of that name for other things."""
    for n, name in enumerate(header.names):
        if name.lower() == "type" and any(row[n].lower().endswith("directed") for _, row in rows):
            return n
    return None
