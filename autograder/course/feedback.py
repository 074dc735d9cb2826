"""`nbgrader generate_feedback`: pages that are true today, and hold nothing of the instructor's."""

import re
import secrets
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from nbformat import v4
from nbgrader.preprocessors import GetGrades

from autograder.course.assignments import load_assignment
from autograder.course.course import Course
from autograder.course.grading.files import SECRET, TIMESTAMP
from autograder.course.grading.record import read_record
from autograder.course.lateness import LatePolicy, points_of
from autograder.course.results import Results
from autograder.course.settings import replace_step
from autograder.course.store import Store
from minimr.support.errors import InputError


class GradesForStudents(GetGrades):
    """Adds the marks and comments, as nbgrader does, and takes out the mark schemes."""

    def preprocess_cell(self, cell: Any, resources: Any, cell_index: int) -> Any:
        cell.source = cell.metadata.pop("minimr", {}).get("released", cell.source)
        return super().preprocess_cell(cell, resources, cell_index)

    def _get_score(self, cell: Any, resources: Any) -> None:
        labels = cell.metadata.nbgrader
        where = self.notebook_id, self.assignment_id, self.student_id
        grade = self.gradebook.find_grade(labels.grade_id, *where)
        labels.update(score=grade.score, points=grade.max_score, waiting=points_of(grade) is None)
        if not labels.get("solution") and cell.cell_type == "code" and grade.auto_score is not None:
            _explain_override(cell, grade)


def _explain_override(test: Any, grade: Any) -> None:
    """Make a test's report agree with a mark that a person has changed."""
    # A notebook in the first stored format also has the bare score as an output.
    test.outputs = [output for output in test.outputs if output.output_type != "execute_result"]
    if grade.score == grade.auto_score:
        return
    for versions in (output.get("data", {}) for output in test.outputs):
        for kind in {"text/html", "text/plain"} & set(versions):
            versions[kind] = re.sub(r" – \d+% of the marks", "", versions[kind], count=1)
    said = f"Your marker changed this mark to {grade.score:g} out of {grade.max_score:g}."
    shown = {"text/html": f"<b>{said}</b>", "text/plain": said}
    test.outputs.insert(0, v4.new_output("display_data", shown))


def generate_feedback(course: Course, as_nbgrader_does: Callable[[], None]) -> None:
    """Do the work of the `GenerateFeedback` converter that is the course's `app`."""
    converter = course.app
    converter.force = True  # a page that is there may be from before a regrade or a new mark
    replace_step(converter, GetGrades, GradesForStudents)
    clear_the_way, set_permissions = converter.init_destination, converter.set_permissions

    @cache
    def private_files(assignment: str) -> list[Path]:
        with course.gradebook() as gradebook:
            return list(load_assignment(course, gradebook, assignment).private_files)

    def before(assignment: str, student: str) -> bool:
        return (assignment, student) not in outdated and clear_the_way(assignment, student)

    def after(assignment: str, student: str) -> None:
        _ready_for_release(course, assignment, student, private_files(assignment))
        set_permissions(assignment, student)

    converter.init_destination, converter.set_permissions = before, after
    with course.locked():
        outdated = _bring_up_to_date(course)
        as_nbgrader_does()
    if outdated:
        names = ", ".join(sorted(student for _, student in outdated))
        raise InputError(
            f"No feedback was made for {names}, whose marks are out of date. "
            f"Run: nbgrader autograde {course.coursedir.assignment_id}"
        )


def _bring_up_to_date(course: Course) -> set[tuple[str, str]]:
    """Apply the late policy. Returns the assignment and student of what needs a regrade."""
    outdated = set()
    chosen = course.handed_in(course.coursedir.assignment_id, course.coursedir.student_id)
    with course.gradebook() as gradebook:
        policy = LatePolicy(course, Store(gradebook))
        for name in dict(chosen):
            results = Results(course, gradebook, name)
            for submission in results.submissions.values():
                policy.apply(submission)
            graded = {student for a, student in chosen if a == name} & set(results.submissions)
            graded -= set(course.coursedir.student_id_exclude.split(","))
            outdated |= {(name, r.student.id) for r in results.of(graded) if r.status == "ungraded"}
        gradebook.db.commit()
    return outdated


def _ready_for_release(course: Course, assignment: str, student: str, private: list[Path]) -> None:
    folder = course.folder("feedback", assignment, student)
    for file in private:
        (folder / file).unlink(missing_ok=True)
    handed_in = course.folder("submitted", assignment, student)
    secret = _small_text(handed_in / SECRET)
    # `release_feedback` stops at the first student who lacks one of these.
    (folder / TIMESTAMP).write_text(_small_text(handed_in / TIMESTAMP))
    (folder / SECRET).write_text(secret or secrets.token_hex(64))
    if secret:
        _copy_for_renamed_notebooks(course.folder("autograded", assignment, student), folder)


def _small_text(path: Path) -> str:
    small = path.is_file() and not path.is_symlink() and path.stat().st_size < 1_000
    return path.read_text("ascii", errors="ignore") if small else ""


def _copy_for_renamed_notebooks(graded: Path, feedback: Path) -> None:
    """A student fetches feedback from the exchange by the name that they gave their notebook."""
    for notebook in graded.glob("*.ipynb"):
        record, page = read_record(notebook), feedback / f"{notebook.stem}.html"
        stem = Path(record.file).stem if record else ""
        if stem and page.exists() and not notebook.with_stem(stem).exists():
            shutil.copyfile(page, page.with_stem(stem))
