"""A second run of a notebook, which tries other ways to read the answer to each lost test.

Each answer is tried in the instructor's own notebook, before other code can change a file or a
module. Then the student's code runs, and each function and value is kept as it is made, to stand
in for the answer.
"""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from autograder.grading.assignment import Cell, Role, parse_check
from autograder.grading.code import (
    STRAYS,
    free_names,
    functions_in,
    names_written,
    own_names,
    statements,
    values_in,
    values_said,
    without_lists,
)
from autograder.grading.needs import Needs
from autograder.grading.rebuild import Placed
from autograder.grading.scorer import Graded
from autograder.sandbox.cells import NOTHING
from autograder.sandbox.stand_ins import Choices, Reading

MOST_READINGS = 400  # of one test's functions
_SHORT = 200  # characters. An output that is longer shows data, and not an answer
REWORDED = "what was written in another form"
_FORGET = "%reset_selective -f ."  # every name in the notebook
_START = "from autograder.sandbox.stand_ins import StandIns as _Start\n_Start(globals())"


class Thing(NamedTuple):
    """A function or a value, as the student wrote it. It `is_spare` if no answer uses it."""

    text: str
    is_function: bool = False
    is_spare: bool = True


class Attempt(NamedTuple):
    """One more try at the `lost` test. The sandbox chooses what stands in for the `values`."""

    lost: int
    reading: Reading
    values: Collection[str] = ()


