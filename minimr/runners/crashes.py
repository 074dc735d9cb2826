"""Crashes on demand."""

from collections.abc import Iterable
from dataclasses import dataclass

from minimr.support.errors import InputError, brief, need_count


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
