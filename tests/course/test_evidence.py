"""What counts as evidence for a lost mark: blanks, other files, and corrected questions."""

import copy
import json
from contextlib import chdir

import pytest
from nbformat import v4
from nbgrader.server_extensions.assignment_list.handlers import AssignmentList

from tests.course.courses import Course, answer, essay, graded, locked
from tests.course.platforms import zipped

SMALL = [
    answer("one", "def one():\n    return 1"),
    graded("test", "assert one() == 1"),
    essay("why"),
]


@pytest.fixture
def small(tmp_path):
    course = Course.ordinary(tmp_path, SMALL)
    course.press("generate_assignment")
    return course


def test_a_blank_essay_is_a_final_zero_only_if_it_can_be_nowhere_else(small):
    def blank():
        return small.notebook().write("why", "YOUR ANSWER HERE")

    small.submit("nowhere", blank())
    small.submit("far-away", blank().add("Because.", 0, "markdown"))
    small.submit("in-a-comment", blank().change("one", "return 1", "return 1  # because"))
    small.submit("in-a-string", blank().change("one", "return 1", 'return 1\nprint("It\'s so")'))
    small.submit("a-loose-line", blank().change("one", "return 1", "return 1\nlinear"))
    small.submit("in-a-pdf", blank())
    small.submit("in-a-pdf", b"%PDF", "question6.pdf")
    small.submit("untouched", small.notebook(solved=False))
    standing = small.standing()
    assert (standing.pop("nowhere"), standing.pop("untouched")) == (1, 0)
    assert standing == dict.fromkeys(
        ["far-away", "in-a-comment", "in-a-string", "a-loose-line", "in-a-pdf"], "graded"
    )
    small.command("report")
    assert "is in the notebooks of untouched." in (small.root / "report.html").read_text()


def test_an_upload_that_lacks_an_earlier_ones_answer_is_looked_at(small):
    def wrong():
        return small.notebook(solved=False).write("one", "one = lambda: 2")

    for who in ("code", "essay", "same"):
        small.submit(who, wrong().write("why", "So.") if who == "essay" else wrong())
    small.standing()
    small.submit("code", small.notebook(solved=False))
    small.submit("essay", small.notebook(solved=False).write("one", "one = lambda: 1"))
    small.submit("same", wrong().write("one", "one = lambda: 3"))
    for _ in range(2):
        small.press("autograde", "*")
        to_do = {who: row["to_do"] for who, row in small.quick_grades().items()}
        assert to_do == {"code": "look at test; mark why", "essay": "mark why", "same": ""}


def test_an_answer_under_another_name_or_in_a_tools_folder_is_looked_at(small):
    blank = small.notebook(solved=False)
    small.submit("renamed", copy.deepcopy(blank).add("def my_one():\n    return 1"))
    small.submit("passed-over", small.notebook().write("one", "pass  # below").add("f = lambda: 1"))
    small.submit("in-a-venv", blank)
    small.submit("in-a-venv", small.notebook(), "work/hw.ipynb")
    small.submit("in-a-venv", b"", "work/pyvenv.cfg")
    small.standing()
    rows = small.quick_grades()
    assert (rows["renamed"]["status"], rows["in-a-venv"]["test"]) == ("review", "1.0")
    assert rows["passed-over"]["status"] == "review"


def test_a_function_that_warns_from_the_students_own_file_gets_full_marks(small):
    small.submit("ada", small.notebook().write("one", "from helper import one"))
    small.submit(
        "ada", b"import warnings\ndef one():\n    warnings.warn('w')\n    return 1", "helper.py"
    )
    small.standing()
    assert small.quick_grades()["ada"]["test"] == "1.0"


def test_an_answer_that_differs_from_its_stub_by_an_indent_counts(tmp_path):
    given = "def one():\n    for n in (0, 1):\n        pass\n        return n"
    course = Course.ordinary(tmp_path, [v4.new_code_cell(given), SMALL[1]])
    course.press("generate_assignment")
    work = course.notebook()
    course.submit("bob", work)
    work.cells[0]["source"] = given.replace("    return", "return")
    course.submit("ada", work)
    assert course.standing() == {"ada": 1, "bob": 0}


