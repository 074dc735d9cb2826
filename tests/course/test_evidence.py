"""A lost mark is final only if the code really is wrong, and an ordinary class has no doubt."""

import copy
import json
import os
from random import Random
from textwrap import indent

import nbformat
import pytest
from nbformat import v4

from autograder.publish.colab import write_for_colab
from autograder.publish.site_notebooks import adapt
from tests.course.courses import Course, Work, answer, essay, graded, locked
from tests.course.platforms import zipped

RIGHT = {
    "twice": "def twice(x):\n    return FACTOR * x",
    "total": "total = sum(map(twice, [1, 2]))",
    "mapper": "def bid_mapper(n, bid):\n    yield bid\n"
    "def bid_reducer(item, all):\n    yield item, max(all)",
}
WRONG = {"twice": ("* x", "+ x + 1"), "total": ("1, 2", "1"), "mapper": ("max(all)", "min(all)")}
CELLS = [
    locked("setup", "import questions\nfrom autograder import check"),
    v4.new_code_cell("FACTOR = 2", id="factor"),
    v4.new_markdown_cell("Double it."),
    answer(
        "twice",
        "def twice(x):\n    ### BEGIN SOLUTION\n    return FACTOR * x\n    ### END SOLUTION",
    ),
    v4.new_code_cell("twice(4)", id="try"),
    graded(
        "t1",
        "assert twice(3) == 6\n### BEGIN HIDDEN TESTS\nassert twice(0) == 0\n### END HIDDEN TESTS",
    ),
    answer("total", RIGHT["total"]),
    locked("halve", "half = total / 2"),
    graded("t2", "assert half == 3"),
    answer("mapper", RIGHT["mapper"]),
    graded("t3", "check(questions.highest_bid, bid_mapper, bid_reducer)"),
    essay("why"),
]
# Each makes `there` true on the student's machine. Here it fails, loudly or in silence.
NEEDS = [
    "import polars\nthere = True",
    "there = open('C:/Users/me/data.csv').read()",
    "there = open('Questions.py').read()",
    "import numpy\nthere = numpy.float_(1)",
    "import os\nthere = os.environ['COURSE']",
    "import os\nthere = os.path.exists('/content')",
    "import glob\nthere = glob.glob('*.csv')[0]",
    "try:\n    import polars\n    there = True\nexcept ImportError:\n    there = False",
    "try:\n    there = open('data.csv').read()\nexcept OSError:\n    there = ''",
    "there = input()",
    "there = 'a'.replace('a', 'b', novelty=1)",
    "there = !which no-such-program\nthere = len(there)",
]
SPOILERS = ["max = min", "sum = len", "globals().update(FACTOR=3)", "def map(*given): return []"]
SCRATCH = [
    "for x in range(3):\n    print(x)",
    "twice(1) + 1",
    "[1][2]",
    "# to do",
    "import os\nos.getcwd()",
    "r = twice(1)\nprint(r)",
    "def show(x):\n    print(x)",
    "def pairs(k, v):\n    yield v, k",
]


def new_course(folder):
    course = Course.ordinary(folder, CELLS)
    questions = course.source.with_name("ps0-warm-up") / "questions.py"
    (course.source / questions.name).write_bytes(questions.read_bytes())
    course.press("generate_assignment")
    return course


def as_run(course, work):
    """The notebook with the outputs that a kernel leaves in it."""
    path = course.root / "at-home" / "hw.ipynb"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(work))
    path.with_name("questions.py").write_bytes((course.source / "questions.py").read_bytes())
    course.run("jupyter", "execute", "--inplace", "--allow-errors", path)
    return Work(json.loads(path.read_bytes()))


def text_of(cell):
    return "".join(cell["source"])


