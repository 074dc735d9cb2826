"""`minimr-course site`: the lessons and the released assignments as a static JupyterLite site."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterator
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
from jupyter_core.paths import jupyter_path
from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL
from nbformat.v4 import new_markdown_cell

from autograder.course.course import Course
from autograder.kit import kit_files, wheel
from autograder.publish.handout import copy_course, released
from autograder.pyodide import (
    KIT_NEEDS,
    PYODIDE_FILES,
    PYTHON,
    VERSION,
    WHEELS,
    Package,
    installed,
    manual,
    runtime,
)
from minimr.lab import start_page
from minimr.runtime.errors import InputError
from minimr.views.base import script

# The site's Python: Pyodide, a wheel for each package, and the list that it loads them by.

STARTUP = "minimr_startup.py"  # which the kernel runs first

_STARTUP_CODE = '__import__("minimr.runtime.browser").runtime.browser.start(get_ipython())\n'


def write_python(downloads: Path, folder: Path) -> None:
    """Fill the folder. Any other package, such as matplotlib, comes from Pyodide's own site."""
    folder.mkdir(parents=True)
    for name in PYODIDE_FILES | WHEELS:
        shutil.copyfile(downloads / name, folder / name.replace(".mjs", ".js"))
    # Some servers, such as nginx, send .mjs as a kind of file that no browser will run.
    loader = folder / "pyodide.js"
    loader.write_bytes(loader.read_bytes().replace(b"pyodide.asm.mjs", b"pyodide.asm.js"))
    lock = json.loads((folder / "pyodide-lock.json").read_bytes())
    for entry in lock["packages"].values():
        entry["file_name"] = f"{PYODIDE_CDN_URL}/{entry['file_name']}"

    kit = Package("minimr", version("minimr"), KIT_NEEDS, kit_files())
    wheels: dict[Path, list[str]] = {folder / name: [] for name in WHEELS}
    for package in (*installed(KIT_NEEDS), manual()):
        wheels[_write_wheel(package, {}, folder)] = package.needs
    wheels[_write_wheel(kit, {STARTUP: _STARTUP_CODE}, folder)] = kit.needs
    for path, needs in wheels.items():
        entry = _entry(path, needs)
        lock["packages"][entry["name"]] = entry
    (folder / "pyodide-lock.json").write_text(json.dumps(lock))


def _write_wheel(package: Package, more: dict[str, str], folder: Path) -> Path:
    """Its name holds a checksum, so that no browser can go on using an older one."""
    files = {name: path.read_bytes() for name, path in package.files.items()}
    files |= {name: text.encode() for name, text in more.items()}
    data = wheel(package.name, package.version, files, [])
    stem = f"{package.name.replace('-', '_')}-{package.version}"
    path = folder / f"{stem}-0{_fingerprint(data)}-py3-none-any.whl"
    path.write_bytes(data)
    return path


def _fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def _entry(path: Path, needs: list[str]) -> dict[str, Any]:
    name, number, *_ = path.name.split("-")
    with zipfile.ZipFile(path) as zipped:
        tops = {each.partition("/")[0].removesuffix(".py") for each in zipped.namelist()}
    return {
        "name": name.replace("_", "-"),
        "version": number,
        "file_name": path.name,
        "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
        "imports": sorted(filter(str.isidentifier, tops)),
        "depends": needs,
        "install_dir": "site",
        "package_type": "package",
    }


# `minimr-course site`: have JupyterLite build the site, and put it in place.

_MARKER = "minimr-site.json"  # lists what a build made, so that the next replaces only that
_EXTENSIONS = (
    "@jupyterlite/pyodide-kernel-extension",
    "@jupyter-widgets/jupyterlab-manager",
    "anywidget",
)
_PYTHON_SETTINGS = {
    "HOME": "/home/pyodide",
    "PYTHONHASHSEED": "0",  # as in the checker on a desktop
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONSTARTUP": f"/lib/python{PYTHON}/site-packages/{STARTUP}",
}
_LAB_SETTINGS = {
    # A margin that is never reached, since tabs.js keeps both versions and need not ask.
    "@jupyterlab/docmanager-extension:plugin": {
        "autosaveInterval": 3,
        "lastModifiedCheckMargin": 10**15,
    },
    "@jupyterlab/htmlviewer-extension:plugin": {"trustByDefault": True},  # for `write_demo`
}
_FRONT_DOOR = """\
<!doctype html>
<title>MapReduce and Pregel</title>
<meta http-equiv="refresh" content="0; url=lab/index.html{query}">
"""


