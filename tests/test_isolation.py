"""What is emitted or sent is what it was at that moment, wherever the tasks run."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder import Case, MapReduceQuestion, PregelQuestion, assess, inputs
from minimr import FunctionError, Job, Pregel, read_lines
from tests import meddling

tasks = st.integers(1, 4)


@given(st.integers(0, 10_000), tasks, tasks, st.booleans())
def test_a_job_gives_the_answer_of_pickling_every_pair(seed, mappers, reducers, trace):
    graph = meddling.graph_for(seed)
    run = Job(meddling.mapper, meddling.reducer).run(
        graph, {"seed": seed}, mappers, reducers, trace
    )
    assert dict(run.output) == meddling.job_answer(graph, seed)
    assert graph == meddling.graph_for(seed)


@given(st.integers(0, 10_000), tasks, st.booleans())
def test_a_program_gives_the_answer_of_pickling_every_message(seed, workers, trace):
    graph, program = meddling.graph_for(seed), Pregel(meddling.compute, None, meddling.AGGREGATORS)
    run = program.run(graph, params={"seed": seed}, workers=workers, trace=trace)
    assert run.values == meddling.program_answer(graph, seed)


def test_so_do_they_in_the_checker():
    def graphs(rng, size):
        return Case(inputs.graph(rng, size), seed=rng.randrange(10_000))

    kinds = {f"graphs {n}": graphs for n in range(4)}
    job = MapReduceQuestion("Job", "", meddling.job_answer, kinds)
    program = PregelQuestion(
        "Program", "", meddling.program_answer, kinds, aggregators=meddling.AGGREGATORS
    )
    for report in (
        assess(job, meddling.mapper, meddling.reducer),
        assess(program, meddling.compute),
    ):
        assert all(report.properties[kind] for kind in kinds), str(report)
        assert report.properties["any number of tasks, and crashes"]


@pytest.mark.parametrize("trace", [True, False])
def test_tracing_changes_neither_types_on_disk_nor_what_edges_may_be(tmp_path, trace):
    (tmp_path / "in.txt").write_text("a\n")
    job = Job(lambda offset, line: [("n", 2)])
    runs = job.iterate(read_lines(tmp_path / "in.txt"), 2, trace=trace, folder=tmp_path / "w")
    assert runs[0].output == [("n", 2)]

    def relink(vertex, messages):
        vertex.edges = [2]
        vertex.vote_to_halt()

    assert Pregel(relink).run({1: [], 2: []}, trace=trace).edges[1] == {2: 1}


def test_what_cannot_be_copied_is_refused_at_its_line():
    def mapper(key, value):
        yield key, (n for n in value)

    with pytest.raises(FunctionError, match=r"(?s)for n in value.*cannot be sent"):
        Job(mapper).run({"a": [1]})
