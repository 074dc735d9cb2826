"""The one net under automatic marks: which of them a person has to look at, and why."""

import sys
from dataclasses import dataclass

from autograder.grading.assignment import Role
from autograder.grading.code import defined_in
from autograder.grading.marks import Record
from autograder.grading.scorer import Graded
from autograder.pyodide import PYTHON
from autograder.report import NOT_ANSWERED
from autograder.sandbox.confinement import Confinement
from autograder.sandbox.protocol import Failure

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
    if about_the_file and about_the_file.questions:
        return about_the_file
    return _doubts_of_the_run(graded, confinement)


def _doubts_of_the_file(graded: Graded) -> Doubts | None:
    """Whether another notebook than this may be the one that should count."""
    chosen, cells = graded.chosen, graded.rebuilt.cells
    questions = {n: p.slot.name for n, p in enumerate(cells) if p.slot and p.slot.points}
    if chosen.made_for:
        note = f"the notebook was handed out for another assignment, {chosen.made_for}"
        remedy = "get the right file or download, or set SafeGrading.also_accept"
        return Doubts(list(questions.values()), [note], remedy)
    if not chosen.rivals:
        return None

    def may_differ(number: int) -> bool:
        report = graded.reports.get(number)  # which only a test has
        return not report.passed if report else questions[number] in chosen.disputed

    doubts = [name for number, name in questions.items() if may_differ(number)]
    note = f"there may be other answers in {', '.join(map(str, chosen.rivals[:_MOST_NAMED]))}"
    return Doubts(doubts, [note], "put its files right in submitted/ and regrade")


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
