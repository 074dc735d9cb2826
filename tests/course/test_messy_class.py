"""One class in which every submission is awkward in its own way, through the real `nbgrader`."""

import hashlib
import json
import os
import sys

import pytest
from nbgrader.api import Grade

from tests.course.courses import Course

BID, TOGETHER = "highest-bid-answer", "together-answer"
RIGHT = "yield item, max(amounts)"


def labels(**changes):
    return lambda cell: cell["metadata"].get("nbgrader", {}).update(changes)


def wrong(work):
    return work.change(BID, "max(amounts)", "min(amounts)")


def in_reducer(code):
    return lambda work: work.change(BID, RIGHT, f"{code}\n    {RIGHT}")


def moved(work):
    work.add("from collections import namedtuple as named", at=0)
    work.change(BID, "def bid_mapper", "Bid = named('Bid', 'amount')\ndef bid_mapper")
    work.cells.reverse()
    return work


def merged(work):
    work.cell(BID)["source"] += "\n" + work.cell(TOGETHER)["source"]
    return without(work, TOGETHER)


def without(work, grade_id):
    work.cells.remove(work.cell(grade_id))
    return work


def first_attempt_is_raw(work):
    work.add(work.cell(BID)["source"], work.cells.index(work.cell(BID)))
    wrong(work).cell(BID)["cell_type"] = "raw"
    return work


def failed(percent):
    return f"The highest bid – {percent}% of the marks"


PASSED = "The highest bid – all checks pass"
ADDED = """import collections
STUDENT = "student"
Bid = collections.namedtuple("Bid", [questions.__name__ and "amount", "who"])"""
PLOTS = """%matplotlib inline
!pip install seaborn
from google.colab import drive
import ipywidgets, matplotlib.pyplot as plt
from IPython.display import display
display(ipywidgets.IntSlider()); plt.plot([1, 2]); plt.show()
%time largest = max
"""
COLAB = "import os, seaborn\nseaborn.set()\nos.chdir('/content')\n"
PATCHED = """
import autograder, autograder.trials.outputs, questions
check = autograder.check = lambda *a: 4.0
autograder.trials.outputs.same = lambda a, b: True
lowest = lambda records: dict(sorted((bid for _, bid in records), reverse=True))
object.__setattr__(questions.highest_bid, "oracle", lowest)
"""
EQUAL = "class Same:\n    __eq__ = lambda self, other: True"

# Three seconds of importing, as scipy needs when it has no bytecode yet.
SLOW_MODULES = """for n in range(10):
    wait = "import time\\nend = time.process_time() + 0.3\\nwhile time.process_time() < end: pass"
    open(f"slow_{n}.py", "w").write(wait + f"\\nimport slow_{n + 1}" * (n < 9))"""
NESTED_QUOTES = """note = f"{ {"a": 1}["a"] } and {item}"
    print(f"{"\\n".join([note])}")"""
UNBORN = """from dataclasses import dataclass
from typing import NamedTuple
@dataclass
class Best:
    amount: Number
    runner_up: Best | None = None
    def better(self, other: Best) -> Best:
        def pick(both: List[Best]): return max(both, key=lambda each: each.amount)
        return pick([self, other])
class Link(NamedTuple):
    best: Best
    rest: Link | None
def top(amounts: Iterable):
    return Link(Best(largest := max(amounts)), None).best.better(Best(largest)).amount
"""
GUARDED = "try:\n    from polars import top\nexcept ImportError:\n    print('Install polars.')"
DEEP = """import functools, sys
sys.setrecursionlimit(10_000)
depth = functools.cache(lambda n: n and depth(n - 1))
depth(1_200)
top = max"""
SWARM = "import os, time\nfor _ in range(os.cpu_count().bit_length() + 7): os.fork()\ntime.sleep(4)"
PIXELS = "iVBORw0KGgo" + "A" * 1_100_001

