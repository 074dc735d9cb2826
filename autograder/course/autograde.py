"""`nbgrader autograde`: try the instructor's answers, then grade what is out of date."""

import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.api import MissingEntry
from nbgrader.preprocessors import LimitOutput
from nbgrader.utils import rmtree
from sqlalchemy.exc import SAWarning

from autograder.course.assignments import edited_since_release, load_for_grading
from autograder.course.course import Course, Store
from autograder.course.decisions import Basis, Decision
from autograder.course.lateness import claim_extension
from autograder.course.results import Results, open_doubts
from autograder.grading.assignment import Assignment, Settings, Template, forget_questions
from autograder.grading.files import digest, fingerprint, read_timestamp, students_files
from autograder.grading.model_answers import gradable
from autograder.grading.record import read_record
from autograder.grading.submission import GradedNotebook, GraderError, Submission, grade_all
from autograder.sandbox.cells import RunCell
from autograder.sandbox.confinement import Confinement, NewSandbox, sandboxes
from autograder.sandbox.landlock import readable
from autograder.sandbox.protocol import Limit, Workspace
from minimr.runtime.errors import InputError
from minimr.runtime.runners import collecting_less_often


def autograde(course: Course, workers: int, settings: Settings) -> None:
    """Do the work of the `Autograde` converter that is the course's `app`."""
    wanted = course.coursedir.assignment_id, course.coursedir.student_id
    if not (chosen := course.folders_in("submitted", *wanted)):
        pattern = course.folder("submitted", *wanted)
        raise InputError(f"Nothing has been handed in: there is no {pattern}.")
    forget_questions()  # the Formgrader lives on while they are edited
    # nbgrader's way of adding a submission draws warnings from SQLAlchemy, and is harmless.
    warnings.filterwarnings("ignore", category=SAWarning, module="nbgrader.api")
    with course.locked(), course.gradebook() as gradebook, collecting_less_often():
        course.seed(create=True)
        _ClassGrader(course, gradebook, settings).grade(chosen, workers)


