"""The marks for an ordinary test cell, by nbgrader's rules."""

import math
import re

from autograder.cells.result import CellResult
from autograder.course.grading.template import Slot
from autograder.report import NOT_ANSWERED, Explanation, Report
from autograder.sandbox.protocol import Failure

_UNITTEST_PASSED = re.compile(r"^Ran [1-9]\d* tests? in \S+\n\nOK\b.*\n\Z", re.MULTILINE)
_UNITTEST_FAILED = re.compile(r"^FAILED \(", re.MULTILINE)


def mark_asserts(
    slot: Slot, shown: CellResult, counted: CellResult, harmless: str, answer: list[Failure]
) -> Report:
    """The report on a test. Its marks come from `counted`, and its words only from `shown`.

    The test fails if it raises, or writes to standard error anything but what is `harmless`.
    A number as its last line is its score. `answer` has the errors of the answer cell above it.
    """
    if problem_of(counted, harmless):
        problem = problem_of(shown, harmless)
        is_blank = any(each.kind == "NotImplementedError" for each in answer + shown.failures)
        cause = NOT_ANSWERED if is_blank else ""
        why = Explanation("The test failed.", cause, facts=[("Error", problem)])
        return Report(slot.name, 0.0, {}, why if problem else Explanation("A hidden test failed."))
    number, points = counted.number, slot.points or 0.0
    if number is None or number >= points:
        return Report(slot.name, 1.0)
    share = number / points if 0 < number < math.inf else 0.0
    headline = f"The test's last line gave it {share * points:g} of its {points:g} points."
    return Report(slot.name, share, {}, Explanation(headline))


def problem_of(result: CellResult, harmless: str) -> str:
    """Why a test with this result fails, or ""."""
    if result.failures:
        return result.failures[0].text
    complaints = result.complaints
    if harmless and re.search(harmless, complaints):
        return ""
    # unittest reports on standard error even when all is well.
    if _UNITTEST_PASSED.search(complaints) and not _UNITTEST_FAILED.search(complaints):
        return ""
    return complaints
