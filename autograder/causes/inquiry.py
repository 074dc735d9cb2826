"""What the experiments have to go on: one failure, shrunk, with more like it."""

import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from autograder.questions import AuthorError, Case, Mistake
from autograder.trials import cases
from autograder.trials.cluster import OutOfTime
from autograder.trials.outcome import Conditions, Outcome

Fact = tuple[str, str]  # a label and a text

_SIZES = (5, 6, 8, 9)
_ENOUGH = 3  # failures, short of which more inputs are tried
_MORE_TRIES = 12


@dataclass(frozen=True)
class Cause:
    """`name` heads the instructor's report. `advice` and `evidence` are for the student."""

    name: str
    advice: str
    evidence: list[Fact] = field(default_factory=list)


class ExplanationFailed(UserWarning):
    """A fault in minimr's own search for a cause. Its tests turn this into an error."""


@contextmanager
def at_no_cost(slips: list[str]) -> Iterator[None]:
    """Note any error in the block and go on, because an explanation must never cost a mark."""
    try:
        yield
    except (OutOfTime, ExplanationFailed):
        raise
    except AuthorError as error:
        slips.append(str(error))
    except Exception as error:
        slips.append(f"minimr could not finish its search for the cause: {error!r}")
        warnings.warn(traceback.format_exc(), ExplanationFailed, stacklevel=1)


class Inquiry:
    """One failure, with smaller and larger ones like it. A cause has to explain them all.

    `mistake` is the priced one that the trials found. `slips` gathers errors on the way.
    """

    def __init__(self, failure: Outcome, slips: list[str], mistake: Mistake | None) -> None:
        self.question, self.tester, self.mistake = failure.question, failure.tester, mistake
        self.problem, self.slips = failure.problem, slips
        self.original = self.smallest = failure
        with at_no_cost(self.slips):
            chain = shrink(failure)
            self.original, self.smallest = chain[0], chain[-1]

    @property
    def can_experiment(self) -> bool:
        """A budget means something only on its own input, and each stall costs a time limit."""
        return not self.smallest.stalled and self.problem not in ("crowded", "wasteful")

    @cached_property
    def others(self) -> list[Outcome]:
        """The same trial on more inputs, of its own kind and of the ordinary kind."""
        ordinary = next(iter(self.question.inputs))
        own = self.smallest.trial.kind or ordinary
        found = [
            each
            for kind in dict.fromkeys([own, ordinary])
            for size in _SIZES
            for each in self._on(kind, size, "more")
        ]
        for number in range(_MORE_TRIES):
            if sum(each.problem == self.problem for each in found) < _ENOUGH:
                found += self._on(own, max(_SIZES), f"more {number}")
        return found

    def _on(self, kind: str, size: int, seed: str) -> list[Outcome]:
        with at_no_cost(self.slips):
            return [self.smallest.again(self.question.case(kind, size, seed))]
        return []

    @cached_property
    def larger(self) -> list[Outcome]:
        """The failure as it was found, and more like it.

        On a tiny input, different mistakes give the same numbers."""
        found = [outcome for outcome in self.others if outcome.problem == self.problem]
        return [self.original, *found] if self.original is not self.smallest else found

    @cached_property
    def passing(self) -> list[Outcome]:
        """A cause has to account for these too."""
        return [outcome for outcome in self.others if not outcome.problem]

    @cached_property
    def failures(self) -> list[Outcome]:
        """The smallest, and then the larger ones."""
        return [self.smallest, *self.larger]

    @cached_property
    def detailed(self) -> Outcome:
        """The smallest failure, with a note of every call."""
        if not self.can_experiment or len(self.smallest.case.data) > 30:
            return self.smallest
        return replace(self.smallest, meter=self.smallest.again(explain=True).meter)

    def mended_by(self, **changes: Any) -> bool:
        """Whether all the failures go away under other conditions."""
        return all(failure.passes(**changes) for failure in self.failures)


Experiment = Callable[[Inquiry], Cause | None]


# From an input that fails to a small one that fails in the same way.

AT_ONCE = 12  # inputs that are tried together
MOST_EXCHANGES = 700  # with the sandboxes
STALLED_TRIES = 1  # each of these costs a whole time limit


def shrink(failure: Outcome) -> list[Outcome]:
    """Ever simpler trials that fail as `failure` did. It comes first, and the simplest last.

    Every input comes from the question's own generators, so it is one that the question allows.
    """
    if failure.problem in ("crowded", "wasteful"):
        return [failure]  # a budget means something only on a large input
    chain = [replace(failure, trial=replace(failure.trial, budget=""))]
    stalls, cluster = STALLED_TRIES, failure.tester.cluster
    last_exchange = cluster.exchanges + MOST_EXCHANGES

    def still_fails(case: Case | None = None, **changes: Any) -> bool:
        nonlocal stalls
        if stalls <= 0 or cluster.exchanges > last_exchange:
            return False
        outcome = chain[-1].quickly(case, **changes)
        stalls -= outcome.stalled
        if _way(outcome) == _way(failure):
            chain.append(outcome)
        return chain[-1] is outcome

    for name, usual in vars(Conditions()).items():
        if name not in ("edit", "machines") and getattr(failure.trial.conditions, name) != usual:
            still_fails(**{name: usual})
    for case in _smaller_inputs(chain[-1]):
        if still_fails(case.copy()):
            break
    return [*chain, chain[-1].again()] if chain[-1].trial.in_one_go else chain


def _way(outcome: Outcome) -> tuple[str, ...]:
    error = outcome.error
    return (outcome.problem, error.kind, error.role) if error else (outcome.problem,)


def _smaller_inputs(failure: Outcome) -> Iterator[Case]:
    """Inputs that may fail too, of the same kind or the ordinary one. The smallest comes first."""
    question, trial = failure.question, failure.trial
    kinds = dict.fromkeys(filter(None, [trial.kind, next(iter(question.inputs))]))
    found = [case for kind in kinds for case in cases.examples(question, kind)]
    longest = cases.length(failure.case)
    found = sorted((case for case in found if cases.length(case) < longest), key=cases.length)
    for start in range(0, len(found), AT_ONCE):
        trials = [replace(trial, case=case) for case in found[start : start + AT_ONCE]]
        passed = {} if failure.error else failure.tester.pass_together(trials)
        yield from (each.case for each in trials if each not in passed)
