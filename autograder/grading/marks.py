"""What grading gives for one notebook: its marks, its doubts, and its record."""

import hashlib
import json
import sys
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from autograder.grading.assignment import Cell, Role
from autograder.grading.code import defined_in
from autograder.grading.rebuild import Placed
from autograder.grading.scorer import Graded
from autograder.pyodide import PYTHON
from autograder.report import NOT_ANSWERED
from autograder.sandbox.confinement import Confinement
from autograder.sandbox.protocol import Failure

# What goes into the gradebook for one notebook, and what each mark was given for.


@dataclass(frozen=True)
class Mark:
    """A question's automatic points, or None if it waits for a person.

    `answer` is a fingerprint of what a marker goes by: a written answer, or else the whole upload.
    """

    points: float | None
    answer: str


def marks_of(graded: Graded, upload: str) -> dict[str, Mark]:
    """The mark for each cell that has points, by its name."""
    cells, marks = graded.rebuilt.cells, {}
    for number, placed in enumerate(cells):
        slot = placed.slot
        if not slot or slot.points is None:
            continue
        written = _written_at(number, cells)
        if report := graded.reports.get(number):
            points = min(round(report.score * slot.points, 6), slot.points)
        elif graded.chosen.failure or (slot.role == Role.ANSWER and not written):
            points = 0.0
        else:
            points = None
        text = json.dumps([[cell.source.strip(), cell.images] for cell in written])
        is_prose = slot.role == Role.ANSWER and slot.cell.kind == "markdown"
        stands_alone = is_prose and slot.name not in graded.chosen.disputed
        answer = hashlib.sha256(text.encode()).hexdigest()[:16] if stands_alone else upload
        marks[slot.name] = Mark(points, answer)
    return marks


def unanswered(graded: Graded) -> list[str]:
    """The names of the answer cells that are as they were released."""
    answers = [placed for placed in graded.rebuilt.cells if placed.role == Role.ANSWER]
    return [placed.slot.name for placed in answers if placed.slot and not placed.students_own]


def _written_at(number: int, cells: list[Placed]) -> list[Cell]:
    """What the student wrote in this cell, and in new cells right beside it."""
    near = [
        *_added_beside(cells[:number][::-1]),
        cells[number],
        *_added_beside(cells[number + 1 :]),
    ]
    return [placed.cell for placed in near if placed.students_own]


def _added_beside(cells: list[Placed]) -> list[Placed]:
    """The student's own new cells, from the start of the list to the first of the instructor's."""
    end = next((n for n, placed in enumerate(cells) if placed.slot), len(cells))
    return [placed for placed in cells[:end] if not placed.copy_of and not placed.cell.grade_id]


# The one net under automatic marks: which of them a person has to look at, and why.

_MOST_NAMED = 5
_ROUNDING = 0.005  # of the percentage in a panel


@dataclass(frozen=True)
class Doubts:
    """The questions that a person has to look at, why, and what else would settle it."""

    questions: list[str]
    notes: list[str]
    remedy: str


def find_doubts(graded: Graded, confinement: Confinement) -> Doubts:
    about_the_file = _doubts_of_the_file(graded)
    return about_the_file if about_the_file.questions else _doubts_of_the_run(graded, confinement)


def _doubts_of_the_file(graded: Graded) -> Doubts:
    """Whether another notebook than this may be the one that should count."""
    chosen, cells = graded.chosen, graded.rebuilt.cells
    questions = {n: p.slot.name for n, p in enumerate(cells) if p.slot and p.slot.points}
    if chosen.made_for:
        note = f"the notebook was handed out for another assignment, {chosen.made_for}"
        remedy = "get the right file or download, or set SafeGrading.also_accept"
        return Doubts(list(questions.values()), [note], remedy)
    doubts = []
    for number, name in questions.items() if chosen.rivals else ():
        report = graded.reports.get(number)
        if (report and not report.passed) or (not report and name in chosen.disputed):
            doubts.append(name)
    note = f"there may be other answers in {', '.join(map(str, chosen.rivals))}"
    return Doubts(doubts, [note], "leave only the notebook that counts in submitted/, and regrade")