def test_answers_that_belong_in_a_file_are_sure_only_in_that_file(tmp_path):
    course = Course.ordinary(tmp_path, [locked("setup", "from solution import one"), SMALL[1]])
    course.configure("c.Autograde.exclude_overwriting = {'hw': ['solution.py']}")
    stub, right, wrong = (f"def one():\n    return {n}".encode() for n in (0, 1, 2))
    (course.source / "solution.py").write_bytes(stub)
    course.press("generate_assignment")
    uploads = {
        "wrong": {"solution.py": wrong},
        "renamed": {"solution_ada.py": right},
        "zipped": {"code.zip": zipped({"solution.py": right})},
        "twice": {"solution.py": wrong, "solution-1.py": right},
        "second-try": {"solution.py": wrong + b"\n" + right.replace(b"one", b"one_again")},
        "commented": {"solution.py": wrong + b"\n    # return 1"},
        "name-reused": {"solution.py": right + b"\none = one()"},
    }
    for who, files in uploads.items():
        for name, data in (files | {"hw.ipynb": course.notebook()}).items():
            course.submit(who, data, name)
    course.submit("in-the-notebook", course.notebook().add(right.decode(), 0))
    course.submit("in-the-notebook", stub, "solution.py")
    doubtful = [*uploads, "in-the-notebook"]
    assert course.standing() == dict.fromkeys(doubtful, "review") | {"wrong": 0}


def test_a_corrected_cell_costs_nobody_a_final_mark(tmp_path):
    def cells(rate):
        tax = answer("tax", "def tax(x):\n    return RATE * x")
        return [
            v4.new_code_cell(f"RATE = {rate}", id="rate"),
            tax,
            graded("t", f"assert tax(1) == {rate}"),
        ]

    course = Course.ordinary(tmp_path, cells(0.5))
    course.press("generate_assignment")
    course.submit("untouched", course.notebook())
    course.submit("stripped", course.notebook().stripped(ids=True))
    touched = course.notebook()
    touched.cells[0]["source"] = "RATE = 0.5\nprint(RATE)"
    course.submit("touched", touched.saved("t"))
    course.write_source(cells(0.05))
    course.press("generate_assignment")
    assert course.standing() == {"untouched": 1, "stripped": "review", "touched": "review"}


@pytest.mark.parametrize("changed", ["text", "cell", "file", "one more", "order", "nothing"])
def test_an_answer_that_was_right_before_a_correction_is_looked_at(tmp_path, changed):
    def cells(text=2, cell=2):
        question = v4.new_markdown_cell(f"Multiply by {text}.", id="question")
        data = locked("data", f"n = {cell} + len(open('data.txt').read())")
        function = [answer("f", "def f(): return 9"), graded("u", "assert f() == 9")]
        return [data, question, answer("a", "a = 7"), graded("t", "assert a == 7"), *function]

    course = Course.ordinary(tmp_path, cells())
    (course.source / "data.txt").write_text("x")
    course.press("generate_assignment")
    course.submit("ada", course.notebook().write("a", "a = n * 2"))
    course.submit("bob", course.notebook().write("a", "a = n * 2"))
    course.submit("bob", b"x", "data.txt")
    further_down = course.notebook().write("f", "def f(): return 6")
    course.submit("cy", further_down.saved("u", error="AssertionError"))
    data, question, *rest = cells()
    corrected = {
        "text": cells(text=3),
        "cell": cells(cell=4),
        "one more": [*cells(), v4.new_markdown_cell("It should say 3.", id="erratum")],
        "order": [question, data, *rest],
    }
    course.write_source(corrected.get(changed, cells()))
    (course.source / "data.txt").write_text("xx" if changed == "file" else "x")
    course.press("generate_assignment")
    assert course.standing() == dict.fromkeys(
        ["ada", "bob", "cy"], 1 if changed == "nothing" else "review"
    )


