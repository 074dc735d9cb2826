"""The words that the engines and everything round them share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

Pair = tuple[Any, Any]
Groups = dict[Any, list[Any]]
Function = Callable[..., Any]
Params = Mapping[str, Any]
Part = Any  # a piece of data, or on a cluster a handle to one that lives on a worker

GUARD = 10_000  # rounds after which a run that was given no limit is declared endless


class Output(NamedTuple):
    """What a task gives.

    `kept` stays on its machine. `sent` has a part for each task of the next phase, which goes
    straight there. Only the `report`, which is small, goes to whoever runs the job.
    """

    kept: Part = None
    sent: Sequence[Part] = ()
    report: Any = None


class Runner(Protocol):
    """Where tasks run."""

    def put(self, pieces: list[Any]) -> list[Part]:
        """Parts that hold the pieces of data."""

    def map(self, task: Callable[..., Output], inputs: dict[int, tuple[Any, ...]]) -> list[Output]:
        """`task(number, *arguments)` for each numbered input, once all have finished.

        An argument is a part, or a list of parts. The task may use up what it is given.
        """

    def fetch(self, parts: list[Part]) -> list[Any]:
        """The data in the parts."""

    def copy(self, parts: list[Part]) -> list[Part]:
        """Parts that a task can use up without changing the given ones."""
