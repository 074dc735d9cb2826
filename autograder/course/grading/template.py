"""An assignment as grading needs it: the instructor's cells and files, and the settings."""

import hashlib
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

from autograder.confinement.choosing import Confinement
from autograder.course.grading.files import Files


@dataclass(frozen=True)
class Cell:
    """All that is taken from one cell of a notebook."""

    kind: str  # "code" or "markdown"
    source: str
    id: str = ""
    grade_id: str = ""
    images: dict[str, Any] = field(default_factory=dict)  # shown in Markdown, by name
    saved: list[dict[str, Any]] = field(default_factory=list)  # what a code cell last displayed
    as_released: bool = False  # its checksum shows it unchanged, if perhaps from an older release
    was_text: bool = False  # an answer in code, which was handed in as a raw or Markdown cell
    passed: bool | None = None  # whether its saved run had no error; None if nothing says

    def reads_as(self, other: "Cell") -> bool:
        return self.source.split() == other.source.split()

    @property
    def wording(self) -> str:
        """A fingerprint of its text."""
        return hashlib.sha256(ascii(self.source.split()).encode()).hexdigest()[:16]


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

    @property
    def name(self) -> str:
        return self.cell.grade_id

    @property
    def by_hand(self) -> bool:
        """Whether a person gives its marks."""
        return self.points is not None and self.role != Role.TEST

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


@dataclass(frozen=True)
class Assignment:
    name: str
    templates: list[Template]
    source: Path  # the instructor's folder, with questions.py
    public_files: Files  # which students were given
    private_files: Files  # which are only in the source folder
    students_own: list[Path]  # released files of which the student's version counts
    seed: str
    wordings: list[str]  # of the Markdown cells of every release so far


@dataclass(frozen=True)
class Settings:
    """What the course's configuration says about running a notebook."""

    confinement: Confinement
    timeout: float  # seconds for one cell
    ignore: list[str]  # patterns for the names of files that do not count
    harmless_errors: str  # a pattern for what a test may write to standard error
    skip_tag: str
    data: tuple[Path, ...] = ()  # folders outside the course that the code may read
