"""What the grader may ask of a sandbox, and what it gets back.

A request goes in as a pickle, and is performed there. Its answer comes out as plain data, which is
held to the type that `perform` promises. So the grader never unpickles what a student's code made.
"""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

MOST_MEMORY = 2 << 30  # bytes, for one process
LARGEST_FILE = 64 << 20

Answer = TypeVar("Answer", covariant=True)


class Request(Protocol[Answer]):
    """One thing for a sandbox to do."""

    def perform(self) -> Answer:
        """Do it, inside the sandbox. The return type has to be one that `reader_for` knows."""


@dataclass(frozen=True)
class Limit:
    """The seconds that a request may spend computing, and asleep.

    Waiting for a processor counts as neither, so a busy machine changes nobody's marks.
    """

    computing: float
    asleep: float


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
    FLOOD = "flood"
    SWARM = "swarm"
    DIED = "died"


HALT_TEXTS = {
    Halt.SLOW: "It was still running when its processor time was up, and had to be stopped.",
    Halt.IDLE: "It was still waiting for something when its time was up, and had to be stopped.",
    Halt.FLOOD: "It produced far more data than the input could call for.",
    Halt.SWARM: "It started more processes than it may, or they used more memory than they may.",
    Halt.DIED: "It ended the process that it ran in, or used up that process's memory.",
}


class Failure(NamedTuple):
    """An error, as plain data.

    `kind` is the name of the exception's class, or a `Halt`. `lacking` names what this machine
    would not give to the code, such as a package or the network.
    Such a failure may be no fault of the student's.
    """

    kind: str
    text: str
    lacking: str = ""
    code: str = ""  # these three are a FunctionError's
    role: str = ""
    function: str = ""

    @property
    def halted(self) -> bool:
        return self.kind in HALT_TEXTS


GARBLED = Failure("garbled", "Its results could not be read.")


@dataclass(frozen=True)
class Reply(Generic[Answer]):
    """A request's answer, or its failure. If `lost`, the process went, with all that it held."""

    answer: Answer | None
    failure: Failure | None = None
    printed: str = ""
    lost: bool = False


class Sandbox(Protocol):
    """A place where students' code runs. It starts when first asked, and again after a loss."""

    def send(self, request: Request[Any], limit: Limit) -> None:
        """Have it begin on the request, and do not wait."""

    def receive(self, request: Request[Answer]) -> Reply[Answer]:
        """Wait for the reply to the request that was sent."""

    def stop(self) -> None:
        """End it, and every process that it started."""
