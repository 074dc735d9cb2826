"""What an instructor writes: inputs, a sequential oracle, and the mistakes worth naming."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from random import Random
from typing import TYPE_CHECKING, Any

from minimr.support.copies import snapshot
from minimr.support.errors import InputError
from minimr.support.vocabulary import Function
from minimr.support.vocabulary import Pair

if TYPE_CHECKING:
    from autograder.trials import Outcome


class Case:
    """One input: a list of (key, value) records or a graph's dict, and the run's params."""

    def __init__(self, data: Any, **params: Any) -> None:
        self.data, self.params = data, params

    def but(self, data: Any = None, **params: Any) -> "Case":
        """A copy with other data, or with some params changed."""
        return Case(self.data if data is None else data, **self.params | params)

    def call(self, function: Function, *arguments: Any) -> Any:
        """`function` on copies of the arguments, and by name on the params that it asks for."""
        names = _names(function)
        wanted = {k: value for k, value in self.params.items() if names is None or k in names}
        return function(*snapshot(arguments), **wanted)

    def __repr__(self) -> str:
        params = "".join(f", {name}={value!r}" for name, value in self.params.items())
        return f"Case({self.data!r}{params})"


@cache
def _names(function: Function) -> tuple[str, ...] | None:
    """The function's parameters, or None if it takes any."""
    parameters = inspect.signature(function).parameters
    return None if any(p.kind is p.VAR_KEYWORD for p in parameters.values()) else tuple(parameters)


Generator = Callable[[Random, int], Case]


@dataclass(frozen=True)
class Mistake:
    """A misunderstanding, recognised by what it does.

    Give either `like`, an oracle that has the misunderstanding too, or `when`, a test of the
    failed trial. `name` heads the instructor's report, and `advice` is for the student.
    """

    name: str
    advice: str
    like: Function | None = None
    when: "Callable[[Outcome], object] | None" = None


@dataclass(frozen=True)
class Thrift:
    """A target that needs a working combiner: on `inputs`, no key gets over `limit` values."""

    inputs: Generator
    limit: int


@dataclass(frozen=True, eq=False)
class Question:
    """What both kinds of question have.

    `inputs` names the kinds of input, the ordinary kind first; each is a property that earns
    marks. `rule` says what the right answer is, and `why(data, key)` may work it out for one key.
    `tidy(value)` removes from a result whatever is allowed to differ, such as an order.
    """

    title: str
    rule: str
    oracle: Function
    inputs: Mapping[str, Generator]
    functions: tuple[str, ...] = ()
    why: Function | None = None
    tidy: Function | None = None
    mistakes: Sequence[Mistake] = ()
    thrift: Thrift | None = None
    undirected: bool = False  # so that shrinking removes both directions of an edge

    @property
    def combines(self) -> bool:
        """Whether the student writes a combiner."""
        return bool({"combiner", "combine"} & set(self.functions))

    def _require(self, *allowed: tuple[str, ...]) -> None:
        if self.functions not in allowed:
            raise InputError(f"{self.title}: functions must be one of {allowed}.")
        if not self.inputs:
            raise InputError(f"{self.title}: inputs needs at least one generator.")


@dataclass(frozen=True, eq=False)
class MapReduceQuestion(Question):
    """A job of one round, whose `oracle(data)` gives the output as a dict or a list of pairs.

    With `iterations`, or "until" among its functions, it is an iterated job. Then
    `records(data)` gives the first round's records as a dict, and `oracle(records)` the next
    round's. The job should stop once `done(before, after)`, by default when nothing changed.
    `driver(records, counters)` adds params to each round; `counters` is None in the first.
    With `lines`, the mapper gets every round's records as raw lines.
    """

    functions: tuple[str, ...] = ("mapper", "reducer")
    records: Function | None = None
    iterations: int | None = None
    done: Function | None = None
    driver: Function | None = None
    lines: bool = False

    def __post_init__(self) -> None:
        extras: list[tuple[str, ...]] = [(), ("combiner",), ("until",), ("combiner", "until")]
        self._require(*(("mapper", "reducer", *extra) for extra in extras))

    @property
    def iterated(self) -> bool:
        return self.iterations is not None or "until" in self.functions

    def start(self, case: Case) -> Any:
        """What the oracle is given for the first round."""
        return case.call(self.records, case.data) if self.records else case.data


@dataclass(frozen=True, eq=False)
class PregelQuestion(Question):
    """A vertex program, whose `oracle(graph)` gives each vertex's final value.

    `values(graph)` gives the starting values, `supersteps(graph)` is the most that a run may
    take, and `messages(graph)` the most that a careful one sends.
    """

    functions: tuple[str, ...] = ("compute",)
    values: Function | None = None
    aggregators: Mapping[str, Any] = field(default_factory=dict)
    supersteps: Function = lambda graph: 2 * len(graph) + 5
    messages: Function | None = None

    def __post_init__(self) -> None:
        self._require(("compute",), ("compute", "combine"))


def as_pairs(answer: Any) -> list[Pair]:
    return list(answer.items() if isinstance(answer, Mapping) else answer)
