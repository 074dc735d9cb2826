"""`nbgrader generate_feedback` and `release_feedback`: only what is true today reaches a student.

Someone whose marks are stale or in doubt has no page. A page that is not final shows no total.
"""

import glob
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nbgrader.converters import GenerateFeedback
from nbgrader.preprocessors import GetGrades
from nbgrader.utils import notebook_hash, rmtree

from autograder.course.assignments import DropLeftovers, load_assignment
from autograder.course.course import Course
from autograder.course.lateness import points_of
from autograder.course.results import Marked, Results
from autograder.course.settings import replace_step, start_as_nbgrader_does
from autograder.grading import graded_notebook
from autograder.grading.assignment import Cell
from autograder.grading.files import SECRET, TIMESTAMP, copy_files, digest, fingerprint
from autograder.grading.record import read_record
from minimr.runtime.errors import InputError

_STAMP = ".marks"  # in a student's feedback folder: a fingerprint of all that their pages say


def marks_for_students(notebook: Any, marked: Marked) -> None:
    """Put the marks and comments in a graded notebook, and take the mark schemes out."""
    for cell in notebook.cells:
        cell.source = cell.metadata.pop("minimr", {}).get("released", cell.source)
        labels = cell.metadata.get("nbgrader", {})
        ticks = marked.ticks.get(labels.get("grade_id"), {})
        items = "".join(f"- **{points:+g}** {text}\n" for text, points in ticks.items())
        if comment := f"{items}\n{marked.comments.get(labels.get('grade_id'), '')}".strip():
            labels["comment"] = graded_notebook.markdown(Cell("markdown", comment))
        if grade := marked.grades.get(labels.get("grade_id")):
            labels.update(score=points_of(grade), points=grade.max_score)
            if grade.auto_score is not None and grade.manual_score not in (None, grade.auto_score):
                labels["changed"] = (
                    f"Your marker changed this mark from {grade.auto_score:g} to {grade.score:g}."
                )
            if cell.cell_type == "code" and not labels.get("solution"):
                _agree_with_the_mark(cell, "changed" in labels)
    DropLeftovers().preprocess(notebook, {})


def _agree_with_the_mark(test: Any, is_changed: bool) -> None:
    # A notebook in the first stored format also has the bare score as an output.
    test.outputs = [output for output in test.outputs if output.output_type != "execute_result"]
    for versions in (output.get("data", {}) for output in test.outputs if is_changed):
        for kind in {"text/html", "text/plain"} & set(versions):
            versions[kind] = re.sub(r" – \d+% of the marks", "", versions[kind], count=1)


