"""`show` and `write_demo`: choosing the view of a run, for a notebook or a page of its own."""

import os
from pathlib import Path
from typing import Any

from minimr.algorithms import Answer
from minimr.runtime.errors import InputError, brief
from minimr.runtime.results import PregelRun, Run, Runs
from minimr.views.base import View
from minimr.views.flow.player import lecture
from minimr.views.steps import StepView
from minimr.views.supersteps import SuperstepView


def show(run: Any, *, from_start: bool = False) -> View:
    """The step view of a MapReduce run, or the superstep view of a Pregel run.

    An answer from `minimr.algorithms` stands for the run that made it. With `from_start`, the view
    opens before anything has happened, and gives nothing away.
    """
    run = run.run if isinstance(run, Answer) else run
    if not isinstance(run, Run | Runs | PregelRun):
        raise InputError(
            f"show() takes what run() or iterate() returned, not {brief(run)}. "
            "For a graph, use draw(graph)."
        )
    view = SuperstepView(run) if isinstance(run, PregelRun) else StepView(run)
    view.from_start = from_start
    return view


def write_demo(path: str | os.PathLike[str], graph: Any = None, *, from_start: bool = True) -> None:
    """Write a new HTML file that needs no Python and no network.

    Of a graph, or of the presets if there is none, it holds the rank-flow player. In place of the
    graph, give a run or any view.
    """
    path = Path(path)
    if os.path.lexists(path):
        raise InputError(f"{path} exists already. Remove it, or choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write {path.name} in.")
    page = _view_of(graph).page(from_start)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(page)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _view_of(subject: Any) -> View:
    if isinstance(subject, View):
        return subject
    if isinstance(subject, Run | Runs | PregelRun | Answer):
        return show(subject)
    return lecture(subject)
