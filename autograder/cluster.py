"""The runner that trials use: two other processes, and a shuffle that is watched and disturbed.

No process sees all the data. What passes between them is counted here, and never opened here.
"""

import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random
from typing import Any

from autograder.sandbox import codec, tasks
from autograder.sandbox.process import ProcessSandbox
from autograder.sandbox.protocol import Failure, Limit, Sandbox
from autograder.sandbox.tasks import Orders
from minimr import mapreduce, worker
from minimr.support.lines import as_lines
from minimr.support.vocabulary import Function
from minimr.runners.local import Part, Runner, TaskFunction
from minimr.support.trace import Log
from minimr.support.trace import Task
from minimr.support.trace import Traffic
from minimr.pregel import Vertex

SECONDS = 2.0  # of computing for one phase of a trial, where a right answer needs milliseconds
SECONDS_ASLEEP = 5.0
SECONDS_TO_LOAD = 30.0


@dataclass(frozen=True)
class Conditions:
    """What a real cluster is free to vary. The defaults are the engines' own."""

    tasks: int = 2  # mappers, or Pregel workers
    reducers: int = 2
    order: str = "natural"  # of values and messages; or "reversed", "shuffled" or "rotated"
    combine: int = 1  # how many times a combiner runs: 0, 1 or 3
    memory: str = "task"  # see Orders
    retry: bool = False
    until: bool = True  # whether the student's stop rule is asked, or the oracle's


class Stopped(Exception):
    """The student's code did not finish a task."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.text)
        self.failure = failure


class Cluster:
    """Two sandboxes with one student's functions loaded."""

    def __init__(self, sandboxes: Sequence[Sandbox] = ()) -> None:
        self.sandboxes = sandboxes or [_started(), _started()]
        self.bundle, self.seconds, self.printed = b"", SECONDS, ""
        self._loaded: set[int] = set()

    def use(self, bundle: bytes) -> None:
        self.bundle, self.seconds = bundle, SECONDS
        self.reload()

    def reload(self) -> None:
        self._loaded.clear()

    def close(self) -> None:
        for sandbox in self.sandboxes:
            sandbox.stop()
        self.reload()

    def ask(self, function: Function, requests: dict[int, tuple[Any, ...]]) -> list[Any]:
        """The answers of the numbered sandboxes to their own arguments. They work side by side."""
        stale = {n: (self.bundle,) for n in requests if n not in self._loaded}
        self._exchange(SECONDS_TO_LOAD, tasks.load, stale)
        self._loaded.update(stale)
        return self._exchange(self.seconds, function, requests)

    def _exchange(self, seconds: float, function: Function, requests: dict[int, Any]) -> list[Any]:
        calls = {n: tasks.Call(function, arguments) for n, arguments in requests.items()}
        for n, call in calls.items():
            self.sandboxes[n].send(call, Limit(seconds, SECONDS_ASLEEP))
        replies = {n: self.sandboxes[n].receive(call) for n, call in calls.items()}
        self._loaded -= {n for n, reply in replies.items() if reply.lost}
        self.printed = (self.printed + "".join(r.printed for r in replies.values()))[:2_000]
        for reply in replies.values():
            if reply.failure:
                raise Stopped(reply.failure)
        return [reply.answer for reply in replies.values()]


def _started() -> Sandbox:
    sandbox = ProcessSandbox()
    sandbox.start()
    return sandbox


@dataclass
class Meter:
    """What travelled in one trial, and with `explain` on, what each key or vertex was given."""

    moved: int = 0  # values or messages, in all rounds
    busiest_round: int = 0
    largest_group: int = 0  # in one round
    received: Counter[str] = field(default_factory=Counter)  # by key, in all rounds
    largest_value: int = 0  # bytes
    largest_total: int = 0  # bytes of one task's counters or aggregator contributions
    state: list[int] = field(default_factory=list)  # bytes of all vertices, at each superstep
    groups: list[tuple[Any, str]] = field(default_factory=list)  # of the latest round
    visits: list[tuple[int, Any, str, str, int, bool]] = field(default_factory=list)


