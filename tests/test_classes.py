"""Mappers and reducers as classes, of which each task makes one object."""

from collections import Counter

import pytest

from minimr import Crash, FunctionError, Job

LINES = list(enumerate(["a b a", "b", "a c", "c c"]))


class Counting:
    def __init__(self, *, weight):
        self.counts, self.weight = Counter(), weight

    def __call__(self, number, line):
        for word in line.split():
            self.counts[word] += self.weight

    def cleanup(self):
        yield from self.counts.items()


def add(word, counts):
    yield word, sum(counts)


@pytest.mark.parametrize(("mappers", "emitted"), [(1, 3), (2, 4), (4, 6), (6, 6)])
def test_each_task_has_an_object_of_its_own(mappers, emitted):
    run = Job(Counting, add).run(LINES, {"weight": 10}, mappers)
    assert dict(run.output) == {"a": 30, "b": 20, "c": 30}
    assert run.counters["map output records"] == len(run.trace.stages["mapped"]) == emitted
    assert run.counters["map input records"] == 4


def test_a_retry_gets_a_new_object():
    run = Job(Counting, add).run(LINES, {"weight": 1}, crash=Crash("map", 0))
    assert dict(run.output) == {"a": 3, "b": 2, "c": 3}


def test_a_reducers_object_sees_its_keys_in_order_and_then_cleans_up():
    class Listing:
        words = ()

        def __call__(self, word, counts):
            self.words += (word,)

        def cleanup(self):
            yield "all", self.words

    run = Job(Counting, Listing).run(LINES, {"weight": 1}, reducers=1)
    assert run.output == [("all", ("a", "b", "c"))]
    assert run.trace.stages["output"][0].cleanup


def test_an_error_in_cleanup_leads_with_its_line():
    class Careless(Counting):
        def cleanup(self):
            yield "mean", 1 / 0

    with pytest.raises(
        FunctionError, match=r"(?s)cleanup\(\).*1 / 0.*after the task's last record"
    ):
        Job(Careless, add).run(LINES, {"weight": 1})


def test_habits_from_mrjob_and_streaming_are_named():
    def with_self(self, _, line):
        yield line, 1

    class WithFinal:
        def __call__(self, _, line):
            pass

        def mapper_final(self):
            yield "lines", 1

    with pytest.raises(FunctionError, match="Remove `self`"):
        Job(with_self).run([(0, "a")])
    with pytest.raises(FunctionError, match="Name that method `cleanup`"):
        Job(WithFinal).run([(0, "a")])
    with pytest.warns(UserWarning, match="The mapper emitted nothing.*`yield`"):
        assert Job(lambda _, line: print(line, 1)).run([(0, "a")]).output == []
