"""Measuring what the tasks of a student's job send, emit and keep."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from autograder.sandbox.answer import label, opened
from minimr import Job
from minimr.runtime.shipping import pack
from minimr.runtime.trace import Log
from minimr.runtime.vocabulary import Function, Groups, Pair


class Sent(NamedTuple):
    """What one map task sent to one key. The last three are 0 unless it was measured."""

    label: str
    values: int
    size: int  # in bytes
    largest: int  # of one value
    senders: float  # from so many records


class Bucket(NamedTuple):
    """What one map task sends to one reduce task."""

    serialised: bytes
    sent: list[Sent]
    senders: float  # from so many records


def size_of(pairs: list[Pair]) -> int:
    return len(opened().serialise(pairs)) if pairs else 0


class Senders:
    """How many of a map task's records sent something to a key.

    What `cleanup` emits comes from no one record, so there the number is estimated from its size.
    It is all of the records if the key gets two thirds of the split, or of what `cleanup` emitted.
    """

    def __init__(self, mapper: Log, split_size: int) -> None:
        self.records: dict[Any, set[int]] = defaultdict(set)
        for number, call in enumerate(mapper.calls):
            for key, _ in call.emitted:
                self.records[key].add(number)
        self.late: Counter[Any] = Counter()
        for pair in mapper.cleanup:
            self.late[pair[0]] += len(opened().serialise(pair))
        self.enough = max(1.0, min(self.late.total(), split_size) * 2 / 3)
        self.count = sum(1 for call in mapper.calls if call.emitted or self.late)

    def of(self, keys: Iterable[Any]) -> float:
        direct: set[int] = set()
        late = 0
        for key in keys:
            direct |= self.records[key]
            late += self.late[key]
        return min(self.count, len(direct) + self.count * late / self.enough)


def bucket_of(groups: Groups, senders: Senders | None) -> Bucket:
    serialise, sent = opened().serialise, []
    for key, values in groups.items():
        size = len(serialise((key, values))) if senders else 0
        largest = size if size < 100 else max(len(serialise(value)) for value in values)
        count = senders.of([key]) if senders else 0
        sent.append(Sent(label(key), len(values), size, largest, count))
    return Bucket(serialise(dict(groups)), sent, senders.of(groups) if senders else 0)


class MeasuredReducer:
    """Runs a reduce task, and measures the reducer's object after some of its calls."""

    def __init__(self, task: Function) -> None:
        self.task, self.calls, self.most_gained = task, 0, 0

    def run_task(self, job: Job, buckets: list[Groups]) -> Any:
        self.reducer, self.cleanup = job.reducer, job.reducer.cleanup
        self.at_first = self._object_size()
        return self.task(replace(job, reducer=self), buckets)

    def __call__(self, key: Any, values: list[Any]) -> Any:
        pairs = self.reducer(key, values)
        self.calls += 1
        if self.calls < 4 or self.calls % 20 == 0:
            self.most_gained = max(self.most_gained, self._object_size() - self.at_first)
        return pairs

    def _object_size(self) -> int:
        return len(pack([opened().classes, self.reducer.own], stand_ins=True))
