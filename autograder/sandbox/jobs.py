"""The requests that run `mapreduce.py`'s tasks on a student's jobs, with their data sealed."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from math import inf
from numbers import Real
from types import SimpleNamespace
from typing import Any, NamedTuple

from autograder.chains import SIDE, run_here
from autograder.sandbox.answer import (
    Orders,
    answer,
    forgetful,
    has_an_object,
    label,
    merged,
    opened,
)
from minimr import Job
from minimr.mapreduce import flatten, reduce_buckets
from minimr.runtime.counters import added_up
from minimr.runtime.driver import Attempt
from minimr.runtime.errors import Code, Misuse, blame
from minimr.runtime.results import Run
from minimr.runtime.shipping import pack
from minimr.runtime.trace import Call, Log
from minimr.runtime.vocabulary import Function, Groups, Output, Pair
from minimr.runtime.wrappers import Wrapper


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


class Bucket(NamedTuple):
    """What one map task sends to one reduce task."""

    sealed: bytes
    sent: list[Sent]
    heard: float  # from so many records


class Done(NamedTuple):
    """The result of one task. Its `calls` are the trace's, if they were asked for."""

    pairs: list[Pair]  # if this is the last job
    sealed: list[bytes]  # otherwise, the records for the next
    counters: dict[Any, float]
    calls: list[Call]
    buckets: list[Bucket]
    senders: int  # the records that emitted anything
    made: dict[str, int]  # the bytes that each key's reducer call emitted
    kept: int  # the most bytes that a reducer's object gathered


@dataclass(frozen=True)
class RunTasks:
    """Some tasks of one phase. The attempt comes without its job, which only the sandbox has."""

    attempt: Attempt
    link: Link
    orders: Orders
    inputs: dict[int, Any]

    def perform(self) -> list[Done]:
        random.seed(0)  # so that a regrade repeats exactly
        run = self._map if self.attempt.phase == "map" else self._reduce
        return [run(number, given) for number, given in self.inputs.items()]

    def _map(self, number: int, split: list[Any]) -> Done:
        unseal, seal = opened().unseal, opened().seal
        records = [unseal(each) if isinstance(each, bytes) else each for each in split]
        split_size = len(seal(records)) if self.orders.weigh else 0
        output = self._ready()(number, records)
        log = output.report.logs["mapper"]
        senders = _Senders(log, split_size) if self.orders.weigh and output.sent else None
        buckets = [_bucket(groups, senders) for groups in output.sent]
        count = senders.count if senders else 0
        return self._done(output, log)._replace(buckets=buckets, senders=count)

    def _reduce(self, number: int, buckets: list[bytes]) -> Done:
        attempt, scales = self._ready(), _Scales(self.attempt.task)
        groups = merged([opened().unseal(bucket) for bucket in buckets], self.orders.order)
        if self.orders.combine == 3 and attempt.job.combiner is not None:
            groups = _combined_twice_more(attempt, groups)
        if self.orders.weigh and has_an_object(attempt.job.reducer):
            attempt = replace(attempt, task=scales.run_task)
        output = attempt(number, [groups])
        log, made = output.report.logs["reducer"], {}
        if self.orders.weigh:
            made = {label(call.key): _size(call.emitted) for call in log.calls}
            made["cleanup"] = _size(log.cleanup)
        return self._done(output, log)._replace(made=made, kept=scales.most_gained)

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
        budget = inf if self.orders.explain or self.orders.weigh else 0
        return replace(self.attempt, job=job, params=params, trace_budget=budget)

    def _done(self, output: Output, log: Log) -> Done:
        pairs, sealed = output.kept or [], []
        if not self.link.is_last:
            pairs, sealed = [], [opened().seal(pair) for pair in pairs]
        at_the_end = [Call("cleanup()", [], log.cleanup)] if log.cleanup else []
        calls = log.calls + at_the_end if self.orders.explain else []
        return Done(pairs, sealed, _numbers(output.report.counters), calls, [], 0, {}, 0)


def _numbers(counters: dict[Any, Any]) -> dict[Any, Any]:
    return {name: count for name, count in counters.items() if isinstance(count, Real | Decimal)}


def _size(pairs: list[Pair]) -> int:
    return len(opened().seal(pairs)) if pairs else 0


class _Senders:
    """Which of a map task's records each key heard from.

    What `cleanup` emits comes from no one record. It counts as so many records as its size makes
    likely: all of them, if the key gets two thirds of the split or of all that `cleanup` emitted.
    """

    def __init__(self, mapper: Log, split_size: int) -> None:
        self.records: dict[Any, set[int]] = defaultdict(set)
        for number, call in enumerate(mapper.calls):
            for key, _ in call.emitted:
                self.records[key].add(number)
        self.late: Counter[Any] = Counter()
        for pair in mapper.cleanup:
            self.late[pair[0]] += len(opened().seal(pair))
        self.enough = max(1.0, min(self.late.total(), split_size) * 2 / 3)
        self.count = sum(1 for call in mapper.calls if call.emitted or self.late)

    def heard_by(self, keys: Iterable[Any]) -> float:
        direct: set[int] = set()
        late = 0
        for key in keys:
            direct |= self.records[key]
            late += self.late[key]
        return min(self.count, len(direct) + self.count * late / self.enough)


def _bucket(groups: Groups, senders: _Senders | None) -> Bucket:
    seal, sent = opened().seal, []
    for key, values in groups.items():
        size = len(seal((key, values))) if senders else 0
        largest = size if size < 100 else max(len(seal(value)) for value in values)
        heard = senders.heard_by([key]) if senders else 0
        sent.append(Sent(label(key), len(values), size, largest, heard))
    return Bucket(seal(dict(groups)), sent, senders.heard_by(groups) if senders else 0)


class _Scales:
    """Runs a reduce task, and weighs the reducer's object after some of its calls."""

    def __init__(self, task: Function) -> None:
        self.task, self.calls, self.most_gained = task, 0, 0

    def run_task(self, job: Job, buckets: list[Groups]) -> Any:
        self.reducer, self.cleanup = job.reducer, job.reducer.cleanup
        self.at_first = self._weight()
        return self.task(replace(job, reducer=self), buckets)

    def __call__(self, key: Any, values: list[Any]) -> Any:
        pairs = self.reducer(key, values)
        self.calls += 1
        if self.calls < 4 or self.calls % 20 == 0:
            self.most_gained = max(self.most_gained, self._weight() - self.at_first)
        return pairs

    def _weight(self) -> int:
        return len(pack([opened().classes, self.reducer.own], stand_ins=True))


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


@dataclass(frozen=True)
class RunRound:
    """A whole round in one sandbox, just as a notebook would run it.

    That is far quicker than task by task, but it measures nothing and lets tasks share globals.
    It gives the output, the counters and, if it is to `ask` the stop rule, that rule's verdict.
    """

    records: list[Pair]
    params: dict[str, Any]
    orders: Orders
    ask: bool
    shows_output: bool  # to the stop rule

    def perform(self) -> tuple[list[Pair], dict[Any, float], Verdict | None]:
        random.seed(0)  # so that a regrade repeats exactly
        jobs, runs = answer(self.orders).jobs, list[Run]()
        output = run_here(self.records, jobs, self.params, trace=False, on_run=runs.append)
        counters = _numbers(added_up(run.counters for run in runs))
        rule = AskStopRule(
            counters, self.params, self.orders, output if self.shows_output else None
        )
        return output, counters, rule.perform() if self.ask else None
