"""Reading the bytes of a sandbox's reply, which are not to be trusted."""

from dataclasses import replace
from functools import cache
from typing import Any, get_type_hints

from autograder.sandbox import codec
from autograder.sandbox.protocol import (
    HALT_TEXTS,
    Answer,
    Failure,
    Halt,
    Reply,
    Request,
)


def read_reply(request: Request[Answer], encoded: bytes) -> Reply[Answer]:
    read = codec.reader_for(tuple[Any, Failure | None, str])
    data, failure, printed = read(codec.decode(encoded))
    answer = None if failure else _answers_reader(type(request))(data)
    return Reply(answer, failure, printed)


@cache
def _answers_reader(kind: Any) -> codec.Reader:
    return codec.reader_for(get_type_hints(kind.perform)["return"])


def halted(reply: Reply[Answer], halt: Halt) -> Reply[Answer]:
    """The reply of code whose time was up, even if it caught the interruption and went on."""
    stopped = reply.failure or Failure(halt, HALT_TEXTS[halt])
    return replace(reply, failure=stopped._replace(kind=halt))
