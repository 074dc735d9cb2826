import pytest

from minimr import Job, Pregel
from minimr.runtime.trace import HISTORY, TRACE_BUDGET, WATCHED, Abridged
from tests.test_mapreduce import LINES, halve, total, words


def origins(stages, name, position):
    """The input records behind one record of a stage."""
    names, positions = list(stages), {position}
    for stage in names[names.index(name) : 0 : -1]:
        positions = {source for p in positions for source in stages[stage][p].sources}
    return {stages["input"][p].value for p in positions}


@pytest.mark.parametrize("combiner", [None, total])
def test_each_result_leads_back_to_the_input_records_that_made_it(combiner):
    stages = Job(words, total, combiner).run(LINES).trace.stages
    found = {r.key: origins(stages, "output", n) for n, r in enumerate(stages["output"])}
    assert found == {"a": {"b a b", "c a"}, "b": {"b a b", "b"}, "c": {"c a"}}


def test_a_trace_shows_a_value_as_it_was_when_emitted():
    def mapper(key, value):
        inner = []
        yield key, ("tag", inner)
        inner.append("later")

    (record,) = Job(mapper).run({"a": 1}).trace.stages["mapped"]
    assert record.value == ("tag", [])


def test_a_large_run_keeps_a_sample_with_true_provenance_and_says_so():
    run = Job(lambda n, _: [(n % 500, n)], total).run((n, None) for n in range(50_000))
    stages = run.trace.stages
    assert not run.trace.complete
    assert run.counters["map output records"] == 50_000
    assert all(0 < len(records) <= TRACE_BUDGET for records in stages.values())
    linked = [(r.value, stages["mapped"][s].value) for r in stages["shuffled"] for s in r.sources]
    assert linked
    assert all(got == sent for got, sent in linked)


def test_a_huge_value_is_described_and_not_copied():
    trace = Job(lambda k, v: [(k, len(v))]).run({"a": list(range(5_000))}).trace
    assert isinstance(trace.stages["input"][0].value, Abridged)
    assert not trace.complete


def test_a_long_run_keeps_its_first_traces_and_its_last():
    runs = Job(halve).iterate([(n, 1) for n in range(1_000)], 60)
    assert runs[0].trace and runs[-1].trace and runs[-2].trace is None
    assert sum(run.trace.size for run in runs[:-1] if run.trace) <= HISTORY
    assert runs[-2].counters["map input records"] == 1_000


def test_a_large_graph_is_traced_at_its_first_and_best_linked_vertices():
    graph = {999: []} | {n: ["hub"] for n in range(999)}
    (step,) = Pregel(lambda vertex, messages: vertex.vote_to_halt()).run(graph).trace
    assert (len(step.vertices), step.active, step.complete) == (WATCHED, 1_001, False)
    assert {"hub", 999} <= step.vertices.keys()
