"""From a path to a graph: finding the files, and choosing the reader for them."""

import csv
import io
import posixpath
import re
import tarfile
import unicodedata
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any

from minimr.formats.documents import DOCUMENTS, document_format, read_document
from minimr.formats.doubts import heading_error
from minimr.formats.draft import Draft
from minimr.formats.lists import read_plain
from minimr.formats.marks import holds_a_mark, require_no_marks, with_plain_marks
from minimr.formats.parts import read_parts, require_last_part
from minimr.formats.phoebus import looks_like_phoebus, read_phoebus
from minimr.formats.ranks import looks_like_ranks, read_ranks
from minimr.formats.tables import read_tables
from minimr.formats.text import (
    Line,
    Misfit,
    Source,
    data_lines,
    is_underlined,
    numbered,
    without_remarks,
    words,
)
from minimr.runtime import files
from minimr.runtime.errors import InputError, brief

FORMATS = ("ranks", "adjacency", "edges", "phoebus", *DOCUMENTS)

_OFFER = re.compile(r"--format (?P<format>[a-z]+)|--columns (?P<columns>.+?)(?=\.( |$)|, and )")
_LIST_HEADER = re.compile(
    r"(?i)(page|node|vertex|name|url|id|source|from) ?_?(id)? "
    r"((page ?)?rank|pr|((page ?)?rank |pr )?((out[ _-]?)?links|neighbou?rs|targets))"
)


def read_graph(
    path: files.Path,
    format: str | None = None,
    encoding: str | None = None,
    columns: Sequence[str | int] | None = None,
) -> Any:
    """The networkx graph in a file, a folder, an archive or an fsspec URL.

    Names are text. A node has a `value`, and an edge a `weight`, where the file gives one. The
    graph is directed unless the file says otherwise. `columns` names a table's source, target and
    perhaps weight. A file with two readings raises an `InputError` that says how to choose.

    >>> import fsspec
    >>> with fsspec.open("memory://example/pr.txt", "w") as file:
    ...     _ = file.write("a 0.75 b,c")
    >>> graph = read_graph("memory://example/pr.txt")
    >>> list(graph.edges), graph.nodes["a"]
    ([('a', 'b'), ('a', 'c')], {'value': 0.75})
    """
    if format is not None and format not in FORMATS:
        raise InputError(f"The format must be one of {', '.join(FORMATS)}, not {brief(format)}.")
    chosen = _checked_columns(columns, format)
    place = files.locate(path)
    data, notes = contents(place)
    sources = []
    encodings: dict[str, None] = {}
    for name in list(data):
        text, used = files.decode(data.pop(name), name, encoding)
        sources.append(Source(name, text))
        if text and used != "ascii":
            encodings[used] = None
    try:
        draft = _read(sources, format, chosen)
    except csv.Error as error:
        raise InputError(f"Cannot read {place.name} as a table: {error}.") from None
    if draft is None or not draft.links:
        raise InputError(f"{place.name} is empty: it names no vertices.")
    require_last_part(place, sources, draft)
    draft.unused += notes
    count = len(sources)
    sources.clear()  # to make room for the graph
    graph = draft.graph()
    graph.graph.update(encoding=" and ".join(encodings) or "ascii", files=count)
    if not draft.exact and (twins := _twins(graph)):
        if not (format or chosen):
            raise InputError(
                f"{place.name} has the names {twins}, which may be one vertex spelt in two ways. "
                f"Spell them alike or, if they are two, use --format {draft.format}."
            )
        graph.graph["twins"] = twins
    return graph


def _checked_columns(columns: Any, format: str | None) -> list[str] | None:
    if columns is None:
        return None
    given = columns.split(",") if isinstance(columns, str) else columns
    names = [str(name).strip() for name in given]
    if len(names) not in (2, 3) or len(set(names)) < len(names):
        raise InputError(f"Name two or three different columns, not {brief(columns)}.")
    if format not in (None, "edges", *DOCUMENTS):
        raise InputError(f"The format {format} has no columns to name.")
    return names


