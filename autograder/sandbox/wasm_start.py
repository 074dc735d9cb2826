"""What Python in WebAssembly imports before its memory is saved. Each sandbox starts from there."""

import errno
import gc
import os
import sysconfig
from importlib import import_module, invalidate_caches
from pathlib import Path

from autograder.sandbox import server
from autograder.sandbox.protocol import Workspace

_PRELOADED = (
    *("autograder.sandbox.cells", "autograder.inputs"),
    *("IPython.core.magics", "IPython.core.completer", "IPython.display"),
    *("IPython.core.application", "IPython.core.completerlib", "IPython.core.logger", "bdb"),
    *("IPython.core.oinspect", "importlib.readers", "minimr.views.flow.live"),
    *("minimr.algorithms", "minimr.views.display", "minimr.views.stills", "jinja2"),
    *("autograder.checker", "autograder.causes", "autograder.trials"),
)


def preload() -> None:
    for module in _PRELOADED:
        import_module(module)
    vars(os).update(system=_no_shell)  # Pyodide's own would end the process
    server.original_functions()
    sysconfig.get_paths()
    invalidate_caches()  # or importlib.metadata would keep the standard library's zip open
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)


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
