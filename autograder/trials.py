"""One trial: the student's functions on one input, under one set of conditions."""

from dataclasses import dataclass, field, replace
from typing import Any

from autograder import budgets
from autograder.cluster import Cluster, Conditions, Meter, Stopped, TrialRunner, distrusting
from autograder.compare import differing
from autograder.questions import Case, MapReduceQuestion, PregelQuestion, Question, Thrift, as_pairs
from autograder.sandbox.protocol import Failure, Halt
from autograder.sandbox.tasks import Orders, ask_until
from minimr import Crash, FunctionError, InputError, Job, Pregel
from minimr.support.lines import text_line
from minimr.support.vocabulary import Pair
from minimr.support.runs import Run

SPARE_ITERATIONS = 2  # a stop rule may notice this late that the job is done
MOST_ITERATIONS = 200
THRIFTY_BYTES = 200  # for one combined value, so that joining values into a list does not count
_ENGINES_OWN = {"reduce input groups"} | {
    f"{phase} {way} records"
    for phase in ("map", "combine", "reduce")
    for way in ("input", "output")
}
STALLS = (Halt.SLOW, Halt.IDLE)


@dataclass(frozen=True)
class Trial:
    case: Case
    conditions: Conditions = field(default_factory=Conditions)
    budget: str = ""  # "locality" or "thrift", if traffic is being judged


@dataclass
class Outcome:
    """How a trial went.

    `problem` is "" for a pass; else "wrong", "error", "early" or "late" (a stop rule),
    "endless" (a vertex program), "crowded" or "wasteful" (a budget).
    """

    question: Question
    trial: Trial
    cluster: Cluster
    meter: Meter
    problem: str = ""
    message: str = ""
    error: str = ""  # the name of the exception
    where: str = ""  # the phase and record that raised it
    lacking: str = ""  # what this machine would not give to the code
    round: int = 0  # the iteration or superstep in which the problem showed
    given: Any = None  # what the oracle was given for that round
    expected: list[Pair] = field(default_factory=list)
    got: list[Pair] = field(default_factory=list)
    keys: list[Any] = field(default_factory=list)  # where those two differ
    params: dict[str, Any] = field(default_factory=dict)  # that the functions could ask for
    counters: dict[Any, float] = field(default_factory=dict)  # that the stop rule last saw
    said: Any = None  # its answer
    unknown: Any = ()  # counters that it read and that nothing had incremented
    still_sending: bool = False
    printed: str = ""

    @property
    def case(self) -> Case:
        return self.trial.case

    @property
    def missing(self) -> list[Any]:
        """The expected keys that did not come out at all."""
        keys = [key for key, _ in self.got]
        return [key for key, _ in self.expected if key not in keys] if self.keys else []

    def again(self, case: Case | None = None, explain: bool = False, **changes: Any) -> "Outcome":
        """The same trial with another input, or with some conditions changed."""
        conditions = replace(self.trial.conditions, **changes)
        trial = Trial(case or self.case, conditions, self.trial.budget)
        return attempt(self.question, trial, self.cluster, explain)

    def passes(self, case: Case | None = None, **changes: Any) -> bool:
        return not self.again(case, **changes).problem

    def fail(self, problem: str, message: str = "") -> None:
        self.problem, self.message = problem, message


class _OverBudget(Exception):
    pass


def attempt(question: Question, trial: Trial, cluster: Cluster, explain: bool = False) -> Outcome:
    """Run a trial. With `explain`, it also gathers what each key or vertex was given."""
    outcome = _attempt(question, trial, cluster, explain)
    if outcome.error == Halt.IDLE:  # only the wall clock ran out, which may be the machine's fault
        outcome = _attempt(question, trial, cluster, explain)
    return outcome


def _attempt(question: Question, trial: Trial, cluster: Cluster, explain: bool) -> Outcome:
    conditions, cluster.printed = trial.conditions, ""
    combine = conditions.combine if question.combines else 0
    orders = Orders(question.functions, conditions.memory, combine, explain)
    if conditions.memory == "shared":
        cluster.reload()
    runner = TrialRunner(cluster, conditions, orders, getattr(question, "lines", False))
    outcome = Outcome(question, trial, cluster, runner.meter, params=trial.case.params)
    try:
        if isinstance(question, MapReduceQuestion):
            _Rounds(question, outcome, runner).run()
        elif isinstance(question, PregelQuestion):
            _run_program(question, outcome, runner)
        if question.thrift and trial.budget == "thrift" and not outcome.problem:
            _judge_thrift(question.thrift, outcome)
    except Stopped as stop:
        outcome.fail("error", stop.failure.text)
        outcome.error, outcome.where = stop.failure.kind, stop.failure.where
        outcome.lacking = stop.failure.lacking
    except _OverBudget:
        pass
    if runner.excess and not outcome.problem:
        outcome.fail(*runner.excess)
    outcome.printed = cluster.printed
    return outcome


def _elsewhere(*arguments: Any) -> None:
    """Stands in the engine for the student's functions, which only the cluster has."""


def _measure(runner: TrialRunner, trial: Trial, judge: Any, data: Any) -> None:
    """Have the runner judge the traffic after each shuffle, if this trial has a budget."""
    size = budgets.items(data)

    def inspect(meter: Meter) -> None:
        runner.excess = judge(meter, len(data), size)
        # A wasteful run goes on, since it may yet turn out to be gathering the data.
        if runner.excess and (runner.excess[0] == "crowded" or meter.moved > 200 * size):
            raise _OverBudget

    if trial.budget == "locality":
        runner.inspect = inspect


