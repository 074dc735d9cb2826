"""What a test needs of a notebook."""

import ast
import builtins
import re
from collections import Counter

from autograder.grading.assignment import Role, parse_check
from autograder.grading.code import (
    STRAYS,
    comments_in,
    defined_in,
    free_names,
    functions_in,
    is_mentioned,
    name_one_option,
    names_written,
    needed_for,
    only_defines,
    own_names,
    sorts_in,
    spelt_out,
    statements,
)
from autograder.grading.rebuild import Placed

PYTHONS = {*dir(builtins), "display", "get_ipython"}
_WORKING_OUT = {"Call", "For", "While", "comprehension"}


class Needs:
    """The `names` that a test depends on, and the `cells` that define them or are meant to.

    `code` has all cells of code but the tests. It is the student's task to define the `asked`
    names. `used` has the answer's own variables too. What is asked is `functions` or `values`.
    The values belong in their `homes`. A name is `in_use` if any answer needs it.
    `roles` has what the test itself asks for, in its order.
    """

    def __init__(self, notebook: list[Placed], number: int) -> None:
        self.number, self.test = number, notebook[number]
        self.is_a_check = bool(parse_check(self.test.model.source))
        every = {n: placed for n, placed in enumerate(notebook) if placed.cell.kind == "code"}
        self.code = {n: placed for n, placed in every.items() if placed.role != Role.TEST}
        self.own = {n: p.cell.source for n, p in self.code.items() if p.students_own}
        has_answers = any(placed.role == Role.ANSWER for placed in every.values())
        self.task = Role.ANSWER if has_answers else Role.PLAIN
        self.instructors = {n: p.model.source for n, p in every.items() if p.role != self.task}
        read = set[str]().union(*map(free_names, self.instructors.values()))
        self.tasks = {n for p in every.values() if p.role == self.task for n in p.names & read}
        given = [defined_in(self.instructors.get(number, "")) for number in self.code]
        self.taken = PYTHONS.union(self.tasks, *given)  # which only their own cells may define

        self.tested = free_names(self.test.model.source)
        self.names, self.cells = set(self.tested), dict[int, Placed]()
        while more := {n: p for n, p in self.code.items() if self._is_further(n, p)}:
            self.cells = dict(sorted((self.cells | more).items()))
            for source in (placed.cell.source for placed in more.values()):
                self.names |= free_names(source) | (defined_in(source) & self.taken)
        unforeseen = self.tested.difference(PYTHONS, *map(defined_in, self.instructors.values()))
        self.asked = unforeseen | (self.tasks & self.names)
        self.used = needed_for(self.tested, [each.cell.source for each in self.cells.values()])
        answers = [p.cell.source for n, p in self.code.items() if p.slot or n in self.cells]
        self.in_use = needed_for(self.tasks | self.names, answers)
        answer = "\n".join(self.own.get(number, "") for number in self.cells)
        self.own_functions = functions_in(answer)
        self.helpers = {f for f in self.own_functions - self.tasks if is_mentioned(f, answer)}
        models = [functions_in(placed.model.source) for placed in self.code.values()]
        self.functions = (self.own_functions - self.tasks).union(*models)
        to_solve = self.tasks & needed_for(self.tested, [p.model.source for p in every.values()])
        self.solutions = [p.model.source for p in self.cells.values() if p.names & to_solve]
        is_worked_out = any(free_names(each) or functions_in(each) for each in self.solutions)
        self.values = self.asked - self.functions
        in_order = dict.fromkeys(re.findall(r"[\w.]+", self.test.model.source))
        self.roles = [name for name in in_order if name in self.asked]
        self.homes = [placed for placed in self.cells.values() if placed.names & self.values]
        self.released = [placed.as_released for placed in notebook]
        self.is_typed_in = bool(self.values) and not is_worked_out  # as in a multiple choice

    def _is_further(self, number: int, placed: Placed) -> bool:
        if number in self.cells or (number > self.number and not placed.students_own):
            return False
        own = self._its_own(placed, defined_in(placed.cell.source))
        as_released = map(names_written, statements(placed.as_released.source))
        return bool(self.names & own.union(*as_released))

    def _its_own(self, placed: Placed, names: set[str]) -> set[str]:
        """Those of the names that any cell may define, and those that this one is there for."""
        is_task = placed.role == self.task
        return (names - self.taken) | (placed.names & self.tasks if is_task else set())

    def overwritten(self) -> set[str]:
        """The student's own names that the answer needs later on, and that another cell changes.

        What they hold depends on the order in which the cells are run. So it does with a name of
        Python's or the instructor's, if the answer takes it over and also uses it later on.
        """
        answer = {number: self.own[number] for number in self.own.keys() & self.cells.keys()}
        code = [each for source in answer.values() for each in statements(source)]
        functions = [ast.unparse(s) for s in code if isinstance(s, ast.FunctionDef | ast.ClassDef)]
        read_by_functions = set[str]().union(*map(free_names, functions))
        read_later = (self.names | read_by_functions) - self.tasks
        last = max(answer, default=0)
        below = [each for n, text in self.own.items() if n > last for each in statements(text)]
        changed_below = set[str]().union(*map(names_written, below))
        names = set[str]()
        for here, source in answer.items():
            others = [text for n, text in self.instructors.items() if here < n <= self.number]
            others += [text for n, text in self.own.items() if n != here]
            bound = Counter(name for each in statements(source) for name in names_written(each))
            twice = {name for name in bound if bound[name] > 1} & read_by_functions
            changed = changed_below.union(twice, *map(defined_in, others))
            names |= own_names(source) & read_later & changed
            used = set[str]().union(*(free_names(text) for n, text in answer.items() if n != here))
            names |= own_names(source) & (used | read_by_functions) & (self.taken - self.tasks)
        return names

    def relied_on(self) -> set[str]:
        """Python's names and the instructor's that the test reads, itself or through a function."""
        code = [each for source in self.instructors.values() for each in statements(source)]
        functions = [text for text in map(ast.unparse, code) if functions_in(text)]
        return needed_for(self.tested, functions) & (self.taken - self.tasks)

    def unsteady(self) -> set[str]:
        """The names that a spare function reads, and that have had more than one value."""
        spare = [
            ast.unparse(each)
            for number, source in self.own.items()
            for each in statements(source)
            if (made := functions_in(ast.unparse(each)))
            and not (self.code[number].slot and made <= self.in_use)
        ]
        every = [s for text in (self.instructors | self.own).values() for s in statements(text)]
        bound = Counter([*PYTHONS, *(n for each in every for n in own_names(ast.unparse(each)))])
        read = set[str]().union(*map(free_names, spare)) - self.tasks
        return {name for name in read if bound[name] > 1}

    def is_undisturbed(self) -> bool:
        """Whether the answer only defines things, and no other code touches what they use."""
        answer = [source for n, source in self.own.items() if n in self.cells]
        code = [s for n, text in self.own.items() if n not in self.cells for s in statements(text)]
        others = "\n".join(map(ast.unparse, code))
        data = set[str]().union(*map(own_names, self.instructors.values()))
        touched = (free_names(others) & data).union(*map(names_written, code))
        is_apart = touched.isdisjoint(self.names.union(*map(defined_in, answer)))
        return is_apart and all(map(only_defines, answer)) and "import *" not in others

    def has_a_choice(self, source: str) -> bool:
        """Whether this code sets the value, or has a string that is in the notebook's text."""
        texts = [
            c.source if c.kind != "code" else " ".join(comments_in(c.source)) for c in self.released
        ]
        sorts = sorts_in(statements(source), "\n".join(texts))
        return bool(spelt_out(source) & self.values) or "an option" in sorts

    def is_in_the_usual_form(self) -> bool:
        """Whether a value is worked out, or typed in like the model answer, or a plain number."""
        offered = "\n".join(cell.source for cell in self.released)
        answer = [placed for placed in self.cells.values() if placed.students_own]
        own = sorts_in([each for placed in answer for each in self.work_in(placed)], offered)
        numbers = [f"{name} = 0" for name in self.values]
        models = self.solutions if self.is_typed_in else numbers
        usual = sorts_in(statements("\n".join(models)), offered)
        data = self.taken - PYTHONS - self.values
        is_worked_out = "a number" in usual and not own.isdisjoint(_WORKING_OUT | data)
        if self.is_typed_in:  # then a loose line in its cell could be another answer
            whole = [ast.unparse(each) for p in answer for each in statements(p.cell.source)]
            rest = [x for x in whole if not (only_defines(x) or free_names(x) & self.values)]
            own |= sorts_in(statements("\n".join(rest)), offered)
            if name_one_option("\n".join(whole), "\n".join(models), offered):
                return False
        return is_worked_out or own <= usual

    def given_in(self, placed: Placed) -> list[ast.stmt]:
        return [] if placed.role == self.task else statements(placed.as_released.source)

    def work_in(self, placed: Placed) -> list[ast.stmt]:
        """What is given in a cell, and just those of its statements that make the answer."""
        wanted = self._its_own(placed, self.used) & self.used
        own = statements(placed.cell.source, STRAYS)
        return self.given_in(placed) + [each for each in own if names_written(each) & wanted]

    def work(self, own: bool) -> list[str]:
        """The statements to run with stand-ins. The answer may use up the data that it is given."""
        cells = self.cells.values()
        given = [each for placed in cells for each in self.given_in(placed)]
        whole = [each for placed in cells for each in statements(placed.cell.source, STRAYS)]
        return list(map(ast.unparse, (whole if own else []) + given + self._done_by_tests()))

    def _done_by_tests(self) -> list[ast.stmt]:
        """The code of the earlier tests that leave a result for this one."""
        above = [n for n in self.instructors if n < self.number and n not in self.code]
        tests = [self.instructors[number] for number in above]
        wanted, work = needed_for(self.tested, tests), []
        for code in map(statements, tests):
            if any(names_written(statement) & wanted for statement in code):
                work += code
        return work

    def without_and_with_clutter(self) -> list[dict[int, str]]:
        """The needed cells with just the work in them and, if that differs, as they are.

        A line that looks like clutter may be a part of the answer, as `fill(counts)` is.
        """
        whole, bare = {}, {}
        for number, placed in self.cells.items():
            whole[number] = "\n".join(map(ast.unparse, statements(placed.cell.source, STRAYS)))
            models = [s for s in statements(placed.model.source) if names_written(s) & self.tasks]
            other_answers = [s for s in models if names_written(s).isdisjoint(self.used)]
            bare[number] = "\n".join(map(ast.unparse, other_answers + self.work_in(placed)))
        return [whole] if whole == bare else [bare, whole]
