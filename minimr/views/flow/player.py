"""The rank-flow player. Python works out a story for each position of the slider beforehand.

So the page only has to show them, and its slider needs no kernel.
"""

import os
import time
from collections.abc import Iterable
from contextlib import redirect_stdout
from typing import Any

from minimr.algorithms import ranking
from minimr.mapreduce import Job
from minimr.runtime.errors import InputError
from minimr.runtime.params import asks_for
from minimr.runtime.vocabulary import Params
from minimr.views import html, text
from minimr.views.base import Json, View
from minimr.views.flow.graph import DrawnGraph
from minimr.views.flow.ledger import Ledger
from minimr.views.flow.story import PATIENCE, Story
from minimr.views.presets import PRESETS
from minimr.views.stills import graph_svg

SECONDS = 10  # after which no more positions are worked out for a notebook
LARGEST = 20_000  # pages and links, past which a notebook holds only the position on show


class Player(View):
    """One story on show, and a way to work out the others of the same job."""

    scripts = ("flow/view.js",)
    title = "PageRank: where the rank goes"

    def __init__(self, web: DrawnGraph, job: Job, damping: float, variant: str, params: Params):
        self.job, self.params = job, params
        from_menu = dict.fromkeys({"variant", "base"} - params.keys())
        self.has_variants = asks_for(job.mapper, from_menu) or asks_for(job.reducer, from_menu)
        self.more: list[Json] = []  # the stories of a page that has several graphs or variants
        self.put_on_show(Story(web, damping, variant).run(job, params))

    def put_on_show(self, story: Story) -> None:
        self.story = story
        settings = {"damping": story.damping, "variant": story.variant, "graph": story.web.name}
        self.data = story.data() | {"graph": self.picture(story.web), "settings": settings}

    def picture(self, web: DrawnGraph) -> Json:
        return web.picture(variants=self.has_variants, editable=False)

    def whole_data(self) -> Json:
        return self.data | {"more": self.more or [self.sweep(self.story.web, self.story.variant)]}

    def sweep(self, web: DrawnGraph, variant: str, in_a_hurry: bool = True) -> Json:
        """A story for each position of the slider, or in a hurry for as many as there is time."""
        stories, patience, began = [], PATIENCE, time.monotonic()
        with open(os.devnull, "w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
            for damping in _positions(web.size):
                if in_a_hurry and (web.size > LARGEST or time.monotonic() - began > SECONDS):
                    break
                story = Story(web, damping, variant).run(self.job, self.params, patience)
                patience = PATIENCE / 10 if story.was_endless else patience
                stories.append(story.data())
        return {"graph": self.picture(web), "stories": stories}

    def svg(self, iteration: int | None = None) -> str:
        """A still picture of the ranks after that iteration, or after the last."""
        numbers = [frame["number"] for frame in self.story.frames]
        number = max(numbers, default=0) if iteration is None else iteration
        if number not in numbers:
            raise InputError(f"The player has no iteration {number!r}, only {numbers}.")
        web, ranks = self.story.web, self.story.ranks[numbers.index(number)]
        return graph_svg(web.links, ranks, places=dict(zip(web.drawn, web.spots, strict=True)))

    def still(self) -> str:
        story = self.story
        if not story.frames:
            return html.fallback(error=story.error)
        if self.from_start:
            picture = html.Image(self.svg(0), "The graph, with its starting ranks")
            return html.fallback("Run the cell to see where the rank goes.", [], picture)
        last, ranks = story.frames[-1], story.ranks[-1]
        best = sorted(ranks, key=ranks.__getitem__, reverse=True)[: html.ROWS]
        rows = [(text.name(page, text.WHOLE_NAME), text.value(ranks[page])) for page in best]
        ledger = [
            (name, text.value(last[name])) for name in (*Ledger._fields, "total") if name in last
        ]
        formula = story.variant if self.has_variants else "your reducer"
        heading = f"PageRank ({formula}) at damping {story.damping:g}, after "
        heading += f"{text.count(last['number'], 'iteration')}. Run the cell to play it."
        parts = [
            html.Table("Ranks", ("page", "rank"), rows, len(ranks)),
            html.Table("Ledger", ("rank", "amount"), ledger),
        ]
        picture = html.Image(self.svg(), "The graph, with its ranks")
        return html.fallback(heading, parts, picture, story.error)

    def __repr__(self) -> str:
        story = self.story
        pages = text.count(len(story.web.links), "page")
        return f"<Rank flow: {pages}, damping {story.damping:g}, {story.variant}>"


def _positions(size: int) -> Iterable[float]:
    """The slider's positions for a graph with so many pages and links, the roundest first."""
    steps = (10, 5, 1) if size <= 150 else (10, 5) if size <= 400 else (10,)
    return dict.fromkeys(n / 100 for step in steps for n in range(0, 101, step))


def lecture(graph: Any) -> Player:
    """The player of the bundled PageRank for a page of its own: on one graph, or on the presets."""
    webs = [DrawnGraph(name) for name in PRESETS] if graph is None else [DrawnGraph(graph)]
    webs.sort(key=lambda web: web.preset != "eleven pages")
    player = Player(webs[0], Job(ranking.mapper, ranking.reducer), 0.85, "standard", {})
    if player.story.error:
        raise InputError(player.story.error)
    for web in webs:
        variants = ["standard"]
        if web.size <= 150 and len(webs) == 1:
            variants = list(ranking.VARIANTS)
        elif web.size <= 5_000 and not all(web.links.values()):
            variants.append("leaky")  # with no dead end, it would give the same frames
        player.more += [player.sweep(web, variant, in_a_hurry=False) for variant in variants]
    return player
