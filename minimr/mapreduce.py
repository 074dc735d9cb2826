"""MapReduce, in the order of the lecture: split, map, combine, partition, shuffle, sort, reduce.

This is the code that runs your jobs: here, on a cluster and in the checker. Read it from the top.
Every step works on plain Python functions, so you can try each one by itself:

>>> def mapper(_, line):
...     for word in line.split():
...         yield word, 1
>>> def reducer(word, counts):
...     yield word, sum(counts)
>>> job = Job(mapper, reducer)
>>> splits = split([(0, "a b a"), (1, "b c")], mappers=2)
>>> map_task(job, splits[0], reducers=2).sent
[{'a': [1, 1]}, {'b': [1]}]
>>> run_round(job, splits, reducers=2)
[[('a', 2), ('c', 1)], [('b', 2)]]

`Job.run`, at the end, takes the same steps. It also wraps your functions, to copy each pair as the
network would, to explain errors, and to record the trace that the views show.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from math import ceil
from typing import Any

from minimr.runtime.driver import Driver
from minimr.runtime.files import Path
from minimr.runtime.keys import in_order, partition
from minimr.runtime.results import Run, Runs
from minimr.runtime.runners import Crashes
from minimr.runtime.vocabulary import Groups, Output, Pair, Params, RunTasks, one_by_one

# A Pair is (key, value). Groups is {key: [value, value, ...]}.
# Of a task's Output, `kept` stays on its machine, and `sent` has a part for each reduce task.

flatten = chain.from_iterable  # many lists of pairs, as one stream of pairs


def split(records: Sequence[Pair], mappers: int) -> list[Sequence[Pair]]:
    """Split: cut the input into consecutive pieces of about equal size, one for each map task."""
    ends = [ceil(len(records) * number / mappers) for number in range(mappers + 1)]
    return [records[ends[number] : ends[number + 1]] for number in range(mappers)]


def map_task(job: "Job", records: Iterable[Pair], reducers: int) -> Output:
    """What one machine does with one split: map, combine, and partition."""
    pairs = flatten(map_records(job.mapper, records))
    if job.reducer is None:
        return Output(kept=list(pairs))  # a map-only job ends here
    groups = group_by_key(pairs)
    if job.combiner is not None:
        # Combine: reduce this task's own pairs, so that fewer have to cross the network.
        groups = group_by_key(flatten(reduce_buckets(job.combiner, [groups])))
    return Output(sent=partition_groups(groups, job.partitioner or partition, reducers))


def map_records(mapper: Any, records: Iterable[Pair]) -> Iterator[Iterable[Pair]]:
    """Map: call the mapper on each record. Each call gives the pairs that it emitted."""
    for key, value in records:
        yield mapper(key, value)
    if hasattr(mapper, "cleanup"):  # a mapper that is an object may have some pairs left to emit
        yield mapper.cleanup()


def group_by_key(pairs: Iterable[Pair]) -> Groups:
    groups: Groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def partition_groups(groups: Groups, partitioner: Any, reducers: int) -> list[Groups]:
    """Partition: deal the groups into buckets, one for each reduce task.

    The key alone decides the bucket, so every map task sends a key to the same reduce task.
    """
    buckets: list[Groups] = [{} for _ in range(reducers)]
    for key, values in groups.items():
        buckets[partitioner(key, reducers)][key] = values
    return buckets


def shuffle(mapped: list[Output], reducers: int) -> list[list[Groups]]:
    """Shuffle: reduce task r gets bucket r of every map task. Only here does data travel."""
    return [[output.sent[r] for output in mapped] for r in range(reducers)]


def reduce_task(job: "Job", buckets: list[Groups]) -> Output:
    """What one machine does with the buckets that it was sent."""
    return Output(kept=list(flatten(reduce_buckets(job.reducer, buckets))))


def reduce_buckets(reducer: Any, buckets: list[Groups]) -> Iterator[Iterable[Pair]]:
    """Sort the keys. Then reduce: call the reducer once for each, with all of its values.

    A combiner is a reducer too, so both kinds of task use this.
    """
    keys = set().union(*buckets)
    for key in in_order(keys):
        values: list[Any] = []
        for bucket in buckets:
            values += bucket.get(key, ())
        yield reducer(key, values)
    if hasattr(reducer, "cleanup"):
        yield reducer.cleanup()


def run_round(
    job: "Job", splits: list[Any], reducers: int, run_tasks: RunTasks = one_by_one
) -> list[Any]:
    """One whole round of the job. Returns the output in parts, one from each of the last tasks.

    `run_tasks(task, job, inputs)` calls `task(job, input)` for each input, and waits for them all.
    `one_by_one` does that in a plain loop. A cluster does it on many machines at once.
    """
    outputs = run_tasks(map_task, job, splits, reducers=reducers)
    if job.reducer is not None:
        outputs = run_tasks(reduce_task, job, shuffle(outputs, reducers))
    return [output.kept for output in outputs]


def iterate(
    next_round: Callable[[Any], Any], start: Any, iterations: int, until: Callable[[Any], object]
) -> Iterator[Any]:
    """Iterate: give each round the result of the one before, and ask the stop rule after each.

    >>> list(iterate(lambda n: n // 2, start=40, iterations=10, until=lambda n: n < 6))
    [20, 10, 5]
    """
    result = start
    for _ in range(iterations):
        result = next_round(result)
        yield result
        if until(result):
            return


@dataclass(frozen=True)
class Job:
    """A mapper and a reducer, ready to run. With no reducer, the job is map-only.

    A combiner has a reducer's shape. `partitioner(key, reducers)` returns a reducer's number.
    A mapper or reducer may be a class, of which each task makes an object of its own.

    >>> def mapper(name, friends):
    ...     yield name, len(friends)
    >>> Job(mapper).run([("Ada", ["Bo", "Cy"])]).output
    [('Ada', 2)]
    """

    mapper: Any
    reducer: Any = None
    combiner: Any = None
    partitioner: Any = field(default=None, kw_only=True)

    def run(
        self,
        pairs: Iterable[Pair],
        params: Params | None = None,
        mappers: int = 2,
        reducers: int = 2,
        trace: bool = True,
        cluster: Any = None,
        *,
        crash: Crashes = None,
    ) -> Run:
        """Run the job once."""
        return self.iterate(pairs, 1, None, params, mappers, reducers, trace, cluster, crash=crash)[
            0
        ]

    def iterate(
        self,
        pairs: Iterable[Pair],
        iterations: int | None = None,
        until: Callable[[Run], object] | None = None,
        params: Params | Callable[[Run | None], Params] | None = None,
        mappers: int = 2,
        reducers: int = 2,
        trace: bool = True,
        cluster: Any = None,
        *,
        crash: Crashes = None,
        folder: Path | None = None,
        resume: bool = False,
    ) -> Runs:
        """Run the job on its own output, `iterations` times or `until(run)` is true.

        `params` may be a function of the previous run, which is None at first. With a `folder`,
        every iteration goes through part files there, and `resume` carries on after the last.
        """
        # For each round, the driver calls `split` and then `run_round`.
        driver = Driver(
            split=split,
            run_round=run_round,
            job=self,
            pairs=pairs,
            iterations=iterations,
            until=until,
            params=params,
            mappers=mappers,
            reducers=reducers,
            trace=trace,
            cluster=cluster,
            crash=crash,
            folder=folder,
            resume=resume,
        )
        return driver.collect(iterate(driver.next_round, None, driver.limit, driver.is_done))
