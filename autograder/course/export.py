"""`nbgrader export`: its own columns, then how each student stands, and each question's points."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from autograder.course.course import Course
from autograder.course.results import Results
from autograder.course.tables import write_table

_COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score", "status", "notes", "to_do"),
)


def export(
    course: Course,
    gradebook: Any,
    path: Path,
    assignments: Collection[str],
    students: Collection[str],
) -> None:
    """Write the named assignments and students, or all where none is named."""
    names = [a.name for a in gradebook.assignments if not assignments or a.name in assignments]
    every = [Results(course, gradebook, name) for name in names]
    questions = list(dict.fromkeys(question for results in every for question in results.worth))
    rows: list[list[Any]] = []
    unfinished = Counter[str]()
    for results in every:
        for result in results.everyone():
            who = result.student
            if students and who.id not in students:
                continue
            row = [results.name, results.assignment.duedate, result.timestamp]
            row += [who.id, who.last_name, who.first_name, who.email]
            row += [result.raw_score, result.penalty, result.score, results.assignment.max_score]
            row += [result.status, "; ".join(result.notes), "; ".join(result.to_do)]
            rows.append([*row, *map(result.points.get, questions)])
            unfinished[results.name] += bool(result.to_do)
    write_table(path, [[*_COLUMNS, *questions], *rows])
    course.log.info("Exported %d rows to %s", len(rows), path)
    for name, count in (+unfinished).items():
        course.log.warning(
            "%d of the marks for %s are not final: see the column to_do", count, name
        )
