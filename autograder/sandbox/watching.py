"""Holding a sandbox to its limits from outside, where its code cannot interfere."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from autograder.sandbox.launching import kill_group
from autograder.sandbox.protocol import Halt, Limit

MOST_PROCESSES = 64 + (os.cpu_count() or 1)
MOST_MEMORY = 4 << 30  # bytes, in all of a sandbox's processes together
IMPORT_SECONDS = 0.5  # allowed for each module imported, which may have to be compiled first
MOST_IMPORT_SECONDS = 60.0
_GRACE = 1.0  # seconds past the limit, after which code that was told to stop is killed
_TICK = 0.1


@dataclass
class _Clock:
    """The time that one request has used."""

    limit: Limit
    computing: float = 0.0
    asleep: float = 0.0
    for_imports: float = 0.0
    began: float = field(default_factory=time.monotonic)

    def overrun(self, grace: float = 0.0) -> Halt | None:
        if self.computing > self.limit.computing + self.for_imports + grace:
            return Halt.SLOW
        if self.asleep > self.limit.asleep + grace:
            return Halt.IDLE
        # Some systems do not tell a sleeping process from a running one.
        hopeless = time.monotonic() - self.began > 600 + 20 * self.limit.asleep
        return Halt.IDLE if hopeless else None


class Watch:
    """Watches a process and all that it starts. `halt` says why it stepped in, if it did."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.halt: Halt | None = None
        self._clock: _Clock | None = None
        self._processor_time = 0.0
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def begin(self, limit: Limit) -> None:
        with self._lock:
            self._clock = _Clock(limit)

    def allow_import(self) -> None:
        if clock := self._clock:
            clock.for_imports = min(clock.for_imports + IMPORT_SECONDS, MOST_IMPORT_SECONDS)

    def end(self) -> Halt | None:
        """Stop the clock. Returns why the request was halted, if it was."""
        with self._lock:
            halt, self.halt, self._clock = self.halt, None, None
        return halt

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._closed.wait(_TICK):
            with self._lock, suppress(psutil.Error):  # a process may end while we look at it
                self._look()

    def _look(self) -> None:
        pids = self._members()
        if len(pids) > MOST_PROCESSES:
            return self._kill(Halt.SWARM)
        if psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE:
            return self._kill(Halt.DIED)  # its children would keep the pipes open
        seconds, memory, awake = _usage(pids)
        if memory > MOST_MEMORY:
            return self._kill(Halt.SWARM)

        used = seconds - self._processor_time
        self._processor_time = seconds
        if clock := self._clock:
            # Work on several cores at once counts once, as it would on a clock on the wall.
            clock.computing += max(0.0, min(used, _TICK) if len(pids) > 1 else used)
            clock.asleep += 0.0 if awake else _TICK
            if halt := clock.overrun(_GRACE):
                self._kill(halt)
            elif not self.halt and (halt := clock.overrun()):
                self._interrupt(halt)

    def _members(self) -> list[int]:
        if sys.platform == "win32":
            return [self.pid, *(p.pid for p in psutil.Process(self.pid).children(recursive=True))]
        members = []
        for pid in psutil.pids():
            with suppress(OSError):
                if os.getpgid(pid) == self.pid:
                    members.append(pid)
        return members

    def _interrupt(self, halt: Halt) -> None:
        self.halt = halt
        if sys.platform != "win32":
            os.kill(self.pid, signal.SIGUSR1)

    def _kill(self, halt: Halt) -> None:
        self.halt = self.halt or halt
        kill_group(self.pid)


def _usage(pids: list[int]) -> tuple[float, int, bool]:
    """The processes' seconds of computing so far, their memory, and whether any is awake."""
    seconds, memory, awake = 0.0, 0, False
    for pid in pids:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            seconds += sum(process.cpu_times()[:4])  # with those of its finished children
            awake |= process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
            if len(pids) > 1:  # one alone has a limit of its own
                used = process.memory_full_info()
                memory += getattr(used, "pss", used.uss)
    return seconds, memory, awake
