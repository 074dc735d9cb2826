"""Aggregators, and folding many values into one with a function of two."""

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from types import GeneratorType
from typing import Any

from minimr.runtime.errors import Code, InputError, Misuse, blame, brief
from minimr.runtime.values import copied
from minimr.runtime.vocabulary import Function


def fold(combine: Function, values: list[Any], name: Any, role: str = "combiner") -> Any:
    """The values combined two at a time, on their way to the vertex or aggregator `name`."""
    if len(values) == 1:
        return values[0]
    try:
        result = reduce(pairwise(combine), values)
        if type(result) is GeneratorType or (result is None and values[0] is not None):
            did = "gave None" if result is None else "yields"
            problem = f"It {did}. It has to `return` the one value that replaces two."
            raise Misuse(Code.BAD_RESULT, problem)
        return copied(result)
    except BaseException as error:
        context = f"While combining {brief(values)} for {brief(name)}, two at a time."
        raise blame(error, combine, role, context) from error


def pairwise(function: Function) -> Function:
    """`function` as one of two values. The built-ins `sum`, `any` and `all` take a list."""
    if function is sum:
        return operator.add
    return {any: _either, all: _both}[function] if function in (any, all) else function


def _either(a: Any, b: Any) -> bool:
    return bool(a or b)


def _both(a: Any, b: Any) -> bool:
    return bool(a and b)


@dataclass(frozen=True)
class Aggregator:
    """A value that all vertices feed in one superstep and can all read in the next.

    `combine(a, b)` merges two contributions. The total starts from `initial` in every
    superstep, or if `persistent` only in the first.
    """

    combine: Function
    initial: Any = None
    persistent: bool = False

    def __post_init__(self) -> None:
        if self.initial is None and self.combine in (sum, any, all):
            object.__setattr__(self, "initial", self.combine(()))

    def total(self, name: str, values: list[Any], start: Any = None) -> Any:
        """The values combined, after `start` if there is one. With neither, None."""
        values = values if start is None else [copied(start), *values]
        return fold(self.combine, values, name, "aggregator") if values else None


def declared(aggregators: Any) -> dict[str, Aggregator]:
    """The aggregators, with an `Aggregator` in place of each bare function."""
    if not isinstance(aggregators or {}, Mapping):
        raise InputError('aggregators is a dict of names, such as {"total": sum}.')
    result = {}
    for name, given in (aggregators or {}).items():
        if not (isinstance(given, Aggregator) or callable(given)):
            raise InputError(
                "An aggregator is sum, min, max, any, all, a function of two values or an "
                f"Aggregator, not {brief(given)}."
            )
        result[name] = given if isinstance(given, Aggregator) else Aggregator(given)
    return result


def undeclared(name: Any) -> Misuse:
    return Misuse(
        Code.BAD_AGGREGATOR,
        f"There is no aggregator called {name!r}. Declare it first: "
        f"Pregel(compute, aggregators={{{name!r}: sum}}).",
    )


class Totals(Mapping[str, Any]):
    """One vertex's view of the aggregators' totals. Each is copied when it is first read."""

    def __init__(self, totals: Mapping[str, Any]) -> None:
        self._totals = totals
        self._copies: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._copies:
            if name not in self._totals:
                raise undeclared(name)
            self._copies[name] = copied(self._totals[name])
        return self._copies[name]

    def __setitem__(self, name: str, value: Any) -> None:
        problem = f"A vertex cannot set a total. Contribute to it: vertex.aggregate({name!r}, ...)."
        raise Misuse(Code.BAD_AGGREGATOR, problem)

    def __contains__(self, name: object) -> bool:
        return name in self._totals

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def __iter__(self) -> Iterator[str]:
        return iter(self._totals)

    def __len__(self) -> int:
        return len(self._totals)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
