"""Copying and comparing the values that a student's functions emit."""

import copy
import math
from collections.abc import Mapping, MappingView
from itertools import repeat
from numbers import Integral, Real
from typing import Any

from minimr.runtime.errors import Code, Misuse, brief

# Copies that stand in for the network: what was sent cannot be changed afterwards.

ATOMS = frozenset({str, int, float, bool, bytes, complex, type(None)})  # these cannot change
_SEQUENCES = list, tuple
_only_atoms = ATOMS.issuperset


def copied(value: Any) -> Any:
    """A copy at every depth, as pickling would make, but quicker for plain data."""
    kind = type(value)
    # First the shapes that most values have: a list of names, a tagged value, a number.
    if kind is list:
        for item in value:
            if type(item) is not str and type(item) not in ATOMS:
                break
        else:
            return value.copy()
    elif kind is tuple and len(value) == 2 and type(value[0]) in ATOMS:
        return value if type(value[1]) in ATOMS else (value[0], copied(value[1]))
    if kind in ATOMS:
        return value
    try:
        return _copy(value, {})
    except Misuse:
        raise
    except TypeError as error:
        raise Misuse(
            Code.CANNOT_COPY,
            f"{brief(value)} cannot be sent to another machine ({error}). "
            "If there is a generator in it, make a list of that: `list(...)`.",
        ) from None


def snapshot(value: Any) -> Any:
    """A copy, or the value itself if it is one that has none, such as an open file."""
    try:
        return copied(value)
    except Misuse:
        return value


def _copy(value: Any, seen: dict[int, Any]) -> Any:
    """`seen` has the copies made so far, so that a list which is in the value twice stays one."""
    kind = type(value)
    if kind is tuple:
        return tuple([item if type(item) in ATOMS else _copy(item, seen) for item in value])
    if id(value) in seen:
        return seen[id(value)]
    if kind is list:
        seen[id(value)] = result = value.copy()
        if not _only_atoms(map(type, value)):
            result[:] = [item if type(item) in ATOMS else _copy(item, seen) for item in value]
        return result
    if kind in (dict, set) and _only_atoms(map(type, value)):
        seen[id(value)] = result = value.copy()
        if kind is dict and not _only_atoms(map(type, value.values())):
            result.update({key: _copy(item, seen) for key, item in value.items()})
        return result
    if isinstance(value, MappingView):  # such as links.keys(), which deepcopy refuses
        return [_copy(item, seen) for item in value]  # type: ignore[attr-defined]
    return copy.deepcopy(value, seen)


# Whether two values are the same, up to rounding.


def same(a: Any, b: Any, relative: float = 1e-6, absolute: float = 1e-9) -> bool:
    """Equality, except that numbers may differ by rounding and a list may stand for a tuple.

    >>> same((0.1 + 0.2, ["a"]), [0.3, ("a",)]), same(float("nan"), 1.0)
    (True, False)
    """
    if type(a) is type(b) and type(a) in ATOMS and a == b:
        return True
    if type(a) is type(b) is float:
        return math.isclose(a, b, rel_tol=relative, abs_tol=absolute)
    if isinstance(a, _SEQUENCES) and isinstance(b, _SEQUENCES):
        return len(a) == len(b) and all(map(same, a, b, repeat(relative), repeat(absolute)))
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
