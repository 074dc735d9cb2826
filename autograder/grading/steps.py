"""Running a rebuilt notebook in a sandbox: which code runs for each cell, and in what order."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from autograder.grading.assignment import Check, Role, parse_check
from autograder.grading.code import defined_in, names_bound, own_names, statements
from autograder.grading.pace import Pace
from autograder.grading.rebuild import Placed
from autograder.sandbox.cells import NOTHING, BundleFunctions, CellResult, RunCell
from autograder.sandbox.protocol import (
    SKIPPED,
    TOO_LATE,
    Failure,
    Limit,
    Reply,
    Request,
    Result,
    Sandbox,
)


@dataclass(frozen=True)
class Step:
    """`number` is the cell's position. A `check` is not run: its functions are bundled.

    `renamed` has the functions that the student's own calls of that check name instead.
    A step `gives_way` to the student's earlier cells, if they have defined any of these names.
    """

    number: int
    role: Role | None
    source: str
    students_own: bool = False
    check: Check | None = None
    renamed: list[list[str]] = field(default_factory=list)
    gives_way: set[str] = field(default_factory=set)


def steps_of(cells: list[Placed], skip_tag: str) -> list[Step]:
    """The steps, with no hidden test among them."""
    steps, written = [], set[str]()
    for number, placed in enumerate(cells):
        slot, source, students_own = placed.slot, placed.cell.source, placed.students_own
        if placed.cell.kind != "code" or placed.copy_of:
            continue
        if slot and slot.role == Role.TEST:
            steps.append(_test(number, placed, cells))
            continue
        if slot and skip_tag in slot.metadata.get("tags", []):
            continue
        for copy in (each.cell for each in cells if slot and each.copy_of is slot):
            source, students_own = with_additions(source, copy.source), True
        if placed.role == Role.ANSWER:
            source = without_stubs(source, written)
        if students_own:
            written |= own_names(source) - own_names(slot.cell.source if slot else "")
        gives_way = own_names(source) if placed.cell.was_text else set()
        steps.append(Step(number, placed.role, source, students_own, gives_way=gives_way))
    return steps


def with_hidden_tests(steps: list[Step], cells: list[Placed]) -> list[Step]:
    def in_full(step: Step) -> Step:
        slot = cells[step.number].slot
        return replace(step, source=slot.full_source) if slot and slot.has_secret else step

    return [in_full(step) for step in steps if not step.check]


def _test(number: int, test: Placed, cells: list[Placed]) -> Step:
    assert test.slot
    check = parse_check(test.slot.full_source)
    if not check:
        return Step(number, Role.TEST, test.cell.source)
    own_code = [p.cell.source for p in cells if p.students_own and p.cell.kind == "code"]
    called = [names for source in own_code for names in checks_called(source, check.name)]
    renamed = [names for names in called if len(names) == len(check.functions)]
    return Step(number, Role.TEST, "", check=check, renamed=renamed[-1:])


def with_additions(instructors: str, students: str) -> str:
    """The instructor's cell, with the statements that a student added to it, each in its place.

    The instructor has the last word. So a statement is left out if it only gives new values to
    the instructor's names, or if it stands in place of one of theirs and defines no new name.

    >>> print(with_additions("import os\\nN = 2", "import os\\nHERE = os.curdir\\nN = 3"))
    import os
    N = 2
    HERE = os.curdir
    """
    ours, theirs = statements(instructors), statements(students)
    taken = defined_in(instructors)
    our_texts, their_texts = (list(map(ast.unparse, each)) for each in (ours, theirs))
    merged = []
    for change, i, j, start, end in SequenceMatcher(None, our_texts, their_texts).get_opcodes():
        merged += our_texts[i:j]
        for statement, text in zip(theirs[start:end], their_texts[start:end], strict=True):
            names = names_bound(statement)
            if names - taken or (change == "insert" and not names and text not in our_texts):
                merged.append(text)
    return "\n".join(merged)


def without_stubs(source: str, written: set[str]) -> str:
    """The cell without its untouched stubs of the functions that are `written` already."""
    if not written or "NotImplementedError" not in source:
        return source
    every = statements(source)
    kept = [s for s in every if not (_is_stub(s) and names_bound(s) <= written)]
    return source if len(kept) == len(every) else "\n".join(map(ast.unparse, kept))


def _is_stub(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.FunctionDef):
        return False
    body = statement.body[1:] if ast.get_docstring(statement) else statement.body
    return [ast.unparse(line) for line in body] == ["raise NotImplementedError()"]


def checks_called(source: str, question: str) -> Iterator[list[str]]:
    """The functions in each `check(questions.QUESTION, …)` of the cell, as expressions."""
    for statement in statements(source) if question in source else []:
        match statement:
            case ast.Expr(ast.Call(ast.Name("check"), [ast.Attribute(attr=name), *functions])):
                if name == question:
                    yield [ast.unparse(function) for function in functions]


# Running a notebook's steps in a sandbox, and going on after a cell takes the process down.

PATIENT_FOR = 2  # cells that do not finish. After these, an optional cell gets a tenth of the time
MOST_HALTS = 8  # and after these, it is not run


@dataclass
class Collected:
    """A check's functions, as they were at the check and at the end. Or why there are none."""

    bundles: list[bytes] = field(default_factory=list)
    failure: Failure | None = None


