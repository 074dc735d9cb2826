"""Phoebus's records: `name<TAB>value<TAB>weight<TAB>target<TAB>weight<TAB>target…`."""

import re
from collections.abc import Iterable
from typing import Any

from minimr.formats.draft import Draft
from minimr.formats.text import (
    Line,
    Row,
    cut,
    first_repeat,
    is_fractional,
    is_number,
    is_whole,
    most,
    number,
    weight,
)
from minimr.runtime.errors import need_count
from minimr.runtime.files import Path, new_folder

END = "\t\r\n"


def record(name: str, value: str, edges: Iterable[tuple[str, object]]) -> str:
    r"""One record, up to the line feed that ends it.

    >>> record("a", "0", [("b", 2.5)])
    'a\t0\t2.5\tb\t\r'
    """
    return "\t".join([name, value, *(f"{length}\t{to}" for to, length in edges), "\r"])


def is_record(row: Row) -> bool:
    return len(row) % 2 == 0 and all(row[3::2]) and all(map(is_number, row[2::2])) and bool(row[0])


def _fields(line: Line) -> Row:
    # Phoebus quotes nothing, so names keep their quotes unless a spreadsheet quoted every cell.
    cells = cut(line.text, "\t") if '"\t"' in line.text else line.text.rstrip().split("\t")
    row = [cell.strip() for cell in cells]
    valueless = len(row) == 1 and line.text.endswith("\t\t") and line.text.count("\t") == 2
    return [*row, ""] if valueless else row


def looks_like_phoebus(lines: list[Line], crlf: bool) -> bool:
    """Whether these are records. Tab-separated numbers are often something else as well."""
    if not most("\t" in line.text for line in lines):
        return False
    # Phoebus ends a record with one tab. A spreadsheet pads only its shorter rows.
    signed = all(line.text.endswith(("\t", '\t""')) for line in lines)
    if not signed and all(line.text.count("\t") < 3 for line in lines):
        return False
    rows = [_fields(line) for line in lines]
    records = [row for row in rows if is_record(row)]
    linked = [row for row in records if len(row) > 2]
    if not linked:
        if signed and crlf and len(records) == len(rows) and first_repeat(rows) is None:
            raise lines[0].ambiguous(phoebus="a vertex and its value", edges="an edge")
        return False
    if len(records) < len(rows):
        # Records with a broken one among them must not pass for adjacency lists.
        ranked = any(len(row) % 2 and is_fractional(row[1]) for row in rows if len(row) > 1)
        names = {row[0] for row in rows}
        plain = most(_could_be_names(row[1:], names) for row in linked)
        return 2 * len(records) >= len(rows) and not plain and (signed or not ranked)
    if all(len(row) == 4 for row in rows) and not _last_column_is_linked(rows, signed):
        return False
    if not signed:
        _check_not_neighbours(lines, rows)
    return True


def _could_be_names(cells: Row, names: set[str]) -> bool:
    """Whether the cells could be a list of neighbours. Weights and values tend to repeat."""
    return len(set(cells)) == len(cells) and (all(map(is_whole, cells)) or names.issuperset(cells))


def _last_column_is_linked(rows: list[Row], signed: bool) -> bool:
    """Whether four columns are records with one edge each, and not edges with two numbers each."""
    if first_repeat(rows) is not None:
        return False
    if signed or all(
        (is_number(row[1]) or row[1] == "_") and not is_number(row[3]) for row in rows
    ):
        return True
    names = {row[0] for row in rows}
    linked_values = sum(row[1] in names and row[1] != row[0] for row in rows)
    if len({row[1] for row in rows}) == 1 < len(rows):
        linked_values = 0
    return sum(row[3] in names for row in rows) > linked_values


def _check_not_neighbours(lines: list[Line], rows: list[Row]) -> None:
    weights = [word for row in rows for word in row[2::2]]
    if len(set(weights)) == 1 < len(weights) - 1:
        return
    line = next(line for line, row in zip(lines, rows, strict=True) if len(row) > 2)
    names = {row[0] for row in rows}
    if all(_could_be_names(row[1:], names) for row in rows):
        values = {row[1] for row in rows}
        if len(values) > 1 or values <= names:
            raise line.ambiguous(phoebus="a value, weights and targets", adjacency="neighbours")
    ranked = all(is_fractional(row[1]) and _could_be_names(row[2:], names) for row in rows)
    if ranked and names.issuperset(weights):
        raise line.ambiguous(phoebus="a value, weights and targets", ranks="a rank and links")


def read_phoebus(lines: list[Line]) -> Draft:
    """The vertices, with their values and their weighted edges."""
    return from_records([(line, _fields(line)) for line in lines])


def from_records(records: list[tuple[Line, Row]], exact: bool = False) -> Draft:
    """The graph of records that are already cut up. `exact` says that Python wrote the numbers."""
    draft, first = Draft("phoebus", exact=exact), dict[str, tuple[Line, Row]]()
    for line, row in records:
        if len(row) % 2 or not row[0] or not all(row[3::2]):
            raise line.error(
                "a Phoebus record is a name, a value, and then a weight and a target for each "
                "edge, with tabs between them"
            )
        earlier, said = first.setdefault(row[0], (line, row))
        if said != row:
            raise line.error(
                f"{row[0]!r} already has a record, on line {earlier.number} of {earlier.file}"
            )
        draft.add(row[0])
        for word, target in zip(row[2::2], row[3::2], strict=True):
            draft.link(row[0], target, weight(word, line))
        draft.note(line, row[0], row[3::2], f"the value {row[1]!r} and weights")
    draft.values = _typed({row[0]: row[1] for _, row in records if row[1]}, draft)
    return draft


def _typed(values: dict[str, str], draft: Draft) -> dict[str, Any]:
    """All the values as numbers, or all as text: the path `1` is of a kind with the path `3:1`."""
    for word in values.values():
        if not is_number(word):
            return values
        label = draft.exact or word in draft.links or re.match("0[0-9]", word)
        if label and str(number(word)) != word:
            return values
    return {name: number(word) for name, word in values.items()}


# Phoebus's demonstration graph.


def binary_tree(n: int) -> dict[str, list[str]]:
    """The vertices 1 to `n`, where k links to 2k and 2k + 1. With the leaves, that is 2n + 1.

    >>> binary_tree(2)
    {'1': ['2', '3'], '2': ['4', '5']}
    """
    need_count("The number of vertices", n)
    return {str(k): [str(2 * k), str(2 * k + 1)] for k in range(1, n + 1)}


def create_binary_tree(folder: Path, files: int, vertices: int) -> None:
    """Write `binary_tree(vertices)` to a new folder, as records in `infile1`, `infile2`, ….

    Vertex k has the value k, and every edge has the weight 1.
    """
    need_count("The number of files", files)
    records = [
        record(name, name, [(child, 1) for child in children]) + "\n"
        for name, children in binary_tree(vertices).items()
    ]
    with new_folder(folder) as place:
        for turn in range(files):  # Phoebus deals the records out from its last file to its first
            (place / f"infile{files - turn}").write("".join(records[turn::files]))
