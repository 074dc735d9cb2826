"""The words that the engines and everything round them share."""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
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


RunTasks = Callable[..., list[Output]]


def one_by_one(task: Function, program: Any, *inputs: list[Any], **options: Any) -> list[Output]:
    """The plainest way to run tasks: one for each item of the inputs, in a loop."""
    return [task(program, *given, **options) for given in zip(*inputs, strict=True)]


class Change(IntEnum):
    """The kinds of request to change a graph, in the order in which they are applied."""

    REMOVE_EDGE = 0
    REMOVE_VERTEX = 1
    ADD_VERTEX = 2
    ADD_EDGE = 3


class Request(NamedTuple):
    """A vertex's request to change the graph."""

    change: Change
    sender: Any
    vertex: Any  # the one that changes; for an edge, its source
    target: Any = None
    value: Any = None  # a new vertex's value, or a new edge's weight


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
