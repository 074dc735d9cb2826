"""All the trials of a question, sorted into the lines of the panel."""

from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from autograder.questions import AuthorError, PregelQuestion, generated
from autograder.trials import cases
from autograder.trials.budgets import judge_budget, large_size
from autograder.trials.outcome import Conditions, Outcome, Trial, TrialRunner

SMALLEST = "the smallest inputs"
LARGER = "larger and lopsided inputs"
CLUSTER = "any number of tasks, and crashes"
BUDGET = "a large input, within budget"
THRIFT = "the combiner cuts the traffic"
FORM = "the form of the answer"
ORDER = "any order of arrival"
COMBINER = "with or without the combiner"
STOPPING = "stopping at the right time"

# A fault in one of these parts fails only its own line. The other trials go on without the part.
PARTS = {"exact": FORM, "order": ORDER, "combine": COMBINER, "until": STOPPING}
HELPFUL_ORDERS = "natural", "reversed", "ascending", "descending"

SMALL_SIZES = (3, 5, 6)
FULL_SIZE = 8
MORE_ORDINARY_SIZES = (4, 5, 6, 7, 7, 8, 9, 9)
TINY_SIZES = (2, 3, 2, 3, 4)
TINY_ORDINARY_SIZES = (1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5)
PRIVATE_SIZE = 7
PRIVATE_ORDINARY = 12
SECONDS_AFTER_A_STALL = 0.1

# Each kind of input is tried once in two processes, where data cannot go round the shuffle.
ALONE = Conditions(machines=1)
CLUSTERS = (
    replace(ALONE, tasks=1, reducers=1, order="reversed"),
    replace(ALONE, tasks=3, reducers=3, order="shuffled", retry=True),
    replace(ALONE, order="ascending", memory="call"),
    replace(ALONE, order="descending", memory="shared", retry=True, second_run=True),
)
FEW_TASKS_MANY_PARTS = replace(ALONE, tasks=1, reducers=3)  # a later job's input is unsorted
COMBINERS = (
    replace(ALONE, combine=0),
    replace(ALONE, combine=3),
    replace(ALONE, tasks=1, reducers=1, combine=3),
)


@dataclass
class Results:
    """`held` says of each line True or False, or None if it was not tried.

    A line is `held_in_part` if it held only once a faulty part of the answer was left out.
    """

    held: dict[str, bool | None]
    held_in_part: set[str] = field(default_factory=set)
    failures: list[Outcome] = field(default_factory=list)
    right: list[bool] = field(default_factory=list)  # for each ordinary input of a student's check
    right_in_private: list[bool] = field(default_factory=list)
    mostly_wrong: bool = False


def try_all(tester: TrialRunner, seed: str | None = None, edit: int | None = None) -> Results:
    """How all the trials go. A `seed` adds private inputs, and an `edit` changes the answer."""
    return _Examination(tester, edit).run(seed)


