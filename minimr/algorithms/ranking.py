"""PageRank. A page's new rank is `base + damping * (the rank that its in-links bring)`.

The three variants differ only in `base`, the rank that every page gets for nothing.
"""

import math
import operator
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

from minimr.algorithms.common import Answer, Progress, need_choice, need_engine, reporting
from minimr.mapreduce import Job
from minimr.pregel import Pregel, Vertex
from minimr.runtime.counters import increment
from minimr.runtime.errors import InputError, NotSettled, brief, need_count
from minimr.runtime.graphs import (
    Adjacency,
    adjacency,
    all_weights,
    given_ranks,
    require_known_weights,
)
from minimr.runtime.results import Run
from minimr.runtime.vocabulary import GUARD, Pair

VARIANTS = ("standard", "leaky", "classic")
TOLERANCE = 1e-8  # how far the ranks may be from their limit, all pages' errors added up


def base_rank(variant: str, damping: float, pages: int, dead_end_rank: float) -> float:
    """What each page gets apart from its in-links."""
    if variant == "classic":
        return 1 - damping
    if variant == "leaky":
        return (1 - damping) / pages
    return (1 - damping + damping * dead_end_rank) / pages


# MapReduce. A record is (page, (rank, links)).


def mapper(page: Any, node: tuple[float, list[Any]]) -> Iterator[Pair]:
    rank, links = node
    yield page, node  # or the graph would be gone after one iteration
    for link in links:
        yield link, rank / len(links)


def weighted_mapper(page: Any, node: tuple[float, dict[Any, float]]) -> Iterator[Pair]:
    rank, links = node
    yield page, node
    total = sum(links.values())
    for link, weight in links.items():
        yield link, rank * weight / total


def combiner(page: Any, values: Iterable[Any]) -> Iterator[Pair]:
    shares = []
    for value in values:
        if isinstance(value, tuple):
            yield page, value
        else:
            shares.append(value)
    if shares:
        yield page, sum(shares)


def reducer(page: Any, values: Iterable[Any], *, damping: float, base: float) -> Iterator[Pair]:
    received = 0.0
    for value in values:
        if isinstance(value, tuple):
            old, links = value
        else:
            received += value
    rank = base + damping * received
    increment("change", abs(rank - old))
    if not links:
        increment("dead-end rank", rank)  # the driver hands it out in the next iteration
    yield page, (rank, links)


# Pregel. A vertex's value is its rank, and superstep S makes update S.


def compute(
    vertex: Vertex,
    messages: list[float],
    *,
    damping: float,
    variant: str,
    last: int,
    small_change: float,
    weighted: bool = False,
) -> None:
    if vertex.superstep > 1 and vertex.aggregated["change"] <= small_change:
        vertex.vote_to_halt()  # every vertex reads the same total, so all halt together
        return
    if vertex.superstep > 0:
        stuck = vertex.aggregated["dead-end rank"]
        rank = base_rank(variant, damping, vertex.num_vertices, stuck) + damping * sum(messages)
        vertex.aggregate("change", abs(rank - vertex.value))
        vertex.value = rank
    if vertex.superstep == last:
        vertex.vote_to_halt()
    elif vertex.edges:
        share = vertex.value / (sum(vertex.edges.values()) if weighted else len(vertex.edges))
        for link, weight in vertex.edges.items():
            vertex.send(link, share * weight if weighted else share)
    else:
        vertex.aggregate("dead-end rank", vertex.value)


