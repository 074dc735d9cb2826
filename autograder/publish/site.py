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

import nbformat
from jupyter_core.paths import jupyter_path
from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL
from nbformat.v4 import new_markdown_cell

from autograder.course.course import Course
from autograder.kit import kit_files
from autograder.publish.handout import copy_course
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
from minimr.runtime.errors import InputError

# The site's Python: Pyodide, a wheel for each package, and the list that it loads them by.

STARTUP = "minimr_startup.py"  # which the kernel runs first

_STARTUP_CODE = '__import__("minimr.runtime.browser").runtime.browser.start(get_ipython())\n'
_WHEEL = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write_python(downloads: Path, folder: Path) -> None:
    """Fill the folder. Any other package, such as matplotlib, comes from Pyodide's own site."""
    folder.mkdir(parents=True)
    for name in PYODIDE_FILES | WHEELS:
        shutil.copyfile(downloads / name, folder / name)
    lock = json.loads((folder / "pyodide-lock.json").read_bytes())
    for entry in lock["packages"].values():
        entry["file_name"] = f"{PYODIDE_CDN_URL}/{entry['file_name']}"

    kit = Package("minimr", version("minimr"), KIT_NEEDS, kit_files())
    wheels: dict[Path, list[str]] = {folder / name: [] for name in WHEELS}
    for package in (*installed(KIT_NEEDS), manual()):
        wheels[_write_wheel(package, {}, folder)] = package.needs
    wheels[_write_wheel(kit, {STARTUP: _STARTUP_CODE}, folder)] = kit.needs
    for wheel, needs in wheels.items():
        entry = _entry(wheel, needs)
        lock["packages"][entry["name"]] = entry
    (folder / "pyodide-lock.json").write_text(json.dumps(lock))


def _write_wheel(package: Package, more: dict[str, str], folder: Path) -> Path:
    """Its name holds a checksum, so that no browser can go on using an older one."""
    files = {name: path.read_bytes() for name, path in package.files.items()}
    files |= {name: text.encode() for name, text in more.items()}
    stem = f"{package.name.replace('-', '_')}-{package.version}"
    if not any(name.endswith(".dist-info/METADATA") for name in files):
        about = f"Metadata-Version: 2.1\nName: {package.name}\nVersion: {package.version}\n"
        files[f"{stem}.dist-info/METADATA"] = about.encode()
        files[f"{stem}.dist-info/WHEEL"] = _WHEEL.encode()
    checksum = hashlib.sha256(b"".join(files.values())).hexdigest()[:8]
    path = folder / f"{stem}-0{checksum}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in files.items():
            wheel.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return path