def _read(sources: list[Source], format: str | None, columns: list[str] | None) -> Draft | None:
    """The work of the first reader that fits; None if there is nothing to read."""
    if not columns and (draft := read_parts(sources, format)):
        return draft
    sources = [source for source in sources if source.text.strip()]
    for source in sources:
        found = format or document_format(source)
        if found in DOCUMENTS and len(sources) > 1:
            raise InputError(f"{source.name} is a whole graph; name that file and not its folder.")
        if found in DOCUMENTS:
            return read_document(source, found, columns)

    if not (lines := data_lines(sources)):
        return None
    try:
        draft = _read_lines(sources, lines, format, columns)
    except Misfit as misfit:
        raise InputError("\n".join([str(misfit), *_previews(misfit, sources, lines)])) from None
    titles = {title.removeprefix("line ") for title in draft.unused}
    if _says_undirected(sources[0], lines[0], titles):
        draft.make_undirected()
    return draft


def _read_lines(
    sources: list[Source], lines: list[Line], format: str | None, columns: list[str] | None
) -> Draft:
    if format != "edges" and not columns:
        lines = _below_list_header(lines)
    if format in (None, "edges") and (draft := read_tables(lines, columns, format is not None)):
        return draft
    crlf = all("\r\n" in source.text for source in sources)
    if format == "phoebus" or (format is None and looks_like_phoebus(lines, crlf)):
        return _if_sure(read_phoebus(lines), lines, format)
    lines = without_remarks(lines)
    plain = [with_plain_marks(line, has_a_list=format != "edges") for line in lines]
    if format is None:
        return _if_sure(_read_lists(sources, plain, format), plain, format)
    if plain != lines:
        with suppress(Misfit):
            draft = _read_lists(sources, plain, format)
            if not any(map(holds_a_mark, draft.links)):  # for such a name has to stay as typed
                return draft
    return _read_lists(sources, lines, format)


def _read_lists(sources: list[Source], lines: list[Line], format: str | None) -> Draft:
    if format == "ranks" or (format is None and looks_like_ranks(lines)):
        return read_ranks(lines, named=format is not None)
    if format is None and is_underlined(lines[0], dict(sources)[lines[0].file]):
        raise heading_error(lines[0], words(lines[0].text), "it is underlined")
    return read_plain(lines, format)


def _if_sure(draft: Draft, lines: list[Line], format: str | None) -> Draft:
    if format is None:
        require_no_marks(lines, draft.links, f"If it is one, use --format {draft.format}.")
    return draft


def _previews(misfit: Misfit, sources: list[Source], lines: list[Line]) -> Iterator[str]:
    """How each option that a refusal offers would read the line that it is about."""
    place = misfit.line.file, misfit.line.number
    lines = [line._replace(in_question=(line.file, line.number) == place) for line in lines]
    for offer in _OFFER.finditer(misfit.advice):
        columns = offer["columns"].split(",") if offer["columns"] else None
        try:
            draft = _read_lines(sources, lines, offer["format"], columns)
            yield f"{offer[0]} would read this line {draft.reading}."
        except Misfit as other:
            yield f"{offer[0]} would stop at line {other.line.number}: {other.problem}."


def _says_undirected(source: Source, first: Line, titles: set[str]) -> bool:
    """Whether a comment or a title above the links says so, as SNAP's and KONECT's files do."""
    top = takewhile(
        lambda line: line.number < first.number or str(line.number) in titles, numbered(source)
    )
    for line in top:
        if re.match(r"%\s*bip\b", line.text):
            advice = "Give the two sides different names, and delete this line."
            raise line.error("the two sides of this bipartite graph share their numbers", advice)
        if re.search(r"(?i)\bundirected\b|^%\s*sym\b", line.text):
            if re.search(r"(?i)\b(directed|not?|false)\b(?! (self|weight|loop))", line.text):
                advice = "Leave only the word directed, or only the word undirected."
                raise line.error("it is not clear whether the edges have a direction", advice)
            return True
    return False


