"""The requests that run `mapreduce.py`'s tasks on a student's jobs, with their data serialised."""

import pickle
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from math import inf
from numbers import Real
from types import SimpleNamespace
from typing import Any, NamedTuple

from autograder.chains import SIDE, run_chain
from autograder.sandbox.answer import (
    JobShape,
    Orders,
    answer,
    forgetful,
    has_an_object,
    label,
    merged,
    opened,
)
from autograder.sandbox.traffic import Bucket, MeasuredReducer, Senders, bucket_of, size_of
from minimr import Crash, Job
from minimr.mapreduce import flatten, reduce_buckets, run_round, split
from minimr.runtime.counters import Counters, added_up
from minimr.runtime.driver import Attempt, Tasks
from minimr.runtime.errors import Code, Misuse, blame
from minimr.runtime.runners import LocalRunner
from minimr.runtime.trace import Call, Log
from minimr.runtime.vocabulary import Groups, Output, Pair, Params, Runner
from minimr.runtime.wrappers import Wrapper

_NUMBERS = int, float, Real, Decimal  # the first two are quicker to tell


class Link(NamedTuple):
    """One job of a chain. Records that go from one job to the next are serialised, one by one."""

    number: int
    is_last: bool
    side: list[Any] | None


class Done(NamedTuple):
    """The result of one task. Its `calls` are the trace's, if they were asked for."""

    pairs: list[Pair]  # if this is the last job
    serialised: list[bytes]  # otherwise, the records for the next
    counters: dict[Any, float]
    calls: list[Call]
    buckets: list[Bucket]
    emitters: int  # the records that emitted anything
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

    def _map(self, number: int, given: list[Any]) -> Done:
        deserialise, serialise = opened().deserialise, opened().serialise
        records = [deserialise(each) if isinstance(each, bytes) else each for each in given]
        split_size = len(serialise(records)) if self.orders.measure else 0
        output = self._ready()(number, records)
        log = output.report.logs["mapper"]
        senders = Senders(log, split_size) if self.orders.measure and output.sent else None
        buckets = [bucket_of(groups, senders) for groups in output.sent]
        count = senders.count if senders else 0
        return self._done(output, log)._replace(buckets=buckets, emitters=count)

    def _reduce(self, number: int, buckets: list[bytes]) -> Done:
        attempt, measured = self._ready(), MeasuredReducer(self.attempt.task)
        groups = _arriving(attempt, [opened().deserialise(each) for each in buckets], self.orders)
        if self.orders.measure and has_an_object(attempt.job.reducer):
            attempt = replace(attempt, task=measured.run_task)
        output = attempt(number, [groups])
        log, made = output.report.logs["reducer"], {}
        if self.orders.measure:
            made = {label(call.key): size_of(call.emitted) for call in log.calls}
            made["cleanup"] = size_of(log.cleanup)
        return self._done(output, log)._replace(made=made, kept=measured.most_gained)

    def _ready(self) -> Attempt:
        link, params = self.link, dict(self.attempt.params)
        if link.side is not None:
            params[SIDE] = dict(map(opened().deserialise, link.side))
        budget = inf if self.orders.explain or self.orders.measure else 0
        attempt = replace(self.attempt, params=params, trace_budget=budget)
        return _with_the_job(attempt, link.number, self.orders)

    def _done(self, output: Output, log: Log) -> Done:
        pairs, serialised = output.kept or [], []
        if not self.link.is_last:
            pairs, serialised = [], [opened().serialise(pair) for pair in pairs]
        at_the_end = [Call("cleanup()", [], log.cleanup)] if log.cleanup else []
        calls = log.calls + at_the_end if self.orders.explain else []
        return Done(pairs, serialised, _numbers(output.report.counters), calls, [], 0, {}, 0)


def _with_the_job(attempt: Attempt, number: int, orders: Orders) -> Attempt:
    """The attempt, with the student's job of that number in it."""
    job = answer(orders).jobs[number]
    role = "mapper" if attempt.phase == "map" else "reducer"
    if orders.memory == "call" and not has_an_object(getattr(job, role)):
        function = forgetful(
            lambda own: getattr(own.jobs[number], role),
            role,
            ("key", "value"),
            attempt.params,
            orders,
        )
        job = replace(job, **{role: function})
    return replace(attempt, job=job)


