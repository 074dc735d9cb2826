"""The superstep view: a Pregel run's trace, as frames for `web/supersteps/` to draw."""

import math
from typing import Any

from minimr.runtime.errors import outdated
from minimr.runtime.results import PregelRun
from minimr.runtime.trace import TRACE_BUDGET, Superstep, Traffic, VertexState, Visit
from minimr.views import html, text
from minimr.views.base import Json, View, kept_positions
from minimr.views.layout import WHOLE, core, degrees, unit_layout
from minimr.views.presets import SPOTS, preset_name
from minimr.views.stills import graph_svg

PART = 31  # vertices drawn of a large graph, which is five whole levels of a binary tree
LISTED = 12  # messages of one inbox or outbox that are spelled out
LETTERS = 48


class SuperstepView(View):
    """One layout for every vertex that the run ever had, and a frame for each superstep run."""

    scripts = ("supersteps/view.js",)
    title = "Pregel, superstep by superstep"

    def __init__(self, run: PregelRun) -> None:
        self.run = run
        graph: dict[Any, dict[Any, None]] = {}
        first_sent: dict[Any, int] = {}
        self.owners: dict[Any, int] = {}
        first_sender: dict[Any, Any] = {}
        for position, step in enumerate(run.trace):
            for name, state in [*(step.vertices or {}).items(), *_states(step).items()]:
                graph.setdefault(name, {}).update(dict.fromkeys(state.edges))
                self.owners[name] = state.worker
            for visit in step.visits or ():
                for target, _ in visit.outbox:
                    first_sent.setdefault(visit.id, position)
                    first_sender.setdefault(target, visit.id)
        given = {name: i for i, name in enumerate(run.order) if name in graph}
        graph = {name: graph[name] for name in sorted(graph, key=lambda v: given.get(v, math.inf))}
        self.everyone = max((step.num_vertices for step in run.trace), default=0)
        # Of a large graph, show where the action starts.
        score = {v: (-first_sent.get(v, math.inf), d) for v, d in degrees(graph).items()}
        self.drawn = core(graph, WHOLE if len(graph) <= WHOLE else PART, score)
        self.index = {name: i for i, name in enumerate(self.drawn)}
        self.links = [(u, v) for u in self.drawn for v in graph[u] if v in self.index]
        # A vertex with no edges at all is put beside the one that first writes to it.
        linked = {name for link in self.links for name in link}
        ties = {v: graph[v] if v in linked else [first_sender.get(v, v)] for v in self.drawn}
        self.spots = SPOTS.get(preset_name(graph)) or unit_layout(ties)
        self._first_run = {step.number: n for n, step in reversed(list(enumerate(run.trace)))}
        self.data = {
            "names": [text.name(name, text.WHOLE_NAME) for name in self.drawn],
            "shortNames": text.short_names(self.drawn),
            "spots": self.spots,
            "links": [(self.index[u], self.index[v]) for u, v in self.links],
            "workers": run.workers,
            "owners": [self.owners[name] for name in self.drawn],
            "stoppedBy": run.stopped_by,
            "frames": [self._frame(run.trace[n], n) for n in kept_positions(len(run.trace))],
            "length": len(run.trace),
            "start": self._start(),
            "note": self._note(),
            "remarks": [run.legend, outdated(run.program.compute, run.program.combine)],
        }

    def __repr__(self) -> str:
        return repr(self.run)

    def still(self) -> str:
        """A table of the supersteps, and the drawn vertices as they were last traced."""
        trace = self.run.trace
        if self.from_start:
            picture = self._picture(trace[0].vertices or {} if trace else {}, "at the start")
            return html.fallback("Run the cell to see what becomes of this graph.", [], picture)
        totals = list(trace[0].aggregated)[:6] if trace else []
        rows = [
            (
                step.number,
                *(f"{n:,}" for n in (step.active, step.sent.total, step.combined.remote)),
                *(text.value(step.aggregated[name]) for name in totals),
                _event(step),
            )
            for step in trace[: html.ROWS]
        ]
        heads = [
            "superstep",
            "active",
            "messages",
            "between workers",
            *map(text.name, totals),
            "event",
        ]
        parts = [html.Table("Supersteps", heads, rows, len(trace))]
        last = _states(trace[-1]) if trace else {}
        ended = {name: last[name] for name in self.drawn if name in last}
        if not ended:
            return html.fallback(self._note(), parts)
        listed = [(text.name(v), each.worker, text.value(each.value)) for v, each in ended.items()]
        heads = ["vertex", "worker", "value"]
        parts.append(html.Table("At the end", heads, listed, trace[-1].num_vertices))
        note = " ".join([self._note(), *self.data["remarks"]]).strip()
        return html.fallback(note, parts, self._picture(ended, "at the end"))

    def _picture(self, states: dict[Any, VertexState], when: str) -> html.Image:
        drawn = [name for name in self.drawn if name in states]
        graph = {v: {t: w for t, w in states[v].edges.items() if t in drawn} for v in drawn}
        return html.Image(
            graph_svg(graph, {v: states[v].value for v in drawn}), f"The graph {when}"
        )

    def _note(self) -> str:
        if not self.run.trace:
            return "No superstep ran."
        if not self.drawn:
            return "No trace was kept (trace=False), so there are counts but no vertices."
        if len(self.drawn) < self.everyone:
            return (
                f"Showing {len(self.drawn)} of {self.everyone:,} vertices, early senders and "
                "their neighbours; the rest are left out. The counts cover the whole graph."
            )
        return ""

    def _start(self) -> Json | None:
        """A frame of the graph before any vertex has run."""
        if not self.run.trace:
            return None
        first = self.run.trace[0]
        idle = Superstep(0, first.num_vertices, 0, Traffic(), Traffic(), {}, {}, first.vertices)
        return self._frame(idle, 0) | {"isStart": True}

    def _frame(self, step: Superstep, position: int) -> Json:
        earlier = self.run.trace[position - 1] if position else None
        carried = step.sent.total + (earlier.sent.total if earlier else 0)
        frame: Json = {
            "number": step.number,
            "everyone": step.num_vertices,
            "active": step.active,
            "sent": step.sent,
            "combined": step.combined,
            "aggregated": _listed(step.aggregated),
            "counters": _listed(step.counters),
            "checkpoint": step.checkpoint,
            "crashed": step.crashed,
            "rolledBackTo": step.rolled_back_to,
            "restored": earlier is not None and earlier.crashed is not None,
            "again": self._first_run[step.number] < position,
            "sampled": not step.complete and carried > TRACE_BUDGET / (2 * self.run.workers),
        }
        if step.vertices is None:
            return frame
        states, visits = _states(step), {visit.id: visit for visit in step.visits or ()}
        weights = [
            text.value(states[u].edges[v], 10)
            if u in states and v in states and v in states[u].edges
            else None
            for u, v in self.links
        ]
        # Changes are marked against the frame before, or where there is none to go by, against
        # the graph as this superstep began.
        follows = earlier and earlier.vertices is not None and earlier.crashed is None
        began = _states(earlier) if earlier and follows else step.vertices
        had = [u in began and v in began and v in began[u].edges for u, v in self.links]
        mail: dict[tuple[int, int], list[str]] = {}
        for visit in visits.values():
            for target, message in visit.outbox if visit.id in self.index else ():
                if target in self.index:
                    route = self.index[visit.id], self.index[target]
                    mail.setdefault(route, []).append(text.value(message, 16))
        return frame | {
            "vertices": [
                _vertex(states[v], visits.get(v)) if v in states else None for v in self.drawn
            ],
            "weights": weights,
            "had": had,
            "messages": [(u, v, sent[0], len(sent)) for (u, v), sent in mail.items()],
        }


def _states(step: Superstep) -> dict[Any, VertexState]:
    """The watched vertices as the superstep ended."""
    return (step.vertices or {}) | {visit.id: visit.after for visit in step.visits or ()}


def _listed(totals: dict[str, Any]) -> list[tuple[str, str]]:
    return [(text.name(k, LETTERS), text.value(v, LETTERS)) for k, v in totals.items()][:LISTED]


def _vertex(state: VertexState, visit: Visit | None) -> Json:
    shown: Json = {
        "worker": state.worker,
        "value": text.value(state.value, LETTERS),
        "halted": state.halted,
    }
    if visit:
        shown |= {
            "before": text.value(visit.before, LETTERS),
            "inbox": [text.value(message, LETTERS) for message in visit.inbox[:LISTED]],
            "outbox": [
                (text.name(to, LETTERS), text.value(m, LETTERS)) for to, m in visit.outbox[:LISTED]
            ],
            "read": len(visit.inbox),
            "sent": len(visit.outbox),
        }
    return shown


def _event(step: Superstep) -> str:
    if step.crashed is not None:
        return f"worker {step.crashed} crashed; back to superstep {step.rolled_back_to}"
    return "checkpoint" if step.checkpoint else ""