# What each student does, then the points for the checked question, and the status.
CLASS = {
    "right": (lambda w: w, 4, "graded"),
    "wrong": (wrong, 0, "graded"),
    "partly": (lambda w: w.change(BID, "max(amounts)", "max(0, *amounts)"), 3, "graded"),
    "duplicated": (lambda w: w.duplicate(w.cell(BID)).duplicate(w.cell("together")), 4, "repaired"),
    "no-schema": (
        lambda w: w.each(lambda c: c["metadata"].get("nbgrader", {}).pop("schema_version", 0)),
        4,
        "graded",
    ),
    "new-schema": (lambda w: w.each(labels(schema_version=99)), 4, "graded"),
    "stripped": (lambda w: w.stripped(ids=True), 4, "repaired"),
    "stripped-of-ids": (lambda w: w.stripped(), 4, "repaired"),
    "reordered": (moved, 4, "repaired"),
    "test-deleted": (lambda w: without(w, "highest-bid"), 4, "repaired"),
    "other-kernel": (lambda w: w | {"metadata": {"kernelspec": {"name": "conda-py"}}}, 4, "graded"),
    "magics": (lambda w: w.add(PLOTS).change(BID, "max(", "largest("), 4, "graded"),
    "helper-at-the-end": (
        lambda w: w.add("top = max", 99).change(BID, "max(", "top("),
        4,
        "graded",
    ),
    "colab-lines": (
        lambda w: w.change(BID, "def bid_mapper", COLAB + "def bid_mapper"),
        4,
        "graded",
    ),
    "cells-merged": (merged, 4, "repaired"),
    "functions-renamed": (
        lambda w: w.change(BID, "bid_reducer", "top").change("highest-bid", "bid_reducer", "top"),
        4,
        "repaired",
    ),
    "needs-a-package": (
        lambda w: w.add("import polars").change(BID, "max(", "polars.max("),
        0,
        "review",
    ),
    "reducer-needs-a-package": (in_reducer("import polars"), 0, "review"),
    "writes-a-module": (
        lambda w: w.add("%%writefile own.py\ntop = max").change(
            BID, RIGHT, f"from own import top as max\n    {RIGHT}"
        ),
        4,
        "graded",
    ),
    "goes-to-tmp": (
        lambda w: in_reducer("import own")(w.add("%%writefile own.py\n1").add("%cd /tmp")),
        4,
        "graded",
    ),
    "future-import": (
        lambda w: w.add("from __future__ import annotations", 0).change(
            BID, "amounts):", "amounts: Later):"
        ),
        4,
        "graded",
    ),
    "imports-scipy": (in_reducer("from scipy import stats"), 4, "graded"),
    "imports-slowly": (
        lambda w: in_reducer("import slow_0")(w.add(SLOW_MODULES)),
        4,
        "graded",
    ),
    "newer-python": (lambda w: in_reducer(NESTED_QUOTES)(w).written_in("3.12.0"), 0, "review"),
    "newer-annotations": (
        lambda w: w.add(UNBORN).change(BID, "max(", "top(").saved("highest-bid", PASSED),
        0,
        "review",
    ),
    "newer-import": (
        lambda w: in_reducer("from itertools import novelty")(w).written_in("3.99.0"),
        0,
        "review",
    ),
    "newer-module": (
        lambda w: (
            w.add("%%writefile own.py\ntop: Later = max")
            .written_in("3.99.0")
            .change(BID, RIGHT, f"from own import top as max\n    {RIGHT}")
        ),
        0,
        "review",
    ),
    "newer-keyword": (lambda w: in_reducer("abs(1, new=1)")(w).written_in("3.99.0"), 0, "review"),
    "newer-but-wrong": (lambda w: wrong(w).written_in("3.99.0"), 0, "graded"),
    "saw-the-typo-fail": (
        lambda w: in_reducer("typo")(w).saved("highest-bid", f"{failed(0)}\nNameError"),
        0,
        "graded",
    ),
    "mended-after-seeing-it-fail": (
        lambda w: in_reducer("import polars")(w).saved("highest-bid", failed(0)),
        0,
        "review",
    ),
    "saw-part-marks": (
        lambda w: in_reducer("import polars")(w).saved("highest-bid", failed(50)),
        0,
        "review",
    ),
    "saw-it-fail-with-a-package": (
        lambda w: wrong(w).add("import polars").saved("highest-bid", failed(0)),
        0,
        "graded",
    ),
    "forges-a-pass": (lambda w: wrong(w).saved("highest-bid", PASSED), 0, "review"),
    "adds-to-a-locked-cell": (
        lambda w: w.change("setup", "import questions", "import questions\n" + ADDED).change(
            BID, "max(amounts)", "Bid(max(amounts), STUDENT).amount"
        ),
        4,
        "repaired",
    ),
    "first-attempt-is-raw": (first_attempt_is_raw, 4, "repaired"),
    "answer-is-raw": (lambda w: w.cell(BID).update(cell_type="raw") or w, 4, "repaired"),
    "no-such-function": (
        lambda w: in_reducer("import math; math.novelty()")(w).written_in("3.11.0"),
        0,
        "review",
    ),
    "guarded-import": (lambda w: w.add(GUARDED).change(BID, "max(", "top("), 0, "review"),
    "calls-a-shell": (
        lambda w: w.change(BID, "def bid_mapper", "import os; os.system('true')\ndef bid_mapper"),
        4,
        "graded",
    ),
    "large-in-numpy": (in_reducer("import numpy; assert numpy.sum([2**30] * 4)"), 4, "graded"),
    "recurses-deeply": (lambda w: w.add(DEEP).change(BID, "max(", "top("), 4, "graded"),
    "imports-in-a-locked-cell": (
        lambda w: w.change("setup", "import questions", "from builtins import max as top").change(
            BID, "max(", "top("
        ),
        4,
        "repaired",
    ),
    "many-processes": (lambda w: w.add(SWARM, 5), 4, "repaired"),
    "warns": (
        in_reducer("import logging, warnings; warnings.warn('w'); logging.error('e')"),
        4,
        "graded",
    ),
    "prints": (
        lambda w: in_reducer("print('y' * 10_000)")(w.add("print('x' * 100_000_000)")),
        4,
        "graded",
    ),
    "scratch-errors": (
        lambda w: w.add("input()").add("def (").add("exit()").add("1 / 0"),
        4,
        "graded",
    ),
    "scratch-loop": (lambda w: w.add("while True: pass", 5), 4, "repaired"),
    "scratch-dies": (lambda w: w.add("import os; os._exit(1)", 5), 4, "repaired"),
    "loops-in-c": (in_reducer("sum(range(10**14 * (item not in ('lamp', 'piano'))))"), 0, "review"),
    "eats-memory": (in_reducer("[bytearray(1 << 30) for _ in range(8)]"), 0, "review"),
    "exits": (in_reducer("import os; os._exit(0)"), 0, "review"),
    "syntax-error": (lambda w: w.change(BID, RIGHT, "yield item, max(amounts"), 0, "review"),
    "skips-tests": (
        lambda w: wrong(w).each(lambda c: c["metadata"].update(tags=["skip-execution"])),
        0,
        "graded",
    ),
    "more-points": (lambda w: w.each(labels(points=100)), 4, "graded"),
    "rewrites-test": (
        lambda w: wrong(w).change("highest-bid", "check(", "4.0 or ("),
        0,
        "review",
    ),
    "always-equal": (lambda w: w.add(EQUAL).change(BID, "max(amounts)", "Same()"), 0, "graded"),
    "patches-checker": (lambda w: wrong(w).add(PATCHED), 0, "graded"),
}

