"""The mistakes that a question's author foresaw."""

from autograder.causes.inquiry import Cause, Inquiry
from autograder.questions import AuthorError, Mistake, answer_of, as_pairs, authors_code
from autograder.trials.comparing import differing
from autograder.trials.outcome import Outcome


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
    failures = [*inquiry.chain, *inquiry.larger]
    if inquiry.problem == "wrong" and all(_is_like(mistake, each) for each in failures):
        evidence = f"is what that mistake gives, on each of {len(failures)} inputs"
        return Cause(mistake.name, mistake.advice, [("Your output", evidence)])
    return None


def _is_like(mistake: Mistake, failure: Outcome) -> bool:
    if not mistake.like:
        return False
    theirs = as_pairs(answer_of(mistake.like, failure.asked, failure.given))
    return not differing(theirs, failure.got, failure.question.tidy)
