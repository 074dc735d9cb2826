"""The rank-flow player in a notebook, whose controls rerun Python."""

import json
import secrets
import sys
from typing import Any

import anywidget
import ipywidgets
import traitlets
from IPython.core.getipython import get_ipython
from IPython.display import display

from minimr.algorithms import ranking
from minimr.algorithms.common import need_choice
from minimr.mapreduce import Job
from minimr.runtime.errors import InputError
from minimr.runtime.params import asks_for
from minimr.runtime.vocabulary import Function, Params
from minimr.views import base, html, text
from minimr.views.base import Json, View
from minimr.views.flow.graph import DrawnGraph
from minimr.views.flow.ledger import Ledger
from minimr.views.flow.story import Story
from minimr.views.presets import PRESETS
from minimr.views.stills import graph_svg

OWN = "your graph"
QUICK = 2_000  # pages and links, up to which a graph can keep up with a drag of the slider
_OUTDATED = "You have changed {}, and this still runs the earlier code. Run this cell again."


class Link(anywidget.AnyWidget):
    """Carries the page's requests to Python, and each new story back."""

    _esm = base.read("flow/link.js")
    name = traitlets.Unicode().tag(sync=True)
    data = traitlets.Unicode("{}").tag(sync=True)  # as JSON, which a widget sends fastest


class RankFlow(View):
    """The player. Setting the `value` of `damping`, `variant` or `preset` moves that control."""

    script = "flow/view.js"

    def __init__(
        self, web: DrawnGraph, job: Job, damping: float, variant: str, params: Params
    ) -> None:
        self._job, self._params, self._webs = job, params, {web.preset or OWN: web}
        from_menu = dict.fromkeys({"variant", "base"} - params.keys())
        self._variants = asks_for(job.mapper, from_menu) or asks_for(job.reducer, from_menu)
        graphs = list(PRESETS) if web.preset else [OWN, *PRESETS]
        self.damping = ipywidgets.FloatSlider(damping, min=0, max=1, step=0.01)
        self.variant = ipywidgets.Dropdown(options=ranking.VARIANTS, value=variant)
        self.preset = ipywidgets.Dropdown(options=graphs, value=web.preset or OWN)
        self._link = Link(name=f"minimr-{secrets.token_hex(8)}")
        self._link.on_msg(self._answer)
        self._is_answering = False
        self._notice = ""
        self.data = {"number": 0}
        self._tell(self._new_story().run(job, params))
        for control in (self.damping, self.variant, self.preset):
            control.observe(self._on_change, "value")
        self._watch_functions()

    @property
    def graph(self) -> dict[Any, list[Any]]:
        """The graph on show, with any edits."""
        return {page: list(links) for page, links in self._web.links.items()}

    def svg(self, iteration: int | None = None) -> str:
        """A still picture of the ranks after that iteration, or after the last."""
        numbers = [frame["number"] for frame in self._story.frames]
        number = max(numbers, default=0) if iteration is None else iteration
        if number not in numbers:
            raise InputError(f"The player has no iteration {number!r}, only {numbers}.")
        return graph_svg(self._web.links, self._story.ranks[numbers.index(number)])

    def still(self) -> str:
        story = self._story
        if not story.frames:
            return html.fallback(error=story.error)
        last, ranks = story.frames[-1], story.ranks[-1]
        best = sorted(ranks, key=ranks.__getitem__, reverse=True)[: html.ROWS]
        rows = [(text.name(page, text.WHOLE_NAME), text.value(ranks[page])) for page in best]
        ledger = [
            (name, text.value(last[name])) for name in (*Ledger._fields, "total") if name in last
        ]
        formula = story.variant if self._variants else "your reducer"
        heading = f"PageRank ({formula}) at damping {story.damping:g}, after "
        heading += f"{text.count(last['number'], 'iteration')}. Run the cell to play it."
        parts = [
            html.Table("Ranks", ("page", "rank"), rows, len(ranks)),
            html.Table("Ledger", ("rank", "amount"), ledger),
        ]
        picture = html.Image(self.svg(), "The graph, with its ranks")
        return html.fallback(heading, parts, picture, story.error)

    def __repr__(self) -> str:
        pages = text.count(len(self._web.links), "page")
        return f"<Rank flow: {pages}, damping {self.damping.value:g}, {self.variant.value}>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if _starts_only_widgets_on_show():
            display(self._link)
        return super()._repr_mimebundle_(**options)

    @property
    def _web(self) -> DrawnGraph:
        if self.preset.value not in self._webs:
            self._webs[self.preset.value] = DrawnGraph(self.preset.value)
        return self._webs[self.preset.value]

    def _new_story(self) -> Story:
        return Story(self._web, self.damping.value, self.variant.value)

    def _on_change(self, change: object) -> None:
        if not self._is_answering:
            self._rerun()

    def _answer(self, _: object, request: Json, buffers: object) -> None:
        if "link" in request:
            self._web.link(*request["link"])
        elif "cut" in request:
            self._web.cut(*request["cut"])
        elif "restore" in request:
            self._web.restore()
        with self.damping.hold_sync():  # so that the story, which is awaited, is sent first
            if settings := request.get("settings"):
                self._is_answering = True  # so that the three changes make one run
                self.damping.value = settings["damping"]
                self.variant.value = settings["variant"]
                self.preset.value = settings["graph"]
                self._is_answering = False
            self._rerun()

    def _rerun(self) -> None:
        story = self._new_story()
        try:
            story.run(self._job, self._params)
        except KeyboardInterrupt as stop:  # there is no cell to show it in
            story.settled, story.error = False, f"Interrupted. {stop}"
        self._tell(story)
        self._link.data = json.dumps(self.data)

    def _tell(self, story: Story) -> None:
        self._story = story
        settings = {"damping": story.damping, "variant": story.variant, "graph": self.preset.value}
        variants = ranking.VARIANTS if self._variants else [story.variant]
        self.data = story.data() | {
            "graph": self._web.picture(variants=self._variants, editable=True),
            "settings": settings,
            "choices": {"step": 0.01, "variants": variants, "graphs": self.preset.options},
            "quick": self._web.size < QUICK,
            "notice": self._notice,
            "link": self._link.name,
            "number": self.data["number"] + 1,
        }

    def _watch_functions(self) -> None:
        """After each cell, say so if the notebook has a newer mapper or reducer than this has."""
        shell = get_ipython()
        if shell is None:
            return
        functions = self._job.mapper, self._job.reducer
        own = {
            name: each for name, each in shell.user_ns.items() if any(each is f for f in functions)
        }

        def after_a_cell(result: object) -> None:
            changed = [n for n in own if n[0] != "_" and _differs(shell.user_ns.get(n), own[n])]
            notice = _OUTDATED.format(" and ".join(changed)) if changed else ""
            if notice != self._notice:
                self._notice = notice
                self._tell(self._story)
                self._link.data = json.dumps(self.data)

        if own:
            shell.events.register("post_run_cell", after_a_cell)


def _differs(new: Any, old: Any) -> bool:
    """Whether a function has other code. Running its cell again, unchanged, makes no difference."""
    return bool(getattr(new, "__code__", new) != getattr(old, "__code__", old))


def _starts_only_widgets_on_show() -> bool:
    """JupyterLab starts every widget. Colab and VS Code have to be shown one first."""
    shell = get_ipython()
    return "google.colab" in sys.modules or bool(shell and "__vsc_ipynb_file__" in shell.user_ns)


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
