"""How each student stands today. This is the one judge of whether a mark is final.

The export, the report, the files for Canvas and Moodle, feedback and the Formgrader show its word.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from nbgrader.api import Student

from autograder.course.assignments import edited_since_release, load_assignment
from autograder.course.course import Course, Store, find_assignment
from autograder.course.lateness import LatePolicy, points_of
from autograder.course.people import People
from autograder.grading.files import TIMESTAMP, digest, is_empty, read_timestamp, students_files
from autograder.grading.marks import Record, read_record
from minimr.runtime.errors import InputError

STATUSES = ("ungraded", "failed", "review", "repaired", "graded", "missing")  # the worst first


@dataclass
class Result:
    """One student's assignment. A question's points are None until it is marked by hand.

    `notes` say what happened, and `to_do` what stands between the score and a final mark.
    It is `in_doubt` if a mark is stale or under review, and then nothing goes to the student.
    """

    student: Any
    status: str = "missing"
    notes: list[str] = field(default_factory=list)
    to_do: list[str] = field(default_factory=list)
    points: dict[str, float | None] = field(default_factory=dict)
    causes: dict[str, str] = field(default_factory=dict)  # "" where none was found
    timestamp: datetime | None = None
    extension: timedelta = timedelta()
    penalties: dict[str, float] = field(default_factory=dict)  # by notebook
    in_doubt: bool = False

    @property
    def penalty(self) -> float:
        return round(sum(self.penalties.values(), 0.0), 6)

    @property
    def raw_score(self) -> float:
        return round(sum((points or 0.0 for points in self.points.values()), 0.0), 6)

    @property
    def score(self) -> float:
        return round(max(0.0, self.raw_score - self.penalty), 6)

    @property
    def final(self) -> bool:
        return self.status != "missing" and not self.to_do

    def add(self, status: str, note: str = "", to_do: str = "") -> None:
        """Take in one more finding. The worst status stands."""
        self.status = min(self.status, status, key=STATUSES.index)
        self.in_doubt |= status in ("ungraded", "review")
        self.notes += [note] if note and note not in self.notes else []
        self.to_do += [to_do] if to_do and to_do not in self.to_do else []


@dataclass(frozen=True)
class Marked:
    """One notebook's part of a result. Its `grades` and `comments` go by the names of cells."""

    grades: dict[str, Any]
    comments: dict[str, str]
    penalty: float
    final: bool

    @property
    def score(self) -> float:
        return sum(points_of(grade) or 0.0 for grade in self.grades.values()) - self.penalty


def open_doubts(record: Record, notebook: Any) -> list[Any]:
    """The automatic marks that are in doubt, and that nobody has looked at yet."""
    doubted = [grade for grade in notebook.grades if grade.name in record.doubts]
    return [grade for grade in doubted if grade.needs_manual_grade and grade.manual_score is None]


