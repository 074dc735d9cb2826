"""The record of a Pregel run, put together from what each worker observed."""

import heapq
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

from minimr.support.counters import added_up
from minimr.support.graphs import Adjacency
from minimr.support.trace import HISTORY, WATCHED, Log, Superstep, Traffic, VertexState, Visit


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
