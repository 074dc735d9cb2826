"""The rank-flow lecture as one file, with every position of the slider worked out beforehand."""

import gzip
import json
import os
from base64 import b64encode
from pathlib import Path
from typing import Any

from minimr.algorithms import ranking
from minimr.mapreduce import Job
from minimr.support.errors import InputError
from minimr.support.templates import render
from minimr.views import assets
from minimr.views.flow import DrawnGraph, Json, frames_of_run
from minimr.views.presets import PRESETS


def write_demo(path: str | os.PathLike[str], graph: Any = None) -> None:
    """Write a new HTML file that plays `graph`, or the presets, with no Python and no network."""
    path = Path(path)
    if os.path.lexists(path):
        raise InputError(f"{path} exists already. Remove it, or choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write {path.name} in.")
    webs = [DrawnGraph(name) for name in PRESETS] if graph is None else [DrawnGraph(graph)]
    webs.sort(key=lambda web: web.preset != "eleven pages")
    lecture = json.dumps(
        [_chapter(web, alone=len(webs) == 1) for web in webs], separators=(",", ":")
    )
    page = render(
        "minimr.views",
        "demo.html.j2",
        style=assets.read("views.css"),
        script=assets.script("demo.js"),
        # As base64, no name in the graph can be read as markup.
        lecture=b64encode(gzip.compress(lecture.encode(), 6, mtime=0)).decode(),
    )
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(page)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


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
        v: [frames_of_run(web, job, n / steps, v, {}) for n in range(steps + 1)] for v in variants
    }
    if error := stories["standard"][0]["error"]:
        raise InputError(error)
    return {"name": web.preset or "your graph", "graph": web.picture(), "stories": stories}
