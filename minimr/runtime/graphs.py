"""One shape for every graph that a caller may hand in."""

from collections.abc import Iterable, Mapping
from typing import Any

from minimr.runtime.errors import InputError, brief
from minimr.runtime.values import snapshot

Edges = dict[Any, Any]  # target → weight
Adjacency = dict[Any, Edges]

PARALLEL = (
    "parallel weights"  # the attribute in which a repeated edge of a file has all its weights
)


def adjacency(graph: Any) -> Adjacency:
    """A new {name: {target: weight}}, from a networkx graph or a dict of lists or of dicts.

    Every target is a vertex, a missing weight is 1, and an undirected edge goes both ways. Of
    parallel edges, the lightest counts.

    >>> adjacency({"a": ["b"]})
    {'a': {'b': 1}, 'b': {}}
    """
    if hasattr(graph, "is_multigraph"):
        weight = _lightest if graph.is_multigraph() else _weight
        return {name: {t: weight(e) for t, e in out.items()} for name, out in graph.adjacency()}
    if not isinstance(graph, Mapping):
        raise InputError(
            "A graph is a networkx graph, {name: [targets]} or {name: {target: weight}}, "
            f"not {brief(graph)}. For a file, use read_graph(path)."
        )
    result = {name: as_edges(name, targets) for name, targets in graph.items()}
    missing = [t for edges in result.values() for t in edges if t not in result]
    tuples = [name for name in missing if isinstance(name, tuple)]
    if tuples and not any(isinstance(known, tuple) for known in graph):
        raise InputError(
            f"{brief(tuples[0])} looks like a target and a weight. Write a weighted graph as "
            "{name: {target: weight}}. If it is a vertex, give it an entry of its own."
        )
    return result | {name: {} for name in missing}


def all_weights(graph: Any, source: Any, target: Any) -> list[Any]:
    """The weight of each edge from one vertex of a networkx graph to another."""
    edges = graph[source][target].values() if graph.is_multigraph() else [graph[source][target]]
    return [weight for data in edges for weight in data.get(PARALLEL, [data.get("weight", 1)])]


def starting_values(graph: Adjacency, values: Any) -> dict[Any, Any]:
    """Each vertex's own copy of its value. `values` has them by name, or is one value for all."""
    if not isinstance(values, Mapping):
        return {name: snapshot(values) for name in graph}
    if strangers := [name for name in values if name not in graph]:
        raise InputError(f"values names {brief(strangers)}, which the graph does not have.")
    return {name: snapshot(values.get(name)) for name in graph}


def given_ranks(graph: Any) -> dict[Any, Any]:
    """The ranks in a file of ranks, or a networkx graph's node values if all of them are floats.

    Other values are labels, such as a book's party or the number of a team's conference.
    """
    if not hasattr(graph, "is_multigraph"):
        return {}
    values = {name: value for name, value in graph.nodes(data="value") if value is not None}
    if "format" in graph.graph:
        return values if graph.graph["format"] == "ranks" else {}
    return values if all(isinstance(value, float) for value in values.values()) else {}


def require_known_weights(graph: Any, role: str) -> None:
    """Refuse a graph whose file has an unused column of numbers, which might be its weights."""
    possible = getattr(graph, "graph", {}).get("possible weights")
    if possible and not any("weight" in data for _, _, data in graph.edges(data=True)):
        source, target, first = possible[0]
        which = " or ".join(repr(name) for _, _, name in possible)
        raise InputError(
            f"Are the {role} in {which}? If so, use --columns {source},{target},{first}. To count "
            f"every edge as 1, use --columns {source},{target}. In Python, that is read_graph's "
            f"columns={(source, target, first)}."
        )


def as_edges(name: Any, targets: Any) -> Edges:
    """A new {target: weight}, from one of those or from a list of targets."""
    if isinstance(targets, Mapping):
        return dict(snapshot(targets) if type(targets) is dict else targets)
    if isinstance(targets, Iterable) and not isinstance(targets, str | bytes):
        try:
            return dict.fromkeys(targets, 1)
        except TypeError:
            pass
    raise InputError(
        f"The edges of {brief(name)} must be a list of names or a dict of weights, "
        f"not {brief(targets)}."
    )


def _weight(data: Mapping[str, Any]) -> Any:
    return snapshot(data.get("weight", 1))


def _lightest(parallel: Mapping[Any, Mapping[str, Any]]) -> Any:
    return min(map(_weight, parallel.values()))
