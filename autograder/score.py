"""The mark scheme. It goes by which trials pass, and by nothing else."""

from dataclasses import dataclass, field, replace
from typing import Any

from autograder.questions import AuthorError, Limits, MapReduceQuestion, Mistake, Question
from autograder.trials import properties as lines
from autograder.trials.cluster import Cluster
from autograder.trials.outcome import Outcome
from autograder.trials.properties import Results, try_all
from autograder.trials.tester import Tester

ROUNDS_OF_A_MISTAKE = 12  # that are compared, since a mistaken job may never settle


@dataclass(frozen=True)
class Score:
    """The `share` of the marks, and the sentence that says why. See also `Results`.

    The `failures` come in the order in which they matter. `starred` has the lines that the question
    is about.
    """

    share: float
    reason: str = ""
    held: dict[str, bool | None] = field(default_factory=dict)
    held_in_part: set[str] = field(default_factory=set)
    starred: set[str] = field(default_factory=set)
    failures: list[Outcome] = field(default_factory=list)
    mistake: Mistake | None = None


def score(question: Question, bundle: bytes, cluster: Cluster, seed: str | None = None) -> Score:
    """What the bundled functions earn. A `seed` adds private inputs to the public ones.

    It raises `Stopped` if the functions cannot even be loaded.
    """
    tester = Tester(question, bundle, cluster)
    tried = try_all(tester, seed)
    mistake = _priced_mistake(tester, tried, seed)
    if cluster.was_changed():
        cluster.close()
        return Score(0.0, "Your functions change the checker's own code, so they earn nothing.")
    failures = sorted(tried.failures, key=_matters_less)
    starred = _what_it_is_about(question)
    share, reason = _by_the_scheme(tried, starred, mistake)
    return Score(share, reason, tried.held, tried.held_in_part, starred, failures, mistake)


def _by_the_scheme(tried: Results, starred: set[str], mistake: Mistake | None) -> tuple[float, str]:
    failed = [line for line, held in tried.held.items() if held is False]
    if not failed:
        return 1.0, ""
    if any(failure.problem == "crowded" for failure in tried.failures):
        return 0.0, "The data is gathered in one place, which earns nothing."
    if mistake and mistake.marks is not None:
        return mistake.marks, f"This is a well-known mistake, which earns {mistake.marks:.0%}."
    if tried.mostly_wrong:
        return 0.0, f"{_count_the_wrong(tried)} That is too many to earn anything."
    if not all(tried.right + tried.right_in_private):
        return 0.5, f"{_count_the_wrong(tried)} That earns half."
    if len(failed) > 1:
        return 0.5, f"{len(failed)} lines fail, which earns half."
    if failed[0] in starred:
        return 0.5, "A line marked ★ fails, which earns half."
    return 0.75, "One line fails, which earns three quarters."


def _count_the_wrong(tried: Results) -> str:
    public, private = tried.right, tried.right_in_private
    count = f"The answer is wrong on {public.count(False)} of {len(public)} ordinary inputs"
    if all(private):
        return f"{count}."
    return f"{count}, and on {private.count(False)} of the {len(private)} that grading added."


def _what_it_is_about(question: Question) -> set[str]:
    about = {question.about} if question.about else set()
    if question.thrift:
        about |= {lines.COMBINER, lines.THRIFT}
    if isinstance(question, MapReduceQuestion) and question.limits != Limits():
        about |= {lines.COMBINER, lines.BUDGET}
    if isinstance(question, MapReduceQuestion) and question.done:
        about.add(lines.STOPPING)
    return about


def _priced_mistake(tester: Tester, tried: Results, seed: str | None) -> Mistake | None:
    """The first mistake with a price, if every trial passes with it in place of the oracle."""
    question = tester.question
    wrong = [failure for failure in tried.failures if failure.problem == "wrong"]
    for mistake in question.mistakes if wrong else ():
        if mistake.marks is None or not mistake.like:
            continue
        changes: dict[str, Any] = {"oracle": mistake.like, "valid": None}
        if isinstance(question, MapReduceQuestion) and question.iterated:
            changes["iterations"] = question.iterations or ROUNDS_OF_A_MISTAKE
        try:
            if all(failure.is_what_comes_of(mistake.like) for failure in wrong):
                mistaken = Tester(
                    replace(question, **changes), tester.cluster.bundle, tester.cluster
                )
                if not try_all(mistaken, seed).failures:
                    return mistake
        except AuthorError:  # a slip in a mistake must not cost the student their marks
            continue
    return None


def _matters_less(failure: Outcome) -> tuple[bool, bool]:
    return failure.problem != "crowded", failure.tested in lines.PARTS.values()
