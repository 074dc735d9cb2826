"""Shortest paths from one source, by Bellman and Ford's method: pass on every improvement.

What travels is a route: (distance, hops, the vertex that it last came through).
"""

import math
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from numbers import Real
from typing import Any

from minimr.algorithms.common import Answer, Progress, need_engine, reporting
from minimr.mapreduce import Job
from minimr.pregel import Pregel, Vertex
from minimr.runtime.counters import increment
from minimr.runtime.errors import InputError, brief
from minimr.runtime.graphs import Adjacency, Edges, adjacency, require_known_weights
from minimr.runtime.keys import sort_key
from minimr.runtime.results import PregelRun, Runs
from minimr.runtime.vocabulary import Pair

Route = tuple[float, int, Any]
NO_ROUTE: Route = (math.inf, 0, None)
START: Route = (0.0, 0, None)
_ROUTE = "(distance, hops, the vertex before)"
Rounding = dict[Any, float] | None  # by vertex; see `_rounding`


def better(a: Route, b: Route) -> Route:
    """The shorter route. Ties go by hops and then by name, so that every run agrees."""
    if a[:2] == b[:2]:
        return a if sort_key(a[2]) <= sort_key(b[2]) else b
    return a if a[:2] < b[:2] else b


def is_a_gain(new: Route, old: Route, rounding: float | None) -> bool:
    """Whether the new route is shorter, by more than any `rounding`."""
    if rounding and math.isclose(new[0], old[0], rel_tol=1e-13, abs_tol=rounding):
        return False
    return new[0] < old[0]


# MapReduce. A record is (vertex, (route, whether it has just improved, edges)).


def mapper(name: Any, node: tuple[Route, bool, Edges]) -> Iterator[Pair]:
    (distance, hops, _), improved, edges = node
    yield name, node
    if improved:
        for target, weight in edges.items():
            yield target, (distance + weight, hops + 1, name)


def combiner(name: Any, values: Iterable[Any]) -> Iterator[Pair]:
    best = NO_ROUTE
    for value in values:
        if isinstance(value[0], tuple):
            yield name, value
        else:
            best = better(best, value)
    if best is not NO_ROUTE:
        yield name, best


def reducer(name: Any, values: Iterable[Any], *, rounding: Rounding = None) -> Iterator[Pair]:
    best = NO_ROUTE
    for value in values:
        if isinstance(value[0], tuple):
            route, _, edges = value
        else:
            best = better(best, value)
    if improved := is_a_gain(best, route, (rounding or {}).get(name)):
        increment("improved")
    yield name, (best if improved else route, improved, edges)


# Pregel. A vertex's value is its best route so far.


def compute(
    vertex: Vertex, messages: list[Route], *, source: Any, rounding: Rounding = None
) -> None:
    best = START if vertex.superstep == 0 and vertex.id == source else NO_ROUTE
    for route in messages:
        best = better(best, route)
    if is_a_gain(best, vertex.value, (rounding or {}).get(vertex.id)):
        distance, hops, _ = vertex.value = best
        for target, weight in vertex.edges.items():
            vertex.send(target, (distance + weight, hops + 1, vertex.id))
    vertex.vote_to_halt()


class Paths(Answer):
    """Each vertex's distance from the source, `inf` if it cannot be reached."""

    def __init__(self, names: Iterable[Any], routes: dict[Any, Route], run: Runs | PregelRun):
        super().__init__(names, {name: route[0] for name, route in routes.items()}, run)
        self._routes = routes

    def path(self, target: Any) -> list[Any] | None:
        """The vertices of a shortest path, from the source to `target`; None if there is none."""
        if self[target] == math.inf:
            return None
        backwards = [target]
        while (route := self._routes[backwards[-1]])[1] > 0:
            backwards.append(route[2])
            if len(backwards) > len(self):
                raise InputError(_negative_cycle(f"the way to {target!r}"))
        return backwards[::-1]


def shortest_paths(
    graph: Any,
    source: Any,
    engine: str = "pregel",
    *,
    combine: bool = False,
    progress: Progress = None,
    **options: Any,
) -> Paths:
    """The distances and paths from `source`. Weights may be negative, but a cycle may not.

    >>> paths = shortest_paths({"s": {"a": 5, "b": 1}, "b": {"a": 2}}, "s")
    >>> paths["a"], paths.path("a")
    (3.0, ['s', 'b', 'a'])
    """
    need_engine(engine, options)
    require_known_weights(graph, "distances")
    edges = adjacency(graph)
    _check(edges, source)
    has_negatives = any(weight < 0 for out in edges.values() for weight in out.values())
    rounding = _rounding(edges, source) if has_negatives else {}
    rounds = len(edges)  # a path has fewer hops than the graph has vertices
    given = {"source": source, "rounding": rounding}
    if engine == "pregel":
        program = Pregel(compute, better if combine else None)
        run = program.run(edges, NO_ROUTE, given, rounds + 1, progress=progress, **options)
        run.legend = f"A value or a message is a route: {_ROUTE}."
        return Paths(edges, run.values, run)
    pairs = [(v, (START if v == source else NO_ROUTE, v == source, edges[v])) for v in edges]
    until = reporting(progress, lambda run: run.counters["improved"] == 0)
    job = Job(mapper, reducer, combiner if combine else None)
    runs = job.iterate(pairs, rounds, until, given, **options)
    runs.legend = f"A route is {_ROUTE}. A vertex has (its route, whether that is new, its edges)."
    return Paths(edges, {name: node[0] for name, node in runs.output}, runs)


def _rounding(edges: Adjacency, source: Any) -> dict[Any, float]:
    """For each vertex that shares a cycle with a negative edge, the gain that may be rounding.

    In floats, 0.3 - 0.1 - 0.2 is just below 0, and a lap of that cycle must not count as a gain.
    A cycle that is really negative is refused here, since a run would be slow to find it.
    """
    import networkx

    graph = networkx.DiGraph({name: list(out) for name, out in edges.items()})
    reached = graph.subgraph(networkx.descendants(graph, source) | {source}).copy()
    rounding: dict[Any, float] = {}
    for names in networkx.strongly_connected_components(reached):
        inner = [(u, v, edges[u][v]) for u in names for v in edges[u] if v in names]
        if (lightest := min((weight for *_, weight in inner), default=0)) < 0:
            error = -1e-14 * float(lightest)
            part = networkx.DiGraph()
            part.add_weighted_edges_from((u, v, weight + error) for u, v, weight in inner)
            if networkx.negative_edge_cycle(part):
                raise InputError(_negative_cycle(f"the paths from {source!r}"))
            rounding |= dict.fromkeys(names, error * len(names))
    return rounding


def _negative_cycle(where: str) -> str:
    return f"There is a negative cycle on {where}: every lap is shorter, so no path is shortest."


def _check(edges: Adjacency, source: Any) -> None:
    if source not in edges:
        names = {str(name).casefold(): name for name in edges}
        close = get_close_matches(str(source).casefold(), names, 1)
        hint = f"did you mean {names[close[0]]!r}?" if close else f"it has {brief(list(edges))}."
        raise InputError(f"The source {source!r} is not in the graph; {hint}")
    for name, out in edges.items():
        for target, weight in out.items():
            if not isinstance(weight, Real) or not float(weight) > -math.inf:
                raise InputError(
                    f"The edge from {name!r} to {target!r} has the weight {brief(weight)}, "
                    "which is not a number that can be added up."
                )
