"""Connected components: every vertex takes the smallest name that it hears of, and passes it on.

Edges count in both directions, so on a directed graph these are the weak components.

Passed along edges alone, a name moves one hop a round, and a long chain changes all of its labels
again and again. So a vertex also asks the vertex that its label names what that one has heard, and
tells the vertex of its old label about the new. On a chain, a round nearly doubles the reach.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

from minimr.algorithms.common import Answer, Progress, need_engine, reporting
from minimr.mapreduce import Job
from minimr.pregel import Pregel, Vertex
from minimr.runtime.counters import increment
from minimr.runtime.graphs import adjacency
from minimr.runtime.keys import sort_key
from minimr.runtime.vocabulary import Pair


def smaller(*names: Any) -> Any:
    return min(names, key=sort_key)  # names may be of several types


Offer = tuple[Any, tuple[Any, ...]]  # a label, and the vertices that ask for one in return
_OFFER = "(a label, the vertices that ask for one in return)"


def merged(a: Offer, b: Offer) -> Offer:
    return smaller(a[0], b[0]), a[1] + b[1]


# MapReduce. A record is (vertex, (label, neighbours, others who are to be told the label)).


def mapper(name: Any, node: tuple[Any, list[Any], list[Any]]) -> Iterator[Pair]:
    label, neighbours, others = node
    yield name, ("node", (label, neighbours))
    for listener in [*neighbours, *others]:
        yield listener, ("offer", (label, ()))
    if label != name:
        yield label, ("offer", (label, (name,)))


def combiner(name: Any, values: Iterable[Pair]) -> Iterator[Pair]:
    offers = []
    for tag, value in values:
        if tag == "offer":
            offers.append(value)
        else:
            yield name, (tag, value)
    if offers:
        yield name, ("offer", reduce(merged, offers))


def reducer(name: Any, values: Iterable[Pair]) -> Iterator[Pair]:
    labels, askers = [], []
    for tag, value in values:
        if tag == "node":
            old, neighbours = value
        else:
            labels.append(value[0])
            askers += value[1]
    label = smaller(old, *labels)
    others = askers if label != name else []  # otherwise they know this label already
    if label != old:
        increment("changed")
        others.append(old)
    yield name, (label, neighbours, others)


# Pregel. A vertex's value is its label.


def compute(vertex: Vertex, messages: list[Offer]) -> None:
    old = vertex.value
    vertex.value = label = smaller(old, *(offered for offered, _ in messages))
    listeners: list[Any] = []
    if vertex.superstep == 0 or label != old:
        listeners += vertex.edges
    if label != old:
        listeners += [old] if old != vertex.id else []
        vertex.send(label, (label, (vertex.id,)))
    if label != vertex.id:
        listeners += [asker for _, askers in messages for asker in askers]
    for listener in listeners:
        vertex.send(listener, (label, ()))
    vertex.vote_to_halt()


def components(
    graph: Any,
    engine: str = "pregel",
    *,
    combine: bool = False,
    progress: Progress = None,
    **options: Any,
) -> Answer:
    """For each vertex, the smallest name in its component.

    >>> components({"b": ["a"], "c": ["b"], "x": []})
    {'b': 'a', 'c': 'a', 'x': 'x', 'a': 'a'}
    """
    need_engine(engine, options)
    edges = adjacency(graph)
    for name, target in [(u, v) for u in edges for v in edges[u]]:
        edges[target].setdefault(name, 1)
    rounds = len(edges) + 3  # a label moves at least one hop a round
    if engine == "pregel":
        program = Pregel(compute, merged if combine else None)
        labels = {name: name for name in edges}
        run = program.run(edges, labels, max_steps=rounds, progress=progress, **options)
        run.legend = f"A value is a label. A message is {_OFFER}."
        return Answer(edges, run.values, run)
    pairs: list[Pair] = [(name, (name, list(edges[name]), [])) for name in edges]
    until = reporting(progress, lambda run: run.counters["changed"] == 0)
    job = Job(mapper, reducer, combiner if combine else None)
    runs = job.iterate(pairs, rounds, until, **options)
    runs.legend = f"A vertex has (label, neighbours, others to tell). An offer is {_OFFER}."
    return Answer(edges, {name: label for name, (label, *_) in runs.output}, runs)