def build_site(
    course: Course, folder: Path, names: tuple[str, ...] = (), remove: tuple[str, ...] = ()
) -> list[str]:
    """Add the named released assignments to the site, or all of them. Returns all that it has."""
    if folder.is_file() or (_has_files(folder) and not (folder / _MARKER).exists()):
        raise InputError(f"{folder} already exists and is not a site; name a new folder.")
    there = {path.name: path for path in folder.glob("files/assignments/*/")}
    if unknown := sorted(set(remove) - there.keys()):
        raise InputError(f"{folder} has no assignment {unknown[0]} to remove.")
    added = released(course, names) if names or not remove else []
    included = sorted({*there, *added} - set(remove))
    fresh = sorted(set(included).intersection(course.assignments_in("release")))
    with tempfile.TemporaryDirectory(prefix="minimr-site-") as scratch:
        files, built, python = (Path(scratch, each) for each in ("source/files", "built", "python"))
        copy_course(course, files, fresh)
        adaptable = list(files.rglob("*.ipynb"))
        for name in set(included) - set(fresh):  # no longer in release/, so it stays as it was
            shutil.copytree(there[name], files / "assignments" / name)
        for path in adaptable:
            adapt(path, files)
        write_python(runtime(), python)
        _run_jupyterlite(files.parent, built, python)
        shutil.copytree(python, built / "static" / "pyodide")
        (built / "LICENSES.txt").write_text(notices(built), encoding="utf-8")
        (built / ".nojekyll").touch()  # or GitHub Pages would leave some files out
        _open_on_the_start_page(built, start_page(files))
        _add_our_script(built / "lab" / "index.html")
        _put_in_place(built, folder)
    return included


def _has_files(folder: Path) -> bool:
    return any(not path.name.startswith(".") for path in folder.glob("*"))


def _settings(python: Path) -> dict[str, Any]:
    edition = _fingerprint((python / "pyodide-lock.json").read_bytes())  # so no old one is used
    kernel = {
        "pyodideUrl": "./static/pyodide/pyodide.js",
        "loadPyodideOptions": {
            "lockFileURL": f"./static/pyodide/pyodide-lock.json?{edition}",
            "packages": ["minimr"],
            "env": _PYTHON_SETTINGS,
        },
    }
    return {
        "appName": "MapReduce and Pregel",
        "exposeAppInBrowser": True,  # to our own script
        "litePluginSettings": {"@jupyterlite/pyodide-kernel-extension:kernel": kernel},
        "settingsOverrides": _LAB_SETTINGS,
    }


def _run_jupyterlite(source: Path, built: Path, python: Path) -> None:
    places = [Path(each) for each in jupyter_path("labextensions")]
    extensions = [next(p / name for p in places if (p / name).exists()) for name in _EXTENSIONS]
    build = {"federated_extensions": [str(each) for each in extensions], "apps": ["lab"]}
    (source / "jupyter_lite_config.json").write_text(json.dumps({"LiteBuildConfig": build}))
    site = {"jupyter-lite-schema-version": 0, "jupyter-config-data": _settings(python)}
    (source / "jupyter-lite.json").write_text(json.dumps(site))
    command = [sys.executable, "-m", "jupyterlite_core", "build", f"--output-dir={built}"]
    options = ["--ignore-sys-prefix", "--no-sourcemaps", "--no-unused-shared-packages"]
    done = subprocess.run([*command, *options], cwd=source, capture_output=True, errors="replace")
    if done.returncode:
        raise InputError(
            f"JupyterLite could not build the site:\n{(done.stdout + done.stderr)[-2_000:]}"
        )


