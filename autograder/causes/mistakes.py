"""The mistakes that a question's author foresaw."""

from autograder.causes.inquiry import Cause, Inquiry
from autograder.questions import AuthorError, Mistake, answer_of, as_pairs, authors_code
from autograder.trials.comparing import differing
from autograder.trials.outcome import Outcome
from minimr.support.vocabulary import Function


def priced(inquiry: Inquiry) -> Cause | None:
    if mistake := inquiry.mistake:
        evidence = "Your output", "is what that mistake gives, on every input tried"
        return Cause(mistake.name, mistake.advice, [evidence])
    return None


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
            fits = all(mistake.when(failure) for failure in inquiry.failures)
        return Cause(mistake.name, mistake.advice) if fits else None
    if not mistake.like or inquiry.problem != "wrong":
        return None
    if not all(failure.is_what_comes_of(mistake.like) for failure in inquiry.failures):
        return None
    if not all(_is_harmless(mistake.like, each) for each in inquiry.passing):
        return None
    evidence = f"is what that mistake gives, on each of {len(inquiry.failures)} inputs"
    return Cause(mistake.name, mistake.advice, [("Your output", evidence)])


def _is_harmless(like: Function, passed: Outcome) -> bool:
    """Whether the mistake gets the first round of this input right, as the student did."""
    question, case = passed.question, passed.case
    if not question.oracle:
        return True
    mistaken, right = (
        answer_of(each, case, question.start(case)) for each in (like, question.oracle)
    )
    return not differing(as_pairs(mistaken), as_pairs(right), question.tidy)
