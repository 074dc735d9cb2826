"""The rank-flow player in a notebook: controls that rerun Python, above the animation."""

from typing import Any

import ipywidgets
import traitlets

from minimr.algorithms import ranking
from minimr.algorithms.common import need_choice
from minimr.mapreduce import Job
from minimr.support.errors import InputError
from minimr.support.params import asks_for
from minimr.support.vocabulary import Function, Params
from minimr.views import assets, tables, text
from minimr.views.flow import DrawnGraph, frames_of_run
from minimr.views.ledger import Ledger
from minimr.views.picture import graph_svg
from minimr.views.presets import PRESETS
from minimr.views.widgets import Fallback, View

OWN = "your graph"


class FlowView(View):
    _esm = assets.script("flow.js")


class Slider(ipywidgets.FloatSlider):
    """The stock slider, except that the kernel does not echo each move before answering it."""

    value = traitlets.CFloat().tag(sync=True, echo_update=False)


class RankFlow(Fallback, ipywidgets.VBox):
    """The player. `damping`, `variant` and `preset` are its controls, which are stock widgets."""

    def __init__(
        self, web: DrawnGraph, job: Job, damping: float, variant: str, params: Params
    ) -> None:
        self._job, self._params, self._webs = job, params, {web.preset or OWN: web}
        from_menu = dict.fromkeys({"variant", "base"} - params.keys())
        self._variants = asks_for(job.mapper, from_menu) or asks_for(job.reducer, from_menu)
        fitted = {"style": {"description_width": "initial"}}
        self.preset = ipywidgets.Dropdown(
            options=list(PRESETS) if web.preset else [OWN, *PRESETS],
            value=web.preset or OWN,
            description="Graph",
            layout={"width": "180px"},
            **fitted,
        )
        self.variant = ipywidgets.Dropdown(
            options=ranking.VARIANTS,
            value=variant,
            description="Variant",
            layout={"width": "165px", "display": None if self._variants else "none"},
            **fitted,
        )
        self.damping = Slider(
            damping,
            min=0,
            max=1,
            step=0.01,
            description="Damping",
            continuous_update=web.size < 2_000,  # a larger graph cannot keep up with a drag
            layout={"flex": "1 1 300px"},
            **fitted,
        )
        self.view = FlowView()
        self.view.on_msg(self._answer)
        controls = [self.damping, self.variant, self.preset]
        for control in controls:
            control.observe(self._rerun, "value")
        super().__init__([ipywidgets.HBox(controls).add_class("mr-knobs"), self.view])
        self._rerun()

    @property
    def graph(self) -> dict[Any, list[Any]]:
        """The graph on show, with any edits."""
        return {page: list(links) for page, links in self._web.links.items()}

    @property
    def _web(self) -> DrawnGraph:
        if self.preset.value not in self._webs:
            self._webs[self.preset.value] = DrawnGraph(self.preset.value)
        return self._webs[self.preset.value]

    def svg(self, iteration: int | None = None) -> str:
        """A still picture of the ranks after that iteration, or after the last."""
        frames = {frame["number"]: frame for frame in self.view.data["frames"]}
        number = max(frames, default=0) if iteration is None else iteration
        if number not in frames:
            raise InputError(f"The player has no iteration {number!r}, only {list(frames)}.")
        ranks = zip(self._web.drawn, frames[number]["ranks"], strict=True)
        drawn = {page: rank for page, rank in ranks if rank is not None}
        return graph_svg(self._web.links, drawn)

    def _rerun(self, change: Any = None) -> None:
        # While the slider is dragged a sketch will do. The page asks for the rest when it stops.
        sketch = bool(change) and change.owner is self.damping and self.damping.continuous_update
        settings = self._web, self._job, self.damping.value, self.variant.value, self._params
        result = frames_of_run(*settings, sketch=sketch)
        if sketch and result["error"]:
            result = frames_of_run(*settings)
        self.view.data = result | {"graph": self._web.picture(variants=self._variants)}

    def _answer(self, _: object, message: dict[str, Any], buffers: object) -> None:
        if "toggle" in message:
            self._web.toggle(*message["toggle"])
        elif "restore" in message:
            self._web.restore()
        self._rerun()

    def html(self) -> str:
        data = self.view.data
        if not data["frames"]:
            return tables.fallback(error=data["error"])
        last, graph = data["frames"][-1], data["graph"]
        ranks = sorted(zip(graph["names"], last["ranks"], strict=True), key=lambda p: -(p[1] or 0))
        rows = [(name, text.value(rank)) for name, rank in ranks]
        ledger = [(name, text.value(last[name])) for name in Ledger._fields if name in last]
        formula = data["variant"] if self._variants else "your reducer"
        heading = f"PageRank ({formula}) at damping {data['damping']:g}, after "
        heading += f"{text.count(last['number'], 'iteration')}. Run the cell to play it."
        parts = [
            tables.Table("Ranks", ("page", "rank"), rows, graph["pages"]),
            tables.Table("Ledger", ("rank", "amount"), ledger),
        ]
        picture = tables.Image(self.svg(), "The graph, with its ranks")
        return tables.fallback(heading, parts, picture, data["error"])

    def __repr__(self) -> str:
        pages = text.count(len(self._web.links), "page")
        return f"<Rank flow: {pages}, damping {self.damping.value:g}, {self.variant.value}>"


def rank_flow(
    graph: Any = None,
    mapper: Function | None = None,
    reducer: Function | None = None,
    *,
    damping: float = 0.85,
    variant: str = "standard",
    params: Params | None = None,
) -> RankFlow:
    """The rank-flow player for a graph or a preset's name, with a slider that reruns the job.

    Your own `mapper` and `reducer` work on records `(page, (rank, links))`. They may ask by name
    for `damping`, `n` (or `pages`), `dead_end_rank`, `base`, `variant` and anything in `params`.
    """
    need_choice("variant", variant, ranking.VARIANTS)
    ranking.need_damping(damping)
    web = DrawnGraph("eleven pages" if graph is None else graph)
    job = Job(mapper or ranking.mapper, reducer or ranking.reducer)
    return RankFlow(web, job, damping, variant, dict(params or {}))
