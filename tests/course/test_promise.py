"""A lost mark is final only if the code really is wrong, and an ordinary class has no doubt."""

import copy
import json
import os
from random import Random
from textwrap import indent

import nbformat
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
