"""Where tasks run, in this process or on a cluster, and the crashes that can be staged for them."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from minimr.runtime.errors import InputError, brief, need_count
from minimr.runtime.values import snapshot
from minimr.runtime.vocabulary import Output, Part, Runner

# The runner that runs tasks one after another, in this process.

_ALLOCATIONS = 200_000


class LocalRunner:
    """A `Runner` whose parts are the data itself."""

    def put(self, pieces: list[Any]) -> list[Part]:
        return pieces

    def map(self, task: Callable[..., Output], inputs: dict[int, tuple[Any, ...]]) -> list[Output]:
        return [task(number, *arguments) for number, arguments in inputs.items()]

    def fetch(self, parts: list[Part]) -> list[Any]:
        return parts

    def copy(self, parts: list[Part]) -> list[Part]:
        return [snapshot(part) for part in parts]


@contextmanager
def collecting_less_often() -> Iterator[None]:
    """Keep Python's cycle collector from rescanning the data after every 700 new lists.

    A shuffle makes a list for each key, and none is in a cycle. The scans took a quarter of a run.
    """
    before = gc.get_threshold()
    raised = 0 < before[0] < _ALLOCATIONS
    if raised:
        gc.set_threshold(_ALLOCATIONS)
    try:
        yield
    finally:
        if raised:
            gc.set_threshold(*before)


# Which runner a `cluster=` option stands for.


def runner_for(cluster: Any) -> Runner:
    if cluster is None:
        return LocalRunner()
    if isinstance(cluster, LocalRunner):  # the checker's is one of these
        return cluster
    from minimr.runtime.dask import DaskRunner

    return DaskRunner(cluster)


# Crashes on demand.


@dataclass(frozen=True)
class Crash:
    """A failure to stage: `Crash("map", 1)`, `Crash("worker", 0, superstep=3)`.

    `phase` is "map", "reduce" or, in Pregel, "worker". The task or worker with that `number`
    dies `after` so many records, groups or vertices. Iterations count from 1, supersteps from 0.
    """

    phase: str
    number: int = 0
    after: int = 1
    iteration: int = 1
    superstep: int = 0


Crashes = Crash | Iterable[Crash] | None


def planned(crash: Crashes, sizes: dict[str, int]) -> list[Crash]:
    """The crashes as a list, given how many tasks each phase has."""
    if crash is None:
        return []
    crashes = list(crash) if isinstance(crash, Iterable) else [crash]
    for each in crashes:
        if not isinstance(each, Crash):
            raise InputError(f"crash takes a Crash or a list of them, not {brief(crash)}.")
        if each.number not in range(sizes.get(each.phase, 0)):
            choices = " and ".join(f"{phase!r} 0 to {n - 1}" for phase, n in sizes.items() if n)
            raise InputError(f"There is no {each.phase!r} {each.number} to crash, only {choices}.")
        need_count("A crash's after", each.after, 0)
        need_count("A crash's iteration", each.iteration)
        need_count("A crash's superstep", each.superstep, 0)
        of_the_other_model = each.iteration != 1 if each.phase == "worker" else each.superstep != 0
        if of_the_other_model:
            raise InputError("A worker crashes in a superstep, and a task in an iteration.")
    return crashes


def too_late(unit: str, staged: int, last: int) -> InputError:
    """The error for a crash that was staged past the end of the run."""
    return InputError(
        f"The crash in {unit} {staged} cannot happen, because the run ends with {unit} {last}. "
        "Stage it earlier."
    )
