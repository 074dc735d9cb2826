"""Courses in temporary folders, driven through the real commands."""

import copy
import csv
import json
import shutil
import subprocess
import tempfile
from contextlib import chdir
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import nbformat
from click.testing import CliRunner
from nbformat import v4
from nbgrader.api import Gradebook
from nbgrader.apps import NbGraderAPI
from nbgrader.apps.baseapp import NbGrader
from nbgrader.apps.zipcollectapp import ZipCollectApp
from nbgrader.utils import notebook_hash

import autograder.course.course
from autograder.cli import commands
from autograder.course.new import new_course
from autograder.course.reports import export
from autograder.course.upgrade import upgraded
from minimr.runtime.errors import InputError

ROOT = Path(__file__).parents[2]
SAMPLE = "ps0-warm-up"


@cache
def empty_gradebook():
    """Making one takes nbgrader two seconds."""
    with tempfile.TemporaryDirectory() as folder:
        Gradebook(f"sqlite:///{folder}/empty.db", "minimr").close()
        return Path(folder, "empty.db").read_bytes()


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _labelled(new_cell, name, source, **labels):
    usual = dict.fromkeys(("grade", "solution", "locked", "task"), False) | {"schema_version": 3}
    return new_cell(source, id=name, metadata={"nbgrader": usual | labels | {"grade_id": name}})


def answer(name, source):
    return _labelled(v4.new_code_cell, name, source, solution=True)


def locked(name, source):
    return _labelled(v4.new_code_cell, name, source, locked=True)


def graded(name, source, points=1):
    return _labelled(v4.new_code_cell, name, source, grade=True, locked=True, points=points)


def essay(name, points=5):
    return _labelled(
        v4.new_markdown_cell, name, "A model.", grade=True, solution=True, points=points
    )


def task(name, source, points=3):
    return _labelled(v4.new_markdown_cell, name, source, task=True, locked=True, points=points)


