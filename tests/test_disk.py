import json
import math
import os
from collections import Counter
from pathlib import Path

import pytest

from minimr import ClusterError, Crash, FunctionError, InputError, Job, increment, read_lines
from tests.cases import HADOOP_TOTAL_PR, LAB, lab_mapper, lab_reducer


def step(key, node):
    count, extra = node
    increment("count", count)
    yield key, (count + 1, extra)


def test_the_labs_job_iterates_through_disk_and_counts_the_bytes(tmp_path):
    (tmp_path / "pr.txt").write_text(LAB)
    lines = read_lines(tmp_path / "pr.txt")
    runs = Job(lab_mapper, lab_reducer).iterate(lines, 10, folder=tmp_path / "work")
    assert [run.counters["TotalPR"] for run in runs] == HADOOP_TOTAL_PR
    folders = sorted((tmp_path / "work").glob("iteration-*"))
    sizes = [sum(part.stat().st_size for part in folder.glob("part-*")) for folder in folders]
    assert [run.counters["bytes written"] for run in runs] == sizes
    assert [run.counters["bytes read"] for run in runs] == [len(LAB), *sizes[:-1]]


def test_pairs_come_back_from_disk_exactly(tmp_path):
    extra = [math.inf, -math.inf, "inf\t\n百", (1,), {2}, set(), {"k": None}, True, 1e-320]
    runs = Job(step).iterate([(("a", 1), (0, extra))], 3, folder=tmp_path / "w", trace=False)
    assert runs.output == [(("a", 1), (3, extra))]
    assert runs[0].output == [(("a", 1), (1, extra))]


def test_a_run_that_died_resumes_from_its_last_finished_iteration(tmp_path, capsys):
    def fragile(key, node, *, total):
        print(node[0], end="")
        return step(key, (node[0], total))

    def params(previous):
        return {"total": previous.params["total"] + previous.counters["count"] if previous else 0}

    job, pairs, folder = Job(fragile), [("a", (0, None))], tmp_path / "w"
    fatal = [Crash("map", 0, after=0, iteration=3)] * 4
    with pytest.raises(ClusterError):
        job.iterate(pairs, 5, params=params, folder=folder, crash=fatal)
    (folder / "iteration-00003").mkdir()
    (folder / "iteration-00003" / "part-m-00000").write_text("half a li")
    runs = job.iterate(pairs, 5, params=params, folder=folder, resume=True)
    assert capsys.readouterr().out == "01234", "nothing is done twice"
    assert runs.output == job.iterate(pairs, 5, params=params).output == [("a", (5, 6))]
    assert [run.counters["count"] for run in runs] == [0, 1, 2, 3, 4]


def scaled(key, value, *, by):
    increment("large", value > 3)
    yield key, value * by


@pytest.mark.parametrize(
    ("mapper", "start", "by"),
    [(scaled, 5, 2), (scaled, 1, 3), (lambda key, value: [(key, value + 1)], 1, 2)],
    ids=["input", "params", "code"],
)
def test_resuming_another_job_is_refused(tmp_path, mapper, start, by):
    Job(scaled).iterate({"a": 1}, 2, params={"by": 2}, folder=tmp_path / "w")
    with pytest.raises(InputError, match="not what this job gives"):
        Job(mapper).iterate({"a": start}, 4, params={"by": by}, folder=tmp_path / "w", resume=True)


def imported_late(path):
    import pathlib

    return pathlib.Path(path).read_text()


