"""Trying the instructor's own answers: before any grading, and for `rehearse`."""

import filecmp
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from autograder.grading.assignment import (
    Assignment,
    Role,
    Settings,
    Template,
    find_question,
    parse_check,
    require_plain,
)
from autograder.grading.choice import Chosen
from autograder.grading.files import content
from autograder.grading.rebuild import Placed, Rebuilt
from autograder.grading.scorer import Graded, cell_name, problem_of, scorer
from autograder.questions import Question
from autograder.report import Report
from autograder.sandbox.answer import ListFaults, bundle
from autograder.sandbox.confinement import NewSandbox
from autograder.trials.cluster import Cluster
from autograder.trials.properties import SECONDS_AFTER_A_STALL, try_all
from autograder.trials.tester import Tester
from autograder.verdict import explanation_of, mark
from minimr import Job
from minimr.runtime.errors import InputError

# Trying a question for its author: on an answer that does nothing, and on faulty model answers.

FAULTS_DIAGNOSED = 6  # so that the question's own mistakes get to run


@dataclass
class Review:
    title: str
    blank_score: float
    faults: int = 0
    uncaught: list[str] = field(default_factory=list)
    slips: set[str] = field(default_factory=set)  # errors in explaining the faults


def review(question: Question, model: bytes, cluster: Cluster) -> Review:
    """`model` is the bundle of an answer that gets full marks."""
    blank = bundle([_BLANKS.get(role, _nothing) for role in question.roles])
    result = Review(question.title, mark(question, blank, cluster).score)
    tester = Tester(question, model, cluster)
    cluster.seconds = SECONDS_AFTER_A_STALL
    diagnosed = 0
    for edit, fault in enumerate(cluster.ask(ListFaults())):
        result.faults += 1
        failures = try_all(tester, edit=edit).failures
        if not failures:
            result.uncaught.append(fault)
        elif failures[0].problem == "wrong" and diagnosed < FAULTS_DIAGNOSED:
            diagnosed += 1
            _, slips = explanation_of(failures[0])
            result.slips.update("\n".join(slip.splitlines()[:3]) for slip in slips)
    return result


def _nothing(*given: Any) -> None:
    pass


def _only_halt(vertex: Any, messages: list[Any]) -> None:
    vertex.vote_to_halt()


_BLANKS: dict[str, Any] = {"job": Job(_nothing), "compute": _only_halt}


# Trying the instructor's own notebook, exactly as a student's will be tried.


def gradable(
    assignment: Assignment, settings: Settings, new: NewSandbox, warn: Callable[[str], None]
) -> Assignment:
    """The assignment, without the files that a run of the instructor's notebook has left in it.

    Raises, with the cell and the cause, if that notebook has model answers and loses marks here.
    """
    for template in assignment.templates:
        _require_python(template)
        _require_sound_tests(template, assignment.source)
    with scorer(assignment, settings, new) as scoring:
        results = scoring.grade([_model_answers(assignment, each) for each in assignment.templates])
        written = {(name, content(path)) for name, path in scoring.files_left().items()}
    for graded in results:
        name, loss = graded.chosen.name, _what_loses_marks(graded, settings)
        if problem := _what_cannot_run(graded) or (_has_model_answers(assignment, graded) and loss):
            raise InputError(f"in your own {name}, {problem}")
        if loss:
            warn(
                f"Your own {name} loses marks. Some question in it has no model answer between "
                "solution markers, so nothing shows that its tests can be passed."
            )
    private = {n: p for n, p in assignment.private_files.items() if (n, content(p)) not in written}
    return replace(assignment, private_files=private)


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
    cells = [Placed(slot.model or slot.cell, slot) for slot in template.slots]
    own = {name: assignment.source / name for name in assignment.students_own}
    beside = {name: path for name, path in own.items() if path.exists()}
    return Chosen(Path(f"{template.name}.ipynb"), Rebuilt(cells), beside)


def _has_model_answers(assignment: Assignment, graded: Graded) -> bool:
    """Whether the source surely has one wherever students write: in each cell, and in each file."""
    cells = [each.cell for each in graded.rebuilt.cells if each.role == Role.ANSWER]
    written = [_has_a_solution(cell.source) for cell in cells if cell.kind == "code"]
    for name in assignment.students_own:
        model, given = assignment.source / name, assignment.public_files.get(name)
        written.append(model.exists() and not (given and filecmp.cmp(model, given, shallow=False)))
    return bool(written) and all(written)


def _has_a_solution(source: str) -> bool:
    solutions = re.findall(r"(?s)BEGIN SOLUTION(.*?)END SOLUTION", source)
    return bool(re.sub(r"#.*|\bpass\b|\.\.\.|raise NotImplemented.*|\s", "", "\n".join(solutions)))


def _what_cannot_run(graded: Graded) -> str:
    for number, result in graded.counted.items():
        for failure in result.failures:
            if failure.kind in ("ModuleNotFoundError", "PermissionError"):
                cell = cell_name(graded.rebuilt, number)
                return f"{cell} needs what the sandbox does not have ({failure.text})."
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
