"""The student's answer that a sandbox holds, and the requests that load it and ask about it."""

import inspect
import linecache
import pickle
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from typing import Any, NamedTuple

from autograder.chaining import params_asked, whole_jobs
from autograder.sandbox.bundle import Opened
from autograder.sandbox.editing import Editor
from autograder.sandbox.repairs import slip_mended_by
from minimr import InputError, Job
from minimr.runners.shipping import pack
from minimr.support.keys import sort_key
from minimr.support.params import bind
from minimr.support.vocabulary import Groups, Params

_held: list[Opened] = []


@dataclass(frozen=True)
class Orders:
    """How to run the student's functions in one trial."""

    roles: tuple[str, ...]  # what each of them is
    memory: str = "task"  # globals last for one "call", for one "task", or are "shared" by all
    combine: int = 1  # how many times a combiner runs
    order: str = "natural"  # in which values and messages arrive
    edit: int | None = None  # a small change to try
    explain: bool = False  # whether to report each call
    weigh: bool = False  # whether to measure sizes


class Answer(NamedTuple):
    jobs: list[Job]
    until: Any = None
    compute: Any = None
    combine: Any = None


def opened() -> Opened:
    return _held[0]


def answer(orders: Orders) -> Answer:
    """The functions for one task. Unless memory is shared, their globals are new."""
    if orders.edit is not None:
        given = _editor(opened()).functions(orders.edit)
    else:
        given = opened().functions if orders.memory == "shared" else opened().fresh()
    named = dict(zip(reversed(orders.roles), reversed(given), strict=False))
    if "compute" in named:
        return Answer([], None, named["compute"], named.get("combine") if orders.combine else None)
    if "job" in orders.roles:
        jobs = whole_jobs(given[:-1] if "until" in named else given)
    else:
        jobs = [Job(named["mapper"], named.get("reducer"), named.get("combiner"))]
        if "reducer" in named and named["reducer"] is None:
            raise InputError("The reducer must be a function, not None.")
    if not orders.combine:
        jobs = [replace(job, combiner=None) for job in jobs]
    return Answer(jobs, named.get("until"))


def forgetful(pick: Any, role: str, takes: tuple[str, ...], params: Params, orders: Orders) -> Any:
    """A function that calls a new copy of `pick(answer)` each time, and so remembers nothing."""

    def call(first: Any, second: Any) -> Any:
        return bind(pick(answer(orders)), role, takes, params)(first, second)

    return call


def has_an_object(function: Any) -> bool:
    """Whether each task has an object of this mapper or reducer, in which it may keep things."""
    return inspect.isclass(function) or hasattr(function, "cleanup")


def merged(buckets: list[Groups], order: str) -> Groups:
    """The buckets as one, with each key's values in the order in which they are to arrive."""
    groups: Groups = {}
    for bucket in buckets:
        for key, values in bucket.items():
            groups.setdefault(key, []).extend(values)
    rng = Random(len(groups))
    for values in groups.values():
        if order == "reversed":
            values.reverse()
        elif order == "shuffled":
            rng.shuffle(values)
        elif order in ("ascending", "descending"):
            values.sort(key=_rank, reverse=order == "descending")
        elif order == "only the first":  # an experiment, and nothing that a cluster does
            del values[1:]
    return groups


def _rank(value: Any) -> tuple[Any, ...]:
    """A sort key for any value, which keeps values of one kind or with one tag together."""
    if isinstance(value, int | float):
        return "number", value
    if isinstance(value, list | tuple):
        return "sequence", [_rank(item) for item in value[:5]]
    return type(value).__name__, value if isinstance(value, str) else ""


def label(key: Any) -> str:
    """Text by which the grader can tell keys apart."""
    return repr(sort_key(key))


@cache
def _editor(held: Opened) -> Editor:
    return Editor(held.data)


@dataclass(frozen=True)
class Load:
    bundle: bytes

    def perform(self) -> None:
        _editor.cache_clear()
        _held[:] = [Opened(self.bundle)]


class JobShape(NamedTuple):
    reduces: bool
    combines: bool
    steers: bool  # whether its reduce tasks can bring different keys together on purpose
    never_ends: bool  # whether its reducer is a class with no `cleanup`
    asks_for: frozenset[str]


class Shape(NamedTuple):
    """What an answer is made of."""

    jobs: list[JobShape]
    combines: bool
    asks_for: frozenset[str]  # the params that its functions name


@dataclass(frozen=True)
class Describe:
    roles: tuple[str, ...]

    def perform(self) -> Shape:
        own = answer(Orders(self.roles))
        jobs = [_shape_of(job) for job in own.jobs]
        combines = own.combine is not None or any(job.combines for job in jobs)
        asked = params_asked(own.compute, own.combine).union(*(job.asks_for for job in jobs))
        return Shape(jobs, combines, asked)


def _shape_of(job: Job) -> JobShape:
    return JobShape(
        reduces=job.reducer is not None,
        combines=job.combiner is not None,
        steers=has_an_object(job.reducer) or job.partitioner is not None,
        never_ends=inspect.isclass(job.reducer) and not hasattr(job.reducer, "cleanup"),
        asks_for=params_asked(job.mapper, job.reducer, job.combiner, job.partitioner),
    )


class LeftState:
    """Whether runs with shared memory have left anything behind in the functions' globals."""

    def perform(self) -> bool:
        used, fresh = (pack(each, True) for each in (opened().functions, opened().fresh()))
        return len(pack(pickle.loads(used), True)) != len(pack(pickle.loads(fresh), True))


class Line(NamedTuple):
    function: str
    number: int
    text: str
    slip: str  # the kind that the edit would mend


class ListEdits:
    """The line that each edit changes. The edits themselves never leave the sandbox."""

    def perform(self) -> list[Line]:
        return [
            Line(
                getattr(statement, "name", "your code"),
                change.line,
                linecache.getline(file, change.line).strip()[:300],
                slip_mended_by(change),
            )
            for file, statement, change in _editor(opened()).edits
        ]


class ListFaults:
    """The mechanical faults among the edits, in words. This is for an author's own answer."""

    def perform(self) -> list[str]:
        return [
            f"{getattr(statement, 'name', 'a lambda')}, line {change.line}: {change.described()}"
            for _, statement, change in _editor(opened()).faults
        ]