@dataclass
class Ran:
    """What came of each step, by its number."""

    cells: dict[int, CellResult] = field(default_factory=dict)
    checks: dict[int, Collected] = field(default_factory=dict)


def run_notebook(
    steps: list[Step], sandbox: Sandbox, timeout: float, pace: Pace, given_files: list[str]
) -> Ran:
    """Run the steps in order, and then give a second chance to what was only out of order.

    That chance rests on the student's own cells alone. A later cell of the instructor's may well
    hand out the answer to an earlier question.
    """
    session = _Session(sandbox, timeout, pace, given_files)
    try:
        for done, step in enumerate(steps):
            session.steps_left = len(steps) - done
            session.collect(step) if step.check else session.run(step)
        for step in sorted(steps, key=lambda step: step.role == Role.TEST):
            if step.check and not session.replaced_by_instructor(step):
                session.collect(step)
            elif not step.check and session.lacked_what_the_student_wrote(step):
                session.run(step)
        return session.ran
    finally:
        sandbox.stop()


class _Session:
    def __init__(
        self, sandbox: Sandbox, timeout: float, pace: Pace, given_files: list[str]
    ) -> None:
        self.sandbox, self.timeout, self.pace = sandbox, timeout, pace
        self.given_files, self.steps_left = given_files, 0
        self.ran = Ran()
        self.bound_by: dict[str, Step] = {}  # the step that last gave each name a value
        self.history: list[Step] = []  # what a new process has to run to catch up
        self.halts = 0

    def run(self, step: Step) -> None:
        if any(self.bound_by[name].students_own for name in step.gives_way & self.bound_by.keys()):
            self.ran.cells[step.number] = NOTHING._replace(
                printed="Not run, as a cell above replaces it."
            )
            return
        optional = step.role in (None, Role.PLAIN)
        if optional and self.halts >= MOST_HALTS:
            self.ran.cells[step.number] = NOTHING._replace(failures=[SKIPPED])
            return
        seconds = self.timeout / 10 if optional and self.halts >= PATIENT_FOR else self.timeout
        reply = self._ask(self._request(step), seconds)
        result = reply.answer or NOTHING
        if reply.failure:
            result = result._replace(failures=[reply.failure])
            self.halts += 1
        self.ran.cells[step.number] = result
        self.bound_by.update(dict.fromkeys(result.bound, step))
        # What a slow answer defined before it was stopped is worth waiting for again.
        if not reply.lost and not (reply.failure and optional):
            self.history.append(step)

    def collect(self, step: Step) -> None:
        assert step.check
        collected = self.ran.checks.setdefault(step.number, Collected())
        for expressions in (step.check.functions, *step.renamed):
            reply = self._ask(BundleFunctions(expressions), self.timeout)
            if reply.answer and not reply.failure:
                collected.bundles = list(dict.fromkeys([*collected.bundles, reply.answer]))
                return
            collected.failure = collected.failure or reply.failure

    def replaced_by_instructor(self, step: Step) -> bool:
        assert step.check
        names = re.findall(r"\w+", " ".join(step.check.functions))
        binders = [self.bound_by[name] for name in names if name in self.bound_by]
        return any(each.number > step.number and not each.students_own for each in binders)

    def lacked_what_the_student_wrote(self, step: Step) -> bool:
        binders = [self.bound_by.get(name) for name in self.ran.cells[step.number].undefined]
        return any(binder and binder.students_own for binder in binders)

    def _request(self, step: Step) -> RunCell:
        return RunCell(step.source, step.students_own, self.given_files)

    def _ask(self, request: Request[Result], seconds: float) -> Reply[Result]:
        reply = self._exchange(request, seconds)
        if reply.lost:
            self._catch_up()
        return reply

    def _catch_up(self) -> None:
        position = 0
        while position < len(self.history):
            step = self.history[position]
            if self._exchange(self._request(step), self.timeout).lost:
                del self.history[position]
                position = 0
            else:
                position += 1

    def _exchange(self, request: Request[Result], seconds: float) -> Reply[Result]:
        if not (turn := self.pace.turn(self.steps_left)):
            return Reply(None, TOO_LATE)
        self.sandbox.send(request, Limit(seconds, seconds, turn))
        return self.sandbox.receive(request)
