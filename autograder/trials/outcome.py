"""One trial: its conditions, what travelled in it, and how it went."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from autograder.questions import AuthorError, Case, Question, answer_of, as_pairs
from autograder.report import at_length
from autograder.sandbox.answer import Orders, Shape
from autograder.sandbox.jobs import StopDecision
from autograder.sandbox.protocol import Failure
from autograder.trials.cluster import Cluster
from autograder.trials.outputs import by_key, differing, noise_in
from minimr.runtime.errors import Code, brief
from minimr.runtime.trace import Call, Visit
from minimr.runtime.values import snapshot
from minimr.runtime.vocabulary import Function, Pair

# What travelled in one trial.


class Turn(NamedTuple):
    """One call of compute in the trace, with the edges and the totals that it began with."""

    superstep: int
    visit: Visit
    edges: dict[Any, Any]
    totals: dict[str, Any]


@dataclass
class Inflow:
    """What came to one key or one reduce task, after combining. Sizes are in bytes."""

    size: int = 0
    senders: float = 0  # from so many of the job's records
    made: int | None = None  # the size of its output, if it finished


@dataclass
class Shuffle:
    """One shuffle, measured."""

    steered: bool  # whether the job can bring different keys together on purpose
    is_last: bool  # of the chain
    input_size: int
    emitters: int = 0  # the records that emitted anything
    keys: dict[str, Inflow] = field(default_factory=lambda: defaultdict(Inflow))
    tasks: dict[int, Inflow] = field(default_factory=lambda: defaultdict(Inflow))


@dataclass
class Meter:
    moved: int = 0  # values or messages, in all rounds
    busiest_round: int = 0
    most_keys: int = 0  # in one round
    largest_group: int = 0  # in one round
    received: Counter[str] = field(default_factory=Counter)  # by key, in all rounds

    # These are in bytes, and are measured only where there is a budget.
    largest_value: int = 0
    largest_total: int = 0  # of one round's counters, or one worker's aggregates
    most_kept: int = 0  # by a reducer's object, from one call to the next
    shuffles: list[Shuffle] = field(default_factory=list)
    side_share: float = 0  # how large the largest side data was, beside the input
    state: list[int] = field(default_factory=list)  # all vertices, at the start and each superstep

    # These are noted only with `explain`. Calls are those of the latest round, job by job.
    mapped: list[list[Call]] = field(default_factory=list)
    reduced: list[list[Call]] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)

    @property
    def visits(self) -> list[tuple[int, Any, str, str, int, bool]]:
        """Each turn's superstep, vertex, inbox, value, number of messages sent, and vote."""
        return [
            (n, v.id, at_length(v.inbox), at_length(v.after.value), len(v.outbox), v.after.halted)
            for n, v, *_ in self.turns
        ]

    def count(self, groups: Counter[str]) -> None:
        """Note one round's traffic: the number of values for each key."""
        self.moved += groups.total()
        self.busiest_round = max(self.busiest_round, groups.total())
        self.most_keys = max(self.most_keys, len(groups))
        self.largest_group = max([self.largest_group, *groups.values()])
        self.received += groups


@dataclass(frozen=True)
class Conditions:
    """What a real cluster is free to vary, and what experiments vary. See also `Orders`."""

    tasks: int = 2  # mappers, or Pregel workers
    reducers: int = 2
    machines: int = 2  # the sandboxes that share the tasks
    order: str = "natural"  # of values and messages; see `answer.merged` for the others
    combine: int = 1  # how many times a combiner runs: 0, 1 or 3
    memory: str = "task"
    retry: bool = False
    second_run: bool = False  # whether another input has been through the same memory first
    until: bool = True  # whether the student's own stop rule, or halting, is judged
    exact: bool = True  # whether the answer's form counts
    edit: int | None = None

    @property
    def are_plain(self) -> bool:
        """Whether they are those of a run in a notebook, perhaps with a part left out."""
        usual = Conditions(
            machines=self.machines, until=self.until, exact=self.exact, edit=self.edit
        )
        return self in (usual, replace(usual, combine=0))


@dataclass(frozen=True)
class Trial:
    case: Case
    conditions: Conditions = field(default_factory=Conditions)
    kind: str = ""  # of input
    budget: str = ""  # "locality" or "thrift", if traffic is being judged
    explain: bool = False  # whether to note what each call was given and gave
    in_one_go: bool = False  # whether one sandbox runs each whole round, which measures nothing
    is_unusual: bool = False  # so that it may take longer, and the oracle need not cope with it

    @property
    def machines(self) -> int:
        return 1 if self.conditions.memory == "shared" else self.conditions.machines

    def orders(self, roles: tuple[str, ...]) -> Orders:
        now, measure = self.conditions, bool(self.budget)
        tasks = now.tasks, now.reducers, now.retry
        return Orders(
            roles, now.memory, now.combine, now.order, now.edit, self.explain, measure, *tasks
        )


class Round(NamedTuple):
    """One iteration, as the driver saw it."""

    changed: int  # records, by the oracle
    counters: dict[Any, float]  # the student's own
    decision: StopDecision | None  # if the stop rule was asked


class TrialRunner(Protocol):
    """What an outcome needs of the `Tester` that made it."""

    question: Question
    cluster: Cluster
    shape: Shape
    longest_run: int
    was_endless: bool

    def can_run_in_one_go(self, conditions: Conditions) -> bool: ...

    def attempt(self, trial: Trial) -> "Outcome": ...

    def pass_together(self, trials: list[Trial]) -> dict[Trial, "Outcome"]: ...