class _ClassGrader:
    def __init__(self, course: Course, gradebook: Any, settings: Settings) -> None:
        self.course, self.gradebook, self.settings = course, gradebook, settings
        self.converter, self.log = course.app, course.log
        self.store = Store(gradebook)

    def grade(self, chosen: list[tuple[str, str]], workers: int) -> None:
        assignments = {name: self._load(name) for name in dict(chosen)}
        due = list(self._due([(assignments[name], student) for name, student in chosen]))
        if due:
            tried = self._try_first({each.assignment.name: each.assignment for each in due})
            due = [replace(each, assignment=tried[each.assignment.name]) for each in due]
        broken = []
        with closing(grade_all(due, workers)) as outcomes:
            for submission, outcome in outcomes:
                if isinstance(outcome, GraderError):
                    self._note_error(submission, outcome)
                    broken.append(submission.student)
                else:
                    self._record(submission, outcome)
        self._summarise(due, list(assignments))
        if broken:
            raise InputError(
                f"No new marks were recorded for {', '.join(broken)}, because of the errors above, "
                "which are in a question or in the grader. Mend them and run this again."
            )

    def _load(self, name: str) -> Assignment:
        assignment = load_for_grading(self.course, self.gradebook, name, self.settings)
        if edited := edited_since_release(assignment):
            advice = f"For that to count, run: nbgrader generate_assignment {name} --force"
            self.log.warning("In %s, %s is newer than its release. %s", name, edited, advice)
        return assignment

    def _due(self, chosen: list[tuple[Assignment, str]]) -> Iterator[Submission]:
        excluded = self.course.coursedir.student_id_exclude.split(",")
        enrolled = {student.id for student in self.gradebook.students}
        for assignment, student in chosen:
            if student in excluded:
                self._skip(assignment, student, "CourseDirectory.student_id_exclude leaves it out")
            elif student not in enrolled and not self.converter.create_student:
                self._skip(assignment, student, "there is no such student in the gradebook")
            else:
                submission = self._submission(assignment, student)
                if self.converter.force or not self._up_to_date(submission):
                    yield submission

    def _submission(self, assignment: Assignment, student: str) -> Submission:
        folder = self.course.folder("submitted", assignment.name, student)
        files = digest(students_files(folder, self.settings.ignore).files)
        graded = self.course.folder("autograded", assignment.name, student)
        draft = graded.with_name(f".{graded.name}.draft")
        how = fingerprint([version("minimr"), self.settings])
        answered = self.store.get("answered", assignment.name, student) or []
        return Submission(assignment, student, folder, files, draft, self.settings, how, answered)

    def _up_to_date(self, submission: Submission) -> bool:
        name, student = submission.assignment.name, submission.student
        try:
            entry = self.gradebook.find_submission(name, student)
        except MissingEntry:
            return False
        notebooks = {each.name: each for each in entry.notebooks}
        folder = self.course.folder("autograded", name, student)
        for template in submission.assignment.templates:
            stored = read_record(folder / f"{template.name}.ipynb")
            now = [submission.fingerprint, template.fingerprint], submission.how
            if not stored or (stored.of, stored.how) != now:
                return False
            if open_doubts(stored, notebooks[template.name]):  # what it lacked may be here now
                return False
        return True

    def _try_first(self, assignments: dict[str, Assignment]) -> dict[str, Assignment]:
        """Stop before anyone is marked, unless it is safe and the instructor's answers pass."""
        confinement, tried = self.settings.confinement, {}
        self.log.info("Sandbox: %s.", confinement)
        with sandboxes(confinement) as new:
            if confinement == Confinement.LANDLOCK:
                _require_landlock(self.course, new)
            for name, assignment in assignments.items():
                try:
                    tried[name] = gradable(assignment, self.settings, new, self.log.warning)
                except InputError as error:
                    self._note_obstacle(name, "", str(error).splitlines()[0].rstrip(".:"))
                    raise InputError(f"Nothing was graded: {error}") from None
                self._note_obstacle(name, "", None)
        return tried

    def _record(self, submission: Submission, notebooks: list[GradedNotebook]) -> None:
        """Put a graded submission in place: its marks in the gradebook, then its folder.

        The folder in `autograded/` is what says that a submission is up to date, and it appears
        whole and last. So a run that is killed can simply be run again.
        """
        converter, name, student = self.converter, submission.assignment.name, submission.student
        converter.notebooks = [str(submission.folder / f"{each.name}.ipynb") for each in notebooks]
        converter.run_pre_convert_hook()
        folder = self.course.folder("autograded", name, student)
        self._write_draft(submission, notebooks)  # first, in case the disk is full

        self.gradebook.update_or_create_student(student)
        timestamp = read_timestamp(submission.folder)
        entry = self.gradebook.update_or_create_submission(name, student, timestamp=timestamp)
        claim_extension(self.store, entry)
        entries = {each.name: each for each in entry.notebooks}
        for template, notebook in zip(submission.assignment.templates, notebooks, strict=True):
            self._save_marks(entries[notebook.name], notebook, template)
        self.store.put("answered", name, student, value=notebooks[0].answered)
        self.store.put("obstacle", name, student, value=None)
        self.gradebook.db.commit()

        if folder.exists():
            rmtree(str(folder))
        submission.draft.rename(folder)
        converter.set_permissions(name, student)
        converter.run_post_convert_hook()
        for notebook in notebooks:
            said = "; ".join([notebook.record.status, *notebook.record.notes])
            say = self.log.warning if notebook.record.notes else self.log.info
            say("%s/%s: %s", student, notebook.name, said)

    def _write_draft(self, submission: Submission, new: list[GradedNotebook]) -> None:
        for notebook in new:
            LimitOutput(parent=self.converter)(notebook.node, {})
            text = nbformat.writes(notebook.node)  # a file's name in it may not be valid Unicode
            path = submission.draft / f"{notebook.name}.ipynb"
            path.write_text(text, encoding="utf-8", errors="replace")

    def _save_marks(self, entry: Any, notebook: GradedNotebook, template: Template) -> None:
        for grade in entry.grades:
            now = Basis(notebook.upload, grade.max_score, notebook.marks[grade.name])
            Decision(self.store, grade, template).note(now, grade.name in notebook.record.doubts)
        for comment in entry.comments:
            comment.auto_comment = "No response." if comment.name in notebook.unanswered else None

    def _skip(self, assignment: Assignment, student: str, cause: str) -> None:
        self.log.warning("Skipping %s: %s", student, cause)
        self._note_obstacle(assignment.name, student, cause)

    def _note_error(self, submission: Submission, error: GraderError) -> None:
        self.log.error("The grader failed on %s:\n%s", submission.folder, error.traceback)
        cause = f"a question or the grader failed on it ({error.traceback.splitlines()[-1]})"
        self._note_obstacle(submission.assignment.name, submission.student, cause)

    def _note_obstacle(self, assignment: str, student: str, cause: str | None) -> None:
        """Keep, for the export, why a student's work is not graded; with no student, everyone's."""
        self.store.put("obstacle", assignment, student, value=cause)
        self.gradebook.db.commit()

    def _summarise(self, due: list[Submission], assignments: list[str]) -> None:
        statuses = Counter[str]()
        for name in assignments:
            students = {each.student for each in due if each.assignment.name == name}
            results = Results(self.course, self.gradebook, name)
            results.save_penalties()
            for result in results.of(students):
                statuses[result.status] += 1
                if result.status == "review":
                    self.log.warning("%s: %s", result.student.id, "; ".join(result.to_do))
        summary = ", ".join(f"{count} {status}" for status, count in statuses.items())
        nothing = "nothing new to grade, and late penalties are up to date (--force grades again)"
        self.log.info("Done: %s.", summary or nothing)


def _require_landlock(course: Course, new: NewSandbox) -> None:
    """Refuse to go on unless students' code can be shut out of the course."""
    with tempfile.TemporaryDirectory() as folder:
        sandbox = new(Workspace(Path(folder), Path(folder), confined=True))
        try:
            sandbox.send(RunCell("", students_own=False), Limit(10, 10))
        except OSError as error:
            raise InputError(
                f"Nothing was graded, because students' code cannot be confined by Landlock here. "
                f'{error}. Put `c.SafeGrading.sandbox = "wasm"` in nbgrader_config.py.'
            ) from None
        finally:
            sandbox.stop()
    for private in course.private_places():
        for place in readable():
            if private.is_relative_to(place):
                raise InputError(f"Students' code can read {place}, so move {private} out of it.")
