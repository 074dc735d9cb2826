"""The licences of all that the site gives out."""

import json
import re
import sysconfig
import zipfile
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

from autograder.pyodide import VERSION

_LICENCE = re.compile(r"(?i)\.dist-info/.*(licen[cs]e|copying|notice)[^/]*$")
_PYODIDE = f"""\
Pyodide {VERSION} is under the Mozilla Public License 2.0, whose text is below, under micropip.
Its source is that version of the project pyodide/pyodide on GitHub; its two .mjs files are named
.js here. It holds CPython, and is built with Emscripten, which is under the MIT licence."""


def notices(site: Path) -> str:
    sections = [("Pyodide", _PYODIDE), *_of_python(), *_of_wheels(site), *_of_scripts(site)]
    return "".join(f"===== {title}\n\n{text}\n\n" for title, text in dict(sections).items())


def _of_python() -> Iterator[tuple[str, str]]:
    library = Path(sysconfig.get_path("stdlib"))
    for file in (library / "LICENSE.txt", library.parent / "LICENSE.txt"):  # Windows has the second
        if file.exists():
            yield "CPython, and its manual", file.read_text("utf-8")
    for name in (
        "jupyterlite-core",
        "jupyterlite-pyodide-kernel",
        "jupyterlab",
        "jupyterlab-widgets",
    ):
        for each in distribution(name).files or []:
            if _LICENCE.search(each.as_posix()):
                yield name, each.read_text("utf-8")


def _of_wheels(site: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(site.rglob("*.whl")):
        with zipfile.ZipFile(path) as zipped:
            for name in filter(_LICENCE.search, zipped.namelist()):
                yield name, zipped.read(name).decode(errors="replace")


def _of_scripts(site: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(site.rglob("third-party-licenses.json")):
        for each in json.loads(path.read_bytes())["packages"]:
            yield (
                f"{each['name']} {each['versionInfo']}",
                each["extractedText"] or each["licenseId"],
            )
