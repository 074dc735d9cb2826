"""Grading one student's folder, into a folder that is ready to be put in `autograded/`."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.confinement.choosing import NewSandbox
from autograder.course.grading.choosing import choose_notebook
from autograder.course.grading.doubts import find_doubts
from autograder.course.grading.files import (
    SECRET,
    TIMESTAMP,
    Files,
    copy_files,
    digest,
    read_timestamp,
    students_files,
    without_stamps,
)
from autograder.course.grading.graded_notebook import graded_notebook
from autograder.course.grading.marks import Mark, marks_of, unanswered
from autograder.course.grading.record import Record
from autograder.course.grading.scoring import Graded, cell_name, scorer
from autograder.course.grading.template import Assignment, Settings, Template


@dataclass(frozen=True)
class Submission:
    """A student's folder, with the `templates` that are to be graded in it."""

    assignment: Assignment
    templates: list[Template]
    student: str
    folder: Path
    fingerprint: str
    draft: Path  # where the graded files are gathered
    settings: Settings
    how: str  # a fingerprint of the kit and the settings


@dataclass(frozen=True)
class GradedNotebook:
    name: str
    node: Any
    record: Record
    marks: dict[str, Mark]
    unanswered: list[str]


def grade_submission(submission: Submission, new: NewSandbox) -> list[GradedNotebook]:
    """Grade each notebook, and put the files that belong beside them in the draft."""
    assignment, settings = submission.assignment, submission.settings
    listing = students_files(submission.folder, settings.ignore)
    chosen = [choose_notebook(assignment, template, listing) for template in submission.templates]
    results = []
    with scorer(assignment, settings, new) as scoring:
        for template, graded in zip(submission.templates, scoring.grade(chosen), strict=True):
            if Path(TIMESTAMP) in listing.files and not read_timestamp(submission.folder):
                graded.rebuilt.repairs.append(f"{TIMESTAMP} is unreadable, so it counts as on time")
            record = _record(graded, submission, template)
            node = graded_notebook(template, graded, record)
            marks = marks_of(graded, digest(without_stamps(listing.files)))
            results.append(GradedNotebook(template.name, node, record, marks, unanswered(graded)))
        _leave_files(submission, listing.files, scoring.files_left())
    return results


def _record(graded: Graded, submission: Submission, template: Template) -> Record:
    of = [submission.fingerprint, template.fingerprint]
    if graded.chosen.failure:
        return Record("failed", [graded.chosen.failure], {}, of, submission.how)
    notes, causes = list(graded.rebuilt.repairs), {}
    for number, report in sorted(graded.reports.items()):
        slot, result = graded.rebuilt.cells[number].slot, graded.counted.get(number)
        if slot and not report.passed:
            causes[slot.name] = report.cause
        if result and any(failure.halted for failure in result.failures):
            notes.append(f"{cell_name(graded.rebuilt, number)} did not finish")
    doubts, why = find_doubts(graded, submission.settings.confinement)
    status = "repaired" if graded.rebuilt.repairs else "graded"
    return Record(status, notes + why, causes, of, submission.how, doubts, graded.chosen.name.name)


def _leave_files(submission: Submission, handed_in: Files, after_running: Files) -> None:
    """As nbgrader does: the instructor's files, the student's, and those that the code wrote."""
    assignment = submission.assignment
    files = assignment.public_files | (after_running or handed_in) | assignment.private_files
    files = {name: path for name, path in files.items() if name.suffix != ".ipynb"}
    for name in map(Path, (TIMESTAMP, SECRET)):  # as they came, whatever the code did to them
        files.pop(name, None)
        if name in handed_in and read_timestamp(submission.folder):
            files[name] = handed_in[name]
    shutil.rmtree(submission.draft, ignore_errors=True)
    # A folder that has a graded notebook's name would be in its way.
    copy_files(
        {n: p for n, p in files.items() if not n.parts[0].endswith(".ipynb")}, submission.draft
    )
