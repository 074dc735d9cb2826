"""Trying all that a student's code makes as the answer to a lost test.

The notebook is run a second time, and keeps each function and value as it is made. Then the test
is replayed after just the code that it needs: as they are, and with each kept thing standing in.
"""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from autograder.grading.assignment import Cell, Role, parse_check
from autograder.grading.code import (
    defined_in,
    free_names,
    functions_in,
    names_written,
    needed_for,
    only_defines,
    own_names,
    results_of,
    statements,
)
from autograder.grading.rebuild import Placed

STRAYS = 3  # lines of a cell that may be left out, so that the rest is Python
_PYTHONS = set(dir(builtins))
_LITERAL = re.compile(r"""-?\d+(?:\.\d+)?|"\w+"|'\w+'""")
_COPYING = """
def _copied(value):
    try:
        return __import__("copy").deepcopy(value)
    except Exception:
        return value
"""


class Needs:
    """The `names` that a test depends on, and the `cells` that define them or are meant to.

    `code` has all cells of code but the tests. It is the student's task to define the `asked`
    names, and the `given` cells are the instructor's part.
    """

    def __init__(self, notebook: list[Placed], number: int) -> None:
        self.number, self.test = number, notebook[number]
        every = {n: placed for n, placed in enumerate(notebook) if placed.cell.kind == "code"}
        self.code = {n: placed for n, placed in every.items() if placed.role != Role.TEST}
        self.tested = free_names(self.test.model.source)
        released = [p.names | defined_in(p.as_released.source) for p in every.values()]
        self.released = set[str]().union(*released)
        self.names, self.cells = set(self.tested), dict[int, Placed]()
        while more := {n: p for n, p in self.code.items() if self._is_further(n, p)}:
            self.cells = dict(sorted((self.cells | more).items()))
            for source in (placed.cell.source for placed in more.values()):
                self.names |= free_names(source) | (own_names(source) & self.released)
        has_answers = any(placed.role == Role.ANSWER for placed in self.code.values())
        task = Role.ANSWER if has_answers else Role.PLAIN
        self.given = [p for p in self.cells.values() if p.role not in (task, None)]
        self.used = needed_for(self.tested, [each.cell.source for each in self.cells.values()])
        self.asked = self.tested - self.released - _PYTHONS
        self.asked.update(*(p.names & self.used for p in self.cells.values() if p.role == task))

    def _is_further(self, number: int, placed: Placed) -> bool:
        """Whether the cell is needed too. One that only overwrites another's name is not."""
        if number in self.cells or (number > self.number and not placed.students_own):
            return False
        as_given = map(names_written, statements(placed.as_released.source))
        new = defined_in(placed.cell.source) - self.released - _PYTHONS
        return bool(self.names & placed.names.union(new, *as_given))

    def alone(self) -> Iterator[ast.stmt]:
        """The given cells as they were released, and just the statements that make the answer."""
        others = _PYTHONS.union(*(defined_in(p.as_released.source) for p in self.given))
        wanted = self.asked | (self.used - others)
        for placed in self.cells.values():
            yield from statements(placed.as_released.source) if placed in self.given else []
            yield from (
                s for s in statements(placed.cell.source, STRAYS) if names_written(s) & wanted
            )


class Thing(NamedTuple):
    """A function or value, as the student wrote it in a `cell`. The `code` gets it back."""

    text: str
    cell: int
    code: str
    is_function: bool = False