class Results:
    """One assignment's results. `worth` has each question's points, in the notebooks' order."""

    def __init__(self, course: Course, gradebook: Any, name: str) -> None:
        self.course, self.gradebook, self.name = course, gradebook, name
        self.people = People(course, gradebook)
        self.store, self.policy = self.people.store, LatePolicy(course, self.people)
        self.assignment = find_assignment(gradebook, name)
        self.receipts = self.people.downloads.receipts(name)
        self.uncollected = self.people.downloads.changed_since_collected(name)
        folders = {who for each, who in self.people.folders if each == name}
        self.emptied = {who for who in folders if is_empty(course.folder("submitted", name, who))}
        self.handed_in = folders - self.emptied
        self.numbers = {who: n for n, who in self.people.participants.get(name, {}).items()}
        anonymous = [
            self.people.students.get(who) for who in self.handed_in if who.startswith("anon_")
        ]
        self.has_anonymous_work = any(each and not each.lms_user_id for each in anonymous)
        taken_back = {who for who, each in self.receipts.items() if not each.files} - self.handed_in
        taken_back |= self.emptied
        entries = [
            each for each in self.assignment.submissions if each.student_id not in taken_back
        ]
        self.submissions = {each.student_id: each for each in entries}
        self.obstacle: str = self.store.get("obstacle", name, "") or ""
        try:
            loaded = load_assignment(course, gradebook, name)
            templates, self.edited = loaded.templates, edited_since_release(loaded)
        except InputError as error:
            templates, self.edited, self.obstacle = [], "", str(error)
        self.fingerprints = {template.name: template.fingerprint for template in templates}

        self.worth: dict[str, float] = {}
        order = {template.name: [slot.name for slot in template.slots] for template in templates}
        for notebook in self.assignment.notebooks:
            cells = {c.name: c.max_score for c in (*notebook.grade_cells, *notebook.task_cells)}
            names = [n for n in [*order.get(notebook.name, []), *cells] if n in cells]
            self.worth |= {self._label(notebook.name, n): cells[n] for n in names}

    def everyone(self) -> list[Result]:
        """A result for each person, and for each downloaded file that is nobody's."""
        with_work = self.handed_in | self.emptied | set(self.submissions)
        results = self.of(self.people.one_id_each(with_work))
        for file, cause in (self.store.get("unclaimed", self.name) or {}).items():
            results.append(Result(Student(id=file)))
            results[-1].add("failed", cause, "put it in its student's folder, or remove it")
        return results

    def of(self, students: Iterable[str]) -> list[Result]:
        return [self._result(student) for student in sorted(students)]

    def notebook(self, result: Result, name: str) -> Marked:
        (entry,) = (n for n in self.submissions[result.student.id].notebooks if n.name == name)
        grades = {grade.name: grade for grade in entry.grades}
        comments = {comment.name: comment.comment or "" for comment in entry.comments}
        return Marked(grades, comments, result.penalties.get(name, 0.0), result.final)

    def save_penalties(self) -> None:
        """Put the late penalties in the gradebook, where nbgrader's own tools read them."""
        for student, submission in self.submissions.items():
            penalties = self.policy.judge(submission, self.receipts.get(student)).penalties
            for notebook in submission.notebooks:
                notebook.late_submission_penalty = penalties.get(notebook.name)
        self.gradebook.db.commit()

    def _result(self, student: str) -> Result:
        result = Result(self.people.students.get(student) or Student(id=student))
        folder = self.course.folder("submitted", self.name, student)
        submission = self.submissions.get(student)
        result.extension = self.policy.extension(self.name, student, submission)
        self._add_downloads(result, student in self.handed_in)
        if submission:
            if self.edited:
                to_do = f"run nbgrader generate_assignment {self.name} --force"
                result.add("review", f"{self.edited} has been edited since it was generated", to_do)
            files = students_files(folder, self.course.coursedir.ignore).files
            upload = digest(files) if student in self.handed_in else None
            for notebook in submission.notebooks:
                self._add_notebook(result, notebook, upload)
            if upload is None:
                to_do = "put it back in submitted/, or an empty one if the work was not theirs"
                result.add("review", "its folder is gone", to_do)
            self._add_lateness(result, submission)
        elif student in self.handed_in:
            result.timestamp = read_timestamp(folder)
            self._add_ungraded(result, "it has not been graded yet")
        elif student in self.emptied:
            result.add("missing", "its folder in submitted/ is empty")
        return result

    def _add_downloads(self, result: Result, has_work: bool) -> None:
        """Whether there may be newer work than this. Someone with none stays `missing`."""
        student, downloads = result.student.id, self.people.downloads
        receipt, number = self.receipts.get(student), self.numbers.get(student, "")
        status = "ungraded" if has_work else "missing"
        if self.uncollected:
            to_do = f"run nbgrader zip_collect {self.name} --force"
            result.add(status, "the downloads have changed since they were collected", to_do)
        elif has_work and not (receipt and receipt.files):  # it did not come in a download
            return
        elif receipt and (sheet := downloads.disowns(self.name, receipt)):
            to_do = "add this assignment's newest worksheet, or remove the downloads with this work"
            result.add("review", f"{sheet.path.name} does not show this work", to_do)
        elif downloads.may_lack_work(self.name, number, self._newest_until(student)):
            to_do = "download the submissions again, as a zip and with their worksheet, and collect"
            if has_work:
                to_do += " (if this is the newest, write when it came in its timestamp.txt)"
            result.add(status, "Moodle may have newer work", to_do)
        elif self.has_anonymous_work and not has_work:
            result.add(status, to_do="download the submissions again, once they are not anonymous")

    def _newest_until(self, student: str) -> float:
        """When the work was last known to be the newest: by its download, or by the instructor."""
        receipt = self.receipts.get(student)
        stamp = self.course.folder("submitted", self.name, student) / TIMESTAMP
        downloaded = receipt.until if receipt and receipt.files else 0.0
        return max(downloaded, stamp.stat().st_mtime if stamp.is_file() else 0.0)

    def _add_notebook(self, result: Result, notebook: Any, upload: str | None) -> None:
        folder = self.course.folder("autograded", self.name, result.student.id)
        record = read_record(folder / f"{notebook.name}.ipynb")
        if outdated := self._why_outdated(record, upload, notebook.name):
            self._add_ungraded(result, outdated)
        record = record or Record()
        result.add(record.status)
        for note in record.notes:
            result.add(record.status, note)
        if record.status == "failed" and not all(map(given_by_hand, notebook.grades)):
            to_do = f"get the right file, or mark all of {notebook.name} by hand"
            result.add("failed", to_do=to_do)
        for name, cause in record.causes.items():
            result.causes[self._label(notebook.name, name)] = cause
        doubted = [self._label(notebook.name, each.name) for each in open_doubts(record, notebook)]
        if doubted:
            to_do = f"mark or resolve {' and '.join(sorted(doubted))}, or {record.remedy}"
            result.add("review", to_do=to_do)
        for grade in sorted(notebook.grades, key=lambda grade: grade.name):
            self._add_grade(result, self._label(notebook.name, grade.name), grade)

    def _add_grade(self, result: Result, label: str, grade: Any) -> None:
        result.points[label] = points_of(grade)
        if result.points[label] is None:
            result.add("graded", to_do=f"mark {label}")
        elif marked := given_for_another(self.store, grade):
            same_worth = marked.points in (None, self.worth[label])
            then = "to an earlier answer" if same_worth else f"out of {marked.points:g}"
            note = f"the mark for {label} was given by hand {then}"
            result.add("review", note, f"mark {label} again, or resolve it")
        elif (grade.manual_score or 0.0) > self.worth[label]:
            note = f"the mark for {label} is more than the question is worth"
            result.add("review", note, f"mark {label} again")

    def _why_outdated(self, record: Record | None, upload: str | None, notebook: str) -> str:
        if record is None:
            return "its graded notebook is gone"
        if record.of and upload and record.of[0] != upload:
            return "these marks are for an earlier upload"
        if record.of and record.of[1] != self.fingerprints.get(notebook):
            return "the assignment has changed since these marks were given"
        return ""

    def _add_ungraded(self, result: Result, note: str) -> None:
        result.add("ungraded", note, f"run nbgrader autograde {self.name}")
        result.add(
            "ungraded", self.store.get("obstacle", self.name, result.student.id) or self.obstacle
        )

    def _add_lateness(self, result: Result, submission: Any) -> None:
        lateness = self.policy.judge(submission, self.receipts.get(result.student.id))
        result.timestamp, result.penalties = submission.timestamp, lateness.penalties
        result.add("graded", lateness.note)
        if lateness.to_do:
            result.add("review", to_do=lateness.to_do)

    def _label(self, notebook: str, cell: str) -> str:
        return cell if len(self.assignment.notebooks) == 1 else f"{notebook}/{cell}"


