"""Whether two values are the same, up to rounding."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any


def same(a: Any, b: Any, relative: float = 1e-6, absolute: float = 1e-9) -> bool:
    """Equality, except that numbers may differ by rounding and a list may stand for a tuple.

    >>> same((0.1 + 0.2, ["a"]), [0.3, ("a",)]), same(float("nan"), 1.0)
    (True, False)
    """
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        pairs = zip(a, b, strict=False)
        return len(a) == len(b) and all(same(x, y, relative, absolute) for x, y in pairs)
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return a.keys() == b.keys() and all(same(a[k], b[k], relative, absolute) for k in a)
    if isinstance(a, Real) and isinstance(b, Real):
        return bool(a == b) or _close(a, b, relative, absolute)
    return (a == b) is True


def _close(a: Any, b: Any, relative: float, absolute: float) -> bool:
    if max(abs(a), abs(b)) > 1e300:
        return False
    exact = isinstance(a, Integral) and isinstance(b, Integral)
    return math.isclose(a, b, rel_tol=0 if exact else relative, abs_tol=absolute)
