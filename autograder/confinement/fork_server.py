"""The far end of a `ForkServer`. Sent two pipes, it starts a copy; sent a copy's id, it ends it."""

import gc
import os
import socket
from contextlib import suppress
from importlib import import_module

from autograder.sandbox import serve
from autograder.sandbox.launching import kill_group

# What nearly every copy would import for itself.
_PRELOADED = (
    "autograder.cells.shell",
    "autograder.cells.requests",
    "autograder.sandbox.job_tasks",
    "autograder.sandbox.vertex_tasks",
    "autograder.confinement.semaphores",
    "autograder.confinement.landlock",
    "autograder.inputs",
    "minimr.algorithms",
    "py_landlock",
    "pyseccomp",
)


def main() -> None:
    for module in _PRELOADED:
        with suppress(ImportError, OSError, RuntimeError):  # the copy that needs it will say so
            import_module(module)
    gc.freeze()  # else each copy's collector would touch, and so copy, every page of memory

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
        serve.main()
    finally:
        os._exit(0)
