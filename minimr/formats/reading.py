"""From a path to a graph: which reader gets the file."""

import re
from itertools import pairwise
from typing import Any

from minimr.formats.documents import DOCUMENTS, document_format, read_document
from minimr.formats.doubts import check_no_matrix
from minimr.formats.draft import Draft
from minimr.formats.lines import Line, Source, data_lines, is_rule, without_quotes, without_remarks
from minimr.formats.parts import read_parts
from minimr.formats.phoebus import looks_like_phoebus, read_phoebus
from minimr.formats.plain import read_plain
from minimr.formats.ranks import looks_like_ranks, read_ranks
from minimr.formats.tables import TITLE_LINES, read_attributed, read_tables
from minimr.support import files
from minimr.support.errors import InputError, brief

FORMATS = ("ranks", "adjacency", "edges", "phoebus", *DOCUMENTS)

_LIST_HEADER = re.compile(
    r"\W*(?:page|node|vertex|name|url|id|source|from)(?:[ _]?id)?[\s,;:|\"]+"
    r"(?:(?:page ?)?rank|pr|(?:(?:(?:page ?)?rank|pr)[\s,;|\"]+)?"
    r"(?:(?:out[ _-]?)?links|neighbou?rs|targets|adjacency(?:[ _]list)?))\W*",
    re.IGNORECASE,
)


def read_graph(path: files.Path, format: str | None = None, encoding: str | None = None) -> Any:
    """The networkx graph in a file, a folder of part files or an fsspec URL.

    Names are text. A node has a `value`, and an edge a `weight`, where the file gives one. The
    graph is directed unless the file says otherwise. A file that could mean two different graphs
    raises an `InputError` that says how to choose.

    >>> import fsspec
    >>> with fsspec.open("memory://example/pr.txt", "w") as file:
    ...     _ = file.write("a 0.75 b,c")
    >>> graph = read_graph("memory://example/pr.txt")
    >>> list(graph.edges), graph.nodes["a"]
    ([('a', 'b'), ('a', 'c')], {'value': 0.75})
    """
    if format is not None and format not in FORMATS:
        raise InputError(f"The format must be one of {', '.join(FORMATS)}, not {brief(format)}.")
    place = files.locate(path)
    sources, encodings = [], []
    for file in files.input_files(place):
        text, used = files.decode(file.read(), file.name, encoding)
        sources.append(Source(file.name, text))
        if text and used not in encodings:
            encodings.append(used)
    draft = _read(sources, format)
    if draft is None or not draft.links:
        raise InputError(f"{place.name} is empty: it names no vertices.")
    graph = draft.graph()
    beyond_ascii = [name for name in encodings if name != "ascii"]
    graph.graph.update(
        format=draft.format, encoding=" and ".join(beyond_ascii) or "ascii", files=len(sources)
    )
    if draft.ignored:
        graph.graph["ignored"] = draft.ignored
    return graph


def _read(sources: list[Source], format: str | None) -> Draft | None:
    """The work of the most specific reader that fits; None if there is nothing to read."""
    if draft := read_parts(sources, format):
        return draft
    sources = [source for source in sources if source.text.strip()]
    for source in sources:
        found = format if format in DOCUMENTS else document_format(source)
        if found and len(sources) > 1:
            raise InputError(f"{source.name} is a whole graph; name that file and not its folder.")
        if found and format not in (None, found):
            raise InputError(f"{source.name} is a {found} file, so it cannot be read as {format}.")
        if found:
            return read_document(source, found)

    lines = data_lines(sources)
    underlined = [line for line, below in pairwise(lines[:3]) if is_rule(below.text)]
    lines = [line for line in lines if line.text[-1].isalnum() or not is_rule(line.text)]
    if format in (None, "edges") and (
        draft := read_attributed(lines, format) or read_tables(lines, format)
    ):
        return draft
    if not (lines := _below_list_header(lines)):
        return None
    if format is None:
        check_no_matrix(lines)
    # Phoebus quotes nothing, so its names keep their quotes unless every cell has them.
    records = without_quotes(lines) if all('"\t"' in line.text for line in lines) else lines
    crlf = all("\r\n" in source.text for source in sources)
    if format == "phoebus" or (format is None and looks_like_phoebus(records, crlf)):
        return read_phoebus(records)
    lines = without_remarks(lines)
    pages = without_quotes(lines)
    if format == "ranks" or (format is None and looks_like_ranks(pages)):
        return read_ranks(pages, chosen=format == "ranks")
    if format is None and lines[0] in underlined:
        raise lines[0].title()
    return read_plain(lines, format)


def _below_list_header(lines: list[Line]) -> list[Line]:
    """The lines, less a header such as `page rank links` and any title above it."""
    for n, header in enumerate(lines[:TITLE_LINES]):
        if _LIST_HEADER.fullmatch(header.text):
            rest = [line for line in lines[n:] if line.text != header.text]
            top = {word for line in lines[: n + 1] for word in re.findall(r"\w\w+", line.text)}
            if not any(top.intersection(re.findall(r"\w\w+", line.text)) for line in rest):
                return rest
    return lines


def describe(graph: Any) -> str:
    """One line that says what `read_graph` read, so that a wrong reading is noticed."""
    about = graph.graph
    edge = "edge" if graph.is_directed() else "undirected edge"
    if any("weight" in data for _, _, data in graph.edges(data=True)):
        edge = f"weighted {edge}"
    vertices, edges = graph.number_of_nodes(), graph.number_of_edges()
    return (
        f"Read {vertices} {'vertex' if vertices == 1 else 'vertices'} "
        f"and {edges} {edge}{'' if edges == 1 else 's'} "
        f"(format {about['format']}, encoding {about['encoding']}"
        + (f", {about['files']} files" if about["files"] > 1 else "")
        + (f"; columns not used: {', '.join(about['ignored'])}" if "ignored" in about else "")
        + ")."
    )
