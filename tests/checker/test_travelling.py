"""What runs in a notebook runs in `check` and in grading."""

import json

import pytest

from tests.course.courses import Course

pytestmark = pytest.mark.xdist_group("travelling")

BID = "highest-bid-answer"
FILES = {
    "helper.py": "with open('questions.py') as f:\n    lines = (x for x in f)\ntop = max",
    "tools/best.py": "def top(numbers):\n    return max(numbers)",
}
# What a cell above defines, and what the reducer then does in place of max(amounts).
HABITS = {
    "display": ("", "display(item) or max(amounts)"),
    "pretty": ("import pprint; pp = pprint.PrettyPrinter()", "pp.pprint(item) or max(amounts)"),
    "stderr": ("from sys import stderr", "print(item, file=stderr) or max(amounts)"),
    "logging": ("import logging; log = logging.getLogger('x')", "log.debug('x') or max(amounts)"),
    "lock": ("import threading; lock = threading.Lock()", "lock.locked() or max(amounts)"),
    "magic": ("def top(numbers):\n    %pwd\n    return max(numbers)", "top(amounts)"),
    "cached-property": (
        "import functools\nclass Bids(list):\n    @functools.cached_property\n"
        "    def top(self): return max(self)",
        "Bids(amounts).top",
    ),
    "singledispatch": (
        "import functools\n@functools.singledispatch\ndef top(x): return None\n"
        "@top.register\ndef _(x: list): return max(x)",
        "top(list(amounts))",
    ),
    "helper-module": ("import helper", "helper.top(amounts)"),
    "bare-package": ("import tools.best", "tools.best.top(amounts)"),
}
CANNOT = "log = open('log.txt', 'w')", "log.write(item) and max(amounts)"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course.sample(tmp_path_factory.mktemp("course"))
    course.press("generate_assignment")
    for who, (above, code) in (HABITS | {"cannot": CANNOT}).items():
        course.submit(who, course.notebook().add(above).change(BID, "max(amounts)", code))
        for name, text in FILES.items():
            course.submit(who, text.encode(), name)
    course.press("autograde", "*")
    course.rows = course.quick_grades()
    return course


@pytest.mark.parametrize("who", HABITS)
def test_a_habit_costs_nothing_in_grading(course, who):
    graded = course.output("autograded", who, ".ipynb").read_text()
    assert (course.rows[who]["highest-bid"], course.rows[who]["status"]) == ("4.0", "graded"), (
        graded
    )


def test_what_cannot_travel_is_reported_with_its_name_and_line(course):
    graded = course.output("autograded", "cannot", ".ipynb").read_text()
    assert "`log`, an object of type TextIOWrapper" in graded
    assert "In bid_reducer(), line 9 of its cell" in graded


def test_the_same_habits_pass_the_check_in_a_real_kernel(course):
    work = course.notebook()
    answer = work.cell(BID)["source"]
    check = "check(questions.highest_bid, bid_mapper, bid_reducer)"
    for above, code in HABITS.values():
        work.add(f"{above}\n{answer.replace('max(amounts)', code)}\n{check}", 99)
    course.submit("display", (course.source / "questions.py").read_bytes(), "questions.py")
    path = course.submit("display", work, "all.ipynb")
    course.run("jupyter", "execute", "--inplace", path)
    outputs = json.dumps(
        [cell["outputs"] for cell in json.loads(path.read_text())["cells"][-len(HABITS) :]]
    )
    assert outputs.count("all checks pass") == 2 * len(HABITS)  # as text and as a panel
