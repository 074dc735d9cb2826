"""The requests that run `mapreduce.py`'s tasks on a student's jobs, with their data sealed."""

import random
from collections import Counter
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, NamedTuple

from autograder.chaining import SIDE
from autograder.sandbox.answer import (
    Orders,
    answer,
    forgetful,
    has_an_object,
    label,
    merged,
    opened,
    sealed,
)
from autograder.sandbox.protocol import plain_text
from autograder.sandbox.watched_calls import Call, Senders, Watcher
from minimr import Job
from minimr.mapreduce import flatten, reduce_buckets
from minimr.runners.tasks import Attempt
from minimr.support.blame import blame
from minimr.support.errors import Code, Misuse
from minimr.support.trace import Log
from minimr.support.vocabulary import Groups, Output, Pair
from minimr.support.wrappers import Wrapper


class Link(NamedTuple):
    """One job of a chain. Records that go from one job to the next are sealed, one by one."""

    number: int
    is_last: bool
    side: list[bytes] | None


class Sent(NamedTuple):
    """What one map task sent to one key. The last three are 0 unless it was weighed."""

    label: str
    values: int
    size: int  # in bytes
    largest: int  # of one value
    heard: float  # from so many records


class Done(NamedTuple):
    """The result of one task."""

    output: list[Any]  # pairs, or sealed records for the next job
    counters: dict[Any, float]
    calls: list[Call]
    buckets: list[bytes]
    sent: list[list[Sent]]  # for each bucket
    heard: list[float]  # by each bucket
    senders: int  # the records that emitted anything
    made: dict[str, int]  # the bytes that each key's reducer call emitted
    kept: int = 0  # the most bytes that a reducer's object gathered


@dataclass(frozen=True)
class RunTasks:
    """Some tasks of one phase. The attempt comes without its job, which only the sandbox has."""

    attempt: Attempt
    link: Link
    orders: Orders
    inputs: dict[int, Any]

    def perform(self) -> object:
        random.seed(0)  # so that a regrade repeats exactly
        run = self._map if self.attempt.phase == "map" else self._reduce
        return [run(number, given) for number, given in self.inputs.items()]

    def read(self, data: Any) -> list[Done]:
        return [self._read_one(Done(*each)) for each, _ in zip(data, self.inputs, strict=True)]

    def _map(self, number: int, split: list[Any]) -> Done:
        unseal, seal = opened().unseal, opened().seal
        records = [unseal(each) if isinstance(each, bytes) else each for each in split]
        split_size = len(seal(records)) if self.orders.weigh else 0
        output, mapper = self._run(self._ready(), "mapper", number, records)
        senders = Senders(mapper, split_size) if self.orders.weigh and output.sent else None
        return self._done(output, mapper)._replace(
            buckets=[seal(dict(bucket)) for bucket in output.sent],
            sent=[_sent(bucket, senders) for bucket in output.sent],
            heard=[senders.heard_by(bucket) if senders else 0 for bucket in output.sent],
            senders=senders.count if senders else 0,
        )

    def _reduce(self, number: int, buckets: list[bytes]) -> Done:
        attempt = self._ready()
        groups = merged([opened().unseal(bucket) for bucket in buckets], self.orders.order)
        if self.orders.combine == 3 and attempt.job.combiner is not None:
            groups = _combined_twice_more(attempt, groups)
        output, reducer = self._run(attempt, "reducer", number, [groups])
        made = {}
        if self.orders.weigh:
            made = {label(key): _size(pairs) for key, pairs in reducer.emitted}
            made["cleanup"] = _size(reducer.at_the_end)
        return self._done(output, reducer)._replace(made=made, kept=reducer.most_kept)

    def _ready(self) -> Attempt:
        """The attempt, with the student's job in it."""
        link, params = self.link, dict(self.attempt.params)
        if link.side is not None:
            params[SIDE] = dict(map(opened().unseal, link.side))
        job = answer(self.orders).jobs[link.number]
        role = "mapper" if self.attempt.phase == "map" else "reducer"
        if self.orders.memory == "call" and not has_an_object(getattr(job, role)):
            function = forgetful(
                lambda own: getattr(own.jobs[link.number], role),
                role,
                ("key", "value"),
                params,
                self.orders,
            )
            job = replace(job, **{role: function})
        return replace(self.attempt, job=job, params=params)

    def _run(self, attempt: Attempt, role: str, number: int, given: Any) -> tuple[Output, Watcher]:
        keeps = self.orders.weigh and role == "reducer" and has_an_object(attempt.job.reducer)
        watcher = Watcher(self.orders.explain, keeps)

        def watched_task(job: Job, given: Any, **options: Any) -> Output:
            watched = replace(job, **{role: watcher.watching(getattr(job, role))})
            return self.attempt.task(watched, given, **options)

        return replace(attempt, task=watched_task)(number, given), watcher

    def _done(self, output: Output, watcher: Watcher) -> Done:
        pairs = output.kept or []
        records = pairs if self.link.is_last else [opened().seal(pair) for pair in pairs]
        return Done(records, output.report.counters, watcher.calls, [], [], [], 0, {})

    def _read_one(self, done: Done) -> Done:
        if self.link.is_last:
            output: list[Any] = [(key, value) for key, value in done.output]
        else:
            output = [sealed(record) for record in done.output]
        return Done(
            output,
            {name: n for name, n in done.counters.items() if isinstance(n, int | float)},
            [Call.read(call) for call in done.calls],
            [sealed(bucket) for bucket in done.buckets],
            [
                [
                    Sent(str(name), int(n), int(size), int(most), float(heard))
                    for name, n, size, most, heard in bucket
                ]
                for bucket, _ in zip(done.sent, done.buckets, strict=True)
            ],
            [float(heard) for heard, _ in zip(done.heard, done.buckets, strict=True)],
            int(done.senders),
            {str(name): int(size) for name, size in done.made.items()},
            int(done.kept),
        )


