"""What Python in WebAssembly imports before its memory is saved. Each sandbox starts from there."""

import errno
import os
import sysconfig
from importlib import import_module
from pathlib import Path

from autograder.sandbox import server
from autograder.sandbox.protocol import Workspace


def preload() -> None:
    for module in ("minimr.views.flow.live", "minimr.views.display", "minimr.views.stills"):
        import_module(module)
    vars(os).update(system=_no_shell)  # Pyodide's own would end the process
    sysconfig.get_paths()
    server.preload()


def _no_shell(command: str) -> int:
    raise OSError(errno.ENOTSUP, "There are no processes in WebAssembly")


def compile_the_rest() -> None:
    """Leave bytecode for what only some notebooks import."""
    for module in ("minimr.formats", "networkx", "numpy.random"):
        import_module(module)


def serve_in(root: str, start: str) -> None:
    """Answer requests, in the workspace that is mounted at `root`."""
    server.Settle(Workspace(Path(root), Path(start), confined=False)).perform()
    server.main()
