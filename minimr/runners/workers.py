"""Running Pregel's workers: with wrapped functions, a record of each superstep, and checkpoints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from minimr.runners.choosing import runner_for
from minimr.runners.crashes import Crash, Crashes, planned, too_late
from minimr.runners.history import History, Observed
from minimr.runners.local import collecting_less_often
from minimr.support.aggregators import pairwise
from minimr.support.blame import ShortErrors, blame
from minimr.support.compute import WrappedCompute
from minimr.support.copies import snapshot
from minimr.support.counters import counting
from minimr.support.errors import Code, InputError, Misuse, NotSettled, need_count
from minimr.support.graphs import Adjacency
from minimr.support.keys import partition
from minimr.support.params import bind, checked_params
from minimr.support.runs import PregelRun
from minimr.support.trace import TRACE_BUDGET, WATCHED, Log, Superstep, Traffic
from minimr.support.vocabulary import GUARD, Function, Groups, Output, Params, Part


@dataclass(frozen=True)
class ComputeAttempt:
    """`compute_task`, ready to be sent to a worker. Its report gains an `Observed`."""

    task: Callable[..., Output]
    program: Any
    params: Params
    broadcast: Any
    workers: int
    watched: frozenset[Any]
    trace_budget: float
    crash: Crash | None

    def __call__(self, number: int, share: Any) -> Output:
        crash_after = self.crash.after if self.crash and self.crash.number == number else None
        log = Log(self.trace_budget)
        compute = WrappedCompute(
            self.program.compute, self.params, number, self.watched, log, crash_after
        )
        compute.note_states(share.vertices, share.active)
        program = replace(_with_combiner(self.program, self.params), compute=compute)
        with counting() as counters:
            try:
                output = self.task(program, share, self.broadcast, self.workers)
            except InputError as error:  # a name that cannot be given to any worker
                where = f"It sent a message there in superstep {self.broadcast.superstep}."
                misuse = Misuse(Code.BAD_KEY, str(error))
                raise blame(misuse, self.program.compute, "compute", where) from error

        sizes = [sum(map(len, mail.messages.values())) for mail in output.sent]
        sent = combined = Traffic(sizes[number], sum(sizes) - sizes[number])
        if compute.outbox and program.combine is not None:
            sent = self._traffic(number, compute.outbox.messages)
        if compute.outbox:
            compute.outbox.clear()
        observed = Observed(
            compute.calls, sent, combined, counters, compute.states, compute.visits, log
        )
        return output._replace(report=(output.report, observed))

    def _traffic(self, number: int, messages: Groups) -> Traffic:
        local = sum(len(messages[to]) for to in messages if partition(to, self.workers) == number)
        return Traffic(local, sum(map(len, messages.values())) - local)


@dataclass(frozen=True)
class ReceiveAttempt:
    """`receive_task`, ready to be sent to a worker. Its report gains the names of new vertices."""

    task: Callable[..., Output]
    program: Any
    params: Params
    watched: frozenset[Any]

    def __call__(self, number: int, share: Any, mail: list[Any]) -> Output:
        # Only a small graph has room in the trace for more.
        known = set(share.vertices) if 0 < len(self.watched) < WATCHED else None
        output = self.task(_with_combiner(self.program, self.params), share, mail)
        new = [] if known is None else [name for name in output.kept.active if name not in known]
        return output._replace(report=(output.report, new[:WATCHED]))


def _with_combiner(program: Any, params: Params) -> Any:
    if program.combine is None:
        return program
    function = bind(pairwise(program.combine), "combine function", ("a", "b"), params)
    return replace(program, combine=function)


class Workers:
    """The workers of one run, as the master in `pregel.py` sees them."""

    def __init__(
        self,
        program: Any,
        *,
        count: int,
        params: Params | None,
        max_steps: int | None,
        trace: bool,
        cluster: Any,
        checkpoint_every: int | None,
        crash: Crashes,
    ) -> None:
        self.program, self.params, self.count = program, checked_params(params), count
        self.max_steps = GUARD if max_steps is None else max_steps
        need_count("workers", count)
        need_count("max_steps", self.max_steps, 0)
        need_count("checkpoint_every", 1 if checkpoint_every is None else checkpoint_every)
        self._limited, self._checkpoint_every = max_steps is not None, checkpoint_every
        self._crashes = planned(crash, {"worker": count})
        self._crash: Crash | None = None  # the one in this superstep
        self._checkpoint: Any = None
        self._observed: list[Observed] = []
        self._history = History(TRACE_BUDGET / count if trace else 0)
        self._runner = runner_for(cluster)
        self._order: list[Any] = []

    @contextmanager
    def at_work(self) -> Iterator[None]:
        with ShortErrors(), collecting_less_often():
            yield

    def note(self, graph: Adjacency) -> Adjacency:
        """Note the order of the vertices, and choose the ones to trace. Returns the graph."""
        self._order = list(graph)
        self._history.choose_watched(graph)
        return graph

    def place(self, state: Any) -> Any:
        """The state, with each share moved to its worker."""
        return state._replace(shares=self._runner.put(state.shares))

    def _run_tasks(self, task: Function, _: Any, *inputs: list[Part], **options: Any) -> Any:
        phase: Function = self._compute if task.__name__ == "compute_task" else self._receive
        return phase(task, *inputs, **options)

    def _compute(
        self, task: Function, shares: list[Part], broadcast: Any, count: int
    ) -> list[Output]:
        history = self._history
        tracing = history.watched, history.budget
        attempt = ComputeAttempt(
            task, self.program, self.params, broadcast, count, *tracing, self._crash
        )
        outputs = self._runner.map(attempt, {n: (share,) for n, share in enumerate(shares)})
        self._observed = [output.report[1] for output in outputs]
        return [output._replace(report=output.report[0]) for output in outputs]

    def _receive(self, task: Function, shares: list[Part], mail: list[list[Part]]) -> list[Output]:
        attempt = ReceiveAttempt(task, self.program, self.params, self._history.watched)
        outputs = self._runner.map(attempt, dict(enumerate(zip(shares, mail, strict=True))))
        if not self._crash:
            self._history.watch([name for output in outputs for name in output.report[1]])
        return [output._replace(report=output.report[0]) for output in outputs]

    def run_with_recovery(self, superstep: Callable[..., Any], state: Any) -> Any:
        """The state after one more superstep, or the last checkpoint if a worker crashes in it."""
        number, every = state.broadcast.superstep, self._checkpoint_every
        saving = number % every == 0 if every else number == 0 and bool(self._crashes)
        if saving:
            self._checkpoint = self._copy_of(state)
        self._crash = next((each for each in self._crashes if each.superstep == number), None)

        after = superstep(
            self.program, state, self._run_tasks, is_last=number + 1 == self.max_steps
        )
        step = self._history.superstep(state.broadcast, after.broadcast.aggregated, self._observed)
        step = replace(step, checkpoint=saving)
        if self._crash:
            self._crashes.remove(self._crash)
            after = self._copy_of(self._checkpoint)
            step = replace(
                step, crashed=self._crash.number, rolled_back_to=after.broadcast.superstep
            )
        self._history.add(step, self._observed)
        return after

    def result(self, state: Any) -> PregelRun:
        history = self._history
        if not state.finished and not self._limited:
            raise NotSettled(_never_halted(history.steps[-1]))
        if self._crashes:
            raise too_late("superstep", self._crashes[0].superstep, state.broadcast.superstep - 1)
        return PregelRun(
            self.program,
            self.count,
            "halted" if state.finished else "max_steps",
            history.standing(),
            history.steps,
            snapshot(state.broadcast.aggregated),
            self._runner,
            state.shares,
            self._order,
        )

    def _copy_of(self, state: Any) -> Any:
        return state._replace(shares=self._runner.copy(state.shares))


def _never_halted(last: Superstep) -> str:
    if last.sent.total:
        cause = f"sent {last.sent.total:,} messages, and a message wakes its vertex: send only news"
    else:
        cause = "sent no messages, so some vertex never calls vertex.vote_to_halt()"
    return (
        f"The program had not halted after {GUARD:,} supersteps, so there is no answer. The last "
        f"one ran {last.active:,} vertices and {cause}. To watch it, or to let it run longer, "
        "pass max_steps=."
    )
