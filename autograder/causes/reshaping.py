"""Ways to change an input. Each takes a case, and gives one with some feature taken out."""

import re
from collections.abc import Callable
from itertools import product
from math import isfinite
from string import ascii_lowercase, punctuation
from typing import Any

from autograder.causes.shrinking import without
from autograder.questions import Case

Reshape = Callable[[Case], Case]
Graph = dict[Any, Any]


def of_graphs(change: Callable[[Graph], Graph]) -> Reshape:
    return lambda case: case.but(change(case.data)) if isinstance(case.data, dict) else case


def of_records(change: Callable[[list[Any]], list[Any]]) -> Reshape:
    return lambda case: case if isinstance(case.data, dict) else case.but(change(case.data))


def of_texts(change: Callable[[str], str]) -> Reshape:
    return of_records(
        lambda records: [(key, change(v) if isinstance(v, str) else v) for key, v in records]
    )


def of_numbers(change: Callable[[float], float]) -> Reshape:
    """A change to the numbers in the records' values, or to a graph's weights."""

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: changed(item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(changed, value))
        return change(value) if type(value) in (int, float) and isfinite(value) else value

    in_records = of_records(lambda records: [(key, changed(value)) for key, value in records])
    return lambda case: of_graphs(changed)(in_records(case))


def one_length(case: Case) -> Case:
    """All whole numbers made equally long, if any two of them are in another order as text."""
    values = case.data.values() if isinstance(case.data, dict) else [v for _, v in case.data]
    whole = [int(digits) for digits in re.findall(r"(?<![\w.'])\d+(?![\w.'])", repr(list(values)))]
    if sorted(whole) == sorted(whole, key=str):
        return case
    return of_numbers(lambda number: number + 10**12 if isinstance(number, int) else number)(case)


def plain_names(case: Case) -> Case:
    """A graph whose names are two small letters, which sort as the old names did."""
    if not isinstance(case.data, dict):
        return case
    old = sorted({*case.data, *(target for _, target, _ in _edges(case.data))})
    if all(str(name).isalpha() and str(name).islower() for name in old):
        return case
    new = dict(zip(old, map("".join, product(ascii_lowercase, repeat=2)), strict=False))

    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {renamed(key): renamed(item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(renamed, value))
        return new.get(value, value) if isinstance(value, str) else value

    return Case(renamed(case.data), **{name: renamed(value) for name, value in case.params.items()})


def _edges(graph: Graph) -> list[tuple[Any, Any, Any]]:
    return [
        (source, target, targets[target] if isinstance(targets, dict) else 1)
        for source, targets in graph.items()
        for target in targets
    ]


def _with_edges(graph: Graph, edges: list[tuple[Any, Any, Any]]) -> Graph:
    weights: Graph = {vertex: {} for vertex in graph}
    for source, target, weight in edges:
        weights.setdefault(source, {}).setdefault(target, weight)
    weighted = any(isinstance(targets, dict) for targets in graph.values())
    return weights if weighted else {vertex: list(own) for vertex, own in weights.items()}


def reversed_edges(graph: Graph) -> Graph:
    return _with_edges(graph, [(v, u, weight) for u, v, weight in _edges(graph)])


def both_ways(graph: Graph) -> Graph:
    return _with_edges(graph, _edges(graph) + _edges(reversed_edges(graph)))


def unit_weights(graph: Graph) -> Graph:
    return _with_edges(graph, [(u, v, 1) for u, v, _ in _edges(graph)])


def no_self_links(graph: Graph) -> Graph:
    return {vertex: without(targets, [vertex]) for vertex, targets in graph.items()}


def no_dead_ends(graph: Graph) -> Graph:
    """Each gets an edge, if possible to a vertex that already has one in, so nothing else goes."""
    edges = _edges(graph)
    choices = [*(v for _, v, _ in edges), *graph]
    new = [(u, _other(u, choices), 1) for u in graph if not graph[u]]
    return _with_edges(graph, edges + new)


def no_strays(graph: Graph) -> Graph:
    return reversed_edges(no_dead_ends(reversed_edges(graph)))


def _other(vertex: Any, choices: list[Any]) -> Any:
    return next((other for other in choices if other != vertex), vertex)


def no_ties(graph: Graph) -> Graph:
    edges = _edges(graph)
    return _with_edges(graph, [(u, v, w + 2.0 ** -(n + 1)) for n, (u, v, w) in enumerate(edges)])


def no_repeated_words(text: str) -> str:
    """The text with only the first of each word, whatever its capitals."""
    words: dict[str, str] = {}
    for word in text.split():
        words.setdefault(word.lower(), word)
    return text if len(words) == len(text.split()) else " ".join(words.values())


def no_repeated_letters(text: str) -> str:
    return re.sub(r"\S+", lambda word: "".join(dict.fromkeys(word[0])), text)


def no_punctuation(text: str) -> str:
    return re.sub(r"[^\w\s]", "", text)


def no_outer_punctuation(text: str) -> str:
    return " ".join(word.strip(punctuation) for word in text.split())


def no_repeated_records(records: list[Any]) -> list[Any]:
    firsts: dict[str, Any] = {}
    for key, value in records:
        firsts.setdefault(repr(value), (key, value))
    return list(firsts.values())


def single_spaces(records: list[Any]) -> list[Any]:
    tidy = [(key, " ".join(v.split()) if isinstance(v, str) else v) for key, v in records]
    return [(key, value) for key, value in tidy if value != ""]


def pairs_in_order(records: list[Any]) -> list[Any]:
    def is_a_pair(value: Any) -> bool:
        return isinstance(value, tuple) and [type(part) for part in value] == [str, str]

    return [(key, tuple(sorted(value)) if is_a_pair(value) else value) for key, value in records]
