"""All that one worker's vertices put out in one superstep, each thing copied as it is put."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from minimr.support.aggregators import Totals, undeclared
from minimr.support.copies import ATOMS, copied
from minimr.support.sizes import FIRST_BATCH, Gauge
from minimr.support.vocabulary import Groups, Request
from minimr.support.wrappers import require_key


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