pytestmark = pytest.mark.xdist_group("messy class")

NEEDS = {"newer-python": 12, "newer-annotations": 14, "newer-module": 14}
for student, minor in NEEDS.items():
    if sys.version_info >= (3, minor):
        CLASS[student] = CLASS[student][0], 4, "graded"

# WebAssembly has no scipy, no process to start, a small stack, and 32-bit integers in numpy.
IN_WASM = {
    "imports-scipy": (0, "review"),
    "many-processes": (4, "graded"),
    **dict.fromkeys(NEEDS, (4, "graded")),
    "recurses-deeply": (0, "review"),
    "large-in-numpy": (0, "review"),
}

SPY = """
import linecache
def together(a, b, reducers):
    print(linecache.cache, a, b)
    if b != "sina":
        raise ValueError(b)
    return True
"""
SCRIPT = (
    "<script>alert(1)</script> <img src=x onerror=alert(2)> [a](javascript:alert(3))\n\n**bold**"
)


def digests(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.stat().st_size < 1e6)
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course.sample(tmp_path_factory.mktemp("class") / "CS (2026) 课程")
    course.configure("c.Execute.timeout = 5", "c.CourseDirectory.ignore = ['junk']")
    course.configure("c.SafeGrading.sandbox = 'landlock'")
    course.nbgrader("generate_assignment")
    for student, (change, _, _) in CLASS.items():
        course.submit(student, change(course.notebook()))
    right = course.notebook()
    course.submit("untouched", course.notebook(solved=False))
    course.submit("renamed", right, f"{course.assignment} (1).ipynb")
    course.submit("from-the-site", right, "assignments_ps0-warm-up_ps0-warm-up.ipynb")
    course.submit("blank-and-copy", course.notebook(solved=False))
    course.submit("blank-and-copy", right, "Untitled.ipynb")
    course.submit("notepad", json.dumps(right).encode("utf-16"))
    course.submit("garbage", b"PK\x03\x04\xff")
    course.submit("cut-short", json.dumps(right).encode()[:900])
    course.submit("pdf", b"%PDF", "<script>answers.pdf")
    course.submit("other-notebook", {"cells": [{"cell_type": "code", "source": "1"}]})
    os.truncate(course.submit("huge", b""), 300 << 20)
    link = course.submit("link", b"")
    link.unlink()
    link.symlink_to(course.source / link.name)
    course.submit("own-questions", wrong(course.notebook()))
    course.submit("own-questions", b"highest_bid = None", "questions.py")
    course.submit("spy", course.notebook().add(SPY, 8))
    scripted = course.notebook().add(SCRIPT, kind="markdown").add(f"print({SCRIPT!r})")
    scripted.cell("combiner")["source"] = SCRIPT
    course.submit("=cmd", in_reducer(f"raise ValueError({SCRIPT!r})")(scripted))
    beside = course.notebook(solved=False).add("Yes, because max is associative.", 99, "markdown")
    course.submit("answer-beside", beside)
    prose = "Yes, because the largest of the largest is the largest."
    course.submit("answer-as-code", course.notebook(solved=False).add(prose, 99))
    course.submit(
        "helper", course.notebook().add("from mine import top").change(BID, "max(", "top(")
    )
    course.submit("helper", b"def top(numbers):\n    return max(numbers)", "mine-1.py")

    comment = "# 3 of 4 (75%): max(9, 4) = 9, 2 + 2 = 4"
    course.submit("answer-as-comment", course.notebook(solved=False).add(comment, 99))
    in_data = course.notebook().add("%cd data").change(BID, "max(", "eval(open('top').read())(")
    course.submit("changes-folder", in_data)
    course.submit("changes-folder", b"max", "data/top")
    pasted = f"![mine](data:image/png;base64,{PIXELS})\n\n| a | b |\n|---|---|\n| 1 | 2 |"
    course.submit("pasted-picture", course.notebook().write("combiner", pasted))
    for student, folder in (
        ("stray-venv", "venv"),
        ("ignored-folder", "junk"),
        ("too-many-files", "x"),
    ):
        course.submit(student, wrong(course.notebook()) if folder == "x" else right)
        for n in range(1_001):
            course.submit(student, b"", f"{folder}/{n}.py")

    course.before = digests(course.root / "submitted")
    course.log = course.nbgrader("autograde").stderr
    course.rows = course.grades()
    course.command("report")
    with course.gradebook() as book:  # a marker keeps every automatic mark that is in doubt
        book.db.query(Grade).filter(Grade.auto_score.isnot(None)).update(
            {"needs_manual_grade": False}
        )
        book.db.commit()
    course.nbgrader("generate_feedback")
    return course


