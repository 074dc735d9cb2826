"""How a class did: the table of `nbgrader export`, and the page of `minimr-course report`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from statistics import mean, median
from typing import Any

from autograder.course.course import Course
from autograder.course.lateness import in_words
from autograder.course.results import STATUSES, Result, Results
from autograder.course.tables import write_table
from autograder.grading.record import NO_ANSWER
from autograder.grading.rubric import wording
from autograder.report import NOT_ANSWERED
from minimr.runtime.errors import InputError
from minimr.views.html import render

_COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score", "status", "notes", "to_do"),
)


def export(
    course: Course,
    gradebook: Any,
    path: Path,
    assignments: Collection[str],
    students: Collection[str],
) -> None:
    """Write the named assignments and students, or all where none is named."""
    names = [a.name for a in gradebook.assignments if not assignments or a.name in assignments]
    every = [Results(course, gradebook, name) for name in names]
    questions = list(dict.fromkeys(question for results in every for question in results.worth))
    rows: list[list[Any]] = []
    unfinished = Counter[str]()
    for results in every:
        for result in results.everyone():
            who = result.student
            if students and who.id not in students:
                continue
            row = [results.name, results.assignment.duedate, result.timestamp]
            row += [who.id, who.last_name, who.first_name, who.email]
            row += [result.raw_score, result.penalty, result.score, results.assignment.max_score]
            row += [result.status, "; ".join(result.notes), "; ".join(result.to_do)]
            rows.append([*row, *map(result.points.get, questions)])
            unfinished[results.name] += bool(result.to_do)
    write_table(path, [[*_COLUMNS, *questions], *rows])
    course.log.info("Exported %d rows to %s", len(rows), path)
    for name, count in (+unfinished).items():
        course.log.warning(f"{count} of the marks for {name} are not final: see the column to_do")


# One HTML page on how a class did.


def report_page(course: Course, names: Iterable[str] = ()) -> str:
    """The page for the named assignments, or for all for which something was handed in."""
    sections = []
    with course.locked(), course.gradebook() as gradebook:
        for name in names or sorted(assignment.name for assignment in gradebook.assignments):
            results = Results(course, gradebook, name)
            everyone = results.everyone()
            if any(result.status != "missing" for result in everyone):
                sections.append(_section(results, everyone))
    if not sections:
        raise InputError("There is nothing to report yet, as nothing has been handed in.")
    return render("autograder.course", "report.html.j2", sections=sections, shown=_shown)


def _section(results: Results, everyone: list[Result]) -> dict[str, Any]:
    marked = [result for result in everyone if result.status in ("graded", "repaired", "review")]
    noted = sorted((r for r in everyone if r.notes), key=lambda r: STATUSES.index(r.status))
    with_markers = [r for r in everyone if any(each.has_markers for each in r.records.values())]
    worth = results.worth
    return {
        "name": results.name,
        "tiles": _status_tiles(everyone) + _median_tiles(worth, marked),
        "to_do": _to_do(everyone),
        "blank": [result.student.id for result in everyone if NO_ANSWER in result.notes],
        "questions": [_question(question, worth[question], marked) for question in worth],
        "mistakes": _mistakes(results, marked),
        "markers": _markers(everyone),
        "same": _alike(results, everyone),
        "with_markers": [result.student.id for result in with_markers],
        "noted": [[r.student.id, r.status, "; ".join(r.notes)] for r in noted],
        "students": [_student(result, worth) for result in everyone],
    }


def _markers(everyone: list[Result]) -> list[list[Any]]:
    """Each marker's count and mean, by question."""
    given = defaultdict(list)
    for result in everyone:
        for question, decision in result.decisions.items():
            if decision.last:
                given[question, decision.last["who"]].append(result.points[question] or 0)
    return [[*key, len(own), round(mean(own), 2)] for key, own in sorted(given.items())]


def _alike(results: Results, everyone: list[Result]) -> list[list[Any]]:
    """The written answers that have the same words, which changes no mark."""
    alike = defaultdict(list)
    for result in everyone:
        for notebook, record in result.records.items():
            for cell, words in record.essays.items():
                alike[results.label(notebook, cell), words].append(result.student.id)
    slots = [(t.name, slot) for t in results.templates.values() for slot in t.slots]
    models = {(results.label(n, s.name), wording(s.model.source)) for n, s in slots if s.model}
    return [
        [key[0], "the model answer" if key in models else "each other", ", ".join(who)]
        for key, who in alike.items()
        if key in models or len(who) > 1
    ]


def _status_tiles(everyone: list[Result]) -> list[tuple[float, str]]:
    counts = Counter("to review" if r.status == "review" else r.status for r in everyone)
    shown = ["graded", "repaired", "failed", "missing"]
    shown += [status for status in ("to review", "ungraded") if counts[status]]
    return [(counts[status], status) for status in shown]


def _median_tiles(worth: dict[str, float], marked: list[Result]) -> list[tuple[float, str]]:
    """The median total. Until all is marked, that of the questions that everyone has a mark for."""
    done = [q for q in worth if all(result.points.get(q) is not None for result in marked)]
    if not (marked and done):
        return []
    label = f"median, out of {sum(worth[question] for question in done):g}"
    if len(done) == len(worth):
        return [(median(result.score for result in marked), label)]
    totals = [sum(result.points[question] or 0 for question in done) for result in marked]
    return [(median(totals), f"{label} marked so far")]


def _to_do(everyone: list[Result]) -> list[list[Any]]:
    students: dict[str, list[str]] = {}
    for result in everyone:
        for task in result.to_do:
            students.setdefault(task, []).append(result.student.id)
    return [[len(who), task, _some(who)] for task, who in students.items()]


def _question(name: str, worth: float, marked: list[Result]) -> dict[str, Any]:
    points = [result.points.get(name) for result in marked]
    known = [each for each in points if each is not None]
    full = sum(each >= worth for each in known)
    none = sum(each <= 0 < worth for each in known)
    part = len(known) - full - none
    counts = {"full": full, "part": part, "none": none, "waiting": points.count(None)}
    average = round(mean(known), 1) if known else ""
    return {"name": name, "mean": average, "worth": worth, "counts": counts}


def _mistakes(results: Results, marked: list[Result]) -> list[list[Any]]:
    makers = defaultdict(list)
    for result in marked:
        for notebook, record in result.records.items():
            for test, cause in record.causes.items():
                if cause != NOT_ANSWERED:
                    makers[results.label(notebook, test), cause].append(result.student.id)
    commonest = sorted(makers.items(), key=lambda item: (not item[0][1], -len(item[1])))
    return [
        [len(who), question, cause or "none identified", _some(who)]
        for (question, cause), who in commonest
    ]


def _student(result: Result, worth: dict[str, float]) -> list[Any]:
    points = [result.points.get(question, "") for question in worth]
    late = -result.penalty if result.penalty else ""
    who, extra = result.student, in_words(result.extension) if result.extension else ""
    name = " ".join(filter(None, [who.first_name, who.last_name]))
    total = f"{result.score:g}{'' if result.final else ' (not final)'}" if result.points else ""
    return [who.id, name, result.status, *points, extra, late, total]


def _some(students: list[str]) -> str:
    return ", ".join(students[:6]) + (" …" if len(students) > 6 else "")


def _shown(value: Any) -> str:
    if value is None:
        return "?"
    return f"{value:g}" if isinstance(value, int | float) else str(value)
