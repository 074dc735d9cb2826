"""Running a notebook's cells inside a sandbox, in IPython's own shell."""

import base64
import io
import os
import random
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import autograder
from autograder.sandbox.answer import bundle
from autograder.sandbox.protocol import Failure, describe
from minimr import Job
from minimr.runtime.results import Shown

# What comes of running one cell.

MOST_PRINTED = 10_000  # characters kept of what one cell prints or shows
MOST_DISPLAYS = 20
PICTURES = ("image/png", "image/jpeg")


class Display(NamedTuple):
    """A picture or plain text, which are all that can do no harm in a marker's browser."""

    kind: str
    picture: bytes = b""
    text: str = ""

    def for_a_notebook(self) -> dict[str, str]:
        if self.kind in PICTURES:
            return {self.kind: base64.b64encode(self.picture).decode()}
        return {"text/plain": self.text}


class CellResult(NamedTuple):
    """What came of one cell.

    `complaints` is what it wrote to standard error, but for what the student's own functions
    wrote. `number` is its last line's value, if that is a number. `bound` has the names that it
    gave a new value, and `functions` those of them that hold a function or a job. `undefined` has
    the names that it used and that had no value.
    """

    failures: list[Failure]
    printed: str
    complaints: str
    displays: list[Display]
    number: float | None
    bound: list[str]
    functions: list[str]
    undefined: list[str]

    @property
    def text(self) -> str:
        """All that it printed or displayed as text."""
        return "\n".join([self.printed, *(each.text for each in self.displays)]).strip()

    @property
    def errors(self) -> list[Failure]:
        """The failures, and those that a test such as a `unittest` only wrote about."""
        written = re.finditer(r"\b(\w*(?:Error|Exception|Warning)): .*", self.complaints)
        return self.failures + [Failure(found[1], found[0]) for found in written]


NOTHING = CellResult([], "", "", [], None, [], [], [])


# The requests that run a notebook: a cell at a time, and then its functions as a bundle.


@dataclass(frozen=True)
class RunCell:
    """Run a cell. In a student's own, a statement that fails does not stop those below it.

    Every module in the notebook's folder is the student's too, but for the `given_files`.
    """

    source: str
    students_own: bool
    given_files: Sequence[str] = ()

    def perform(self) -> CellResult:
        notebook_shell().given_files = self.given_files
        return notebook_shell().run_and_record(self.source, self.students_own)


@dataclass(frozen=True)
class BundleFunctions:
    """Bundle what the expressions name at this point in the notebook, ready to be tried."""

    expressions: list[str]

    def perform(self) -> bytes:
        shell = notebook_shell()
        functions = shell.ev(f"[{', '.join(self.expressions)}]")
        return bundle(functions, shell.starting_dir)


# Standard output and error, caught from Python, from C and from child processes alike.


class Stream(io.TextIOBase):
    """Takes over a file descriptor. `choose` may send a piece of text to another stream."""

    encoding = "utf-8"
    errors = "replace"

    def __init__(self, descriptor: int, choose: Callable[[], "Stream"] | None = None) -> None:
        self._descriptor, self._choose = descriptor, choose
        self._file = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._written = 0
        os.dup2(self._file.fileno(), descriptor)

    def fileno(self) -> int:
        return self._descriptor

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        stream = self._choose() if self._choose else self
        if stream._written <= MOST_PRINTED:
            stream._written += len(text)
            stream._file.write(text[: MOST_PRINTED + 1].encode(errors="replace"))
        return len(text)

    def take(self) -> str:
        """The beginning of what was written since the last time."""
        self._file.seek(0)
        text = self._file.read(4 * MOST_PRINTED + 4).decode(errors="replace")
        self._file.seek(0)
        self._file.truncate()
        self._written = 0
        return text if len(text) <= MOST_PRINTED else text[:MOST_PRINTED] + "\n[the rest was cut]\n"


# IPython's own shell, set up as in a kernel, with what each cell does kept as plain data.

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
        self.given_files: Sequence[str] = ()
        self.in_students_cell = False
        self.errors: list[BaseException] = []
        self.displays: list[Display] = []
        self.last_value: Any = None
        sys.stdout = self.printed = Stream(1)
        sys.stderr = self.complaints = Stream(2, self._stream_for_errors)
        super().__init__(displayhook_class=_LastLine, display_pub_class=_Publisher, **options)

    def run_and_record(self, source: str, students_own: bool) -> CellResult:
        self.in_students_cell = students_own
        self.errors, self.displays, self.last_value = [], [], None
        before = dict(self.user_ns)
        outcome = self.run_cell(source, store_history=True)
        error = outcome.error_before_exec or outcome.error_in_exec
        errors = self.errors or ([error] if error else [])
        bound = {n: v for n, v in self.user_ns.items() if before.get(n, before) is not v}
        return CellResult(
            [describe(error) for error in errors[:20]],
            self.printed.take(),
            self.complaints.take(),
            self.displays,
            _as_number(self.last_value),
            list(bound),
            [name for name, value in bound.items() if callable(value) or isinstance(value, Job)],
            [error.name for error in errors if isinstance(error, NameError) and error.name],
        )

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
        while frame and not self._is_students(frame.f_code.co_filename):
            frame = frame.f_back
        return self.printed if frame else self.complaints

    def _is_students(self, file: str) -> bool:
        name = file.removeprefix(self.starting_dir + os.sep)
        return file in self.students_cells or (name != file and name not in self.given_files)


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