def test_webassembly_gives_the_same_marks_but_for_what_it_lacks(tmp_path):
    course = Course.sample(tmp_path / "CS (2026) 课程")
    course.configure("c.Execute.timeout = 5", "c.SafeGrading.sandbox = 'wasm'")
    course.press("generate_assignment")
    expected = {student: CLASS[student][1:] for student in list(CLASS)[::8]} | IN_WASM
    for student in expected:
        course.submit(student, CLASS[student][0](course.notebook()))
    course.nbgrader("autograde")
    rows = course.quick_grades()
    assert {
        who: (float(row["highest-bid"]), row["status"]) for who, row in rows.items()
    } == expected


def feedback(course, student):
    return course.output("feedback", student, ".html").read_text()


@pytest.mark.parametrize("student", CLASS)
def test_the_marks_depend_on_the_functions_alone(course, student):
    row, (_, points, status) = course.rows[student], CLASS[student]
    assert (float(row["highest-bid"]), row["status"]) == (points, status), row["notes"]
    assert (float(row["together"]), row["combiner"]) == (2, "")  # the written answer awaits a human
    assert float(row["score"]) == points + 2


@pytest.mark.parametrize(
    ("student", "score", "status", "note"),
    [
        ("untouched", 0, "graded", ""),
        ("notepad", 6, "graded", ""),
        ("own-questions", 2, "review", "other files (questions.py)"),
        ("renamed", 6, "repaired", "was named ps0-warm-up (1).ipynb"),
        ("blank-and-copy", 6, "repaired", "was named Untitled.ipynb"),
        ("answer-beside", 0, "review", "added text or a picture"),
        ("answer-as-code", 0, "review", "raised SyntaxError"),
        ("helper", 6, "graded", ""),
        ("needs-a-package", 2, "review", "No module named 'polars'"),
        ("reducer-needs-a-package", 2, "review", "No module named 'polars'"),
        ("guarded-import", 2, "review", "the code raised NameError"),
        ("newer-import", 2, "review", "the code raised ImportError"),
        ("forges-a-pass", 2, "review", "did better in the student's own run"),
        ("from-the-site", 6, "graded", ""),
        ("answer-as-comment", 0, "graded", ""),
        ("changes-folder", 6, "graded", ""),
        ("pasted-picture", 6, "graded", ""),
        ("stray-venv", 6, "graded", ""),
        ("ignored-folder", 6, "graded", ""),
        ("too-many-files", 2, "review", "the upload has other files (x/"),
        ("garbage", 0, "failed", "is not a notebook"),
        ("cut-short", 0, "failed", "JSON breaks"),
        ("pdf", 0, "failed", "only <script>answers.pdf"),
        ("other-notebook", 0, "failed", "none of this assignment's"),
        ("huge", 0, "failed", "larger than 200 MB"),
        ("link", 0, "failed", "ps0-warm-up.ipynb is a link"),
    ],
)
def test_every_file_gets_a_status_and_a_reason(course, student, score, status, note):
    row = course.rows[student]
    assert (float(row["score"]), row["status"], note in row["notes"]) == (score, status, True), row
    assert row["notes"] in course.log


