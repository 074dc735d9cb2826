"""Whether two answers are the same, up to rounding and to what a question lets differ."""

import math
from collections.abc import Iterable
from typing import Any

from minimr.support.vocabulary import Function
from minimr.support.vocabulary import Groups
from minimr.support.vocabulary import Pair


def same(a: Any, b: Any) -> bool:
    """Equality, except that floats may differ by rounding and a list may stand for a tuple.

    >>> same((0.1 + 0.2, ["a"]), [0.3, ("a",)]), same(float("nan"), 1.0)
    (True, False)
    """
    if a == b:
        return True
    if isinstance(a, int | float) and isinstance(b, int | float):
        rounded = isinstance(a, float) or isinstance(b, float)
        finite = max(abs(a), abs(b)) < 1e300
        return rounded and finite and math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-9)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    return False


def by_key(pairs: Iterable[Pair]) -> Groups:
    groups: Groups = {}
    for key, value in pairs:
        try:
            groups.setdefault(key, []).append(value)
        except TypeError:  # a reducer may emit any key, even a list
            groups.setdefault(repr(key), []).append(value)
    return groups


def differing(expected: Iterable[Pair], got: Iterable[Pair], tidy: Function | None) -> list[Any]:
    """The keys whose values differ, in any order, between two outputs."""
    want, have = by_key(expected), by_key(got)
    return [k for k in want | have if not _matched(want.get(k, []), have.get(k, []), tidy)]


def _matched(want: list[Any], have: list[Any], tidy: Function | None) -> bool:
    if tidy:
        want = [tidy(value) for value in want]
        try:
            have = [tidy(value) for value in have]
        except Exception:  # not even the right shape
            return False
    left = list(have)
    for value in want:
        twin = next((n for n, other in enumerate(left) if same(value, other)), None)
        if twin is None:
            return False
        del left[twin]
    return not left
