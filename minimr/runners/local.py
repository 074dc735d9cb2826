"""The runner that runs tasks one after another, in this process."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from minimr.support.copies import snapshot
from minimr.support.vocabulary import Output, Part

_ALLOCATIONS = 200_000


class LocalRunner:
    """A `Runner` whose parts are the data itself."""

    def put(self, pieces: list[Any]) -> list[Part]:
        return pieces

    def map(self, task: Callable[..., Output], inputs: dict[int, tuple[Any, ...]]) -> list[Output]:
        return [task(number, *arguments) for number, arguments in inputs.items()]

    def fetch(self, parts: list[Part]) -> list[Any]:
        return parts

    def copy(self, parts: list[Part]) -> list[Part]:
        return [snapshot(part) for part in parts]


@contextmanager
def collecting_less_often() -> Iterator[None]:
    """Keep Python's cycle collector from rescanning the data after every 700 new lists.

    A shuffle makes a list for each key, and none is in a cycle. The scans took a quarter of a run.
    """
    before = gc.get_threshold()
    raised = 0 < before[0] < _ALLOCATIONS
    if raised:
        gc.set_threshold(_ALLOCATIONS)
    try:
        yield
    finally:
        if raised:
            gc.set_threshold(*before)
