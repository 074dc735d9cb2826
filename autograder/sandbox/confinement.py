"""The kinds of sandbox, and the best that this machine has."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from functools import partial

from autograder.sandbox import landlock, wasm
from autograder.sandbox.forks import ForkServer
from autograder.sandbox.process import ProcessSandbox
from autograder.sandbox.protocol import Sandbox, Workspace

NewSandbox = Callable[[Workspace], Sandbox]


class Confinement(StrEnum):
    LANDLOCK = "landlock"
    WASM = "wasm"
    NONE = "none"


def best_confinement() -> Confinement:
    return Confinement.LANDLOCK if landlock.is_available() else Confinement.WASM


@contextmanager
def sandboxes(confinement: Confinement) -> Iterator[NewSandbox]:
    """The quickest way that this system has to make sandboxes of that kind."""
    if confinement == Confinement.WASM:
        yield partial(ProcessSandbox, launch=partial(wasm.launch, wasm.prepared()))
    elif sys.platform == "linux":
        with closing(ForkServer()) as server:
            yield partial(ProcessSandbox, launch=server.launch)
    else:
        yield ProcessSandbox
