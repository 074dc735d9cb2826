"""Running the tasks of one MapReduce round: with wrapped functions, and again after a crash."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from minimr.runners.crashes import Crash
from minimr.support import counters as names
from minimr.support.errors import ClusterError
from minimr.support.trace import GroupLog, Log, Task
from minimr.support.vocabulary import Function, Output, Params, Part, Runner
from minimr.support.wrappers import Crashed, Wrapper, wrapped_partitioner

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