def _below_list_header(lines: list[Line]) -> list[Line]:
    """The lines, less a header such as `page rank links` and a title above it."""
    for at, line in enumerate(lines[: min(2, len(lines) - 1)]):
        if _LIST_HEADER.fullmatch(" ".join(words(line.text))):
            top = {word for each in lines[: at + 1] for word in words(each.text)}
            if all(top.isdisjoint(words(each.text)) for each in lines[at + 1 :]):
                return lines[at + 1 :]
    return lines


def _twins(graph: Any) -> str:
    """Two names that differ only in a kind of space, the coding of an accent, or a final `.0`."""
    for name in graph:
        plain = name.removesuffix(".0") if name.isascii() else unicodedata.normalize("NFC", name)
        plain = plain.replace("\xa0", " ")
        if plain != name and plain in graph:
            return f"{plain!a} and {name!a}"
    return ""


def describe(graph: Any, unused: Sequence[str] = ()) -> str:
    """One line that says what `read_graph` read and left out, so that a slip is noticed."""
    about = graph.graph
    edge = "edge" if graph.is_directed() else "undirected edge"
    if has_weights(graph):
        edge = f"weighted {edge}"
    vertices, edges = graph.number_of_nodes(), graph.number_of_edges()
    unused = [*about.get("unused", []), *unused]
    return (
        f"Read {vertices} {'vertex' if vertices == 1 else 'vertices'} "
        f"and {edges} {edge}{'' if edges == 1 else 's'} "
        f"(format {about['format']}, encoding {about['encoding']}"
        + (f", {about['files']} files" if about["files"] > 1 else "")
        + (f"; {about['twins']} are two vertices" if "twins" in about else "")
        + (f"; not used: {', '.join(unused)}" if unused else "")
        + ")."
    )


def has_weights(graph: Any) -> bool:
    return any("weight" in data for _, _, data in graph.edges(data=True))


# The files that a path stands for: itself, or those in a folder or an archive.

_ARCHIVE = re.compile(r"(?i)\.(zip|tgz|tar(\.\w+)?)$")
_WORKBOOK = re.compile(r"(?i)\.(xls[xm]?|ods|numbers)$")
_NOTES = re.compile(r"(?i)(readme|licen[cs]e|citing)(\W.*)?")


def contents(place: files.Location) -> tuple[dict[str, bytes], list[str]]:
    """The bytes of each file by its name, and the names of notes that were passed over."""
    if _WORKBOOK.search(place.path):
        raise InputError(f"{place.name} is a workbook; save its sheet of edges as CSV.")
    if _ARCHIVE.search(place.path):
        found = _in_archive(place)
    else:
        found = {file.name: file.read() for file in files.input_files(place)}
    notes = [name for name in found if len(found) > 1 and _is_a_note(name)]
    data = {name: found[name] for name in found if name not in notes}
    return data, [posixpath.basename(name) for name in notes]


def _is_a_note(name: str) -> bool:
    return bool(_NOTES.fullmatch(posixpath.basename(name)))


def _in_archive(place: files.Location) -> dict[str, bytes]:
    with place.trying("read"):
        members = _members(place.system.cat_file(place.path))
    visible = sorted(name for name in members if not re.search(r"(^|/)[_.]", name))
    folders = sorted({posixpath.dirname(name) for name in visible if not _is_a_note(name)})
    if len(folders) > 1:
        raise InputError(f"{place.name} has files in several folders; unpack it, and name one.")
    for folder in folders:
        own = {posixpath.basename(n): members[n] for n in members if posixpath.dirname(n) == folder}
        files.require_whole(place.name, list(own), own.get("_SUCCESS", b""))
    return {f"{place.name}/{name}": members[name] for name in visible}


def _members(data: bytes) -> dict[str, bytes]:
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as zipped:
            return {name: zipped.read(name) for name in zipped.namelist() if name[-1] != "/"}
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        opened = {each.name: tar.extractfile(each) for each in tar if each.isfile()}
        return {posixpath.normpath(name): file.read() for name, file in opened.items() if file}
