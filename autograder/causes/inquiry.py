"""What the experiments have to go on, and what they give."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from autograder.causes.shrinking import shrink
from autograder.questions import AuthorError, Mistake
from autograder.trials.outcome import Outcome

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


class Inquiry:
    """One failure, with smaller and larger ones like it. A cause has to explain them all.

    `mistake` is the priced one that the trials found. `slips` gathers the author's errors.
    """

    def __init__(self, failure: Outcome, mistake: Mistake | None = None) -> None:
        self.question, self.tester, self.mistake = failure.question, failure.tester, mistake
        self.chain = shrink(failure)
        self.original, self.smallest = self.chain[0], self.chain[-1]
        self.problem = failure.problem
        self.slips: list[str] = []

    @property
    def can_experiment(self) -> bool:
        """A budget means something only on its own input, and each stall costs a time limit."""
        return not self.smallest.stalled and self.problem not in ("crowded", "wasteful")

    @cached_property
    def others(self) -> list[Outcome]:
        """The same trial on more inputs, of its own kind and of the ordinary kind."""
        if not self.can_experiment:
            return []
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
        try:
            return [self.smallest.again(self.question.case(kind, size, seed))]
        except AuthorError as error:
            self.slips.append(str(error))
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
