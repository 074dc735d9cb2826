"""An exception inside a sandbox, turned into a `Failure`."""

import errno
import sys

from autograder.sandbox.protocol import Failure
from minimr.support.errors import FunctionError

_LONGEST = 2_500  # characters of an error
_ONLY_ELSEWHERE = {"google"}  # Colab's own helpers, which no answer depends on
_WHY_MISSING = (
    "which Python in WebAssembly lacks"
    if sys.platform == "emscripten"
    else "which is not installed here"
)
_SHORTAGES = {
    errno.ENOSPC: "more disk space",
    errno.EDQUOT: "more disk space",
    errno.EFBIG: "a larger file than it may write",
    errno.ENOTSUP: "another process, which the sandbox does not have",
    errno.EMFILE: "more open files than it may have",
}
# These have no number of their own, and are known by how their message begins.
_REFUSALS = {
    (RuntimeError, "can't start new thread"): "a thread",
    (RuntimeError, "Cannot stack switch"): "asyncio",
    (OSError, "Not available"): "another process",  # IPython's words, for `x = !command`
}


class TooSlow(SystemExit):
    """Raised inside code whose time is up. `except Exception` does not stop it."""


def describe(error: BaseException) -> Failure:
    if isinstance(error, FunctionError):
        function = error.place.function
        return Failure(
            error.kind, str(error)[:_LONGEST], _lacking(error), error.code, error.role, function
        )
    kind = type(error).__name__
    if isinstance(error, SyntaxError) and error.text:
        return Failure(kind, f"{kind}: {error.msg}, in line {error.lineno}:\n{error.text.rstrip()}")
    return Failure(kind, f"{kind}: {error}".removesuffix(": ")[:_LONGEST], _lacking(error))


def missing_package(module: str) -> str:
    """What is lacking if this module cannot be found."""
    package = module.partition(".")[0]
    return "" if package in _ONLY_ELSEWHERE else f"{package}, {_WHY_MISSING}"


def _lacking(error: BaseException | None) -> str:
    """What the error, or one that led to it, says that this machine would not give."""
    for _ in range(10):
        if isinstance(error, ModuleNotFoundError) and error.name:
            return missing_package(error.name)
        if isinstance(error, PermissionError):
            return f"{error.filename or 'something'}, which the sandbox forbids"
        if type(error).__name__ == "gaierror":
            return "the network, which the sandbox forbids"
        for (kind, words), wanted in _REFUSALS.items():
            if isinstance(error, kind) and str(error).startswith(words):
                return f"{wanted}, which the sandbox does not have"
        if isinstance(error, OSError) and error.errno in _SHORTAGES:
            return _SHORTAGES[error.errno]
        error = error and (error.__cause__ or error.__context__)
    return ""
