"""`show_chain` runs a chain as the checker does."""

from random import Random

import pytest

from autograder import show_chain
from minimr import InputError, Job
from minimr.runtime.values import same
from tests.assignments.models import MODELS

CHAINS = [name for name, model in MODELS.items() if getattr(model.question, "jobs", None)]


@pytest.fixture
def shown(monkeypatch):
    monkeypatch.setattr("IPython.display.display", (runs := []).append)
    return runs


@pytest.mark.parametrize("name", CHAINS)
def test_every_right_chain_ends_with_the_oracles_answer(shown, name):
    model = MODELS[name]
    case = next(iter(model.question.inputs.values()))(Random(0), 9)
    expected = model.question.oracle(case.data, **case.params)
    for source in model.right_solutions:
        shown.clear()
        jobs = model.functions(source)
        show_chain(iter(case.data), *jobs, **case.params)
        assert len(shown) == len(jobs) - jobs.count(None)
        assert expected and same(dict(shown[-1].output), expected)


def add_side(key, value, *, side):
    yield key, value + side[key]


def test_side_data_is_the_output_before_unless_it_is_given_as_a_param(shown):
    tenfold = Job(lambda key, value: [(key, 10 * value)])
    show_chain({"a": 1}, tenfold, None, tenfold, Job(add_side))
    assert [run.output for run in shown] == [[("a", 10)], [("a", 100)], [("a", 110)]]
    show_chain({"a": 1}, tenfold, Job(add_side), side={"a": 5})
    assert shown[-1].output == [("a", 15)]


def test_no_job_and_a_bare_function_are_explained():
    with pytest.raises(NotImplementedError, match="No job is written yet"):
        show_chain({"a": 1}, None, None)
    with pytest.raises(InputError, match=r"takes Job\(mapper, reducer\)"):
        show_chain({"a": 1}, add_side)
