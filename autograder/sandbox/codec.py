"""Plain data as JSON that keeps tuples, sets, bytes and `inf`. Decoding it runs nobody's code.

>>> decode(encode({("a", 1): {float("inf")}}))
{('a', 1): {inf}}

What a sandbox sends cannot be trusted, so `reader_for` then holds it to the type that was promised.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from decimal import Decimal
from enum import EnumType
from functools import cache
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from minimr.runtime.errors import brief

LONGEST_TEXT = 12_000  # characters

Reader = Callable[[Any], Any]

_AS_IS = frozenset({str, int, float, bool, type(None)})


@dataclass(frozen=True, eq=False)
class Foreign:
    """Stands for an object that is not plain data. It equals nothing."""

    text: str

    def __repr__(self) -> str:
        return str(self.text)


def encode(value: Any) -> bytes:
    return _ENCODER.encode(_tagged(value)).encode()


def decode(data: bytes) -> Any:
    return _DECODER.decode(data.decode())


def _tagged(value: Any) -> Any:
    if type(value) in _AS_IS:
        return value
    if isinstance(value, tuple):
        return {"tuple": _each_tagged(value)}
    if isinstance(value, list):
        return _each_tagged(value)
    if isinstance(value, bytes):
        return {"bytes": value.decode("latin-1")}
    if isinstance(value, dict | Mapping):  # the first is quicker to tell
        return {"dict": [_each_tagged(value), _each_tagged(value.values())]}
    if isinstance(value, Set):
        kind = "frozenset" if isinstance(value, frozenset) else "set"
        return {kind: _each_tagged(value)}
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real | Decimal):
        return float(value)
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        return _tagged(value.tolist())
    return {"foreign": brief(value)}


def _each_tagged(items: Iterable[Any]) -> list[Any]:
    return [item if type(item) in _AS_IS else _tagged(item) for item in items]


_BUILDERS: dict[str, Any] = {
    "bytes": lambda text: text.encode("latin-1"),
    "tuple": tuple,
    "dict": lambda halves: dict(zip(*halves, strict=True)),
    "set": set,
    "frozenset": frozenset,
    "foreign": Foreign,
}


def _untagged(tagged: dict[str, Any]) -> Any:
    ((tag, content),) = tagged.items()
    return _BUILDERS[tag](content)


_ENCODER = json.JSONEncoder(check_circular=False)
_DECODER = json.JSONDecoder(object_hook=_untagged)


@cache
def reader_for(kind: Any) -> Reader:
    """A function that gives decoded data back as that type, and raises if it has another shape.

    >>> reader_for(list[tuple[str, int | None]])([["a", 1], ["b", None]])
    [('a', 1), ('b', None)]
    >>> reader_for(list[int])(["1"])
    Traceback (most recent call last):
    TypeError: expected int
    """
    origin, parts = get_origin(kind), get_args(kind)
    if kind is Any:
        return lambda data: data
    if origin in (UnionType, Union):  # which is always `something | None`
        read = reader_for(parts[0])
        return lambda data: None if data is None else read(data)
    if kind == list[Any]:
        return list
    if origin in (list, frozenset):
        read = reader_for(parts[0])
        return lambda data: origin(map(read, data))
    if origin is dict:
        keys, values = (reader_for(list[part]) for part in parts)  # type: ignore[valid-type]
        return lambda data: dict(zip(keys(data), values(data.values()), strict=True))
    if origin is tuple and parts == (Any, Any):  # a pair, of which there are very many
        return _pair
    if origin is tuple:
        readers = [reader_for(part) for part in parts]
        return lambda data: tuple([read(each) for read, each in zip(readers, data, strict=True)])
    if hasattr(kind, "_fields"):  # a NamedTuple
        read = reader_for(tuple[*get_type_hints(kind).values()])  # type: ignore[misc]
        return lambda data: kind(*read(data))
    if isinstance(kind, EnumType):
        return kind
    return _text if kind is str else _only(kind or NoneType)


def _pair(data: Any) -> tuple[Any, Any]:
    key, value = data
    return key, value


def _only(kind: type) -> Reader:
    allowed = (int, float, bool) if kind is float else kind

    def read(data: Any) -> Any:
        if not isinstance(data, allowed):
            raise TypeError(f"expected {kind.__name__}")
        return data

    return read


def _text(data: Any) -> str:
    """Text that is not too long, and can be written to a file."""
    return str(data)[:LONGEST_TEXT].encode(errors="replace").decode()