def pagerank(
    graph: Any,
    damping: float = 0.85,
    iterations: int | None = None,
    variant: str = "standard",
    engine: str = "mapreduce",
    *,
    weighted: bool = False,
    combine: bool = False,
    progress: Progress = None,
    **options: Any,
) -> Answer:
    """Each page's rank, after exactly so many `iterations` or else once the ranks have converged.

    A networkx graph's node `value`s, if floats, are the starting ranks. If `weighted`, a page
    shares its rank in proportion to its links' weights. `options` go to the engine.

    >>> ranks = pagerank({"a": ["b"], "b": ["a"], "c": ["a"]}, damping=0.5)
    >>> {page: round(rank, 3) for page, rank in ranks.items()}
    {'a': 0.444, 'b': 0.389, 'c': 0.167}
    """
    need_choice("variant", variant, VARIANTS)
    need_engine(engine, options)
    need_damping(damping)
    links = _weighted_links(graph) if weighted else adjacency(graph)
    start = starting_ranks(list(links), given_ranks(graph), variant)
    if iterations is None:
        enough, small_change = _when_to_stop(damping, sum(start.values()), len(links))
        last = int(min(enough, GUARD if damping == 1 else 10 * GUARD))
    else:
        need_count("iterations", iterations, 0)
        last, enough, small_change = iterations, iterations, -1.0

    if engine == "pregel":
        sums = {"change": sum, "dead-end rank": sum}
        program = Pregel(compute, operator.add if combine else None, sums)
        given = {"damping": damping, "variant": variant, "last": last, "small_change": small_change}
        given["weighted"] = weighted
        run = program.run(links, start, given, last + 1, progress=progress, **options)
        answer, change = Answer(links, run.values, run), run.aggregated["change"]
    else:
        stuck = sum(start[page] for page in links if not links[page])

        def params(previous: Run | None) -> dict[str, float]:
            dead_end_rank = previous.counters["dead-end rank"] if previous else stuck
            base = base_rank(variant, damping, len(links) or 1, dead_end_rank)
            return {"damping": damping, "base": base}

        pairs = [
            (page, (start[page], links[page] if weighted else list(links[page]))) for page in links
        ]
        until = reporting(progress, lambda run: run.counters["change"] <= small_change)
        job = Job(weighted_mapper if weighted else mapper, reducer, combiner if combine else None)
        runs = job.iterate(pairs, last, until, params, **options)
        answer = Answer(links, {page: rank for page, (rank, _) in runs.output}, runs)
        change = runs[-1].counters["change"] if runs else 0

    if last < enough and change > small_change:
        raise NotSettled(
            f"The ranks did not converge in {last:,} iterations at damping {damping:g} (the last "
            f"still moved {change:.3g}); lower the damping, or ask for a number of iterations."
        )
    return answer


def _weighted_links(graph: Any) -> Adjacency:
    """The links that carry rank. Parallel ones add up, and one of weight 0 carries none."""
    require_known_weights(graph, "weights")
    links = adjacency(graph)
    for page, out in links.items():
        for link in out:
            is_networkx = hasattr(graph, "is_multigraph")
            weights = all_weights(graph, page, link) if is_networkx else [out[link]]
            for weight in weights:
                if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
                    raise InputError(
                        f"The link from {page!r} to {link!r} has the weight {brief(weight)}, but "
                        "weighted PageRank needs finite numbers, 0 or more."
                    )
            out[link] = sum(weights)
    return {page: {link: w for link, w in out.items() if w} for page, out in links.items()}


def need_damping(damping: float) -> None:
    if not isinstance(damping, Real) or not 0 <= damping <= 1:
        raise InputError(f"The damping must be from 0 to 1, such as 0.85, not {brief(damping)}.")


def starting_ranks(pages: list[Any], given: dict[Any, Any], variant: str) -> dict[Any, float]:
    """The given ranks, with their mean for the other pages; with none given, equal ranks."""
    ranks = {}
    for page, value in given.items():
        try:
            ranks[page] = float(value)
        except (TypeError, ValueError):
            ranks[page] = math.nan
        if not 0 <= ranks[page] < math.inf:
            raise InputError(
                f"The page {page!r} has the value {brief(value)}, but a starting rank "
                "must be a finite number, 0 or more."
            )
    uniform = 1.0 if variant == "classic" else 1 / (len(pages) or 1)
    mean = sum(ranks.values()) / len(ranks) if ranks else uniform
    start = {page: ranks.get(page, mean) for page in pages}
    total = sum(start.values())
    if math.isinf(total):
        raise InputError("The starting ranks are too large to add up; scale them down.")
    if variant == "standard" and ranks:
        return {page: rank / total if total else uniform for page, rank in start.items()}
    return start


def _when_to_stop(damping: float, total: float, pages: int) -> tuple[float, float]:
    """The most iterations that can be needed, and the change that shows fewer were enough.

    Each iteration shrinks the error to at most `damping` times what it was. So the error left is
    at most `change * damping / (1 - damping)`, and at most `damping ** iterations` times the first.
    """
    if damping == 1:
        return math.inf, 1e-14 * total  # nothing has to shrink: wait until only rounding is left
    if damping == 0:
        return 1, math.inf
    first_error = 1 + total + pages  # at most: no variant's ranks end above 1 a page on average
    enough = math.ceil(math.log(TOLERANCE / first_error) / math.log(damping))
    return enough, TOLERANCE * (1 - damping) / damping
