"""The far end of a `ProcessSandbox`: a loop that performs requests, with limits on itself."""

import gc
import io
import os
import pickle
import signal
import sys
import threading
from dataclasses import dataclass
from functools import cache
from importlib import import_module, invalidate_caches
from typing import Any, BinaryIO

from autograder.sandbox import codec
from autograder.sandbox.protocol import MOST_MEMORY, Request, TooSlow, Workspace, describe

MOST_PRINTED = 2_000  # characters kept of what one request prints
IMPORTING = bytes(4)  # sent ahead of a reply, once for each module that the request imports


@dataclass(frozen=True)
class Settle:
    """The first request: to take on the limits, and move into the workspace."""

    workspace: Workspace | None

    def perform(self) -> None:
        original_functions()
        if sys.platform == "linux":
            _limit_resources()
        if self.workspace:
            _move_into(self.workspace)


def _limit_resources() -> None:
    import ctypes
    import resource

    ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG: never outlive the parent
    _, most = resource.getrlimit(resource.RLIMIT_AS)
    limit = MOST_MEMORY if most == resource.RLIM_INFINITY else min(MOST_MEMORY, most)
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _move_into(workspace: Workspace) -> None:
    home = workspace.root / ".home"
    home.mkdir(exist_ok=True)
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(home)))
    os.chdir(workspace.start)
    if workspace.confined:
        from autograder.sandbox.landlock import confine

        confine(workspace)


class _Printed(io.TextIOBase):
    """Stands for standard output, and keeps the beginning of what it is given."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.text = ""

    def write(self, text: str) -> int:
        if len(self.text) <= MOST_PRINTED:
            self.text += text[: MOST_PRINTED + 1]
        return len(text)

    def take(self) -> str:
        text, self.text = self.text, ""
        return text if len(text) <= MOST_PRINTED else text[:MOST_PRINTED] + "\n[the rest was cut]\n"


class Server:
    def __init__(self, replies: BinaryIO) -> None:
        self.replies = replies
        self.printed = _Printed()
        self.imported: set[str] = set()
        self.busy = False
        self.home = self._here()

    def answer(self, request: Request[Any]) -> None:
        try:
            self.busy = True
            reply = codec.encode([request.perform(), None, self.printed.take()])
            self.busy = False
        except BaseException as error:
            self.busy = False
            reply = codec.encode([None, describe(error), self.printed.take()])
        if self._here() != self.home:  # the code forked, and this is its child
            os._exit(0)
        self._send(len(reply).to_bytes(4) + reply)

    def interrupt(self, signal_number: int, frame: object) -> None:
        if self.busy:
            raise TooSlow("it was still running when its time was up")

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        """Python calls this before each new import. The grader then allows some more time."""
        if self.busy and name not in self.imported and self._here() == self.home:
            self.imported.add(name)
            self._send(IMPORTING)

    def _send(self, data: bytes) -> None:
        self.replies.write(data)
        self.replies.flush()

    def _here(self) -> tuple[int, int]:
        return os.getpid(), threading.get_ident()


# What nearly every sandbox would import for itself.
_PRELOADED = (
    *("autograder.sandbox.cells", "autograder.inputs", "autograder.checker", "autograder.causes"),
    *("IPython.core.magics", "IPython.core.completer", "IPython.core.completerlib", "bdb"),
    *("IPython.core.application", "IPython.core.logger", "IPython.core.oinspect"),
    *("importlib.readers", "minimr.algorithms"),
)


def preload() -> None:
    """Get this Python ready to be the one from which each sandbox is copied."""
    for module in _PRELOADED:
        import_module(module)
    original_functions()
    invalidate_caches()  # or importlib.metadata would keep a file open
    gc.collect()
    gc.freeze()  # else each copy's collector would touch, and so copy, every page of memory
    gc.set_threshold(20_000)


def main() -> None:
    """Answer requests on standard input until it closes."""
    requests = os.fdopen(os.dup(0), "rb")
    server = Server(os.fdopen(os.dup(1), "wb"))
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(nowhere, descriptor)
    sys.stdout = sys.stderr = server.printed
    sys.meta_path.insert(0, server)
    if sys.platform != "win32":  # there the grader ends the process instead
        signal.signal(signal.SIGUSR1, server.interrupt)
    while requests.peek(1):
        server.answer(pickle.load(requests))


# Noticing that a student's functions have changed the code that counts their traffic.

_COUNTING = (
    "autograder.sandbox.answer",
    "autograder.sandbox.codec",
    "autograder.sandbox.jobs",
    "autograder.sandbox.programs",
    "autograder.sandbox.traffic",
    "minimr.mapreduce",
    "minimr.pregel",
    "minimr.runtime.driver",
    "minimr.runtime.workers",
    "minimr.runtime.trace",
)


def _functions() -> list[Any]:
    """Each function, class and method of those modules, with its code."""
    modules = [import_module(name) for name in _COUNTING]
    found = [thing for module in modules for thing in vars(module).values() if callable(thing)]
    classes = [each for each in found if isinstance(each, type) and each.__module__ in _COUNTING]
    found += [thing for each in classes for thing in vars(each).values() if callable(thing)]
    return [(thing, getattr(thing, "__code__", None)) for thing in found]


@cache
def original_functions() -> list[Any]:
    """Call this before any of a student's code has run."""
    return _functions()


class WasChanged:
    """Whether any of that code has been replaced since the sandbox began."""

    def perform(self) -> bool:
        return _functions() != original_functions()
