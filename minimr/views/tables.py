"""Plain HTML for wherever widgets cannot run: GitHub, an export, an untrusted notebook."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass

from minimr.support.templates import render

ROWS = 30


@dataclass(frozen=True)
class Table:
    """A titled table. It shows its first rows, and says how many more of the `total` there are."""

    title: str
    heads: Sequence[str]
    rows: Sequence[Sequence[object]]
    total: int = 0

    @property
    def shown(self) -> Sequence[Sequence[object]]:
        return self.rows[:ROWS]

    @property
    def left_out(self) -> int:
        return max(self.total, len(self.rows)) - len(self.shown)


@dataclass(frozen=True)
class Image:
    svg: str
    about: str

    @property
    def source(self) -> str:
        return f"data:image/svg+xml;base64,{b64encode(self.svg.encode()).decode()}"


def fallback(
    note: str = "", tables: Sequence[Table] = (), image: Image | None = None, error: str = ""
) -> str:
    """An error, a note, and then the image and the tables side by side."""
    return render(
        "minimr.views", "fallback.html.j2", note=note, tables=tables, image=image, error=error
    )
