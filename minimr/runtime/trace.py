"""What a run recorded, as plain data. The views and the checker read this.

A trace is bounded. One phase of one round keeps up to `TRACE_BUDGET` records; past that it keeps
the first ones of each task and the counts, and `complete` is false. Rounds keep their records
until the run holds `HISTORY` of them; from then on only the latest round does.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from math import inf
from typing import Any, NamedTuple

from minimr.runtime.errors import brief
from minimr.runtime.limits import contents
from minimr.runtime.values import ATOMS, snapshot
from minimr.runtime.vocabulary import Groups, Pair, Request

TRACE_BUDGET = 3_000
HISTORY = 40_000
WATCHED = 200  # vertices that a Pregel trace follows; a larger graph's best-linked ones
LARGE = 1_000  # items in one value, past which a trace keeps only a description of it


@dataclass(frozen=True)
class Abridged:
    """What a trace keeps of a value that is too large to copy."""

    text: str

    def __repr__(self) -> str:
        return self.text


def sample(value: Any) -> tuple[Any, int]:
    """A copy of `value` for a trace, and the number of items that it holds."""
    if type(value) in ATOMS:
        return value, 1
    size = 0
    for item in contents(value):
        length = None if type(item) in ATOMS else getattr(item, "size", None)  # an array's
        size += length if isinstance(length, int) else 1
        if size > LARGE:
            return Abridged(brief(value)), 1
    return snapshot(value), size


class Call(NamedTuple):
    """One call of a mapper, combiner or reducer.

    For the last two, `given` is a list of (map task, value); for a mapper, it is the value.
    """

    key: Any
    given: Any
    emitted: list[Pair]


@dataclass
class Log:
    """The calls that one task attempt made to one function, for as long as the budget lasts.

    The function `remembers` if it is an object, and `cleanup` has what it emitted at the end. With
    an infinite budget, which is how the checker asks, even the largest values are kept whole.
    """

    budget: float
    calls: list[Call] = field(default_factory=list)
    cleanup: list[Pair] = field(default_factory=list)
    size: float = 0
    complete: bool = True
    remembers: bool = False

    def keep(self, value: Any) -> Any:
        """A copy of `value` as it is now. Ten items inside a value count as one more record."""
        kept, items = (snapshot(value), 1) if self.budget == inf else sample(value)
        self.size += 1 + items // 10
        self.budget -= 1 + items // 10
        if self.budget <= 0 or isinstance(kept, Abridged):
            self.complete = False
        return kept

    def keep_all(self, values: Iterable[Any]) -> list[Any]:
        return [self.keep(value) for value in self._affordable(values)]

    def begin(self, key: Any, given: Any) -> Call:
        self.calls.append(Call(sample(key)[0], self._given(key, given), []))
        return self.calls[-1]

    def finish(self, call: Call, pairs: list[Pair]) -> None:
        call.emitted.extend((sample(k)[0], self.keep(v)) for k, v in self._affordable(pairs))

    def note_cleanup(self, pairs: list[Pair]) -> None:
        # These may be all that the task emits, so even a spent budget keeps a few.
        self.budget += 100 if self.size and not self.complete else 0
        self.finish(Call(None, None, self.cleanup), pairs)

    def _given(self, key: Any, value: Any) -> Any:
        return self.keep(value)

    def _affordable(self, things: Iterable[Any]) -> Iterator[Any]:
        return takewhile(lambda _: self.budget > 0, things)


@dataclass
class GroupLog(Log):
    """A combiner's or a reducer's log, which also notes the map task behind each value.

    That is `map_task` for a combiner. A reducer's values lie in `buckets`, one from each.
    """

    map_task: int = 0
    buckets: list[Groups] = field(default_factory=list)

    def _given(self, key: Any, values: Any) -> Any:
        kept = self.keep_all(values)
        tasks = (n for n, bucket in enumerate(self.buckets) for _ in bucket.get(key, ()))
        return [(next(tasks, self.map_task), value) for value in kept]


@dataclass(frozen=True)
class Task:
    """One attempt at a map or reduce task. A crashed attempt's work and counters are dropped."""

    phase: str  # "map" or "reduce"
    number: int
    counters: dict[str, Any]
    logs: dict[str, Log]  # by role: "mapper", "combiner", "reducer"
    crashed: bool = False


class Record(NamedTuple):
    """A pair at one stage. `sources` are positions in the previous stage of what made it.

    An object can remember records from one call to the next. So what it emits may have come from
    `any_of` the records that it has been given so far, and all of those are its sources.
    """

    key: Any
    value: Any
    task: int
    sources: tuple[int, ...] = ()
    cleanup: bool = False
    any_of: bool = False


