"""The requests that run a notebook: a cell at a time, and then its functions as a bundle."""

from dataclasses import dataclass

from autograder.cells.result import CellResult
from autograder.cells.shell import notebook_shell
from autograder.sandbox.bundle import bundle


@dataclass(frozen=True)
class RunCell:
    """Run a cell. In a student's own, a statement that fails does not stop those below it."""

    source: str
    students_own: bool

    def perform(self) -> CellResult:
        return notebook_shell().run_and_record(self.source, self.students_own)


@dataclass(frozen=True)
class BundleFunctions:
    """Bundle what the expressions name at this point in the notebook, ready to be tried."""

    expressions: list[str]

    def perform(self) -> bytes:
        shell = notebook_shell()
        functions = shell.ev(f"[{', '.join(self.expressions)}]")
        return bundle(functions, shell.starting_dir)
