"""Writing a graph as part files, and reading exactly that back.

A person's file has comments, headers and stray spaces, so reading it takes judgement. Part files
have none, and are recognised first. That is what lets any name through, even `#x` or `source`.
"""

import math
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

from minimr.formats import phoebus
from minimr.formats.draft import Draft
from minimr.formats.text import NUMBER, Line, Source, is_decimal, is_number
from minimr.runtime import files
from minimr.runtime.errors import InputError, brief
from minimr.runtime.graphs import Adjacency, adjacency
from minimr.runtime.keys import partition

_PART_NAME = re.compile(r"(?:^|[/\\])part-r-[0-9]+$")
_RANKS_LINE = re.compile(rf"([^\t\r]+)\t({NUMBER})(?: ([^\t\r]+))?")
_UNWRITABLE = re.compile("[\x00-\x1f\ud800-\udfff]|^\ufeff|^$")


def write_ranks(graph: Any, ranks: Mapping[Any, float], folder: files.Path) -> None:
    """Write the lab's `page<TAB>rank link,link` lines to a new folder. They hold no weights."""
    links = adjacency(graph)
    names = _names(links)
    lines: dict[str, str] = {}
    for page, name in names.items():
        rank = ranks.get(page)
        if not isinstance(rank, Real) or math.isnan(rank):
            raise InputError(f"The rank of {name!r} is {brief(rank)}, which is not a number.")
        targets = [names[link] for link in links[page]]
        if unfit := next((target for target in targets if "," in target), None):
            raise InputError(
                f"The name {unfit!r} cannot be written as a link, because commas separate links; "
                "nothing was written."
            )
        lines[name] = f"{name}\t{float(rank)!r}" + (" " + ",".join(targets) if targets else "")
    _write(graph, lines, folder)


def write_phoebus(graph: Any, values: Mapping[Any, Any], folder: files.Path) -> None:
    """Write Phoebus records to a new folder. A vertex that has no value gets an empty field."""
    links = adjacency(graph)
    names = _names(links)
    lines = {}
    for vertex, name in names.items():
        value = "" if values.get(vertex) is None else _text(values[vertex], "value")
        edges = [(names[target], _weight(name, length)) for target, length in links[vertex].items()]
        lines[name] = phoebus.record(name, value, edges)
    _write(graph, lines, folder)


def _names(links: Adjacency) -> dict[Any, str]:
    if not links:
        raise InputError("The graph has no vertices, so there is nothing to write.")
    vertices: dict[str, Any] = {}
    for vertex in links:
        name = _text(vertex, "name")
        if name in vertices:
            raise InputError(
                f"The vertices {vertices[name]!r} and {vertex!r} would both be written as {name}."
            )
        vertices[name] = vertex
    return {vertex: name for name, vertex in vertices.items()}


def _text(thing: object, role: str) -> str:
    if _UNWRITABLE.search(text := str(thing)):
        raise InputError(
            f"The {role} {brief(text)} cannot be written to a part file, because it is empty or "
            "has a tab, a line break or another control character; nothing was written."
        )
    return text


def _weight(name: str, length: Any) -> str:
    word = str(length)
    if isinstance(length, Real) and not is_number(word):
        word = str(float(length))  # a fraction, or a bool
    if not is_number(word):
        raise InputError(f"An edge of {name!r} has the weight {brief(length)}, which is no number.")
    return word


def _write(graph: Any, lines: dict[str, str], folder: files.Path) -> None:
    """Spread the lines over as many parts as the graph was read from, and at least two."""
    count = max(2, getattr(graph, "graph", {}).get("files", 0))
    parts: list[list[str]] = [[] for _ in range(count)]
    for name in sorted(lines):
        parts[partition(name, count)].append(lines[name])
    for part in filter(None, parts):
        # An odd name can make a whole file pass for a picture, or for another encoding.
        text = "".join(line + "\n" for line in part)
        if files.decode(text.encode(), "With these names, the output")[0] != text:
            raise InputError("These names would be read back changed, so nothing was written.")
    with files.new_folder(folder) as place:
        for number, part in enumerate(parts):
            files.write_part(place, number, part)


def read_parts(sources: list[Source], format: str | None) -> Draft | None:
    """The graph in part files that are exactly as this module writes them; otherwise None."""
    if not all(_PART_NAME.search(source.name) for source in sources):
        return None
    if format in (None, "phoebus") and (lines := _lines(sources, phoebus.END)):
        return _phoebus(lines)
    if format in (None, "ranks") and (lines := _lines(sources, "\n")):
        return _ranks(lines)
    return None


def require_last_part(folder: files.Location, sources: list[Source], draft: Draft) -> None:
    """Refuse finished output whose `_SUCCESS` gives no count, and whose last part is plainly lost.

    A part holds the names that `partition` gives it, which shows how many parts there were.
    """
    if not draft.values or not all(_PART_NAME.search(source.name) for source in sources):
        return
    count = len(sources)
    for number, source in enumerate(sources):
        names = [line.partition("\t")[0] for line in source.text.split("\n") if line]
        if any(partition(name, count + 1) != number for name in names):
            return
    without_lines = {
        partition(name, count + 1) for name in draft.links.keys() - draft.values.keys()
    }
    success = folder / "_SUCCESS"
    if without_lines == {count} and success.exists() and not success.read():
        raise files.lost_part(folder.name, count)


def _lines(sources: list[Source], end: str) -> list[Line]:
    """All the lines, provided that every one of them ends in this way."""
    lines = []
    for name, text in sources:
        *texts, rest = text.split(end)
        if rest or len(texts) != text.count("\n"):
            return []
        lines += [Line(name, number, line) for number, line in enumerate(texts, 1)]
    return lines


def _phoebus(lines: list[Line]) -> Draft | None:
    rows = [line.text.split("\t") for line in lines]
    if not all(map(phoebus.is_record, rows)) or len({row[0] for row in rows}) < len(rows):
        return None
    return phoebus.from_records(list(zip(lines, rows, strict=True)), exact=True)


def _ranks(lines: list[Line]) -> Draft | None:
    draft = Draft("ranks", exact=True)
    for line in lines:
        found = _RANKS_LINE.fullmatch(line.text)
        if not found or not is_decimal(found[2]) or found[1] in draft.values:
            return None
        page, rank, links = found.groups()
        draft.add(page)
        draft.values[page] = float(rank)
        for link in links.split(",") if links else ():
            draft.link(page, link)
    # Every page that we write has a line. Another job's output may mean something else by `b c`.
    return draft if len(draft.values) == len(draft.links) else None