class Feedback:
    """The feedback for one assignment, for those of the `students` who have been graded."""

    def __init__(self, results: Results, students: set[str]) -> None:
        self.results, self.course, self.name = results, results.course, results.name
        students = students - set(self.course.coursedir.student_id_exclude.split(","))
        graded = {each.student_id for each in results.assignment.submissions}
        every = {result.student.id: result for result in results.of(students & graded)}
        self.ready = {who: r for who, r in every.items() if r.points and not r.in_doubt}
        self.held_back = {who: r for who, r in every.items() if who not in self.ready}

    def folder(self, student: str) -> Path:
        return self.results.folder("feedback", student)

    def refresh(self) -> None:
        """Write again the pages that are missing, or that no longer say what is true."""
        converter = GenerateFeedback(coursedir=self.course.coursedir, parent=self.course.app)
        stale = {who for who in self.ready if _text(self.folder(who) / _STAMP) != self._stamp(who)}
        self.generate(converter, stale)

    def generate(self, converter: Any, students: set[str]) -> None:
        """Have nbgrader's converter write these students' pages, and remove those held back."""
        results, ready = self.results, self.ready

        class AddMarks(GetGrades):
            def preprocess(self, nb: Any, resources: Any) -> Any:
                about = resources["nbgrader"]
                marked = results.notebook(ready[about["student"]], about["notebook"])
                marks_for_students(nb, marked)
                about.update(score=marked.score, late_penalty=marked.penalty, final=marked.final)
                about.update(max_score=sum(grade.max_score for grade in marked.grades.values()))
                return nb, resources

        def find_notebooks() -> None:  # nbgrader would take an id such as team[1] for a pattern
            folders = [converter._format_source(self.name, who) for who in students]
            converter.assignments = {
                folder: [str(path) for path in Path(folder).glob("*.ipynb")] for folder in folders
            }

        def copy_their_files(assignment: str, student: str) -> None:
            """nbgrader's own copies would be read-only, and in the way of what is written next."""
            files = self.course.files("autograded", self.name, student)
            copy_files({n: p for n, p in files.items() if n not in private}, self.folder(student))

        def finish(assignment: str, student: str) -> None:
            self._finish(student)
            type(converter).set_permissions(converter, assignment, student)

        for student in [*students, *self.held_back]:
            if (folder := self.folder(student)).exists():
                rmtree(str(folder))
            folder.mkdir(parents=True)  # which tells `release_feedback` that it was asked for
        if not students:
            return
        private = load_assignment(self.course, results.gradebook, self.name).private_files
        steps = converter.preprocessors
        replace_step(converter, GetGrades, AddMarks)
        converter.init_notebooks, converter.init_assignment = find_notebooks, copy_their_files
        converter.init_destination, converter.set_permissions = lambda *_: True, finish
        start_as_nbgrader_does(converter)
        converter.preprocessors = steps

    def withdraw(self, exchange: Path) -> None:
        """Take out of the exchange all but today's pages of these students.

        The exchange files a page under the upload that it answers, so a new one replaces nothing.
        """
        store = self.results.store
        uploads = list(exchange.glob(f"inbound/*+{glob.escape(self.name)}+*"))
        for student in [*self.ready, *self.held_back]:
            today = _in_the_exchange(self.folder(student), "*.html")
            earlier = set(store.get("released", self.name, student) or [])
            for upload in uploads:  # for the pages that nbgrader's own command released
                if upload.name.startswith(f"{student}+"):
                    earlier |= _in_the_exchange(upload, "*.ipynb")
            for page in earlier - today:
                (exchange / "feedback" / page).unlink(missing_ok=True)
            store.put("released", self.name, student, value=sorted(today) or None)
        self.results.gradebook.db.commit()

    def announce(self) -> None:
        """Name those who get nothing. That is an error if a regrade is due, or nobody gets any."""
        waiting = [result for result in self.held_back.values() if result.to_do]
        for result in waiting:
            said = "Held back the feedback for %s: first %s."
            self.course.log.warning(said, result.student.id, "; ".join(result.to_do))
        if stale := [result.student.id for result in waiting if result.status == "ungraded"]:
            rest = " That for the others is done." if self.ready else ""
            raise InputError(
                f"There is no feedback for {', '.join(stale)}, whose marks are out of date.{rest}"
            )
        if not self.ready:
            raise InputError(f"There is no feedback for {self.name} that is ready to go out.")

    def _stamp(self, student: str) -> str:
        result, notebooks = self.ready[student], self.results.graded_notebooks(student)
        marked = [self.results.notebook(result, path.stem) for path in notebooks]
        comments = [(sorted(each.comments.items()), sorted(each.ticks.items())) for each in marked]
        files = digest({Path(path.name): path for path in notebooks})
        return fingerprint([result.points, result.penalties, result.final, comments, files])

    def _finish(self, student: str) -> None:
        folder = self.folder(student)
        handed_in = self.results.folder("submitted", student)
        secret = _text(handed_in / SECRET)
        # `release_feedback` stops at the first student who lacks one of these.
        (folder / TIMESTAMP).write_text(_text(handed_in / TIMESTAMP))
        (folder / SECRET).write_text(secret or secrets.token_hex(64))
        # The exchange looks for a page under the student's own name for the notebook.
        records = {path.stem: read_record(path) for path in self.results.graded_notebooks(student)}
        for name, record in records.items() if secret else ():
            theirs = Path(record.file).stem if record and record.file else name
            if theirs not in records and (folder / f"{name}.html").exists():
                shutil.copyfile(folder / f"{name}.html", folder / f"{theirs}.html")
        (folder / _STAMP).write_text(self._stamp(student))


@contextmanager
def _chosen(course: Course, step: str) -> Iterator[list[Feedback]]:
    """The feedback for those students named by the command who have a folder for this step.

    The course is locked meanwhile. Afterwards, those who get nothing are named.
    """
    wanted = course.coursedir.assignment_id, course.coursedir.student_id
    with course.locked(), course.gradebook() as gradebook:
        if not (chosen := course.folders_in(step, *wanted)):
            command = "autograde" if step == "autograded" else "generate_feedback"
            raise InputError(f"First run: nbgrader {command} {course.coursedir.assignment_id}")
        students = {name: {who for each, who in chosen if each == name} for name in dict(chosen)}
        every = [Feedback(Results(course, gradebook, name), students[name]) for name in students]
        yield every
        for feedback in every:
            feedback.announce()


def generate_feedback(course: Course) -> None:
    """Do the work of the `GenerateFeedback` converter that is the course's `app`."""
    with _chosen(course, "autograded") as every:
        for feedback in every:
            feedback.results.save_penalties()
            feedback.generate(course.app, set(feedback.ready))


def release_feedback(course: Course, exchange: Path, copy_pages: Callable[[str], None]) -> None:
    """Bring up to date the feedback that has been generated, and copy it to the exchange."""
    with _chosen(course, "feedback") as every:
        for feedback in every:
            feedback.refresh()
            feedback.withdraw(exchange)
            for student in feedback.ready:
                if not _text(feedback.results.folder("submitted", student) / SECRET):
                    said = "%s cannot fetch it, as the work is not from the exchange. Send them %s."
                    course.log.warning(said, student, feedback.folder(student))
                copy_pages(glob.escape(str(feedback.folder(student))))


def _in_the_exchange(folder: Path, pattern: str) -> set[str]:
    """What the exchange calls the page for each of these files, given the folder's secret."""
    secret = _text(folder / SECRET)
    files = folder.glob(pattern) if secret else ()
    names = [path.stem.encode(errors="replace").decode() for path in files]
    return {f"{notebook_hash(secret=secret, notebook_id=name)}.html" for name in names}


def _text(path: Path) -> str:
    with suppress(OSError):
        if path.is_file() and not path.is_symlink() and path.stat().st_size < 1_000:
            return path.read_text("ascii", errors="ignore")
    return ""
