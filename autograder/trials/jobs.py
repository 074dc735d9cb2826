"""A trial of a MapReduce answer: round after round, each set beside the oracle's."""

import pickle
import zlib
from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

from autograder.chains import run_chain
from autograder.questions import AuthorError, MapReduceQuestion, answer_of, as_pairs
from autograder.sandbox import codec
from autograder.sandbox.jobs import AskStopRule, Done, Link, RunRound, RunTasks, Verdict
from autograder.sandbox.protocol import GARBLED, Failure
from autograder.trials.cluster import Stopped
from autograder.trials.outcome import Outcome, Round, Shuffle
from autograder.trials.outputs import differing
from minimr import Crash, InputError, Job
from minimr.mapreduce import flatten, iterate, run_round, split
from minimr.runtime.counters import BUILT_IN, Counters, added_up
from minimr.runtime.driver import Tasks
from minimr.runtime.files import as_lines, text_line
from minimr.runtime.runners import LocalRunner
from minimr.runtime.trace import Task
from minimr.runtime.vocabulary import Output, Pair

SPARE_ITERATIONS = 2  # a stop rule may notice this late that the job is done
MOST_ITERATIONS = 200


class _Ended(NamedTuple):
    """One round: the oracle's state before it, the student's counters, and any verdict so far."""

    before: Any
    counters: Counters
    verdict: Verdict | None


