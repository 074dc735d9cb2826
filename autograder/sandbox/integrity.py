"""Noticing that a student's functions have changed the code that counts their traffic."""

from functools import cache
from importlib import import_module
from typing import Any

_COUNTING = (
    "autograder.sandbox.answer",
    "autograder.sandbox.bundle",
    "autograder.sandbox.codec",
    "autograder.sandbox.job_tasks",
    "autograder.sandbox.vertex_tasks",
    "minimr.mapreduce",
    "minimr.pregel",
    "minimr.runners.tasks",
    "minimr.runners.workers",
    "minimr.support.trace",
)


def _functions() -> list[Any]:
    """Each function, class and method of those modules, with its code."""
    modules = [import_module(name) for name in _COUNTING]
    found = [thing for module in modules for thing in vars(module).values() if callable(thing)]
    classes = [each for each in found if isinstance(each, type) and each.__module__ in _COUNTING]
    found += [thing for each in classes for thing in vars(each).values() if callable(thing)]
    return [(thing, getattr(thing, "__code__", None)) for thing in found]


@cache
def original_functions() -> list[Any]:
    """Call this before any of a student's code has run."""
    return _functions()


class WasChanged:
    """Whether any of that code has been replaced since the sandbox began."""

    def perform(self) -> bool:
        return _functions() != original_functions()
