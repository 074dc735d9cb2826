"""Late penalties and extensions, worked out from today's facts whenever they are needed."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from nbgrader.api import MissingEntry
from nbgrader.preprocessors import AssignLatePenalties

from autograder.course.course import Course, find_assignment
from autograder.course.lms.people import ids_of
from autograder.course.lms.receipts import read_receipt
from autograder.course.store import Store
from minimr.support.errors import InputError

_QUIET = logging.Logger("late policy", logging.WARNING)  # nbgrader's logs a line for each notebook
_A_YEAR = timedelta(days=365).total_seconds()


@dataclass(frozen=True)
class Lateness:
    """The penalty for each notebook, by its name. `to_do` is set if the policy needs more."""

    penalties: dict[str, float]
    note: str = ""
    to_do: str = ""


class LatePolicy:
    """The course's late-submission plugin, put to the marks and dates that there are now."""

    def __init__(self, course: Course, store: Store) -> None:
        self.store = store
        step = AssignLatePenalties(parent=course.app)
        self.plugin = step.plugin_class(parent=step, log=_QUIET) if step.enabled else None

    def judge(self, submission: Any) -> Lateness:
        if submission.timestamp is None:
            return self._judge_undated(submission)
        due = submission.assignment.duedate
        late = due and submission.timestamp - due - (submission.extension or timedelta())
        if not late or late <= timedelta():
            return Lateness({})
        penalties = self._penalties(submission, late.total_seconds())
        return Lateness(penalties, f"late by {_in_words(late)}")

    def apply(self, submission: Any) -> None:
        """Put the penalties in the gradebook, where nbgrader's own tools read them."""
        penalties = self.judge(submission).penalties
        for notebook in submission.notebooks:
            notebook.late_submission_penalty = penalties.get(notebook.name)

    def _judge_undated(self, submission: Any) -> Lateness:
        """A download from Canvas or Moodle says whether work was late, but not when it came."""
        receipt = read_receipt(self.store, submission.name, submission.student_id)
        if not receipt or receipt.late is False:
            return Lateness({})
        note = f"{receipt.system} marks it late" if receipt.late else ""
        due = submission.assignment.duedate
        if submission.extension or (due and due > datetime.now(UTC).replace(tzinfo=None)):
            why = "it has an extension" if submission.extension else "it is not due yet here"
            return Lateness({}, note and f"{note}, but {why}")
        least, most = self._penalties(submission, 1), self._penalties(submission, _A_YEAR)
        if receipt.late is None:
            to_do = "read in a new Moodle worksheet, which says whether it is late"
            return Lateness({}, to_do=to_do if any(most.values()) else "")
        to_do = "write the time that it came in its timestamp.txt, and regrade"
        return Lateness(least, note, to_do if least != most else "")

    def _penalties(self, submission: Any, seconds: float) -> dict[str, float]:
        penalties = {}
        for notebook in submission.notebooks if self.plugin else []:
            assert self.plugin
            score = sum(points_of(grade) or 0.0 for grade in notebook.grades)
            penalty = self.plugin.late_submission_penalty(submission.student_id, score, seconds)
            if penalty is not None:
                penalties[notebook.name] = min(max(penalty, 0.0), score)
        return penalties


def points_of(grade: Any) -> float | None:
    """What a question counts for, or None while it waits to be marked by hand."""
    points = grade.auto_score if grade.manual_score is None else grade.manual_score
    return None if points is None else float(points + (grade.extra_credit or 0.0))


def extend(gradebook: Any, assignment: str, student: str, extra: timedelta) -> None:
    """Give a student more time, in place of any extension that they had."""
    find_assignment(gradebook, assignment)
    try:
        gradebook.find_student(student)
    except MissingEntry:
        raise InputError(
            f"There is no student {student!r}. See: nbgrader db student list. "
            f"To add one: nbgrader db student add {student}"
        ) from None
    store = Store(gradebook)
    for each in ids_of(student, gradebook.students, store):
        try:
            gradebook.find_submission(assignment, each).extension = extra or None
        except MissingEntry:  # nbgrader has a place for it only once the work has been graded
            store.put("extension", assignment, each, value=extra.total_seconds() or None)
    gradebook.db.commit()


def claim_extension(store: Store, submission: Any) -> None:
    """Move to a submission the extension that was granted before there was one."""
    key = "extension", submission.name, submission.student_id
    if seconds := store.get(*key):
        submission.extension = timedelta(seconds=seconds)
        store.put(*key, value=None)


def _in_words(time: timedelta) -> str:
    seconds = time.total_seconds()
    for unit, length in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"
