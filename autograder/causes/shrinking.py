"""From an input that fails to the smallest one that fails in the same way."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from autograder.questions import Case
from autograder.trials.outcome import Conditions, Outcome

TRIES = 120
MOST_EXCHANGES = 700  # with the sandboxes
STALLED_TRIES = 1  # each of these costs a whole time limit


def shrink(failure: Outcome) -> list[Outcome]:
    """Ever simpler trials that fail as `failure` did. It comes first, and the simplest last."""
    if failure.problem in ("crowded", "wasteful"):
        return [failure]  # a budget means something only on a large input
    chain = [replace(failure, trial=replace(failure.trial, budget=""))]
    tries, stalls, cluster = TRIES, STALLED_TRIES, failure.tester.cluster
    last_exchange = cluster.exchanges + MOST_EXCHANGES

    def still_fails(case: Case | None = None, **changes: Any) -> bool:
        nonlocal tries, stalls
        if tries <= 0 or stalls <= 0 or cluster.exchanges > last_exchange:
            return False
        outcome = chain[-1].quickly(case, **changes)
        tries -= 1
        stalls -= outcome.stalled
        if _way(outcome) == _way(failure):
            chain.append(outcome)
        return chain[-1] is outcome

    for name, usual in vars(Conditions()).items():
        if name not in ("edit", "machines") and getattr(failure.trial.conditions, name) != usual:
            still_fails(**{name: usual})
    while any(map(still_fails, smaller(chain[-1].case, failure.question.undirected))):
        pass
    return [*chain, chain[-1].again()] if chain[-1].trial.in_one_go else chain


def _way(outcome: Outcome) -> tuple[str, ...]:
    error = outcome.error
    return (outcome.problem, error.kind, error.role) if error else (outcome.problem,)


def smaller(case: Case, undirected: bool) -> Iterator[Case]:
    """Cases with less in them than `case`, the boldest cuts first."""
    if isinstance(case.data, dict):
        yield from _smaller_graphs(case, undirected)
        return
    records = list(case.data)
    for cut in _cuts(range(len(records))):
        yield case.but([record for n, record in enumerate(records) if n not in cut])
    for n, (key, value) in enumerate(records):
        words = value.split() if isinstance(value, str) else value
        if isinstance(words, list) and len(words) > 1:
            for cut in _cuts(range(len(words))):
                rest = [word for w, word in enumerate(words) if w not in cut]
                shorter = " ".join(rest) if isinstance(value, str) else rest
                yield case.but([*records[:n], (key, shorter), *records[n + 1 :]])


def _cuts(things: Any) -> Iterator[list[Any]]:
    """Halves, then quarters, and so on down to single things; never everything."""
    things = list(things)
    size = len(things) // 2
    while size:
        yield from (things[start : start + size] for start in range(0, len(things), size))
        size //= 2


def _smaller_graphs(case: Case, undirected: bool) -> Iterator[Case]:
    graph = case.data
    edges = [(u, v) for u in graph for v in graph[u]]
    for cut in _cuts(dict.fromkeys([*graph, *(v for _, v in edges)])):
        params = {name: without(value, cut) for name, value in case.params.items()}
        if all(params[name] or not case.params[name] for name in params):  # the source must stay
            rest = {u: without(graph[u], cut) for u in graph if u not in cut}
            if rest:
                yield Case(rest, **params)
    for u, v in edges:
        back = {v: without(graph[v], [u])} if undirected else {}
        yield case.but(graph | back | {u: without(graph[u], [v])})
    for u, v in edges:
        if isinstance(graph[u], dict) and graph[u][v] not in (1, 2) and not undirected:
            yield from (case.but(graph | {u: graph[u] | {v: weight}}) for weight in (1, 2))


def without(value: Any, names: list[Any]) -> Any:
    if isinstance(value, str):
        return None if value in names else value
    if isinstance(value, dict):
        return {key: item for key, item in value.items() if key not in names}
    if isinstance(value, list | tuple | set):
        return type(value)(item for item in value if item not in names)
    return value
