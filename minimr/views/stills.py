"""Still pictures of graphs: `draw`, and the SVG that it makes."""

import math
import textwrap
from cmath import phase, rect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from itertools import combinations
from numbers import Real
from typing import Any, NamedTuple

from minimr.runtime.errors import InputError, brief
from minimr.runtime.graphs import Adjacency, adjacency
from minimr.views import html, text
from minimr.views.layout import core, degrees, layout
from minimr.views.presets import named

# A graph as a picture in a notebook.


@dataclass(frozen=True, repr=False)
class Picture:
    """Shows itself as a cell's last line. `svg` is the text of a file for slides."""

    svg: str

    def _repr_html_(self) -> str:
        return html.fallback(image=html.Image(self.svg, "A graph"))

    def __repr__(self) -> str:
        return "<Picture of a graph>"


def draw(
    graph: Any, values: Mapping[Any, Any] | None = None, *, highlight: Iterable[Any] = ()
) -> Picture:
    """A still picture of a graph or a preset, with `values` written under the names."""
    if not isinstance(values, Mapping | None):
        raise InputError(
            f"values is a dict by name, such as dict(run.output), not {brief(values)}."
        )
    return Picture(graph_svg(named(graph), values, highlight))


# Which vertices a still picture has room for, and what it calls them.

MOST = 20  # vertices
LONGEST = 24  # letters of a name inside its oval


class Choice(NamedTuple):
    """Where names are long, the labels are numbers, and `key` has a line for each."""

    names: list[Any]
    labels: dict[Any, str]
    key: list[str]
    note: str


def choose(graph: Adjacency, values: Mapping[Any, Any], marked: set[Any]) -> Choice:
    """The marked vertices, and then the highest values or else the best linked."""
    numbers = {name: values[name] for name in graph if _is_finite(values.get(name))}
    is_ranking = len(numbers) >= min(len(graph), MOST) and len(set(numbers.values())) > 1
    score = {v: (v in marked, numbers.get(v, -math.inf)) for v in graph}
    if is_ranking:
        among = {v: graph[v] for v in graph if v in numbers or v in marked}
        names = core(among, MOST, score)
        note = f"The {MOST // 2} highest of {len(graph):,} vertices, and others near them"
    else:
        names = core(graph, MOST, {v: (v in marked, d) for v, d in degrees(graph).items()})
        note = f"The best-linked {len(names)} of {len(graph):,} vertices"
    if len(names) == len(graph):
        note = "" if graph else "An empty graph"
    whole = {name: text.name(name, text.WHOLE_NAME) for name in names}
    if all(len(each) <= LONGEST for each in whole.values()):
        return Choice(names, whole, [], note)
    listed = sorted(names, key=lambda name: score[name][1], reverse=True)
    labels = {name: f"#{place}" for place, name in enumerate(listed, 1)}
    return Choice(names, labels, [f"{labels[name]}\xa0 {whole[name]}" for name in listed], note)


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and abs(float(value)) < math.inf


# A still picture of a small graph. Importing this loads nothing but the standard library.

PAPER, INK, LINE, BLUE, ORANGE = "#ffffff", "#1c2430", "#5b6675", "#1f6fc4", "#b45309"
Places = Mapping[Any, Any]  # where a player has put each vertex, from 0 to 1 across and down


class _Oval(NamedTuple):
    centre: complex
    rx: float
    ry: float

    def rim(self, toward: complex, gap: float = 0) -> complex:
        way = toward - self.centre
        return self.centre + way / math.hypot(
            way.real / (self.rx + gap), way.imag / (self.ry + gap)
        )


