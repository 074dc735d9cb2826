"""The student's answer that a sandbox holds, and the requests that load it and ask about it."""

import builtins
import inspect
import io
import linecache
import os
import pickle
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from autograder.chains import params_asked, whole_jobs
from autograder.mutants import slip_mended_by
from autograder.sandbox.edits import Editor
from minimr import InputError, Job
from minimr.runtime.errors import is_library
from minimr.runtime.keys import sort_key
from minimr.runtime.letters import false_letter
from minimr.runtime.params import bind
from minimr.runtime.shipping import Packer
from minimr.runtime.values import ATOMS
from minimr.runtime.vocabulary import Groups, Params

# A student's functions as bytes. Only a process that runs students' code ever opens one.


def bundle(functions: list[Any], start: str = ".") -> bytes:
    """The functions with all that they use, and their source for error messages.

    It also notes where the notebook looks for modules, and which folder it has gone to since it
    began in `start`.
    """
    packer = Packer(file := io.BytesIO(), stand_ins=True)
    packer.dump(functions)
    packer.dump(list(packer.classes))
    packer.dump({name: linecache.getlines(name) for name in packer.files if not is_library(name)})
    return pickle.dumps((os.path.relpath(os.getcwd(), start), sys.path, file.getvalue()))


class Opened:
    """A bundle in use. It also serialises and deserialises the values that its functions make."""

    def __init__(self, data: bytes) -> None:
        folder, sys.path[:], self.data = pickle.loads(data)
        vars(builtins).setdefault("display", _display)  # as IPython gives it to every notebook
        with suppress(OSError):  # the notebook may have gone on to remove it
            os.chdir(_start_folder() / folder)
        unpickler = pickle.Unpickler(io.BytesIO(self.data))
        self.functions, self.classes, sources = (unpickler.load() for _ in range(3))
        for name, lines in sources.items():
            linecache.cache[name] = (0, None, lines, name)

    def fresh(self) -> list[Any]:
        """New copies of the functions, whose globals are as they were in the notebook."""
        return list(pickle.loads(self.data))

    def serialise(self, value: Any) -> bytes:
        """`value` as bytes. The student's classes go by number, so that sizes mean something."""
        if type(value) in ATOMS:
            return pickle.dumps(value)
        file = io.BytesIO()
        (_Serialiser(file, self.classes) if self.classes else Packer(file)).dump(value)
        return file.getvalue()

    def deserialise(self, data: bytes) -> Any:
        return _Deserialiser(data, self.classes).load()


def _display(*things: Any, **options: Any) -> None:
    print(*map(repr, things), sep="\n")


@cache
def _start_folder() -> Path:
    return Path.cwd()


class _Serialiser(Packer):
    def __init__(self, file: io.BytesIO, known: list[type]) -> None:
        super().__init__(file)
        self.known = known

    def persistent_id(self, obj: Any) -> int | None:
        return self.known.index(obj) if isinstance(obj, type) and obj in self.known else None


class _Deserialiser(pickle.Unpickler):
    def __init__(self, data: bytes, known: list[type]) -> None:
        super().__init__(io.BytesIO(data))
        self.known = known

    def persistent_load(self, number: int) -> type:
        return self.known[number]


_held: list[Opened] = []


class Orders(NamedTuple):
    """How to run the student's functions in one trial."""

    roles: tuple[str, ...]  # what each of them is
    memory: str = "task"  # globals last for one "call", for one "task", or are "shared" by all
    combine: int = 1  # how many times a combiner runs
    order: str = "natural"  # in which values and messages arrive
    edit: int | None = None  # a small change to try
    explain: bool = False  # whether to report each call
    measure: bool = False  # whether to measure sizes
    mappers: int = 2
    reducers: int = 2
    retry: bool = False  # whether a task of each phase crashes, and is run again


class Functions(NamedTuple):
    jobs: list[Job]
    until: Any = None
    compute: Any = None
    combine: Any = None


def opened() -> Opened:
    return _held[0]


def answer(orders: Orders) -> Functions:
    """The functions for one task. Unless memory is shared, their globals are new."""
    if orders.edit is not None:
        return _by_role(_editor(opened()).functions(orders.edit), orders)
    if orders.memory == "shared":
        return _shared(opened(), orders)
    return _by_role(opened().fresh(), orders)


@lru_cache(20)
def _shared(held: Opened, orders: Orders) -> Functions:
    return _by_role(held.functions, orders)


def _by_role(given: list[Any], orders: Orders) -> Functions:
    named = dict(zip(reversed(orders.roles), reversed(given), strict=False))
    if "compute" in named:
        return Functions(
            [], None, named["compute"], named.get("combine") if orders.combine else None
        )
    if "job" in orders.roles:
        jobs = whole_jobs(given[:-1] if "until" in named else given)
    else:
        jobs = [Job(named["mapper"], named.get("reducer"), named.get("combiner"))]
        if "reducer" in named and named["reducer"] is None:
            raise InputError("The reducer must be a function, not None.")
    if not orders.combine:
        jobs = [replace(job, combiner=None) for job in jobs]
    return Functions(jobs, named.get("until"))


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
    if order == "natural":
        return groups
    rng = Random(len(groups))
    for values in groups.values():
        if order == "reversed":
            values.reverse()
        elif order == "shuffled":
            rng.shuffle(values)
        elif order in ("ascending", "descending"):
            values.sort(key=_rank, reverse=order == "descending")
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
        _shared.cache_clear()
        _held[:] = [Opened(self.bundle)]


class JobShape(NamedTuple):
    reduces: bool
    combines: bool
    steers: bool  # whether its reduce tasks can bring different keys together on purpose
    tells_tasks_apart: bool  # whether its output could depend on how many there are
    asks_for: frozenset[str]


class Shape(NamedTuple):
    """What an answer is made of."""

    jobs: list[JobShape]
    combines: bool
    asks_for: frozenset[str]  # the params that its functions name
    false_letter: str


@dataclass(frozen=True)
class Describe:
    roles: tuple[str, ...]

    def perform(self) -> Shape:
        own = answer(Orders(self.roles))
        jobs = [_shape_of(job) for job in own.jobs]
        combines = own.combine is not None or any(job.combines for job in jobs)
        asked = params_asked(own.compute, own.combine).union(*(job.asks_for for job in jobs))
        return Shape(jobs, combines, asked, false_letter(*own))


def _shape_of(job: Job) -> JobShape:
    combines = job.combiner is not None
    steers = has_an_object(job.reducer) or job.partitioner is not None
    return JobShape(
        reduces=job.reducer is not None,
        combines=combines,
        steers=steers,
        tells_tasks_apart=combines or steers or has_an_object(job.mapper),
        asks_for=params_asked(job.mapper, job.reducer, job.combiner, job.partitioner),
    )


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
