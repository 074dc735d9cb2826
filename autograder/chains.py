"""Chains of jobs: the rule by which each job gets its input, in a notebook and in the checker."""

from collections.abc import Callable
from typing import Any

from minimr import Job
from minimr.runtime.driver import require_sound_job
from minimr.runtime.errors import FunctionError, InputError, brief
from minimr.runtime.params import named_params
from minimr.runtime.vocabulary import Pair, Params

SIDE = "side"  # the param in which a job may ask for the output of the one before
SIDE_ADVICE = "The output of the job before is the param `side`. Ask for it by just that name."

# Given a job's place in the chain, its input and its side data, this gives the job's output.
RunJob = Callable[[int, list[Any], list[Any] | None], list[Any]]


def whole_jobs(given: list[Any]) -> list[Job]:
    """The jobs of an answer, without the places that it leaves as None."""
    jobs = [job for job in given if job is not None]
    if not jobs:
        raise NotImplementedError("No job is written yet.")
    for job in jobs:
        if not isinstance(job, Job):
            raise InputError(f"This question takes Job(mapper, reducer), not {brief(job)}.")
        require_sound_job(job)
    return jobs


def run_chain(
    records: list[Any], asked: list[frozenset[str]], params: Params, run_job: RunJob
) -> list[Any]:
    """The output of the last job. `asked` has the params that each of the jobs names.

    A job reads the output of the one before. But if it asks for `side`, it gets that output as the
    param, and reads what the job before it read.
    """
    reading = output = records
    for place, names in enumerate(asked):
        if place > 0 and SIDE in names and SIDE not in params:
            output = run_job(place, reading, output)
        else:
            reading = output
            output = run_job(place, reading, None)
    return output


def show_chain(records: Any, *jobs: Job | None, **params: Any) -> None:
    """Run the jobs in turn, as the checker does, and show the steps of each."""
    from IPython.display import display

    def run_job(place: int, reading: list[Pair], side: list[Pair] | None) -> list[Pair]:
        given = params if side is None else {**params, SIDE: dict(side)}
        try:
            run = chain[place].run(reading, given)
        except FunctionError as error:
            if place > 0 and side is None and "no such param" in error.problem:
                error.context = SIDE_ADVICE
            raise
        display(run)
        return list(run.output)

    chain = whole_jobs(list(jobs))
    asked = [params_asked(job.mapper, job.reducer, job.combiner, job.partitioner) for job in chain]
    pairs = list(records.items() if isinstance(records, dict) else records)
    run_chain(pairs, asked, params, run_job)


def params_asked(*functions: Any) -> frozenset[str]:
    """The params that these functions name. Any of them may be None."""
    return frozenset(name for each in functions if callable(each) for name in named_params(each, 2))