def _compare(outcome: Outcome, got: list[Pair]) -> None:
    outcome.got = got
    outcome.keys = differing(outcome.expected, got, outcome.question.tidy)
    if outcome.keys:
        outcome.fail("wrong")


class _Rounds:
    """Drives a job, and compares each round's output with the oracle's."""

    def __init__(self, question: MapReduceQuestion, outcome: Outcome, runner: TrialRunner):
        self.question, self.outcome, self.runner = question, outcome, runner
        self.case, self.state = outcome.case, question.start(outcome.case)
        self.done_at: int | None = None

    def run(self) -> None:
        question, trial, pairs = self.question, self.outcome.trial, as_pairs(self.state)
        _measure(self.runner, trial, budgets.job_excess, pairs)
        limit = question.iterations or (MOST_ITERATIONS if question.iterated else 1)
        sizes = trial.conditions.tasks, trial.conditions.reducers
        crash = [Crash("map", 0), Crash("reduce", 0)] if trial.conditions.retry else None
        job = Job(_elsewhere, _elsewhere)
        try:
            job.iterate(
                pairs, limit, self._check, self._params, *sizes, False, self.runner, crash=crash
            )
        except FunctionError as error:  # the engine's wrapping of what our two callbacks raised
            raise error.__cause__ or error from None

    def _params(self, previous: Run | None) -> dict[str, Any]:
        outcome, driver = self.outcome, self.question.driver
        outcome.round, outcome.given = outcome.round + 1, self.state
        self.state = self.case.call(self.question.oracle, self.state)
        outcome.expected = as_pairs(self.state)
        counters = previous.counters if previous else None
        if driver:
            outcome.params = self.case.params | self.case.call(driver, outcome.given, counters)
        return outcome.params

    def _check(self, run: Run) -> bool:
        outcome, question = self.outcome, self.question
        _compare(outcome, _read_back(run.output) if question.lines else run.output)
        if outcome.problem or "until" not in question.functions:
            return bool(outcome.problem)
        if self.done_at is None and self._done(outcome.given, self.state):
            self.done_at = outcome.round
        if not outcome.trial.conditions.until:
            return self.done_at is not None
        outcome.counters = {k: n for k, n in run.counters.items() if k not in _ENGINES_OWN}
        request = (dict(run.counters), dict(run.params), self.runner.orders)
        with distrusting():
            ((outcome.said, outcome.unknown),) = self.runner.cluster.ask(ask_until, {0: request})
        # "When nothing changes" may be foreseen or noticed late. Any other rule is to the letter.
        spare = 0 if question.done else SPARE_ITERATIONS
        if outcome.said and self.done_at is None:
            following = self.case.call(question.oracle, self.state)
            if question.done or following != self.state:
                outcome.expected = as_pairs(following)
                outcome.keys = differing(outcome.expected, run.output, question.tidy)
                outcome.fail(
                    "early", f"Your rule stops too early, after iteration {outcome.round}."
                )
        elif not outcome.said and self.done_at and outcome.round >= self.done_at + spare:
            outcome.fail("late", f"Your rule should stop the job after iteration {self.done_at}.")
        return bool(outcome.said or outcome.problem)

    def _done(self, before: Any, after: Any) -> bool:
        done = self.question.done
        return bool(self.case.call(done, before, after) if done else before == after)


def _read_back(pairs: list[Pair]) -> list[Pair]:
    """The pairs as a part file holds them, however each line was cut into key and value."""
    try:
        return [text_line(*pair).partition("\t")[::2] for pair in pairs]
    except InputError as error:
        raise Stopped(Failure("InputError", str(error))) from None


def _run_program(question: PregelQuestion, outcome: Outcome, runner: TrialRunner) -> None:
    case, trial = outcome.case, outcome.trial
    graph = outcome.given = case.data
    outcome.expected = as_pairs(case.call(question.oracle, graph))
    _measure(runner, trial, budgets.program_excess, graph)
    values = case.call(question.values, graph) if question.values else None
    limit = case.call(question.supersteps, graph)
    program = Pregel(_elsewhere, aggregators=question.aggregators)
    crash = Crash("worker", 0, superstep=1) if trial.conditions.retry else None
    workers = trial.conditions.tasks
    try:
        run = program.run(graph, values, case.params, limit, workers, False, runner, crash=crash)
    except FunctionError as error:  # the master could not add up what was contributed
        raise Stopped(Failure(error.kind, f"{error.problem}\n{error.context}")) from None
    outcome.round = len(run.supersteps)
    _compare(outcome, list(run.values.items()))
    if run.stopped_by == "max_steps":
        outcome.still_sending = any(step.sent.total for step in run.supersteps[-2:])
        outcome.fail("endless", f"It had not halted after {limit} supersteps, which is the budget.")
    elif not outcome.problem and trial.budget == "locality" and question.messages:
        most, sent = case.call(question.messages, graph), outcome.meter.moved
        if sent > most:
            said = f"On {len(graph)} vertices it sent {sent:,} messages. The budget is {most:,}."
            outcome.fail("wasteful", said)


def _judge_thrift(thrift: Thrift, outcome: Outcome) -> None:
    meter = outcome.meter
    if meter.largest_group > thrift.limit:
        said = f"After combining, one key or vertex was still sent {meter.largest_group} values."
        outcome.fail("wasteful", f"{said} The budget is {thrift.limit}.")
    elif meter.largest_value > THRIFTY_BYTES:
        said = f"One combined value took {meter.largest_value:,} bytes."
        outcome.fail("wasteful", f"{said} Packing values into a list saves no traffic.")
