import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minimr.algorithms import components
from tests.cases import graphs, tasks


@given(graphs(), tasks, tasks, st.booleans())
def test_both_models_find_networkxs_weak_components(graph, m, r, combine):
    expected = {name: min(part) for part in nx.weakly_connected_components(graph) for name in part}
    assert components(graph, "mapreduce", combine=combine, mappers=m, reducers=r) == expected
    assert components(graph, "pregel", combine=combine, workers=m) == expected


def test_names_may_be_of_several_types():
    assert components({"a": [2], (1, 1): ["a"]}) == {"a": 2, (1, 1): 2, 2: 2}


@pytest.mark.parametrize("engine", ["mapreduce", "pregel"])
def test_ten_times_the_chain_takes_only_a_few_more_rounds(engine):
    runs = [components(nx.path_graph(size), engine, trace=False).run for size in (100, 1_000)]
    short, long = (len(run.supersteps if engine == "pregel" else run) for run in runs)
    assert long < 2 * short < 100
