"""What the marking page shows: each question, and each student's answer to it, as plain data."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from html import escape
from itertools import takewhile
from pathlib import Path
from typing import Any

import nbformat

from autograder.course.decisions import Decision
from autograder.course.results import Result, Results
from autograder.grading.assignment import Cell, Role, Slot, Template
from autograder.grading.files import fingerprint
from autograder.grading.graded_notebook import markdown, picture
from autograder.grading.maths import with_mathml
from autograder.grading.record import Record, record_in
from autograder.grading.rubric import without_rubric
from minimr.views.base import script
from minimr.views.html import render

Json = dict[str, Any]


def page(data: Json) -> str:
    """The whole page. Its policy lets no other script run, and nothing be fetched from afar."""
    code = script(str(Path(__file__).parent / "web" / "page.js"))
    return render(__package__, "page.html.j2", data=data, code=code, nonce=secrets.token_hex(16))


def page_data(results: Results) -> Json:
    """All the answers that are graded and up to date. `cells` has each piece of HTML once."""
    everyone = results.everyone()
    graded = [result for result in everyone if result.points and result.status != "ungraded"]
    cells: dict[str, str] = {}
    notebooks, answers = {}, []
    for result in graded:
        for entry in results.submissions[result.student.id].notebooks:
            if template := results.templates.get(entry.name):
                work = _Work(results, result, template, cells)
                notebooks[entry.id] = work.notebook()
                answers += [work.answer(results.decision(grade)) for grade in entry.grades]
    return {
        "assignment": results.name,
        "book": results.assignment.id,
        "edition": edition(results),
        "ungraded": sum(result.status == "ungraded" for result in everyone),
        "questions": [each for t in results.templates.values() for each in _questions(results, t)],
        "answers": sorted(answers, key=lambda answer: answer["notebook"]),  # which hides the names
        "notebooks": notebooks,
        "cells": cells,
    }


def edition(results: Results) -> str:
    """A fingerprint that changes when a page has to fetch all its data again."""
    models = [slot.model for template in results.templates.values() for slot in template.slots]
    return fingerprint([results.store.under("decision"), results.store.under("shared"), models])


def state(decision: Decision) -> Json:
    """What has been decided about one answer, and any decision that is offered in its place."""
    grade, last = decision.grade, decision.last or {}
    marker, entries = decision.store.get("shared", grade.id) or (None, 0)
    return {
        "id": grade.id,
        "version": decision.version,
        "mark": grade.manual_score,
        "extra": grade.extra_credit or None,
        "comment": decision.comment,
        "ticks": decision.ticks,
        "who": last.get("who", ""),
        "when": last.get("when", ""),
        "again": decision.why_again(),
        "at": last.get("at"),
        "offers": decision.offers,
        "stands": not grade.needs_manual_grade and bool(last or grade.manual_score is not None),
        "sharedWith": marker if entries == len(decision.trail) else None,
        "waiting": bool(grade.needs_manual_grade or decision.why_again()),
    }


def _questions(results: Results, template: Template) -> Iterator[Json]:
    heading = ""
    for slot in template.slots:
        if slot.cell.kind == "markdown" and slot.role != Role.ANSWER:
            heading = next(iter(re.findall(r"(?m)^#+ +(.+)", slot.cell.source)[-1:]), heading)
        if slot.points is not None:
            rubric = template.rubric(slot.name)
            own = _shown_with(slot, template)
            yield {
                "name": results.label(template.name, slot.name),
                "heading": heading,
                "points": slot.points,
                "model": "".join(_model(each) for each in own if each.role != Role.TEST),
                "rubric": [[text, points, _prose(text)] for text, points in rubric.items()],
            }


def _shown_with(question: Slot, template: Template) -> list[Slot]:
    """A written answer stands alone. A test's answers are above it, and a task's are below."""
    if question.role == Role.ANSWER:
        return [question]
    place = template.slots.index(question)
    if question.role != Role.TEST:
        below = takewhile(lambda slot: slot.points is None, template.slots[place + 1 :])
        return [question, *(slot for slot in below if slot.role == Role.ANSWER)]
    above = [s for s in template.slots[:place] if s.role == Role.ANSWER and s.cell.kind == "code"]
    own = [slot for slot in above if slot.name in template.answers_to(question.name)]
    return [*(own or above[-1:]), question]


def _model(slot: Slot) -> str:
    model = slot.model or replace(slot.cell, source=slot.full_source)  # a task's mark scheme
    text = without_rubric(model.source)
    return (
        _code(text) if model.kind == "code" else with_mathml(markdown(replace(model, source=text)))
    )


class _Work:
    """One graded notebook. Its cells' HTML goes into `cells`, under their `keys`."""

    def __init__(self, results: Results, result: Result, template: Template, cells: dict[str, str]):
        self.results, self.result, self.template = results, result, template
        folder = results.folder("autograded", result.student.id)
        node = nbformat.reader.reads((folder / f"{template.name}.ipynb").read_bytes())
        self.record: Record = record_in(node)
        self.cells = [cell for cell in node.cells if cell.get("id") != "notes"]
        self.names = [cell.metadata.get("nbgrader", {}).get("grade_id") for cell in self.cells]
        self.keys = []
        for cell in self.cells:
            html = _html(cell, is_ours=bool(self.record.of))
            self.keys.append(fingerprint(html))
            cells[self.keys[-1]] = html

    def notebook(self) -> Json:
        student, released = self.result.student, {slot.full_source for slot in self.template.slots}
        every = zip(self.keys, self.names, self.cells, strict=True)
        names = student.first_name, student.last_name, f"({student.id})"
        return {
            "name": " ".join(filter(None, names)),
            "cells": self.keys,
            "added": [key for key, name, cell in every if not name and cell.source not in released],
            "files": self.record.other_files,
        }

    def answer(self, decision: Decision) -> Json:
        grade, record = decision.grade, self.record
        (slot,) = (each for each in self.template.slots if each.name == grade.name)
        shown = {each.name for each in _shown_with(slot, self.template)}
        answer = state(decision) | {
            "question": self.results.label(self.template.name, grade.name),
            "notebook": grade.notebook_id,
            "cells": [k for k, name in zip(self.keys, self.names, strict=True) if name in shown],
            "mayBeElsewhere": grade.name in record.untouched or slot.role == Role.LOCKED,
            "doubt": None,
            "automatic": grade.auto_score,
            "basis": decision.shown,
        }
        notes = "; ".join(record.notes)
        if record.status == "failed":
            answer |= {"doubt": ("the notebook could not be graded", notes), "automatic": None}
            answer["waiting"] = answer["waiting"] or grade.manual_score is None
        elif grade.name in record.doubts:
            answer["doubt"] = record.reasons.get(grade.name, ("of an earlier grading", notes))
        return answer


def _html(cell: Any, is_ours: bool) -> str:
    """Our grader has made a student's text safe. In stock nbgrader's notebooks, nothing is."""
    if cell.cell_type == "code":
        return _code(cell.source) + "".join(_output(each, is_ours) for each in cell.outputs)
    if is_ours and cell.source.startswith("<div>"):
        return with_mathml(cell.source)
    if images := cell.get("attachments"):
        return with_mathml(markdown(Cell("markdown", cell.source, images=images)))
    return _prose(cell.source)


def _output(output: Any, is_ours: bool) -> str:
    data = output.get("data", {})
    text = output.get("text") or output.get("evalue") or data.get("text/plain", "")
    shown = (is_ours and data.get("text/html")) or picture(data) or f"<pre>{escape(text)}</pre>"
    return f'<div class="output">{shown}</div>'


def _code(source: str) -> str:
    return f'<pre class="code">{escape(source)}</pre>'


@lru_cache(1_000)
def _prose(source: str) -> str:
    return with_mathml(markdown(Cell("markdown", source)))
