"""What a test needs of a notebook, and the other ways in which that notebook could be read."""

import builtins
import re
from collections.abc import Iterator

from autograder.grading.assignment import Cell, Role, parse_check
from autograder.grading.code import (
    before_changes,
    defined_in,
    free_names,
    functions_in,
    lambdas_in,
    needed_for,
    only_defines,
    only_for,
    own_names,
    values_shown,
)
from autograder.grading.rebuild import Placed

_LEFT_OUT = Placed(Cell("code", "pass"))  # so that the other cells keep their numbers


class Needs:
    """The `names` that a test depends on, and the `cells` that define them or are meant to.

    `code` has all cells of code but the tests. `used` has the names that any answer relies on,
    and `text` all that is written in the notebook, hidden tests included.
    """

    def __init__(self, notebook: list[Placed], number: int) -> None:
        self.notebook, self.number = notebook, number
        every = {n: placed for n, placed in enumerate(notebook) if placed.cell.kind == "code"}
        self.code = {n: placed for n, placed in every.items() if placed.role != Role.TEST}
        self.tested = free_names(notebook[number].model.source)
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
        self.text = "\n".join(sources + [each.slot.full_source for each in notebook if each.slot])

    def _further_cells(self) -> dict[int, Placed]:
        return {
            n: placed
            for n, placed in self.code.items()
            if n not in self.cells and self.names & (defined_in(placed.cell.source) | placed.names)
        }

    def alone(self) -> list[Placed]:
        """The notebook without the scratch code, and the answers and tests that may interfere."""
        cells = list(self.notebook)
        for number, placed in self.code.items():
            is_wanted = placed.names & self.names or only_defines(placed.cell.source)
            if placed.students_own and not (placed.role == Role.ANSWER and is_wanted):
                cells[number] = Placed(placed.slot.cell, placed.slot) if placed.slot else _LEFT_OUT
        defined = [defined_in(cells[number].cell.source) for number in self.code]
        lacking = self.names.difference(dir(builtins), *defined)
        for number, placed in self.code.items():
            if defined_in(placed.cell.source) & lacking:
                cells[number] = placed
        own = {name for each in self.cells.values() for name in own_names(each.cell.source)}
        for number, placed in enumerate(self.notebook[: self.number]):
            source = placed.model.source if placed.role == Role.TEST else ""
            defines = defined_in(source)
            if (defines | free_names(source)) & own & self.names and not defines & lacking:
                cells[number] = _LEFT_OUT
        return cells

    def replays(self, proved: set[str]) -> Iterator[tuple[str, list[Placed]]]:
        """Ways to run the test once more after the notebook, each with what is special about it."""
        test = self.notebook[self.number]
        above = [placed for n, placed in sorted(self.cells.items()) if n < self.number]
        written = [placed.cell.source for placed in above if placed.students_own]
        below = [p.cell.source for n, p in self.code.items() if n > self.number and p.students_own]
        if any(free_names(later) & own_names(answer) for later in below for answer in written):
            yield "the test last", [test]
        # A check brings its own data.
        if not (all(map(only_defines, written)) or parse_check(test.model.source)):
            slots = [placed for n, placed in self.code.items() if n < self.number and placed.slot]
            given = [p for p in slots if not p.students_own and p.role != Role.ANSWER]
            answer = [_added(source) for source in written]
            bare = [_added(only_for(self.used, source)) for source in written]
            yield "the given data made anew", [*given, *answer, *given, test]
            yield "only the lines that work out the answer", [*given, *bare, test]
        for placed in (each for each in above if each.students_own):
            for earlier in before_changes(self.read, placed.cell.source, placed.as_released.source):
                yield "an earlier value", [*above, _added(earlier), test]
        for stand_ins in self._stand_ins(proved):
            binding = _added("\n".join(stand_ins))
            cells = [each for placed in [*above, test] for each in (binding, placed)]
            yield ", ".join(stand_ins)[:200], cells

    def _stand_ins(self, proved: set[str]) -> Iterator[list[str]]:
        """Each way to put the student's spare functions and values in the place of needed ones.

        Names that another test has `proved` right need none, unless this test reads them too.
        """
        functions, values, known = set[str](), set[str](), set[str]()
        for placed in self.code.values():
            source, released = placed.cell.source, placed.as_released.source
            model = placed.model.source
            known |= _runnable(released) | _runnable(model if own_names(model) else source)
            functions |= _runnable(source) - _runnable(released)
            values |= own_names(source) - own_names(released) - functions_in(source)
            values |= values_shown(source) - values_shown(released)
            if placed.role != Role.ANSWER:
                functions |= lambdas_in(source) - lambdas_in(released)
        needed = needed_for(self.tested, [placed.cell.source for placed in self.cells.values()])
        helpers = (functions & needed) - self._asked_for()
        names = sorted((self._asked_for() | helpers) - (proved - self.tested))
        spare = {n: (functions if n in known | helpers else values) - self.used for n in names}
        return filter(None, _assignments(spare))

    def _asked_for(self) -> set[str]:
        """The needed names that it is the student's task to define."""
        has_answers = any(placed.role == Role.ANSWER for placed in self.code.values())
        task = Role.ANSWER if has_answers else Role.PLAIN
        asked = {name for each in self.cells.values() if each.role == task for name in each.names}
        given = [defined_in(placed.as_released.source) for placed in self.notebook]
        return (asked & self.read) | self.tested.difference(dir(builtins), *given)


def _runnable(source: str) -> set[str]:
    """The functions, classes and jobs that a cell defines."""
    return functions_in(source) | set(re.findall(r"(?m)^(\w+) *= *Job\(", source))


def _assignments(spare: dict[str, set[str]]) -> Iterator[list[str]]:
    """Each way to give some of the names one of their spare things, with none used twice.

    >>> list(_assignments({"a": {"x"}, "b": {"x"}}))
    [[], ['b = x'], ['a = x']]
    """
    if not spare:
        yield []
        return
    first, *rest = spare
    for thing in ["", *sorted(spare[first])]:
        for others in _assignments({name: spare[name] - {thing} for name in rest}):
            yield [f"{first} = {thing}", *others] if thing else others


def _added(source: str) -> Placed:
    return Placed(Cell("code", source))
