import math

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minimr import InputError
from minimr.algorithms import shortest_paths
from tests.cases import graphs, tasks


@given(graphs(st.integers(-2, 9)), tasks, tasks, st.booleans())
def test_both_models_find_networkxs_distances_or_its_negative_cycle(graph, m, r, combine):
    source, ways = next(iter(graph)), []
    for options in ({"engine": "mapreduce", "mappers": m, "reducers": r}, {"workers": m}):
        try:
            reached = nx.single_source_bellman_ford_path_length(graph, source)
        except nx.NetworkXUnbounded:
            with pytest.raises(InputError, match="negative cycle"):
                shortest_paths(graph, source, combine=combine, **options)
            continue
        found = shortest_paths(graph, source, combine=combine, **options)
        assert found == {name: reached.get(name, math.inf) for name in graph}
        assert {
            name: nx.path_weight(graph, found.path(name), "weight") for name in reached
        } == reached
        ways.append([found.path(name) for name in graph])
    assert ways[:1] == ways[1:]


def test_a_path_of_5000_hops_is_found_with_the_defaults():
    found = shortest_paths(nx.path_graph(5_001, nx.DiGraph), 0)
    assert (found[5_000], found.path(5_000)) == (5_000, list(range(5_001)))


@pytest.mark.parametrize(
    ("engine", "option", "other"),
    [("pregel", "mappers", "mapreduce"), ("mapreduce", "checkpoint_every", "pregel")],
)
def test_an_option_of_the_other_engine_names_that_engine(engine, option, other):
    with pytest.raises(InputError, match=f"{option} needs engine='{other}'"):
        shortest_paths({"a": ["b"]}, "a", engine, **{option: 2})


def test_an_unknown_source_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'baidu'"):
        shortest_paths({"baidu": []}, "Baidu")


@pytest.mark.parametrize("weight", [math.nan, -math.inf, "3", None])
def test_a_weight_that_is_no_number_is_refused(weight):
    with pytest.raises(InputError, match="from 'a' to 'b'"):
        shortest_paths({"a": {"b": weight}}, "a")


def test_the_lightest_of_parallel_edges_counts_in_both_directions():
    graph = nx.MultiGraph([("a", "b", {"weight": 2}), ("a", "b", {"weight": 5})])
    assert shortest_paths(graph, "b") == {"a": 2, "b": 0}


@pytest.mark.parametrize("engine", ["mapreduce", "pregel"])
def test_a_cycle_of_weight_zero_is_not_made_negative_by_rounding(engine):
    found = shortest_paths({"a": {"b": 0.3}, "b": {"c": -0.1}, "c": {"a": -0.2}}, "a", engine)
    assert found == pytest.approx({"a": 0, "b": 0.3, "c": 0.2})


def test_a_negative_edge_that_goes_both_ways_is_refused_before_any_superstep():
    graph, supersteps = nx.path_graph(50), []
    graph.edges[20, 21]["weight"] = -1
    with pytest.raises(InputError, match="negative cycle"):
        shortest_paths(graph, 0, progress=lambda: supersteps.append(1))
    assert not supersteps


@pytest.mark.parametrize("engine", ["pregel", "mapreduce"])
@pytest.mark.parametrize("way_there", [{}, {"x": 1}])
def test_a_huge_negative_edge_elsewhere_hides_no_gain(engine, way_there):
    graph = {
        "s": {"a": 2, "b": 1} | way_there,
        "b": {"a": 0.5},
        "x": {"y": -1e12},
        "y": {"x": 2e12},
    }
    assert shortest_paths(graph, "s", engine)["a"] == 1.5
