"""Every graded question with its model solution, as the instructor's notebooks have them."""

import linecache
from dataclasses import dataclass
from pathlib import Path

import nbformat

from autograder.grading.assignment import find_question, parse_check
from autograder.questions import Question
from autograder.sandbox.answer import bundle
from autograder.verdict import mark

ASSIGNMENTS = Path(__file__).parents[2] / "assignments"
SOLUTIONS = Path(__file__).parent / "solutions"
PRELUDE = "from math import inf\nfrom minimr import Job, increment, partition\n"


@dataclass(frozen=True)
class Model:
    name: str
    question: Question
    names: list[str]
    source: str

    def functions(self, source=None):
        """The functions that `source` defines, as if it were a notebook's cell."""
        source = self.source if source is None else source
        name, namespace = f"<cell {hash(source)}>", {"__name__": "__main__"}
        linecache.cache[name] = (0, None, source.splitlines(keepends=True), name)
        exec(PRELUDE, namespace)
        exec(compile(source, name, "exec"), namespace)
        return [namespace[each] for each in self.names]

    @property
    def right_solutions(self):
        """The model's source, and that of others that were written without sight of the checker."""
        return [
            self.source,
            *(path.read_text() for path in sorted(SOLUTIONS.glob(f"{self.name}_?.py"))),
        ]

    def mark(self, cluster, source=None, seed=None):
        return mark(self.question, bundle(self.functions(source)), cluster, seed)


def _models():
    for path in sorted(ASSIGNMENTS.glob("*/*.ipynb")):
        for cell in nbformat.read(path, 4).cells:
            if cell.metadata.get("nbgrader", {}).get("solution"):
                answer = cell.source
            elif cell.cell_type == "code" and (check := parse_check(cell.source)):
                question = find_question(path.parent, check)
                yield check.name, Model(check.name, question, check.functions, answer)


MODELS = dict(_models())
