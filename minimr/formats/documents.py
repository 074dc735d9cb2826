"""GraphML, GML, GEXF and Pajek, which networkx parses."""

import io
import re
import warnings
from collections import Counter
from typing import Any

from minimr.formats.draft import Draft
from minimr.formats.text import Line, Source, is_number, is_whole, number, numbered, weight
from minimr.runtime.errors import InputError

DOCUMENTS = ("graphml", "gml", "gexf", "pajek")

_OPENINGS = {
    "graphml": re.compile(r"<(\w+:)?graphml\b"),
    "gexf": re.compile(r"<gexf\b"),
    "gml": re.compile(r"""(?:[A-Za-z]\w*\s+(?:"[^"]*"|[0-9.]+)\s+)*graph\s*\["""),
    "pajek": re.compile(r"\*(?:network|vertices)\b", re.IGNORECASE),
}
_FOREIGN = {
    "rich text (RTF); save it again as plain text": re.compile(r"\{\\rtf"),
    "XML or HTML, but not GraphML or GEXF": re.compile(r"<[?!]|<html\b", re.IGNORECASE),
    "JSON": re.compile(r'\{\s*["\']|\[\s*[\[{]'),
    "a Graphviz file": re.compile(r"(?:strict\s+)?(?:di)?graph\b[^\n{]*\s*\{"),
    "a Matrix Market file": re.compile(r"%%MatrixMarket"),
    "a DIMACS file": re.compile(r"(?:c\b.*+\s++)*+p (?:sp|edge|max) [0-9]+ [0-9]+"),
}
_COMMENTS = re.compile(r"(?:\s+|(?:#|%(?!%MatrixMarket))[^\r\n]*)*+")


def document_format(source: Source) -> str | None:
    """The format that the file's opening announces, if any. A foreign one is refused."""
    comments = _COMMENTS.match(source.text)
    opening = source.text[comments.end() if comments else 0 :][:10_000]
    for name, pattern in _OPENINGS.items():
        if pattern.search(opening) if opening.startswith("<") else pattern.match(opening):
            return name
    for what, pattern in _FOREIGN.items():
        if pattern.match(opening):
            raise next(numbered(source)).unknown(f"this is {what}", "Save it in one of those.")
    return None


def read_document(source: Source, format: str, columns: list[str] | None) -> Draft:
    """The graph in one file, with text names and without parallel edges."""
    if columns and (columns[:2] != ["source", "target"] or (format == "pajek" and columns[2:])):
        raise InputError(
            f"In {source.name} the columns are source, target and perhaps an edge attribute."
        )
    try:
        with warnings.catch_warnings(action="ignore"):  # about ports and other parts not used here
            if format == "pajek":
                return _pajek(source)
            graph = {"graphml": _graphml, "gml": _gml, "gexf": _gexf}[format](source)
    except InputError:
        raise
    except Exception as error:  # on a broken file, the parsers raise almost anything
        cause = " ".join(str(error).split()).rstrip(".") or "it ends too soon"
        raise InputError(f"Cannot read {source.name} as {format}: {cause}.") from None
    draft = Draft(format, graph.is_directed(), exact=True)
    _add_edges(source, draft, graph, _add_vertices(source, draft, graph), columns)
    return draft


def _graphml(source: Source) -> Any:
    import networkx

    if re.search(r"</graph>\s*<graph\b", source.text):
        raise InputError(f"{source.name} holds several graphs; give each a file of its own.")
    return networkx.parse_graphml(source.text.lstrip(), force_multigraph=True)


def _gml(source: Source) -> Any:
    import networkx

    # Without this key, networkx refuses a repeated edge.
    text = source.text
    if not re.search(r"\bmultigraph\s+1", text):
        text = re.sub(r"(?m)^([^#\r\n]*?\bgraph\s*\[)", r"\1 multigraph 1 ", text, count=1)
    return networkx.parse_gml(text, label=None)


def _gexf(source: Source) -> Any:
    import networkx

    # Gephi writes version 1.3, whose nodes and edges are those of the 1.2 that networkx knows.
    text = re.sub(
        r"http://(www\.)?gexf\.net/1\.\d(draft)?", "http://www.gexf.net/1.2draft", source.text
    )
    return networkx.read_gexf(io.StringIO(text.lstrip()))


def _add_vertices(source: Source, draft: Draft, graph: Any) -> dict[Any, str]:
    """Returns each node's name: its id in GraphML, and elsewhere its label if it has one."""
    labels = {} if draft.format == "graphml" else dict(graph.nodes(data="label"))
    names = {node: str(node if labels.get(node) in (None, "") else labels[node]) for node in graph}
    if draft.format == "gexf" and len(set(names.values())) < len(names):
        labels, names = {}, {node: str(node) for node in graph}  # Gephi lets labels repeat
    _check_distinct(source, list(names.values()))
    for node, data in graph.nodes(data=True):
        draft.add(names[node])
        for key, value in (graph.graph.get("node_default", {}) | data).items():
            if key == "value":
                draft.values[names[node]] = value
            elif key != "label" or not labels:
                draft.leave_out("node attribute", key, [])
    return names


