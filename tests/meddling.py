"""Seeded functions that change all that they emit and receive, and their right answers."""

import pickle
from collections import deque
from random import Random
from types import SimpleNamespace

from autograder import inputs

SHAPES = [
    lambda core: core,
    lambda core: ("tag", core),
    lambda core: ("tag", 1, (core,)),
    lambda core: [[core], "text"],
    lambda core: {"inner": core, "more": {1, 2}},
    lambda core: SimpleNamespace(inner=core),
    lambda core: deque([core]),
]


def wrapped(seed, core):
    for shape in Random(seed).choices(SHAPES, k=1 + seed % 3):
        core = shape(core)
    return core


def spoil(value):
    """Change the value at every depth."""
    inside = vars(value) if isinstance(value, SimpleNamespace) else value
    for item in inside.values() if isinstance(inside, dict) else inside:
        if not isinstance(item, str | int):
            spoil(item)
    if isinstance(inside, list | deque):
        inside.append("spoilt")
    elif isinstance(inside, dict):
        inside["spoilt"] = 1
    elif isinstance(inside, set):
        inside.add(len(inside) + 1)


def read_and_spoil(values):
    seen = []
    for value in values:
        seen.append(repr(value))
        spoil(value)
    return sorted(seen)


def graph_for(seed, size=7):
    return inputs.graph(Random(seed), size)


def mapper(page, links, *, seed):
    targets, value = list(links), wrapped(seed, links)
    for target in targets:
        yield target, value
        spoil(value)


def reducer(page, values):
    result = read_and_spoil(values)
    yield page, result
    result.clear()


def compute(vertex, messages, *, seed):
    if vertex.superstep == 0:
        value, names = wrapped(seed, list(vertex.edges)), {vertex.id}
        for target in vertex.edges:
            vertex.send(target, value)
            spoil(value)
        vertex.aggregate("first", names if vertex.id < "h" else set())
        names.add("spoilt")
    else:
        vertex.value = read_and_spoil(messages), sorted(vertex.aggregated["first"])
        vertex.aggregated["first"].add("spoilt")
        vertex.vote_to_halt()


AGGREGATORS = {"first": set.union}


def job_answer(graph, seed):
    """Hadoop's answer: every pair is serialised as it is emitted."""
    groups = {}
    for page, links in pickle.loads(pickle.dumps(graph)).items():
        for key, value in mapper(page, links, seed=seed):
            groups.setdefault(key, []).append(pickle.dumps(value))
    return {key: read_and_spoil(map(pickle.loads, sent)) for key, sent in groups.items()}


def program_answer(graph, seed):
    inboxes, first = job_answer(graph, seed), sorted(name for name in graph if name < "h")
    return {name: (inboxes.get(name, []), first) for name in graph}
