"""Holding a sandbox to its limits from outside, where its code cannot interfere."""

import math
import os
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace

import psutil

from autograder.sandbox.launching import Process, kill_group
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
    awaited_since: float = math.inf

    def overrun(self, grace: float = 0.0) -> Halt | None:
        if time.monotonic() < self.awaited_since + _TICK / 2:
            return None  # the grader has not yet read about the imports, which get more time
        if self.computing > self.limit.computing + self.for_imports + grace:
            return Halt.SLOW
        if self.asleep > self.limit.asleep + grace:
            return Halt.IDLE
        # A process may wake just often enough never to be seen asleep.
        hopeless = time.monotonic() - self.began > 600 + 20 * self.limit.asleep
        return Halt.IDLE if hopeless else None


class Watch:
    """Watches a process and all that it starts. `halt` says why it stepped in, if it did."""

    def __init__(self, process: Process) -> None:
        self.process, self.pid = process, process.pid
        self.halt: Halt | None = None
        self._clock: _Clock | None = None
        self._processor_time = 0.0
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def begin(self, limit: Limit) -> None:
        with self._lock:
            self._clock = _Clock(replace(limit, computing=limit.computing * self.process.slowness))

    def await_reply(self) -> None:
        if clock := self._clock:
            clock.awaited_since = time.monotonic()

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
            # Only Linux tells a process that sleeps from one that waits for a processor.
            is_asleep = not awake if sys.platform == "linux" else used <= 0
            clock.asleep += _TICK if is_asleep else 0.0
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
        self.process.interrupt()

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
            memory += _memory(process, shares_some=len(pids) > 1)
    return seconds, memory, awake


def _memory(process: psutil.Process, shares_some: bool) -> int:
    """What forked processes share is counted once, which is slower to find out."""
    if shares_some and sys.platform == "linux":
        return int(process.memory_full_info().pss)
    return int(process.memory_info().rss)
