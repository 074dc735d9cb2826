import math
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minimr import InputError
from minimr.views import draw
from minimr.views.stills import graph_svg
from tests.views.pages import departments


def found(svg: str, tag: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(svg).findall(f"{{*}}{tag}")


def words(svg: str) -> list[str | None]:
    return [element.text for element in found(svg, "text")]


def test_importing_the_picture_loads_no_heavy_library() -> None:
    code = "import sys, minimr.views.stills; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"networkx", "numpy", "matplotlib", "ipywidgets", "anywidget"} & set(loaded)


def test_self_links_and_two_way_links_each_get_their_own_arrow() -> None:
    svg = graph_svg({"a": ["a", "b"], "b": ["a"], "alone": []})
    assert len({path.get("d") for path in found(svg, "path")}) == 3
    assert words(svg) == ["a", "b", "alone"]


def test_weights_are_written_unless_they_are_all_one() -> None:
    assert words(graph_svg({"a": {"b": 1, "c": 1}})) == ["a", "b", "c"]
    assert words(graph_svg({"a": {"b": 1, "c": 2.5}})) == ["a", "b", "c", "1", "2.5"]


def test_names_and_values_stay_text() -> None:
    svg = graph_svg({"</svg>": ["百度", "a\0b"]}, {"百度": "<b>$x$</b>"})
    assert words(svg) == ["</svg>", "百度", "<b>$x$</b>", "a\\x00b"]


def test_a_highlighted_vertex_differs_by_more_than_colour() -> None:
    plain, marked = found(graph_svg({"a": ["b"]}, highlight=["b"]), "ellipse")
    assert float(marked.attrib["stroke-width"]) > 2 * float(plain.attrib["stroke-width"])


def test_an_empty_graph_says_so() -> None:
    assert words(graph_svg({})) == ["An empty graph"]


def test_a_large_graph_keeps_what_is_highlighted_and_says_what_was_left_out() -> None:
    shown = words(graph_svg(nx.path_graph(500), highlight=[499]))
    assert "499" in shown
    assert "The best-linked 20 of 500 vertices" in shown


def test_a_ranking_shows_its_leaders_by_their_whole_names() -> None:
    ranks = nx.pagerank(departments(), weight=None)
    shown = words(draw(departments(), ranks).svg)
    for place, name in enumerate(sorted(ranks, key=ranks.get, reverse=True)[:10], 1):
        assert f"#{place}\xa0 {name}" in shown
        assert shown[shown.index(f"#{place}") + 1] == f"{ranks[name]:.3g}"


NAMES = st.sampled_from([1, 2, 3, "a", "b", ("x", 1), "a rather long name", "百度"])


@settings(deadline=None, max_examples=60)
@given(st.dictionaries(NAMES, st.lists(NAMES, max_size=8)))
def test_no_two_vertices_overlap(graph: dict[object, list[object]]) -> None:
    shapes = found(graph_svg(nx.DiGraph(graph)), "ellipse")
    ovals = [[float(shape.attrib[name]) for name in ("cx", "cy", "rx", "ry")] for shape in shapes]
    assert len(ovals) == len(nx.DiGraph(graph))
    for (x, y, rx, ry), (x2, y2, rx2, ry2) in combinations(ovals, 2):
        assert math.hypot((x - x2) / (rx + rx2), (y - y2) / (ry + ry2)) > 1


def test_draw_takes_a_preset_and_shows_an_image_that_an_untrusted_notebook_keeps() -> None:
    picture = draw("four pages", {"sina": 0.25})
    assert words(picture.svg) == ["baidu", "google", "sina", "0.25", "nefu"]
    assert '<img src="data:image/svg+xml;base64,' in picture._repr_html_()


def test_draw_explains_values_that_are_not_a_dict() -> None:
    with pytest.raises(InputError, match=r"dict\(run.output\)"):
        draw({"a": []}, [("a", 1)])