def graph_svg(
    graph: Any,
    values: Mapping[Any, Any] | None = None,
    highlight: Iterable[Any] = (),
    places: Places | None = None,
) -> str:
    """A standalone SVG of the graph, with `values` under the names and `highlight` picked out.

    Of a large graph it draws the highest values or the best-linked part, and says so.

    >>> graph_svg({"a": ["b"]}, {"a": 0.5}).startswith("<svg")
    True
    """
    whole, marked, values = adjacency(graph), set(highlight), values or {}
    choice = choose(whole, values, marked)
    names = choice.names
    edges = {u: {v: w for v, w in whole[u].items() if v in names} for u in names}
    lines = {v: [choice.labels[v]] for v in names}
    for name in (name for name in names if name in values):
        lines[name].append(text.value(values[name], 24))
    ovals = _ovals(edges, lines, places or {})
    arrows = {(u, v): weight for u in edges for v, weight in edges[u].items()}
    # In a crowded picture, one line with two heads stands for two like arrows.
    alike = {(u, v) for (u, v), w in arrows.items() if u != v and arrows.get((v, u)) == w}
    merged = alike if len(alike) > 12 else set()
    weighted = any(weight != 1 for weight in arrows.values())
    legible = len(arrows) - len(merged) / 2 <= 36

    shapes, labels, taken = [], [], list[complex]()
    extent = [o.centre + s * complex(o.rx, o.ry) for o in ovals.values() for s in (1, -1)]
    for (u, v), weight in arrows.items():
        if u == v:
            others = [ovals[w].centre for w in edges if w != u and {(u, w), (w, u)} & arrows.keys()]
            curve = _loop(ovals[u], others)
        else:
            curve = _curve(ovals[u], ovals[v], two_way=(v, u) in arrows and (u, v) not in merged)
        shapes.append(_arrow(curve))
        extent += [_along(curve, 0.5) + s * (12 + 8j) for s in (1, -1)]
        if weighted and legible and not ((u, v) in merged and names.index(u) > names.index(v)):
            spots = [_along(curve, t) for t in (0.5, 0.38, 0.62, 0.27)]
            taken.append(max(spots, key=lambda p: min([30, *(abs(p - q) for q in taken)])))
            labels.append(_weight(taken[-1], text.value(weight, 10)))
    shapes += [_vertex(ovals[v], lines[v], v in marked) for v in names]

    note = choice.note
    if weighted and not legible:
        note = f"{note}; weights left out" if note else "Weights left out"
    about = "; ".join(
        f"{lines[u][0]} → {', '.join(lines[v][0] for v in edges[u]) or 'nothing'}" for u in names
    )
    extent = extent or [0j, 120 + 0j]
    key, corner = _key(choice.key, extent)
    return _document(shapes + labels + key, [*extent, corner], note, about or note)


def _key(entries: list[str], extent: list[complex]) -> tuple[list[str], complex]:
    """The whole names, in two columns below the graph, and the far corner of their list."""
    if not entries:
        return [], extent[0]
    left, top = min(p.real for p in extent), max(p.imag for p in extent) + 30
    half, shapes, bottom = (len(entries) + 1) // 2, [], top
    for column in (entries[:half], entries[half:]):
        rows = [row for each in column for row in textwrap.wrap(each, 56)]
        style = 'text-anchor="start" font-size="19"'
        shapes += [_text(complex(left, top + 26 * n), row, style) for n, row in enumerate(rows)]
        left += max((text.width(row, 17) for row in rows), default=0)
        bottom = max(bottom, top + 26 * len(rows))
    return shapes, complex(left, bottom - 10)


def _ovals(
    edges: Mapping[Any, Any], lines: dict[Any, list[str]], places: Places
) -> dict[Any, _Oval]:
    ry = 25 if any(len(each) > 1 for each in lines.values()) else 18
    rx = {v: max(ry, *(0.56 * text.width(s, 14) + 7 for s in each)) for v, each in lines.items()}
    if ry == 25:  # a wider oval would look like a larger value
        rx = dict.fromkeys(rx, max(rx.values()))
    side = math.sqrt(max(len(edges) - 1, 1))
    width, height = round(140 * side), round(85 * side)
    if places.keys() == edges.keys():
        spots = {name: complex(x * width, y * height) for name, (x, y) in places.items()}
    else:
        spots = layout(edges, width, height)
    # Long names need more room than the layout knows of, so enlarge it until no two touch.
    stretch = 1.0
    for u, v in combinations(spots, 2):
        gap = spots[u] - spots[v]
        clear = math.hypot(gap.real / (rx[u] + rx[v] + 44), gap.imag / (2 * ry + 34))
        stretch = max(stretch, 1 / max(clear, 0.25))
    return {v: _Oval(spot * stretch, rx[v], ry) for v, spot in spots.items()}


