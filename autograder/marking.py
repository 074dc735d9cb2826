"""The marks that an answer earns, and the report on it."""

from autograder.causes.diagnosis import likely_cause, telling_cause
from autograder.causes.edits import line_at_fault
from autograder.causes.explaining import explain
from autograder.causes.inquiry import Inquiry
from autograder.causes.plain import NOT_ANSWERED
from autograder.causes.report import Explanation, Report
from autograder.questions import MapReduceQuestion, Question
from autograder.sandbox.protocol import Failure
from autograder.trials.cluster import Cluster, Stopped
from autograder.trials.outcome import Outcome
from autograder.trials.properties import Properties
from autograder.trials.tester import Tester

COST = 0.25  # of the marks, for each bug
HALF = 0.5


def mark(question: Question, bundle: bytes, cluster: Cluster, seed: str | None = None) -> Report:
    """The report on a student's bundled functions.

    A `seed` adds a private input of each kind to the public ones, which are always the same.
    """
    try:
        properties = Properties(Tester(question, bundle, cluster), seed)
    except Stopped as stop:
        return Report(question.title, 0.0, {}, _not_loaded(stop.failure), [stop.failure])
    if cluster.was_changed():
        cluster.close()
        why = Explanation("Your functions change the checker's own code, so they earn nothing.")
        return Report(question.title, 0.0, {}, why)
    failures = properties.failures
    if not failures:
        return Report(question.title, 1.0, properties.held)

    gathered = [failure for failure in failures if failure.problem == "crowded"]
    inquiry = Inquiry([*gathered, *failures][0])
    telling = telling_cause(inquiry)
    earns_marks = properties.partly_right and not gathered
    bugs = 1
    if earns_marks:
        causes = [telling, *(telling_cause(Inquiry(failure)) for failure in failures[1:])]
        bugs = max(1, len({cause.name for cause in causes if cause}))
    line = line_at_fault(inquiry) if telling is None or bugs > 1 else None
    if line and not any(failure.problem == "wasteful" for failure in failures):
        bugs = 1  # since one change mends them all

    if gathered:
        score, reckoning = 0.0, "Gathering the data in one place earns nothing."
    elif not properties.partly_right:
        score, reckoning = 0.0, "Marks begin once half of the ordinary inputs come out right."
    else:
        score, reckoning = _part_marks(bugs, failures)
    explanation = explain(inquiry, likely_cause(inquiry, telling, line))
    errors = [each.error for each in failures if each.error]
    slips = list(dict.fromkeys(inquiry.slips))[:3]
    return Report(question.title, score, properties.held, explanation, errors, reckoning, slips)


def _not_loaded(failure: Failure) -> Explanation:
    if failure.kind == "NotImplementedError":
        advice = "Give at least one of the names in the check a `Job`, and run that cell."
        return Explanation("No job is written yet.", NOT_ANSWERED.name, advice)
    return Explanation("Your answer could not be loaded.", facts=[("Error", failure.text)])


def _part_marks(bugs: int, failures: list[Outcome]) -> tuple[float, str]:
    score = max(COST, 1 - COST * bugs)
    for failure in failures:
        if score > HALF and (reason := _misses_the_point(failure)):
            return HALF, f"{reason}, which earns at most half."
    found = "one bug" if bugs == 1 else f"{bugs} different bugs"
    return score, f"This looks like {found}. Each costs a quarter, down to a quarter."


def _misses_the_point(failure: Outcome) -> str:
    question, trial = failure.question, failure.trial
    if failure.error and failure.error.kind == "NotImplementedError":
        return "A part is not written"
    if failure.problem == "wasteful":
        is_the_point = trial.budget == "thrift" or isinstance(question, MapReduceQuestion)
        return "It is over the limit that this question is about" if is_the_point else ""
    if failure.tested == question.about:
        return "The fault is in the very case that this question is about"
    if failure.tested == next(iter(question.inputs)):
        return "The fault shows even on ordinary inputs"
    return ""
