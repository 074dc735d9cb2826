"""A trial of a vertex program: `Pregel.run`, with its workers' tasks sent to the sandboxes."""

import pickle
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from autograder.questions import PregelQuestion, answer_of, as_pairs
from autograder.sandbox import codec
from autograder.sandbox.programs import Compute, ComputeDone, FinalValues, Receive, RunProgram
from autograder.sandbox.protocol import GARBLED, describe
from autograder.trials.budgets import program_excess
from autograder.trials.cluster import Stopped
from autograder.trials.outcome import Outcome, Turn
from minimr import Crash, FunctionError, Pregel
from minimr.pregel import Broadcast, Computed, Share, Vertex
from minimr.runtime.aggregators import Aggregator
from minimr.runtime.runners import LocalRunner
from minimr.runtime.trace import Traffic
from minimr.runtime.vocabulary import Output
from minimr.runtime.workers import ComputeAttempt, Observed

MOST_SUPERSTEPS = 1_000  # unless the question has a limit of its own
RUNAWAY = 5_000  # messages in a late superstep, which then only multiply


class _OverBudget(Exception):
    """Ends a run that would only go on sending more."""


def _patience(outcome: Outcome) -> int:
    """The supersteps after which to give up. Once a program has never halted, few are worth it."""
    tester = outcome.tester
    return max(_enough(outcome), 2 * tester.longest_run) if tester.was_endless else MOST_SUPERSTEPS


def _enough(outcome: Outcome) -> int:
    return 2 * len(outcome.case.data) + 10


def run_program(question: PregelQuestion, outcome: Outcome) -> None:
    case, now = outcome.case, outcome.trial.conditions
    graph = outcome.given = case.data
    if question.oracle:
        work_out = partial(answer_of, question.oracle, case, graph)
        outcome.expected = as_pairs(case.once("answer", work_out))
    values = case.call(question.values, graph) if question.values else None
    limit = case.call(question.supersteps, graph) if question.supersteps else _patience(outcome)
    if outcome.trial.in_one_go:
        return _run_in_one_go(outcome, values, limit)
    program = Pregel(None, aggregators=question.aggregators)
    crash = Crash("worker", 0) if now.retry and graph and limit else None
    runner = _ProgramRunner(outcome, program.aggregators)
    trace = outcome.trial.explain
    try:
        run = program.run(graph, values, case.params, limit, now.tasks, trace, runner, crash=crash)
    except FunctionError as error:  # the master could not add up what was contributed
        raise Stopped(describe(error)) from None
    except _OverBudget:
        return
    outcome.round = len(run.supersteps)
    outcome.judge(list(run.values.items()))
    if run.stopped_by != "max_steps":
        outcome.tester.longest_run = max(outcome.tester.longest_run, outcome.round)
    elif now.until:
        outcome.still_sending = any(step.sent.total for step in run.supersteps[-2:])
        over_budget = f"It had not halted after {limit} supersteps, which is the budget."
        outcome.fail("endless", over_budget if question.supersteps else "It never halts.")
    outcome.tester.was_endless |= run.stopped_by == "max_steps"


def _run_in_one_go(outcome: Outcome, values: Any, limit: int) -> None:
    case, orders = outcome.case, outcome.trial.orders(outcome.question.roles)
    limit = min(limit, max(2 * _enough(outcome), 2 * outcome.tester.longest_run))
    request = RunProgram(case.data, values, case.params, limit, orders)
    final, outcome.round, halted = outcome.tester.cluster.ask(request)
    outcome.judge(list(final.items()))
    if not halted and outcome.trial.conditions.until:
        outcome.fail("endless", "It never halts.")


class _ProgramRunner(LocalRunner):
    """Its parts are serialised, so that copying them costs nothing."""

    def __init__(self, outcome: Outcome, aggregators: Mapping[str, Aggregator]) -> None:
        self.outcome, self.meter, self.aggregators = outcome, outcome.meter, aggregators
        self.cluster = outcome.tester.cluster
        self.orders = outcome.trial.orders(outcome.question.roles)
        self.machines = outcome.trial.machines

    def put(self, pieces: list[Any]) -> list[Any]:
        shares = [pickle.dumps(share) for share in pieces]
        self.meter.state.append(sum(map(len, shares)))
        return shares

    def fetch(self, parts: list[Any]) -> list[Share]:
        found = self.cluster.share_out(dict(enumerate(parts)), FinalValues, self.machines)
        return [
            Share({name: Vertex(name, value) for name, value in own.items()}, [], {})
            for own in found
        ]

    def map(self, task: Any, inputs: dict[int, tuple[Any, ...]]) -> list[Output]:
        attempt = replace(task, program=None)
        if isinstance(task, ComputeAttempt):
            return self._compute(attempt, inputs)
        received = self.cluster.share_out(
            inputs, lambda own: Receive(attempt, self.orders, own), self.machines
        )
        return [Output(share, (), (report, [])) for share, report in received]

    def _compute(self, attempt: ComputeAttempt, inputs: dict[int, Any]) -> list[Output]:
        results = self.cluster.share_out(
            inputs,
            lambda own: Compute(attempt, list(self.aggregators), self.orders, own),
            self.machines,
        )
        if any(len(done.mail) != attempt.workers for done in results):
            raise Stopped(GARBLED)
        for done in results:
            self._add_up(done.contributed)
        if attempt.crash is None:
            self._note_turns(results, attempt.broadcast)
            self._note(results)
        outputs = []
        for done in results:
            sent = Traffic(sum(count for _, count in done.messages))
            report = Computed(done.busy, done.contributed), Observed(0, sent, sent)
            outputs.append(Output(done.share, done.mail, report))
        return outputs

    def _add_up(self, contributed: dict[str, Any]) -> None:
        """Put one worker's own totals in the place of its lists of contributions."""
        for name in contributed.keys() & self.aggregators.keys():
            contributed[name] = self.aggregators[name].total(name, contributed[name])

    def _note_turns(self, results: list[ComputeDone], began: Broadcast) -> None:
        for done in results:
            for visit in done.visits:
                edges = done.vertices.get(visit.id, visit.after).edges
                self.meter.turns.append(Turn(began.superstep, visit, edges, began.aggregated))

    def _note(self, results: list[ComputeDone]) -> None:
        meter, groups = self.meter, Counter[str]()
        for done in results:
            groups.update(dict(done.messages))
            meter.largest_value = max(meter.largest_value, done.largest)
            contributed = len(codec.encode(done.contributed))
            meter.largest_total = max(meter.largest_total, contributed)
        meter.count(groups)
        meter.state.append(sum(len(done.share) for done in results))
        is_judged = self.outcome.trial.budget == "locality"
        if is_judged and (excess := program_excess(meter, self.outcome.case.data)):
            self.outcome.fail(*excess)
            raise _OverBudget
        if len(meter.state) > _enough(self.outcome) and groups.total() > RUNAWAY and not is_judged:
            self.outcome.tester.was_endless = self.outcome.still_sending = True
            self.outcome.fail("endless", "It never halts, and sends more and more.")
            raise _OverBudget
