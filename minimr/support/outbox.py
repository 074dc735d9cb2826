"""All that one worker's vertices put out in one superstep, each thing copied as it is put."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from minimr.support.aggregators import Totals, undeclared
from minimr.support.copies import ATOMS, copied
from minimr.support.sizes import FIRST_BATCH, Gauge
from minimr.support.vocabulary import Groups, Pair
from minimr.support.wrappers import require_key


class Change(IntEnum):
    """The kinds of request to change the graph, in the order in which they are applied."""

    REMOVE_EDGE = 0
    REMOVE_VERTEX = 1
    ADD_VERTEX = 2
    ADD_EDGE = 3


class Request(NamedTuple):
    change: Change
    sender: Any
    vertex: Any  # the one that changes; for an edge, its source
    target: Any = None
    value: Any = None  # a new vertex's value, or a new edge's weight


class Turn:
    """What is kept for one call of compute, if it is traced, reads a total or emits a lot."""

    def __init__(self, traced: bool = False) -> None:
        self.sent: list[Pair] | None = [] if traced else None
        self.totals: Totals | None = None
        self.gauge = Gauge()
        self.unweighed = 0


class Outbox:
    """`messages` go by target, and `contributions` by aggregator."""

    __slots__ = ("aggregators", "allowance", "contributions", "messages", "requests", "turn")

    def __init__(self, aggregators: Collection[str]) -> None:
        self.aggregators = aggregators
        self.messages: Groups = defaultdict(list)
        self.contributions: Groups = defaultdict(list)
        self.requests: list[Request] = []
        # The wrapper round compute resets these two before each call.
        self.allowance = FIRST_BATCH  # how many more things it can put before we look at one
        self.turn: Turn | None = None

    def add_message(self, target: Any, message: Any) -> None:
        if type(message) not in ATOMS:
            message = copied(message)
        self.messages[target].append(message)
        self.allowance -= 1
        if self.allowance <= 0:
            self._look_at((target, message), is_message=True)

    def add_contribution(self, name: str, value: Any) -> None:
        if name not in self.aggregators:
            raise undeclared(name)
        self.contributions[name].append(copied(value))
        self._count(value)

    def add_request(self, request: Request) -> None:
        require_key((request.vertex, request.target))
        self.requests.append(request._replace(value=copied(request.value)))
        self._count(request)

    def own_copy(self, totals: Mapping[str, Any]) -> Totals:
        """The totals, for the vertex whose turn it is to do what it likes with."""
        turn = self.turn = self.turn or Turn()
        if turn.totals is None:
            turn.totals = Totals(totals)
        return turn.totals

    def clear(self) -> None:
        """Let go of everything, since sleeping vertices still point here."""
        self.messages, self.contributions, self.requests, self.turn = {}, {}, [], None

    def _count(self, thing: Any) -> None:
        self.allowance -= 1
        if self.allowance <= 0:
            self._look_at(thing, is_message=False)

    def _look_at(self, thing: Any, is_message: bool) -> None:
        turn = self.turn = self.turn or Turn()
        if turn.sent is None:
            self.allowance = turn.gauge.next_batch(thing)
            return
        # A traced call has no allowance, so that each of its messages comes here.
        if is_message:
            turn.sent.append(thing)
        turn.unweighed += 1
        if turn.unweighed == turn.gauge.batch:
            turn.unweighed = 0
            turn.gauge.next_batch(thing)
