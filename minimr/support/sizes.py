"""How large a value is, and the limit on what one call of a function may emit."""

import sys
from collections import deque
from collections.abc import Iterator, Mapping, Set
from itertools import chain
from typing import Any

from minimr.support.copies import ATOMS
from minimr.support.errors import Code, Misuse

MOST_EMITTED = 5_000_000  # pairs or messages in one call
MOST_BYTES = 800_000_000
FIRST_BATCH = 50  # nearly every call emits fewer than this, and is never weighed

_LARGEST_BATCH = 10_000
_BYTES_IN_A_BATCH = 10_000_000


def contents(value: Any) -> Iterator[Any]:
    """The value, and then everything inside it. What is in it twice is entered once."""
    entered, waiting = set(), [iter([value])]
    while waiting:
        for item in waiting.pop():
            yield item
            if type(item) not in ATOMS and id(item) not in entered:
                entered.add(id(item))
                waiting.append(_inside(item))


def _inside(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping):
        return iter(value.values())
    if isinstance(value, list | tuple | Set | deque):
        return iter(value)
    if hasattr(value, "__dict__") and not callable(value):
        return iter([vars(value)])
    return chain()


class Gauge:
    """Stops a call that emits without end, before it has filled the memory.

    The call emits in batches. The last thing in each is weighed, and stands for the others.
    """

    def __init__(self) -> None:
        self.count, self.bytes, self.batch = 0, 0, FIRST_BATCH

    def next_batch(self, last: Any) -> int:
        """Take note of a full batch that ended with `last`. Returns the size of the next."""
        size = sum(map(sys.getsizeof, contents(last)))
        self.count += self.batch
        self.bytes += self.batch * size
        if self.count > MOST_EMITTED or self.bytes > MOST_BYTES:
            raise Misuse(
                Code.ENDLESS_OUTPUT,
                f"It was stopped after emitting {self.count:,} times in one call, about "
                f"{self.bytes / 1e6:,.0f} MB. Is this line in a loop that never ends?",
            )
        self.batch = max(1, min(2 * self.batch, _LARGEST_BATCH, _BYTES_IN_A_BATCH // size))
        return self.batch
