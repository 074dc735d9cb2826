"""Late penalties and extensions, worked out from today's facts whenever they are needed."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from nbgrader.api import MissingEntry
from nbgrader.preprocessors import AssignLatePenalties

from autograder.course.course import Course, Store, find_assignment
from autograder.course.downloads import Receipt
from autograder.course.people import People
from minimr.runtime.errors import InputError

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

    def __init__(self, course: Course, people: People) -> None:
        self.people = people
        step = AssignLatePenalties(parent=course.app)
        self.plugin: Any = step.plugin_class(parent=step, log=_QUIET) if step.enabled else None

    def extension(self, assignment: str, student: str, submission: Any) -> timedelta:
        """The student's extra time, under whichever of their ids it was given."""
        waiting = self.people.store.under("extension", assignment)
        seconds = [waiting.get(each, 0) for each in self.people.ids_of(student)] if waiting else [0]
        return (submission and submission.extension) or timedelta(seconds=max(seconds))

    def judge(self, submission: Any, receipt: Receipt | None) -> Lateness:
        due = submission.assignment.duedate
        extension = self.extension(submission.name, submission.student_id, submission)
        if submission.timestamp is None and receipt and receipt.files:
            now = datetime.now(UTC).replace(tzinfo=None)
            when_collected = self.people.store.get("due", submission.name) or str(now)
            moved = bool(extension or (due and str(due) > min(when_collected, str(now))))
            return self._undated(submission, receipt, moved)
        if receipt and receipt.files and not due:  # with which to compare its timestamp
            said = self._undated(submission, receipt, deadline_moved=False)
            if said.to_do or any(said.penalties.values()):
                return Lateness({}, said.note, "give the assignment its due date")
        late = due and submission.timestamp and submission.timestamp - due - extension
        if not late or late <= timedelta():
            return Lateness({})
        penalties = self._penalties(submission, late.total_seconds())
        return Lateness(penalties, f"late by {in_words(late)}")

    def _undated(self, submission: Any, receipt: Receipt, deadline_moved: bool) -> Lateness:
        """A download from Canvas or Moodle says whether work was late, but not when it came."""
        late, draft = receipt.late, ""
        if receipt.system == "Moodle":
            if not (sheet := self.people.downloads.worksheet(submission.name)):
                to_do = "add Moodle's worksheet, which says whether it is late"
                matters = any(self._penalties(submission, _A_YEAR).values())
                return Lateness({}, to_do=to_do if matters else "")
            _, late = sheet.handing_in(receipt.number)
            status = sheet.people.get(receipt.number, {}).get("status", "")
            draft = "Moodle has it as a draft" if status.startswith("Draft") else ""
        if not late:
            return Lateness({}, draft)
        note, most = f"{receipt.system} marks it late", self._penalties(submission, _A_YEAR)
        least = self._penalties(submission, 1)
        if (others := self._others_with_an_extension(submission, receipt)) or deadline_moved:
            note, least = f"{note}, but its deadline here may be later", dict.fromkeys(most, 0.0)
            note += f" (if it is the work of {others}, first give it their extension)" * bool(
                others
            )
        to_do = "write the time that it came in its timestamp.txt, and regrade"
        return Lateness(least, note, to_do if least != most else "")

    def _others_with_an_extension(self, submission: Any, receipt: Receipt) -> str:
        """The ids that have one, and that are not known to have had no part in this work."""
        people = self.people
        known = set(people.participants[submission.name].values())
        if receipt.system == "Canvas" and receipt.is_named_after(submission.student):
            known = {who for who, student in people.students.items() if student.lms_user_id}
        waiting = people.store.under("extension", submission.name)
        return " or ".join(who for who in waiting if known.isdisjoint(people.ids_of(who)))

    def _penalties(self, submission: Any, seconds: float) -> dict[str, float]:
        penalties = {}
        for notebook in submission.notebooks if self.plugin else []:
            score = sum(points_of(grade) or 0.0 for grade in notebook.grades)
            penalty = self.plugin.late_submission_penalty(submission.student_id, score, seconds)
            if penalty is not None:
                penalties[notebook.name] = min(max(penalty, 0.0), score)
        return penalties


def points_of(grade: Any) -> float | None:
    """What a question counts for, or None while it waits to be marked by hand."""
    points = grade.auto_score if grade.manual_score is None else grade.manual_score
    return None if points is None else float(points + (grade.extra_credit or 0.0))


def extend(course: Course, gradebook: Any, assignment: str, student: str, extra: timedelta) -> None:
    """Give a student more time, in place of any extension that they had."""
    find_assignment(gradebook, assignment)
    people = People(course, gradebook)
    if student not in people.students:
        raise InputError(
            f"There is no student {student!r}. See: nbgrader db student list. "
            f"To add one: nbgrader db student add {student}"
        )
    store = people.store
    for each in people.ids_of(student):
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


def in_words(time: timedelta) -> str:
    seconds = time.total_seconds()
    for unit, length in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"
