"""The mistakes that a question's author foresaw."""

from typing import Any

from autograder.causes.inquiry import Cause, Inquiry
from autograder.questions import AuthorError, Case, Mistake, answer_of, as_pairs, authors_code
from autograder.trials.comparing import differing
from autograder.trials.outcome import Outcome
from minimr.support.vocabulary import Function, Pair


def foreseen(inquiry: Inquiry) -> Cause | None:
    for mistake in inquiry.question.mistakes:
        try:
            if cause := _as_cause(mistake, inquiry):
                return cause
        except AuthorError as error:  # which must not cost the student their report
            inquiry.slips.append(str(error))
    return None


def _as_cause(mistake: Mistake, inquiry: Inquiry) -> Cause | None:
    if mistake.when:
        with authors_code(mistake.when, lambda: f"It was the test for {mistake.name!r}."):
            fits = mistake.when(inquiry.smallest)
        return Cause(mistake.name, mistake.advice) if fits else None
    if not mistake.like or inquiry.problem != "wrong":
        return None
    failures = [*inquiry.chain, *inquiry.larger]
    if not all(_gives(mistake.like, each.asked, each.given, each.got, each) for each in failures):
        return None
    if not all(_is_harmless(mistake.like, each) for each in inquiry.passing):
        return None
    evidence = f"is what that mistake gives, on each of {len(failures)} inputs"
    return Cause(mistake.name, mistake.advice, [("Your output", evidence)])


def _is_harmless(like: Function, passed: Outcome) -> bool:
    """Whether the mistake gets the first round of this input right, as the student did."""
    question, case = passed.question, passed.case
    if not question.oracle:
        return True
    start = question.start(case)
    return _gives(like, case, start, as_pairs(answer_of(question.oracle, case, start)), passed)


def _gives(like: Function, case: Case, given: Any, output: list[Pair], outcome: Outcome) -> bool:
    return not differing(as_pairs(answer_of(like, case, given)), output, outcome.question.tidy)
