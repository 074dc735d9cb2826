import signal
import subprocess

import pytest

from minimr.formats import create_binary_tree
from minimr.lab import copy_lessons
from tests.cases import HADOOP_RANKS, LAB

both = pytest.mark.parametrize("engine", ["mapreduce", "pregel"])


@pytest.fixture
def minimr(tmp_path):
    (tmp_path / "pr.txt").write_text(LAB)

    def run(line):
        command = ["minimr", *line.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return run


def table(done, column=1, kind=float):
    assert done.returncode == 0, done.stderr
    rows = [line.split("\t") for line in done.stdout.splitlines()]
    return {row[0]: kind(row[column]) for row in rows}


@both
@pytest.mark.parametrize("k", HADOOP_RANKS)
def test_classic_pagerank_gives_hadoops_ranks(minimr, k, engine):
    done = minimr(f"pagerank pr.txt --variant classic --iterations {k} --engine {engine}")
    assert table(done) == pytest.approx(HADOOP_RANKS[k], rel=1e-6)


@pytest.mark.parametrize("variant", ["standard", "leaky", "classic"])
def test_a_run_continued_from_its_output_equals_an_unbroken_one(minimr, tmp_path, variant):
    (tmp_path / "g.txt").write_text("a b c\nb c 007\n007 a\nlonely\n")
    minimr(f"pagerank g.txt --variant {variant} --iterations 3 --output half")
    continued = table(minimr(f"pagerank half --variant {variant} --iterations 4"))
    unbroken = table(minimr(f"pagerank g.txt --variant {variant} --iterations 7"))
    assert continued == pytest.approx(unbroken, rel=1e-12)


@both
def test_paths_on_the_binary_tree_are_phoebuss(minimr, tmp_path, engine):
    create_binary_tree(tmp_path / "tree", 4, 1000)
    done = minimr(f"shortest-paths tree --source 1 --paths --engine {engine} --output out")
    paths = table(done, 2, str)
    assert (len(paths), paths["1"], paths["200"]) == (2001, "_", "100:50:25:12:6:3:1")
    assert table(minimr("shortest-paths out --source 1")) == table(done)
    assert table(minimr("pagerank out --iterations 1")) == pytest.approx(
        table(minimr("pagerank tree --iterations 1"))
    )


def test_undirected_takes_the_lighter_direction_and_unreachable_is_inf(minimr, tmp_path):
    (tmp_path / "g.txt").write_text("a b 5.5\nb a 1.5\nc b 1.0\nx y 1.0\n")
    found = table(minimr("shortest-paths g.txt --source a --undirected"), kind=str)
    assert found == {"a": "0.0", "b": "1.5", "c": "2.5", "x": "inf", "y": "inf"}
    labels = table(minimr("components g.txt"), kind=str)
    assert labels == {"a": "a", "b": "a", "c": "a", "x": "x", "y": "x"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("pagerank nope.txt", "no such file"),
        ("pagerank pr.txt --damping 85", "damping"),
        ("pagerank pr.txt --damping high", "damping"),
        ("pagerank pr.txt --output .", "already exists"),
        ("pagerank pr.txt --output pr.txt/out", "pr.txt/out"),
        ("pagerank pr.txt --encoding klingon", "klingon"),
        ("pagerank nothing://x", "nothing"),
        ("shortest-paths pr.txt --source Baidu", "'baidu'"),
        ("lab pr.txt", "Cannot copy"),
    ],
)
def test_bad_input_gets_one_line_and_no_answer(minimr, tmp_path, line, cause):
    done = minimr(line)
    assert (done.returncode > 0, done.stdout, "Traceback" in done.stderr) == (True, "", False)
    assert done.stderr.splitlines()[-1].startswith("Error: ")
    assert cause in done.stderr.splitlines()[-1]
    assert [(f.name, f.read_text()) for f in tmp_path.iterdir()] == [("pr.txt", LAB)]


def test_a_long_run_shows_progress_and_ctrl_c_leaves_no_output(tmp_path):
    (tmp_path / "pr.txt").write_text(LAB)
    command = ["minimr", "pagerank", "pr.txt", "--iterations", "99999999", "--output", "out"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        next(line for line in process.stderr if "/99999999" in line)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert (process.returncode, (tmp_path / "out").exists()) == (130, False)


def test_lab_never_overwrites_a_students_notebook_and_restores_a_deleted_one(tmp_path):
    (changed, deleted, *_), _ = copy_lessons(tmp_path)
    changed.write_text("my work")
    deleted.unlink()
    copied, _ = copy_lessons(tmp_path)
    assert (copied, changed.read_text()) == ([deleted], "my work")


def test_repeated_edges_add_up_in_weighted_pagerank_and_the_lightest_counts_as_a_road(
    minimr, tmp_path
):
    (tmp_path / "g.csv").write_text("source,target,weight\na,b,5\na,b,4\na,c,3\nb,a,1\nc,a,1\n")
    assert table(minimr("pagerank g.csv --weighted"))["b"] == pytest.approx(0.36014, abs=1e-5)
    assert table(minimr("shortest-paths g.csv --source a"))["b"] == 4
