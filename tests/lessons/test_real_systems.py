"""Lesson 12's programs, unchanged, under madoop and Spark."""

import os
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from pytest import approx

from minimr.algorithms import word_count
from minimr.views import PRESETS
from tests.cases import HADOOP_RANKS
from tests.lessons.sittings import LESSONS, sources

CELLS = sources(LESSONS["12"])


def madoop(folder, job, given, output):
    """The lines that one of the lesson's Streaming jobs writes."""
    for phase in ("map", "reduce"):
        script = folder / f"{job}_{phase}.py"
        script.write_text(CELLS[f"{job}-{phase}"].partition("\n")[2])  # without its %%writefile
        script.chmod(0o755)
    scripts = ["-mapper", f"{job}_map.py", "-reducer", f"{job}_reduce.py"]
    command = [sys.executable, "-m", "madoop", "-input", given, "-output", output, *scripts]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return [line for part in (folder / output).glob("part-*") for line in part.open()]


def test_word_count_under_madoop(tmp_path):
    (tmp_path / "text.txt").write_text(text := "the cat sat\nthe dog sat\n\nthe cat ran\n")
    counts = dict(line.split() for line in madoop(tmp_path, "count", "text.txt", "counts"))
    assert counts == {word: str(count) for word, count in word_count(text).items()}


def test_pagerank_under_madoop_reaches_hadoops_numbers(tmp_path):
    web = PRESETS["four pages"]
    (tmp_path / "0").write_text("".join(f"{page}\t10.0 {','.join(web[page])}\n" for page in web))
    for done in range(10):
        lines = madoop(tmp_path, "rank", str(done), str(done + 1))
    ranks = {line.split()[0]: float(line.split()[1]) for line in lines}
    assert ranks == approx(HADOOP_RANKS[10], abs=1e-5)


def test_scripts_written_on_windows_get_the_line_ends_of_linux(tmp_path):
    scripts = [name for name, source in CELLS.items() if source.startswith("%%writefile")]
    for name in scripts:
        (tmp_path / f"{name}.py").write_text(CELLS[name].partition("\n")[2], newline="\r\n")
    exec(CELLS["line-ends"], {"folder": tmp_path})
    for name in scripts:
        assert list(CELLS).index(name) < list(CELLS).index("line-ends")
        written = (tmp_path / f"{name}.py").read_bytes()
        assert written.startswith(b"#!/usr/bin/env python3\n") and b"\r" not in written


def test_the_spark_cells_reach_minimrs_numbers(tmp_path, monkeypatch):
    pytest.importorskip("pyspark", reason="the spark extra is not installed")
    monkeypatch.setenv("TMPDIR", os.fspath(tmp_path))
    notebook = nbformat.read(LESSONS["12"], 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    (cell,) = (cell for cell in notebook.cells if cell.id == "spark")
    printed = "".join(out.text for out in cell.outputs if out.get("name") == "stdout")
    assert printed == "the same counts: True\nthe same ranks: True\n"
