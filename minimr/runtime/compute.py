"""The wrapper round a student's compute function, and the outbox that its vertices fill."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from types import GeneratorType
from typing import Any

from minimr.runtime.aggregators import Totals, undeclared
from minimr.runtime.errors import Code, Misuse, blame, brief
from minimr.runtime.graphs import as_edges
from minimr.runtime.keys import in_order
from minimr.runtime.limits import FIRST_BATCH, Gauge
from minimr.runtime.params import bind
from minimr.runtime.trace import Log, VertexState, Visit, sample
from minimr.runtime.values import ATOMS, copied, snapshot
from minimr.runtime.vocabulary import Groups, Params, Request
from minimr.runtime.wrappers import require_key

# All that one worker's vertices put out in one superstep, each thing copied as it is put.


class Notes:
    """What is kept for one call of compute, if it is traced, reads a total or emits a lot.

    Of a traced call, `put` has its "messages", "contributions" and "requests".
    """

    def __init__(self, traced: bool = False) -> None:
        self.put: Groups | None = defaultdict(list) if traced else None
        self.totals: Totals | None = None
        self.gauge = Gauge()
        self.unweighed = 0


class Outbox:
    """`messages` go by target, and `contributions` by aggregator."""

    __slots__ = ("aggregators", "allowance", "contributions", "messages", "notes", "requests")

    def __init__(self, aggregators: Collection[str]) -> None:
        self.aggregators = aggregators
        self.messages: Groups = defaultdict(list)
        self.contributions: Groups = defaultdict(list)
        self.requests: list[Request] = []
        # The wrapper round compute resets these two before each call.
        self.allowance = FIRST_BATCH  # how many more things it can put before we look at one
        self.notes: Notes | None = None

    def add_message(self, target: Any, message: Any) -> None:
        if type(message) not in ATOMS:
            message = copied(message)
        self.messages[target].append(message)
        self.allowance -= 1
        if self.allowance <= 0:
            self._look_at((target, message), "messages")

    def add_contribution(self, name: str, value: Any) -> None:
        if name not in self.aggregators:
            raise undeclared(name)
        self.contributions[name].append(copied(value))
        self._count((name, value), "contributions")

    def add_request(self, request: Request) -> None:
        require_key((request.vertex, request.target))
        self.requests.append(request._replace(value=copied(request.value)))
        self._count(self.requests[-1], "requests")

    def own_copy(self, totals: Mapping[str, Any]) -> Totals:
        """The totals, for the vertex whose turn it is to do what it likes with."""
        notes = self.notes = self.notes or Notes()
        if notes.totals is None:
            notes.totals = Totals(totals)
        return notes.totals

    def clear(self) -> None:
        """Let go of everything, since sleeping vertices still point here."""
        self.messages, self.contributions, self.requests, self.notes = {}, {}, [], None

    def _count(self, thing: Any, kind: str) -> None:
        self.allowance -= 1
        if self.allowance <= 0:
            self._look_at(thing, kind)

    def _look_at(self, thing: Any, kind: str) -> None:
        notes = self.notes = self.notes or Notes()
        if notes.put is None:
            self.allowance = notes.gauge.next_batch(thing)
            return
        # A traced call has no allowance, so that all that it puts comes here.
        notes.put[kind].append(thing)
        notes.unweighed += 1
        if notes.unweighed == notes.gauge.batch:
            notes.unweighed = 0
            notes.gauge.next_batch(thing)


# The wrapper round a student's compute function, for one worker in one superstep.


class WrappedCompute:
    """Explains the function's errors, and notes what the `watched` vertices do.

    With `crash_after`, the worker dies after so many vertices, and the rest are not called.
    """

    def __init__(
        self,
        function: Any,
        params: Params,
        worker: int,
        watched: Collection[Any],
        log: Log,
        crash_after: int | None,
    ) -> None:
        self._function = bind(function, "compute function", ("vertex", "messages"), params)
        self.worker, self.watched = worker, watched
        self.log, self.crash_after = log, crash_after
        self.calls = 0
        self.outbox: Outbox | None = None  # the one that its vertices have used
        self.states: dict[Any, VertexState] = {}
        self.visits: list[Visit] = []

    def note_states(self, vertices: dict[Any, Any], active: list[Any]) -> None:
        """Note how the watched vertices stand as the superstep begins."""
        mine = in_order([name for name in self.watched if name in vertices])
        awake = set(active) if mine else set()
        self.states = {name: self._state(vertices[name], name not in awake) for name in mine}

    def __call__(self, vertex: Any, messages: list[Any]) -> None:
        if self.calls == self.crash_after:
            return
        self.calls += 1
        self.outbox = outbox = vertex.outbox
        outbox.allowance, outbox.notes = FIRST_BATCH, None
        try:
            if self.states and vertex.id in self.states:
                self._call_and_trace(vertex, messages)
            else:
                result = self._function(vertex, messages)
                if result is not None or type(vertex.edges) is not dict:
                    _check(vertex, result)
        except BaseException as error:
            where = f"In superstep {vertex.superstep}, on vertex {brief(vertex.id)}"
            given = f"with value {brief(vertex.value)} and messages {brief(messages)}."
            raise blame(error, self._function, "compute", f"{where} {given}") from error

    def _call_and_trace(self, vertex: Any, messages: list[Any]) -> None:
        log, notes = self.log, Notes(traced=True)
        inbox = log.keep_all(messages)
        vertex.outbox.allowance, vertex.outbox.notes = 0, notes
        returned = self._function(vertex, messages)
        _check(vertex, returned)
        put = notes.put or {}
        outbox, contributed = (
            [(name, log.keep(value)) for name, value in put.get(kind, ()) if log.budget > 0]
            for kind in ("messages", "contributions")
        )
        before, after = self.states[vertex.id].value, self._state(vertex, vertex.halted)
        requests = [
            each._replace(value=log.keep(each.value))
            for each in put.get("requests", ())
            if log.budget > 0
        ]
        self.visits.append(
            Visit(
                vertex.id, inbox, before, outbox, after, contributed, requests, sample(returned)[0]
            )
        )

    def _state(self, vertex: Any, halted: bool) -> VertexState:
        edges = {t: snapshot(weight) for t, weight in vertex.edges.items() if t in self.watched}
        self.log.size += len(edges) / 10
        return VertexState(self.worker, self.log.keep(vertex.value), edges, halted)


def _check(vertex: Any, result: Any) -> None:
    if type(result) is GeneratorType:
        problem = "A compute function does not yield. Use vertex.send(to, message)."
        raise Misuse(Code.BAD_RESULT, problem)
    if type(vertex.edges) is not dict:  # a list of names will do, as it does in a graph
        vertex.edges = as_edges(vertex.id, vertex.edges)
