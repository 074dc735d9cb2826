"""Running Pregel's workers: with wrapped functions, a record of each superstep, and checkpoints."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

from minimr.runtime.aggregators import pairwise
from minimr.runtime.compute import WrappedCompute
from minimr.runtime.counters import added_up, counting
from minimr.runtime.errors import (
    Code,
    InputError,
    Misuse,
    NotSettled,
    ShortErrors,
    blame,
    need_count,
    outdated,
)
from minimr.runtime.graphs import Adjacency
from minimr.runtime.keys import partition
from minimr.runtime.params import bind, checked_params
from minimr.runtime.results import PregelRun
from minimr.runtime.runners import (
    Crash,
    Crashes,
    collecting_less_often,
    planned,
    runner_for,
    too_late,
)
from minimr.runtime.trace import (
    HISTORY,
    TRACE_BUDGET,
    WATCHED,
    Log,
    Superstep,
    Traffic,
    VertexState,
    Visit,
)
from minimr.runtime.values import snapshot
from minimr.runtime.vocabulary import GUARD, Function, Groups, Output, Params, Part


@dataclass(frozen=True)
class Observed:
    """One worker's superstep. `sent` is its traffic before combining, and `combined` after."""

    active: int
    sent: Traffic
    combined: Traffic
    counters: dict[str, Any] = field(default_factory=dict)
    vertices: dict[Any, VertexState] = field(default_factory=dict)
    visits: list[Visit] = field(default_factory=list)
    log: Log = field(default_factory=lambda: Log(0))


class History:
    """Every superstep as it was run. Past the trace's bound, only the latest keeps its detail."""

    def __init__(self, budget: float) -> None:
        self.budget = budget  # for each worker in each superstep
        self.watched: frozenset[Any] = frozenset()
        self.steps: list[Superstep] = []
        self._size = 0.0

    def choose_watched(self, graph: Adjacency) -> None:
        """Trace the best-linked vertices. The first is always one, as so often it is the source."""
        if self.budget:
            links_in = Counter(chain.from_iterable(graph.values()))
            links_in.update(dict.fromkeys(islice(graph, 1), 2 * len(graph)))
            self.watch(heapq.nlargest(WATCHED, graph, key=lambda v: links_in[v] + len(graph[v])))

    def watch(self, names: list[Any]) -> None:
        """Trace these too, as far as there is room."""
        self.watched = self.watched.union(names[: WATCHED - len(self.watched)])

    def superstep(self, began: Any, totals: dict[str, Any], workers: list[Observed]) -> Superstep:
        step = Superstep(
            began.superstep,
            began.num_vertices,
            sum(worker.active for worker in workers),
            _in_all([worker.sent for worker in workers]),
            _in_all([worker.combined for worker in workers]),
            totals,
            added_up(worker.counters for worker in workers),
        )
        if not self.budget:
            return step
        vertices = {name: state for worker in workers for name, state in worker.vertices.items()}
        visits = [visit for worker in workers for visit in worker.visits]
        complete = len(vertices) == step.num_vertices and all(w.log.complete for w in workers)
        return replace(step, vertices=vertices, visits=visits, complete=complete)

    def add(self, step: Superstep, workers: list[Observed]) -> None:
        if self.steps and self._size > HISTORY:
            self.steps[-1] = replace(self.steps[-1], vertices=None, visits=None, complete=False)
        self._size += sum(worker.log.size for worker in workers)
        self.steps.append(step)

    def standing(self) -> list[Superstep]:
        """The supersteps that no crash undid."""
        return list({step.number: step for step in self.steps if step.crashed is None}.values())


def _in_all(each: list[Traffic]) -> Traffic:
    return Traffic(sum(one.local for one in each), sum(one.remote for one in each))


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
        if warning := outdated(program.compute, program.combine):
            print(f"{warning} Run the cell that makes the Pregel again.")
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
