"""Cutting lines into cells."""

import csv
import re
from collections.abc import Container, Iterator

from minimr.formats.lines import Line
from minimr.formats.numerals import is_number

Row = list[str]

SPACES = " "  # stands for any run of white space
SEPARATORS = ("\t", ";", ",", "|")  # the strongest first

_QUOTED_OR_WORD = re.compile(r'"((?:[^"]|"")+)"(?!\S)|(\S+)')
_PIECES = re.compile(r"(?:[\s;|:，、\[\]']|,(?!_))+")


def cut(text: str, separator: str) -> Row:
    """The cells of one line, less any empty ones at its end."""
    if separator == SPACES and '"' in text:
        found = _QUOTED_OR_WORD.findall(text)
        return [word or quoted.replace('""', '"') for quoted, word in found]
    if separator == SPACES:
        return text.split()
    if '"' in text:
        return _trimmed(next(csv.reader([text], delimiter=separator, skipinitialspace=True)))
    return _trimmed(text.split(separator))


def records(lines: list[Line], separator: str) -> Iterator[tuple[Line, Row]]:
    """Each row of a table, with its first line. A quoted cell may go on over several."""
    if separator == SPACES:
        yield from ((line, cut(line.text, SPACES)) for line in lines)
        return
    texts = (line.text.rstrip(" ") + "\n" for line in lines)
    reader, start = csv.reader(texts, delimiter=separator, skipinitialspace=True), 0
    try:
        for row in reader:
            if (
                any("\n" in cell for cell in row[-1:])
                and lines[reader.line_num - 1].text.count('"') % 2 == 0
            ):
                raise csv.Error
            yield lines[start], _trimmed(row)
            start = reader.line_num
    except csv.Error:
        raise lines[start].error("a double quote opens a cell, but none ends it") from None


def _trimmed(cells: Row) -> Row:
    row = [cell.strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def is_several(name: str, sources: Container[str]) -> bool:
    """Whether a target such as `b,c` or `2|0.5` is several things, with some mark between."""
    if name in sources or name.isalnum():
        return False
    pieces = [piece for piece in _PIECES.split(name) if piece]
    if pieces == [name]:
        return False
    return any(piece in sources for piece in pieces) or all(map(is_number, pieces))


def first_repeat(rows: list[Row]) -> int | None:
    """The first row that begins as an earlier, different one does."""
    seen: dict[str, Row] = {}
    for number, row in enumerate(rows):
        if seen.setdefault(row[0], row) != row:
            return number
    return None