def _open_on_the_start_page(built: Path, name: str) -> None:
    """JupyterLite reads its settings from the front page too, so that part of it stays."""
    page = (built / "index.html").read_text("utf-8")
    start = page.rindex("<script", 0, page.index('id="jupyter-config-data"'))
    settings = page[start : page.index("</script>", start)] + "</script>\n"
    door = _FRONT_DOOR.format(query=f"?path={quote(name)}" if name else "")
    (built / "index.html").write_text(door + settings, encoding="utf-8")


def _add_our_script(page: Path) -> None:
    """It goes into the page itself, which is the one file that a reload always fetches again."""
    ours = script(str(Path(__file__).parent / "web" / "start.js"))
    text = page.read_text("utf-8")
    text = text.replace("<script", f"<script>(() => {{\n{ours}\n}})();</script>\n<script", 1)
    page.write_text(text, encoding="utf-8")


def _put_in_place(built: Path, folder: Path) -> None:
    """Anything else in the folder, such as `.git` or `CNAME`, is left alone."""
    names = sorted(path.name for path in built.iterdir())
    marker = folder / _MARKER
    earlier = json.loads(marker.read_bytes()) if marker.exists() else []
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".new-") as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        shutil.copytree(built, new)  # first, in case the disk is full
        old.mkdir()
        marker.write_text(json.dumps(names))
        for path in list(folder.iterdir()):
            if path.name in (*earlier, *names):
                path.rename(old / path.name)
        for name in names:
            (new / name).rename(folder / name)


# The changes that a notebook needs for a browser.

NEEDS_PROCESSES = "needs-processes"  # a tag, for a cell that no browser can run

_WHERE_IT_LIVES = """\
> **Your work is saved only in this browser, on this computer.** Clearing its data, or closing a \
private window, erases it. To keep a copy{or_hand_in}, choose **File ▸ Download**. \
For a fresh copy of a notebook, rename yours in the list of files."""
_SKIPPED = """\
*This cell needs real processes, which a browser does not have. It runs when minimr is \
installed on a computer, and the text below says what it shows there.*

```python
{source}
```"""


def adapt(path: Path, files: Path) -> None:
    """Rewrite the site's copy of a notebook, which is among the site's `files`."""
    notebook = nbformat.read(path, 4)
    notebook.metadata.kernelspec = {
        "name": "python",
        "display_name": "Python",
        "language": "python",
    }
    notebook.nbformat_minor = 5  # in which cells have ids
    cells = notebook.cells
    for number, cell in enumerate(cells):
        cell.setdefault("id", f"{number}-{_fingerprint(cell.source.encode())}")
        if NEEDS_PROCESSES in cell.metadata.get("tags", []):
            cells[number] = new_markdown_cell(_SKIPPED.format(source=cell.source), id=cell.id)
    is_assignment = path.is_relative_to(files / "assignments")
    is_start_page = path == files / start_page(files)
    if is_start_page and (links := list(_links_to_assignments(files))):
        cells.insert(0, new_markdown_cell(f"**Assignments:** {', '.join(links)}", id="assignments"))
    if is_assignment or is_start_page:
        banner = _WHERE_IT_LIVES.format(or_hand_in=", or to hand it in" * is_assignment)
        cells.insert(0, new_markdown_cell(banner, id="where-it-lives"))
    given = {_name_of(cell): _fingerprint(cell.source.encode()) for cell in cells}
    notebook.metadata.setdefault("minimr", {})["given"] = given  # for corrections.js
    nbformat.write(notebook, path)


def _name_of(cell: Any) -> str:
    return str(cell.metadata.get("nbgrader", {}).get("grade_id", cell.id))


def _links_to_assignments(files: Path) -> Iterator[str]:
    for path in sorted(files.glob("assignments/*/*.ipynb")):
        yield f"[{path.stem}]({quote(path.relative_to(files).as_posix())})"


# The licences of all that the site gives out.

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