class _Examination:
    def __init__(self, tester: TrialRunner, edit: int | None) -> None:
        self.tester, self.question, self.edit = tester, tester.question, edit
        self.ordinary = next(iter(self.question.inputs))
        self.results = Results(dict.fromkeys(self._lines()))
        self.held, self.failures = self.results.held, self.results.failures
        self.allowed: dict[str, Any] = {}  # the conditions that leave the faulty parts out
        self.right_in_two_processes = False  # until then, no trial may run in one
        self.passed: dict[Trial, Outcome] = {}  # when they were run together

    def run(self, seed: str | None) -> Results:
        if not self._try_ordinary(seed):
            return replace(self.results, mostly_wrong=True)
        for kind in list(self.question.inputs)[1:]:
            self._try(kind, self._trials_of(kind, seed))
        # The rest use only the kinds of input that worked, so that one bug does not show twice.
        self.working = [kind for kind in self.question.inputs if self.held[kind]]
        self._try(SMALLEST, [self._trial(kind, 1) for kind in self.working])
        self._try(LARGER, self._unusual_trials())
        self._try(CLUSTER, self._cluster_trials())
        if COMBINER in self.held and "combine" not in self.allowed:
            self._try_combiner()
        self._try_budgets()
        for line in self.held.keys() & PARTS.values():
            self.held[line] = self.held[line] is not False
        return self.results

    def _lines(self) -> list[str]:
        question, roles = self.question, self.question.roles
        lines = [*question.inputs, SMALLEST, LARGER, FORM, ORDER, CLUSTER]
        if self.tester.shape.combines or {"combine", "combiner"} & set(roles):
            lines.append(COMBINER)
        if "until" in roles or isinstance(question, PregelQuestion):
            lines.append(STOPPING)
        return [*lines, BUDGET, *([THRIFT] if question.thrift else [])]

    def _try_ordinary(self, seed: str | None) -> bool:
        """Whether at least half of the ordinary inputs come out right, and some private one."""
        kind, results = self.ordinary, self.results
        *trials, full_size = self._trials_of(kind, None)
        for number, size in enumerate(MORE_ORDINARY_SIZES):
            trials.append(self._trial(kind, size, ALONE, f"public {number}"))
        self.held[kind] = True
        self.right_in_two_processes = not self._judge(kind, full_size).problem
        self._run_together(trials)
        results.right = [self.right_in_two_processes]
        results.right += [not self._judge(kind, each).problem for each in trials]
        if results.right.count(False) > len(results.right) / 2:
            return False
        for number in range(PRIVATE_ORDINARY if seed is not None else 0):
            private = self._trial(kind, PRIVATE_SIZE, Conditions(), f"{seed} {number}")
            outcome = self._judge(kind, private)
            results.right_in_private.append(not outcome.problem)
            if outcome.got and not outcome.problem:  # so the answers were not learnt by heart
                return True
        return seed is None or bool(self.held[kind])

    def _trials_of(self, kind: str, seed: str | None) -> list[Trial]:
        trials = [self._trial(kind, size) for size in SMALL_SIZES]
        trials.append(self._trial(kind, FULL_SIZE, Conditions()))
        return trials if seed is None else [*trials, self._trial(kind, PRIVATE_SIZE, ALONE, seed)]

    def _trial(self, kind: str, size: int, conditions: Conditions = ALONE, seed: str = "") -> Trial:
        return Trial(cases.fair(self.question, kind, size, seed), conditions, kind)

    def _unusual_trials(self) -> list[Trial]:
        """Larger inputs. If no bug is known yet, then also those that look for a rare one."""
        question, trials = self.question, []
        for kind in self.working:
            is_ordinary = kind == self.ordinary
            found = list(cases.larger(question, kind, is_ordinary))
            if not self.failures:
                sizes = TINY_ORDINARY_SIZES if is_ordinary else TINY_SIZES
                found += cases.lopsided(question, kind, sizes)
                if is_ordinary and isinstance(question, PregelQuestion):
                    found += cases.long_chain(question, kind)
            trials += [Trial(case, ALONE, kind, is_unusual=True) for case in found]
        return trials

    def _cluster_trials(self) -> list[Trial]:
        # In a single task, every record meets whatever the others left in its object.
        trials = self._spread(CLUSTERS[:1]) + self._spread(CLUSTERS[1:])
        is_a_chain = len(self.tester.shape.jobs) > 1
        return trials + (self._spread((FEW_TASKS_MANY_PARTS,)) if is_a_chain else [])

    def _spread(self, conditions: tuple[Conditions, ...]) -> list[Trial]:
        """Trials that use every working kind and every set of conditions at least once."""
        kinds = self.working
        return [
            self._trial(kinds[n % len(kinds)], FULL_SIZE, conditions[n % len(conditions)])
            for n in range(max(len(kinds), len(conditions)) if kinds else 0)
        ]

    def _try_combiner(self) -> None:
        in_pregel = isinstance(self.question, PregelQuestion)
        trials = self._spread(COMBINERS[:1] if in_pregel else COMBINERS)
        self._run_together(trials)
        for trial in trials:
            if (outcome := self._attempt(trial)).problem:
                return self._fail(COMBINER, outcome)

    def _try_budgets(self) -> None:
        size = large_size(self.question)
        large = self._trial(self.ordinary, size, Conditions(reducers=7))
        self._try_budget(BUDGET, replace(large, budget="locality"))
        thrift = self.question.thrift
        if thrift and "combine" not in self.allowed:
            skewed = generated(thrift.inputs, Random(0), size)
            self._try_budget(THRIFT, Trial(skewed, budget="thrift"))

    def _try_budget(self, line: str, trial: Trial) -> None:
        outcome = self._attempt(trial)
        judge_budget(outcome)
        if not outcome.problem:
            self.held[line] = True
        elif outcome.problem in ("crowded", "wasteful"):
            if outcome.problem == "crowded" or "combine" not in self.allowed:
                self._fail(line, outcome)
        elif not self.failures and not self._without_faulty_parts(outcome):  # else a known bug
            self._fail(LARGER, outcome)

    def _try(self, line: str, trials: list[Trial]) -> None:
        self.held[line] = True if trials else None
        self._run_together(trials)
        for trial in trials:
            if self._judge(line, trial).problem:
                break

    def _judge(self, line: str, trial: Trial) -> Outcome:
        """How the trial goes, once any faulty part has been charged to its own line."""
        try:
            outcome = self._attempt(trial)
        except AuthorError:
            if not trial.is_unusual:
                raise
            return Outcome(self.tester, trial)  # the oracle need not cope with such an input
        if outcome.problem:
            outcome = self._without_faulty_parts(outcome) or outcome
        if outcome.problem:
            self._fail(line, outcome)
        elif self.allowed:
            self.results.held_in_part.add(line)
        return outcome

    def _as_it_is_run(self, trial: Trial) -> Trial:
        machines = trial.conditions.machines if self.right_in_two_processes else 2
        now = replace(trial.conditions, edit=self.edit, machines=machines, **self.allowed)
        return replace(trial, conditions=now)

    def _run_together(self, trials: list[Trial]) -> None:
        as_run = {trial: self._as_it_is_run(trial) for trial in trials}
        passed = self.tester.pass_together(list(as_run.values()))
        self.passed = {trial: passed[each] for trial, each in as_run.items() if each in passed}

    def _attempt(self, trial: Trial) -> Outcome:
        """How the trial goes. It can pass in one go, which is quick, but fail only task by task."""
        if trial in self.passed:
            return self.passed[trial]
        trial = self._as_it_is_run(trial)
        ways = [trial]
        if trial.conditions.machines == 1 and self.tester.can_run_in_one_go(trial.conditions):
            ways.insert(0, replace(trial, in_one_go=True))
        for way in ways:
            outcome = self.tester.attempt(way)
            if outcome.stalled:
                self.tester.cluster.seconds = SECONDS_AFTER_A_STALL
            if not outcome.problem:
                break
        return outcome

    def _fail(self, line: str, outcome: Outcome) -> None:
        if self.held.get(line) is not False:
            self.failures.append(replace(outcome.copy(), tested=line))
        self.held[line] = False

    def _without_faulty_parts(self, failure: Outcome) -> Outcome | None:
        """The trial without some of the `PARTS`, if that makes it right. Just those then fail."""
        if failure.stalled and failure.error and failure.error.role not in ("combiner", "until"):
            return None
        now = failure.trial.conditions
        in_use = {
            "exact": True,
            "combine": self.tester.shape.combines,
            "until": STOPPING in self.held,
        }
        without: dict[str, Any] = {
            part: False for part in in_use if in_use[part] and vars(now)[part]
        }
        for order in dict.fromkeys([now.order, *HELPFUL_ORDERS]):
            allowed: dict[str, Any] = without | ({} if order == now.order else {"order": order})
            if allowed and not (outcome := failure.again(**allowed)).problem:
                break
        else:
            return None
        for part in list(allowed):  # which of them does it really need?
            others = {name: value for name, value in allowed.items() if name != part}
            with_it = failure.again(**others) if others else failure
            if with_it.problem:
                self._fail(PARTS[part], with_it)
            else:
                allowed, outcome = others, with_it
        self.allowed |= allowed
        return outcome
