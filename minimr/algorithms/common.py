"""What the worked examples share, so that each can stay about its algorithm."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from minimr.runtime.errors import InputError
from minimr.runtime.results import PregelRun, Run, Runs

Progress = Callable[[], object] | None
ENGINES = ("mapreduce", "pregel")
_ONLY_IN = {
    "mappers": "mapreduce",
    "reducers": "mapreduce",
    "folder": "mapreduce",
    "resume": "mapreduce",
    "workers": "pregel",
    "checkpoint_every": "pregel",
}


class Answer(dict[Any, Any]):
    """A dict of each vertex's result, in the graph's order. `run` is the run that made it."""

    def __init__(self, names: Iterable[Any], found: Mapping[Any, Any], run: Runs | PregelRun):
        super().__init__({name: found[name] for name in names})
        self.run = run


def need_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def options_for(engine: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options, less those that only the other engine has."""
    return {name: each for name, each in options.items() if _ONLY_IN.get(name, engine) == engine}


def need_engine(engine: str, options: dict[str, Any]) -> None:
    need_choice("engine", engine, ENGINES)
    allowed = options_for(engine, options)
    for name in options:
        if name not in allowed:
            raise InputError(f"{name} needs engine={_ONLY_IN[name]!r}, not {engine!r}.")


def reporting(progress: Progress, rule: Callable[[Run], bool]) -> Callable[[Run], bool]:
    """The stop rule, made to call `progress` after each iteration as well."""

    def until(run: Run) -> bool:
        if progress:
            progress()
        return rule(run)

    return until
