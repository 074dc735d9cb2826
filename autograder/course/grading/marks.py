"""What goes into the gradebook for one notebook, and what each mark was given for."""

import hashlib
import json
from dataclasses import dataclass

from autograder.course.grading.rebuild import Placed
from autograder.course.grading.scoring import Graded
from autograder.course.grading.template import Cell, Role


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
        answer = hashlib.sha256(text.encode()).hexdigest()[:16] if is_prose else upload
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
