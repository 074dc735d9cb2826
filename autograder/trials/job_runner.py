"""One round of a student's jobs: `mapreduce.run_round`, with its tasks sent to the sandboxes."""

import pickle
import zlib
from collections import Counter
from dataclasses import replace
from typing import Any

from autograder.chaining import run_chain
from autograder.sandbox import codec
from autograder.sandbox.job_tasks import Done, Link, RunTasks
from autograder.sandbox.protocol import GARBLED
from autograder.trials.cluster import Stopped
from autograder.trials.meter import Shuffle
from autograder.trials.outcome import Outcome
from minimr import Crash, Job
from minimr.mapreduce import flatten, run_round, split
from minimr.runners.local import LocalRunner
from minimr.runners.tasks import Tasks
from minimr.support.counters import BUILT_IN, Counters, added_up
from minimr.support.trace import Task
from minimr.support.vocabulary import Output, Pair

_IN_THE_SANDBOX = "a function that only the sandboxes have"


def run_task_by_task(outcome: Outcome, records: list[Pair]) -> tuple[list[Pair], Counters]:
    """The last job's output, and the counters of all the jobs."""
    shapes, now, meter = outcome.tester.shape.jobs, outcome.trial.conditions, outcome.meter
    meter.mapped, meter.reduced = [], []
    counters = []

    def run_job(place: int, reading: list[Any], side: list[Any] | None) -> list[Any]:
        if side is not None:
            meter.side_share = max(meter.side_share, _share(side, records))
        job = Job(_IN_THE_SANDBOX, _IN_THE_SANDBOX if shapes[place].reduces else None)
        runner = _JobRunner(outcome, Link(place, place == len(shapes) - 1, side))
        crashes = [Crash("map", 0), Crash("reduce", 0)] if now.retry else []
        tasks = Tasks(runner, outcome.params, 0, crashes)
        parts = run_round(job, split(reading, now.tasks), now.reducers, tasks.run)
        counters.append(tasks.counters())
        return list(flatten(parts))

    output = run_chain(records, [shape.asks_for for shape in shapes], outcome.params, run_job)
    total = added_up(counters)
    meter.largest_total = max(meter.largest_total, len(codec.encode(own_counters(total))))
    return output, total


def own_counters(counters: Counters) -> dict[Any, float]:
    return {name: count for name, count in counters.items() if name not in BUILT_IN}


def _share(side: list[bytes], records: list[Pair]) -> float:
    """How much the side data holds beside the input. Compressing both makes that fair."""
    values = b"".join(pickle.dumps(value) for _, value in records)
    return len(zlib.compress(b"".join(side))) / len(zlib.compress(values))


class _JobRunner(LocalRunner):
    """Its parts are sealed, or are the input, so that copying them costs nothing."""

    def __init__(self, outcome: Outcome, link: Link) -> None:
        self.outcome, self.link, self.meter = outcome, link, outcome.meter
        self.orders = outcome.trial.orders(outcome.question.roles)
        self.shape = outcome.tester.shape.jobs[link.number]
        self.meter.mapped.append([])
        self.meter.reduced.append([])

    def copy(self, parts: list[Any]) -> list[Any]:
        return parts

    def map(self, task: Any, inputs: dict[int, tuple[Any, ...]]) -> list[Output]:
        attempt, crashed = replace(task, job=None), task.crash_after is not None
        given = {number: part for number, (part,) in inputs.items()}
        results = self.outcome.tester.cluster.share_out(
            given,
            lambda own: RunTasks(attempt, self.link, self.orders, own),
            self.outcome.trial.machines,
        )
        if not crashed and task.phase == "map":
            self._note_mapped(results, list(given.values()))
        elif not crashed:
            self._note_reduced(results)
        return [
            Output(
                done.pairs if self.link.is_last else done.sealed,
                [bucket.sealed for bucket in done.buckets],
                Task(task.phase, number, done.counters, {}, crashed),
            )
            for number, done in zip(inputs, results, strict=True)
        ]

    def _note_mapped(self, results: list[Done], splits: list[Any]) -> None:
        reducers = self.outcome.trial.conditions.reducers if self.shape.reduces else 0
        if any(len(done.buckets) != reducers for done in results):
            raise Stopped(GARBLED)
        groups = Counter[str]()
        for done in results:
            self.meter.mapped[-1] += done.calls
            for sent in flatten(bucket.sent for bucket in done.buckets):
                groups[sent.label] += sent.values
                self.meter.largest_value = max(self.meter.largest_value, sent.largest)
        self.meter.count(groups)
        if self.orders.weigh:
            self.meter.shuffles.append(self._weighed(results, len(pickle.dumps(splits))))

    def _weighed(self, results: list[Done], input_size: int) -> Shuffle:
        shuffle = Shuffle(self.shape.steers, self.link.is_last, input_size)
        for done in results:
            shuffle.senders += done.senders
            for number, bucket in enumerate(done.buckets):
                shuffle.tasks[number].size += len(bucket.sealed)
                shuffle.tasks[number].heard += bucket.heard
                for sent in bucket.sent:
                    shuffle.keys[sent.label].size += sent.size
                    shuffle.keys[sent.label].heard += sent.heard
        return shuffle

    def _note_reduced(self, results: list[Done]) -> None:
        for number, done in enumerate(results):
            self.meter.reduced[-1] += done.calls
            self.meter.most_kept = max(self.meter.most_kept, done.kept)
            if self.orders.weigh:
                shuffle = self.meter.shuffles[-1]
                shuffle.tasks[number].made = sum(done.made.values())
                for name in done.made.keys() & shuffle.keys.keys():
                    shuffle.keys[name].made = done.made[name]
