"""Counters: the student's own, and the names of the ones that every job has."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

Counters = Counter[str]

MAP_INPUT = "map input records"
MAP_OUTPUT = "map output records"
COMBINE_INPUT = "combine input records"
COMBINE_OUTPUT = "combine output records"
REDUCE_GROUPS = "reduce input groups"
REDUCE_INPUT = "reduce input records"
REDUCE_OUTPUT = "reduce output records"
BYTES_READ = "bytes read"
BYTES_WRITTEN = "bytes written"
BUILT_IN = frozenset(
    {
        MAP_INPUT,
        MAP_OUTPUT,
        COMBINE_INPUT,
        COMBINE_OUTPUT,
        REDUCE_GROUPS,
        REDUCE_INPUT,
        REDUCE_OUTPUT,
    }
)

_current: ContextVar[dict[str, Any]] = ContextVar("counters")


def increment(name: str, amount: float = 1) -> None:
    """Add `amount` to the job's counter called `name`.

    Outside a run it does nothing, so a function that counts can still be tried by hand.

    >>> from minimr import Job
    >>> def mapper(page, links):
    ...     increment("links", len(links))
    ...     yield page, links
    >>> Job(mapper).run([("a", ["b", "c"]), ("b", ["a"])]).counters["links"]
    3
    """
    counters = _current.get(None)
    if counters is not None:
        counters[name] = counters.get(name, 0) + amount


@contextmanager
def counting() -> Iterator[dict[str, Any]]:
    """The counters of one task attempt, which `increment` feeds inside the block."""
    counters: dict[str, Any] = {}
    token = _current.set(counters)
    try:
        yield counters
    finally:
        _current.reset(token)


def added_up(each: Iterable[Mapping[str, Any]]) -> Counters:
    total: Counters = Counter()
    for counters in each:
        total.update(counters)
    return total
