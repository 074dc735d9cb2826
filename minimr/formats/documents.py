"""GraphML, GML and Pajek, which networkx parses."""

import re
import warnings
from collections import Counter
from typing import Any

from minimr.formats.draft import Draft
from minimr.formats.lines import Line, Source, numbered
from minimr.formats.numerals import is_number, is_whole, number, weight
from minimr.support.errors import InputError

DOCUMENTS = ("graphml", "gml", "pajek")

_OPENINGS = {
    "graphml": re.compile(r"<(\w+:)?graphml\b"),
    "gml": re.compile(r"""(?:[A-Za-z]\w*\s+(?:"[^"]*"|[0-9.]+)\s+)*graph\s*\["""),
    "pajek": re.compile(r"\*(?:network|vertices)\b", re.IGNORECASE),
}
_FOREIGN = {
    "rich text (RTF); save it again as plain text": re.compile(r"\{\\rtf"),
    "XML or HTML, but not GraphML": re.compile(r"<[?!]|<(?:html|gexf)\b", re.IGNORECASE),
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
            raise next(numbered(source)).unknown(f"this is {what}")
    return None


def read_document(source: Source, format: str) -> Draft:
    """The graph in one file, with text names and without parallel edges."""
    parse = {"graphml": _graphml, "gml": _gml, "pajek": _pajek}[format]
    try:
        with warnings.catch_warnings(action="ignore"):  # about ports and other parts not used here
            return parse(source)
    except InputError:
        raise
    except Exception as error:  # on a broken file, the parsers raise almost anything
        cause = " ".join(str(error).split()).rstrip(".") or "it ends too soon"
        raise InputError(f"Cannot read {source.name} as {format}: {cause}.") from None


def _graphml(source: Source) -> Draft:
    import networkx

    if re.search(r"</graph>\s*<graph\b", source.text):
        raise InputError(f"{source.name} holds several graphs; give each a file of its own.")
    graph = networkx.parse_graphml(source.text.lstrip(), force_multigraph=True)
    return _draft(source, "graphml", graph, {node: node for node in graph})


def _gml(source: Source) -> Draft:
    import networkx

    # Without this key, networkx refuses a repeated edge.
    text = source.text
    if not re.search(r"\bmultigraph\s+1", text):
        text = re.sub(r"(?m)^([^#\r\n]*?\bgraph\s*\[)", r"\1 multigraph 1 ", text, count=1)
    graph = networkx.parse_gml(text, label=None)
    names = {node: str(label) for node, label in graph.nodes(data="label") if label is not None}
    return _draft(source, "gml", graph, {node: names.get(node) or str(node) for node in graph})


def _draft(source: Source, format: str, graph: Any, names: dict[Any, str]) -> Draft:
    _check_distinct(source, list(names.values()))
    draft = Draft(format, graph.is_directed())
    for node, data in graph.nodes(data=True):
        draft.add(names[node])
        if "value" in (given := graph.graph.get("node_default", {}) | data):
            draft.values[names[node]] = given["value"]
    link = draft.link if draft.directed else draft.link_both_ways
    for one, other, data in graph.edges(data=True):
        given = {key.lower(): v for key, v in (graph.graph.get("edge_default", {}) | data).items()}
        word = given.get("weight", given.get("value") if format == "gml" else None)
        if word is not None and not is_number(word := str(word).strip()):
            raise InputError(
                f"{source.name}: the weight {word!r}, on the edge from {names[one]!r} "
                f"to {names[other]!r}, is not a number."
            )
        link(names[one], names[other], None if word is None else number(word))
    return draft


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
    draft = Draft("pajek")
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
