"""`check`, as a student calls it."""

import sys
from contextlib import closing
from typing import TYPE_CHECKING, Any

from autograder.questions import Question
from minimr.runtime.errors import ClusterError, InputError, brief

if TYPE_CHECKING:
    from autograder.report import Report


class CheckFailed(AssertionError):
    """Fails the cell. Its message is the report in plain text."""

    def __init__(self, report: "Report") -> None:
        super().__init__(str(report))
        self.report = report

    def _render_traceback_(self) -> list[str]:
        why = self.report.explanation
        # The panel is above this in a notebook, but `nbgrader validate` shows only this line.
        return [f"{self.report.heading}. {why.headline if why else ''}"]


def assess(question: Question, *functions: Any, seed: str | None = None) -> "Report":
    """The report that `check` shows, without showing it. A `seed` adds inputs, as grading does."""
    # Imported here because every process that runs students' code imports this package.
    from autograder.report import Explanation, Report
    from autograder.sandbox.answer import bundle
    from autograder.trials.cluster import Cluster
    from autograder.verdict import mark

    if not isinstance(question, Question):
        raise InputError(f"check takes a question first, not {brief(question)}.")
    if not question.accepts(len(functions)):
        raise InputError(f"After the question, check takes: {', '.join(question.roles)}.")
    with closing(Cluster()) as cluster:
        try:
            bundled = bundle(list(functions))
        except ClusterError as error:
            return Report(question.title, 0.0, {}, Explanation(str(error)))
        return mark(question, bundled, cluster, seed)


def check(question: Question, *functions: Any) -> None:
    """Try your functions as the grader will, show the report, and raise if they do not pass."""
    report = assess(question, *functions)
    if "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
        from IPython.display import display

        display(report)
    elif report.passed:
        print(report)
    if not report.passed:
        raise CheckFailed(report)
