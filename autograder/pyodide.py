"""Python in WebAssembly, for the site and the portable sandbox: fetching it, and its packages."""

import hashlib
import os
import pydoc_data
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from platformdirs import user_cache_path

from minimr.runtime.errors import InputError

# Fetching Pyodide and two wheels for it, once, into the user's cache.

VERSION, PYTHON, PLATFORM = "314.0.8", "3.14", "pyemscripten_2026_0_wasm32"
NUMPY = f"numpy-2.6.0-cp314-cp314-{PLATFORM}.whl"
MICROPIP = "micropip-0.11.1-py3-none-any.whl"

PYODIDE_FILES = {
    "pyodide.mjs": "1bb8cc14f9405aaa7cd4e00c12edd0a8539de9cc026618d6ee5a9663f367dc70",
    "pyodide.asm.mjs": "22514b8be6980e28a02c8b1d6387ce8dfe666fc4edf8d547cff5dce29ff4d972",
    "pyodide.asm.wasm": "e14d49ceca9b4a0e274ea918f3a898de2d3880b6e5573a6cfe1a2267ecc70329",
    "python_stdlib.zip": "2bd3394a145bfbbe5bbc9d9d6ab9136abbb986c6fef6c142b3a2962227aa5c28",
    "pyodide-lock.json": "5dc2fc119108bc148c7457dc86e7675b5c87e1cafd420b9c34c1eaef7b36c010",
}
WHEELS = {
    NUMPY: "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
    MICROPIP: "768de165adb8e66906039d8fec4127a57f522dfdf8e6fbff877a4616941ecfd3",
}


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """That folder in the cache. If it is not there yet, it is filled whole or not at all."""
    cache = Path(os.environ.get("MINIMR_CACHE") or user_cache_path("minimr")).resolve()
    folder = cache / name
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / f"{name}.lock"), tempfile.TemporaryDirectory(dir=cache) as scratch:
            if not folder.exists():  # another command may have got there first
                (draft := Path(scratch, name)).mkdir()
                fill(draft)
                draft.rename(folder)
    return folder


def deno_program() -> str:
    """Deno comes with the kit, except on Windows on Arm, for which it has no wheel."""
    with suppress(ModuleNotFoundError):
        from deno import find_deno_bin

        return str(find_deno_bin())
    if found := shutil.which("deno"):
        return found
    raise InputError("This needs Deno 2.9. Run: winget install DenoLand.Deno --version 2.9.9")


def runtime() -> Path:
    """The folder that has Pyodide's files and the wheels."""
    return cached(f"pyodide-{VERSION}", _download)


def _download(folder: Path) -> None:
    print(f"Fetching Pyodide {VERSION} and numpy for it (12 MB), this once.", file=sys.stderr)
    work = folder.parent
    deno = [deno_program(), "cache", "--quiet", "--no-config", "--no-lock"]
    _fetch("npm", [*deno, "--node-modules-dir=auto", f"npm:pyodide@{VERSION}"], work)
    for name in PYODIDE_FILES:
        shutil.copyfile(work / "node_modules" / "pyodide" / name, folder / name)
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--retries=2"]
    target = ["--only-binary=:all:", f"--platform={PLATFORM}", f"--python-version={PYTHON}"]
    _fetch("PyPI", [*pip, *target, *("==".join(name.split("-")[:2]) for name in WHEELS)], folder)
    for name, checksum in (PYODIDE_FILES | WHEELS).items():
        if hashlib.sha256((folder / name).read_bytes()).hexdigest() != checksum:
            raise InputError(
                f"The {name} that was downloaded has the wrong checksum; it is not used."
            )


def _fetch(source: str, command: list[str], folder: Path) -> None:
    """Both tools follow the user's own settings for a proxy or a mirror."""
    settings = {"DENO_TLS_CA_STORE": "system,mozilla", "NO_COLOR": "1"}
    environment = settings | dict(os.environ) | {"DENO_DIR": str(folder / ".deno")}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, errors="replace"
    )
    if done.returncode:
        lines = done.stderr.partition("Stack backtrace")[0].strip().splitlines()
        said = lines or ["no reason was given"]
        raise InputError(
            f"This needs Pyodide {VERSION} and numpy for it, and {source} could not be reached "
            f"({said[-1].strip()[:200]}). Run the command once with a network; they are then kept."
        )


# The installed packages that the kit needs in WebAssembly. They are all plain Python there.

KIT_NEEDS = ["anywidget", "chardet", "cloudpickle", "fsspec", "ipython", "jinja2", "networkx"]

_THERE = {"sys_platform": "emscripten", "python_version": PYTHON, "extra": ""}
_ONLY_JAVASCRIPT = {"widgetsnbextension", "jupyterlab-widgets"}
# Compiled modules here are only quicker copies of the Python beside them.
_UNWANTED = (".pyc", ".pyi", ".so", ".pyd", ".js", ".map", "RECORD", "direct_url.json")


class Package(NamedTuple):
    name: str
    version: str
    needs: list[str]
    files: dict[str, Path]  # by their names in site-packages


def kit_packages() -> list[Package]:
    """The packages that the kit needs, all that they need, and Python's manual."""
    found: dict[str, Package] = {}
    waiting = list(KIT_NEEDS)
    while waiting:
        name = waiting.pop()
        if name not in found:
            found[name] = _package(name)
            waiting += found[name].needs
    return [*sorted(found.values()), _manual()]


def _manual() -> Package:
    """Python's own manual, which the lessons use as text and which Pyodide leaves out."""
    files = {f"pydoc_data/{file.name}": file for file in Path(pydoc_data.__path__[0]).glob("*.py")}
    return Package("pydoc-data", "1", [], files)


def _package(name: str) -> Package:
    about = distribution(name)
    files = {
        file.as_posix(): Path(str(file.locate()))
        for file in about.files or []
        if not file.name.endswith(_UNWANTED) and not {"..", "tests"} & set(file.parts)
    }
    return Package(name, about.version, list(_needs(about.requires or [])), files)


def _needs(requirements: list[str]) -> Iterator[str]:
    for each in map(Requirement, requirements):
        name = canonicalize_name(each.name)
        if name not in _ONLY_JAVASCRIPT and (not each.marker or each.marker.evaluate(_THERE)):
            yield name
