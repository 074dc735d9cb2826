"""The wrapper round a student's compute function, for one worker in one superstep."""

from collections.abc import Collection
from types import GeneratorType
from typing import Any

from minimr.support.blame import blame
from minimr.support.copies import snapshot
from minimr.support.errors import Code, Misuse, brief
from minimr.support.graphs import as_edges
from minimr.support.keys import in_order
from minimr.support.outbox import Notes, Outbox
from minimr.support.params import bind
from minimr.support.sizes import FIRST_BATCH
from minimr.support.trace import Log, VertexState, Visit, sample
from minimr.support.vocabulary import Params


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
