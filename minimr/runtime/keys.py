"""Where a key goes, and in what order keys are seen."""

import dataclasses
import datetime
import enum
import numbers
from collections.abc import Collection
from typing import Any

from minimr.runtime.errors import InputError, brief


def partition(key: Any, reducers: int) -> int:
    """The number of the reducer that gets `key`. For text it is the one that Hadoop picks.

    >>> partition("baidu", 3)
    2
    """
    if reducers < 1:
        raise InputError(f"reducers must be 1 or more, not {reducers}.")
    return _hashes[key] % reducers


class _Hashes(dict[Any, int]):
    """The hashes worked out lately. An iterated job asks about the same keys in every round."""

    def __missing__(self, key: Any) -> int:
        if len(self) > 1 << 18:
            self.clear()
        self[key] = result = _hash(key)
        return result


_hashes = _Hashes()


def stable_hash(key: Any) -> int:
    """A 31-bit hash that is the same in every process. Python's own, for text, is not."""
    return _hashes[key]


def _hash(key: Any) -> int:
    h = 1
    if isinstance(key, str | bytes):
        data = key.encode("utf-8", "surrogatepass") if isinstance(key, str) else key
        for byte in data:
            h = (31 * h + (byte - 256 if byte > 127 else byte)) & 0xFFFFFFFF  # Java's are signed
    elif isinstance(key, numbers.Number) and key == key and not isinstance(key, complex):
        h = hash(key)  # the same in every process, and the same for 1, 1.0 and True
    elif isinstance(key, frozenset):
        h = sum(map(stable_hash, key))
    else:
        for part in _parts(key):
            h = 31 * h + stable_hash(part)
    return h & 0x7FFFFFFF


def in_order(keys: Collection[Any]) -> list[Any]:
    """The keys sorted, even if they are of several types.

    >>> in_order(["b", 10, ("a", 1), None, 2])
    [None, 2, 10, 'b', ('a', 1)]
    """
    kinds = set(map(type, keys))
    return sorted(keys) if kinds <= {str} or kinds <= {int, float} else sorted(keys, key=sort_key)


def sort_key(key: Any) -> tuple[int, Any]:
    """Something that compares with the `sort_key` of any other key."""
    if isinstance(key, str):
        return 2, key  # the order of code points is the order of Hadoop's UTF-8 bytes
    if isinstance(key, numbers.Number):
        return 1, key
    if isinstance(key, bytes):
        return 3, key
    if isinstance(key, frozenset):
        return 5, sorted(map(sort_key, key))
    return 0 if key is None else 4, [sort_key(part) for part in _parts(key)]


def _parts(key: Any) -> tuple[Any, ...]:
    if isinstance(key, tuple):
        return key
    if key is None:
        return ()
    if isinstance(key, enum.Enum):
        return (key.name,)
    if isinstance(key, datetime.datetime) and key.tzinfo:
        return (key.timestamp(),)
    if isinstance(key, datetime.date):
        return (key.isoformat(),)
    if dataclasses.is_dataclass(key):
        return tuple(getattr(key, f.name) for f in dataclasses.fields(key) if f.compare)
    if getattr(key, "shape", None) == () and key == key:  # NumPy's bool is no Number
        return (key.item(),)
    raise InputError(
        f"{brief(key)} cannot be a key, because two machines could not agree on where it goes. "
        "Use text, a real number other than nan, or a tuple of those."
    )
