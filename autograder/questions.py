"""What an instructor writes: inputs, a sequential oracle, and the mistakes worth naming."""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from random import Random
from typing import Any

from minimr.runtime.errors import InputError, blame, brief
from minimr.runtime.params import named_params, wanted_params
from minimr.runtime.values import snapshot
from minimr.runtime.vocabulary import Function, Pair


class AuthorError(InputError):
    """An error in a question's own code. Its message leads with the author's line."""


@contextmanager
def authors_code(function: Function, context: Callable[[], str]) -> Iterator[None]:
    """Report an error in the block at the line of `function` that caused it."""
    try:
        yield
    except AuthorError:
        raise
    except Exception as error:
        blamed = blame(error, function, "question", context())
        raise AuthorError(f"The question's own code failed. {blamed}") from error


class Case:
    """One input: a list of (key, value) records or a graph's dict, and the run's params."""

    def __init__(self, data: Any, **params: Any) -> None:
        self.data, self.params = data, params
        self._known: dict[Any, Any] = {}

    def once(self, name: Any, work_out: Callable[[], Any]) -> Any:
        """Something about this input that is the same for every student, such as its answer."""
        if name not in self._known:
            self._known[name] = work_out()
        return self._known[name]

    def copy(self) -> "Case":
        """A copy that can be changed without harm to the next student's trials."""
        return Case(snapshot(self.data), **snapshot(self.params))

    def but(self, data: Any = None, **params: Any) -> "Case":
        """A copy with other data, or with some params changed."""
        return Case(self.data if data is None else data, **self.params | params)

    def call(self, function: Function, *arguments: Any) -> Any:
        """`function` on copies of the arguments, and by name on the params that it asks for."""

        def context() -> str:
            given = f"It was given {', '.join(map(brief, arguments))}."
            if named_params(function, len(arguments)) <= self.params.keys():
                return given
            offered = ", ".join(self.params) or "there are none"
            return f"{given} It can ask only for the Case's params: {offered}."

        with authors_code(function, context):
            wanted = wanted_params(function, len(arguments), self.params)
            arguments_copied, wanted = _copy_of((arguments, wanted))
            result = function(*arguments_copied, **wanted)
            return list(result) if isinstance(result, Iterator) else result

    def __repr__(self) -> str:
        params = "".join(f", {name}={value!r}" for name, value in self.params.items())
        return f"Case({self.data!r}{params})"


def _copy_of(data: Any) -> Any:
    try:
        return pickle.loads(pickle.dumps(data))  # which is by far the quickest way
    except (pickle.PicklingError, AttributeError, TypeError):
        return snapshot(data)


Generator = Callable[[Random, int], Case]


def generated(generate: Generator, rng: Random, size: int) -> Case:
    with authors_code(generate, lambda: f"It was asked for an input of size {size}."):
        case = generate(rng, size)
        if not isinstance(case, Case):
            raise TypeError(f"a generator returns a Case, and this one gave {brief(case)}")
        return case


@dataclass(frozen=True)
class Mistake:
    """A misunderstanding, recognised by what it does.

    Give either `like`, an oracle that has the misunderstanding too, or `when`, a test of the
    failed trial's `Outcome`. `name` heads the instructor's report, and `advice` is for the student.
    `marks` is the share that an answer earns if it gives what `like` gives, on every input.
    """

    name: str
    advice: str
    like: Function | None = None
    when: Callable[[Any], object] | None = None
    marks: float | None = None

    def __post_init__(self) -> None:
        if self.marks is not None and not (self.like and 0 <= self.marks < 1):
            raise InputError(f"{self.name}: marks needs like=, and is a share from 0 to below 1.")


