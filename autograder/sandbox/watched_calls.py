"""Noting what a mapper or reducer emits in each call, and what that says about the traffic."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from autograder.sandbox.answer import opened
from autograder.sandbox.protocol import plain_text
from autograder.wording import at_length
from minimr.runners.shipping import pack
from minimr.support.vocabulary import Pair

MOST_PAIRS = 200  # that are reported of one call


class Call(NamedTuple):
    """One call of a mapper or reducer. Values are given as text."""

    key: Any
    given: str
    emitted: list[tuple[Any, str]]

    @classmethod
    def read(cls, data: Any) -> "Call":
        key, given, emitted = data
        pairs = [(new_key, plain_text(text, 700)) for new_key, text in emitted]
        return cls(key, plain_text(given, 700), pairs)


class Watcher:
    """Stands in a job for a wrapped mapper or reducer, and keeps what each call emits."""

    def __init__(self, explain: bool, weigh_its_object: bool) -> None:
        self.weigh_its_object, self.at_first, self.most_kept = weigh_its_object, 0, 0
        self.function: Any = None
        self.explain = explain
        self.emitted: list[tuple[Any, list[Pair]]] = []  # after the key of each call
        self.at_the_end: list[Pair] = []
        self.calls: list[Call] = []

    def watching(self, function: Any) -> "Watcher":
        self.function = function
        self.at_first = self._weight()
        return self

    def __call__(self, key: Any, given: Any) -> list[Pair]:
        shown = at_length(given) if self.explain else ""
        pairs: list[Pair] = self.function(key, given)
        self.emitted.append((key, pairs))
        self._note(key, shown, pairs)
        if len(self.emitted) < 4 or len(self.emitted) % 20 == 0:
            self.most_kept = max(self.most_kept, self._weight() - self.at_first)
        return pairs

    def _weight(self) -> int:
        if not self.weigh_its_object:
            return 0
        return len(pack([opened().classes, self.function.own], stand_ins=True))

    def cleanup(self) -> list[Pair]:
        self.at_the_end = list(self.function.cleanup())
        if self.at_the_end:
            self._note("cleanup()", "", self.at_the_end)
        return self.at_the_end

    def _note(self, key: Any, given: str, pairs: list[Pair]) -> None:
        if self.explain:
            emitted = [(new_key, at_length(value)) for new_key, value in pairs[:MOST_PAIRS]]
            self.calls.append(Call(key, given, emitted))


class Senders:
    """Which of a map task's records each key heard from.

    What `cleanup` emits comes from no one record. It counts as so many records as its size makes
    likely: all of them, if the key gets two thirds of the split or of all that `cleanup` emitted.
    """

    def __init__(self, mapper: Watcher, split_size: int) -> None:
        self.records: dict[Any, set[int]] = defaultdict(set)
        for number, (_, pairs) in enumerate(mapper.emitted):
            for key, _ in pairs:
                self.records[key].add(number)
        self.late: Counter[Any] = Counter()
        for pair in mapper.at_the_end:
            self.late[pair[0]] += len(opened().seal(pair))
        self.enough = max(1.0, min(self.late.total(), split_size) * 2 / 3)
        self.count = sum(1 for _, pairs in mapper.emitted if pairs or self.late)

    def heard_by(self, keys: Iterable[Any]) -> float:
        direct: set[int] = set()
        late = 0
        for key in keys:
            direct |= self.records[key]
            late += self.late[key]
        return min(self.count, len(direct) + self.count * late / self.enough)
