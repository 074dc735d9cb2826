"""How each student stands today. This is the one judge of whether a mark is final.

The export, the report, the files for Canvas and Moodle, feedback and the Formgrader show its word.
"""

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from nbgrader.api import Grade, Student

from autograder.course.assignments import edited_since_release, load_assignment
from autograder.course.course import Course, find_assignment
from autograder.course.decisions import Decision, marked_by_hand
from autograder.course.downloads import to_compare
from autograder.course.lateness import LatePolicy, in_words, points_of
from autograder.course.people import People
from autograder.grading.files import SECRET, digest, is_empty, read_timestamp, students_files
from autograder.grading.record import Record, read_record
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
    timestamp: datetime | None = None
    extension: timedelta = timedelta()
    penalties: dict[str, float] = field(default_factory=dict)  # by notebook
    in_doubt: bool = False
    decisions: dict[str, Decision] = field(default_factory=dict)
    records: dict[str, Record] = field(default_factory=dict)  # by notebook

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
    """One notebook's part of a result. Its grades, comments and ticks go by the cells' names."""

    grades: dict[str, Any]
    comments: dict[str, str]
    ticks: dict[str, dict[str, float]]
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
        self.uncollected = self.people.downloads.is_uncollected(name)
        folders = {who for each, who in self.people.folders if each == name}
        self.emptied = {who for who in folders if is_empty(self.folder("submitted", who))}
        self.handed_in = folders - self.emptied
        self.numbers = {who: n for n, who in self.people.participants[name].items()}
        anonymous = [self.people.students.get(i) for i in self.handed_in if i.startswith("anon_")]
        self.has_anonymous_work = any(each and not each.lms_user_id for each in anonymous)
        self.downloaded = {who for who, each in self.receipts.items() if each.files}
        waiting = to_compare(course, name).glob("*/*/*")  # a student, a number, and a file
        self.to_compare = {path.parts[-3]: self._shown(path.parents[1]) for path in waiting}
        taken_back = (self.receipts.keys() - self.handed_in) | self.emptied
        entries = {each.student_id: each for each in self.assignment.submissions}
        self.submissions = {who: each for who, each in entries.items() if who not in taken_back}
        gone = [each for who, each in entries.items() if who in taken_back]
        self.left_behind = marked_by_hand(self.store, gone)
        self.obstacle: str = self.store.get("obstacle", name, "") or ""
        try:
            loaded = load_assignment(course, gradebook, name)
            templates, self.edited = loaded.templates, edited_since_release(loaded)
        except InputError as error:
            templates, self.edited, self.obstacle = [], "", str(error)
        self.templates = {template.name: template for template in templates}

        self.worth: dict[str, float] = {}
        order = {template.name: [slot.name for slot in template.slots] for template in templates}
        for notebook in self.assignment.notebooks:
            cells = {c.name: c.max_score for c in (*notebook.grade_cells, *notebook.task_cells)}
            names = [n for n in [*order.get(notebook.name, []), *cells] if n in cells]
            self.worth |= {self.label(notebook.name, n): cells[n] for n in names}

    def folder(self, step: str, student: str) -> Path:
        return self.course.folder(step, self.name, student)

    def deadline(self, student: str) -> datetime | None:
        extension = self.policy.extension(self.name, student, self.submissions.get(student))
        return self.assignment.duedate + extension if self.assignment.duedate else None

    def graded_notebooks(self, student: str) -> list[Path]:
        return sorted(self.folder("autograded", student).glob("*.ipynb"))

    def everyone(self) -> list[Result]:
        """A result for each person, and for each file or folder that is nobody's."""
        ids = self.handed_in.union(self.downloaded, self.submissions, self.to_compare)
        ids |= {who for who in self.emptied if ids.isdisjoint(self.people.ids_of(who))}
        results = self.of(self.people.one_id_each(self.name, ids))
        misfiled = dict.fromkeys(self._misfiled(), "it is in no assignment's folder")
        for file, cause in (misfiled | (self.store.get("unclaimed", self.name) or {})).items():
            results.append(Result(Student(id=file)))
            results[-1].add("failed", cause, "put it in its student's folder, or remove it")
        return results

    def _misfiled(self) -> list[str]:
        """What is in `submitted/` for no assignment, past or present, and may be for this one."""
        course, top = self.course, self.course.folder("submitted", ".")
        names = {*self.people.downloads.assignments, *dict(course.folders_in("autograded", "*"))}
        paths = [course.folder("submitted", *f) for f in self.people.folders if f[0] not in names]
        paths += [*top.glob("[!.]*.ipynb"), *top.glob("[!.]*/[!.]*.ipynb")]
        return sorted(map(self._shown, paths))

    def _shown(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.course.root)).as_posix()

    def of(self, students: Iterable[str]) -> list[Result]:
        return [self._result(student) for student in sorted(students)]

    def notebook(self, result: Result, name: str) -> Marked:
        (entry,) = (n for n in self.submissions[result.student.id].notebooks if n.name == name)
        grades = {grade.name: grade for grade in entry.grades}
        comments = {comment.name: comment.comment or "" for comment in entry.comments}
        decisions = {name: self.decision(grade) for name, grade in grades.items()}
        comments |= {name: each.comment for name, each in decisions.items() if not each.comments}
        ticks = {name: each.ticks for name, each in decisions.items()}
        return Marked(grades, comments, ticks, result.penalties.get(name, 0.0), result.final)

    def save_penalties(self) -> None:
        """Put the late penalties in the gradebook, where nbgrader's own tools read them."""
        for student, submission in self.submissions.items():
            penalties = self.policy.judge(submission, self.receipts.get(student)).penalties
            for notebook in submission.notebooks:
                notebook.late_submission_penalty = penalties.get(notebook.name)
        self.gradebook.db.commit()

    def _result(self, student: str) -> Result:
        result = Result(self.people.students.get(student) or Student(id=student))
        folder = self.folder("submitted", student)
        submission, came = self.submissions.get(student), read_timestamp(folder)
        result.extension = self.policy.extension(self.name, student, submission)
        if result.extension:
            result.add("missing", f"it has an extension of {in_words(result.extension)}")
        self._add_downloads(result, student in self.handed_in, str(came))
        if submission:
            if self.edited:
                to_do = f"run nbgrader generate_assignment {self.name} --force"
                result.add("review", f"{self.edited} is no longer as it was generated", to_do)
            files = students_files(folder, self.course.ignore).files
            upload = digest(files) if student in self.handed_in else None
            for notebook in submission.notebooks:
                self._add_notebook(result, notebook, upload)
            if upload is None:
                to_do = "put it back in submitted/, or an empty one if the work was not theirs"
                result.add("review", "its folder is gone", to_do)
            self._add_lateness(result, submission)
            self._ask_when_it_came(result, upload, came)
            self._add_other_ids(result)
        elif student in self.handed_in:
            result.timestamp = came
            self._add_ungraded(result, "it has not been graded yet")
        elif student in self.emptied:
            result.add("missing", "its folder in submitted/ is empty")
            if self.store.get("exchange", self.name, student):
                result.add("missing", to_do=f"run nbgrader collect {self.name}")
        self._add_replaced_work(result)
        return result

    def _add_downloads(self, result: Result, has_work: bool, stamp: str) -> None:
        """Whether there may be newer work than this. Someone with none stays `missing`."""
        student, status = result.student.id, "review" if has_work else "missing"
        receipt = self.receipts[student] if has_work and student in self.downloaded else None
        _, old_stamp = self.store.get("timestamp", self.name, student) or (None, None)
        is_as_downloaded = stamp == old_stamp or (receipt and stamp == "None")
        downloads, number = self.people.downloads, self.numbers.get(student, "")
        if self.uncollected or (student in self.downloaded and not has_work):
            note = "the download or the class list has not been collected"
            to_do = f"run nbgrader zip_collect {self.name} --force"
            result.add("ungraded" if has_work else status, note, to_do)
        elif has_work and not is_as_downloaded:  # the instructor has filed it, or said when it came
            return
        elif said := downloads.objection(self.name, number, receipt):
            to_do = "download the submissions and the worksheet again, and collect both"
            to_do += " (if that changes nothing, write when it came in timestamp.txt)" * has_work
            result.add(status, f"Moodle's worksheet {said}", to_do)
        elif self.has_anonymous_work and not has_work:
            result.add(status, to_do="download the submissions again, once they are not anonymous")

    def _ask_when_it_came(self, result: Result, upload: str | None, came: datetime | None) -> None:
        """What a download or the exchange says is sure only for the very work that it had."""
        student = result.student.id
        receipt, folder = self.receipts.get(student), self.folder("submitted", student)
        is_unclear = not came and self.assignment.duedate and any(folder.glob("[tT]imestamp.*"))
        if came:
            collected = self.store.get("came at", self.name, student, str(came))
        else:
            collected = receipt and receipt.fingerprint
        if is_unclear or (result.penalty and collected not in (None, upload)):
            to_do = "write when it came in timestamp.txt, like 2027-03-01 18:30 UTC, and regrade"
            result.add("review", to_do=to_do)

    def _add_replaced_work(self, result: Result) -> None:
        """Only a person can say whether it counts, and that matters unless the marks are full."""
        student = result.student.id
        if student in self.to_compare and result.score < sum(self.worth.values()):
            status = "missing" if result.status == "missing" else "review"
            kept, own = self.to_compare[student], self._shown(self.folder("submitted", student))
            note = f"collecting replaced work that you had filed or changed, now in {kept}"
            to_do = (
                f"if that work counts, let it replace all in {own}, and in any case delete {kept}"
            )
            result.add(status, note, to_do)

    def _add_other_ids(self, result: Result) -> None:
        """There is one mark for each person on the class list."""
        student = result.student.id
        is_collected = (
            student in self.receipts or (self.folder("submitted", student) / SECRET).exists()
        )
        if not is_collected and self.people.is_unlisted(result.student):
            adding = f"nbgrader db student add {shlex.quote(student)} --last-name=NAME"
            to_do = f"file it under its student's id, or run {adding}"
            result.add("review", "it was filed under an id that is on no class list", to_do)
        ids = self.people.ids_of(student) if self.people.downloads.lists or self.downloaded else []
        if len(ids := sorted(self.handed_in.intersection(ids))) > 1:
            kept = max(ids, key=self.downloaded.__contains__)
            to_do = f"keep the work that counts under {kept}, and empty the other folder"
            result.add("review", f"{' and '.join(ids)} are one person", to_do)

    def _add_notebook(self, result: Result, notebook: Any, upload: str | None) -> None:
        folder = self.folder("autograded", result.student.id)
        record = read_record(folder / f"{notebook.name}.ipynb")
        if outdated := self._why_outdated(record, upload, notebook.name):
            self._add_ungraded(result, outdated)
        result.records[notebook.name] = record = record or Record()
        result.add(record.status)
        for note in record.notes:
            result.add(record.status, note)
        if record.status == "failed" and any(g.manual_score is None for g in notebook.grades):
            to_do = f"get the right file, or mark all of {notebook.name} by hand"
            result.add("failed", to_do=to_do)
        for grade in sorted(notebook.grades, key=lambda grade: grade.name):
            self._add_grade(result, self.decision(grade), grade in open_doubts(record, notebook))

    def decision(self, grade: Any) -> Decision:
        decision = Decision(self.store, grade, self.templates.get(grade.notebook.name))
        decision.left_behind = self.left_behind.get((decision.shown.upload, grade.cell_id))
        return decision

    def decided_since(self, time: float) -> list[Decision]:
        trails = self.store.under("trail")
        ids = [key for key, trail in trails.items() if trail[-1]["saved"] >= time]
        grades = filter(None, (self.gradebook.db.get(Grade, key) for key in ids))
        return [self.decision(grade) for grade in grades if grade.assignment.name == self.name]

    def _add_grade(self, result: Result, decision: Decision, has_doubt: bool) -> None:
        decision.follow_the_rubric()
        grade = decision.grade
        label = self.label(grade.notebook.name, grade.name)
        result.points[label], result.decisions[label] = points_of(grade), decision
        if why := decision.why_again():
            result.add("review", f"{label}: {why}", f"look at {label} again")
        elif has_doubt:
            result.add("review", to_do=f"look at {label}")
        elif result.points[label] is None:
            result.add("graded", to_do=f"mark {label}")
        elif grade.auto_score is not None and grade.manual_score not in (None, grade.auto_score):
            who = f" by {last['who']} on {last['when']}" if (last := decision.last) else " by hand"
            change = f"{label} was changed from {grade.auto_score:g} to {grade.manual_score:g}{who}"
            result.add("graded", f"{change} ({decision.comment})" if decision.comment else change)

    def _why_outdated(self, record: Record | None, upload: str | None, notebook: str) -> str:
        if record is None or not record.of:
            return "" if record else "its graded notebook is gone"
        (graded, questions), template = record.of, self.templates.get(notebook)
        if upload and upload not in (graded, self.store.get("fingerprint", graded)):
            return "these marks are for an earlier upload"
        renewed = self.store.get("fingerprint", questions + notebook)  # by an upgrade
        if not template or template.fingerprint not in (questions, renewed):
            return "the assignment has changed since these marks were given"
        return ""

    def _add_ungraded(self, result: Result, note: str) -> None:
        result.add("ungraded", note, f"run nbgrader autograde {self.name}")
        obstacle = self.store.get("obstacle", self.name, result.student.id) or self.obstacle
        result.add("ungraded", obstacle)

    def _add_lateness(self, result: Result, submission: Any) -> None:
        lateness = self.policy.judge(submission, self.receipts.get(result.student.id))
        result.timestamp, result.penalties = submission.timestamp, lateness.penalties
        result.add("review" if lateness.to_do else "graded", lateness.note, lateness.to_do)
        cut_off = self.store.get("cut off", self.name, result.student.id)
        if cut_off and cut_off != str(self.deadline(result.student.id)):
            to_do = f"run nbgrader collect {self.name} --before-duedate"
            result.add("review", "its deadline has moved, so another upload may count", to_do)

    def label(self, notebook: str, cell: str) -> str:
        return cell if len(self.assignment.notebooks) == 1 else f"{notebook}/{cell}"
