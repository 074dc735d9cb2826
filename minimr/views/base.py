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
    """`script` is the JavaScript module whose `drawView(parent, data)` draws `data`."""

    script: str
    title: str
    data: Json

    def still(self) -> str:
        """Pictures and tables that need no script."""
        raise NotImplementedError

    def page(self) -> str:
        """A whole web page that fills a projector."""
        return self._rendered("page.html.j2", "projector", title=self.title)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        html = self._rendered("output.html.j2", "output", still=self.still())
        return {"text/html": html, "text/plain": repr(self)}

    def _rendered(self, template: str, setting: str, **values: str) -> str:
        folder = self.script.partition("/")[0]
        data = json.dumps(self.data, separators=(",", ":")).encode()
        return render(
            "minimr.views",
            template,
            style=read("common/common.css") + read(f"{folder}/view.css"),
            script=script(self.script, f"common/{setting}.js"),
            # As base64, no name in the data can be read as markup.
            packed=b64encode(gzip.compress(data, 6, mtime=0)).decode(),
            **values,
        )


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
