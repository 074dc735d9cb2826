"""What the grader may ask of a sandbox, and what it gets back.

A request goes in as a pickle, and is performed there. Its answer comes out as plain data, which is
held to the type that `perform` promises. So the grader never unpickles what a student's code made.
"""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar, get_type_hints

from autograder.sandbox import codec
from minimr.runtime.errors import FunctionError

MOST_MEMORY = 2 << 30  # bytes, for one process
LARGEST_FILE = 64 << 20

Result = TypeVar("Result", covariant=True)


class Request(Protocol[Result]):
    """One thing for a sandbox to do."""

    def perform(self) -> Result:
        """Do it, inside the sandbox. The return type has to be one that `reader_for` knows."""


@dataclass(frozen=True)
class Limit:
    """The seconds that a request may spend computing, and asleep.

    Waiting for a processor counts as neither, so a busy machine changes nobody's marks. Only
    where grading has a deadline is there a limit `on_the_clock` too.
    """

    computing: float
    asleep: float
    on_the_clock: float = math.inf


@dataclass(frozen=True)
class Workspace:
    """The folders of a sandbox that grades.

    It starts in `start`, which is inside `root`. If it is `confined`, it can write only under
    `root`, and besides that can read only `shared`, the course's `data` folders and the installed
    programs.
    """

    root: Path
    start: Path
    confined: bool
    shared: Path | None = None
    data: tuple[Path, ...] = ()


class Halt(StrEnum):
    """Why a request was ended from outside."""

    SLOW = "slow"
    IDLE = "idle"
    LATE = "late"
    FLOOD = "flood"
    SWARM = "swarm"
    DIED = "died"
    SKIPPED = "skipped"


HALT_TEXTS = {
    Halt.SLOW: "It was still running when its processor time was up, and had to be stopped.",
    Halt.IDLE: "It was still waiting for something when its time was up, and had to be stopped.",
    Halt.LATE: "It had to be stopped, to leave time for grading the rest.",
    Halt.FLOOD: "It produced far more data than the input could call for.",
    Halt.SWARM: "It started more processes than it may, or they used more memory than they may.",
    Halt.DIED: "It ended the process that it ran in, or used up that process's memory.",
    Halt.SKIPPED: "Not run, as too many cells before it did not finish.",
}


class Failure(NamedTuple):
    """An error, as plain data.

    `kind` is the name of the exception's class, or a `Halt`.
    """

    kind: str
    text: str
    code: str = ""  # these three are a FunctionError's
    role: str = ""
    function: str = ""

    @property
    def halted(self) -> bool:
        return self.kind in HALT_TEXTS


GARBLED = Failure("garbled", "Its results could not be read.")
SKIPPED = Failure(Halt.SKIPPED, HALT_TEXTS[Halt.SKIPPED])
TOO_LATE = Failure(Halt.LATE, HALT_TEXTS[Halt.LATE])


@dataclass(frozen=True)
class Reply(Generic[Result]):
    """A request's answer, or its failure. If `lost`, the process went, with all that it held."""

    answer: Result | None
    failure: Failure | None = None
    printed: str = ""
    lost: bool = False


class Sandbox(Protocol):
    """A place where students' code runs. It starts when first asked, and again after a loss."""

    def send(self, request: Request[Any], limit: Limit) -> None:
        """Have it begin on the request, and do not wait."""

    def receive(self, request: Request[Result]) -> Reply[Result]:
        """Wait for the reply to the request that was sent."""

    def stop(self) -> None:
        """End it, and every process that it started."""


# An exception inside a sandbox, turned into a `Failure`.

_LONGEST = 2_500  # characters of an error


class TooSlow(SystemExit):
    """Raised inside code whose time is up. `except Exception` does not stop it."""


def describe(error: BaseException) -> Failure:
    if isinstance(error, FunctionError):
        where = error.role, error.place.function
        return Failure(error.kind, str(error)[:_LONGEST], error.code, *where)
    kind = type(error).__name__
    if isinstance(error, SyntaxError) and error.text:
        return Failure(kind, f"{kind}: {error.msg}, in line {error.lineno}:\n{error.text.rstrip()}")
    return Failure(kind, f"{kind}: {error}".removesuffix(": ")[:_LONGEST])


# Reading the bytes of a sandbox's reply, which are not to be trusted.


def read_reply(request: Request[Result], encoded: bytes) -> Reply[Result]:
    read = codec.reader_for(tuple[Any, Failure | None, str])
    data, failure, printed = read(codec.decode(encoded))
    answer = None if failure else _answers_reader(type(request))(data)
    return Reply(answer, failure, printed)


@cache
def _answers_reader(kind: Any) -> codec.Reader:
    return codec.reader_for(get_type_hints(kind.perform)["return"])


def halted(reply: Reply[Result], halt: Halt) -> Reply[Result]:
    """The reply of code whose time was up, even if it caught the interruption and went on."""
    stopped = reply.failure or Failure(halt, HALT_TEXTS[halt])
    return replace(reply, failure=stopped._replace(kind=halt))
