"""All the trials of a question, sorted into named properties, and the marks that follow."""

from dataclasses import replace
from random import Random
from typing import Any

from autograder.budgets import LARGE
from autograder.causes import likely_cause
from autograder.cluster import Cluster, Conditions
from autograder.explaining import explain
from autograder.questions import Case, PregelQuestion, Question
from autograder.report import Report
from autograder.shrinking import shrink
from autograder.trials import STALLS, Outcome, Trial, attempt

PUBLIC_SIZES = (3, 5, 6, 8)
PRIVATE_SIZE = 7
COST = 0.25  # of the marks, for each property that fails
SECONDS_AFTER_A_STALL = 0.5

CLUSTERS = (
    Conditions(tasks=1, reducers=1, order="reversed"),
    Conditions(tasks=3, reducers=3, order="shuffled", retry=True),
    Conditions(tasks=2, reducers=2, order="shuffled", memory="call"),
)
COMBINERS = (
    Conditions(combine=0),
    Conditions(combine=3),
    Conditions(tasks=1, reducers=1, combine=3),
)


def mark(question: Question, bundle: bytes, cluster: Cluster, seed: str | None = None) -> Report:
    """The report on a student's bundled functions.

    A `seed` adds a private input of each kind to the public ones, which are always the same.
    """
    cluster.use(bundle)
    marker = _Marker(question, cluster)
    marker.try_all(seed)
    held, failures = marker.held, marker.failures
    if not failures:
        return Report(question.title, 1.0, held)
    crowded = next((failure for failure in failures if failure.problem == "crowded"), None)
    working = any(held[kind] for kind in question.inputs) and not crowded
    score = max(COST, 1 - COST * list(held.values()).count(False)) if working else 0.0
    chain = shrink(crowded or failures[0])
    explanation = explain(chain[-1], likely_cause(chain))
    lacking = next((failure.lacking for failure in failures if failure.lacking), "")
    return Report(question.title, score, held, explanation, lacking)


class _Marker:
    def __init__(self, question: Question, cluster: Cluster) -> None:
        self.question, self.cluster = question, cluster
        self.held: dict[str, bool | None] = {}  # None: not tried, as nothing simpler worked
        self.failures: list[Outcome] = []
        self.spared: dict[str, Any] = {}  # conditions that leave out a function known to be wrong

    def try_all(self, seed: str | None) -> None:
        question, kinds = self.question, self.question.inputs
        working = []
        for kind in kinds:
            cases = [self._case(kind, size) for size in PUBLIC_SIZES]
            cases += [] if seed is None else [self._case(kind, PRIVATE_SIZE, seed)]
            if self._property(kind, [Trial(case) for case in cases]):
                working.append(kind)

        # The rest use only the kinds of input that worked, so that one bug does not cost twice.
        tiny = [self._case(kind, 0) for kind in working[:1]] + [self._case(k, 1) for k in working]
        self._property("empty and one-item inputs", [Trial(case) for case in tiny])
        solved = [self._case(kind, PUBLIC_SIZES[-1]) for kind in working]
        self._property(
            "any number of tasks, order of arrival, and crashes", _spread(solved, CLUSTERS)
        )
        if "combiner" in question.functions:
            self._extra("a combiner run 0, 1 or 3 times", "combine", _spread(solved, COMBINERS))
        if "combine" in question.functions:
            self._extra("with or without the combiner", "combine", _spread(solved, COMBINERS[:1]))
        if "until" in question.functions:  # every trial so far has asked it
            self.held["stopping at the right time"] = (
                "until" not in self.spared if working else None
            )

        size = LARGE["Pregel" if isinstance(question, PregelQuestion) else "MapReduce"]
        alone = Conditions(combine=0, memory="call")
        large = [Trial(self._case(kind, size), alone, "locality") for kind in working[:1]]
        self._property("a large input, within budget", large)
        if question.thrift:
            skewed = [Trial(question.thrift.inputs(Random(0), size), budget="thrift")]
            self._extra("the combiner cuts the traffic", "combine", skewed if working else [])

    def _case(self, kind: str, size: int, seed: str = "") -> Case:
        return self.question.inputs[kind](
            Random(f"{seed} {self.question.title} {kind} {size}"), size
        )

    def _property(self, name: str, trials: list[Trial], spare: bool = True) -> bool | None:
        self.held[name] = True if trials else None
        for trial in trials:
            conditions = replace(trial.conditions, **self.spared)
            outcome = attempt(self.question, replace(trial, conditions=conditions), self.cluster)
            if outcome.error in STALLS:
                self.cluster.seconds = SECONDS_AFTER_A_STALL
            if outcome.problem:
                self.failures.append(outcome)
                if not (spare and self._spare_an_extra(outcome)):
                    self.held[name] = False
                    break
        return self.held[name]

    def _spare_an_extra(self, failure: Outcome) -> bool:
        """If only the combiner or the stop rule is at fault, try the rest without it."""
        extras = {"combine": self.question.combines, "until": "until" in self.question.functions}
        for condition, written in extras.items():
            used = written and vars(failure.trial.conditions)[condition]
            off: dict[str, Any] = {condition: 0}
            if used and failure.passes(**off):
                self.spared |= off
                return True
        return False

    def _extra(self, name: str, condition: str, trials: list[Trial]) -> None:
        if condition in self.spared:
            self.held[name] = False
        else:
            self._property(name, trials, spare=False)


def _spread(cases: list[Case], conditions: tuple[Conditions, ...]) -> list[Trial]:
    """Trials that use every case and every set of conditions at least once."""
    turns = range(max(len(cases), len(conditions)) if cases else 0)
    return [Trial(cases[n % len(cases)], conditions[n % len(conditions)]) for n in turns]