class TrialRunner(Runner):
    """Sends the engines' tasks to a `Cluster`. `inspect` is called after every shuffle."""

    def __init__(self, cluster: Cluster, conditions: Conditions, orders: Orders, lines: bool):
        self.cluster, self.conditions, self.orders, self.lines = cluster, conditions, orders, lines
        self.meter = Meter()
        self.inspect: Any = lambda meter: None
        self.excess: tuple[str, str] | None = None  # what `inspect` last found
        self._rng = Random(0)

    def put(self, data: list[Any]) -> list[Part]:
        return [pickle.dumps(d) if isinstance(d, worker.Partition) else d for d in data]

    def copy(self, parts: list[Part]) -> list[Part]:
        return parts

    def fetch(self, parts: list[Part]) -> list[Any]:
        if not isinstance(parts[0], bytes):
            return parts
        with distrusting():
            found = self._remote("values", None, dict(enumerate(parts)))
            return [worker.Partition({v: Vertex(v, x) for v, x in own}, []) for own in found]

    def run(
        self, task: TaskFunction, plan: Any, inputs: dict[int, list[Part]]
    ) -> tuple[list[list[Part]], list[Any]]:
        phases: dict[Any, Any] = {
            mapreduce.map_task: self._map,
            mapreduce.reduce_task: self._reduce,
            worker.compute_task: self._compute,
            worker.deliver_task: self._deliver,
        }
        if task not in phases:  # cutting splits runs none of the student's code
            return super().run(task, plan, inputs)
        with distrusting():
            done = phases[task](plan, inputs)
        self.inspect(self.meter)
        return [outputs for outputs, _ in done], [report for _, report in done]

    def _remote(self, name: str, plan: Any, inputs: dict[int, Any]) -> list[Any]:
        machines = 1 if self.orders.memory == "shared" else 2
        shares = {m: {n: x for n, x in inputs.items() if n % machines == m} for m in (0, 1)}
        requests = {m: (name, plan, own, self.orders) for m, own in shares.items() if own}
        answers = dict(zip(requests, self.cluster.ask(tasks.run_tasks, requests), strict=True))
        return [answers[n % machines][n] for n in inputs]

    def _map(self, plan: mapreduce.Plan, inputs: dict[int, Any]) -> list[Any]:
        splits = {n: as_lines(split) if self.lines else split for n, (split,) in inputs.items()}
        answers = self._remote("map", plan, splits)
        if plan.crash_after is None:
            self._count([bucket for buckets, _ in answers for bucket in buckets])
        return [
            ([buckets[r] for r in range(plan.reducers)], self._report(plan, "map", n, counters))
            for n, (buckets, counters) in zip(inputs, answers, strict=True)
        ]

    def _reduce(self, plan: mapreduce.Plan, inputs: dict[int, Any]) -> list[Any]:
        answers = self._remote("reduce", plan, {n: self._merged(inputs[n]) for n in inputs})
        self.meter.groups = [(key, str(text)) for *_, shown in answers for key, text in shown]
        return [
            ([[(key, value) for key, value in output]], self._report(plan, "reduce", n, counters))
            for n, (output, counters, _) in zip(inputs, answers, strict=True)
        ]

    def _compute(self, plan: worker.Plan, inputs: dict[int, Any]) -> list[Any]:
        self.meter.state.append(sum(len(own) for (own,) in inputs.values()))
        answers = self._remote("compute", plan, {n: inputs[n][0] for n in inputs})
        done, everything = [], []
        for partition, letters, active, awake, contributed, visits in answers:
            letters = [(letters[w][0], list(letters[w][1])) for w in range(plan.workers)]
            bags = [bag for bag, _ in letters] + [[["request", b"", r]] for _, r in letters if r]
            everything += bags
            sent = Traffic(sum(len(values) for bag, _ in letters for *_, values in bag))
            totals = {n: contributed[n] for n in plan.program.aggregators if n in contributed}
            self._weigh(totals)
            report = worker.Computed(
                int(active), int(awake), sent, sent, totals, {}, {}, [], Log(0)
            )
            done.append(([_blob(partition), *letters], report))
            self.meter.visits += [
                (plan.superstep, name, str(inbox), str(value), int(count), bool(halted))
                for name, inbox, value, count, halted in visits
            ]
        self._count(everything)
        return done

    def _deliver(self, plan: worker.Plan, inputs: dict[int, Any]) -> list[Any]:
        given = {
            n: (own, self._merged([bag for bag, _ in mail]), [r for _, rs in mail for r in rs])
            for n, (own, *mail) in inputs.items()
        }
        return [
            ([_blob(partition)], worker.Delivered(int(vertices), int(active), []))
            for partition, vertices, active in self._remote("deliver", plan, given)
        ]

    def _merged(self, buckets: list[Any]) -> list[tuple[bytes, list[bytes]]]:
        groups: dict[str, tuple[bytes, list[bytes]]] = {}
        for bucket in buckets:
            for label, key, values in bucket:
                groups.setdefault(label, (key, []))[1].extend(values)
        for _, values in groups.values():
            if self.conditions.order == "reversed":
                values.reverse()
            elif self.conditions.order == "shuffled":
                self._rng.shuffle(values)
            elif self.conditions.order == "rotated":
                values[:] = values[1:] + values[:1]
        return list(groups.values())

    def _count(self, buckets: list[Any]) -> None:
        meter, sizes = self.meter, Counter[str]()
        for bucket in buckets:
            for label, key, values in bucket:
                sizes[label] += len(values)
                weights = [len(_blob(value)) for value in values]
                meter.largest_value = max(meter.largest_value, len(key), *weights)
        meter.moved += sizes.total()
        meter.busiest_round = max(meter.busiest_round, sizes.total())
        del sizes["request"]
        meter.largest_group = max([meter.largest_group, *sizes.values()])
        meter.received += sizes

    def _report(self, plan: mapreduce.Plan, phase: str, number: int, counters: Any) -> Task:
        self._weigh(counters)
        numbers = {name: n for name, n in counters.items() if isinstance(n, int | float)}
        return plan.report(phase, number, numbers)

    def _weigh(self, totals: dict[Any, Any]) -> None:
        self.meter.largest_total = max(self.meter.largest_total, len(codec.encode(totals)))


def _blob(sealed: Any) -> bytes:
    if not isinstance(sealed, bytes):
        raise TypeError
    return sealed


@contextmanager
def distrusting() -> Iterator[None]:
    """Treat an answer of the wrong shape as the student's failure, and not as the grader's."""
    try:
        yield
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        raise Stopped(Failure("garbled", f"Its results could not be read: {error}")) from error