def _entry(wheel: Path, needs: list[str]) -> dict[str, Any]:
    name, number, *_ = wheel.name.split("-")
    with zipfile.ZipFile(wheel) as zipped:
        tops = {each.partition("/")[0].removesuffix(".py") for each in zipped.namelist()}
    return {
        "name": name.replace("_", "-"),
        "version": number,
        "file_name": wheel.name,
        "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest(),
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
_KERNEL = {
    "pyodideUrl": "./static/pyodide/pyodide.mjs",
    "loadPyodideOptions": {"packages": ["minimr"], "env": _PYTHON_SETTINGS},
}
_SITE = {
    "appName": "MapReduce and Pregel",
    "litePluginSettings": {"@jupyterlite/pyodide-kernel-extension:kernel": _KERNEL},
    "settingsOverrides": {"@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 3}},
}
_FRONT_DOOR = """\
<!doctype html>
<title>MapReduce and Pregel</title>
<meta http-equiv="refresh" content="0; url=lab/index.html?path=00-start-here.ipynb">
"""


def build_site(course: Course, folder: Path, names: tuple[str, ...] = ()) -> list[str]:
    """Build or rebuild the site, with the named released assignments or all. Returns the names."""
    if folder.is_file() or (_has_files(folder) and not (folder / _MARKER).exists()):
        raise InputError(f"{folder} already exists and is not a site; name a new folder.")
    with tempfile.TemporaryDirectory(prefix="minimr-site-") as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "built")
        included = copy_course(course, source / "files", names)
        for path in (source / "files").rglob("*.ipynb"):
            adapt(path, is_assignment=path.parent != source / "files")
        downloads = runtime()
        _run_jupyterlite(source, built)
        write_python(downloads, built / "static" / "pyodide")
        (built / "LICENSES.txt").write_text(notices(built), encoding="utf-8")
        (built / ".nojekyll").touch()  # or GitHub Pages would leave some files out
        _open_on_the_start_page(built)
        _put_in_place(built, folder)
    return included


def _has_files(folder: Path) -> bool:
    return any(not path.name.startswith(".") for path in folder.glob("*"))


def _run_jupyterlite(source: Path, built: Path) -> None:
    places = [Path(each) for each in jupyter_path("labextensions")]
    extensions = [next(p / name for p in places if (p / name).exists()) for name in _EXTENSIONS]
    build = {"federated_extensions": [str(each) for each in extensions], "apps": ["lab"]}
    (source / "jupyter_lite_config.json").write_text(json.dumps({"LiteBuildConfig": build}))
    site = {"jupyter-lite-schema-version": 0, "jupyter-config-data": _SITE}
    (source / "jupyter-lite.json").write_text(json.dumps(site))
    command = [sys.executable, "-m", "jupyterlite_core", "build", f"--output-dir={built}"]
    options = ["--ignore-sys-prefix", "--no-sourcemaps", "--no-unused-shared-packages"]
    done = subprocess.run([*command, *options], cwd=source, capture_output=True, errors="replace")
    if done.returncode:
        raise InputError(
            f"JupyterLite could not build the site:\n{(done.stdout + done.stderr)[-2_000:]}"
        )


def _open_on_the_start_page(built: Path) -> None:
    """JupyterLite reads its settings from the front page too, so that part of it stays."""
    page = (built / "index.html").read_text("utf-8")
    start = page.rindex("<script", 0, page.index('id="jupyter-config-data"'))
    settings = page[start : page.index("</script>", start)] + "</script>\n"
    (built / "index.html").write_text(_FRONT_DOOR + settings, encoding="utf-8")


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
<div class="alert alert-block alert-warning">

**Your work is saved only in this browser, on this computer.** Clearing its data, or closing a \
private window, erases it. To keep a copy{or_hand_in}, choose **File ▸ Download**.

Your copy also hides any newer one on the site. To see that, download yours and then delete it here.

</div>"""
_SKIPPED = """\
*This cell needs real processes, which a browser does not have. Read it and go on; it runs when \
minimr is installed on a computer.*

```python
{source}
```"""


def adapt(path: Path, is_assignment: bool) -> None:
    """Rewrite the site's copy of a notebook."""
    notebook = nbformat.read(path, 4)
    notebook.metadata.kernelspec = {
        "name": "python",
        "display_name": "Python",
        "language": "python",
    }
    for number, cell in enumerate(notebook.cells):
        if NEEDS_PROCESSES in cell.metadata.get("tags", []):
            notebook.cells[number] = new_markdown_cell(_SKIPPED.format(source=cell.source))
    if is_assignment or path.name.startswith("00"):
        banner = _WHERE_IT_LIVES.format(or_hand_in=", or to hand it in" * is_assignment)
        notebook.cells.insert(0, new_markdown_cell(banner, id="where-it-lives"))
        notebook.nbformat_minor = max(notebook.nbformat_minor, 5)  # in which cells have ids
    nbformat.write(notebook, path)


# The licences of all that the site bundles, in one file.

_LICENCE = re.compile(r"(?i)\.dist-info/.*(licen[cs]e|copying|notice)[^/]*$")
_PYODIDE = f"""\
Pyodide {VERSION} is under the Mozilla Public License 2.0, whose text is below, under micropip.
Its source is that version of the project pyodide/pyodide on GitHub. It holds CPython, and is
built with Emscripten, which is under the MIT licence."""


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
        with zipfile.ZipFile(path) as wheel:
            for name in filter(_LICENCE.search, wheel.namelist()):
                yield name, wheel.read(name).decode(errors="replace")


def _of_scripts(site: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(site.rglob("third-party-licenses.json")):
        for each in json.loads(path.read_bytes())["packages"]:
            yield (
                f"{each['name']} {each['versionInfo']}",
                each["extractedText"] or each["licenseId"],
            )
