"""Filling in templates, and the plain tables that stand in for a view where no script can run."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

# Pages and panels, from the files in a package's `templates` folder.


def render(package: str, template: str, **values: Any) -> str:
    """The filled template. Every value is escaped, so that users' text stays text."""
    return str(_environment(package).get_template(template).render(**values))


@cache
def _environment(package: str) -> Any:
    import jinja2  # only now, so that `import minimr` needs nothing but the standard library

    loader = jinja2.PackageLoader(package)
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


# Plain HTML for wherever widgets cannot run: GitHub, an export, an untrusted notebook.

ROWS = 30
_DARK = Path(__file__).with_name("web").joinpath("stills.css").read_text("utf-8")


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
        themed = self.svg.replace("</svg>", f"<style>{_DARK}</style></svg>")
        return f"data:image/svg+xml;base64,{b64encode(themed.encode()).decode()}"


def fallback(
    note: str = "", tables: Sequence[Table] = (), image: Image | None = None, error: str = ""
) -> str:
    """An error, a note, and then the image and the tables side by side."""
    return render(
        "minimr.views", "fallback.html.j2", note=note, tables=tables, image=image, error=error
    )
