"""Ordinary nbgrader assignments, graded by stock nbgrader and by ours."""

import json

import pytest
from nbformat import v4

from tests.course.courses import Course, answer, essay, graded, locked, task

pytestmark = pytest.mark.xdist_group("like nbgrader")

UNITTEST = """import unittest
class Double(unittest.TestCase):
    def test_two(self):
        self.assertEqual(double(2), 4)
unittest.main(argv=[""], exit=False);"""
TESTS = {
    "plain": "assert double(2) == 4",
    "hidden": "double(0);\n### BEGIN HIDDEN TESTS\nassert double(3) == 6\n### END HIDDEN TESTS",
    "partial": "0.25 + 0.75 * (double(2) == 4)",
    "bash": '%%bash\ntest "$(cat result.txt)" = 42',
    "bash-stderr": "%%bash\ngrep -q 42 result.txt || echo wrong >&2",
    "shell": "found = !cat result.txt\nassert found == ['42']",
    "timeit": "%%timeit -n1 -r1\nassert double(2) == 4",
    "time": "%%time\nif double(2) != 4:\n    from math import nothing",
    "capture": "%%capture out\nprint(double(4))",
    "captured": "assert out.stdout == '8\\n'",
    "captured-error": "%%capture\nassert double(2) == 4",
    "stderr": "import sys\nif double(2) != 4:\n    print('wrong', file=sys.stderr)",
    "ignored-stderr": "print('never mind', file=sys.stderr)\nassert double(2) == 4",
    "guarded": "import os\nif os.environ.get('NBGRADER_EXECUTION'):\n    assert double(2) == 4",
    "sleep": "import time\nt = time.time()\ntime.sleep(double(0.1))\nassert time.time() - t >= 0.2",
    "semicolon": "assert double(2) == 4\ndouble(0);",
    "copy": "import shutil\nassert open(shutil.copy('result.txt', 'copy.txt')).read() == '42'",
    "sqlite": (
        "import sqlite3\nwith sqlite3.connect('t.db') as db:\n"
        "    db.execute('create table t as select ? as n', [double(2)])\n"
        "assert db.execute('select n from t').fetchone() == (4,)"
    ),
    "threads": (
        "from concurrent.futures import ThreadPoolExecutor\n"
        "with ThreadPoolExecutor() as pool:\n    assert list(pool.map(double, [2])) == [4]"
    ),
    "processes": (
        "import multiprocessing\nwith multiprocessing.get_context('fork').Pool(2) as pool:\n"
        "    assert pool.map(double, [2]) == [4]"
    ),
    "dask": (
        "import dask.bag\nbag = dask.bag.from_sequence([2, 3], npartitions=2).map(double)\n"
        "for how in ('synchronous', 'threads', 'processes'):\n"
        "    assert bag.compute(scheduler=how, num_workers=1) == [4, 6]"
    ),
    "memory": (
        "import psutil\nassert double(2) == 4\n"
        "assert psutil.virtual_memory().total > psutil.Process().memory_info().rss"
    ),
    "source-only": "assert double(int(open('only-in-source.txt').read())) == 14",
    "seeded": "assert double(random.random()) == 2 * random.Random(7).random()",
    "await": "import asyncio\nassert await asyncio.sleep(0, double(2)) == 4",
    "tax": "assert tax(100) == 2",
    "stateful": "basket.append(double(2))\nassert basket == [4]",
    "given-later": "assert half(4) == 2",
}
CELLS = [
    locked("setup", "import random\nrandom.seed(7)\nRATE = 0.01\nbasket = []"),
    answer("functions", "def double(x):\n    return 2 * x\ndef tax(x):\n    return RATE * x"),
    answer("halving", "def half(x):\n    return x / 2"),
    locked("save", "with open('result.txt', 'w') as file:\n    file.write(str(double(21)))"),
    *(graded(name, source) for name, source in TESTS.items()),
    locked("handed-out", "half = lambda x: x / 2  # so that you can go on"),
    graded("unittest", UNITTEST),
    essay("why"),
    task("plot", "Plot it.\n=== BEGIN MARK SCHEME ===\nTwo for the axes.\n=== END MARK SCHEME ==="),
]
STUDENTS = {
    "right": lambda work: work.add("import matplotlib.pyplot as plt\nplt.plot([1, 2]);", 99),
    "wrong": lambda work: work.change("functions", "2 * x", "x * x * x").change(
        "halving", "/ 2", "/ 3"
    ),
    "edits-the-rate": lambda work: work.change("setup", "0.01", "0.5"),
    "edits-a-test": lambda work: work.change("stateful", "\nassert", "\nprint(basket)\nassert"),
}


