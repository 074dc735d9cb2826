"""A sandbox that is a process on this machine: the grader's end of it."""

import pickle
from contextlib import suppress
from typing import Any

from autograder.sandbox.launching import Launcher, Process, new_python
from autograder.sandbox.protocol import (
    HALT_TEXTS,
    Answer,
    Failure,
    Halt,
    Limit,
    Reply,
    Request,
    Workspace,
)
from autograder.sandbox.replies import halted, read_reply
from autograder.sandbox.serve import IMPORTING, Settle
from autograder.sandbox.watching import Watch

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

    def receive(self, request: Request[Answer]) -> Reply[Answer]:
        try:
            reply = self._read(request)
        except Exception as error:  # it has gone, or its code has written over the reply
            flooded = isinstance(error, _Flood)
            cause = self._watch.end() or (Halt.FLOOD if flooded else Halt.DIED)
            lacking = self._process.if_it_dies if self._process and cause == Halt.DIED else ""
            self.stop()
            return Reply(None, Failure(cause, HALT_TEXTS[cause], lacking), lost=True)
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

    def _read(self, request: Request[Answer]) -> Reply[Answer]:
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