class Rounds:
    """`state` is what the oracle hands from round to round: the records, or one param."""

    def __init__(self, question: MapReduceQuestion, outcome: Outcome) -> None:
        self.question, self.outcome, self.case = question, outcome, outcome.case
        self.start = question.start(self.case)
        self.state = self.start
        if question.output_as:
            if question.output_as not in self.case.params:
                raise AuthorError(f"{question.title}: each Case needs {question.output_as}=.")
            self.state = self.case.params[question.output_as]
        self.done_at: int | None = None
        self.orders = outcome.trial.orders(question.roles)
        self.asks_the_rule = "until" in question.functions and outcome.trial.conditions.until

    def run(self) -> None:
        question = self.question
        limit = question.iterations or (MOST_ITERATIONS if question.iterated else 1)
        for _ in iterate(self._next_round, None, limit, self._is_over):
            pass

    def _next_round(self, previous: _Ended | None) -> _Ended:
        question, outcome, before = self.question, self.outcome, self.state
        records = as_pairs(self.start)
        if previous and not question.output_as:
            # The student's own output goes on, unless its form is being excused.
            records = outcome.got if outcome.trial.conditions.exact else outcome.expected
        outcome.round += 1
        self._expect(previous.counters if previous else None)
        output, counters, verdict = self._round(as_lines(records) if question.lines else records)
        outcome.judge(_read_back(output) if question.lines else output)
        return _Ended(before, counters, verdict)

    def _is_over(self, ended: _Ended) -> bool:
        return bool(self.outcome.problem) or not self.question.iterated or self._stops(*ended)

    def _round(self, records: list[Pair]) -> tuple[list[Pair], Counters, Verdict | None]:
        outcome = self.outcome
        outcome.params = pickle.loads(pickle.dumps(outcome.params))  # so `is` cannot pass for `==`
        if not outcome.trial.in_one_go:
            return *run_task_by_task(outcome, records), None
        shows_output = bool(self.question.output_as)
        request = RunRound(records, outcome.params, self.orders, self.asks_the_rule, shows_output)
        output, counters, verdict = outcome.tester.cluster.ask(request)
        return output, added_up([counters]), verdict if self.asks_the_rule else None

    def _expect(self, counters: Counters | None) -> None:
        """Work out this round's params, and what should come out of it."""
        question, outcome = self.question, self.outcome
        if question.output_as:
            self.case = self.case.but(**{question.output_as: self.state})
        outcome.given = self.start if question.output_as else self.state
        outcome.params = self.case.params
        if question.driver:
            outcome.params = self.case.params | self._from_the_driver(question.driver, counters)
        if question.oracle:
            self.state = self._after(self.state)
            outcome.expected = as_pairs(self.state)

    def _after(self, state: Any) -> Any:
        question = self.question
        assert question.oracle
        if question.output_as:
            case = self.case.but(**{question.output_as: state})
            return dict(answer_of(question.oracle, case, self.start))
        return answer_of(question.oracle, self.case, state)

    def _from_the_driver(self, driver: Any, counters: Counters | None) -> dict[str, Any]:
        try:
            return dict(self.case.call(driver, self.outcome.given, counters))
        except AuthorError as error:
            if counters is None:
                raise
            text = f"The driver could not use your counters, {own_counters(counters)}.\n{error}"
            raise Stopped(Failure("counters", text)) from None

    def _stops(self, before: Any, counters: Counters, verdict: Verdict | None) -> bool:
        """Note the round, and judge the stop rule if there is one."""
        question, outcome = self.question, self.outcome
        has_a_rule = "until" in question.functions
        if has_a_rule and self.done_at is None and self._done(before):
            self.done_at = outcome.round
        if self.asks_the_rule:
            output = outcome.got if question.output_as else None
            request = AskStopRule(dict(counters), outcome.params, self.orders, output)
            verdict = verdict or outcome.tester.cluster.ask(request)
            self._judge_the_rule(verdict)
        changed = (
            0
            if outcome.trial.in_one_go
            else len(differing(as_pairs(before), outcome.expected, None))
        )
        outcome.rounds.append(Round(changed, own_counters(counters), verdict))
        if verdict is None:
            return self.done_at is not None
        return bool(verdict.stop or outcome.problem)

    def _judge_the_rule(self, verdict: Verdict) -> None:
        """Fail a rule that stops at the wrong time.

        A question's own `done` has to be met exactly. Without one, the job is done when nothing
        changes, and a rule may foresee that, or notice it a little late.
        """
        question, outcome = self.question, self.outcome
        spare = 0 if question.done else SPARE_ITERATIONS
        if verdict.stop and self.done_at is None:
            following = self._after(self.state)
            if question.done or following != self.state:
                outcome.expected = as_pairs(following)
                outcome.keys = differing(outcome.expected, outcome.got, question.tidy)
                early = f"Your rule stops too early, after iteration {outcome.round}."
                outcome.fail("early", early)
        elif not verdict.stop and self.done_at and outcome.round >= self.done_at + spare:
            outcome.fail("late", f"Your rule should stop the job after iteration {self.done_at}.")

    def _done(self, before: Any) -> bool:
        done = self.question.done
        return bool(self.case.call(done, before, self.state) if done else before == self.state)


def _read_back(pairs: list[Pair]) -> list[Pair]:
    """The pairs as a part file holds them, however each line was cut into key and value."""
    try:
        return [text_line(*pair).partition("\t")[::2] for pair in pairs]
    except InputError as error:
        raise Stopped(Failure("InputError", str(error))) from None


# One round of a student's jobs: `mapreduce.run_round`, with its tasks sent to the sandboxes.

_IN_THE_SANDBOX = "a function that only the sandboxes have"


def run_task_by_task(outcome: Outcome, records: list[Pair]) -> tuple[list[Pair], Counters]:
    """The last job's output, and the counters of all the jobs."""
    shapes, now, meter = outcome.tester.shape.jobs, outcome.trial.conditions, outcome.meter
    meter.mapped, meter.reduced = [], []
    counters = []

    def run_job(place: int, reading: list[Any], side: list[Any] | None) -> list[Any]:
        if side is not None:
            meter.side_share = max(meter.side_share, _share(side, records))
        job = Job(_IN_THE_SANDBOX, _IN_THE_SANDBOX if shapes[place].reduces else None)
        runner = _JobRunner(outcome, Link(place, place == len(shapes) - 1, side))
        crashes = [Crash("map", 0), Crash("reduce", 0)] if now.retry else []
        tasks = Tasks(runner, outcome.params, 0, crashes)
        parts = run_round(job, split(reading, now.tasks), now.reducers, tasks.run)
        counters.append(tasks.counters())
        return list(flatten(parts))

    output = run_chain(records, [shape.asks_for for shape in shapes], outcome.params, run_job)
    total = added_up(counters)
    meter.largest_total = max(meter.largest_total, len(codec.encode(own_counters(total))))
    return output, total


