"""The engines' own tasks, run on a student's functions, with what goes between them sealed."""

import pickle
import random
from collections import Counter
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

from autograder.sandbox.bundle import Opened
from minimr import mapreduce, worker
from minimr.calls import call_reducer
from minimr.support.errors import Misuse
from minimr.support.blame import blame
from minimr.support.errors import brief
from minimr.support.vocabulary import Function
from minimr.support.vocabulary import Groups
from minimr.support.params import bind
from minimr.support.keys import sort_key
from minimr.pregel import Pregel
from minimr.runners.shipping import pack
from minimr.support.trace import TRACE_BUDGET
from minimr.support.trace import Log


@dataclass(frozen=True)
class Orders:
    """How to run the tasks of one phase."""

    roles: tuple[str, ...]  # what each of the student's functions is
    memory: str  # globals last for one "call", for one "task", or are "shared" by all
    combine: int  # how many times a combiner runs
    explain: bool


_opened: Opened


def load(data: bytes) -> None:
    global _opened
    _opened = Opened(data)


@dataclass(frozen=True)
class Call:
    """A request to call one of this module's functions. The caller checks the answer."""

    function: Function
    arguments: tuple[Any, ...]

    def perform(self) -> object:
        random.seed(0)  # so that a regrade repeats exactly
        return self.function(*self.arguments)

    def read(self, data: Any) -> Any:
        return data


def run_tasks(name: str, plan: Any, inputs: dict[int, Any], orders: Orders) -> dict[int, Any]:
    task = _TASKS[name]
    return {n: task(plan, n, inputs[n], _functions(orders), orders) for n in inputs}


class _Tally(Counter[Any]):
    """Counters that remember which names were read and had never been incremented."""

    def __missing__(self, name: Any) -> int:
        vars(self).setdefault("unknown", []).append(name)
        return 0


class _Run(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        raise Misuse(f"Here a stop rule has no run.{name}: only run.counters and run.params.")


def ask_until(counters: dict[Any, Any], params: dict[str, Any], orders: Orders) -> Any:
    """The stop rule's answer (None if it gave none), and the unknown counters that it read."""
    until, tally = _functions(orders)["until"], _Tally(counters)
    try:
        answer = until(_Run(counters=tally, params=params))
        return None if answer is None else bool(answer), vars(tally).get("unknown", [])
    except (Exception, SystemExit) as error:
        raise blame(error, until, "It was called as the stop rule.") from error


def changed_globals() -> bool:
    """Whether runs with shared memory have left anything behind in the functions' globals."""
    used = pack(pickle.loads(pack(_opened.functions)))
    return len(used) != len(pack(pickle.loads(pack(_opened.fresh()))))


def _functions(orders: Orders) -> dict[str, Any]:
    functions = _opened.functions if orders.memory == "shared" else _opened.fresh()
    named = dict(zip(orders.roles, functions, strict=True))
    if not orders.combine:
        named |= {"combiner": None, "combine": None}
    return named


def _forgetful(function: Function, role: str, params: Any, orders: Orders) -> Function:
    """The function, or if each call is to have a memory of its own, one that sees to that."""
    if orders.memory != "call":
        return function
    position = orders.roles.index(role)

    def call(first: Any, second: Any) -> Any:
        return bind(_opened.fresh()[position], role, "…", params)(first, second)

    return call


def _sealed(groups: Groups) -> list[Any]:
    """For each key: a label by which the grader can count, then the key and values, sealed."""
    seal = _opened.seal
    return [[repr(sort_key(k)), seal(k), [seal(v) for v in values]] for k, values in groups.items()]


def _unsealed(groups: list[tuple[bytes, list[bytes]]]) -> Groups:
    result: Groups = {}
    for key, values in groups:
        result.setdefault(_opened.unseal(key), []).extend(map(_opened.unseal, values))
    return result


def _job(plan: mapreduce.Plan, functions: dict[str, Any], orders: Orders) -> mapreduce.Plan:
    mapper, reducer = (_forgetful(functions[r], r, plan.params, orders) for r in orders.roles[:2])
    return replace(plan, job=mapreduce.Job(mapper, reducer, functions.get("combiner")))


def _map(plan: Any, number: int, split: Any, functions: Any, orders: Orders) -> Any:
    buckets, task = mapreduce.map_task(_job(plan, functions, orders), number, [split])
    return [_sealed(bucket) for bucket in buckets], task.counters


def _reduce(plan: Any, number: int, groups: Any, functions: Any, orders: Orders) -> Any:
    plan, bucket = _job(plan, functions, orders), _unsealed(groups)
    if orders.combine == 3:  # Hadoop combines again as it merges: here half a group, then all
        for key, values in bucket.items():
            for cut in (len(values) // 2 + 1, len(values) * 10):
                some = {0: {key: values[:cut]}}
                pairs = call_reducer("combine", plan.function("combiner"), [key], some, Log(0))
                values[:cut] = [value for _, value in pairs]
    shown = [(key, brief(values)) for key, values in bucket.items()] if orders.explain else []
    (output,), task = mapreduce.reduce_task(plan, number, [{k: v for k, v in bucket.items() if v}])
    return output, task.counters, shown


def _program(plan: worker.Plan, functions: dict[str, Any], orders: Orders) -> worker.Plan:
    compute = _forgetful(functions["compute"], "compute", plan.params, orders)
    combine = functions.get("combine")
    return replace(plan, program=Pregel(compute, combine, plan.program.aggregators))


def _compute(plan: Any, number: int, sealed: bytes, functions: Any, orders: Orders) -> Any:
    plan, partition = _program(plan, functions, orders), _opened.unseal(sealed)
    if orders.explain:
        plan = replace(plan, watched=frozenset(partition.vertices), room=TRACE_BUDGET)
    (partition, *mail), done = worker.compute_task(plan, number, [partition])
    letters = [(_sealed(m.messages), [_opened.seal(r) for r in m.requests]) for m in mail]
    visits = [
        (v.id, brief(v.inbox), brief(v.after.value), len(v.outbox), v.after.halted)
        for v in done.visits
    ]
    return _opened.seal(partition), letters, done.active, done.awake, done.contributed, visits


def _deliver(plan: Any, number: int, given: Any, functions: Any, orders: Orders) -> Any:
    partition, messages, requests = given
    mail = worker.Mail(_unsealed(messages), [_opened.unseal(request) for request in requests])
    plan = _program(plan, functions, orders)
    (partition,), done = worker.deliver_task(plan, number, [_opened.unseal(partition), mail])
    return _opened.seal(partition), done.vertices, done.active


def _values(plan: None, number: int, sealed: bytes, functions: Any, orders: Orders) -> Any:
    return [(name, vertex.value) for name, vertex in _opened.unseal(sealed).vertices.items()]


_TASKS: dict[str, Function] = {
    "map": _map,
    "reduce": _reduce,
    "compute": _compute,
    "deliver": _deliver,
    "values": _values,
}