def _doubts_of_the_run(graded: Graded, confinement: Confinement) -> Doubts:
    """Whether marks may have been lost only because the notebook was run here."""
    lacking = _what_it_lacked(graded, confinement)
    doubts, notes = [], []
    for number, report in sorted(graded.reports.items()):
        slot, saved = graded.rebuilt.cells[number].slot, graded.saved.get(number)
        if report.passed or not (slot and slot.points):
            continue
        # A saved result that is no better than ours shows that this machine cost them nothing.
        unsure = report.cause != NOT_ANSWERED if saved is None else saved > report.score + _ROUNDING
        if saved == 1 and number in graded.failed_in_public:
            notes.append(f"{slot.name} passed in the notebook as it was handed in, and fails here")
            doubts.append(slot.name)
        elif lacking and unsure:
            doubts.append(slot.name)
    if doubts and lacking:
        notes.append(f"marks may have been lost because it needs {', and '.join(lacking)}")
    return Doubts(doubts, notes, Record.remedy)


def _what_it_lacked(graded: Graded, confinement: Confinement) -> list[str]:
    """What the student's machine may have had, and this one has not."""
    errors = [error for result in graded.shown.values() for error in result.failures]
    errors += [error for report in graded.reports.values() for error in report.errors]
    hidden = [error for result in graded.counted.values() for error in result.failures]
    wanted = [name for result in graded.shown.values() for name in result.lacking]
    wanted += [error.lacking[:200] for error in errors]
    if not any(wanted) and any(error.lacking for error in hidden):  # which must not be quoted
        wanted.append("a package or a file that is not here, in a hidden test")
    for placed in graded.rebuilt.cells:
        test = placed.copy_of
        if (
            test
            and test.role == Role.TEST
            and defined_in(placed.cell.source) - defined_in(test.full_source)
        ):
            wanted.append(f"what was added to the test {test.name}, which is not run")
    for name in graded.chosen.left_out[:1]:
        wanted.append(f"files past a submission's limits, such as {name}")

    in_wasm = confinement == Confinement.WASM
    ours = tuple(map(int, PYTHON.split("."))) if in_wasm else sys.version_info[:2]
    theirs = graded.chosen.handed_in.python
    if theirs > ours and any(map(_is_a_crash, errors + hidden)):
        wanted.append(f"Python {'.'.join(map(str, theirs))}, which is newer than this one")
    code = [placed.cell.source for placed in graded.rebuilt.cells if placed.cell.kind == "code"]
    if in_wasm and any("numpy" in source for source in code):
        wanted.append("numpy's 64-bit integers, which it has on Linux but not in WebAssembly")
    return [each for each in dict.fromkeys(wanted) if each][:_MOST_NAMED]


def _is_a_crash(error: Failure) -> bool:
    return error.kind not in ("AssertionError", "NotImplementedError")


# What grading notes in a graded notebook's metadata, under "minimr".

FORMAT = 1


@dataclass(frozen=True)
class Record:
    """A notebook from stock nbgrader has the default of every field.

    `of` has the fingerprints of the submission and of the questions, and `how` that of the kit
    and its settings. `causes` has the likely mistake for each test that lost marks. `doubts` are
    the questions that a person has to look at.
    """

    status: str = "graded"  # or "repaired" or "failed"
    notes: list[str] = field(default_factory=list)
    causes: dict[str, str] = field(default_factory=dict)
    of: list[str] = field(default_factory=list)
    how: str = ""
    doubts: list[str] = field(default_factory=list)
    file: str = ""  # the name under which the notebook was handed in
    remedy: str = "regrade with what it needs"  # which would settle the doubts

    def as_metadata(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}


def read_record(path: Path) -> Record | None:
    """The record in a graded notebook, or None if the notebook is gone."""
    try:
        stored = json.loads(path.read_bytes())["metadata"].get("minimr", {})
    except (FileNotFoundError, json.JSONDecodeError):
        return None
    return Record(
        **{each.name: stored[each.name] for each in fields(Record) if each.name in stored}
    )
