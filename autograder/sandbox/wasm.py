"""A sandbox for any system: Python in WebAssembly, in a Deno that may open only a few folders."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from functools import partial
from pathlib import Path

from filelock import FileLock

from autograder.kit import kit_files
from autograder.pyodide import (
    NUMPY,
    PYODIDE_FILES,
    VERSION,
    cached,
    deno_program,
    kit_packages,
    runtime,
)
from autograder.sandbox.process import Process, kill_group
from autograder.sandbox.protocol import LARGEST_FILE, MOST_MEMORY, Workspace

SLOWNESS = 4  # how many times as long Python takes in WebAssembly

_HERE = Path(__file__).parent
# Most sandboxes last a second or two, in which optimising the WebAssembly costs more than it saves.
_NO_OPTIMISING = (
    "--no-wasm-tier-up",
    "--no-wasm-dynamic-tiering",
    "--no-wasm-inlining",
    "--no-wasm-inlining-call-indirect",
    "--no-wasm-deopt",
)
_NOTHING_ELSE = (
    "--no-prompt",
    "--no-remote",
    "--no-npm",
    "--no-lock",
    "--deny-import",
)


def prepared() -> Path:
    """A folder with Pyodide, the kit and its packages, and a snapshot of them all imported."""
    own = kit_files()
    packages = kit_packages()
    contents = [path.read_bytes() for path in (*own.values(), _HERE / "wasm.mjs")]
    deno = subprocess.check_output([deno_program(), "--version"])
    versions = [VERSION, deno, *(each.name + each.version for each in packages)]
    name = hashlib.sha256(ascii([contents, versions]).encode()).hexdigest()[:16]
    files = own | {name: path for each in packages for name, path in each.files.items()}
    folder = cached(f"sandbox-{name}", partial(_prepare, runtime(), files))
    cached(_compiled(folder).name, partial(_start_once, folder, {"compile": True}))
    return folder


def _compiled(folder: Path) -> Path:
    """Deno's storage after one start, which has Pyodide's JavaScript compiled. It goes by paths."""
    return folder.with_name(f"{folder.name}-compiled")


def _prepare(downloads: Path, files: dict[str, Path], folder: Path) -> None:
    print("Preparing the WebAssembly sandbox, this once.", file=sys.stderr)
    for name in PYODIDE_FILES:
        shutil.copyfile(downloads / name, folder / name)
    shutil.copyfile(_HERE / "wasm.mjs", folder / "wasm.mjs")
    for name, path in files.items():
        (folder / "packages" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / "packages" / name)
    with zipfile.ZipFile(downloads / NUMPY) as wheel:
        wheel.extractall(folder / "packages")
    _start_once(folder, {"prepare": True}, folder.parent)


def _start_once(folder: Path, orders: dict[str, object], storage: Path) -> None:
    command = _deno(folder, orders, storage, reads=[], writes=folder)
    done = subprocess.run(command, env=_environment(storage), capture_output=True, errors="replace")
    if done.returncode:
        raise OSError(f"Python in WebAssembly did not start: {done.stderr[-1_500:]}")


def launch(folder: Path, workspace: Workspace | None) -> Process:
    """A sandbox from the `prepared` folder. Inside it, each workspace is /work/ITS-NAME."""
    assert workspace
    own = Path(tempfile.mkdtemp(prefix="minimr-")).resolve()  # Deno's storage, and the alarm
    shutil.copytree(_compiled(folder), own, dirs_exist_ok=True)
    (alarm := own / "alarm").touch()
    (alive := FileLock(own / "alive")).acquire()  # which the system lets go if the grader dies
    places = [workspace.root, *filter(None, [workspace.shared])]
    orders: dict[str, object] = {
        "mounts": {f"/work/{place.name}": str(place) for place in places},
        "data": {place.as_posix(): str(place.resolve()) for place in workspace.data},
        "root": f"/work/{workspace.root.name}",
        "start": f"/work/{workspace.start.relative_to(workspace.root.parent).as_posix()}",
        "alarm": str(alarm),
        "alive": alive.lock_file,
    }
    reads = [alarm, Path(alive.lock_file), *places, *(place.resolve() for place in workspace.data)]
    child = subprocess.Popen(
        _limiting_files(_deno(folder, orders, own, reads, writes=workspace.root)),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=own,
        env=_environment(own),
        start_new_session=True,
    )
    assert child.stdin and child.stdout

    def interrupt() -> None:
        with alarm.open("a") as file:
            file.write("!")

    def finish() -> None:
        kill_group(child.pid)
        child.wait()
        alive.release()
        shutil.rmtree(own, ignore_errors=True)

    return Process(child.pid, child.stdin, child.stdout, finish, interrupt, None, SLOWNESS)


def _deno(
    folder: Path, orders: dict[str, object], own: Path, reads: list[Path], writes: Path
) -> list[str]:
    """The command. Its permissions go in a file in `own`, as Deno's options allow no comma."""
    allowed = {"read": [str(path) for path in (folder, *reads)], "write": [str(writes)]}
    settings = own / "permissions.json"
    settings.write_text(json.dumps({"permissions": {"sandbox": allowed}}))
    return [
        *(deno_program(), "run", "--quiet", *_NOTHING_ELSE),
        *("--config", str(settings), "--permission-set=sandbox"),
        f"--v8-flags=--wasm-max-mem-pages={MOST_MEMORY >> 16},{','.join(_NO_OPTIMISING)}",
        *(str(folder / "wasm.mjs"), json.dumps(orders)),
    ]


def _limiting_files(command: list[str]) -> list[str]:
    """The command, with a limit on the size of a file. Windows has no such limit."""
    if sys.platform == "win32":
        return command
    blocks = LARGEST_FILE // 512
    return ["/bin/sh", "-c", f'trap "" XFSZ; ulimit -f {blocks}; exec "$@"', "sh", *command]


def _environment(storage: Path) -> dict[str, str]:
    """Deno keeps `localStorage` and the like without asking, so each has a folder of its own."""
    system = {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
    folders = dict.fromkeys(("DENO_DIR", "HOME", "TMPDIR", "TEMP"), str(storage))
    return system | folders | {"DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}
