"""Python in a web page, where the stop button cannot work, and so long runs are stopped.

The site's kernel calls `start`.
"""

import signal
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

SECONDS = 20
MOST_WRITES = 2_000  # to the output, in one cell. Each is a message that the page has to draw
_A_SCREENFUL = 60
_writes = {"this cell": 0}

_LACKING = {
    "needs real processes, which a browser does not have": (
        "dask",
        "distributed",
        "madoop",
        "pyspark",
    ),
    "is fetched from the internet, and could not be had": ("matplotlib", "pandas", "scipy"),
}


def allow(seconds: float) -> None:
    """Let a cell run for so long before it is stopped."""
    _watch().patience = 1_000 * seconds


def is_watching() -> bool:
    """Whether this is the site's kernel."""
    return bool(_watch.cache_info().currsize)


class Alarm:
    """Calls `handler`, as for a signal, if the block takes more than so many seconds."""

    def __init__(self, seconds: float, handler: Callable[[int, Any], None]) -> None:
        self.seconds, self.handler, self.has_rung = seconds, handler, False

    def __enter__(self) -> None:
        self._before = signal.signal(signal.SIGUSR1, self._ring)
        self.restart()

    def restart(self) -> None:
        _watch().ringIn(1_000 * self.seconds)

    def __exit__(self, *error: object) -> None:
        _watch().ringIn(None)
        signal.signal(signal.SIGUSR1, self._before)

    def _ring(self, number: int, frame: Any) -> None:
        self.has_rung = True
        self.handler(number, frame)


@cache
def _watch() -> Any:
    import pyodide_js
    from pyodide.code import run_js

    watch = run_js(Path(__file__).with_suffix(".js").read_text("utf-8"))(pyodide_js)
    watch.patience = 1_000 * SECONDS
    signal.signal(signal.SIGUSR1, _stop)
    return watch


def _stop(number: int, frame: Any) -> None:
    from IPython.display import clear_output

    if _writes["this cell"] > _A_SCREENFUL:  # which would hide the explanation
        clear_output()
    print(
        f"This was stopped, as it had {_watch().reason}. Is there a loop that never ends? "
        "Your work is safe.\nIf it only needs longer, first run: "
        "from minimr.runtime.browser import allow; allow(300)",
        file=sys.stderr,
    )
    raise KeyboardInterrupt


def _limit_output(shell: Any) -> None:
    """A loop that prints would freeze the page long before its time was up."""
    stream: Any = sys.modules["pyodide_kernel.display"].LiteStream
    write = stream.write

    def limited(self: Any, text: str) -> Any:
        writes = _writes["this cell"] = _writes["this cell"] + 1
        if writes == MOST_WRITES:
            write(self, "\n[The rest of what this cell prints is left out.]\n")
        return write(self, text) if writes < MOST_WRITES or self.name == "stderr" else len(text)

    def start_again(cell: object) -> None:
        _writes["this cell"] = 0

    stream.write = limited
    shell.events.register("pre_run_cell", start_again)


def _explain_import(shell: Any, kind: type, error: Any, traceback: Any, **options: Any) -> None:
    """Say why a package is missing, and let Run All go on."""
    package = (error.name or "").partition(".")[0]
    for reason, packages in _LACKING.items():
        if package in packages:
            return print(f"This cell was skipped, because {package} {reason}.")
    shell.showtraceback((kind, error, traceback))


def start(shell: Any) -> None:
    _watch()
    _limit_output(shell)
    shell.Completer.use_jedi = False  # whose stubs would be 4 MB more to download
    shell.set_custom_exc((ModuleNotFoundError,), _explain_import)