class SecondRun:
    """The `cells` to run. Each replay adds two, of which the second is the test."""

    def __init__(self, notebook: list[Placed]) -> None:
        self.notebook, self.things, self.cells = notebook, list[Thing](), [_added(_COPYING)]
        for number, placed in enumerate(notebook):
            words = {word for line in placed.prose for word in _LITERAL.findall(line)}
            words |= {repr(line) for line in placed.prose if line.isalpha()}
            self.things += [Thing(word, number, word) for word in sorted(words)]
            if placed.students_own and placed.cell.kind == "code":
                source = "\n".join(self._keeping(number, placed.cell.source))
                self.cells.append(replace(placed, cell=Cell("code", source)))
            elif not parse_check(placed.model.source):
                self.cells.append(placed)

    def _keeping(self, number: int, source: str) -> Iterator[str]:
        for statement in statements(source, STRAYS):
            if not isinstance(statement, ast.Expr):  # which is among its own results
                yield ast.unparse(statement)
            for text in results_of(statement):
                kept = f"_kept_{len(self.things)}"
                is_function = text in functions_in(source) or text.startswith("lambda")
                self.things.append(Thing(text, number, f"_copied({kept})", is_function))
                self.things += [Thing(f"{text}()", number, f"{kept}()")] * is_function
                yield f"{kept} = _copied(({text}))"

    def readings(self, needs: Needs, proved: set[str]) -> Iterator[dict[str, Thing]]:
        """Each choice of stand-ins. A name that another test has `proved` right needs none."""
        live = {t.text: t for t in self.things if t.is_function and t.cell in needs.cells}
        names = (needs.asked | (needs.used & live.keys())) - (proved - needs.tested)
        models = [functions_in(placed.model.source) for placed in needs.code.values()]
        functions = (live.keys() - needs.released).union(*models)
        answers = {n: p for n, p in needs.code.items() if p.slot or n in needs.cells}
        used = needed_for(needs.names | needs.released, [p.cell.source for p in answers.values()])

        def could_be(name: str, thing: Thing) -> bool:
            is_spare = thing.text not in used or thing.cell not in answers
            if thing.text == name:
                return thing != live.get(name)
            return is_spare and thing.is_function == (name in functions)

        choices = {name: [t for t in self.things if could_be(name, t)] for name in sorted(names)}
        return (each for each in _choices(choices) if each or self._could_interfere())

    def _could_interfere(self) -> bool:
        """Whether any code could change what other code of the student's relies on."""
        code = [placed for placed in self.notebook if placed.cell.kind == "code"]
        own = [placed.cell.source for placed in code if placed.students_own]
        others = [defined_in(placed.model.source) for placed in code if not placed.students_own]
        names = [*_PYTHONS.union(*others), *(name for source in own for name in own_names(source))]
        is_tidy = all(only_defines(source) and "import *" not in source for source in own)
        return not is_tidy or len(set(names)) < len(names)

    def replay(self, needs: Needs, stand_ins: dict[str, Thing]) -> int:
        """Add a replay, and return the number of its test."""
        work = list(needs.alone())
        if stand_ins:  # the answer may have used up the given data
            work += [s for placed in needs.given for s in statements(placed.as_released.source)]
        stale = sorted(needs.asked | (needs.names & _PYTHONS))
        binding = [f"{name} = {thing.code}" for name, thing in stand_ins.items()]
        lines = [f"globals().pop({name!r}, None)" for name in stale] + binding
        for statement in work:
            lines.append(ast.unparse(statement))
            lines += binding if names_written(statement) & stand_ins.keys() else []
        self.cells += [_added("\n".join(lines)), needs.test]
        return len(self.cells) - 1

    def whole(self) -> list[Placed]:
        """The cells, and a last one that leaves nothing for a test's second chance to find."""
        return [*self.cells, _added("%reset -f")]


def _choices(things: dict[str, list[Thing]]) -> Iterator[dict[str, Thing]]:
    """Each way to give some of the names one of their things, with none used twice.

    >>> list(_choices({"a": ["x"], "b": ["x"]}))
    [{}, {'a': 'x'}, {'b': 'x'}]
    """
    if not things:
        yield {}
        return
    first, *rest = things
    for others in _choices({name: things[name] for name in rest}):
        yield others
        yield from ({first: t} | others for t in things[first] if t not in others.values())


def _added(source: str) -> Placed:
    return Placed(Cell("code", source))
