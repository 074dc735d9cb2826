"""A sandbox that is a process on this machine: starting it, talking to it, and limiting it."""

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO, Any

import psutil

from autograder.sandbox.protocol import (
    HALT_TEXTS,
    Failure,
    Halt,
    Limit,
    Reply,
    Request,
    Result,
    Workspace,
    halted,
    read_reply,
)
from autograder.sandbox.server import IMPORTING, Settle

# Starting a Python that serves requests, and ending it.

# The same on every run, so that a regrade repeats exactly.
_SETTINGS = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg"}
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "SYSTEMROOT")


@dataclass(frozen=True)
class Process:
    """A running process, which leads a group of its own.

    `finish` ends it and waits for it, and `interrupt` asks it to drop its request. `workspace` is
    one that it has yet to move into. Its limits on time are `slowness` times the usual.
    """

    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    finish: Callable[[], object]
    interrupt: Callable[[], object]
    workspace: Workspace | None
    slowness: float = 1


Launcher = Callable[[Workspace | None], Process]


def new_python(workspace: Workspace | None) -> Process:
    """A freshly started Python. This works on every system."""
    environment = clean_environment() if workspace else os.environ | _SETTINGS
    child = start_python("autograder.sandbox.server", environment, subprocess.PIPE, subprocess.PIPE)
    assert child.stdin and child.stdout

    def finish() -> None:
        kill_group(child.pid)
        child.wait()

    return Process(
        child.pid, child.stdin, child.stdout, finish, partial(interrupt, child.pid), workspace
    )


def interrupt(pid: int) -> None:
    if sys.platform != "win32":  # there the process is ended instead, a moment later
        os.kill(pid, signal.SIGUSR1)


def kill_group(pid: int) -> None:
    """End a process at once, with all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):  # it has ended already
            os.killpg(pid, signal.SIGKILL)


def clean_environment() -> dict[str, str]:
    """Next to nothing of the grader's environment, which may hold secrets."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)])
    usual = {"PATH": path, "LANG": "C.UTF-8", "PYTHONUTF8": "1"}
    offline = {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}  # so that `!pip install` gives up at once
    fonts = {"MPL_IGNORE_SYSTEM_FONTS": "1"}
    return inherited | usual | offline | fonts | _SETTINGS


def start_python(
    module: str, environment: dict[str, str], stdin: int, stdout: int
) -> subprocess.Popen[bytes]:
    code = f"import sys; sys.path[:] = sys.argv[1:]; from {module} import main; main()"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", code, *map(os.path.abspath, sys.path)],
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,
    )


# Holding a sandbox to its limits from outside, where its code cannot interfere.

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
        if time.monotonic() - self.began > self.limit.on_the_clock + grace:
            return Halt.LATE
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
                self.halt = halt
                self.process.interrupt()

    def _members(self) -> list[int]:
        if sys.platform == "win32":
            return [self.pid, *(p.pid for p in psutil.Process(self.pid).children(recursive=True))]
        members = []
        for pid in psutil.pids():
            with suppress(OSError):
                if os.getpgid(pid) == self.pid:
                    members.append(pid)
        return members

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


# A sandbox that is a process on this machine: the grader's end of it.

LARGEST_REPLY = 32 << 20
_TO_START = Limit(60, 60)


class ProcessSandbox:
    """A `Sandbox`. Without a workspace it is a student's own, and works where they do."""

    def __init__(self, workspace: Workspace | None = None, launch: Launcher = new_python) -> None:
        self._workspace, self._launch = workspace, launch
        self._process: Process | None = None
        self._ready = False

    def start(self) -> None:
        """Get the process going, without waiting for it."""
        if not self._process:
            self._process = self._launch(self._workspace)
            self._watch = Watch(self._process)
            self._write(Settle(self._process.workspace), _TO_START)

    def send(self, request: Request[Any], limit: Limit) -> None:
        self.start()
        if not self._ready:
            # No student's code has run yet, so a failure here is ours and must not become a mark.
            if failure := self.receive(Settle(None)).failure:
                self.stop()
                raise OSError(f"Could not start a process to run the code in ({failure.text})")
            self._ready = True
        self._write(request, limit)

    def receive(self, request: Request[Result]) -> Reply[Result]:
        try:
            reply = self._read(request)
        except Exception as error:  # it has gone, or its code has written over the reply
            flooded = isinstance(error, _Flood)
            cause = self._watch.end() or (Halt.FLOOD if flooded else Halt.DIED)
            self.stop()
            return Reply(None, Failure(cause, HALT_TEXTS[cause]), lost=True)
        halt = self._watch.end()
        return halted(reply, halt) if halt else reply

    def stop(self) -> None:
        process, self._process, self._ready = self._process, None, False
        if process:
            self._watch.close()
            process.finish()
            process.replies.close()
            with suppress(OSError):  # a request may be half written
                process.requests.close()

    def _write(self, request: Request[Any], limit: Limit) -> None:
        assert self._process
        self._watch.begin(limit)
        with suppress(OSError):  # a dead process is noticed when its reply is due
            pickle.dump(request, self._process.requests)
            self._process.requests.flush()

    def _read(self, request: Request[Result]) -> Reply[Result]:
        assert self._process
        replies = self._process.replies
        self._watch.await_reply()
        while (header := replies.read(4)) == IMPORTING:
            self._watch.allow_import()
        size = int.from_bytes(header)
        if size > LARGEST_REPLY:
            raise _Flood
        return read_reply(request, replies.read(size))


class _Flood(Exception):
    """A reply that is too long to read."""
