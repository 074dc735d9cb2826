"""Giving a function, by name, those of a run's params that it asks for."""

import inspect
from collections.abc import Mapping
from functools import partial
from types import FunctionType
from typing import Any, NamedTuple

from minimr.runtime.errors import Code, InputError, Misuse, blame, brief
from minimr.runtime.values import snapshot
from minimr.runtime.vocabulary import Function, Params


class _Takes(NamedTuple):
    """What a function takes, after some positional arguments."""

    names: list[str]  # of all its parameters
    has_room: bool  # for those arguments
    named: dict[str, bool]  # whether each of its further parameters is required
    takes_any: bool  # other name too


_known: dict[Any, _Takes] = {}  # every task of every round asks again


def checked_params(params: Any) -> dict[str, Any]:
    if params is not None and not isinstance(params, Mapping):
        raise InputError(
            f'params must be a dict, such as {{"damping": 0.85}}, not {brief(params)}.'
        )
    return dict(params or {})


def wanted_params(function: Function, arguments: int, params: Params) -> dict[str, Any]:
    """Those of the params that the function takes, after so many positional arguments."""
    takes = _takes(function, arguments)
    if takes.takes_any:
        filled = set(takes.names[:arguments]) - takes.named.keys()
        return {name: value for name, value in params.items() if name not in filled}
    return {name: params[name] for name in takes.named if name in params}


def named_params(function: Function, arguments: int) -> set[str]:
    """The params that a function names after so many arguments, or that a class's methods do."""
    if not (inspect.isclass(function) or hasattr(function, "cleanup")):
        return set(_takes(function, arguments).named)
    own = function if inspect.isclass(function) else type(function)
    methods = {"__init__": 1, "__call__": 1 + arguments, "cleanup": 1}
    written = [(getattr(own, name, None), count) for name, count in methods.items()]
    return {
        name
        for method, count in written
        if isinstance(method, FunctionType)
        for name in _takes(method, count).named
    }


def second_parameter(function: Function) -> str:
    """What a reducer calls its values, or "" if it has no name for them."""
    return "".join(_takes(function, 2).names[1:2])


def asks_for(function: Any, params: Params) -> bool:
    """Whether a mapper or reducer, which may be a class, would be given any of the params."""
    if not callable(function):
        return False
    return bool(named_params(function, 2) & params.keys() or wanted_params(function, 2, params))


def bind(function: Function, role: str, takes: tuple[str, ...], params: Params) -> Function:
    """The function, with copies of the params that it asks for after the arguments it `takes`.

    They are copies as they would be on another machine, so that tasks cannot talk through them.
    """
    if not callable(function):
        raise InputError(
            f"The {role} must be a function, not {brief(function)}. "
            "Pass its name alone, without brackets after it."
        )
    found = _takes(function, len(takes))
    first, *rest = [*found.names, ""]
    if first == "self" and len(rest) > len(takes):
        problem = Misuse(Code.BAD_SIGNATURE, f"Remove `self`: this {role} is not in a class.")
        raise blame(problem, function, role, f"It takes just ({', '.join(takes)}).")
    if not found.has_room:
        number = "two arguments" if len(takes) == 2 else f"{len(takes)} arguments"
        problem = Misuse(Code.BAD_SIGNATURE, f"A {role} takes {number}: ({', '.join(takes)}).")
        raise blame(problem, function, role, f"This one takes {_signature(function)}.")
    for name, required in found.named.items():
        if required and name not in params:
            problem = Misuse(
                Code.BAD_SIGNATURE, f"The {role} asks for {name!r}, but the run has no such param."
            )
            advice = f"Pass params={{{name!r}: ...}}. Given: {', '.join(params) or 'none'}."
            raise blame(problem, function, role, advice)
    wanted = wanted_params(function, len(takes), params)
    copies = {name: snapshot(value) for name, value in wanted.items()}
    return partial(function, **copies) if copies else function


def _takes(function: Function, arguments: int) -> _Takes:
    if type(function) is not FunctionType or vars(function):  # it may wrap another function
        return _inspected(function, arguments)
    optional = len(function.__defaults__ or ()), *(function.__kwdefaults__ or ())
    code = function.__code__
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    key = code.co_varnames, counts, code.co_flags, optional, arguments
    if key not in _known:
        _known[key] = _inspected(function, arguments)
    return _known[key]


def _inspected(function: Function, arguments: int) -> _Takes:
    signature, named, takes_any = _signature(function), {}, False
    for position, parameter in enumerate(signature.parameters.values()):
        if parameter.kind is parameter.VAR_KEYWORD:
            takes_any = True
        elif parameter.kind is parameter.KEYWORD_ONLY or (
            parameter.kind is parameter.POSITIONAL_OR_KEYWORD and position >= arguments
        ):
            named[parameter.name] = parameter.default is parameter.empty
    try:
        signature.bind_partial(*range(arguments))
    except TypeError:
        return _Takes(list(signature.parameters), False, named, takes_any)
    return _Takes(list(signature.parameters), True, named, takes_any)


def _signature(function: Function) -> inspect.Signature:
    try:
        return inspect.signature(function)
    except ValueError:  # built-ins such as min have none
        return inspect.signature(lambda *arguments: None)
