"""The lessons' instant checks, and a way to show an error that was made on purpose."""

import dis
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pprint import pformat
from textwrap import fill
from types import FunctionType
from typing import Any, Literal

from minimr.support.compare import same
from minimr.support.errors import MinimrError
from minimr.support.templates import render

Status = Literal["unanswered", "wrong", "right"]

_LOOKS: dict[Status, tuple[str, str]] = {
    "unanswered": ("○ Not answered yet. Replace the ... above, then run both cells.", "#888888"),
    "wrong": ("✗ Not yet.", "#d55e00"),
    "right": ("✓ Right.", "#009e73"),
}
_WIDTH = 88
_LONGEST = 1_500  # characters shown of any one value


@dataclass(frozen=True, repr=False)
class Verdict:
    """What a check found. It shows itself as a cell's last line."""

    status: Status
    details: tuple[tuple[str, str], ...] = ()  # (label, text)

    def __repr__(self) -> str:
        rows = (f"{label:<9}" + text.replace("\n", "\n" + " " * 9) for label, text in self.details)
        return "\n".join([_LOOKS[self.status][0], *rows])

    def _repr_html_(self) -> str:
        heading, colour = _LOOKS[self.status]
        details = repr(self).partition("\n")[2]
        return render(
            "minimr.views", "verdict.html.j2", heading=heading, colour=colour, details=details
        )


def check(
    answer: Any, cases: Iterable[tuple[Any, Any]], using: Callable[[Any], Any] | None = None
) -> Verdict:
    """The verdict on the first (input, expected) case that fails, or else a tick.

    Each input goes to `using`, which puts the answer to work, or else to the answer itself.
    An answer made of several functions is a tuple of them.

    >>> check(abs, [(-2, 2), (3, -3)])
    ✗ Not yet.
    input    3
    expected -3
    got      3
    """
    if _is_blank(answer):
        return Verdict("unanswered")
    for given, expected in cases:
        try:
            got = (using or answer)(deepcopy(given))
            if same(got, expected, relative=1e-9, absolute=1e-6):
                continue
            outcome = "got", _shown(got)
        except Exception as error:
            outcome = "error", _described(error)
        return Verdict("wrong", (("input", _shown(given)), ("expected", _shown(expected)), outcome))
    return Verdict("right")


def check_value(answer: Any, expected: Any, within: float = 1e-6) -> Verdict:
    """The verdict on an answer that was worked out by hand.

    >>> check_value(0.33, 1 / 3, within=0.01)
    ✓ Right.
    """
    if _is_blank(answer):
        return Verdict("unanswered")
    if same(answer, expected, relative=1e-9, absolute=within):
        return Verdict("right")
    return Verdict("wrong", (("expected", _shown(expected)), ("got", _shown(answer))))


@contextmanager
def expect_error(kind: type[Exception] = MinimrError) -> Iterator[None]:
    """Print an error of this kind and carry on, so that Run All does. Any other is raised.

    >>> with expect_error(KeyError):
    ...     {}["page"]
    It failed, as planned.
    <BLANKLINE>
    KeyError: 'page'
    """
    try:
        yield
    except kind as error:
        print(f"It failed, as planned.\n\n{_described(error)}")
    else:
        print("No error this time.")


def _is_blank(answer: Any) -> bool:
    """Whether this is `...`, a function that does nothing, or a tuple or list with one in it."""
    if isinstance(answer, tuple | list):
        return any(map(_is_blank, answer))
    if isinstance(answer, FunctionType):
        idle = {"RESUME", "NOP", "RETURN_VALUE"}
        return all(
            step.opname in idle or (step.opname.endswith("_CONST") and step.argval is None)
            for step in dis.get_instructions(answer)
        )
    return answer is ...


def _shown(value: Any) -> str:
    return _cut(pformat(value, width=_WIDTH, compact=True, sort_dicts=False))


def _described(error: Exception) -> str:
    lines = _cut(f"{type(error).__name__}: {error}").splitlines()
    # Left to itself, JupyterLab breaks a long line in the middle of a word.
    return "\n".join(fill(line, _WIDTH, break_on_hyphens=False) for line in lines)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + " …"