@dataclass(frozen=True)
class Thrift:
    """A target that needs a working combiner: on `inputs`, no key gets over `limit` values."""

    inputs: Generator
    limit: int


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The most that one shuffle of the large input may hold, after combining.

    `bytes_kept` is the most that a reducer's object may gather from one call to the next.
    Each is a number, or a function of the data.
    """

    keys: int | Function | None = None
    values: int | Function | None = None
    values_for_a_key: int | Function | None = None
    bytes_of_a_value: int | Function | None = None
    bytes_kept: int | Function | None = None


@dataclass(frozen=True, eq=False)
class Question:
    """What both kinds of question have.

    `inputs` names the kinds of input, the ordinary kind first, and `about` is the one that the
    question is there to teach. `rule` says what the right answer is, and `why(data, key)` may work
    it out for one key. `tidy(value)` removes from a result whatever is allowed to differ. Where
    many answers are right, `valid(data, answer)` stands in for the oracle. Unless `lopsided` is
    turned off, the generators are also run with loaded dice.
    """

    title: str
    rule: str
    oracle: Function | None = None
    inputs: Mapping[str, Generator] = field(default_factory=dict)
    functions: tuple[str, ...] = ()
    why: Function | None = None
    tidy: Function | None = None
    mistakes: Sequence[Mistake] = ()
    thrift: Thrift | None = None
    undirected: bool = False  # it has no effect, and courses' stored questions may still set it
    _: KW_ONLY
    valid: Function | None = None
    about: str | None = None
    lopsided: bool = True

    @property
    def roles(self) -> tuple[str, ...]:
        """What `check` takes after the question."""
        return self.functions

    def accepts(self, count: int) -> bool:
        """Whether `check` may be given so many things after the question."""
        return count == len(self.roles)

    def case(self, kind: str, size: int, seed: str = "") -> Case:
        """An input of that kind. It is the same every time."""
        return generated(self.inputs[kind], Random(f"{seed} {self.title} {kind} {size}"), size)

    def start(self, case: Case) -> Any:
        """What the oracle is given first."""
        return case.data

    def _require(self, holds: object, problem: str) -> None:
        if not holds:
            raise InputError(f"{self.title}: {problem}.")

    def _require_the_basics(self, allowed: list[tuple[str, ...]]) -> None:
        self._require(self.functions in allowed, f"functions must be one of {allowed}")
        self._require(self.inputs, "inputs needs at least one generator")
        self._require(bool(self.oracle) != bool(self.valid), "give either oracle or valid")
        self._require(self.about in (None, *self.inputs), "about must name one of the inputs")


@dataclass(frozen=True, eq=False)
class MapReduceQuestion(Question):
    """A job of one round, whose `oracle(data)` gives the output as a dict or a list of pairs.

    With `jobs`, the answer is a chain of up to so many whole `Job`s.

    With `iterations`, or "until" among its functions, it is an iterated job. Then
    `records(data)` gives the first round's records as a dict, and `oracle(records)` the next
    round's. The job should stop once `done(before, after)`, by default when nothing changed.
    `driver(records, counters)` adds params to each round; `counters` is None in the first.
    With `output_as`, every round reads the same records, and its output becomes that param.
    With `lines`, the mapper gets every round's records as raw lines.
    """

    functions: tuple[str, ...] = ("mapper", "reducer")
    records: Function | None = None
    iterations: int | None = None
    done: Function | None = None
    driver: Function | None = None
    lines: bool = False
    _: KW_ONLY
    jobs: int | None = None
    output_as: str | None = None
    limits: Limits = Limits()

    def __post_init__(self) -> None:
        shapes = [("mapper",), ("mapper", "reducer"), ("mapper", "reducer", "combiner")]
        stopping = [(*shape, "until") for shape in shapes]
        self._require_the_basics([*shapes, *stopping, *([("until",)] if self.jobs else [])])
        self._require(self.jobs is None or self.jobs >= 1, "jobs must be 1 or more")
        self._require(self.iterated or not self.output_as, "output_as needs iterations or until")
        self._require(self.oracle or not self.iterated, "an iterated job needs an oracle")

    @property
    def iterated(self) -> bool:
        return self.iterations is not None or "until" in self.functions

    @property
    def roles(self) -> tuple[str, ...]:
        if self.jobs is None:
            return self.functions
        return ("job",) * self.jobs + (("until",) if "until" in self.functions else ())

    def accepts(self, count: int) -> bool:
        unused = len(self.roles) - count
        return 0 <= unused < (self.jobs or 1)

    def start(self, case: Case) -> Any:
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
    supersteps: Function | None = None
    messages: Function | None = None

    def __post_init__(self) -> None:
        self._require_the_basics([("compute",), ("compute", "combine")])


def as_pairs(answer: Any) -> list[Pair]:
    return list(answer.items() if isinstance(answer, Mapping) else answer)


def answer_of(oracle: Function, case: Case, given: Any) -> Any:
    """What the oracle gives, once it is known to be a dict or a list of pairs."""
    answer = case.call(oracle, given)
    with authors_code(oracle, lambda: f"It gave {brief(answer)}, not a dict or a list of pairs."):
        pairs = [(key, value) for key, value in as_pairs(answer)]
    return answer if isinstance(answer, Mapping) else pairs
