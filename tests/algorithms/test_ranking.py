import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minimr import InputError, NotSettled
from minimr.algorithms import pagerank
from tests.cases import graphs, tasks

both = pytest.mark.parametrize("engine", ["mapreduce", "pregel"])


def distance(ours, theirs):
    assert ours.keys() == theirs.keys()
    return sum(abs(ours[page] - theirs[page]) for page in theirs)


@given(graphs(), st.sampled_from([0, 0.5, 0.85]), tasks, tasks, st.booleans())
def test_both_models_agree_with_networkx_however_the_work_is_cut(graph, d, m, r, combine):
    expected = nx.pagerank(graph, d, tol=1e-14, max_iter=10_000, weight=None)
    options = {"damping": d, "combine": combine, "trace": False}
    assert distance(pagerank(graph, mappers=m, reducers=r, **options), expected) < 1e-8
    assert distance(pagerank(graph, engine="pregel", workers=m, **options), expected) < 1e-8


@given(graphs(), st.sampled_from(["standard", "leaky", "classic"]), st.integers(0, 4))
def test_both_models_agree_after_every_update(graph, variant, iterations):
    ranks = [pagerank(graph, 0.85, iterations, variant, e) for e in ("mapreduce", "pregel")]
    assert distance(*ranks) < 1e-12


@both
def test_a_dead_end_leaks_as_in_mining_of_massive_datasets(engine):
    graph = {"A": ["B", "C", "D"], "B": ["A", "D"], "C": [], "D": ["B", "C"]}
    expected = {"A": 21 / 288, "B": 31 / 288, "C": 31 / 288, "D": 31 / 288}
    assert pagerank(graph, 1, 3, "leaky", engine) == pytest.approx(expected)


@both
def test_slow_convergence_is_waited_for(engine):
    graph = nx.DiGraph([("a", "b"), ("b", "a"), ("c", "a")])
    expected = nx.pagerank(graph, 0.99, tol=1e-13, max_iter=100_000)
    assert distance(pagerank(graph, 0.99, engine=engine, trace=False), expected) < 1e-8


@both
def test_damping_1_converges_where_it_can_and_says_so_where_it_cannot(engine):
    settles = {"a": ["a", "b"], "b": ["a"]}
    assert pagerank(settles, 1, engine=engine) == pytest.approx({"a": 2 / 3, "b": 1 / 3})
    with pytest.raises(NotSettled, match="did not converge"):
        pagerank({"a": ["b"], "b": ["a"], "c": ["a"]}, 1, engine=engine, trace=False)


@pytest.mark.parametrize("labels", [{"a": "liberal", "b": "neutral"}, {"a": 7, "b": 0}])
def test_a_value_that_is_a_label_is_no_starting_rank(labels):
    graph = nx.DiGraph([("a", "b")])
    nx.set_node_attributes(graph, labels, "value")
    assert pagerank(graph, iterations=0) == {"a": 0.5, "b": 0.5}


def test_pages_without_a_starting_rank_get_the_mean_of_the_others():
    graph = nx.DiGraph([("a", "b"), ("b", "c")])
    nx.set_node_attributes(graph, {"a": 1.0, "b": 3.0}, "value")
    assert pagerank(graph, iterations=0, variant="classic") == {"a": 1, "b": 3, "c": 2}
    assert pagerank(graph, iterations=0) == {"a": 1 / 6, "b": 3 / 6, "c": 2 / 6}


@both
def test_an_empty_graph_has_no_ranks(engine):
    assert pagerank({}, engine=engine) == {}


@pytest.mark.parametrize(
    "options", [{"damping": 85}, {"damping": float("nan")}, {"variant": "x"}, {"iterations": -1}]
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        pagerank({"a": []}, **options)
