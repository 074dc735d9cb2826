"""Running a chain of jobs in a notebook, as the checker runs it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from minimr import Job
from minimr.runners.driver import require_sound_job
from minimr.support.errors import FunctionError, InputError, brief
from minimr.support.params import named_params
from minimr.support.runs import Run
from minimr.support.vocabulary import Pair, Params

SIDE = "side"  # the param in which a job may ask for the output of the one before
SIDE_ADVICE = "The output of the job before is the param `side`. Ask for it by just that name."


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


def takes_side(place: int, asked: Collection[str], params: Params) -> bool:
    """Whether the job at this place in a chain gets the output before it as the param `side`.

    If so, it reads what the job before it read. Any other job reads that output.
    """
    return place > 0 and SIDE in asked and SIDE not in params


def run_chain(records: Any, jobs: list[Job], params: Params, trace: bool = True) -> Iterator[Run]:
    """The run of each job in turn."""
    reading: list[Pair] = list(records.items() if isinstance(records, dict) else records)
    output = reading
    for number, job in enumerate(jobs):
        asked = (
            params_asked(job.mapper, job.reducer, job.combiner, job.partitioner) if number else []
        )
        if takes_side(number, asked, params):
            run = job.run(reading, {**params, SIDE: dict(output)}, trace=trace)
        else:
            reading = output
            with _explaining_side(number):
                run = job.run(reading, params, trace=trace)
        yield run
        output = list(run.output)


def show_chain(records: Any, *jobs: Job | None, **params: Any) -> None:
    """Run the jobs in turn, as the checker does, and show the steps of each."""
    from IPython.display import display

    for run in run_chain(records, whole_jobs(list(jobs)), params):
        display(run)


@contextmanager
def _explaining_side(place: int) -> Iterator[None]:
    try:
        yield
    except FunctionError as error:
        if place > 0 and "no such param" in error.problem:
            error.context = SIDE_ADVICE
        raise


def params_asked(*functions: Any) -> list[str]:
    """The params that these functions name. Any of them may be None."""
    return [name for each in functions if callable(each) for name in named_params(each, 2)]
