"""Driving a MapReduce job: round after round, and within a round, task after task."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from inspect import CO_GENERATOR
from itertools import chain
from types import GeneratorType
from typing import Any

from minimr.runtime import counters as names
from minimr.runtime.counters import Counters
from minimr.runtime.disk import Disk
from minimr.runtime.errors import (
    ClusterError,
    Code,
    InputError,
    Misuse,
    NotSettled,
    ShortErrors,
    blame,
    brief,
    need_count,
    outdated,
)
from minimr.runtime.files import Lines, Path
from minimr.runtime.params import checked_params
from minimr.runtime.results import Run, Runs
from minimr.runtime.runners import (
    Crash,
    Crashes,
    collecting_less_often,
    planned,
    runner_for,
    too_late,
)
from minimr.runtime.trace import TRACE_BUDGET, GroupLog, Log, Task, Trace
from minimr.runtime.values import snapshot
from minimr.runtime.vocabulary import GUARD, Function, Output, Pair, Params, Part, Runner
from minimr.runtime.wrappers import Crashed, Wrapper, wrapped_partitioner


@dataclass(kw_only=True)
class Driver:
    """Gives each round its input and params, and keeps the results.

    `split` and `run_round` are those of `mapreduce.py`. The rest are the options of `Job.iterate`.
    """

    split: Function
    run_round: Function
    job: Any
    pairs: Iterable[Pair]
    iterations: int | None
    until: Callable[[Run], object] | None
    params: Params | Callable[[Run | None], Params] | None
    mappers: int
    reducers: int
    trace: bool
    cluster: Any
    crash: Crashes
    folder: Path | None
    resume: bool

    def __post_init__(self) -> None:
        self.limit = GUARD if self.iterations is None else self.iterations
        self._require_sound_options()
        job = self.job
        require_sound_job(job)
        if warning := outdated(job.mapper, job.reducer, job.combiner, job.partitioner):
            print(f"{warning} Run the cell that makes the Job again.")
        tasks = {"map": self.mappers, "reduce": self.reducers if job.reducer else 0}
        self.crashes = planned(self.crash, tasks)
        self._require_crashes_by(self.limit)
        self.runner = runner_for(self.cluster)
        given = self.pairs if isinstance(self.pairs, Lines) else _checked_input(self.pairs)
        self.runs = Runs(job, given)
        self.disk: Disk | None = None
        if self.folder is not None:
            sizes = self.mappers, self.reducers
            self.disk = Disk(self.folder, self.resume, job, given, self.runner, sizes)

    def next_round(self, previous: Run | None) -> Run:
        given = self.params
        if callable(given):
            given = _ask(given, previous, "params")
        params = snapshot(checked_params(given))
        due = [crash for crash in self.crashes if crash.iteration == len(self.runs) + 1]
        budget = TRACE_BUDGET / max(self.mappers, self.reducers) if self.trace else 0

        def compute() -> Run:
            tasks = Tasks(self.runner, params, budget, due)
            parts = self.run_round(self.job, self._splits(previous), self.reducers, tasks.run)
            trace = Trace(tasks.attempts) if self.trace else None
            return Run(self.job, params, tasks.counters(), trace, self.runner, parts)

        return self.disk.next_round(params, compute, may_skip=not due) if self.disk else compute()

    def is_done(self, run: Run) -> bool:
        if self.until and _ask(self.until, run, "the stop rule"):
            self.runs.stopped_by = "until"
        return bool(self.runs.stopped_by)

    def collect(self, rounds: Iterable[Run]) -> Runs:
        """Run the rounds, and refuse a job that did not end as its options say."""
        runs = self.runs
        with ShortErrors(), collecting_less_often():
            for run in rounds:
                runs.add(run)
        if self.iterations is None and not runs.stopped_by:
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

    def _splits(self, previous: Run | None) -> list[Part]:
        given, mappers = self.runs.input, self.mappers
        if previous is None and isinstance(given, Lines):  # each map task reads its own
            return self.runner.put(given.splits(mappers))
        if previous is None:  # a copy, so that running a cell twice gives the same answer twice
            return self.runner.put(self.split([snapshot(record) for record in given], mappers))
        parts = previous.hand_on()
        if self.disk:
            return self.runner.put(self.disk.splits(mappers))
        if len(parts) == mappers:  # each map task reads one reducer's output, where it lies
            return parts
        (output,) = self.runner.map(partial(_split_task, self.split, mappers), {0: (parts,)})
        return list(output.sent)

    def _require_sound_options(self) -> None:
        need_count("mappers", self.mappers)
        need_count("reducers", self.reducers)
        if self.iterations is None and self.until is None:
            raise InputError("Say when to stop: give iterate() iterations=, until=, or both.")
        need_count("iterations", self.limit, 0)
        if self.resume and self.folder is None:
            raise InputError("resume=True needs the folder= to resume from.")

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


# Running the tasks of one MapReduce round: with wrapped functions, and again after a crash.

MOST_ATTEMPTS = 4  # Hadoop's default too


@dataclass(frozen=True)
class Attempt:
    """A task of `mapreduce.py`, ready to be sent to a machine. Its report is a `Task`."""

    phase: str  # "map" or "reduce"
    task: Callable[..., Output]
    options: dict[str, Any]  # the task's arguments after its input
    job: Any
    params: Params
    trace_budget: float
    crash_after: int | None = None

    def __call__(self, number: int, given: Any) -> Output:
        with names.counting() as counters:
            wrappers = self._mapping(number) if self.phase == "map" else self._reducing(given)
            try:
                output = self.task(self._job_with(wrappers), given, **self.options)
            except Crashed:
                output = Output()
        counters |= (
            _map_counts(wrappers) if self.phase == "map" else _reduce_counts(wrappers, given)
        )
        logs = {role: each.log for role, each in wrappers.items()}
        if self.phase == "reduce":
            logs["reducer"].buckets = []  # the report travels, and they must not go with it
        crashed = self.crash_after is not None
        return output._replace(report=Task(self.phase, number, counters, logs, crashed))

    def _job_with(self, wrappers: dict[str, Any]) -> Any:
        functions = {role: wrapper.function for role, wrapper in wrappers.items()}
        if self.phase == "map" and self.job.partitioner is not None:
            functions["partitioner"] = wrapped_partitioner(self.job.partitioner, self.params)
        return replace(self.job, **functions)

    def _mapping(self, number: int) -> dict[str, Any]:
        job, params, log = self.job, self.params, Log(self.trace_budget)
        shuffled = job.reducer is not None
        wrappers: dict[str, Any] = {
            "mapper": Wrapper(job.mapper, "mapper", params, log, shuffled, self.crash_after)
        }
        if job.combiner is not None:
            log = GroupLog(self.trace_budget, map_task=number)
            wrappers["combiner"] = Wrapper(job.combiner, "combiner", params, log, shuffled=True)
        return wrappers

    def _reducing(self, buckets: Any) -> dict[str, Any]:
        log = GroupLog(self.trace_budget, buckets=buckets)
        reducer = Wrapper(self.job.reducer, "reducer", self.params, log, False, self.crash_after)
        return {"reducer": reducer}


def _map_counts(wrappers: dict[str, Any]) -> dict[str, int]:
    mapper = wrappers["mapper"]
    counts = {names.MAP_INPUT: mapper.calls, names.MAP_OUTPUT: mapper.emitted}
    if combiner := wrappers.get("combiner"):
        counts |= {names.COMBINE_INPUT: mapper.emitted, names.COMBINE_OUTPUT: combiner.emitted}
    return counts


def _reduce_counts(wrappers: dict[str, Any], buckets: Any) -> dict[str, int]:
    reducer = wrappers["reducer"]
    return {
        names.REDUCE_GROUPS: reducer.calls,
        names.REDUCE_INPUT: sum(sum(map(len, bucket.values())) for bucket in buckets),
        names.REDUCE_OUTPUT: reducer.emitted,
    }


@dataclass
class Tasks:
    """Runs the phases of one round. `attempts` gathers the report of each, crashed or not."""

    runner: Runner
    params: Params
    trace_budget: float  # for each function in each task
    crashes: list[Crash]
    attempts: list[Task] = field(default_factory=list)

    def run(self, task: Function, job: Any, inputs: list[Part], **options: Any) -> list[Output]:
        """The output of `task(job, input, **options)` for each input. The inputs are used up."""
        phase = task.__name__.removesuffix("_task")
        attempt = Attempt(phase, task, options, job, self.params, self.trace_budget)
        for crash in self.crashes:
            if crash.phase == phase:
                self._crash(replace(attempt, crash_after=crash.after), crash.number, inputs)
        outputs = self.runner.map(attempt, {n: (given,) for n, given in enumerate(inputs)})
        inputs.clear()  # so that their memory is free for the next phase
        self.attempts += [output.report for output in outputs]
        return outputs

    def counters(self) -> names.Counters:
        """Only the attempts that succeeded count."""
        return names.added_up(each.counters for each in self.attempts if not each.crashed)

    def _crash(self, attempt: Attempt, number: int, inputs: list[Part]) -> None:
        (spare,) = self.runner.copy([inputs[number]])
        (output,) = self.runner.map(attempt, {number: (spare,)})
        self.attempts.append(output.report)
        tries = [
            each for each in self.attempts if (each.phase, each.number) == (attempt.phase, number)
        ]
        if len(tries) == MOST_ATTEMPTS:
            raise ClusterError(
                f"The job failed, because {attempt.phase} task {number} crashed {MOST_ATTEMPTS} "
                "times. Hadoop gives up at that point too."
            )
