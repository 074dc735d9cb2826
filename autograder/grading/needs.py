"""What a test needs of a notebook."""

import ast
import builtins

from autograder.grading.assignment import Role
from autograder.grading.code import (
    STRAYS,
    defined_in,
    free_names,
    names_written,
    needed_for,
    statements,
)
from autograder.grading.rebuild import Placed

PYTHONS = set(dir(builtins))


class Needs:
    """The `names` that a test depends on, and the `cells` that define them or are meant to.

    `code` has all cells of code but the tests. It is the student's task to define the `asked`
    names. `used` has the answer's own helpers too.
    """

    def __init__(self, notebook: list[Placed], number: int) -> None:
        self.number, self.test = number, notebook[number]
        every = {n: placed for n, placed in enumerate(notebook) if placed.cell.kind == "code"}
        self.code = {n: placed for n, placed in every.items() if placed.role != Role.TEST}
        has_answers = any(placed.role == Role.ANSWER for placed in every.values())
        self.task = Role.ANSWER if has_answers else Role.PLAIN
        instructors = [p.model.source for p in every.values() if p.role != self.task]
        read = set[str]().union(*map(free_names, instructors))
        self.tasks = {n for p in every.values() if p.role == self.task for n in p.names & read}
        given = [defined_in(p.model.source) for p in self.code.values() if p.role != self.task]
        self.taken = PYTHONS.union(self.tasks, *given)  # which only their own cells may define

        self.tested = free_names(self.test.model.source)
        self.names, self.cells = set(self.tested), dict[int, Placed]()
        while more := {n: p for n, p in self.code.items() if self._is_further(n, p)}:
            self.cells = dict(sorted((self.cells | more).items()))
            for source in (placed.cell.source for placed in more.values()):
                self.names |= free_names(source) | (defined_in(source) & self.taken)
        unforeseen = self.tested.difference(PYTHONS, *map(defined_in, instructors))
        self.asked = unforeseen | (self.tasks & self.names)
        self.used = needed_for(self.tested, [each.cell.source for each in self.cells.values()])

    def _is_further(self, number: int, placed: Placed) -> bool:
        if number in self.cells or (number > self.number and not placed.students_own):
            return False
        released = map(names_written, statements(placed.as_released.source))
        return bool(
            self.names & self._its_own(placed, defined_in(placed.cell.source)).union(*released)
        )

    def _its_own(self, placed: Placed, names: set[str]) -> set[str]:
        """Those of the names that any cell may define, and those that this one is there for."""
        is_task = placed.role == self.task
        return (names - self.taken) | (placed.names & self.tasks if is_task else set())

    def given_in(self, placed: Placed) -> list[ast.stmt]:
        return [] if placed.role == self.task else statements(placed.as_released.source)

    def work_in(self, placed: Placed) -> list[ast.stmt]:
        """What is given in a cell, and just those of its statements that make the answer."""
        is_theirs = placed.students_own or placed.role == self.task
        own = statements(placed.cell.source, STRAYS) if is_theirs else []
        wanted = (
            self._its_own(placed, self.used) | defined_in(placed.as_released.source) - self.taken
        )
        return self.given_in(placed) + [each for each in own if names_written(each) & wanted]
