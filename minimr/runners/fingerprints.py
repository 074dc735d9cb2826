"""A fingerprint of some code and data, which is the same in the next process if they are."""

import builtins
import dis
import hashlib
import secrets
import sys
from collections.abc import Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from minimr.support.blame import is_library
from minimr.support.copies import ATOMS

# Libraries that only calculate. Any other might read a file, the clock or the network.
_CALCULATING = {"builtins", "abc", "copy", "copyreg", "dataclasses", "enum", "typing"}
_CALCULATING |= {"bisect", "collections", "functools", "heapq", "itertools", "operator"}
_CALCULATING |= {"cmath", "fractions", "math", "statistics", "json", "re", "string", "unicodedata"}
_CALCULATING |= {"minimr.mapreduce", "minimr.support.counters", "minimr.support.keys"}
_REACHING_OUT = {"input", "eval", "exec", "globals", "__import__"}  # and `open`, which is io's


def fingerprint(*things: Any) -> str:
    """It takes in the globals and helpers that a function uses.

    Code that might look outside itself, as by opening a file, gets one that nothing else has.
    """
    total = hashlib.sha256()
    try:
        for word in _words(things, {}):
            total.update(ascii(word).encode() + b"\n")
    except (TypeError, ValueError, RecursionError):
        return secrets.token_hex(16)
    return total.hexdigest()[:32]


def _words(thing: Any, entered: dict[int, Any]) -> Iterator[Any]:
    kind = type(thing)
    if kind in ATOMS or thing is ...:
        yield thing
    elif kind in (set, frozenset):
        yield sorted(ascii(list(_words(item, dict(entered)))) for item in thing)
    elif kind in (tuple, list, dict):
        yield kind.__name__, len(thing)
        for item in thing.items() if kind is dict else thing:
            yield from _words(item, entered)
    elif id(thing) in entered:  # as when a function calls itself
        yield list(entered).index(id(thing))
    else:
        entered[id(thing)] = thing
        yield from _words(_makings(thing), entered)


def _makings(thing: Any) -> Any:
    """What an object is made of. A library's function, class or module goes by its name."""
    if isinstance(thing, CodeType):
        arguments = thing.co_argcount, thing.co_kwonlyargcount, thing.co_varnames
        return thing.co_code, thing.co_exceptiontable, thing.co_consts, thing.co_names, arguments
    if isinstance(thing, FunctionType):
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        if is_library(thing.__code__.co_filename):
            return _library_name(thing.__module__, thing.__qualname__), cells, _attributes(thing)
        defaults = thing.__defaults__, thing.__kwdefaults__
        used = list(_globals_used(thing.__code__, thing.__globals__))
        return thing.__code__, defaults, cells, used, *_attributes(thing).items()
    if isinstance(thing, BuiltinFunctionType) and thing.__module__:
        return _library_name(thing.__module__, thing.__name__)
    if isinstance(thing, type | ModuleType):
        module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
        if module and _is_installed(module):
            return _library_name(module.__name__, thing.__name__)
        return _attributes(thing), getattr(thing, "__bases__", ())
    if hasattr(thing, "__wrapped__"):  # as by functools.cache
        return thing.__wrapped__, {
            k: v for k, v in _attributes(thing).items() if k != "cache_parameters"
        }
    recipe = thing.__reduce_ex__(2)  # how pickle would make it again
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _attributes(thing: Any) -> dict[str, Any]:
    """What has been set on a function, a class or a module, such as `mapper.factor`."""
    every = getattr(thing, "__dict__", {}).items()
    return {name: value for name, value in every if not name.startswith("__") or callable(value)}


def _library_name(module: str, name: str) -> str:
    """The name of something from a library, which is all that there is to know if it calculates."""
    public = module.lstrip("_")  # `_heapq` is the part of `heapq` that is written in C
    if public not in _CALCULATING or name in _REACHING_OUT:
        raise ValueError(f"{module}.{name} might look outside the job")
    return f"{public}.{name}"


def _globals_used(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield namespace.get(step.argval, vars(builtins).get(step.argval))
        elif step.opname == "IMPORT_NAME":
            yield _library_name(step.argval, "")
        elif isinstance(step.argval, CodeType):
            yield from _globals_used(step.argval, namespace)


def _is_installed(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    return is_library(file) if file else module.__name__ in sys.builtin_module_names