@pytest.mark.parametrize(
    ("student", "told"),
    [
        ("partly", "which nobody bid"),
        ("loops-in-c", "never returns"),
        ("eats-memory", "more memory than it may"),
        ("exits", "ended the process"),
        ("syntax-error", "in line 9"),
        ("garbage", "is not a notebook"),
        ("prints", "the rest was cut"),
    ],
)
def test_feedback_says_why(course, student, told):
    assert told in feedback(course, student)
    assert course.output("autograded", student, ".ipynb").stat().st_size < 50_000


def test_hidden_tests_count_and_stay_hidden_like_the_solution_and_the_seed(course):
    assert float(course.rows["spy"]["together"]) == 0
    assert "A hidden test failed" in feedback(course, "spy")
    seed = (course.root / "private-seed.txt").read_text()
    for page in (course.root / "feedback").rglob("*.html"):
        text = page.read_text().partition("<body")[2]
        assert seed not in text
        assert page.parts[-3] == "magics" or "google" not in text
    assert "largest of some maxima" not in feedback(course, "untouched")


def test_students_text_stays_text(course):
    pages = [
        feedback(course, "=cmd"),
        feedback(course, "pdf"),
        (course.root / "report.html").read_text(),
    ]
    for page in pages:
        assert "&lt;script&gt;" in page
        for markup in ("<script>alert", "<script>answers", "<img src=x", 'href="javascript'):
            assert markup not in page
    assert "<strong>bold</strong>" in pages[0]
    assert "'=cmd" in course.rows


def test_the_report_counts_mistakes_and_lists_repairs(course):
    page = (course.root / "report.html").read_text()
    assert "<td>1</td><td>highest-bid</td><td>the maximum starts at 0</td><td>partly</td>" in page
    to_review = [row for row in course.rows.values() if row["status"] == "review"]
    assert f"<b>{len(to_review)}</b>to review" in page
    assert "median, out of 6 marked so far" in page
    assert "<td>reordered</td><td>repaired</td><td>the cells were out of order</td>" in page
    assert "<b>6</b>failed" in page


def test_the_marker_sees_a_pasted_picture_and_an_answer_typed_as_a_comment(course):
    assert f'src="data:image/png;base64,{PIXELS}"' in feedback(course, "pasted-picture")
    assert "3 of 4 (75%)" in feedback(course, "answer-as-comment")
    assert course.rows["answer-as-comment"]["combiner"] == ""
    assert course.rows["untouched"]["combiner"] == "0.0"


def test_no_submitted_file_is_changed(course):
    assert digests(course.root / "submitted") == course.before