class Muddle:
    """A submission that deserves full marks, whatever is done to it here."""

    def __init__(self, course, work, rng):
        self.stubs, self.source = course.notebook(solved=False), course.source
        self.first_run = course.first_run
        self.work, self.rng, self.name, self.files = copy.deepcopy(work), rng, "hw.ipynb", {}
        self.homes = {name: self.work.cell(name) for name in (*RIGHT, "why")}

    def take(self, is_wrong):
        """Take an answer from its cell, and leave a wrong one, the stub, nothing or no cell."""
        name = self.rng.choice(sorted(self.homes))
        cell = self.homes.pop(name)
        text, left = text_of(cell), self.rng.choice(["stub", "", None])
        if is_wrong and name in WRONG:
            cell["source"] = RIGHT[name].replace(*WRONG[name])
        elif left is None:
            self.work.cells.remove(cell)
        else:
            cell["source"] = left and self.stubs.cell(name)["source"]
        is_prose = name == "why" and text == "A model."
        return text, is_prose

    def move_to_another_cell(self):
        text, is_prose = self.take(is_wrong=False)
        at = self.rng.randrange(len(self.work.cells))
        cell = self.work.cells[at]
        if self.rng.random() < 0.3:
            self.work.add(text, at)
        elif self.rng.random() < 0.3 and cell["metadata"].get("nbgrader"):
            self.work.duplicate(cell | {"source": text})
        else:
            cell["source"] = f"{text_of(cell)}\n{'# ' * is_prose}{text}"

    def move_to_a_text_cell(self):
        text, _ = self.take(is_wrong=True)
        self.work.add(text, self.rng.randrange(12), self.rng.choice(["markdown", "raw"]))

    def move_to_a_file(self):
        whole = json.dumps(self.work).encode()
        text, _ = self.take(is_wrong=True)
        questions = (self.source / "questions.py").read_bytes()
        choices = {
            **dict.fromkeys(["a.py", "q6.pdf", "notes", ".mine", "sub/hw.txt"], text.encode()),
            **dict.fromkeys(["hw-final.ipynb", "old/hw.ipynb", "hw.ipynb.json"], whole),
            "work.zip": zipped({"hw.ipynb": whole}),
            "questions.py": questions + text.encode(),
        }
        name = self.rng.choice(sorted(choices))
        self.files[name] = choices[name]

    def copy_or_rename(self):
        if self.rng.random() < 0.5:
            self.files["hw (1).ipynb"] = json.dumps(self.work).encode()
        else:
            self.name = self.rng.choice(["Untitled.ipynb", "my work/hw.ipynb", "HW-1.ipynb"])

    def keep_the_outputs_of_a_first_run(self):
        """They ran the blank notebook, and nothing since."""
        first = {cell["id"]: cell.get("outputs") for cell in self.first_run.cells}
        for cell in self.work.cells:
            if cell["cell_type"] == "code":
                cell["outputs"] = first.get(cell.get("id")) or []

    def spoil_it_with_scratch_code(self):
        """They ran this last, or never."""
        self.work.add(self.rng.choice(SPOILERS), self.rng.randrange(2, 6))

    def use_another_name(self):
        if names := sorted(self.homes.keys() & RIGHT):
            cell = self.homes.pop(name := self.rng.choice(names))
            renamed = RIGHT[name].replace("def ", "def my_").replace("total", "my_total")
            stub = text_of(self.stubs.cell(name))
            left = self.rng.choice(["", stub, RIGHT[name].replace(*WRONG[name])])
            is_commented = (left == stub or name != "total") and self.rng.random() < 0.5
            cell["source"] = f"{left}\n{indent(RIGHT[name], '# ') if is_commented else renamed}"

    def clear_outputs(self):
        for cell in self.work.cells:
            if cell["cell_type"] == "code":
                cell.update(outputs=[], execution_count=None)

    def need_what_is_not_here(self):
        if names := sorted(self.homes.keys() & RIGHT):
            name, need = self.rng.choice(names), self.rng.choice(NEEDS)
            right, wrong = (
                indent(each, "    ") for each in (RIGHT[name], RIGHT[name].replace(*WRONG[name]))
            )
            cell = self.homes[name]
            cell["source"] = text_of(cell).replace(
                RIGHT[name], f"if there:\n{right}\nelse:\n{wrong}"
            )
            if self.rng.random() < 0.5:
                cell["source"] = f"{need}\n{cell['source']}"
            else:
                self.work.add(need, 1)


def test_work_that_deserves_full_marks_has_them_or_is_not_final(tmp_path):
    course = new_course(tmp_path)
    solved = course.notebook()
    for name, source in RIGHT.items():
        solved.write(name, source)
    ran, rng = as_run(course, solved), Random(0)
    course.first_run = as_run(course, course.notebook(solved=False))
    changes = [
        Muddle.keep_the_outputs_of_a_first_run,
        *[Muddle.move_to_another_cell, Muddle.clear_outputs, Muddle.need_what_is_not_here] * 2,
        *(Muddle.move_to_a_text_cell, Muddle.move_to_a_file, Muddle.copy_or_rename),
        *(Muddle.spoil_it_with_scratch_code, Muddle.use_another_name),
    ]
    for number in range(int(os.environ.get("MINIMR_MUDDLES", 80))):
        muddle = Muddle(course, ran, rng)
        for change in rng.sample(changes, rng.randint(1, 3)):
            change(muddle)
        course.submit(f"s{number}", muddle.work, muddle.name)
        for name, data in muddle.files.items():
            course.submit(f"s{number}", data, name)
    course.press("autograde", "*")
    rows = course.quick_grades()
    for who, row in rows.items():
        for question, worth in (("t1", "1.0"), ("t2", "1.0"), ("t3", "1.0"), ("why", "")):
            is_asked = question in row["to_do"] or row["status"] == "failed"
            assert row[question] == worth or is_asked, (who, question, row)
    assert len({row["notes"] for row in rows.values() if row["status"] == "review"}) > 15


