"""Putting a graded submission in place: its marks in the gradebook, then its folder.

The folder in `autograded/` is what says that a submission is up to date, and it appears whole and
last. So a run that is killed can simply be run again.
"""

import shutil
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.preprocessors import LimitOutput
from nbgrader.utils import rmtree

from autograder.course.course import Course
from autograder.course.grading.files import read_timestamp
from autograder.course.grading.record import read_record
from autograder.course.grading.submission import GradedNotebook, Submission
from autograder.course.hand_marks import Basis, given_by_hand, given_for_another, note_basis, shown
from autograder.course.lateness import claim_extension
from autograder.course.store import Store


def record(
    course: Course,
    gradebook: Any,
    store: Store,
    submission: Submission,
    notebooks: list[GradedNotebook],
) -> None:
    name, student = submission.assignment.name, submission.student
    folder = course.folder("autograded", name, student)
    _write_notebooks(course, submission, notebooks, folder)  # first, in case the disk is full

    gradebook.update_or_create_student(student)
    timestamp = read_timestamp(submission.folder)
    entry = gradebook.update_or_create_submission(name, student, timestamp=timestamp)
    claim_extension(store, entry)
    entries = {each.name: each for each in entry.notebooks}
    for notebook in notebooks:
        _save_marks(store, entries[notebook.name], notebook, folder / f"{notebook.name}.ipynb")
    store.put("obstacle", name, student, value=None)
    gradebook.db.commit()

    if folder.exists():
        rmtree(str(folder))
    submission.draft.rename(folder)


def _write_notebooks(
    course: Course, submission: Submission, notebooks: list[GradedNotebook], folder: Path
) -> None:
    for notebook in notebooks:
        LimitOutput(parent=course.app)(notebook.node, {})
        text = nbformat.writes(notebook.node)  # a file's name in it may not be valid Unicode
        path = submission.draft / f"{notebook.name}.ipynb"
        path.write_text(text, encoding="utf-8", errors="replace")
    for template in submission.assignment.templates:  # those that --notebook left out stay
        earlier = folder / f"{template.name}.ipynb"
        if template not in submission.templates and earlier.exists():
            shutil.copyfile(earlier, submission.draft / earlier.name)


def _save_marks(store: Store, entry: Any, notebook: GradedNotebook, earlier: Path) -> None:
    for grade in entry.grades:
        mark = notebook.marks[grade.name]
        marked = given_for_another(store, grade) or shown(store, grade)
        if marked.points is None and given_by_hand(grade):
            marked = _completed(marked, grade.name, earlier)
        now = Basis(notebook.record.of[0], mark.answer, grade.max_score)
        in_doubt = note_basis(store, grade, marked, now)
        undecided = mark.points is None or grade.name in notebook.record.doubts
        grade.auto_score = mark.points
        grade.needs_manual_grade = in_doubt or (undecided and grade.manual_score is None)
    for comment in entry.comments:
        comment.auto_comment = "No response." if comment.name in notebook.unanswered else None


def _completed(marked: Basis, name: str, earlier: Path) -> Basis:
    """What an older release left out of a mark's basis is in the notebook that it graded."""
    record = read_record(earlier)
    if not (record and record.of):
        return marked
    labels = [cell.metadata.get("nbgrader", {}) for cell in nbformat.read(earlier, 4).cells]
    points = next((each.get("points") for each in labels if each.get("grade_id") == name), None)
    return Basis(marked.upload or record.of[0], marked.answer, points)