@dataclass
class Outcome:
    """How a trial went.

    `problem` is "" for a pass; else "wrong", "error", "early" or "late" (a stop rule), "endless"
    (a vertex program), "crowded" or "wasteful" (a budget), or "unfit" (an experiment's input, with
    which the question's own code could not cope).
    """

    tester: TrialRunner
    trial: Trial
    meter: Meter = field(default_factory=Meter)
    tested: str = ""  # the property
    problem: str = ""
    message: str = ""
    error: Failure | None = None
    round: int = 0  # the iteration or superstep in which the problem showed
    given: Any = None  # what the oracle was given for that round
    params: dict[str, Any] = field(default_factory=dict)  # of that round
    expected: list[Pair] = field(default_factory=list)
    got: list[Pair] = field(default_factory=list)
    keys: list[Any] = field(default_factory=list)  # where those two differ
    rounds: list[Round] = field(default_factory=list)
    still_sending: bool = False
    over: str = ""  # the field of `Limits` that it was over
    printed: str = ""
    slip: str = ""  # an error in the question's own code, which may be why the trial failed

    @property
    def question(self) -> Question:
        return self.tester.question

    @property
    def case(self) -> Case:
        return self.trial.case

    @property
    def asked(self) -> Case:
        """The case as the oracle had it in the latest round, where one param may have moved on."""
        return self.case.but(**{name: self.params[name] for name in self.case.params})

    @property
    def stalled(self) -> bool:
        """Whether a call ran on until it was stopped, or ended its process. Both are slow."""
        if self.error is None:
            return False
        return self.error.halted or self.error.code == Code.ENDLESS_OUTPUT

    @property
    def combiner_is_off(self) -> bool:
        return self.tester.shape.combines and not self.trial.conditions.combine

    @property
    def missing(self) -> list[Any]:
        """The expected keys that did not come out at all."""
        have = by_key(self.got)
        return [key for key in by_key(self.expected) if key not in have] if self.keys else []

    def copy(self) -> "Outcome":
        """A copy that an author's code can change without harm to the next student's trials."""
        given, params, expected = snapshot([self.given, self.params, self.expected])
        trial = replace(self.trial, case=self.case.copy())
        return replace(self, trial=trial, given=given, params=params, expected=expected)

    def again(self, case: Case | None = None, explain: bool = False, **changes: Any) -> "Outcome":
        """The same trial with another input, or with some conditions changed."""
        return self._changed(case, changes, explain=explain, in_one_go=False)

    def quickly(self, case: Case | None = None, **changes: Any) -> "Outcome":
        """The same as `again`, but its meter may be empty."""
        is_quick = self.tester.can_run_in_one_go(replace(self.trial.conditions, **changes))
        is_quick = is_quick and not (self.trial.budget or self.stalled) and self.same_in_one_go
        return self._changed(case, changes, explain=False, in_one_go=is_quick)

    @cached_property
    def same_in_one_go(self) -> bool:
        if self.trial.in_one_go:
            return True
        other = self._changed(None, {}, explain=False, in_one_go=True)
        return (other.problem, other.keys) == (self.problem, self.keys) and not other.stalled

    def _changed(self, case: Case | None, changes: dict[str, Any], **more: Any) -> "Outcome":
        conditions = replace(self.trial.conditions, **changes)
        trial = replace(self.trial, case=case or self.case, conditions=conditions, **more)
        try:
            return self.tester.attempt(trial)
        except AuthorError as error:
            return Outcome(self.tester, trial, problem="unfit", message=str(error))

    def on_an_input_of(self, size: int) -> "Outcome | None":
        """The same trial on an input of another size, if the question can make one."""
        try:
            case = self.question.case(self.trial.kind, size)
            return self.tester.attempt(replace(self.trial, case=case))
        except AuthorError:
            return None

    def passes(self, case: Case | None = None, **changes: Any) -> bool:
        return not self.quickly(case, **changes).problem

    def is_what_comes_of(self, oracle: Function) -> bool:
        """Whether another oracle gives just what the student's functions gave in this round."""
        other = as_pairs(answer_of(oracle, self.asked, self.given))
        return not differing(other, self.got, self.question.tidy)

    def fail(self, problem: str, message: str = "") -> None:
        self.problem, self.message = problem, message

    def judge(self, got: list[Pair]) -> None:
        """Set the output beside what is expected, or put it to the question's test of validity."""
        self.got, question = got, self.question
        if question.valid:
            if complaint := self._complaint():
                self.fail("wrong", complaint)
            return
        noise = self.case.once("noise", lambda: noise_in(self.case.data))
        self.keys = differing(self.expected, got, question.tidy, self.trial.conditions.exact, noise)
        if self.keys:
            self.fail("wrong")
            self._try_tidy()

    def _try_tidy(self) -> None:
        """It may well fail on a wrong value, but has to cope with a right one."""
        try:
            if tidy := self.question.tidy:
                for _, value in self.expected:
                    Case(None).call(tidy, value)
        except AuthorError as error:
            self.slip = str(error)

    def _complaint(self) -> str:
        assert self.question.valid
        groups = by_key(self.got)
        for key, values in groups.items():
            if len(values) > 1:
                return f"The key {brief(key)} comes out {len(values)} times."
        answer = {key: value for key, (value,) in groups.items()}
        try:
            complaint = self.case.call(self.question.valid, self.given, answer)
        except AuthorError as error:  # most likely the answer has a shape that nobody foresaw
            self.slip = str(error)
            return "The answer could not be judged. Is it in the form that was asked for?"
        if not isinstance(complaint, str | None):
            raise AuthorError(
                f"{self.question.title}: valid returned {brief(complaint)}. It has to return None "
                "for a right answer, or a sentence that says what is wrong."
            )
        return complaint or ""
