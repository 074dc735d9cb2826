"""The site's Python: Pyodide, a wheel for each package, and the list that it loads them by."""

import hashlib
import json
import shutil
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL

from autograder.kit import kit_files, wheel
from autograder.pyodide import KIT_NEEDS, PYODIDE_FILES, WHEELS, Package, kit_packages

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
    for package in kit_packages():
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
    path = folder / f"{stem}-0{fingerprint(data)}-py3-none-any.whl"
    path.write_bytes(data)
    return path


def fingerprint(data: bytes) -> str:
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
