"""What goes into the gradebook for one notebook, and what each mark was given for."""

import hashlib
import json
from dataclasses import dataclass

from autograder.course.grading.rebuild import Placed
from autograder.course.grading.scoring import Graded
from autograder.course.grading.template import Role


@dataclass(frozen=True)
class Mark:
    """A question's automatic points, or None if it waits for a person.

    `answer` is a fingerprint of what the student wrote for it.
    """

    points: float | None
    answer: str


def marks_of(graded: Graded) -> dict[str, Mark]:
    """The mark for each cell that has points, by its name."""
    cells, marks = graded.rebuilt.cells, {}
    for number, placed in enumerate(cells):
        slot = placed.slot
        if not slot or slot.points is None:
            continue
        written = [each.cell for each in _answer_to(number, cells) if each.students_own]
        if report := graded.reports.get(number):
            points = min(round(report.score * slot.points, 6), slot.points)
        elif graded.failure or (slot.role == Role.ANSWER and not written):
            points = 0.0
        else:
            points = None
        content = json.dumps([[cell.source.strip(), cell.images] for cell in written])
        marks[slot.name] = Mark(points, hashlib.sha256(content.encode()).hexdigest()[:16])
    return marks


def unanswered(graded: Graded) -> list[str]:
    """The names of the answer cells that are as they were released."""
    answers = [placed for placed in graded.rebuilt.cells if placed.role == Role.ANSWER]
    return [placed.slot.name for placed in answers if placed.slot and not placed.students_own]


def _answer_to(number: int, cells: list[Placed]) -> list[Placed]:
    """The cells that a marker reads in order to mark the one at this position."""
    if cells[number].role == Role.ANSWER:
        return [
            *_added_beside(cells[:number][::-1]),
            cells[number],
            *_added_beside(cells[number + 1 :]),
        ]
    if cells[number].role == Role.TEST:
        return _since_the_last_question(cells[:number])
    return cells  # a task may be about anything in the notebook


def _added_beside(cells: list[Placed]) -> list[Placed]:
    """The student's own new cells, from the start of the list to the first of the instructor's."""
    end = next((n for n, placed in enumerate(cells) if placed.slot), len(cells))
    return [placed for placed in cells[:end] if not placed.copy_of and not placed.cell.grade_id]


def _since_the_last_question(before: list[Placed]) -> list[Placed]:
    """The code above a test, back to the test that comes before its answer cell."""
    section: list[Placed] = []
    for placed in reversed(before):
        if placed.role == Role.TEST and any(each.role == Role.ANSWER for each in section):
            break
        section += [placed] if placed.cell.kind == "code" else []
    return section
