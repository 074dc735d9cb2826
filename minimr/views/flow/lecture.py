"""The rank-flow player with every position of its slider worked out beforehand."""

from typing import Any

from minimr.algorithms import ranking
from minimr.mapreduce import Job
from minimr.runtime.errors import InputError
from minimr.views.base import Json, View
from minimr.views.flow.graph import DrawnGraph
from minimr.views.flow.story import Story
from minimr.views.presets import PRESETS


class Lecture(View):
    """Of one graph, or of all the presets."""

    script = "flow/lecture.js"
    title = "PageRank: where the rank goes"

    def __init__(self, graph: Any) -> None:
        webs = [DrawnGraph(name) for name in PRESETS] if graph is None else [DrawnGraph(graph)]
        webs.sort(key=lambda web: web.preset != "eleven pages")
        self.data = {"chapters": [_chapter(web, alone=len(webs) == 1) for web in webs]}


def _chapter(web: DrawnGraph, alone: bool) -> Json:
    """One graph's stories, by variant and then by damping. A larger graph gets fewer."""
    small = web.size <= 150
    steps, variants = 100 if small else 20, ["standard"]
    if small and alone:
        variants = list(ranking.VARIANTS)
    elif web.size <= 5_000 and not all(web.links.values()):
        variants.append("leaky")  # with no dead end, it would give the same frames
    job = Job(ranking.mapper, ranking.reducer)
    stories = {
        variant: [Story(web, n / steps, variant).run(job, {}).data() for n in range(steps + 1)]
        for variant in variants
    }
    if error := stories["standard"][0]["error"]:
        raise InputError(error)
    picture = web.picture(variants=len(variants) > 1, editable=False)
    return {"name": web.preset or "your graph", "graph": picture, "stories": stories}
