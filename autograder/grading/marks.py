"""What grading gives for one notebook: its marks and its record."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from autograder.grading.assignment import Cell, Role
from autograder.grading.rebuild import Placed
from autograder.grading.scorer import Graded

# What goes into the gradebook for one notebook, and what each mark was given for.


@dataclass(frozen=True)
class Mark:
    """A question's automatic points, or None if it waits for a person.

    `answer` is a fingerprint of what a marker goes by: a written answer, or else the whole upload.
    """

    points: float | None
    answer: str


def marks_of(graded: Graded, upload: str) -> dict[str, Mark]:
    """The mark for each cell that has points, by its name."""
    cells, marks = graded.rebuilt.cells, {}
    for number, placed in enumerate(cells):
        slot = placed.slot
        if not slot or slot.points is None:
            continue
        written = _written_at(number, cells)
        if report := graded.reports.get(number):
            points = min(round(report.score * slot.points, 6), slot.points)
        elif graded.chosen.failure or (slot.role == Role.ANSWER and not written):
            points = 0.0
        else:
            points = None
        text = json.dumps([[cell.source.strip(), cell.images] for cell in written])
        is_prose = slot.role == Role.ANSWER and slot.cell.kind == "markdown"
        stands_alone = is_prose and slot.name not in graded.chosen.disputed
        answer = hashlib.sha256(text.encode()).hexdigest()[:16] if stands_alone else upload
        marks[slot.name] = Mark(points, answer)
    return marks


def unanswered(graded: Graded) -> list[str]:
    """The names of the answer cells that are as they were released."""
    answers = [placed for placed in graded.rebuilt.cells if placed.role == Role.ANSWER]
    return [placed.slot.name for placed in answers if placed.slot and not placed.students_own]


def _written_at(number: int, cells: list[Placed]) -> list[Cell]:
    """What the student wrote in this cell, and in new cells right beside it."""
    near = [
        *_added_beside(cells[:number][::-1]),
        cells[number],
        *_added_beside(cells[number + 1 :]),
    ]
    return [placed.cell for placed in near if placed.students_own]


def _added_beside(cells: list[Placed]) -> list[Placed]:
    """The student's own new cells, from the start of the list to the first of the instructor's."""
    end = next((n for n, placed in enumerate(cells) if placed.slot), len(cells))
    return [placed for placed in cells[:end] if not placed.copy_of and not placed.cell.grade_id]


# What grading notes in a graded notebook's metadata, under "minimr".

FORMAT = 1


@dataclass(frozen=True)
class Record:
    """A notebook from stock nbgrader has the default of every field.

    `of` has the fingerprints of the submission and of the questions, and `how` that of the kit
    and its settings. `causes` has the likely mistake for each test that lost marks. `doubts` are
    the questions that a person has to look at.
    """

    status: str = "graded"  # or "repaired" or "failed"
    notes: list[str] = field(default_factory=list)
    causes: dict[str, str] = field(default_factory=dict)
    of: list[str] = field(default_factory=list)
    how: str = ""
    doubts: list[str] = field(default_factory=list)
    file: str = ""  # the name under which the notebook was handed in
    remedy: str = "regrade with what it needs"  # which would settle the doubts

    def as_metadata(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}


def read_record(path: Path) -> Record | None:
    """The record in a graded notebook, or None if the notebook is gone."""
    try:
        stored = json.loads(path.read_bytes())["metadata"].get("minimr", {})
    except (FileNotFoundError, json.JSONDecodeError):
        return None
    return Record(
        **{each.name: stored[each.name] for each in fields(Record) if each.name in stored}
    )