READERS = {
    "open": lambda path: open(path).read(),  # noqa: SIM115
    "pathlib": lambda path: Path(path).read_text(),
    "a late import": imported_late,
    "read_lines": lambda path: next(iter(read_lines(path)))[1],
    "the file's size": lambda path: os.stat(path).st_size,
    "the environment": lambda path: os.environ["FACTOR"],
}


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_a_job_that_looks_outside_itself_resumes_only_if_it_sees_the_same(
    tmp_path, monkeypatch, read
):
    def mapper(key, value, *, path):
        yield key, value * int(read(path))

    def run(factor, iterations, folder):
        (tmp_path / "factor").write_text(factor)
        monkeypatch.setenv("FACTOR", factor)
        params = {"path": str(tmp_path / "factor")}
        options = {"params": params, "folder": tmp_path / folder, "resume": True}
        return Job(mapper).iterate({"a": 1}, iterations, **options).output

    run("02", 2, "w")
    assert run("02", 3, "w") == run("02", 3, "fresh")
    with pytest.raises(InputError, match="not what this job gives"):
        run("100", 4, "w")


def test_a_job_that_only_calculates_is_not_run_again(tmp_path, capsys):
    class Mapper:
        def __call__(self, key, value):
            import heapq

            print("ran")
            increment("calls")
            yield key, math.sqrt(max(heapq.nlargest(1, Counter([value]))))

    Job(Mapper).iterate({"a": 256}, 2, folder=tmp_path / "w")
    runs = Job(Mapper).iterate({"a": 256}, 3, folder=tmp_path / "w", resume=True)
    assert (runs.output, capsys.readouterr().out) == ([("a", 2)], "ran\n" * 3)


def test_a_crash_that_is_staged_in_a_stored_iteration_happens(tmp_path):
    job, folder = Job(lambda key, value: [(key, value + 1)]), tmp_path / "work"
    job.iterate({"a": 0}, 3, folder=folder)
    runs = job.iterate({"a": 0}, 4, folder=folder, resume=True, crash=Crash("map", iteration=2))
    assert (runs.output, runs[0].trace, runs[1].trace.tasks[0].crashed) == ([("a", 4)], None, True)


def test_resuming_stops_where_a_fresh_run_would(tmp_path):
    options = {"params": {"by": 2}, "folder": tmp_path / "w", "resume": True}
    Job(scaled).iterate({"a": 1}, 6, **options)
    runs = Job(scaled).iterate({"a": 1}, until=lambda run: run.counters["large"], **options)
    assert (len(runs), runs.stopped_by, runs.output) == (3, "until", [("a", 8)])


def test_a_folder_of_format_1_resumes(tmp_path):
    first = tmp_path / "iteration-00001"
    first.mkdir()
    (tmp_path / "_iterations").touch()
    (first / "_SUCCESS").touch()
    (first / "part-m-00000").write_text("'a'\t(1, 1e999)\n")
    about = {"format": 1, "text": False, "counters": [["bytes written", 15]]}
    (first / "_round.json").write_text(json.dumps(about))
    runs = Job(step).iterate([("a", (0, math.inf))], 2, mappers=1, folder=tmp_path, resume=True)
    assert runs.output == [("a", (2, math.inf))]


def test_a_folder_is_reused_only_when_asked_and_only_if_it_is_ours(tmp_path):
    Job(step).iterate([("a", (0, 0))], 1, folder=tmp_path / "w")
    with pytest.raises(InputError, match="resume=True"):
        Job(step).iterate([("a", (0, 0))], 1, folder=tmp_path / "w")
    with pytest.raises(InputError, match="already exists"):
        Job(step).iterate([("a", (0, 0))], 1, folder=tmp_path, resume=True)


def test_a_job_that_failed_in_its_first_iteration_can_simply_be_run_again(tmp_path):
    with pytest.raises(FunctionError):
        Job(step).iterate([("a", None)], 1, folder=tmp_path / "w")
    assert Job(step).iterate([("a", (0, 0))], 1, folder=tmp_path / "w").output == [("a", (1, 0))]


def test_an_attribute_of_a_function_is_part_of_the_job(tmp_path):
    def scale(key, value):
        yield key, scale.factor * value

    scale.factor = 2
    Job(scale).iterate([("x", 1)], 2, folder=tmp_path / "work")
    scale.factor = 3
    with pytest.raises(InputError, match="not what this job gives"):
        Job(scale).iterate([("x", 1)], 3, folder=tmp_path / "work", resume=True)
