"""What all the moving views share. Each is HTML that carries its own data and its own script.

So a view needs no kernel once it is shown: it is saved with the notebook, and works when that is
reopened or exported. Where scripts may not run, as on GitHub, its still version shows.
"""

import gzip
import json
import re
from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import Any

from minimr.views.html import render

Json = dict[str, Any]


class View:
    """`scripts` are JavaScript modules, whose function `entry(parent, data)` draws `data`.

    A view that is `from_start` opens before anything has happened, and hides what is still to come.
    """

    scripts: tuple[str, ...]
    entry = "drawView"
    fills_the_screen = True  # as a page of its own
    title: str
    data: Json
    from_start = False

    def still(self) -> str:
        """Pictures and tables that need no script."""
        raise NotImplementedError

    def whole_data(self) -> Json:
        """The data with anything that takes long to work out."""
        return self.data

    def page(self, from_start: bool) -> str:
        """A whole web page."""
        data = self.whole_data() | {"fromStart": from_start, "link": None}
        return self._rendered("page.html.j2", "projector", data)

    def output(self, data: Json) -> dict[str, str]:
        """What goes in a cell's output."""
        data = data | {"fromStart": self.from_start}
        html = self._rendered("output.html.j2", "output", data, still=self.still())
        words = f"<{self.title}, from the start>" if self.from_start else repr(self)
        return {"text/html": html, "text/plain": words}

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return self.output(self.whole_data())

    def _rendered(self, template: str, setting: str, data: Json, **values: str) -> str:
        styles = [f"{name.partition('/')[0]}/view.css" for name in self.scripts]
        return render(
            "minimr.views",
            template,
            style="".join(map(read, ["common/common.css", *styles])),
            view=self,
            script=script(*self.scripts, f"common/{setting}.js"),
            packed=packed(data),
            **values,
        )


def packed(data: Any) -> str:
    """The data as `unpack.js` reads it. As base64, no name in it can be read as markup."""
    text = json.dumps(data, separators=(",", ":"))
    return b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def kept_positions(length: int, most: int = 2_000) -> list[int]:
    """The iterations or supersteps that a view holds: all of them, or the first ones and the last.

    >>> kept_positions(9, 4)
    [0, 1, 2, 8]
    """
    return list(range(length)) if length <= most else [*range(most - 1), length - 1]


# A view's JavaScript and CSS, as the single texts that a cell's output or a page can hold.

_FOLDER = Path(__file__).resolve().parent / "web"
_IMPORT = re.compile(r'^import \{[^}]*\} from "(\S+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def read(name: str | Path) -> str:
    return (_FOLDER / name).read_text("utf-8")


@cache
def script(*entries: str) -> str:
    """Those modules, after all that they import. No two may share a top-level name."""
    sources: dict[Path, str] = {}

    def include(file: Path) -> None:
        if file not in sources:
            source = read(file)
            for needed in _IMPORT.findall(source):
                include((file.parent / needed).resolve())
            sources[file] = _EXPORT.sub("", _IMPORT.sub("", source))

    for entry in entries:
        include(_FOLDER / entry)
    return "\n".join(sources.values())
