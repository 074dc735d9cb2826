"""The traffic view: how many records each model moves to do the same work."""

from collections.abc import Callable, Mapping
from typing import Any

from minimr.algorithms import Answer, pagerank
from minimr.algorithms.common import options_for
from minimr.runtime.counters import REDUCE_INPUT
from minimr.runtime.errors import InputError, brief
from minimr.runtime.results import PregelRun, Run, Runs
from minimr.views import html, text
from minimr.views.base import Json, View
from minimr.views.presets import named

ROUNDS = 60  # that get a bar; the totals count them all


class TrafficView(View):
    """A row of bars for each run. `totals` has the records that each moved in all."""

    scripts = ("traffic/view.js",)
    title = "Records moved"

    def __init__(self, runs: Mapping[Any, Any], from_start: bool) -> None:
        self.from_start = from_start
        rows = [_row(label, run) for label, run in runs.items()]
        self.totals = {label: row["total"] for label, row in zip(runs, rows, strict=True)}
        longest = max(row["rounds"] for row in rows)
        note = f"The first {ROUNDS} of {longest:,} rounds have bars. The totals count them all."
        self.data = {"rows": rows, "note": note if longest > ROUNDS else ""}

    def still(self) -> str:
        if self.from_start:
            return html.fallback("Run the cell to see how many records each run moves.")
        rows = self.data["rows"]
        columns = [row["moved"] for row in rows]
        lines = [
            (str(n + 1), *(f"{moved[n]:,}" if n < len(moved) else "" for moved in columns))
            for n in range(max(map(len, columns)))
        ]
        heads = ["round", *(row["label"] for row in rows)]
        largest = max(1, *(row["total"] for row in rows))
        bars = [
            (r["label"], f"{r['total']:,}", "█" * round(30 * r["total"] / largest)) for r in rows
        ]
        parts = [
            html.Table("Records moved", ("run", "in all", "as a bar"), bars),
            html.Table("In each round", heads, lines, max(row["rounds"] for row in rows)),
        ]
        return html.fallback(tables=parts)

    def __repr__(self) -> str:
        return f"<Records moved: {self.totals}>"


def compare_traffic(
    graph: Any,
    algorithm: Callable[..., Answer] = pagerank,
    *,
    from_start: bool = False,
    **options: Any,
) -> TrafficView:
    """The records moved in each round by MapReduce and by Pregel, with and without combiners.

    `options` go to the algorithm; PageRank makes 10 iterations unless they say otherwise. In
    place of a graph, give {label: run} to compare runs of your own.

    >>> compare_traffic({"a": ["b"], "b": ["a"]}, iterations=1).totals["MapReduce"]
    4
    """
    given = graph.values() if isinstance(graph, Mapping) else ()
    if any(isinstance(each, Run | Runs | PregelRun | Answer) for each in given):
        return TrafficView(graph, from_start)
    options = {"trace": False} | ({"iterations": 10} if algorithm is pagerank else {}) | options
    runs = {}
    for model in ("MapReduce", "Pregel"):
        own = options_for(model.lower(), options)
        for label, combine in ((model, False), (f"{model} with a combiner", True)):
            runs[label] = algorithm(named(graph), engine=model.lower(), combine=combine, **own)
    return TrafficView(runs, from_start)


def _row(label: Any, run: Any) -> Json:
    run = run.run if isinstance(run, Answer) else run
    if isinstance(run, PregelRun):
        moved = [step.combined.total for step in run.supersteps]
        local = [step.combined.local for step in run.supersteps]
    elif isinstance(run, Run | Runs):
        rounds = [run] if isinstance(run, Run) else run
        moved, local = [each.counters[REDUCE_INPUT] for each in rounds], []
    else:
        raise InputError(f"{brief(label)} should be a run, not {brief(run)}.")
    return {
        "label": text.name(label, 40),
        "pregel": isinstance(run, PregelRun),
        "rounds": len(moved),
        "moved": moved[:ROUNDS],
        "local": local[:ROUNDS],
        "total": sum(moved),
        "totalLocal": sum(local),
    }