def _add_edges(
    source: Source, draft: Draft, graph: Any, names: dict[Any, str], columns: list[str] | None
) -> None:
    defaults = graph.graph.get("edge_default", {})
    edges = [(one, other, defaults | data) for one, other, data in graph.edges(data=True)]
    keys = list(dict.fromkeys(key for _, _, data in edges for key in data if key != "id"))
    usual = [key for key in keys if key.lower() == "weight"]
    usual += [key for key in keys if key == "value" and draft.format == "gml"]
    chosen = columns[2:] if columns else usual[:1]
    if not set(chosen) <= set(keys):
        raise InputError(
            f"The edges in {source.name} have only: {', '.join(keys) or 'their ends'}."
        )
    for key in (key for key in keys if key not in chosen):
        cells = [] if columns or chosen else [str(data.get(key, "")) for _, _, data in edges]
        draft.leave_out("edge attribute", key, cells)
    link = draft.link if draft.directed else draft.link_both_ways
    for one, other, data in edges:
        word = data.get(chosen[0]) if chosen else None
        if word is not None and not is_number(word := str(word).strip()):
            raise InputError(
                f"{source.name}: the weight {word!r}, on the edge from {names[one]!r} "
                f"to {names[other]!r}, is not a number."
            )
        link(names[one], names[other], None if word is None else number(word))


def _check_distinct(source: Source, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{source.name} has {count} vertices named {name!r}; rename them.")


def _pajek(source: Source) -> Draft:
    """networkx gets one section at a time: given arcs and edges, it takes both for the first."""
    import networkx

    sections = _pajek_sections(source)
    names = _pajek_names(source, sections)
    vertices = [f"*vertices {len(names)}", *(f"{key} {key}" for key in names)]
    draft = Draft("pajek", exact=True)
    for name in names.values():
        draft.add(name)
    kinds = set()
    for heading, *body in sections[1:]:
        kind = heading.text.split()[0].lower()
        if kind not in ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix"):
            raise heading.error(f"a {kind} section cannot be read; keep only one network")
        rows = [row for line in body for row in _pajek_rows(line, kind, names)]
        kind = kind.removesuffix("list")
        graph = networkx.parse_pajek([*vertices, kind, *rows])
        link = draft.link_both_ways if kind == "*edges" else draft.link
        for one, other, length in graph.edges(data="weight"):
            link(names[one], names[other], length)
        if rows:
            kinds.add(kind)
    draft.directed = kinds != {"*edges"}
    return draft


def _pajek_sections(source: Source) -> list[list[Line]]:
    """Each `*Heading` line with the lines below it, beginning with the vertices."""
    sections: list[list[Line]] = []
    for line in numbered(source):
        text = line.text.strip().lower()
        if text.startswith(("%", "#", "*network")):
            continue
        if not sections and not re.match(r"\*vertices\s+[0-9]+", text):
            raise line.error("a Pajek file begins with *Vertices and their number")
        if text.startswith("*"):
            sections.append([])
        sections[-1].append(line)
    return sections


def _pajek_names(source: Source, sections: list[list[Line]]) -> dict[str, str]:
    """Each vertex's label by its number. A vertex with no label is named by the number."""
    heading, *body = sections[0]
    count = int(heading.text.split()[1])
    labels = {}
    for line in body:
        found = re.match(r'\s*(\S+)\s*(?:"([^"]*)"|(\S*))', line.text)
        if not found or not is_whole(found[1]) or int(found[1]) > count or found[1] in labels:
            raise line.error(f"a vertex's line begins with its own number, up to {count}")
        labels[found[1]] = found[2] or found[3] or found[1]
    start = 0 if "0" in labels else 1
    names = {str(n): str(n) for n in range(start, start + count)} | labels
    _check_distinct(source, list(names.values()))
    return names


def _pajek_rows(line: Line, kind: str, names: dict[str, str]) -> list[str]:
    """The line as networkx can take it. By itself, it passes over whatever it cannot parse."""
    words = line.text.split()
    if kind == "*matrix":
        return [line.text]
    listed = kind.endswith("list")
    if not names.keys() >= set(words if listed else words[:2]) or (len(words) < 2 and not listed):
        raise line.error(f"an edge joins two vertices, by their numbers from 1 to {len(names)}")
    if listed:
        return [f"{words[0]} {target}" for target in words[1:]]
    if len(words) > 2:
        weight(words[2], line)
    return [" ".join(words[:3])]
