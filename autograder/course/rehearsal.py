"""A made-up class, graded in a scratch copy of the course."""

import copy
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import nbformat
from nbgrader.utils import is_solution

from autograder.course.assignments import load_assignment
from autograder.course.course import Course
from autograder.course.new import CONFIG, LITTER, new_directory
from autograder.course.reports import report_page
from autograder.grading.assignment import Settings
from autograder.grading.model_answers import Review, reviews
from autograder.mutants import mutants
from autograder.sandbox.confinement import Confinement, sandboxes
from minimr.runtime.errors import InputError

SECONDS_FOR_A_CELL = 600

# Added to the copy's configuration, so that no setting can lead back to the real course.
_CUT_LOOSE = """

c.CourseDirectory.root = {root!r}
c.CourseDirectory.db_url = {database!r}
c.CourseDirectory.directory_structure = "{{nbgrader_step}}/{{student_id}}/{{assignment_id}}"
c.CourseDirectory.source_directory = "assignments"
for step in ("release", "submitted", "autograded", "feedback"):
    c.CourseDirectory[step + "_directory"] = step
c.Autograde.create_student = c.GenerateAssignment.create_assignment = True
"""


def rehearse(course: Course, assignment: str, folder: Path, say: Callable[[str], None]) -> None:
    """Fill a new folder with a course in which the assignment has been handed in and graded."""
    with new_directory(folder):
        source = folder / "assignments" / assignment
        shutil.copytree(course.folder("source", assignment), source, ignore=LITTER)
        settings = (course.root / CONFIG).read_text(encoding="utf-8")
        database = f"sqlite:///{folder / 'gradebook.db'}?timeout=60"
        settings += _CUT_LOOSE.format(root=str(folder), database=database)
        (folder / CONFIG).write_text(settings, encoding="utf-8")

    def step(*arguments: str) -> None:
        """Run an nbgrader command there, quietly unless it fails."""
        say(shown := f"nbgrader {' '.join(arguments)}")
        command = [sys.executable, "-m", "nbgrader", *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
        if done.returncode:
            said = "\n".join(done.stderr.splitlines()[-80:])
            raise InputError(f"`{shown}` failed in {folder}:\n{said}")

    step("generate_assignment", assignment)
    for path in (folder / "release" / assignment).glob("*.ipynb"):
        released, model = (nbformat.read(p, 4) for p in (path, source / path.name))
        for student, name, text in made_up_class(released, model, path.stem):
            handed_in = folder / "submitted" / student / assignment
            handed_in.mkdir(parents=True, exist_ok=True)
            (handed_in / name).write_text(text, encoding="utf-8")
    scratch = Course.find(folder)
    with scratch.gradebook() as gradebook:
        gradebook.add_student("absent")
    step("autograde", assignment)
    step("generate_feedback", assignment)
    step("export")
    (folder / "report.html").write_text(report_page(scratch), encoding="utf-8")


def review_questions(folder: Path, assignment: str) -> list[Review]:
    """Review the questions in a folder that `rehearse` has filled. Only the author's code runs."""
    scratch = Course.find(folder)
    with scratch.gradebook() as gradebook:
        loaded = load_assignment(scratch, gradebook, assignment)
    settings = Settings(Confinement.NONE, SECONDS_FOR_A_CELL, scratch.ignore, "", "skip-execution")
    with sandboxes(settings.confinement) as new:
        return reviews(loaded, settings, new)


def made_up_class(released: Any, model: Any, stem: str) -> Iterator[tuple[str, str, str]]:
    """For each kind of student: an id, the name of their file, and its text."""
    solved = {c.metadata.nbgrader.grade_id: c.source for c in model.cells if is_solution(c)}
    name = f"{stem}.ipynb"

    def answered(slips: Random | None = None, every: int = 1) -> Any:
        notebook = copy.deepcopy(released)
        for cell in list(filter(is_solution, notebook.cells))[::every]:
            lines = solved.get(cell.metadata.nbgrader.grade_id, cell.source).splitlines()
            cell.source = "\n".join(line for line in lines if not line.endswith(" SOLUTION"))
            if slips and cell.cell_type == "code":
                cell.source = _perhaps_with_a_slip(cell.source, slips)
        return notebook

    yield "model-answers", name, nbformat.writes(answered())
    yield "untouched", name, nbformat.writes(released)
    yield "half-done", name, nbformat.writes(answered(every=2))
    for number in (1, 2, 3):
        yield f"slips-{number}", name, nbformat.writes(answered(slips=Random(number)))
    messy = answered()
    messy.cells.append(nbformat.v4.new_code_cell("%matplotlib inline\nanswer = input()"))
    for cell in messy.cells:
        cell.metadata = {}
    yield "messy-but-right", f"{stem} (1).ipynb", nbformat.writes(messy)
    yield "not-a-notebook", name, "%PDF-1.7"


def _perhaps_with_a_slip(source: str, rng: Random) -> str:
    try:
        faulty = [code for _, code in mutants(source)]
    except SyntaxError:  # it has a %magic
        return source
    return rng.choice(faulty) if faulty and rng.random() < 0.7 else source
