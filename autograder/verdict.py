"""The report on an answer: first its marks, and then an explanation that cannot change them."""

from contextlib import suppress

from autograder.causes.diagnosis import likely_cause
from autograder.causes.explanation import explain
from autograder.causes.inquiry import Inquiry, at_no_cost
from autograder.questions import AuthorError, Mistake, Question
from autograder.report import NOT_ANSWERED, Explanation, Report, at_length
from autograder.sandbox.protocol import TOO_LATE, Failure
from autograder.score import score
from autograder.trials.cluster import Cluster, OutOfTime, Stopped
from autograder.trials.outcome import Outcome


def mark(
    question: Question,
    bundle: bytes,
    cluster: Cluster,
    seed: str | None = None,
    explaining: bool = True,
) -> Report:
    """The report on a student's bundled functions. A `seed` adds private inputs."""
    try:
        marks = score(question, bundle, cluster, seed)
    except Stopped as stop:
        return Report(question.title, 0.0, {}, _not_loaded(stop.failure), [stop.failure])
    except OutOfTime:
        return Report(question.title, 0.0, {}, Explanation(TOO_LATE.text), [TOO_LATE])
    if not marks.held:
        return Report(question.title, 0.0, {}, Explanation(marks.reason))
    explanation, slips = None, list[str]()
    if marks.failures and explaining:
        explanation, slips = explanation_of(marks.failures[0], marks.mistake)
    errors = [failure.error for failure in marks.failures if failure.error]
    if slip := next((failure.slip for failure in marks.failures if failure.slip), ""):
        slips.append(slip)
        errors.append(Failure(AuthorError.__name__, slip))
    scheme = marks.reason, slips, marks.held_in_part, marks.starred
    return Report(question.title, marks.share, marks.held, explanation, errors, *scheme)


def explanation_of(
    failure: Outcome, mistake: Mistake | None = None
) -> tuple[Explanation, list[str]]:
    """What is wrong, and any errors in finding that out. The input is shown whatever happens."""
    slips: list[str] = []
    facts = [("An input that fails", at_length(failure.case.data))]
    facts += [("Params", at_length(failure.params))] if failure.params else []
    explanation = Explanation(failure.message or "The output is wrong.", facts=facts)
    with suppress(OutOfTime), at_no_cost(slips):
        inquiry = Inquiry(failure, slips, mistake)
        found = explain(inquiry, likely_cause(inquiry))
        _ = found.picture  # drawn here, where an error costs nothing
        explanation = found
    return explanation, list(dict.fromkeys(slips))[:3]


def _not_loaded(failure: Failure) -> Explanation:
    if failure.kind == "NotImplementedError":
        advice = "Give at least one of the names in the check a `Job`, and run that cell."
        return Explanation("No job is written yet.", NOT_ANSWERED, advice)
    return Explanation("Your answer could not be loaded.", facts=[("Error", failure.text)])