def _size(pairs: list[Pair]) -> int:
    return len(opened().seal(pairs)) if pairs else 0


def _sent(bucket: Groups, senders: Senders | None) -> list[Sent]:
    if senders is None:
        return [Sent(label(key), len(values), 0, 0, 0) for key, values in bucket.items()]
    seal, sent = opened().seal, []
    for key, values in bucket.items():
        size = len(seal((key, values)))
        largest = size if size < 100 else max(len(seal(value)) for value in values)
        sent.append(Sent(label(key), len(values), size, largest, senders.heard_by([key])))
    return sent


def _combined_twice_more(attempt: Attempt, groups: Groups) -> Groups:
    """Hadoop combines again as it merges. Here it does so on half of each group, then on all."""

    def combined(key: Any, values: list[Any]) -> list[Any]:
        combiner = Wrapper(attempt.job.combiner, "combiner", attempt.params, Log(0), shuffled=True)
        pairs = flatten(reduce_buckets(combiner.function, [{key: values}] if values else []))
        return [value for _, value in pairs]

    result = {}
    for key, values in groups.items():
        half = len(values) // 2 + 1
        if left := combined(key, combined(key, values[:half]) + values[half:]):
            result[key] = left
    return result


class Verdict(NamedTuple):
    stop: bool | None  # None if the rule returned nothing
    unknown: list[str]  # the counters that it read, and that nothing had incremented


@dataclass(frozen=True)
class AskStopRule:
    counters: dict[Any, float]
    params: dict[str, Any]
    orders: Orders
    output: list[Pair] | None = None  # only where it is small enough for a driver to read

    def perform(self) -> Verdict:
        until, counters = answer(self.orders).until, _Counters(self.counters)
        try:
            run = _Run(counters=counters, params=self.params)
            if self.output is not None:
                run.output = self.output
            stop = until(run)
            if hasattr(stop, "__next__"):
                raise Misuse(Code.BAD_RESULT, "It yields. It has to `return` its answer.")
            return Verdict(None if stop is None else bool(stop), counters.unknown)
        except (Exception, SystemExit) as error:
            raise blame(error, until, "until", "It was called as the stop rule.") from error

    @staticmethod
    def read(data: Any) -> Verdict:
        stop, unknown = data
        names = [plain_text(name, 80) for name in unknown]
        return Verdict(None if stop is None else bool(stop), names)


class _Counters(Counter[Any]):
    def __init__(self, counters: dict[Any, Any]) -> None:
        super().__init__(counters)
        self.unknown: list[Any] = []

    def __missing__(self, name: Any) -> int:
        self.unknown.append(name)
        return 0


class _Run(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        problem = f"Here a stop rule has no run.{name}: only run.counters and run.params."
        raise Misuse(Code.BAD_SIGNATURE, problem)
