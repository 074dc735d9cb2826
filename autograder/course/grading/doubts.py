"""The one net under automatic marks: which lost marks a person has to look at, and why."""

import sys

from autograder.confinement.choosing import Confinement
from autograder.course.grading.code import defined_in
from autograder.course.grading.scoring import Graded
from autograder.course.grading.template import Role
from autograder.pyodide.downloads import PYTHON
from autograder.report import NOT_ANSWERED
from autograder.sandbox.protocol import Failure

_MOST_NAMED = 5
_ROUNDING = 0.005  # of the percentage in a panel


def find_doubts(graded: Graded, confinement: Confinement) -> tuple[list[str], list[str]]:
    """The names of the tests whose marks are in doubt, and the notes that say why."""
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
    return doubts, notes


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
