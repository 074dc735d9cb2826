"""Choosing between an edge list and an adjacency list, where there is no header."""

import re
from typing import NamedTuple

from minimr.formats import adjacency, doubts, edges
from minimr.formats.cells import SEPARATORS, SPACES, Row, cut, first_repeat, is_several
from minimr.formats.draft import Draft
from minimr.formats.lines import IF_LISTS, NO_LISTS, Line, Misfit, words
from minimr.formats.numerals import is_decimal, is_whole


class Reading(NamedTuple):
    format: str
    rows: list[Row]


def read_plain(lines: list[Line], format: str | None) -> Draft:
    """The graph, read as `format`, or else as the one of the two that fits."""
    try:
        return _read(lines, format)
    except Misfit as misfit:
        if IF_LISTS in misfit.advice and not _could_be_lists(lines):
            advice = misfit.advice.replace(IF_LISTS, NO_LISTS)
            raise misfit.line.error(misfit.problem, advice) from None
        raise


def _could_be_lists(lines: list[Line]) -> bool:
    """Whether `--format adjacency` would make no vertex out of a decimal, or of several cells."""
    try:
        links = _read(lines[:1_000], "adjacency").links
    except Misfit:
        return False
    starts = {words(line.text)[0] for line in lines}
    others = (name for name in links if name not in starts)
    return not any(is_decimal(name) or is_several(name, starts) for name in others)


def _read(lines: list[Line], format: str | None) -> Draft:
    _require_whole_lines(lines, format)
    if format != "edges" and (rows := adjacency.marked_rows(lines)):
        if format is None:
            doubts.require_neighbours(lines, rows)
            doubts.require_no_other_column(lines, rows, SPACES)
        return adjacency.read_adjacency(lines, rows)
    reading = _choose(lines, _readings(lines, format), named=format is not None)
    if format is None:
        doubts.require_all_data(lines, reading.rows)
        are_triples = all(len(row) == 3 and all(map(is_whole, row)) for row in reading.rows)
        if reading.format == "edges" and are_triples and first_repeat(reading.rows) is None:
            raise _weight_or_neighbour(lines[0])
    read = edges.read_edges if reading.format == "edges" else adjacency.read_adjacency
    return read(lines, reading.rows)


def _require_whole_lines(lines: list[Line], format: str | None) -> None:
    for line in lines:
        if line.text.count('"') % 2 and re.search(r'(^|[\s,;|])"[^"]*$', line.text):
            raise line.error("a double quote opens a name, but none ends it on this line")
    indented = [line for line in lines if re.match(r"(\t|  )\s*[^\d\s]", line.text)]
    if format != "edges" and len(lines) / 3 <= len(indented) < len(lines) - 1:
        advice = "Put each vertex's neighbours on its own line, as in A: B, C."
        raise indented[0].error("this looks like an outline", advice)


def _readings(lines: list[Line], format: str | None) -> list[Reading]:
    """Each different way in which every line fits."""
    found: list[Reading] = []
    misfits: list[Misfit] = []
    for kind, separator in _ways(lines):
        repeats = kind == "adjacency" and found and first_repeat(found[0].rows) is not None
        if format not in (None, kind) or (repeats and separator == "\t"):
            continue
        try:
            rows = _rows(lines, kind, separator, named=format is not None)
        except Misfit as misfit:
            misfits.append(misfit)
            continue
        if all(rows != other.rows for other in found):
            found.append(Reading(kind, rows))
        elif kind == "adjacency" and found[0].format == "edges" and len(rows[0]) == 3:
            raise _weight_or_neighbour(lines[0])
    if found:
        return found
    is_a_table = len({len(words(line.text)) for line in lines}) == 1
    furthest = max(reversed(misfits), key=lambda misfit: misfit.line.number)
    raise misfits[0] if is_a_table else furthest


def _rows(lines: list[Line], kind: str, separator: str, named: bool) -> list[Row]:
    if kind == "edges":
        return edges.edge_rows(lines, separator, named)
    rows = adjacency.unmarked_rows(lines, separator)
    if not named:
        if (repeat := first_repeat(rows)) is not None:
            earlier = lines[[row[0] for row in rows].index(rows[repeat][0])]
            problem = f"{rows[repeat][0]!r} already has a line, line {earlier.number}"
            raise lines[repeat].unknown(problem, IF_LISTS)
        doubts.require_neighbours(lines, rows)
        doubts.require_no_other_column(lines, rows, separator)
        if cut(lines[0].text, separator) == rows[0]:  # one separator is used throughout
            doubts.require_no_table(lines, rows)
    return rows


def _weight_or_neighbour(line: Line) -> Misfit:
    return line.ambiguous(edges="an edge with a weight", adjacency="a vertex with two neighbours")


def _ways(lines: list[Line]) -> list[tuple[str, str]]:
    """The grammars to try, each with its separator. Where there are tabs, they separate."""
    texts = [line.text.strip() for line in lines]
    everywhere = [mark for mark in SEPARATORS if all(mark in text for text in texts)]
    if "\t" in everywhere:
        # As in Hadoop's `A B<TAB>2.5`, where the key is both ends of an edge.
        rows = [text.split() for text in texts[:1_000]]
        is_keyed = " " in texts[0] and all(len(row) == 3 for row in rows)
        links_up = is_keyed and {row[0] for row in rows} & {row[1] for row in rows}
        return [("edges", "\t"), *[("edges", SPACES)] * bool(links_up), ("adjacency", "\t")]
    ways = [("edges", mark) for mark in [*everywhere, SPACES]]
    if any("\t" in text for text in texts):
        return [*ways, ("adjacency", "\t")]
    somewhere = [mark for mark in ";," if any(mark in text for text in texts)]
    tight = [":"] if all(":" in text for text in texts) else []
    return ways + [("adjacency", mark) for mark in [*somewhere[:1], *tight, SPACES]]


def _choose(lines: list[Line], readings: list[Reading], named: bool) -> Reading:
    """Of several readings, the only one in which most targets are known from other lines."""
    if len(readings) == 1:
        return readings[0]
    first = readings[0].rows
    differing = [n for n in range(len(lines)) if any(rows[n] != first[n] for _, rows in readings)]
    linked = [reading for reading in readings if _share_known(reading, differing) > 0.5]
    if not linked and len({kind for kind, _ in readings}) == 1:  # only the separator is in doubt
        linked = [reading for reading in readings if _share_known(reading, differing) > 0]
    if len(linked) == 1 or named:
        return (linked or sorted(readings, key=_names_with_separators))[0]
    line = lines[differing[0]]
    if len({kind for kind, _ in readings}) == 1:
        raise line.error("it is not clear what separates the names", "Put each in double quotes.")
    raise line.ambiguous(edges="one edge", adjacency="a vertex and its neighbours")


def _share_known(reading: Reading, numbers: list[int]) -> float:
    """The share of those lines' targets that other lines show to be vertices."""
    kind, rows = reading
    known = {row[0] for row in rows}
    known |= {rows[n][-1] for n in set(range(len(rows))).difference(numbers)}
    targets = {name for n in numbers for name in rows[n][1 : 2 if kind == "edges" else None]}
    return len(targets & known) / max(1, len(targets))


def _names_with_separators(reading: Reading) -> int:
    return sum(bool(re.search("[,;]", name)) for row in reading.rows for name in row[:2])