def _arriving(attempt: Attempt, buckets: list[Groups], orders: Orders) -> Groups:
    """The groups as a reduce task gets them."""
    groups = merged(buckets, orders.order)
    if orders.combine == 3 and attempt.job.combiner is not None:
        return _combined_twice_more(attempt, groups)
    return groups


def _numbers(counters: dict[Any, Any]) -> dict[Any, Any]:
    return {name: count for name, count in counters.items() if isinstance(count, _NUMBERS)}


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


class StopDecision(NamedTuple):
    stop: bool | None  # None if the rule returned nothing
    unknown: list[str]  # the counters that it read, and that nothing had incremented


@dataclass(frozen=True)
class AskStopRule:
    counters: dict[Any, float]
    params: dict[str, Any]
    orders: Orders
    output: list[Pair] | None = None  # only where it is small enough for a driver to read

    def perform(self) -> StopDecision:
        until, counters = answer(self.orders).until, _Counters(self.counters)
        try:
            run = _Run(counters=counters, params=self.params)
            if self.output is not None:
                run.output = self.output
            stop = until(run)
            if hasattr(stop, "__next__"):
                raise Misuse(Code.BAD_RESULT, "It yields. It has to `return` its answer.")
            return StopDecision(None if stop is None else bool(stop), counters.unknown)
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


_LOADED_LATER = "each task loads the student's function for itself"


def run_jobs(
    records: list[Pair],
    shapes: list[JobShape],
    params: Params,
    orders: Orders,
    runner_for: Callable[[Link], Runner],
) -> tuple[list[Pair], Counters]:
    """One round of the student's jobs. It gives the last one's output, and the counters of all."""
    counters: list[Counters] = []

    def run_job(number: int, reading: list[Any], side: list[Any] | None) -> list[Any]:
        job = Job(_LOADED_LATER, _LOADED_LATER if shapes[number].reduces else None)
        runner = runner_for(Link(number, number == len(shapes) - 1, side))
        crashes = [Crash("map", 0), Crash("reduce", 0)] if orders.retry else []
        splits = split(reading, orders.mappers)
        if number + 1 < len(shapes):  # the next job may read them again
            splits = runner.copy(splits)
        tasks = Tasks(runner, params, 0, crashes)
        parts = run_round(job, splits, orders.reducers, tasks.run)
        counters.append(tasks.counters())
        return list(flatten(parts))

    output = run_chain(records, [shape.asks_for for shape in shapes], params, run_job)
    return output, added_up(counters)


class _InThisSandbox(LocalRunner):
    def __init__(self, orders: Orders, link: Link) -> None:
        self.orders, self.link = orders, link

    def map(self, task: Any, inputs: dict[int, tuple[Any, ...]]) -> list[Output]:
        if self.link.side is not None:
            task = replace(task, params={**task.params, SIDE: dict(self.link.side)})
        return [self._run(task, number, given) for number, (given,) in inputs.items()]

    def _run(self, task: Attempt, number: int, given: Any) -> Output:
        attempt = _with_the_job(task, self.link.number, self.orders)
        if attempt.phase == "reduce":
            given = [_arriving(attempt, given, self.orders)]
        return attempt(number, given)


class WholeRound(NamedTuple):
    """One round of one trial. Its records and params are pickled apart, and so share nothing."""

    records: bytes
    params: bytes
    orders: Orders
    asks_the_rule: bool
    shows_output: bool  # to the stop rule


RoundDone = tuple[list[Pair], dict[Any, float], StopDecision | None]


@dataclass(frozen=True)
class RunRounds:
    """A round of each of many trials, with all of its tasks in one sandbox.

    That is far quicker than asking for task after task, but it measures nothing.
    """

    shapes: list[JobShape]
    rounds: list[WholeRound]

    def perform(self) -> list[RoundDone]:
        random.seed(0)  # so that a regrade repeats exactly
        return [self._run(each) for each in self.rounds]

    def _run(self, whole: WholeRound) -> RoundDone:
        records, params = pickle.loads(whole.records), pickle.loads(whole.params)
        runner_for = partial(_InThisSandbox, whole.orders)
        output, counters = run_jobs(records, self.shapes, params, whole.orders, runner_for)
        totals = _numbers(counters)
        rule = AskStopRule(totals, params, whole.orders, output if whole.shows_output else None)
        return output, totals, rule.perform() if whole.asks_the_rule else None