@dataclass
class Course:
    root: Path
    assignment: str

    @classmethod
    def checkout(cls, folder, assignment):
        """A copy of the project's own `course/` and `assignments/`."""
        shutil.copytree(ROOT / "assignments", folder / "assignments")
        (folder / "course").mkdir()
        shutil.copy(ROOT / "course" / "nbgrader_config.py", folder / "course")
        return cls(folder / "course", assignment)

    @classmethod
    def sample(cls, folder):
        new_course(folder)
        return cls(folder, SAMPLE)

    @classmethod
    def ordinary(cls, folder, cells, stock=False, **metadata):
        """A course with one assignment of these cells, under our configuration or nbgrader's."""
        course = cls(cls.sample(folder).root, "hw")
        if stock:
            (folder / "nbgrader_config.json").unlink()
            settings = 'c.CourseDirectory.source_directory = "assignments"\n'
            (folder / "nbgrader_config.py").write_text(settings)
        (folder / "gradebook.db").write_bytes(empty_gradebook())
        course.source.mkdir()
        course.write_source(cells, **metadata)
        return course

    def write_source(self, cells, name="hw", language="python"):
        kernel = {"name": "python3", "display_name": language, "language": language}
        notebook = v4.new_notebook(cells=copy.deepcopy(cells), metadata={"kernelspec": kernel})
        nbformat.write(notebook, self.source / f"{name}.ipynb")

    def another(self, assignment, cells, name=None):
        """One more assignment in this course, generated."""
        other = Course(self.root, assignment)
        other.source.mkdir()
        other.write_source(cells, name or assignment)
        other.press("generate_assignment")
        return other

    def gradebook(self):
        return Gradebook(f"sqlite:///{self.root}/gradebook.db", "minimr")

    def api(self):
        """What the Formgrader's buttons call. It is quick, since it needs no new process."""
        app = NbGrader(log_level="ERROR")
        with chdir(self.root):
            app.initialize([])
        return NbGraderAPI(app.coursedir, parent=app)

    def press(self, button, *arguments, ok=True):
        done = getattr(self.api(), button)(self.assignment, *arguments)
        assert ok is None or done["success"] == ok, done
        return done.get("log", "")

    def mark(self, student, question, points, comment=None):
        """Give a mark by hand, as the Formgrader does."""
        where = question, self.assignment, self.assignment, student
        with self.gradebook() as book:
            grade = book.find_grade(*where)
            grade.manual_score, grade.needs_manual_grade = points, False
            if comment:
                book.find_comment(*where).manual_comment = comment
            book.db.commit()

    def run(self, *command, cwd=None, ok=True, **options):
        done = subprocess.run(
            command, cwd=cwd or self.root, capture_output=True, text=True, **options
        )
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        return done

    def command(self, *arguments, ok=True):
        """What `minimr-course` says, without the seconds that it takes to start."""
        with chdir(self.root):
            done = CliRunner().invoke(commands, list(map(str, arguments)))
        if not isinstance(done.exception, InputError | None):
            raise done.exception
        assert ok is None or (done.exception is None) == ok, (done.output, done.exception)
        return done.output + str(done.exception or "")

    def collect(self):
        """`zip_collect --force`, in this process."""
        app = ZipCollectApp()
        with chdir(self.root):
            app.initialize([self.assignment, "--force"])
            app.start()

    @property
    def archive(self):
        folder = self.root / "downloaded" / self.assignment / "archive"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def released_pages(self, secret, name=None):
        """What a student who handed in with this secret would fetch from the exchange."""
        checksum = notebook_hash(secret=secret, notebook_id=name or self.assignment)
        return [page.read_text() for page in self.root.glob(f"exchange/*/feedback/{checksum}.html")]

    def nbgrader(self, step, *options, **more):
        return self.run("nbgrader", step, self.assignment, *options, **more)

    def configure(self, *lines):
        with (self.root / "nbgrader_config.py").open("a") as file:
            file.write("\n".join([*lines, ""]))

    @property
    def source(self):
        here = self.root / "assignments"
        return (here if here.exists() else self.root.parent / "assignments") / self.assignment

    def notebook(self, solved=True, name=None):
        """The released notebook, as a student would save it."""
        name = f"{name or self.assignment}.ipynb"
        work = Work(json.loads((self.root / "release" / self.assignment / name).read_text()))
        for cell in json.loads((self.source / name).read_text())["cells"] if solved else ():
            if cell["metadata"].get("nbgrader", {}).get("solution"):
                lines = [line for line in cell["source"] if " SOLUTION" not in line]
                work.cell(cell["metadata"]["nbgrader"]["grade_id"])["source"] = "".join(lines)
        return work

    def submit(self, student, work, name=None):
        path = (
            self.root
            / "submitted"
            / student
            / self.assignment
            / (name or f"{self.assignment}.ipynb")
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(work if isinstance(work, bytes) else json.dumps(work).encode())
        return path

    def grades(self):
        self.run("nbgrader", "export")
        return self.exported()

    def quick_grades(self):
        """The export, without the seconds that it takes to start the command."""
        course = upgraded(autograder.course.course.Course.find(self.root))
        with course.gradebook() as book:
            export(course, book, self.root / "grades.csv", [], [])
        return self.exported()

    def standing(self):
        """Each student's final score, or else their status."""
        if any(self.root.glob(f"downloaded/{self.assignment}/archive")):
            self.collect()
        assert self.api().autograde(self.assignment, "*", force=False)["success"]
        rows = self.quick_grades().items()
        return {who: row["status"] if row["to_do"] else float(row["score"]) for who, row in rows}

    def exported(self):
        rows = [
            row
            for row in read_csv(self.root / "grades.csv")
            if row["assignment"] == self.assignment
        ]
        by_student = {row["student_id"]: row for row in rows}
        assert len(by_student) == len(rows)
        return by_student

    def output(self, step, student, suffix):
        return self.root / step / student / self.assignment / f"{self.assignment}{suffix}"


class Work(dict):
    """A notebook's JSON, with the things that students do to it."""

    @property
    def cells(self):
        return self["cells"]

    def cell(self, grade_id):
        return next(
            c for c in self.cells if c["metadata"].get("nbgrader", {}).get("grade_id") == grade_id
        )

    def change(self, grade_id, old, new):
        cell = self.cell(grade_id)
        assert old in "".join(cell["source"])
        cell["source"] = "".join(cell["source"]).replace(old, new)
        return self

    def write(self, grade_id, source):
        self.cell(grade_id)["source"] = source
        return self

    def add(self, source, at=2, kind="code"):
        cell = {"cell_type": kind, "metadata": {}, "source": source}
        self.cells.insert(
            at, cell | ({"outputs": [], "execution_count": 1} if kind == "code" else {})
        )
        return self

    def saved(self, grade_id, shown=None, error=None):
        """Give a cell the outputs that running it would have left."""
        outputs = [v4.new_output("display_data", {"text/plain": shown})] if shown else []
        outputs += [v4.new_output("error", ename=error, evalue="", traceback=[])] if error else []
        self.cell(grade_id).update(execution_count=7, outputs=outputs)
        return self

    def written_in(self, version):
        self["metadata"]["language_info"] = {"name": "python", "version": version}
        return self

    def duplicate(self, cell):
        self.cells.insert(
            self.cells.index(self.cell(cell["metadata"]["nbgrader"]["grade_id"])) + 1,
            copy.deepcopy(cell),
        )
        return self

    def each(self, change):
        for cell in self.cells:
            change(cell)
        return self

    def stripped(self, ids=False):
        self["metadata"] = {}
        return self.each(lambda cell: (cell.update(metadata={}), ids or cell.pop("id", None)))
