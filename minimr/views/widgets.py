"""The widgets that show a run."""

from typing import Any

import anywidget
import traitlets

from minimr.support.errors import InputError, brief
from minimr.support.runs import PregelRun, Run, Runs
from minimr.views import assets, steps, supersteps


class Fallback:
    """Gives a widget plain HTML and text, for wherever widgets cannot run."""

    def html(self) -> str:
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        bundle = super()._repr_mimebundle_(**options)  # type: ignore[misc]
        data, metadata = bundle if isinstance(bundle, tuple) else (bundle, {})
        return data | {"text/html": self.html(), "text/plain": repr(self)}, metadata


class View(Fallback, anywidget.AnyWidget):
    """A widget whose JavaScript draws `data`."""

    _css = assets.read("views.css")
    data = traitlets.Dict().tag(sync=True)


class StepView(View):
    """A MapReduce run, phase by phase. The page asks for one iteration at a time."""

    _esm = assets.script("steps.js")
    iteration = traitlets.Int(1).tag(sync=True)

    def __init__(self, run: Run | Runs) -> None:
        self._run, self._rounds = run, [run] if isinstance(run, Run) else run
        super().__init__(data=steps.iteration_data(self._rounds, 1))

    @traitlets.observe("iteration")
    def _turn(self, _: object) -> None:
        self.data = steps.iteration_data(self._rounds, self.iteration)

    def html(self) -> str:
        return steps.html(self._rounds)

    def __repr__(self) -> str:
        return repr(self._run)


class SuperstepView(View):
    """A Pregel run, superstep by superstep. The page asks for one chapter of them at a time."""

    _esm = assets.script("supersteps.js")
    chapter = traitlets.Int(0).tag(sync=True)

    def __init__(self, run: PregelRun) -> None:
        self._run, self._frames = run, supersteps.SuperstepFrames(run)
        super().__init__(data=self._frames.chapter_data(0))

    @traitlets.observe("chapter")
    def _turn(self, _: object) -> None:
        self.data = self._frames.chapter_data(self.chapter)

    def html(self) -> str:
        return self._frames.html()

    def __repr__(self) -> str:
        return repr(self._run)


def show(run: Any) -> View:
    """The step view of a MapReduce run, or the superstep view of a Pregel run.

    An answer from `minimr.algorithms` stands for the run that made it.
    """
    run = getattr(run, "run", run) if isinstance(run, dict) else run
    if isinstance(run, PregelRun):
        return SuperstepView(run)
    if isinstance(run, Run | Runs):
        return StepView(run)
    raise InputError(
        f"show() takes what run() or iterate() returned, not {brief(run)}. "
        "For a graph, use draw(graph)."
    )
