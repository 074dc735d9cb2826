"""What is written reads back, or is not written."""

import math
import tempfile
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minimr import InputError, algorithms, read_graph
from minimr.formats import write_phoebus, write_ranks

quickly = settings(derandomize=True, max_examples=120, deadline=None, database=None)
AWKWARD = ["1", "2", "007", "1.5", "1e3", "inf", "source", "target", "#x", "# y", "%", "a b", " a"]
AWKWARD += ['"q"', "it's", "a:", "1;2|3", "{\\rtf1", "*Vertices 1", "<graphml>", "百度", "é"]
letters = st.characters(exclude_categories=["Cc", "Cs"], exclude_characters=",\ufeff")
names = st.sampled_from(AWKWARD) | st.text(letters, min_size=1, max_size=4)
numbers = st.integers(-9, 9) | st.floats(allow_nan=False)


@st.composite
def graphs(draw, names):
    vertices = draw(st.lists(names, min_size=1, max_size=5, unique=True))
    edges = st.dictionaries(st.sampled_from(vertices), numbers, max_size=3)
    return {vertex: draw(edges) for vertex in vertices}


def round_trip(write, links, values):
    with tempfile.TemporaryDirectory() as parent:
        write(links, values, Path(parent, "out"))
        return read_graph(Path(parent, "out"))


@quickly
@given(graphs(names), st.data())
def test_ranks_read_back_exactly(links, data):
    ranks = {page: data.draw(st.floats(0, 1e300)) for page in links}
    graph = round_trip(write_ranks, links, ranks)
    assert {page: list(graph[page]) for page in graph} == {p: list(links[p]) for p in links}
    assert dict(graph.nodes(data="value")) == ranks


@quickly
@given(graphs(names | st.just("Lee, A.")), st.data())
def test_phoebus_records_read_back_exactly(links, data):
    kind = data.draw(
        st.sampled_from([numbers, st.sampled_from(["_", "3:1", "007", "1.50", "a b"])])
    )
    values = {vertex: data.draw(st.none() | kind) for vertex in links}
    graph = round_trip(write_phoebus, links, values)
    assert {u: {v: edge["weight"] for v, edge in graph[u].items()} for u in graph} == links
    assert dict(graph.nodes(data="value")) == values


def test_the_lines_are_the_labs_and_go_where_hadoop_sends_them(tmp_path):
    write_ranks({"a": ["b", "c"], "b": ["a"]}, {"a": 1 / 3, "b": 1, "c": 1e-9}, tmp_path / "out")
    assert {file.name: file.read_text() for file in (tmp_path / "out").iterdir()} == {
        "part-r-00000": "a\t0.3333333333333333 b,c\nc\t1e-09\n",  # (31 + 97) % 2 is 0
        "part-r-00001": "b\t1.0 a\n",
        "_SUCCESS": "parts: 2\n",
    }


def test_an_undirected_edge_is_written_both_ways_with_phoebuss_line_end(tmp_path):
    write_phoebus(nx.Graph([("a", "b")]), {"a": 0.0, "b": math.inf}, tmp_path / "out")
    assert (tmp_path / "out" / "part-r-00000").read_bytes() == b"a\t0.0\t1\tb\t\r\n"
    assert (tmp_path / "out" / "part-r-00001").read_bytes() == b"b\tinf\t1\ta\t\r\n"


def test_pagerank_continued_from_its_output_matches_an_unbroken_run():
    links = {"1": ["2"], "2": ["3"], "3": ["1", "4"], "4": []}
    halfway = round_trip(write_ranks, links, algorithms.pagerank(links, iterations=3))
    unbroken = algorithms.pagerank(links, iterations=7)
    assert algorithms.pagerank(halfway, iterations=4) == pytest.approx(unbroken, abs=1e-15)


@pytest.mark.parametrize(
    ("write", "links", "value", "cause"),
    [
        (write_ranks, {"a": ["Lee, A."]}, 1.0, "commas separate links"),
        (write_ranks, {"a\tb": []}, 1.0, "cannot be written"),
        (write_ranks, {"": []}, 1.0, "cannot be written"),
        (write_ranks, {"a": []}, math.nan, "not a number"),
        (write_ranks, {1: ["1"]}, 1.0, "both be written"),
        (write_ranks, {"GIF89a": []}, 1.0, "With these names"),
        (write_ranks, {}, 1.0, "no vertices"),
        (write_phoebus, {"a\nb": []}, 1.0, "cannot be written"),
        (write_phoebus, {"a": []}, "x\ty", "cannot be written"),
        (write_phoebus, {"a": {"a": math.nan}}, 1.0, "no number"),
    ],
)
def test_what_cannot_be_held_is_refused_and_nothing_is_written(
    tmp_path, write, links, value, cause
):
    with pytest.raises(InputError, match=cause):
        write(links, dict.fromkeys([*links, "Lee, A."], value), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_existing_folder_is_left_alone(tmp_path):
    with pytest.raises(InputError, match="already exists"):
        write_ranks({"a": []}, {"a": 1.0}, tmp_path)
    assert not list(tmp_path.iterdir())
