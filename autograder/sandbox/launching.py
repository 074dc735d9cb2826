"""Two ways to get a process that serves requests: a new Python, or a copy of a ready one."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from autograder.sandbox.protocol import Workspace

# The same on every run, so that a regrade repeats exactly.
_SETTINGS = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg"}
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "SYSTEMROOT")


@dataclass(frozen=True)
class Process:
    """A running process, which leads a group of its own. `finish` ends it and waits for it."""

    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    finish: Callable[[], object]


Launcher = Callable[[Workspace | None], Process]


def new_python(workspace: Workspace | None) -> Process:
    """A freshly started Python. This works on every system."""
    environment = _clean_environment() if workspace else os.environ | _SETTINGS
    child = _start("autograder.sandbox.serve", environment, subprocess.PIPE, subprocess.PIPE)
    assert child.stdin and child.stdout

    def finish() -> None:
        kill_group(child.pid)
        child.wait()

    return Process(child.pid, child.stdin, child.stdout, finish)


class ForkServer:
    """A Python that has imported what grading needs, and makes copies of itself on request.

    It is never sent a request, so no copy inherits anything of the course or of another student.
    """

    def __init__(self) -> None:
        self._line, theirs = socket.socketpair()
        with theirs:
            module, environment = "autograder.sandbox.fork_server", _clean_environment()
            self._server = _start(module, environment, theirs.fileno(), subprocess.DEVNULL)

    def launch(self, workspace: Workspace | None) -> Process:
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        try:
            pid = self._ask(0, [their_requests, their_replies])
        finally:
            os.close(their_requests)
            os.close(their_replies)
        pipes = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        return Process(pid, *pipes, finish=lambda: self._ask(pid, []))

    def close(self) -> None:
        """End the server, which first ends every copy."""
        self._line.close()
        self._server.wait()

    def _ask(self, pid: int, pipes: list[int]) -> int:
        socket.send_fds(self._line, [pid.to_bytes(4)], pipes)
        answer = self._line.recv(4)
        if not answer:
            raise OSError("the process that starts the sandboxes has ended")
        return int.from_bytes(answer)


def kill_group(pid: int) -> None:
    """End a process at once, with all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):  # it has ended already
            os.killpg(pid, signal.SIGKILL)


def _clean_environment() -> dict[str, str]:
    """Next to nothing of the grader's environment, which may hold secrets."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)])
    usual = {"PATH": path, "LANG": "C.UTF-8", "PYTHONUTF8": "1"}
    offline = {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}  # so that `!pip install` gives up at once
    fonts = {"MPL_IGNORE_SYSTEM_FONTS": "1"}
    return inherited | usual | offline | fonts | _SETTINGS


def _start(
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