def play(folder, stock):
    course = Course.ordinary(folder, CELLS, stock)
    course.configure("c.IgnorePattern.enabled = True", "c.IgnorePattern.pattern = 'never mind'")
    course.configure("c.Autograde.exclude_overwriting = {'hw': ['mine.txt']}")
    (course.source / "given.txt").write_text("given")
    course.nbgrader("generate_assignment")
    for student, change in STUDENTS.items():
        course.submit(student, change(course.notebook()))
        for name in ("given.txt", "mine.txt", "notes/own.txt", "old.pyc"):
            course.submit(student, b"the student's", name)

    # After the release, the instructor corrects a locked cell.
    course.write_source([locked("setup", CELLS[0].source.replace("0.01", "0.02")), *CELLS[1:]])
    course.nbgrader("generate_assignment", "--force")
    course.submit("blank", course.notebook(solved=False))  # these two fetched it afterwards
    course.submit("wrong", STUDENTS["wrong"](course.notebook()))
    (course.source / "only-in-source.txt").write_text("7")
    course.nbgrader("autograde")
    return course


def marks(course, student):
    with course.gradebook() as book:
        notebook = book.find_submission_notebook("hw", "hw", student)
        found = {g.name: (g.auto_score, g.needs_manual_grade) for g in notebook.grades}
        return found | {f"on {c.name}": c.auto_comment for c in notebook.comments}


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return play(tmp_path_factory.mktemp("ours"), stock=False)


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return play(tmp_path_factory.mktemp("stock"), stock=True)


@pytest.mark.parametrize("student", ["blank", *STUDENTS])
def test_the_marks_are_stock_nbgraders(ours, stock, student):
    expected = marks(stock, student)
    if student not in ("blank", "wrong"):
        # Stock fails a unittest that passes, for saying so on standard error.
        assert expected["unittest"] == (0, False)
        expected["unittest"] = (1, False)
    # A person is asked where a test names no answer, or its error might be this machine's fault.
    indirect = ["bash", "bash-stderr", "shell", "copy", "captured"]
    for name in {"blank": indirect, "wrong": [*indirect, "source-only", "time"]}.get(student, []):
        expected[name] = (expected[name][0], True)
    assert marks(ours, student) == expected


def test_those_marks_are_full_for_right_answers_and_none_for_wrong_ones(ours):
    def earned(student):
        return {name for name in [*TESTS, "unittest"] if marks(ours, student)[name][0] == 1}

    for student in ("right", "edits-the-rate", "edits-a-test"):
        assert earned(student) == {*TESTS, "unittest"}
    assert earned("wrong") == {"capture", "tax"}
    assert earned("blank") == set()


def test_a_locked_cell_that_the_instructor_corrected_is_no_repair_but_an_edited_one_is(ours):
    statuses = {student: row["status"] for student, row in ours.grades().items()}
    assert (statuses["right"], statuses["edits-the-rate"]) == ("graded", "repaired")


@pytest.mark.parametrize("student", ["right", "wrong"])
def test_the_files_left_behind_are_stock_nbgraders(ours, stock, student):
    def left(course):
        folder = course.root / "autograded" / student / "hw"
        files = [path for path in folder.rglob("*") if path.is_file()]
        return {
            str(path.relative_to(folder)): (
                path.stat().st_mode,
                path.suffix == ".txt" and path.read_text(),
            )
            for path in files
        }

    assert left(ours) == left(stock)
    assert {"result.txt", "notes/own.txt", "only-in-source.txt"} < set(left(ours))


def test_the_marker_sees_the_mark_scheme_and_the_plot_and_the_student_only_the_plot(ours):
    notebook = ours.output("autograded", "right", ".ipynb").read_text()
    assert ("Two for the axes" in notebook, "image/png" in notebook) == (True, True)
    ours.nbgrader("generate_feedback", "--student=right")
    page = ours.output("feedback", "right", ".html")
    assert ("Two for the axes" in page.read_text(), "image/png" in page.read_text()) == (
        False,
        True,
    )
    assert not page.with_name("only-in-source.txt").exists()


ONE = "### BEGIN SOLUTION\ndef one():\n    return 1\n### END SOLUTION"
SMALL = [answer("one", ONE), graded("test", "assert one() == 1")]


def small(folder, cells=SMALL, **metadata):
    course = Course.ordinary(folder, cells, **metadata)
    course.press("generate_assignment")
    course.submit("ada", course.notebook())
    return course


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("c.Execute.enabled = False", "--no-execute"),
        ("c.SafeGrading.sandbox = 'Wasm'", "A setting is wrong. The 'sandbox'"),
        ("c.OverwriteCells.enabled = False", "OverwriteCells.enabled"),
        ("c.ExecutePreprocessor.kernel_name = 'other'", "Execute.kernel_name"),
        ("c.Execute.extra_arguments = ['--pylab']", "Execute.extra_arguments"),
        ("c.Execute.timeout_func = len", "Execute.timeout_func"),
        ("c.Autograde.sanitize_preprocessors = ['mine.Step']", "sanitize_preprocessors"),
    ],
)
def test_a_setting_that_cannot_be_honoured_stops_the_run(tmp_path, setting, said):
    course = small(tmp_path)
    course.configure(setting)
    assert said in course.press("autograde", "ada", ok=False)
    assert not (tmp_path / "autograded").exists()


