"""An assignment as grading needs it: the instructor's cells, files, questions and settings."""

import ast
import importlib
import math
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.grading.files import Files
from autograder.grading.rubric import Rubric, rubric_in
from autograder.questions import Question
from autograder.sandbox.confinement import Confinement
from minimr.runtime.errors import InputError


@dataclass(frozen=True)
class Cell:
    """All that is taken from one cell of a notebook."""

    kind: str  # "code" or "markdown"
    source: str
    id: str = ""
    grade_id: str = ""
    images: dict[str, Any] = field(default_factory=dict)  # shown in Markdown, by name
    saved: list[dict[str, Any]] = field(default_factory=list)  # what a code cell last displayed
    given: str = ""  # a fingerprint of the cell as it was handed out, which its metadata has
    as_released: bool = False  # whether it is still that, if perhaps from an older release
    was_text: bool = False  # an answer in code, which was handed in as a raw or Markdown cell
    raised: list[str] = field(default_factory=list)  # the errors of its saved run
    ran: bool = False  # whether it has a saved run, in which no `unittest` failed
    edition: str = ""  # of the files that it was handed out with, which its metadata has
    printed: str = ""  # in its saved run

    @property
    def saved_texts(self) -> list[str]:
        texts = [shown.get("text/plain") for shown in self.saved]
        return ["".join(map(str, lines)) for lines in texts if isinstance(lines, str | list)]

    def reads_as(self, other: "Cell") -> bool:
        return self.source.split() == other.source.split()


class Role(Enum):
    ANSWER = "answer"
    TEST = "test"
    LOCKED = "locked"  # a task is one of these too
    PLAIN = "plain"  # the student may change it


@dataclass(frozen=True)
class Slot:
    """One cell of the released notebook. `full_source` has its hidden tests or mark scheme too."""

    cell: Cell
    role: Role
    metadata: dict[str, Any]
    full_source: str
    points: float | None = None
    model: Cell | None = None  # the instructor's answer, if it is an answer cell

    @property
    def name(self) -> str:
        return self.cell.grade_id

    @property
    def has_secret(self) -> bool:
        return self.full_source != self.cell.source


@dataclass(frozen=True)
class Template:
    """One released notebook. Its `fingerprint` changes when the questions do."""

    name: str
    slots: list[Slot]
    metadata: dict[str, Any]
    fingerprint: str

    def answers_to(self, question: str) -> list[str]:
        """The cell of that name, after the answer cells since the last one with points.

        The last question also has any answer cells that are below it.
        """
        graded = [n for n, slot in enumerate(self.slots) if slot.points is not None]
        here = next((n for n in graded if self.slots[n].name == question), 0)
        start = max((n + 1 for n in graded if n < here), default=0)
        cells = self.slots[start : None if [here] == graded[-1:] else here + 1]
        return [slot.name for slot in cells if slot.role == Role.ANSWER or slot.name == question]

    def rubric(self, question: str) -> Rubric:
        """The rubric in its model answer, or in a task's mark scheme."""
        names = self.answers_to(question)
        slots = [slot for slot in self.slots if slot.name in names and slot.role != Role.TEST]
        return rubric_in("\n".join(s.model.source if s.model else s.full_source for s in slots))


@dataclass(frozen=True)
class Assignment:
    name: str
    templates: list[Template]
    source: Path  # the instructor's folder, with questions.py
    public_files: Files  # which students were given
    private_files: Files  # which are only in the source folder
    students_own: list[Path]  # released files of which the student's version counts
    seed: str | None  # of the private inputs
    given: list[str]  # the `content` of each file of every release so far
    others: list[str] = field(default_factory=list)  # assignments that must not pass for this one
    edition: str = ""  # a fingerprint of today's public files, if there are any


@dataclass(frozen=True)
class Settings:
    """What the course's configuration says about running a notebook."""

    confinement: Confinement
    timeout: float  # seconds for one cell
    ignore: list[str]  # patterns for the names of files that do not count
    harmless_errors: str  # a pattern for what a test may write to standard error
    skip_tag: str
    data: tuple[Path, ...] = ()  # folders outside the course that the code may read
    also_accept: dict[str, list[str]] = field(default_factory=dict)  # others, by assignment
    seconds_in_all: float = math.inf  # on the clock, for one submission


# Reading an instructor's assignment: its questions, and which cells check them.


@dataclass(frozen=True)
class Check:
    """A cell that reads `check(questions.NAME, mapper, reducer)`."""

    name: str
    functions: list[str]  # as expressions in the student's notebook


def parse_check(source: str) -> Check | None:
    """The check that a test cell holds, or None if it is an ordinary cell of asserts."""
    with suppress(SyntaxError):  # it may have a %magic
        match ast.parse(source).body:
            case [ast.Expr(ast.Call(ast.Name("check"), [first, *rest], []))]:
                module, _, name = ast.unparse(first).partition(".")
                if module == "questions":
                    return Check(name, [ast.unparse(argument) for argument in rest])
    return None


def require_plain(source: str) -> None:
    """Refuse a test cell that uses the checker in a way that `parse_check` does not recognise.

    In the student's process `check` does nothing, so such a cell would pass for everyone.
    """
    if re.search(r"\b(check|assess)\s*\(", source):
        raise InputError(
            "A test cell that uses the checker must hold that one call and nothing else, in the "
            f"form check(questions.NAME, function, …). This one does not:\n{source}"
        )


@cache
def load_questions(folder: Path) -> ModuleType:
    """The `questions.py` beside an assignment's notebook, until `forget_questions` is called."""
    path = folder / "questions.py"
    if not path.is_file():
        raise InputError(f"The notebook checks a question, but there is no {path}.")
    return load_module(path)


def load_module(path: Path) -> ModuleType:
    """An instructor's Python file, run afresh."""
    name = f"{path.stem} of {path.parent}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__, folder = str(path), path.parent
    with _importing_from(folder):
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


forget_questions = load_questions.cache_clear


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let the folder's modules be imported, and leave no copy of them to go stale."""
    known, no_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = no_bytecode
        for name in set(sys.modules) - known:
            if Path(getattr(sys.modules[name], "__file__", None) or "").is_relative_to(folder):
                del sys.modules[name]


def find_question(folder: Path, check: Check) -> Question:
    question = getattr(load_questions(folder), check.name, None)
    if not isinstance(question, Question):
        raise InputError(f"{folder / 'questions.py'} has no question called {check.name}.")
    if not question.accepts(len(check.functions)):
        raise InputError(f"The check of {check.name} must pass: {', '.join(question.roles)}.")
    return question