def test_a_loss_is_sure_in_a_release_that_has_only_nbgraders_checksums(tmp_path):
    course = Course.ordinary(tmp_path, [v4.new_markdown_cell("Return 1."), *SMALL[:2]])
    course.press("generate_assignment")
    old = course.notebook(solved=False).each(lambda cell: cell["metadata"].pop("minimr"))
    (course.root / "release/hw/hw.ipynb").write_text(json.dumps(old))
    course.submit("ada", old.write("one", "def one(): return 2"))
    assert course.standing() == {"ada": 0}


def test_what_stopped_the_grading_is_forgotten_once_it_is_generated_again(small):
    small.submit("ada", small.notebook())
    model = "def one():\n    ### BEGIN SOLUTION\n    return {}\n    ### END SOLUTION"
    small.write_source([answer("one", model.format(2)), *SMALL[1:]])
    assert "your answers lose marks" in small.nbgrader("autograde", ok=False).stderr
    assert "your answers lose marks" in small.quick_grades()["ada"]["notes"]
    small.write_source([answer("one", model.format(1)), *SMALL[1:]])
    small.press("generate_assignment")
    assert small.quick_grades()["ada"]["notes"] == "it has not been graded yet"


def test_an_earlier_release_of_a_file_is_not_the_students_own(small):
    for text in ("first", "corrected"):
        (small.source / "data.txt").write_text(f"{text}\n")
        small.press("generate_assignment")
    small.submit("ada", small.notebook().write("one", "one = lambda: 2"))
    small.submit("ada", b"first\r\n", "data-1.txt")
    small.standing()
    assert small.quick_grades()["ada"]["notes"] == "test: the student may have had another version"


def test_with_the_handout_and_the_exchange_there_is_one_copy(small, tmp_path_factory):
    small.configure(f"c.Exchange.root = {str(tmp_path_factory.mktemp('exchange'))!r}")
    small.press("release_assignment")
    home = tmp_path_factory.mktemp("home")
    small.command("handout", "--output", home)
    (home / "assignments/hw/hw.ipynb").write_text(json.dumps(small.notebook()))
    cache = f"--Exchange.cache={home / 'cache'}"
    assert "already have a copy" in small.nbgrader("fetch_assignment", cwd=home, ok=False).stderr
    with chdir(home):  # as JupyterLab's Assignment List does it
        (listed := AssignmentList()).root_dir = str(home)
        (fetched,) = listed.list_released_assignments()["value"]
    assert (fetched["status"], fetched["path"]) == ("fetched", "assignments/hw")
    small.nbgrader("submit", "--student=ada", cache, cwd=home)
    small.press("collect")
    small.standing()
    assert small.quick_grades()["ada"]["test"] == "1.0"


def test_what_another_version_of_a_package_may_allow_is_looked_at(tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\nassert one(2) == 1\n### END HIDDEN TESTS"
    cells = [answer("a", "def one(n): return 1"), graded("t", f"assert one(1) == 1\n{hidden}")]
    course = Course.ordinary(tmp_path, cells)
    course.press("generate_assignment")
    answers = {
        "raises": "import numpy\ndef one(n): return float(numpy.ones((2, 2)))",
        "raises-in-secret": "import numpy\ndef one(n): return n == 1 or float(numpy.ones(n))",
        "wrong": "import numpy\ndef one(n): return numpy.ones(n).sum()",
        "plain-python": "def one(n): return float([n])",
    }
    for who, source in answers.items():
        course.submit(who, course.notebook().write("a", source))
    for who, said in {"warned": "DeprecationWarning", "failed": "FAILED (errors=1)"}.items():
        work = course.notebook().write("a", answers["plain-python"]).saved("t")
        work.cell("t")["outputs"] = [{"output_type": "stream", "name": "stderr", "text": said}]
        course.submit(who, work)
    doubtful = dict.fromkeys(["raises", "raises-in-secret", "warned"], "review")
    assert course.standing() == doubtful | dict.fromkeys(["wrong", "plain-python", "failed"], 0)
    notes = course.quick_grades()["raises-in-secret"]["notes"]
    assert notes == "t: the code raised TypeError in a hidden test"