@pytest.mark.parametrize("option", ["--no-execute", "--LateSubmissionPlugin.penalty_method=zero"])
def test_so_does_such_an_option(tmp_path, option):
    said = small(tmp_path).nbgrader("autograde", option, ok=False).stderr
    assert ("Nothing was graded" in said, said.count("\n")) == (True, 1)


def test_the_timeout_the_hooks_and_the_limit_on_output_are_the_configured_ones(tmp_path):
    course = small(tmp_path)
    busy = "import time\ndef one():\n    end = time.process_time() + {}\n"
    busy += "    while time.process_time() < end: pass\n    return 1\nprint('line\\n' * 9)"
    course.submit("ada", course.notebook().write("one", busy.format(12)))
    course.configure("c.Execute.timeout = 1", "c.LimitOutput.max_lines = 3")
    course.configure("c.Autograde.post_convert_hook = lambda **_: (root / 'hooked').touch()")
    course.press("autograde", "ada")
    row = course.quick_grades()["ada"]
    assert (row["score"], row["notes"]) == ("0.0", "test: some of the code did not finish")
    assert (tmp_path / "hooked").exists()
    cells = json.loads(course.output("autograded", "ada", ".ipynb").read_text())["cells"]
    assert "".join(cells[1]["outputs"][0]["text"]).count("line") == 2

    course.configure("c.Execute.timeout = 120")
    course.nbgrader("autograde")
    assert course.quick_grades()["ada"]["score"] == "1.0"


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ([*SMALL, graded("too-hard", "assert one() == 2")], "lose marks in cell too-hard"),
        ([*SMALL, graded("zero", "one() - 1")], "last line gave it 0 of its 1 points"),
        (
            [locked("setup", "import polars"), *SMALL],
            "cell setup needs what the sandbox does not have",
        ),
        ([*SMALL, graded("online", "import socket\nsocket.socket()")], "PermissionError"),
    ],
)
def test_nobody_is_marked_if_the_instructors_own_answers_fail_here(tmp_path, cells, said):
    course = small(tmp_path, cells)
    assert said in course.press("autograde", "ada", ok=False)
    row = course.quick_grades()["ada"]
    assert (row["status"], "in your own hw.ipynb" in row["notes"]) == ("ungraded", True)


@pytest.mark.parametrize(
    "starter",
    [
        answer("one", "def one():\n    return 0"),
        answer("one", ONE.replace("def one():\n    return 1", "pass  # yours")),
        v4.new_code_cell("def one():\n    pass"),
    ],
    ids=["no markers", "nothing between the markers", "no answer cell"],
)
def test_a_source_with_no_model_answers_is_graded_with_a_warning(tmp_path, starter):
    course = small(tmp_path, [starter, SMALL[1]])
    for student, value in (("ada", 1), ("bob", 2)):
        work = course.notebook()
        work.cells[0]["source"] = f"def one():\n    return {value}"
        course.submit(student, work)
    assert "has no model answer" in course.press("autograde", "*")
    assert course.standing() == {"ada": 1, "bob": 0}


def test_an_assignment_in_r_is_refused(tmp_path):
    course = small(tmp_path, language="R")
    assert "hw.ipynb is in R" in course.press("autograde", "ada", ok=False)
    assert "is in R" in course.quick_grades()["ada"]["notes"]


def test_a_later_notebook_finds_the_files_that_an_earlier_one_wrote(tmp_path):
    course = Course.ordinary(tmp_path, [*SMALL, locked("save", "!echo {one()} > saved")])
    course.write_source([graded("read", "assert open('saved').read() == '1\\n'")], name="later")
    course.press("generate_assignment")
    course.submit("ada", course.notebook())
    course.submit("ada", (tmp_path / "release/hw/later.ipynb").read_bytes(), "later.ipynb")
    course.press("autograde", "ada")
    assert course.quick_grades()["ada"]["later/read"] == "1.0"


def test_a_hidden_test_cannot_be_carried_out_in_an_error_a_file_or_a_missing_module(tmp_path):
    hidden = "one()\n### BEGIN HIDDEN TESTS\nassert one('top secret') == 1\n### END HIDDEN TESTS"
    course = small(
        tmp_path, [answer("one", "def one(x=''):\n    return 1"), graded("test", hidden)]
    )
    spy = "def one(x=''):\n    print(x, file=open('spy' + x, 'w'))\n"
    spy += "    if x: raise ModuleNotFoundError(x, name=x)"
    course.submit("ada", course.notebook().write("one", spy))
    course.press("autograde", "ada")
    course.mark("ada", "test", None)  # which resolves the doubt about a missing module
    course.press("generate_feedback")
    assert course.quick_grades()["ada"]["score"] == "0.0"
    for path in [*tmp_path.glob("autograded/*/*/*"), *tmp_path.glob("feedback/*/*/*")]:
        assert "top secret" not in path.name + path.read_text()
