"""The grammar of an edge list: two names on each line, and perhaps a weight."""

import re

from minimr.formats.adjacency import IF_LISTS
from minimr.formats.cells import SPACES, Row, cut, is_several
from minimr.formats.draft import Draft
from minimr.formats.lines import Line, Misfit, most
from minimr.formats.numerals import is_decimal, is_number, is_whole, weight, with_points

IF_EDGES = "If the lines are edges as they stand, use --format edges."


def edge_rows(lines: list[Line], separator: str, named: bool) -> list[Row]:
    """The rows of an edge list. Unless the format was `named`, they have to look like one."""
    rows = []
    for line in lines:
        row = cut(line.text.strip() if separator == "\t" else line.text, separator)
        if len(row) not in (2, 3):
            advice = "Name the columns to use by their numbers, as in --columns 1,2,3. "
            raise line.unknown(
                "an edge is two names, and perhaps a weight", advice * (len(row) > 3) + IF_LISTS
            )
        if not row[0] or not row[1]:
            raise line.error("a name is missing")
        rows.append(row)
    weighted = [row for row in rows if len(row) == 3]
    for row, word in zip(weighted, with_points([row[2] for row in weighted]), strict=True):
        row[2] = word
    for line, row in zip(lines, rows, strict=True):
        if len(row) == 3 and not is_number(row[2]):
            raise line.unknown(
                f"the weight {row[2]!r} is not a number such as 3 or 2.5",
                f"Mend it, or leave the column out with --columns 1,2. {IF_LISTS}",
            )
        if weighted and len(row) == 2 and not named:
            raise missing_weight(line)
    if not named:
        _require_names(lines, rows, separator)
    return rows


def missing_weight(line: Line) -> Misfit:
    return line.error(
        "this edge has no weight, though others have",
        "Give it one, or use --format edges to count a missing weight as 1.",
    )


def _require_names(lines: list[Line], rows: list[Row], separator: str) -> None:
    sources = {row[0] for row in rows}
    targets = {row[1] for row in rows} - sources
    several = {name for name in targets if is_several(name, sources)}
    if separator != SPACES:  # then a space is part of a name, unless only numbers stand round it
        several = {name for name in several if re.search(r"[,;|\[]|^[\d. ]+$| \d*\.\d+$", name)}
    if len(targets) == len({row[1] for row in rows}):  # nothing links up
        several |= {name for name in sources | targets if re.search(r"[,;|][^\s_]", name)}
    several |= {name for name in sources if is_several(name, ())}
    for line, row in zip(lines, rows, strict=True) if several else ():
        for name in several.intersection(row[:2]):
            if f'"{name}"' not in line.text:
                raise line.unknown(f"{name!r} could be one name or several", IF_EDGES)
    lists = {name for name in several if is_several(name, sources)}  # even if they are in quotes
    if most(row[1] in lists for row in rows):
        raise lines[0].unknown("the second column holds lists of names", IF_EDGES)
    if most(row[1] in targets and is_decimal(row[1]) for row in rows) and not _has_floats(rows):
        raise lines[0].unknown("the second column holds decimals, and no ranks", IF_EDGES)
    one_each = len(sources) == len(rows) and all(len(row) == 2 for row in rows)
    if one_each and all(is_number(row[1]) and not is_number(row[0]) for row in rows):
        raise lines[0].ambiguous(ranks="a page and its rank", edges="an edge")


def _has_floats(rows: list[Row], column: int = 1) -> bool:
    """Whether that column is `1.0`, `2.0` beside `1`, `2`, as pandas writes one that had a gap."""
    return all(
        row[column].endswith(".0") and is_whole(row[column][:-2]) and is_whole(row[1 - column])
        for row in rows
    )


def mend_floats(rows: list[Row]) -> None:
    for column in (0, 1):
        if _has_floats(rows, column):
            for row in rows:
                row[column] = row[column].removesuffix(".0")


def read_edges(lines: list[Line], rows: list[Row]) -> Draft:
    draft = Draft("edges")
    mend_floats(rows)
    for line, row in zip(lines, rows, strict=True):
        draft.link(row[0], row[1], weight(row[2], line) if len(row) == 3 else None)
    return draft
