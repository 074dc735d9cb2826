"""What a test needs of a notebook, and the other ways in which that notebook could be read."""

import builtins
from collections.abc import Iterator
from itertools import product

from autograder.grading.assignment import Cell, Role
from autograder.grading.code import (
    defined_in,
    free_names,
    functions_in,
    needed_for,
    only_defines,
    own_names,
    values_shown,
)
from autograder.grading.rebuild import Placed

StandIns = dict[str, str]  # for a name that the test asks for, an expression of the student's


class Needs:
    """The `names` that a test depends on, and the `cells` that define them or are meant to.

    `code` has all cells of code but the tests. `used` has the names that any answer relies on.
    """

    def __init__(self, notebook: list[Placed], number: int) -> None:
        self.notebook, self.number = notebook, number
        every = {n: placed for n, placed in enumerate(notebook) if placed.cell.kind == "code"}
        self.code = {n: placed for n, placed in every.items() if placed.role != Role.TEST}
        self.tested = names_tested(notebook[number])
        self.released = {name for placed in notebook for name in placed.names}
        self.names, self.read = set(self.tested), set(self.tested)
        self.cells: dict[int, Placed] = {}
        while more := self._further_cells():
            self.cells |= more
            for source in (placed.cell.source for placed in more.values()):
                self.read |= free_names(source)
                self.names |= self.read | (defined_in(source) & self.released)
        others = [placed.names for n, placed in self.code.items() if n not in self.cells]
        sources = [placed.cell.source for placed in self.code.values()]
        self.used = needed_for(self.read.union(*others), sources)

    def _further_cells(self) -> dict[int, Placed]:
        return {
            n: placed
            for n, placed in self.code.items()
            if n not in self.cells and self.names & (defined_in(placed.cell.source) | placed.names)
        }

    def alone(self) -> list[Placed]:
        """The notebook without the student's scratch code, and the answers that may interfere."""
        cells = list(self.notebook)
        for number, placed in self.code.items():
            is_wanted = placed.names & self.names or only_defines(placed.cell.source)
            if placed.students_own and not (placed.role == Role.ANSWER and is_wanted):
                cells[number] = Placed(placed.as_released, placed.slot)
        defined = [defined_in(cells[number].cell.source) for number in self.code]
        lacking = self.names.difference(dir(builtins), *defined)
        for number, placed in self.code.items():
            if defined_in(placed.cell.source) & lacking:
                cells[number] = placed
        return cells

    def stand_ins(self, proved: set[str]) -> Iterator[StandIns]:
        """Each way to put the student's spare functions and values in place of what is asked for.

        Names that another test has `proved` right need none, unless this test reads them too.
        """
        functions, values, given = set[str](), set[str](), set[str]()
        for placed in self.code.values():
            source, released = placed.cell.source, placed.as_released.source
            model = placed.slot.model.source if placed.slot and placed.slot.model else ""
            given |= functions_in(released) | functions_in(model)
            functions |= functions_in(source) - functions_in(released)
            values |= own_names(source) - own_names(released)
            values |= values_shown(source) - values_shown(released)
        names = sorted(self._asked_for() - (proved - self.tested))
        spare = [sorted((functions if name in given else values) - self.used) for name in names]
        for chosen in product(*([None, *each] for each in spare)):
            if any(chosen):
                yield {name: other for name, other in zip(names, chosen, strict=True) if other}

    def _asked_for(self) -> set[str]:
        """The needed names that it is the student's task to define."""
        has_answers = any(placed.role == Role.ANSWER for placed in self.code.values())
        task = Role.ANSWER if has_answers else Role.PLAIN
        asked = {name for each in self.cells.values() if each.role == task for name in each.names}
        given = [defined_in(placed.as_released.source) for placed in self.notebook]
        return (asked & self.read) | self.tested.difference(dir(builtins), *given)

    def once_more(self, stand_ins: StandIns) -> list[Placed]:
        """Cells to run after the notebook: those that lead to the test, with these in place."""
        binding = "\n".join(f"{name} = {other}" for name, other in stand_ins.items())
        numbers = [n for n in sorted(self.cells) if n < self.number] + [self.number]
        return [each for n in numbers for each in (Placed(Cell("code", binding)), self.notebook[n])]


def names_tested(test: Placed) -> set[str]:
    return free_names(test.slot.full_source if test.slot else "")
