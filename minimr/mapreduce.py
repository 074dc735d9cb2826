"""MapReduce, in the order of the lecture: split, map, combine, partition, shuffle, sort, reduce.

This is the code that runs your jobs, here, on a cluster and in the checker. Read it from the top.

The functions of the `job` that a task is given are yours, inside a thin wrapper. It copies each
pair as you emit it, as the network would, and it keeps the counters and the trace. It also turns
a reducer's list of values into a stream, and gives a plain function a `cleanup` that does nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from math import ceil
from typing import Any

from minimr.runners import Crashes, Driver, Tasks
from minimr.support.files import Path
from minimr.support.keys import in_order, partition
from minimr.support.runs import Run, Runs
from minimr.support.vocabulary import Groups, Output, Pair, Params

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


def map_records(mapper: Any, records: Iterable[Pair]) -> Iterator[list[Pair]]:
    """Map: call the mapper on each record. Each call gives the list of pairs that it emitted."""
    for key, value in records:
        yield mapper(key, value)
    yield mapper.cleanup()  # a mapper that is a class may have some pairs left to emit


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


def reduce_buckets(reducer: Any, buckets: list[Groups]) -> Iterator[list[Pair]]:
    """Sort the keys. Then reduce: call the reducer once for each, with all of its values.

    A combiner is a reducer too, so both kinds of task use this.
    """
    keys = set().union(*buckets)
    for key in in_order(keys):
        values: list[Any] = []
        for bucket in buckets:
            values += bucket.get(key, ())
        yield reducer(key, values)
    yield reducer.cleanup()


def run_round(job: "Job", splits: list[Any], reducers: int, tasks: Tasks) -> list[Any]:
    """One whole round of the job. Returns the output in parts, one from each of the last tasks.

    `tasks.run(phase, task, inputs)` calls `task(job, input)` for each of the inputs, on whichever
    machines there are, and waits for them all. It runs a task again if it crashes.
    """
    outputs = tasks.run("map", map_task, splits, reducers=reducers)
    if job.reducer is not None:
        outputs = tasks.run("reduce", reduce_task, shuffle(outputs, reducers))
    return [output.kept for output in outputs]


@dataclass(frozen=True)
class Job:
    """A mapper and a reducer, ready to run. With no reducer, the job is map-only.

    A combiner has a reducer's shape. `partitioner(key, reducers)` returns a reducer's number.
    A mapper or reducer may be a class, of which each task makes an object of its own.

    >>> def mapper(_, line):
    ...     for word in line.split():
    ...         yield word, 1
    >>> def reducer(word, counts):
    ...     yield word, sum(counts)
    >>> sorted(Job(mapper, reducer).run(enumerate(["to be or", "not to be"])).output)
    [('be', 2), ('not', 1), ('or', 1), ('to', 2)]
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
        """Run the job once: `split` the pairs, and then `run_round`."""
        driver = Driver(self, split, run_round, mappers, reducers, trace, cluster, crash)
        return driver.iterate(pairs, iterations=1, params=params)[0]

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
        driver = Driver(self, split, run_round, mappers, reducers, trace, cluster, crash)
        return driver.iterate(pairs, iterations, until, params, folder, resume)
