"""A fingerprint of some code and data, which is the same in the next process if they are."""

import dis
import hashlib
import secrets
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from minimr.support.blame import is_library
from minimr.support.copies import ATOMS


def fingerprint(*things: Any) -> str:
    """It takes in the globals and helpers that a function uses, but not the files that it reads.

    What cannot be looked into makes it a fingerprint that nothing else has.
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
            return thing.__module__, thing.__qualname__, cells
        defaults = thing.__defaults__, thing.__kwdefaults__
        return (
            thing.__code__,
            defaults,
            cells,
            list(_globals_used(thing.__code__, thing.__globals__)),
        )
    if isinstance(thing, type | ModuleType):
        module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
        if _is_installed(module):
            return thing.__name__
        own = {k: v for k, v in vars(thing).items() if not k.startswith("__") or callable(v)}
        return own, getattr(thing, "__bases__", ())
    if hasattr(thing, "__wrapped__"):  # as by functools.cache
        return thing.__wrapped__
    recipe = thing.__reduce_ex__(2)  # how pickle would make it again
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _globals_used(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield namespace.get(step.argval)
        elif (
            step.opname == "IMPORT_NAME"
            and step.argval.split(".")[0] not in sys.stdlib_module_names
        ):
            raise ValueError("it imports a module as it runs")
        elif isinstance(step.argval, CodeType):
            yield from _globals_used(step.argval, namespace)


def _is_installed(module: ModuleType | None) -> bool:
    file = getattr(module, "__file__", None)
    return is_library(file) if file else getattr(module, "__name__", "") in sys.builtin_module_names