def own_counters(counters: Counters) -> dict[Any, float]:
    return {name: count for name, count in counters.items() if name not in BUILT_IN}


def _share(side: list[bytes], records: list[Pair]) -> float:
    """How much the side data holds beside the input. Compressing both makes that fair."""
    values = b"".join(pickle.dumps(value) for _, value in records)
    return len(zlib.compress(b"".join(side))) / len(zlib.compress(values))


class _JobRunner(LocalRunner):
    """Its parts are sealed, or are the input, so that copying them costs nothing."""

    def __init__(self, outcome: Outcome, link: Link) -> None:
        self.outcome, self.link, self.meter = outcome, link, outcome.meter
        self.orders = outcome.trial.orders(outcome.question.roles)
        self.shape = outcome.tester.shape.jobs[link.number]
        self.meter.mapped.append([])
        self.meter.reduced.append([])

    def copy(self, parts: list[Any]) -> list[Any]:
        return parts

    def map(self, task: Any, inputs: dict[int, tuple[Any, ...]]) -> list[Output]:
        attempt, crashed = replace(task, job=None), task.crash_after is not None
        given = {number: part for number, (part,) in inputs.items()}
        results = self.outcome.tester.cluster.share_out(
            given,
            lambda own: RunTasks(attempt, self.link, self.orders, own),
            self.outcome.trial.machines,
        )
        if not crashed and task.phase == "map":
            self._note_mapped(results, list(given.values()))
        elif not crashed:
            self._note_reduced(results)
        return [
            Output(
                done.pairs if self.link.is_last else done.sealed,
                [bucket.sealed for bucket in done.buckets],
                Task(task.phase, number, done.counters, {}, crashed),
            )
            for number, done in zip(inputs, results, strict=True)
        ]

    def _note_mapped(self, results: list[Done], splits: list[Any]) -> None:
        reducers = self.outcome.trial.conditions.reducers if self.shape.reduces else 0
        if any(len(done.buckets) != reducers for done in results):
            raise Stopped(GARBLED)
        groups = Counter[str]()
        for done in results:
            self.meter.mapped[-1] += done.calls
            for sent in flatten(bucket.sent for bucket in done.buckets):
                groups[sent.label] += sent.values
                self.meter.largest_value = max(self.meter.largest_value, sent.largest)
        self.meter.count(groups)
        if self.orders.weigh:
            self.meter.shuffles.append(self._weighed(results, len(pickle.dumps(splits))))

    def _weighed(self, results: list[Done], input_size: int) -> Shuffle:
        shuffle = Shuffle(self.shape.steers, self.link.is_last, input_size)
        for done in results:
            shuffle.senders += done.senders
            for number, bucket in enumerate(done.buckets):
                shuffle.tasks[number].size += len(bucket.sealed)
                shuffle.tasks[number].heard += bucket.heard
                for sent in bucket.sent:
                    shuffle.keys[sent.label].size += sent.size
                    shuffle.keys[sent.label].heard += sent.heard
        return shuffle

    def _note_reduced(self, results: list[Done]) -> None:
        for number, done in enumerate(results):
            self.meter.reduced[-1] += done.calls
            self.meter.most_kept = max(self.meter.most_kept, done.kept)
            if self.orders.weigh:
                shuffle = self.meter.shuffles[-1]
                shuffle.tasks[number].made = sum(done.made.values())
                for name in done.made.keys() & shuffle.keys.keys():
                    shuffle.keys[name].made = done.made[name]