# Whether a mark that was given by hand still stands. It stands while the question's points stand
# and, for a written answer, its text; for anything else, the whole upload. For each question the
# store has what a marker is `shown`. When that is no longer what a mark was `given_for`, the store
# keeps that too, until the mark is saved or resolved.


class Basis(NamedTuple):
    """What a mark is given for. Unlike `answer`, `upload` covers the time of handing in too."""

    upload: str
    answer: str
    points: float | None = None  # which the first releases did not store

    def fits(self, other: "Basis") -> bool:
        same_work = self.upload == other.upload or self.answer == other.answer
        return same_work and self.points in (None, other.points)


def given_by_hand(grade: Any) -> bool:
    return grade.manual_score is not None or bool(grade.extra_credit)


def shown(store: Store, grade: Any) -> Basis:
    """What a marker sees for this question today."""
    return Basis(*(store.get("answer", grade.id) or {}).get("shown", ["", ""]))


def given_for_another(store: Store, grade: Any) -> Basis | None:
    """What the mark was given for, if that has changed and nobody has looked at it since."""
    known = store.get("answer", grade.id) or {}
    unchanged = known.get("mark") == [grade.manual_score, grade.extra_credit]
    return Basis(*known["given_for"]) if unchanged and grade.needs_manual_grade else None


def note_basis(store: Store, grade: Any, marked: Basis, now: Basis) -> bool:
    """Note what the mark was given for, and what is there now. Returns whether it is in doubt."""
    in_doubt = given_by_hand(grade) and not marked.fits(now)
    doubt = {"given_for": marked, "mark": [grade.manual_score, grade.extra_credit]}
    store.put("answer", grade.id, value={"shown": now} | (doubt if in_doubt else {}))
    return in_doubt
