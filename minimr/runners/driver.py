"""The driver of a MapReduce job: it runs round after round, and asks the stop rule between."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial
from inspect import CO_GENERATOR
from itertools import chain
from types import GeneratorType
from typing import Any

from minimr.runners.choosing import runner_for
from minimr.runners.crashes import Crashes, planned, too_late
from minimr.runners.disk import Disk
from minimr.runners.local import collecting_less_often
from minimr.runners.tasks import Tasks
from minimr.support.blame import ShortErrors, blame
from minimr.support.copies import snapshot
from minimr.support.counters import Counters
from minimr.support.errors import Code, InputError, Misuse, NotSettled, brief, need_count
from minimr.support.files import Path
from minimr.support.lines import Lines
from minimr.support.params import checked_params
from minimr.support.runs import Run, Runs
from minimr.support.trace import TRACE_BUDGET, Trace
from minimr.support.vocabulary import GUARD, Function, Output, Pair, Params, Part


class Driver:
    """`split` and `run_round` are those of `mapreduce.py`."""

    def __init__(
        self,
        job: Any,
        split: Function,
        run_round: Function,
        mappers: int,
        reducers: int,
        trace: bool,
        cluster: Any,
        crash: Crashes,
    ) -> None:
        need_count("mappers", mappers)
        need_count("reducers", reducers)
        require_sound_job(job)
        self.job, self.split, self.run_round = job, split, run_round
        self.mappers, self.reducers = mappers, reducers
        self.trace_budget = TRACE_BUDGET / max(mappers, reducers) if trace else 0
        self.crashes = planned(crash, {"map": mappers, "reduce": reducers if job.reducer else 0})
        self.runner = runner_for(cluster)

    def iterate(
        self,
        pairs: Iterable[Pair],
        iterations: int | None = None,
        until: Callable[[Run], object] | None = None,
        params: Params | Callable[[Run | None], Params] | None = None,
        folder: Path | None = None,
        resume: bool = False,
    ) -> Runs:
        if iterations is None and until is None:
            raise InputError("Say when to stop: give iterate() iterations=, until=, or both.")
        limit = GUARD if iterations is None else iterations
        need_count("iterations", limit, 0)
        self._require_crashes_by(limit)
        if resume and folder is None:
            raise InputError("resume=True needs the folder= to resume from.")
        runs = Runs(self.job, pairs if isinstance(pairs, Lines) else _checked_input(pairs))
        with ShortErrors(), collecting_less_often():
            disk = None if folder is None else self._open_disk(folder, resume, runs.input)
            while len(runs) < limit and not runs.stopped_by:
                previous = runs[-1] if runs else None
                given = _ask(params, previous, "params") if callable(params) else params
                runs.add(self._next_round(runs, snapshot(checked_params(given)), disk))
                if until and _ask(until, runs[-1], "the stop rule"):
                    runs.stopped_by = "until"
        if iterations is None and not runs.stopped_by:
            raise NotSettled(
                f"until() was still false after {GUARD:,} iterations, so there is no answer. Check "
                f"the rule against the last counters, {dict(runs[-1].counters)}, or allow more "
                "with iterations=."
            )
        self._require_crashes_by(len(runs))
        if runs:
            _warn_of_printed_pairs(self.job, runs[0].counters)
        runs.stopped_by = runs.stopped_by or "iterations"
        return runs

    def _open_disk(self, folder: Path, resume: bool, pairs: Iterable[Pair]) -> Disk:
        return Disk(folder, resume, self.job, pairs, self.runner, (self.mappers, self.reducers))

    def _next_round(self, runs: Runs, params: Params, disk: Disk | None) -> Run:
        due = [crash for crash in self.crashes if crash.iteration == len(runs) + 1]

        def compute() -> Run:
            tasks = Tasks(self.runner, self.job, params, self.trace_budget, due)
            parts = self.run_round(self.job, self._splits(runs, disk), self.reducers, tasks)
            trace = Trace(tasks.attempts) if self.trace_budget else None
            return Run(self.job, params, tasks.counters(), trace, self.runner, parts)

        return disk.next_round(params, compute, may_skip=not due) if disk else compute()

    def _splits(self, runs: Runs, disk: Disk | None) -> list[Part]:
        if not runs and isinstance(runs.input, Lines):  # each map task reads its own
            return self.runner.put(runs.input.splits(self.mappers))
        if not runs:  # a copy, so that running a cell twice gives the same answer twice
            records = [snapshot(record) for record in runs.input]
            return self.runner.put(self.split(records, self.mappers))
        parts = runs[-1].hand_on()
        if disk:
            return self.runner.put(disk.splits(self.mappers))
        if len(parts) == self.mappers:  # each map task reads one reducer's output, where it lies
            return parts
        (output,) = self.runner.map(partial(_split_task, self.split, self.mappers), {0: (parts,)})
        return list(output.sent)

    def _require_crashes_by(self, last: int) -> None:
        for crash in self.crashes:
            if crash.iteration > last:
                raise too_late("iteration", crash.iteration, last)


def require_sound_job(job: Any) -> None:
    if job.reducer is None and (job.combiner or job.partitioner):
        raise InputError("A job with no reducer has no shuffle to combine or partition.")


def _warn_of_printed_pairs(job: Any, counters: Counters) -> None:
    """In Hadoop Streaming a script prints its pairs. Here that would only give an empty output."""
    for role, phase in (("mapper", "map"), ("reducer", "reduce")):
        code = getattr(getattr(job, role), "__code__", None)
        is_silent = counters[f"{phase} input records"] and not counters[f"{phase} output records"]
        if (
            is_silent
            and code
            and not code.co_flags & CO_GENERATOR
            and {"print", "stdout"} & set(code.co_names)
        ):
            advice = f"The {role} emitted nothing. To emit a pair, `yield` it; printing does not."
            warnings.warn_explicit(advice, UserWarning, code.co_filename, code.co_firstlineno)


def _split_task(split: Function, mappers: int, number: int, parts: list[list[Pair]]) -> Output:
    return Output(sent=split(list(chain(*parts)), mappers))


def _checked_input(pairs: Any) -> list[Pair]:
    """A job's input as a list of pairs. A dict stands for its items."""
    if isinstance(pairs, str | bytes) or not isinstance(pairs, Iterable):
        raise InputError(
            f"A job's input is a list of (key, value) pairs, not {brief(pairs)}. "
            "For a file, use read_lines(path); for a text, enumerate(text.splitlines())."
        )
    records = list(pairs.items() if isinstance(pairs, dict) else pairs)
    for record in records:
        if not isinstance(record, tuple | list) or len(record) != 2:
            raise InputError(
                f"A job's input is (key, value) pairs, and {brief(record)} is not one. "
                "enumerate(items) gives each item a key."
            )
    return records


def _ask(function: Function, run: Run | None, role: str) -> Any:
    try:
        answer = function(run)
        if isinstance(answer, GeneratorType):
            raise Misuse(Code.BAD_RESULT, "It yields. It has to `return` its answer.")
        return answer
    except (Exception, KeyboardInterrupt) as error:
        when = "with None, as no iteration has run yet" if run is None else "with the latest run"
        raise blame(error, function, role, f"It was called as {role}, {when}.") from error
