"""Copies that stand in for the network: what was sent cannot be changed afterwards."""

import copy
from collections.abc import MappingView
from typing import Any

from minimr.support.errors import Code, Misuse, brief

ATOMS = frozenset({str, int, float, bool, bytes, complex, type(None)})  # these cannot change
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
