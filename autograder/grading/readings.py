"""A second run of a notebook, which tries other ways to read the answer to each lost test.

The student's code runs first, and each function and value is kept as it is made. Then the test is
replayed with each of those standing in. Last, the answer is tried in the instructor's notebook.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from autograder.grading.assignment import Cell, Role, parse_check
from autograder.grading.code import (
    STRAYS,
    functions_in,
    names_written,
    needed_for,
    prose_in,
    results_of,
    statements,
)
from autograder.grading.needs import PYTHONS, Needs
from autograder.grading.rebuild import Placed
from autograder.grading.scorer import Graded

_MOST_COMBINATIONS = 50
_SHORT = 200  # characters. An output that is longer, or has a list, shows data, and not an answer
_COPYING = """
def _copied(value):
    try:
        return __import__("copy").deepcopy(value)
    except Exception:
        return value
"""


class Thing(NamedTuple):
    """A function or value, as the student wrote it in a `cell`. The `code` gets it back."""

    text: str
    cell: int
    code: str
    is_function: bool = False


Reading = dict[str, Thing]  # what stands in for each name


class SecondRun:
    """The `cells` to run. Adding a replay returns the number of its test among them."""

    def __init__(self, graded: Graded) -> None:
        self.notebook, self.things = graded.rebuilt.cells, list[Thing]()
        self.cells = [_added(_COPYING)]
        own = {n: placed for n, placed in enumerate(self.notebook) if placed.students_own}
        shown = [graded.shown[n].text for n in own if n in graded.shown]
        shown += [text for placed in own.values() for text in placed.cell.saved_texts]
        self.said = {line for placed in own.values() for line in placed.prose}
        self.said |= {text for text in shown if len(text) <= _SHORT and "[" not in text}
        for number, placed in enumerate(self.notebook):
            if number in own and placed.cell.kind == "code":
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
                yield f"{kept} = _copied([{text}][0])"

    def _values_said(self, needs: Needs) -> list[Thing]:
        """The numbers and calls in comments, texts and outputs, and any of the test's strings."""
        strings = {each.lower(): each for each in sorted(prose_in(needs.test.model.source))}
        either = "|".join(map(re.escape, strings)) or "(?!)"
        value = re.compile(rf"(?<![\w.-])(?:(-?\d+(?:\.\d+)?)|({either})(?!\w))")
        things = []
        for place, text in enumerate(sorted(self.said), len(self.notebook)):
            found = [number or repr(strings[word]) for number, word in value.findall(text.lower())]
            calls = statements(text) if re.search(r"\w[(\[]", text) else []
            found += [each for s in calls if isinstance(s, ast.Expr) for each in results_of(s)]
            things += [Thing(each, place, f"[{each}][0]") for each in dict.fromkeys(found)]
        return things

    def readings(self, needs: Needs, proved: set[str]) -> list[Reading]:
        """Each choice of stand-ins or, if those are too many, the likely ones."""
        choices = self._choices(needs, proved)
        every = list(islice(_combinations(choices), 1, _MOST_COMBINATIONS + 2))
        likely = every if len(every) <= _MOST_COMBINATIONS else _singly_or_in_a_row(choices)
        return likely if parse_check(needs.test.model.source) else [{}, *likely]

    def _choices(self, needs: Needs, proved: set[str]) -> dict[str, list[Thing]]:
        """What could stand in for each name. One that another test has `proved` needs nothing."""
        live = {t.text: t for t in self.things if t.is_function and t.cell in needs.cells}
        names = (needs.asked | (needs.used & live.keys())) - (proved - needs.tested)
        models = [functions_in(placed.model.source) for placed in needs.code.values()]
        functions = (live.keys() - needs.tasks).union(*models)
        answers = {n: p for n, p in needs.code.items() if p.slot or n in needs.cells}
        used = needed_for(needs.names | needs.tasks, [p.cell.source for p in answers.values()])

        def could_be(name: str, thing: Thing) -> bool:
            if thing.text == name:
                return thing != live.get(name)
            is_spare = thing.text not in used or thing.cell not in answers
            return is_spare and thing.is_function == (name in functions)

        things = self.things + self._values_said(needs)
        in_order = sorted(names, key=lambda name: (needs.test.model.source.find(name), name))
        return {name: [t for t in things if could_be(name, t)] for name in in_order}

    def replay(self, needs: Needs, reading: Reading) -> int:
        """Add the test, after the code that it needs, with the stand-ins in their places."""
        work = [each for placed in needs.cells.values() for each in needs.work_in(placed)]
        # The answer may have used up the data that it was given.
        work += [each for placed in needs.cells.values() for each in needs.given_in(placed)]
        stale = sorted(needs.asked | (needs.names & PYTHONS))
        binding = [f"{name} = {thing.code}" for name, thing in reading.items()]
        lines = [f"globals().pop({name!r}, None)" for name in stale] + binding
        for statement in work:
            lines.append(ast.unparse(statement))
            lines += binding if names_written(statement) & reading.keys() else []
        self.cells += [_added("\n".join(lines)), needs.test]
        return len(self.cells) - 1

    def among_the_model_answers(self, needs: Needs, answer: dict[int, str]) -> int:
        """Add the instructor's own notebook, with the cells of the `answer` in their places."""
        self.cells.append(_added("%reset_selective -f ."))
        for number, placed in enumerate(self.notebook):
            is_above = placed.slot and number < needs.number
            if number in answer:
                self.cells.append(_added(answer[number]))
            elif is_above and not parse_check(placed.model.source):
                is_test = placed.role == Role.TEST
                self.cells.append(placed if is_test else Placed(placed.model, placed.slot))
        self.cells.append(needs.test)
        return len(self.cells) - 1

    def whole(self) -> list[Placed]:
        """The cells, and a last one that leaves nothing for a test's second chance to find."""
        return [*self.cells, _added("%reset -f")]


def _combinations(things: dict[str, list[Thing]]) -> Iterator[Reading]:
    """Each way to give some of the names one of their things, with none used twice.

    >>> list(_combinations({"a": ["x"], "b": ["x"]}))
    [{}, {'a': 'x'}, {'b': 'x'}]
    """
    if not things:
        yield {}
        return
    first, *rest = things
    for others in _combinations({name: things[name] for name in rest}):
        yield others
        yield from ({first: t} | others for t in things[first] if t not in others.values())


def _singly_or_in_a_row(things: dict[str, list[Thing]]) -> list[Reading]:
    """Each stand-in alone, and for all of the names, things that were made one after another."""
    readings = [{name: thing} for name in things for thing in things[name]]
    spare = [thing for thing in next(iter(things.values())) if thing.text not in things]
    rows = zip(*(spare[n:] for n in range(len(things))), strict=False)
    together = [dict(zip(things, row, strict=True)) for row in rows if row[0].cell == row[-1].cell]
    return readings + together if len(things) > 1 else readings


def _added(source: str) -> Placed:
    return Placed(Cell("code", source))