class SecondRun:
    """The `cells` to run. The `attempts` go by the position of their test among those."""

    def __init__(self, graded: Graded, lost: list[Needs], all_own: list[Placed]) -> None:
        self.graded, self.notebook = graded, graded.rebuilt.cells
        self.all_own = all_own  # with what the student wrote in the assignment's other notebooks
        self.cells, self.attempts = [_added(_START)], dict[int, Attempt]()
        self.things, self.spare_values, self.too_much = list[Thing](), list[str](), list[int]()
        passed = [self.notebook[n] for n, report in graded.reports.items() if report.passed]
        self.proved = {name for test in passed for name in free_names(test.model.source)}
        self.failed = [Needs(self.notebook, n) for n, r in graded.reports.items() if not r.passed]

        for needs in reversed(lost):  # since an answer may have spoilt the tests below it
            self._try_among_the_model_answers(needs)
        self._add_the_students_notebook(lost)
        if not all(needs.is_a_check for needs in lost):
            self._keep_other_values()
            self._give_the_data_afresh(lost[0])
            self._keep_each(self.spare_values)
        self.cells.append(_added("_stand_ins.note_the_students_names()"))
        for needs in lost:
            wanted = (needs.asked | needs.helpers) - (self.proved - needs.tested)
            self._try_values(needs, (wanted & needs.used) - needs.functions)
            self._try_functions(needs, wanted & needs.functions)
        self.cells.append(_added("%reset -f"))  # so that a test's second chance finds nothing

    # Keeping all that the student made.

    def _add_the_students_notebook(self, lost: list[Needs]) -> None:
        needed = {number for needs in lost for number in needs.cells}
        in_use = set[str]().union(*(needs.in_use for needs in lost))
        self.cells.append(_added(_FORGET))
        for placed in self.all_own:
            if placed.cell.kind == "code" and placed not in self.notebook:
                self.cells.append(_added("\n".join(self._keeping(placed.cell.source, set(), []))))
        for number, placed in enumerate(self.notebook):
            if placed.students_own and placed.cell.kind == "code":
                is_an_answer = placed.slot or number in needed
                made = self.graded.shown.get(number, NOTHING).functions
                lines = self._keeping(placed.cell.source, in_use if is_an_answer else set(), made)
                self.cells.append(replace(placed, cell=Cell("code", "\n".join(lines))))
            elif not parse_check(placed.model.source):
                self.cells.append(_in_full(placed))

    def _keeping(self, source: str, used: set[str], made: list[str]) -> Iterator[str]:
        functions = functions_in(source) | own_names(source).intersection(made)
        for statement in statements(source, STRAYS):
            text, written = ast.unparse(statement), names_written(statement)
            yield self._keep(Thing(text)) if isinstance(statement, ast.Expr) else text
            for name in sorted(written):
                yield self._keep(Thing(name, name in functions, name not in used))
            for value in values_in(statement) if written.isdisjoint(used) else ():
                if functions_in(f"nameless = {value}"):
                    yield self._keep(Thing(value, is_function=True))
                else:
                    self.spare_values.append(value)

    def _keep_other_values(self) -> None:
        """The parts of spare code, and what is said or shown."""
        shown = [
            cell.text for n, cell in self.graded.shown.items() if self.notebook[n].students_own
        ]
        shown += [text for p in self.all_own for text in (p.cell.printed, *p.cell.saved_texts)]
        said = [text for text in dict.fromkeys(shown) if len(text) <= _SHORT]
        said += [line for placed in self.all_own for line in sorted(placed.prose)]
        self.cells.append(_added(f"_stand_ins.note_the_words({list(map(without_lists, said))})"))
        self._keep_each(self.spare_values + [v for text in said for v in values_said(text)])

    def _give_the_data_afresh(self, needs: Needs) -> None:
        """The student may have sorted it or changed it before they ran their spare code."""
        for placed in needs.code.values():
            if placed.slot and placed.role != needs.task and placed.names.isdisjoint(needs.tasks):
                self.cells.append(Placed(placed.model, placed.slot))

    def _keep_each(self, values: list[str]) -> None:
        values = list(dict.fromkeys(values))
        self.cells.append(_added(f"_stand_ins.keep_each({len(self.things)}, {values})"))
        self.things += map(Thing, values)

    def _keep(self, thing: Thing) -> str:
        self.things.append(thing)
        return f"_stand_ins.keep({len(self.things) - 1}, ({thing.text}))"

    # Trying it.

    def _try_values(self, needs: Needs, names: set[str]) -> None:
        if choices := self._choices(needs, names):
            self._add_the_model_notebook(needs, {})
            for name, things in choices.items():
                things.append(len(self.things))
                self.things.append(Thing(REWORDED, is_spare=False))
                self.cells.append(_added(f"_stand_ins.keep_if_it_is_said({things[-1]}, {name!r})"))
            test = _with_its_score(needs.test.model.source)
            choosing = f"_stand_ins.put_the_best({choices}, {needs.work(own=False)}, {test!r})"
            self._add_test(needs, choosing, Attempt(needs.number, {}, choices))

    def _try_functions(self, needs: Needs, names: set[str]) -> None:
        """Those that are asked for are replaced together, and each helper by itself."""
        groups = [names & needs.asked, *({helper} for helper in sorted(names - needs.asked))]
        every = (each for group in groups for each in _readings(self._choices(needs, group)))
        with_fresh_data = [Reading()]
        readings = list(self._other_answers(needs)) if needs.is_a_check else with_fresh_data
        readings += islice(filter(None, every), MOST_READINGS + 1)
        if len(readings) > MOST_READINGS:
            self.too_much.append(needs.number)
            return
        forgetting = [f"del {name}" for name in sorted(needs.asked)]  # a later cell may give it
        for reading in readings:
            putting = f"_stand_ins.put({reading}, {forgetting + needs.work(own=True)})"
            self._add_test(needs, putting, Attempt(needs.number, reading))

    def _other_answers(self, needs: Needs) -> Iterator[Reading]:
        """A check is slow, so another question's functions are tried only as a whole."""
        latest = {thing.text: number for number, thing in enumerate(self.things)}
        for other in self.failed:
            pairs = zip(needs.roles, other.roles, strict=False)
            if reading := {a: latest[b] for a, b in pairs if a != b and b in latest}:
                yield reading

    def _try_among_the_model_answers(self, needs: Needs) -> None:
        """A check brings its own data, so only the student's other code could have spoilt it."""
        if not (needs.is_a_check and needs.is_undisturbed()):
            for answer in needs.without_and_with_clutter():
                self._add_the_model_notebook(needs, answer)
                self._add_test(needs, "", Attempt(needs.number, {}))

    def _choices(self, needs: Needs, names: set[str]) -> Choices:
        """Each name's own versions, the last first. Then helpers, and all else that is unused."""
        misnamed = needs.tasks - needs.tested - self.proved
        taken = needs.in_use if needs.is_a_check else {*needs.used, *needs.tasks} - misnamed
        taken = (taken - needs.helpers) | {REWORDED}
        others = {n: t for n, t in enumerate(self.things) if t.is_spare or t.text not in taken}
        choices = {}
        for name in sorted(names):
            is_function = name in needs.functions
            versions = [n for n, thing in enumerate(self.things) if thing.text == name][::-1]
            has_been_tried = is_function and name in needs.own_functions and len(versions) == 1
            alike = [n for n, t in others.items() if t.is_function == is_function]
            choices[name] = list(dict.fromkeys(versions + alike))[has_been_tried:]
        return choices

    def _add_the_model_notebook(self, needs: Needs, answer: dict[int, str]) -> None:
        """Add it as far as the test, with the cells of the student's `answer` in their places."""
        self.cells.append(_added(_FORGET))
        for number, placed in enumerate(self.notebook):
            if number in answer:
                self.cells.append(_added(answer[number]))
            elif placed.slot and number < needs.number and not parse_check(placed.model.source):
                self.cells.append(Placed(placed.model, placed.slot))

    def _add_test(self, needs: Needs, before: str, attempt: Attempt) -> None:
        self.cells += [_added(before), _in_full(needs.test)]
        self.attempts[len(self.cells) - 1] = attempt

    # What came of it.

    def better(self, again: Graded) -> Iterator[tuple[int, dict[str, str]]]:
        """Each lost test that did better, with what stood in for its names."""
        texts = dict(enumerate(thing.text for thing in self.things))
        latest = {text: number for number, text in texts.items()}
        for number, (lost, reading, values) in self.attempts.items():
            if again.reports[number].score > self.graded.reports[lost].score:
                shown = "".join(each.text for each in again.shown[number - 1].displays[-1:])
                chosen = zip(values, map(int, re.findall(r"-?\d{1,9}", shown)), strict=False)
                swaps = reading | {name: n for name, n in chosen if n != latest.get(name)}
                yield lost, {name: texts[n] for name, n in swaps.items() if n in texts}

    def unfinished(self, again: Graded) -> Iterator[int]:
        """The lost tests for which not everything could be tried."""
        others = [cell for n, cell in again.shown.items() if self.cells[n].role != Role.TEST]
        if again.was_cut_short or any(error.halted for cell in others for error in cell.failures):
            yield from (attempt.lost for attempt in self.attempts.values())
        yield from self.too_much


def _readings(choices: Choices) -> Iterator[Reading]:
    """Each way to give some of the names one of their things, with none used twice.

    >>> list(_readings({"a": [7], "b": [7]}))
    [{}, {'a': 7}, {'b': 7}]
    """
    if not choices:
        yield {}
        return
    first, *rest = choices
    for others in _readings({name: choices[name] for name in rest}):
        yield others
        yield from ({first: n} | others for n in choices[first] if n not in others.values())


def _with_its_score(test: str) -> str:
    code = statements(test)
    lines = list(map(ast.unparse, code))
    if code and isinstance(code[-1], ast.Expr):
        lines[-1] = f"_score = {lines[-1]}"
    return "\n".join(lines)


def _in_full(placed: Placed) -> Placed:
    return Placed(placed.model, placed.slot) if placed.slot and placed.slot.has_secret else placed


def _added(source: str) -> Placed:
    return Placed(Cell("code", source))
