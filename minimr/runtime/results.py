"""What the engines give back: `Run`, `Runs` and `PregelRun`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Any, overload

from minimr.runtime.counters import MAP_INPUT, MAP_OUTPUT, REDUCE_OUTPUT, Counters, added_up
from minimr.runtime.errors import InputError, MinimrError, brief
from minimr.runtime.files import Location, Path, new_folder, part_file, text_line, write_part
from minimr.runtime.keys import in_order
from minimr.runtime.trace import HISTORY, Superstep, Trace
from minimr.runtime.vocabulary import Output, Pair, Params, Part, Runner

Line = Callable[[Any, Any], str]  # writes a pair as a line


class Shown:
    """As a cell's last line, a run shows itself. Its `legend` may say what its values mean."""

    legend = ""

    def _repr_mimebundle_(self, **options: Any) -> Any:
        from minimr.views import show

        return show(self)._repr_mimebundle_(**options)


@dataclass(eq=False, repr=False)
class Run(Shown):
    """One round of MapReduce."""

    job: Any
    params: Params
    counters: Counters  # a counter that nothing incremented reads 0
    trace: Trace | None
    runner: Runner
    parts: list[Part]  # each reducer's output, which on a cluster stays there until asked for
    stored: Iterable[Pair] | None = None  # the same pairs in part files, if it ran through disk

    @cached_property
    def output(self) -> list[Pair]:
        """The pairs that came out: reducer 0's in key order, then reducer 1's, and so on."""
        if self.parts:
            return list(chain(*self.runner.fetch(self.runner.copy(self.parts))))
        if self.stored is not None:
            return list(self.stored)
        if self.trace and self.trace.complete:
            *_, last = self.trace.stages.values()
            return [(record.key, record.value) for record in last]
        raise MinimrError(
            "This iteration's output became the next one's input, and no whole copy is in the "
            "trace. Read it in until(run) as the job goes, or stop at this iteration."
        )

    def hand_on(self) -> list[Part]:
        """Give up the output, for the next round to use up."""
        parts, self.parts = self.parts, []
        vars(self).pop("output", None)
        return parts

    def write(self, folder: Path | Location) -> None:
        """Write the output to a new folder, one `key<TAB>value` part file for each reducer."""
        with new_folder(folder) as place:
            self.write_parts(place, text_line)

    def write_parts(self, folder: Location, line: Line, name: str = "") -> int:
        """Have each part written by the worker that holds it, and return the bytes in all."""
        name = name or ("part-m" if self.job.reducer is None else "part-r")
        parts = self.parts or self.runner.put([self.output])
        task = partial(_write_task, folder, name, line)
        written = self.runner.map(task, {number: (part,) for number, part in enumerate(parts)})
        if not all(part_file(folder, number, name).exists() for number in range(len(parts))):
            raise InputError(
                f"The workers do not share {folder.name}; name a place that all reach."
            )
        return sum(output.report for output in written)

    def __repr__(self) -> str:
        made = self.counters.get(REDUCE_OUTPUT, self.counters[MAP_OUTPUT])
        return f"<Run: {self.counters[MAP_INPUT]:,} records in, {made:,} out>"


def _write_task(folder: Location, name: str, line: Line, number: int, pairs: list[Pair]) -> Output:
    return Output(report=write_part(folder, number, (line(*pair) for pair in pairs), name))


class Runs(Shown, Sequence[Run]):
    """The rounds of an iterated job. `stopped_by` is "until" or "iterations"."""

    def __init__(self, job: Any, pairs: Iterable[Pair]) -> None:
        self.job = job
        self.stopped_by = ""
        self.input = pairs  # which is also the output, until a round has run
        self._runs: list[Run] = []
        self._traced = 0.0

    def add(self, run: Run) -> None:
        """Take the latest round. Past the trace's bound, the one before keeps only counters."""
        self.input = ()
        if self._runs and (trace := self._runs[-1].trace):
            self._traced += trace.size
            if self._traced > HISTORY:
                self._runs[-1].trace = None
        self._runs.append(run)

    @property
    def output(self) -> list[Pair]:
        """The last round's output."""
        return self[-1].output if self else list(self.input)

    @property
    def counters(self) -> Counters:
        """Each counter, added up over all the rounds."""
        return added_up(run.counters for run in self)

    def write(self, folder: Path) -> None:
        """Write the last round's output to a new folder of part files."""
        if not self:
            raise InputError("No iteration ran, so there is nothing to write.")
        self[-1].write(folder)

    @overload
    def __getitem__(self, index: int) -> Run: ...
    @overload
    def __getitem__(self, index: slice) -> list[Run]: ...
    def __getitem__(self, index: int | slice) -> Run | list[Run]:
        return self._runs[index]

    def __len__(self) -> int:
        return len(self._runs)

    def __repr__(self) -> str:
        return f"<Runs: {len(self):,} iterations, stopped by {self.stopped_by}>"


@dataclass(eq=False, repr=False)
class PregelRun(Shown):
    """A finished Pregel run. `stopped_by` is "halted" or "max_steps".

    `supersteps` are those that count. `trace` also has the ones that a crash undid.
    """

    program: Any
    workers: int
    stopped_by: str
    supersteps: list[Superstep]
    trace: list[Superstep]
    aggregated: dict[str, Any]
    runner: Runner
    parts: list[Part]
    order: list[Any]  # the vertices as the caller gave them

    @cached_property
    def _vertices(self) -> dict[Any, Any]:
        found: dict[Any, Any] = {}
        for share in self.runner.fetch(self.parts):
            found |= share.vertices
        given = {name: found.pop(name) for name in self.order if name in found}
        return given | {name: found[name] for name in in_order(found)}

    @cached_property
    def values(self) -> dict[Any, Any]:
        """Each vertex's final value."""
        return {name: vertex.value for name, vertex in self._vertices.items()}

    @cached_property
    def edges(self) -> dict[Any, dict[Any, Any]]:
        """The final graph, as {name: {target: weight}}."""
        return {name: vertex.edges for name, vertex in self._vertices.items()}

    @property
    def counters(self) -> Counters:
        """Each counter, added up over all the supersteps."""
        return added_up(step.counters for step in self.supersteps)

    def __repr__(self) -> str:
        steps = f"{len(self.supersteps):,} supersteps, stopped by {self.stopped_by}"
        return f"<PregelRun: {steps}; values {brief(self.values)}>"
