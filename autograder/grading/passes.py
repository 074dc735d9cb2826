"""Whether a test that passed was really about the student's answer to it."""

import ast

from autograder.grading.assignment import Role
from autograder.grading.code import names_bound, names_written, statements
from autograder.grading.needs import PYTHONS, Needs
from autograder.grading.scorer import Graded


def replaced_names(graded: Graded, needs: Needs) -> set[str]:
    """The names of Python's or the instructor's that the student had set anew when the test ran.

    After `from numpy import *`, for example, `all(x > 0 for x in xs)` is always true.
    """
    released = {ast.dump(each) for cell in needs.released for each in statements(cell.source)}
    given, replaced = set(PYTHONS), set[str]()
    for number in sorted(n for n in graded.shown if n < needs.number):
        placed, bound = graded.rebuilt.cells[number], set(graded.shown[number].bound)
        if placed.students_own:
            code = statements(placed.cell.source)
            copied = [names_bound(each) for each in code if ast.dump(each) in released]
            new = [names_bound(each) for each in code if ast.dump(each) not in released]
            given |= placed.names
            replaced |= (bound & given) - set[str]().union(*copied).difference(*new)
        else:
            given |= bound
            replaced -= bound
    return replaced and replaced & needs.relied_on()


def borrowed_names(graded: Graded, needs: Needs) -> set[str]:
    """The names that several questions ask for, and that this one's answer may not have set."""
    borrowed = set()
    for name in needs.tested & needs.tasks:
        homes = [n for n, p in needs.code.items() if p.role == Role.ANSWER and name in p.names]
        if len(homes) > 1 and homes[0] < needs.number:
            home = max(number for number in homes if number < needs.number)
            placed, ran = needs.code[home], graded.shown.get(home)
            is_set = any(name in names_written(each) for each in statements(placed.cell.source))
            if not is_set or not ran or ran.failures:
                borrowed.add(name)
    return borrowed