@dataclass(frozen=True)
class Trace:
    """One MapReduce round: every task attempt, in the order in which they were tried."""

    tasks: list[Task]

    @property
    def complete(self) -> bool:
        """Whether every record is here, and not just a sample."""
        return all(log.complete for t in self.tasks if not t.crashed for log in t.logs.values())

    @property
    def size(self) -> float:
        return sum(log.size for task in self.tasks for log in task.logs.values())

    @cached_property
    def stages(self) -> dict[str, list[Record]]:
        """The records of each stage that the job has, linked to the stage before.

        In order: "input", "mapped", "combined", "shuffled" (one record for each value that a
        reducer got) and "output". In a sampled trace, a source that was not kept is left out.
        """
        stages: dict[str, list[Record]] = {}
        stages["input"], sent = self._map_stages()
        stages["mapped"] = sent
        if self._logs("combiner"):
            sent = stages["combined"] = self._combine_stage(sent)
        if self._logs("reducer"):
            stages["shuffled"], stages["output"] = self._reduce_stages(sent)
        return stages

    def _map_stages(self) -> tuple[list[Record], list[Record]]:
        given, mapped = list[Record](), list[Record]()
        for task, log in self._logs("mapper"):
            first = len(given)
            for call in log.calls:
                given.append(Record(call.key, call.given, task))
                mapped += _emitted(task, log, call, [len(given) - 1], range(first, len(given)))
            mapped += _cleanup(task, log, range(first, len(given)))
        return given, mapped

    def _combine_stage(self, mapped: list[Record]) -> list[Record]:
        positions, combined = _by_task_and_key(mapped), list[Record]()
        for task, log in self._logs("combiner"):
            so_far: list[int] = []
            for call in log.calls:
                so_far += positions[task, call.key]
                combined += _emitted(task, log, call, positions[task, call.key], so_far)
            combined += _cleanup(task, log, (n for n, r in enumerate(mapped) if r.task == task))
        return combined

    def _reduce_stages(self, sent: list[Record]) -> tuple[list[Record], list[Record]]:
        unread = _by_task_and_key(sent)
        shuffled, output = list[Record](), list[Record]()
        for task, log in self._logs("reducer"):
            first_of_task = len(shuffled)
            for call in log.calls:
                first = len(shuffled)
                for map_task, value in call.given:
                    waiting = unread[map_task, call.key]
                    origin = (waiting.pop(0),) if waiting else ()
                    shuffled.append(Record(call.key, value, task, origin))
                group, so_far = range(first, len(shuffled)), range(first_of_task, len(shuffled))
                output += _emitted(task, log, call, group, so_far)
            output += _cleanup(task, log, range(first_of_task, len(shuffled)))
        return shuffled, output

    def _logs(self, role: str) -> list[tuple[int, Log]]:
        return [(t.number, t.logs[role]) for t in self.tasks if role in t.logs and not t.crashed]


def _emitted(
    task: int, log: Log, call: Call, own: Iterable[int], so_far: Iterable[int]
) -> list[Record]:
    """What a call emitted. It was given its `own` records, and the task those `so_far`."""
    sources = tuple(so_far if log.remembers else own) if call.emitted else ()
    return [Record(key, value, task, sources, any_of=log.remembers) for key, value in call.emitted]


def _cleanup(task: int, log: Log, given: Iterable[int]) -> list[Record]:
    sources = tuple(given) if log.cleanup else ()
    return [Record(k, v, task, sources, cleanup=True, any_of=True) for k, v in log.cleanup]


def _by_task_and_key(records: list[Record]) -> dict[tuple[int, Any], list[int]]:
    positions = defaultdict(list)
    for position, record in enumerate(records):
        positions[record.task, record.key].append(position)
    return positions


class VertexState(NamedTuple):
    """A watched vertex between supersteps. `edges` holds only those to other watched vertices."""

    worker: int
    value: Any
    edges: dict[Any, Any]
    halted: bool


class Visit(NamedTuple):
    """One call of compute.

    `outbox` holds (target, message) pairs, before any combining, and `contributed` holds
    (aggregator, value) pairs. The engine makes no use of what was `returned`.
    """

    id: Any
    inbox: list[Any]
    before: Any
    outbox: list[Pair]
    after: VertexState
    contributed: list[Pair]
    requests: list[Request]
    returned: Any


class Traffic(NamedTuple):
    """How many messages stayed on their worker, and how many crossed to another."""

    local: int = 0
    remote: int = 0

    @property
    def total(self) -> int:
        return self.local + self.remote


@dataclass(frozen=True, slots=True)
class Superstep:
    """One superstep as it was run. After a crash, the same number comes round again.

    `vertices` is the state of the watched vertices as the superstep began, with changes to the
    graph applied. It and `visits` are None when the trace is off or had no budget left.
    """

    number: int
    num_vertices: int
    active: int  # vertices whose compute was called
    sent: Traffic
    combined: Traffic  # the same messages after each worker's combiner
    aggregated: dict[str, Any]  # totals at the end, which the next superstep reads
    counters: dict[str, Any]
    vertices: dict[Any, VertexState] | None = None
    visits: list[Visit] | None = None
    complete: bool = False  # whether every vertex and message is here
    checkpoint: bool = False  # whether one was saved as this superstep began
    crashed: int | None = None  # the worker that was lost, which voids this superstep
    rolled_back_to: int | None = None
