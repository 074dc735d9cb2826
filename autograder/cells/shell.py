"""IPython's own shell, set up as in a kernel, with what each cell does kept as plain data."""

import base64
import os
import random
import subprocess
import sys
import warnings
from decimal import Decimal
from functools import cache
from numbers import Real
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import autograder
from autograder.cells.result import MOST_DISPLAYS, MOST_PRINTED, PICTURES, CellResult, Display
from autograder.cells.streams import Stream
from autograder.sandbox.failures import describe, missing_package
from minimr.support.blame import is_library
from minimr.support.runs import Shown

_LARGEST_PICTURE = 1 << 20
_CANNOT_RUN = 126  # a shell's exit status for a program that is there, and is forbidden


class _LastLine(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def update_user_ns(self, result: Any) -> None:
        super().update_user_ns(result)
        notebook_shell().last_value = result

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        notebook_shell().keep_display(format_dict)

    def finish_displayhook(self) -> None:
        self._is_active = False


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *arguments: Any, **options: Any) -> None:
        notebook_shell().keep_display(data)

    def clear_output(self, wait: bool = False) -> None:
        notebook_shell().displays.clear()


class NotebookShell(InteractiveShell):
    """Fills the gaps that IPython leaves for a front end to fill."""

    def __init__(self, **options: Any) -> None:
        self.students_cells: set[str] = set()  # by the file names of their code
        self.in_students_cell = False
        self.errors: list[BaseException] = []
        self.lacking: list[str] = []
        self.displays: list[Display] = []
        self.last_value: Any = None
        sys.stdout = self.printed = Stream(1)
        sys.stderr = self.complaints = Stream(2, self._stream_for_errors)
        super().__init__(displayhook_class=_LastLine, display_pub_class=_Publisher, **options)

    def run_and_record(self, source: str, students_own: bool) -> CellResult:
        self.in_students_cell = students_own
        self.errors, self.lacking, self.displays, self.last_value = [], [], [], None
        before = dict(self.user_ns)
        outcome = self.run_cell(source, store_history=True)
        error = outcome.error_before_exec or outcome.error_in_exec
        errors = self.errors or ([error] if error else [])
        return CellResult(
            [describe(error) for error in errors[:20]],
            self.printed.take(),
            self.complaints.take(),
            self.displays,
            _as_number(self.last_value),
            [name for name, value in self.user_ns.items() if before.get(name, before) is not value],
            [error.name for error in errors if isinstance(error, NameError) and error.name],
            self.lacking[:20],
        )

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        """Python calls this last of all, for a module that it has not found."""
        frame: Any = sys._getframe(1)
        while frame.f_code.co_filename.startswith("<frozen importlib"):
            frame = frame.f_back
        if self.in_students_cell and path is None and not is_library(frame.f_code.co_filename):
            self.lacking.append(missing_package(name))

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> bool:
        """Run one statement. Returns whether to leave the rest of the cell."""
        if self.in_students_cell:
            self.students_cells.add(code_obj.co_filename)
        failed = await super().run_code(code_obj, result, async_=async_)
        # A line that works only on the student's machine must not cost the functions below it.
        forgiven = self.in_students_cell and self.errors and isinstance(self.errors[-1], Exception)
        return bool(failed and not forgiven)

    def showtraceback(self, exc_tuple: Any = None, *arguments: Any, **options: Any) -> None:
        if error := (exc_tuple or sys.exc_info())[1]:
            self.errors.append(error)

    def showsyntaxerror(self, *arguments: Any, **options: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def _format_exception_for_storage(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        return {}  # for a history that nobody reads, and slow to make

    def keep_display(self, versions: dict[str, Any]) -> None:
        if len(self.displays) >= MOST_DISPLAYS:
            return
        for kind in set(PICTURES) & set(versions):
            data = versions[kind]
            picture = base64.b64decode(data) if isinstance(data, str) else data
            if len(picture) <= _LARGEST_PICTURE:
                return self.displays.append(Display(kind, picture))
        text = str(versions.get("text/plain", ""))[:MOST_PRINTED]
        self.displays.append(Display("text/plain", text=text))

    def system(self, cmd: str) -> None:
        """Run a `!command`. As in a kernel, all that it writes counts as standard output."""
        command = self.var_expand(cmd, depth=1)
        status = subprocess.call(command, shell=True, stderr=subprocess.STDOUT)
        self.user_ns["_exit_code"] = status
        if status == _CANNOT_RUN:
            raise PermissionError(status, "It cannot be run here", command)

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def ask_exit(self) -> None:
        raise SystemExit

    def init_virtualenv(self) -> None:
        pass

    def _stream_for_errors(self) -> Stream:
        """A test fails if it writes to standard error. A student's warning must not fail it."""
        frame: Any = sys._getframe()
        while frame and frame.f_code.co_filename not in self.students_cells:
            frame = frame.f_back
        return self.printed if frame else self.complaints


@cache
def notebook_shell() -> NotebookShell:
    """This process's shell, which is made when first needed."""
    os.environ["NBGRADER_EXECUTION"] = "autograde"
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    config = Config()
    config.HistoryManager.enabled = False
    config.IPKernelApp.name = "grader"  # libraries look for this section to recognise a notebook
    shell: NotebookShell = NotebookShell.instance(config=config)

    # Modules are looked for where a kernel looks: after Python's own, before installed ones.
    first_installed = next((n for n, p in enumerate(sys.path) if p.endswith("-packages")), 0)
    sys.path[first_installed:first_installed] = ["", os.getcwd()]
    sys.meta_path.append(shell)
    warnings.filterwarnings("ignore", "To exit: use")
    random.seed(0)  # so that a regrade repeats exactly
    # The grader does its own checking, and a widget would have nobody to talk to.
    vars(autograder).update(check=lambda *arguments: None)
    assert shell.display_formatter
    shell.display_formatter.mimebundle_formatter.for_type(Shown, lambda run: {})
    return shell


def _as_number(value: Any) -> float | None:
    """The value as a score, if it is one. True is not, and False is 0."""
    if getattr(value, "shape", None) == () and hasattr(value, "item"):  # numpy's
        value = value.item()
    if value is True or not isinstance(value, Real | Decimal):
        return None
    try:
        return float(value)
    except OverflowError:
        return float("nan")
