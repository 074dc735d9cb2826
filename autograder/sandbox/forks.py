"""Starting sandboxes quickly, as copies of a Python that is ready. This needs Linux."""

import os
import socket
import subprocess
from functools import partial

from autograder.sandbox import landlock, server
from autograder.sandbox.process import (
    Process,
    clean_environment,
    interrupt,
    kill_group,
    start_python,
)
from autograder.sandbox.protocol import Workspace


class ForkServer:
    """A Python that has imported what grading needs, and makes copies of itself on request.

    It is never sent a request, so no copy inherits anything of the course or of another student.
    """

    def __init__(self) -> None:
        self._line, theirs = socket.socketpair()
        with theirs:
            module, environment = "autograder.sandbox.forks", clean_environment()
            self._server = start_python(module, environment, theirs.fileno(), subprocess.DEVNULL)

    def launch(self, workspace: Workspace | None) -> Process:
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        try:
            pid = self._ask(0, [their_requests, their_replies])
        finally:
            os.close(their_requests)
            os.close(their_replies)
        pipes = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        return Process(pid, *pipes, partial(self._ask, pid, []), partial(interrupt, pid), workspace)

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


# The far end of a `ForkServer`. Sent two pipes, it starts a copy; sent a copy's id, it ends it.


def main() -> None:
    landlock.is_available()  # which imports what confining needs
    server.preload()
    line, copies = socket.socket(fileno=os.dup(0)), set()
    try:
        while True:
            message, pipes, _, _ = socket.recv_fds(line, 4, 2)
            if not message:
                return
            if pipes:
                pid = _start_copy(line, *pipes)
                copies.add(pid)
            else:
                pid = int.from_bytes(message)
                kill_group(pid)
                os.waitpid(pid, 0)
                copies.remove(pid)
            line.sendall(pid.to_bytes(4))
    finally:  # the grader has gone, however that came about
        for pid in copies:
            kill_group(pid)


def _start_copy(line: socket.socket, requests: int, replies: int) -> int:
    pid = os.fork()
    if pid:
        os.setpgid(pid, pid)
    else:
        line.close()
        os.dup2(requests, 0)
        os.dup2(replies, 1)
    os.close(requests)
    os.close(replies)
    if pid:
        return pid
    try:
        server.main()
    finally:
        os._exit(0)
