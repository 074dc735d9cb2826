"""What comes of running one cell."""

import base64
from typing import NamedTuple

from autograder.sandbox.protocol import Failure

MOST_PRINTED = 10_000  # characters kept of what one cell prints or shows
MOST_DISPLAYS = 20
PICTURES = ("image/png", "image/jpeg")


class Display(NamedTuple):
    """A picture or plain text, which are all that can do no harm in a marker's browser."""

    kind: str
    picture: bytes = b""
    text: str = ""

    def for_a_notebook(self) -> dict[str, str]:
        if self.kind in PICTURES:
            return {self.kind: base64.b64encode(self.picture).decode()}
        return {"text/plain": self.text}


class CellResult(NamedTuple):
    """What came of one cell.

    `complaints` is what it wrote to standard error, but for what the student's own functions
    wrote. `number` is its last line's value, if that is a number. `bound` has the names that it
    gave a new value, and `undefined` those that it used and that had none. `lacking` has the
    packages that a student's cell looked for in vain, even if it caught the error.
    """

    failures: list[Failure]
    printed: str
    complaints: str
    displays: list[Display]
    number: float | None
    bound: list[str]
    undefined: list[str]
    lacking: list[str]


NOTHING = CellResult([], "", "", [], None, [], [], [])
