"""The step view: a MapReduce run's trace, as columns of text for `web/steps/` to draw."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from minimr.runtime import counters
from minimr.runtime.errors import outdated
from minimr.runtime.keys import stable_hash
from minimr.runtime.results import Run, Runs
from minimr.runtime.trace import Abridged, Record, Task, Trace
from minimr.views import html, text
from minimr.views.base import Json, View, kept_positions

KEPT = 400  # records of one stage that are sent to the page, if the trace is only a sample
LETTERS = 70

# For each stage: its title, the phase whose tasks hold it, and the counter of its records.
STAGES = {
    "input": ("Input", "map", counters.MAP_INPUT),
    "mapped": ("Map", "map", counters.MAP_OUTPUT),
    "combined": ("Combine", "map", counters.COMBINE_OUTPUT),
    "shuffled": ("Shuffle", "reduce", counters.REDUCE_INPUT),
    "output": ("Reduce", "reduce", counters.REDUCE_OUTPUT),
}


class StepView(View):
    """A MapReduce run, phase by phase and iteration by iteration."""

    scripts = ("steps/view.js",)
    title = "MapReduce, phase by phase"

    def __init__(self, run: Run | Runs) -> None:
        self._run, self._rounds = run, [run] if isinstance(run, Run) else run
        rounds, job = self._rounds, run.job
        self.data = {
            "iterations": [_iteration(rounds, n) for n in kept_positions(len(rounds))],
            "total": len(rounds),
            "crashes": [n for n, each in enumerate(rounds, 1) if _crashed(each.trace)],
            "remarks": [
                run.legend,
                outdated(job.mapper, job.reducer, job.combiner, job.partitioner),
            ],
        }

    def still(self) -> str:
        """The last iteration as tables."""
        rounds = self._rounds
        if not rounds:
            return html.fallback("No iteration ran.")
        if self.from_start:
            given = _table(rounds[0], "input", _stages(rounds[0])["input"])
            return html.fallback("Run the cell to see what becomes of this input.", [given])
        run = rounds[-1]
        stages = _stages(run) if run.trace else {}
        parts = [_table(run, stage, records) for stage, records in stages.items()]
        totals = [(name, shown) for name, shown, _ in _counters(run)]
        parts.append(html.Table("Counters", ("counter", "value"), totals))
        notes = [f"Iteration {len(rounds):,}, the last."] if len(rounds) > 1 else []
        notes += [_note(run, rounds), *self.data["remarks"]]
        notes += [
            f"In iteration {n}, {task.phase} task {task.number} crashed and was run again."
            for n, each in enumerate(rounds, 1)
            for task in _crashed(each.trace)
        ]
        return html.fallback(" ".join(notes).strip(), parts)

    def __repr__(self) -> str:
        return repr(self._run)


def _iteration(rounds: Sequence[Run], position: int) -> Json:
    """Everything that the page shows of one iteration."""
    run = rounds[position]
    return {
        "number": position + 1,
        "columns": _columns(run),
        "counters": _counters(run)[:60],
        "params": [(text.name(k), text.value(v)) for k, v in run.params.items()][:12],
        "sampled": bool(run.trace and not run.trace.complete),
        "note": _note(run, rounds),
    }


def _table(run: Run, stage: str, records: list[Record]) -> html.Table:
    title, phase, counter = STAGES[stage]
    rows = [(_owner(r), text.value(r.key), text.value(r.value)) for r in records[: html.ROWS]]
    heads = "split" if stage == "input" else f"{phase} task", "key", "value"
    return html.Table(title, heads, rows, run.counters[counter])


def _owner(record: Record) -> str:
    return f"{record.task}, in cleanup" if record.cleanup else str(record.task)


def _crashed(trace: Trace | None) -> list[Task]:
    return [task for task in trace.tasks if task.crashed] if trace else []


def _counters(run: Run) -> list[tuple[str, str, bool]]:
    """(name, value, whether it is the user's own), with the user's first."""
    rows = []
    for name, count in run.counters.items():
        shown = f"{count:,}" if isinstance(count, int) else text.value(count)
        rows.append((text.name(name), shown, name not in counters.BUILT_IN))
    return sorted(rows, key=lambda row: not row[2])


def _stages(run: Run) -> dict[str, list[Record]]:
    """Each stage that the job has, with whichever of its records were traced."""
    traced = run.trace.stages if run.trace else {}
    return {
        s: traced.get(s, []) for s, (_, _, counter) in STAGES.items() if counter in run.counters
    }


def _columns(run: Run) -> list[Json]:
    stages = _stages(run)
    whole = run.trace and run.trace.complete
    each_kept = [list(range(len(s))) for s in stages.values()] if whole else _kept(stages)
    columns, places = [], dict[int, int]()
    for (stage, records), kept in zip(stages.items(), each_kept, strict=True):
        title, phase, counter = STAGES[stage]
        rows = [
            (
                text.value(record.key, LETTERS),
                text.value(record.value, LETTERS),
                record.task,
                [places[source] for source in record.sources if source in places],
                "from cleanup():" if record.cleanup else "",
                record.any_of,
            )
            for record in map(records.__getitem__, kept)
        ]
        places = {position: place for place, position in enumerate(kept)}
        attempts = [t for t in run.trace.tasks if t.phase == phase] if run.trace else []
        columns.append(
            {
                "stage": stage,
                "title": title,
                "total": run.counters[counter],
                "records": rows,
                "tasks": {t.number: t.counters.get(counter, 0) for t in attempts if not t.crashed},
                "crashed": [_attempt(t) for t in attempts if t.crashed and stage in _WORK],
            }
        )
        if stage == "shuffled" and run.job.partitioner is None:
            columns[-1]["hashes"] = [_hash_of(records[position].key) for position in kept]
    return columns


def _hash_of(key: Any) -> int | None:
    return None if isinstance(key, Abridged) else stable_hash(key)


_WORK = {"mapped", "output"}  # the stages in which a crashed attempt's lost work is shown


def _attempt(task: Task) -> Json:
    role, noun = ("mapper", "record") if task.phase == "map" else ("reducer", "group")
    read = task.counters.get(counters.MAP_INPUT if role == "mapper" else counters.REDUCE_GROUPS, 0)
    lost = [pair for call in task.logs[role].calls for pair in call.emitted][:3]
    emitted = task.counters[counters.MAP_OUTPUT if role == "mapper" else counters.REDUCE_OUTPUT]
    return {
        "task": task.number,
        "after": text.count(read, noun),
        "lost": [(text.value(k, LETTERS), text.value(v, LETTERS)) for k, v in lost],
        "more": emitted - len(lost),
    }


def _kept(stages: dict[str, list[Record]]) -> list[list[int]]:
    """The positions to send of each stage: first what made the records kept of the next one."""
    kept: list[list[int]] = []
    wanted: set[int] = set()
    for records in reversed(stages.values()):
        in_task, in_group = Counter[int](), Counter[str]()
        order = []
        for position, record in enumerate(records):
            # Every task has its share, and one large group cannot take it all.
            in_task[record.task] += 1
            in_group[key := text.value(record.key)] += 1
            order.append(
                (in_group[key] > 20, position not in wanted, in_task[record.task], position)
            )
        kept.append(sorted(position for *_, position in sorted(order)[:KEPT]))
        wanted = {source for position in kept[-1] for source in records[position].sources}
    return kept[::-1]


def _note(run: Run, rounds: Sequence[Run]) -> str:
    if run.trace is None and rounds[-1].trace is None:
        return (
            "No trace was kept (trace=False), so these are only counts. The results are in .output."
        )
    if run.trace is None:
        return (
            "Only this iteration's counters were kept. A long run keeps the records of its "
            "early iterations and of its last."
        )
    if not run.trace.complete:
        return (
            "Too large to show whole: these are the first records of each task, and the rest are "
            "left out, so some records' sources are missing. Every count is exact."
        )
    return ""