def _curve(start: _Oval, end: _Oval, two_way: bool) -> list[complex]:
    """The four points of a Bézier curve. The two arrows of a two-way link bow apart."""
    way = end.centre - start.centre
    bend = start.centre + way / 2 + (way / abs(way) * -26j if two_way else 0)
    a, b = start.rim(bend), end.rim(bend, 2)
    bend = bend if two_way else (a + b) / 2
    return [a, (a + 2 * bend) / 3, (b + 2 * bend) / 3, b]


def _loop(oval: _Oval, neighbours: list[complex]) -> list[complex]:
    """A self-link, on the side that is furthest from the vertex's other links."""

    def clearance(way: complex) -> float:
        return min([1.5, *(abs(phase((other - oval.centre) / way)) for other in neighbours)])

    way = max((rect(1, (eighth - 2) * math.pi / 4) for eighth in range(8)), key=clearance)
    foot = oval.rim(oval.centre + way)
    a, b = oval.rim(foot - 10j * way), oval.rim(foot + 10j * way, 2)
    return [a, foot + way * (44 - 30j), foot + way * (44 + 30j), b]


def _along(curve: list[complex], t: float) -> complex:
    return sum((math.comb(3, i) * t**i * (1 - t) ** (3 - i) * p for i, p in enumerate(curve)), 0j)


def _xy(*points: complex) -> str:
    return " ".join(f"{p.real:.1f},{p.imag:.1f}" for p in points)


def _arrow(curve: list[complex]) -> str:
    start, one, two, tip = curve
    way = rect(1, phase(tip - two))
    head = _xy(tip, tip - way * (11 + 4.5j), tip - way * (11 - 4.5j))
    return (
        f'<path d="M{_xy(start)} C{_xy(one, two, tip - 8 * way)}" fill="none" stroke="{LINE}" '
        f'stroke-width="1.6"/><polygon points="{head}" fill="{LINE}"/>'
    )


def _text(at: complex, words: str, style: str = "") -> str:
    return f'<text x="{at.real:.1f}" y="{at.imag + 5:.1f}" {style}>{escape(words)}</text>'


def _weight(at: complex, words: str) -> str:
    half = text.width(words, 14) / 2 + 3
    box = f'x="{at.real - half:.1f}" y="{at.imag - 8:.1f}" width="{2 * half:.1f}" height="16"'
    return f'<rect {box} rx="5" fill="{PAPER}"/>{_text(at, words)}'


def _vertex(oval: _Oval, lines: list[str], marked: bool) -> str:
    fill, stroke, thick = ("#fde9cf", ORANGE, 3.5) if marked else ("#e3eefb", BLUE, 1.5)
    top = oval.centre - 8j * (len(lines) - 1)
    return (
        f'<ellipse cx="{oval.centre.real:.1f}" cy="{oval.centre.imag:.1f}" rx="{oval.rx:.1f}" '
        f'ry="{oval.ry}" fill="{fill}" stroke="{stroke}" stroke-width="{thick}"/>'
        + _text(top, lines[0], 'font-weight="bold"')
        + "".join(_text(top + 16j, line, 'font-size="13"') for line in lines[1:])
    )


def _document(shapes: list[str], extent: list[complex], note: str, about: str) -> str:
    left, top = min(p.real for p in extent) - 14, min(p.imag for p in extent) - 14
    width = max(p.real for p in extent) + 14 - left
    height = max(p.imag for p in extent) + 14 - top + (22 if note and shapes else 0)
    if note:
        shapes = [*shapes, _text(complex(left + width / 2, top + height - 15), note)]
    size = f'width="{width:.0f}" height="{height:.0f}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} '
        f'viewBox="{left:.0f} {top:.0f} {width:.0f} {height:.0f}" fill="{INK}" font-size="14" '
        f'font-family="Helvetica, Arial, sans-serif" text-anchor="middle">'
        f"<title>{escape(about)}</title>"
        f'<rect x="{left:.0f}" y="{top:.0f}" {size} rx="8" fill="{PAPER}"/>{"".join(shapes)}</svg>'
    )
