"""Trying the instructor's own notebook, exactly as a student's will be tried."""

import filecmp
from dataclasses import replace
from pathlib import Path

from autograder.confinement.choosing import NewSandbox
from autograder.course.checks import find_question, parse_check, require_plain
from autograder.course.grading.asserts import problem_of
from autograder.course.grading.choosing import Chosen
from autograder.course.grading.reading import Unusable, read_notebook
from autograder.course.grading.rebuild import Placed, Rebuilt
from autograder.course.grading.scoring import Graded, cell_name, scorer
from autograder.course.grading.template import Assignment, Role, Settings, Template
from autograder.marking import mark
from autograder.questions import Question
from autograder.report import Report
from autograder.reviewing import Review, review
from autograder.trials.cluster import Cluster
from minimr.support.errors import InputError


def require_gradable(assignment: Assignment, settings: Settings, new: NewSandbox) -> None:
    """Raise, with the cell and the cause, unless the instructor's answers get full marks here."""
    for template in assignment.templates:
        _require_python(template)
        _require_sound_tests(template, assignment.source)
    with scorer(assignment, settings, new) as scoring:
        results = scoring.grade([_model_answers(assignment, each) for each in assignment.templates])
    for graded in results:
        problem = _what_cannot_run(graded)
        if not _answers_are_elsewhere(assignment):
            problem = problem or _what_loses_marks(graded, settings)
        if problem:
            raise InputError(f"in your own {graded.chosen.name}, {problem}")


def reviews(assignment: Assignment, settings: Settings, new: NewSandbox) -> list[Review]:
    """A review of each question that the instructor's notebooks check and answer."""
    found = []

    def mark_and_review(
        question: Question, model: bytes, cluster: Cluster, seed: str | None
    ) -> Report:
        report = mark(question, model, cluster, seed)
        if report.passed:
            found.append(review(question, model, cluster))
        return report

    with scorer(assignment, settings, new) as scoring:
        scoring.mark = mark_and_review
        scoring.grade([_model_answers(assignment, each) for each in assignment.templates])
    return found


def _require_python(template: Template) -> None:
    kernel = template.metadata.get("kernelspec", {})
    language = kernel.get("language") or template.metadata.get("language_info", {}).get("name")
    if not (language or kernel.get("name") or "python").lower().startswith(("python", "conda")):
        raise InputError(
            f"{template.name}.ipynb is in {language or kernel['name']}, and minimr runs only "
            "Python. Grade it with plain nbgrader, in a course of its own."
        )


def _require_sound_tests(template: Template, source: Path) -> None:
    code = [slot for slot in template.slots if slot.cell.kind == "code"]
    uses_checker = any("autograder" in slot.full_source for slot in code)
    for test in (slot.full_source for slot in code if slot.role == Role.TEST):
        if check := parse_check(test):
            find_question(source, check)
        elif uses_checker:
            require_plain(test)


def _model_answers(assignment: Assignment, template: Template) -> Chosen:
    name = Path(f"{template.name}.ipynb")
    try:
        written = {
            cell.grade_id: cell for cell in read_notebook(assignment.source / name, {}).cells
        }
    except Unusable as cause:
        raise InputError(f"in {assignment.source}, {cause}.") from None
    cells = []
    for slot in template.slots:
        answer = written.get(slot.name) if slot.role == Role.ANSWER else None
        cells.append(Placed(replace(answer, kind=slot.cell.kind) if answer else slot.cell, slot))
    own = {each: assignment.source / each for each in assignment.students_own}
    return Chosen(name, Rebuilt(cells), {each: path for each, path in own.items() if path.exists()})


def _answers_are_elsewhere(assignment: Assignment) -> bool:
    """Whether students write in a file for which the source folder holds no model answer."""
    for name in assignment.students_own:
        model, given = assignment.source / name, assignment.public_files.get(name)
        if not model.exists() or (given and filecmp.cmp(model, given, shallow=False)):
            return True
    return False


def _what_cannot_run(graded: Graded) -> str:
    for number, result in graded.counted.items():
        for failure in result.failures:
            if failure.lacking:
                return (
                    f"{cell_name(graded.rebuilt, number)} needs {failure.lacking} ({failure.text})."
                )
    return ""


def _what_loses_marks(graded: Graded, settings: Settings) -> str:
    for number, report in sorted(graded.reports.items()):
        slot = graded.rebuilt.cells[number].slot
        if report.score == 1 or not (slot and slot.points):
            continue
        result = graded.counted.get(number)
        why = (result and problem_of(result, settings.harmless_errors)) or str(report)
        earlier = [n for n, each in graded.counted.items() if n < number and each.failures]
        for n in earlier[-1:]:
            why += f"\nBefore it, {cell_name(graded.rebuilt, n)} failed: "
            why += graded.counted[n].failures[0].text
        return f"your answers lose marks in {cell_name(graded.rebuilt, number)}:\n{why.rstrip()}"
    return ""