def in_each_place(course):
    """The released notebook, as a student gets it in JupyterLab, in Colab and on the site."""
    released = course.root / "release"
    write_for_colab(released, course.root / "colab")
    colab = json.loads((course.root / "colab/hw/hw.ipynb").read_bytes())
    colab |= {"nbformat_minor": 0, "metadata": {"colab": {}}}  # as Colab saves it
    for cell in colab["cells"]:
        del cell["id"]
    (site := course.root / "site/assignments/hw.ipynb").parent.mkdir(parents=True)
    nbformat.write(nbformat.read(released / "hw/hw.ipynb", 4), site)
    adapt(site, course.root / "site")
    return [course.notebook(solved=False), Work(colab), Work(json.loads(site.read_bytes()))]


def test_an_ordinary_class_has_no_doubt_at_all(tmp_path):
    course, rng = new_course(tmp_path), Random(0)
    crashes = ["[][0]", "{}['k']", "1 / 0", "int('x')", "len(3)"]
    places = in_each_place(course)
    for number in range(36):
        is_run = number < 6
        answers = {}
        for name, source in RIGHT.items():
            right, wrong = WRONG[name]
            typos = ["mxa(1)", "(1).max"] + ["max(1"] * (name != "total")
            typos *= is_run  # since they are sure only if they were seen
            crash = source.replace(right, f"{right} and {rng.choice(crashes + typos)}")
            answers[name] = rng.choice([source, source.replace(right, wrong), crash, None])
        work = copy.deepcopy(places[number % 3]).written_in(rng.choice(["3.11.0", "3.99.0"]))
        for name in filter(answers.get, answers):
            work.write(name, answers[name])
        for source in rng.sample(SCRATCH, rng.randint(0, 2)):
            work.add(source, len(work.cells) - rng.randrange(7))
        if rng.random() < 0.3:
            next(c for c in work.cells if text_of(c) == "twice(4)")["source"] = "twice(5)"
        if is_run:
            setup = work.cells[:1] if number % 3 == 1 else []  # which is Colab's to run
            ran = as_run(course, work | {"cells": work.cells[len(setup) :]})
            work["cells"] = setup + ran.cells
        course.submit(f"s{number}", work)
        if rng.random() < 0.5:  # as the exchange sends it
            course.submit(
                f"s{number}", (course.source / "questions.py").read_bytes(), "questions.py"
            )
    course.press("autograde", "*")
    rows = course.quick_grades()
    assert [row["notes"] for row in rows.values() if row["status"] != "graded"] == []
    assert {row["score"] for row in rows.values()} >= {"0.0", "1.0", "2.0"}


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


@pytest.mark.parametrize("changed", ["text", "cell", "file", "nothing"])
def test_an_answer_that_was_right_before_a_correction_is_looked_at(tmp_path, changed):
    def cells(text=2, cell=2):
        question = v4.new_markdown_cell(f"Multiply by {text}.", id="question")
        data = locked("data", f"n = {cell} + len(open('data.txt').read())")
        return [data, question, answer("a", "a = 7"), graded("t", "assert a == 7")]

    course = Course.ordinary(tmp_path, cells())
    (course.source / "data.txt").write_text("x")
    course.press("generate_assignment")
    course.submit("ada", course.notebook().write("a", "a = n * 2"))
    course.submit("bob", course.notebook().write("a", "a = n * 2"))
    course.submit("bob", b"x", "data.txt")
    course.write_source(
        cells(text=3 if changed == "text" else 2, cell=4 if changed == "cell" else 2)
    )
    (course.source / "data.txt").write_text("xx" if changed == "file" else "x")
    course.press("generate_assignment")
    assert course.standing() == dict.fromkeys(
        ["ada", "bob"], 0 if changed == "nothing" else "review"
    )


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
    assert small.quick_grades()["ada"]["to_do"] == "mark why"


def test_with_the_handout_and_the_exchange_there_is_one_copy(small, tmp_path_factory):
    small.configure(f"c.Exchange.root = {str(tmp_path_factory.mktemp('exchange'))!r}")
    small.press("release_assignment")
    home = tmp_path_factory.mktemp("home")
    small.command("handout", "--output", home)
    (home / "assignments/hw/hw.ipynb").write_text(json.dumps(small.notebook()))
    cache = f"--Exchange.cache={home / 'cache'}"
    assert "already have a copy" in small.nbgrader("fetch_assignment", cwd=home, ok=False).stderr
    small.nbgrader("submit", "--student=ada", cache, cwd=home)
    small.press("collect")
    small.standing()
    assert small.quick_grades()["ada"]["test"] == "1.0"
