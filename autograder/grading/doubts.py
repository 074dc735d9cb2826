"""What makes a lost mark sure. Whatever is not listed here goes to a person.

The upload has to be plain, the student has to have seen the loss or nothing may have been odd,
and nothing else that their code makes may do better. `docs/marks.md` says the same in words.
"""

import ast
import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from autograder.grading.assignment import Role, parse_check
from autograder.grading.code import (
    as_code,
    comments_in,
    dead_lines,
    formulas_in,
    free_names,
    functions_in,
    imported_by,
    inner_functions,
    is_mentioned,
    is_python,
    names_bound,
    new_statements,
    only_defines,
    own_names,
    prose_in,
    spelt_out,
    statements,
    variables_in,
    words_in,
)
from autograder.grading.needs import PYTHONS, Needs
from autograder.grading.passes import borrowed_names, replaced_names
from autograder.grading.readings import REWORDED, SecondRun
from autograder.grading.rebuild import Placed
from autograder.grading.scorer import Graded
from autograder.grading.upload import Upload
from autograder.sandbox.cells import NOTHING
from autograder.sandbox.protocol import Failure

# The errors that wrong code raises on any machine. `Misuse` is a broken rule of the model.
ORDINARY = {
    *("AssertionError", "NotImplementedError", "IndexError", "KeyError", "TypeError", "ValueError"),
    *("ZeroDivisionError", "UnboundLocalError", "Misuse", "InputError", "NotSettled"),
}
# The modules that give the same result on any machine.
PURE = {
    *("__future__", "bisect", "collections", "copy", "dataclasses", "decimal", "enum", "fractions"),
    *("functools", "heapq", "itertools", "json", "math", "operator", "pprint", "random", "re"),
    *("statistics", "string", "typing", "minimr", "autograder", "networkx", "numpy"),
}
_WAYS_OUT = {"open", "input", "eval", "exec", "__import__", "get_ipython", "Path"}
_WAYS_OUT |= sys.stdlib_module_names - PURE
_STEADY = {*sys.stdlib_module_names, "minimr", "autograder", "questions"}  # across versions
_ROUNDING = 0.005  # of the percentage in a panel
_QUOTED = 200  # characters of the student's text, in a reason
_CODE = re.compile(r"\b(return|yield) |\w[(\[]|=")  # which may follow some words
_NO_ANSWER = re.compile(r"\s*+(pass|\.\.\.|def [^#]*:|\w+ *=( *None|[^\w#]*+))?\s*(#.*)?")

Regrade = Callable[[list[Placed]], Graded]  # grades these cells in place of the notebook


class Doubt(NamedTuple):
    """Like doubts have the same `reason`, whoever the student is."""

    reason: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.reason} ({self.detail})" if self.detail else self.reason


def _about(names: set[str], reason: str) -> Doubt:
    return Doubt(reason, ", ".join(sorted(names)))


def _quoting(text: str, reason: str) -> Doubt:
    quoted = " | ".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
    return Doubt(reason, quoted if len(quoted) <= _QUOTED else f"{quoted[:_QUOTED]}…")


def _is_unanswered(placed: Placed) -> bool:
    """Whether it is an answer cell that has no new code, but for a stub or an empty value."""
    new = set(placed.cell.source.splitlines()) - set(placed.as_released.source.splitlines())
    return placed.role == Role.ANSWER and all(map(_NO_ANSWER.fullmatch, new))


def _is_a_remark(line: str, placed: Placed) -> bool:
    """All prose is, but for a string of one word, which the second run tries."""
    is_one_word = line.isascii() and " " not in line
    return placed.cell.kind != "code" or line in comments_in(placed.cell.source) or not is_one_word


def find_doubts(
    graded: Graded, upload: Upload, in_wasm: bool, regrade: Regrade
) -> dict[str, Doubt]:
    """The questions that a person has to look at, each with the first reason."""
    cells = graded.rebuilt.cells
    questions = {n: p.slot.name for n, p in enumerate(cells) if p.slot and p.slot.points}
    if other := graded.chosen.made_for:
        why = Doubt("the notebook is for another assignment", other)
        return dict.fromkeys(questions.values(), why)
    lost = [n for n in questions if n in graded.reports and not graded.reports[n].passed]
    losses = [] if graded.chosen.failure else [_Loss(graded, number, upload) for number in lost]
    doubts = {loss.number: doubt for loss in losses if (doubt := loss.doubt(in_wasm))}
    if sure := [loss for loss in losses if loss.number not in doubts]:
        for number, doubt in _unless_nothing_does_better(graded, sure, regrade):
            doubts.setdefault(number, doubt)
    for loss in sure:  # the weakest reasons come last, so that they hide no other
        if not upload.is_todays_version:
            doubts.setdefault(loss.number, Doubt("the student may have had another version"))
        if said := "\n".join(loss.remarks()).strip():
            doubts.setdefault(loss.number, _quoting(said, "the answer may be given in words"))
    for number, report in graded.reports.items():
        if number in questions and report.score and (doubt := _about_a_pass(graded, number)):
            doubts.setdefault(number, doubt)
    return {questions[number]: doubts[number] for number in sorted(doubts)}


def _about_a_pass(graded: Graded, number: int) -> Doubt | None:
    if parse_check(graded.rebuilt.cells[number].model.source):  # which brings its own data
        return None
    needs = Needs(graded.rebuilt.cells, number)
    if names := replaced_names(graded, needs):
        return _about(names, "the test ran with the student's version of a name")
    if names := borrowed_names(graded, needs):
        return _about(names, "the test may have passed with another question's answer")
    return None


class _Loss:
    """A test that lost marks. Each condition yields the doubts that remain."""

    def __init__(self, graded: Graded, number: int, upload: Upload) -> None:
        self.graded, self.number, self.upload = graded, number, upload
        self.notebook, self.score = graded.rebuilt.cells, graded.reports[number].score
        self.needs = Needs(self.notebook, number)

    def doubt(self, in_wasm: bool) -> Doubt | None:
        conditions = (
            self._plain(),
            self._in_its_cell(),
            self._in_its_form(),
            self._only_as_a_value(),
            self._by_itself(),
            self._in_its_file(),
            self._seen_or_ordinary(in_wasm),
        )
        return next((doubt for condition in conditions for doubt in condition), None)

    # The upload is plain: all that could be the answer is code, which the second run can try.

    def _plain(self) -> Iterator[Doubt]:
        if files := self.upload.other_files:
            yield Doubt("the upload has other files", ", ".join(map(str, files[:5])))
        if names := self.upload.lacks:
            yield _about(names, "an earlier upload had more answers, so this may be the wrong copy")
        has_methods = any(inner_functions(p.model.source) for p in self.needs.cells.values())
        for placed in self.upload.own:
            cell = placed.cell
            has_a_picture = bool(cell.images.keys() - placed.as_released.images.keys())
            is_added_text = cell.kind != "code" and placed.role != Role.ANSWER
            if cell.was_text or is_added_text or has_a_picture:
                yield _quoting(cell.source, "the student added text or a picture")
            inner = inner_functions(cell.source) if cell.kind == "code" else set()
            is_its_cell = placed.role == Role.ANSWER and placed in self.needs.cells.values()
            expected = inner if is_its_cell else inner_functions(placed.model.source)
            if names := inner - (expected - self.needs.asked):
                yield _about(names, "a function inside other code could be the answer")
            if has_methods and (names := set(re.findall(r"(?m)^def (\w+)\(self\b", cell.source))):
                yield _about(names, "a method is written outside its class")
            for line in sorted(placed.prose):
                if self._could_be_the_answer(line, placed):
                    yield _quoting(line, "a comment or a text could be the answer")
        for placed in self.needs.code.values():
            if placed.copy_of:
                yield Doubt("the student changed a locked cell", placed.copy_of.name)

    def _could_be_the_answer(self, line: str, placed: Placed) -> bool:
        """Code could be, unless it only tries an answer out or belongs to another question."""
        needs, code = self.needs, as_code(line)
        is_its_cell = placed in needs.cells.values()
        if code and names_bound(code) & needs.asked:
            return True
        if placed.role == Role.ANSWER and not is_its_cell:
            is_spare = isinstance(code, ast.FunctionDef) and code.name not in placed.names
            is_a_result = isinstance(code, ast.Return | ast.Yield) and placed.cell.kind != "code"
            its_own = statements(placed.cell.source) if placed.cell.kind == "code" else []
            return is_spare or is_a_result or self._has_code(line, but_for=its_own)
        if not code:
            return self._has_code(line, but_for=[]) and not line.startswith("print(")
        to_try_out = needs.asked if is_its_cell else needs.tasks
        return not (isinstance(code, ast.Expr) and free_names(line) & to_try_out)

    def _has_code(self, line: str, but_for: list[ast.stmt]) -> bool:
        """Whether there is code among the words, with a name from this answer."""
        words = words_in(line) - words_in("\n".join(map(ast.unparse, but_for)))
        own = [variables_in(each.cell.source) for each in self.needs.cells.values()]
        return bool(_CODE.search(line)) and any(words & names for names in own)

    def _in_its_cell(self) -> Iterator[Doubt]:
        """Each needed cell defines what is asked, or else no cell does, and that stands."""
        if names := self.needs.overwritten():
            yield _about(names, "other code changes a name that the answer needs")
        if names := self.needs.unsteady():
            yield _about(names, "a spare function uses a name that is set more than once")
        instructors = "\n".join(placed.model.source for placed in self.notebook)
        for placed in self.needs.cells.values():
            source, asked = placed.cell.source, placed.names & self.needs.asked
            if _is_unanswered(placed):
                others = [each.cell.source for each in self.upload.own if each is not placed]
                if names := asked & set[str]().union(*map(spelt_out, others)):
                    yield _about(names, "the answer is written in another cell")
                for line in self._scratch_that_uses(variables_in(source) - asked):
                    yield _quoting(line, "the answer is written in another cell")
            elif placed.students_own:
                if names := asked - self._answered_in(placed):
                    yield _about(names, "the answer's cell does not define what is asked for")
                for line in dead_lines(source, placed.as_released.source, instructors):
                    yield _quoting(line, "the answer has a stub, or a part that no test runs")

    def _answered_in(self, placed: Placed) -> set[str]:
        """What the cell defines. A stub counts only if there is nothing new to take its place."""
        source = placed.cell.source
        written = new_statements(source, placed.as_released.source)
        new = own_names("\n".join(map(ast.unparse, written)))
        not_values = functions_in(source) - self.needs.functions
        return (spelt_out(source) if new <= self.needs.tasks else new) - not_values

    def _scratch_that_uses(self, names: set[str]) -> Iterator[str]:
        """The statements that do so, in added cells that try no answer out."""
        for source in (placed.cell.source for placed in self.upload.own if not placed.slot):
            if free_names(source).isdisjoint(self.needs.tasks):
                yield from (
                    s for s in map(ast.unparse, statements(source)) if free_names(s) & names
                )

    def _in_its_form(self) -> Iterator[Doubt]:
        """A right value can be typed in many ways that the test does not expect."""
        needs = self.needs
        answered = [p for p in needs.homes if p.students_own and not _is_unanswered(p)]
        answered.sort(key=lambda placed: abs(self.number - 1 - self.notebook.index(placed)))
        for source in (placed.cell.source for placed in answered):  # the nearest one is quoted
            typed = re.sub(r"(?m)^#.*", "", source)
            if not is_python(source):
                yield _quoting(typed, "the value's cell is not valid Python")
            elif not needs.is_in_the_usual_form():
                yield _quoting(typed, "the value is typed in another form than the model answer")

    def _only_as_a_value(self) -> Iterator[Doubt]:
        """A value can also be left to a function, whose input is not known."""
        for placed in self.upload.own if self.needs.values else ():
            if spare := formulas_in(placed.cell.source) - self.needs.in_use - placed.names:
                yield _about(spare, "a spare function could work out the value")

    def _by_itself(self) -> Iterator[Doubt]:
        """An error in the work on one value may have stopped the work on another."""
        for number, placed in self.needs.cells.items():
            others = (placed.names & self.needs.tasks) - self.needs.tested - self.needs.functions
            is_shared = others and placed.names & self.needs.tested and not _is_unanswered(placed)
            if is_shared and self.graded.counted.get(number, NOTHING).failures:
                yield _about(others, "the answer shares a cell that failed with another question")

    def remarks(self) -> Iterator[str]:
        """Words cannot be tried. They could say a value, or say where a blank's answer is."""
        needs = self.needs
        blanks = list(filter(_is_unanswered, needs.cells.values()))
        is_a_blank_choice = bool(blanks) and needs.is_typed_in
        for placed in self.upload.own:
            may_choose = blanks or needs.has_a_choice(placed.cell.source)
            if needs.is_typed_in and may_choose and (placed in blanks or not placed.slot):
                yield placed.cell.source  # even what is left after deleting could be a choice
            elif is_a_blank_choice or placed in blanks:
                yield from sorted(placed.prose)
            elif needs.values:
                yield from (line for line in sorted(placed.prose) if _is_a_remark(line, placed))

    def _in_its_file(self) -> Iterator[Doubt]:
        """Nothing in a student's file is tried in another way, so it has to be the one attempt."""
        code = [placed.cell.source for placed in self.upload.own]
        mentioned = "\n".join([*self.needs.instructors.values(), *self.upload.modules])
        for module in self.upload.modules:
            names = re.findall(r"(?m)^(?:# *)?def (\w+)", "\n".join([module, *code]))
            spare = {f for f in names if names.count(f) > 1 or not is_mentioned(f, mentioned)}
            if spare := spare | set(filter(as_code, prose_in(module))):
                yield _quoting(min(spare), "the student's file may not be their only attempt")
            if not only_defines(module):
                yield Doubt("the student's file has more than imports, functions and classes")

    # The student saw the loss, or nothing was odd.

    def _seen_or_ordinary(self, in_wasm: bool) -> Iterator[Doubt]:
        graded, needs, saved = self.graded, self.needs, self.graded.saved.get(self.number)
        if saved is not None and saved <= self.score + _ROUNDING:
            # They saw it fail, but perhaps before they wrote the code that fails here.
            errors = self._errors({self.number, *needs.cells})
            yield from self._unusual([e for e in errors if not graded.chosen.handed_in.shows(e)])
            yield from self._reaches_outside(allow_the_instructors_ways=True)
        elif saved is not None and saved > graded.in_public[self.number] + _ROUNDING:
            yield Doubt("it did better in the student's own run than here")
        else:
            others = needs.tasks - needs.names  # which scratch code may be there to try out
            added = {n: p.cell.source for n, p in needs.code.items() if not p.slot}
            scratch = [n for n, source in added.items() if not free_names(source) & others]
            yield from self._unusual(self._errors({self.number, *needs.cells, *scratch}))
            yield from self._reaches_outside(allow_the_instructors_ways=False)
            if in_wasm and any("numpy" in placed.cell.source for placed in needs.code.values()):
                yield Doubt("it uses numpy, whose integers have only 32 bits in WebAssembly")

    def _reaches_outside(self, allow_the_instructors_ways: bool) -> Iterator[Doubt]:
        """Code may get something else from a file or the system here, and raise no error."""
        cells = [placed for placed in self.notebook if placed.cell.kind == "code"]
        instructors = [placed.model.source for placed in cells]
        packages = PURE.union(*map(imported_by, instructors))
        ways_out = _WAYS_OUT.difference(*(own_names(placed.cell.source) for placed in cells))
        if allow_the_instructors_ways:
            ways_out = ways_out.difference(packages, *map(free_names, instructors))
        own = [placed.cell.source for placed in self.needs.cells.values() if placed.students_own]
        for source in own + self.upload.modules:
            imported = imported_by(source)
            if used := ((free_names(source) | imported) & ways_out) | (imported - packages):
                used = {"a % or ! command" if name == "get_ipython" else name for name in used}
                yield _about(used, "the answer reaches outside the notebook")

    def _errors(self, numbers: set[int]) -> list[Failure]:
        """The errors in these cells. Students' code could carry a hidden test out in one."""
        graded, errors = self.graded, list[Failure]()
        for number in sorted(numbers & graded.shown.keys()):
            errors += (shown := graded.shown[number].errors)
            hidden = [error for error in graded.counted[number].errors if error not in shown]
            for error in (error for error in hidden if any(self._unusual([error]))):
                kind = error.kind if error.kind in PYTHONS else "an error"
                errors.append(Failure(f"{kind} in a hidden test", ""))
        return errors + graded.reports[self.number].errors

    def _unusual(self, errors: list[Failure]) -> Iterator[Doubt]:
        """A name that was never given a value follows from a blank, or from an earlier error."""
        cells = self.needs.code.values()
        variables = [own_names(p.cell.source) - functions_in(p.cell.source) for p in cells]
        unset = self.needs.tested.union(*variables, *(placed.names for placed in self.notebook))
        packages = set[str]().union(*(imported_by(p.cell.source) for p in cells)) - _STEADY
        for error in errors:
            undefined = re.match(r"NameError: name '(\w+)'", error.text)
            is_newer = error.code in ("", "raised") and "keyword argument" in error.text
            is_newer |= bool(packages) and error.kind in ("TypeError", "ValueError")
            if error.halted:
                yield Doubt("some of the code did not finish")
            elif error.kind == "AuthorError":
                yield Doubt("the question's own code failed on this answer")
            elif is_newer or not (error.kind in ORDINARY or (undefined and undefined[1] in unset)):
                said = re.search(rf"(?m)^{re.escape(error.kind)}: (.{{,200}})", error.text)
                detail = said[1].rstrip(":") if said else ""
                yield Doubt(f"the code raised {error.kind[:50]}", detail)


# Nothing else that the student's code makes does better.


def _unless_nothing_does_better(
    graded: Graded, losses: list[_Loss], regrade: Regrade
) -> Iterator[tuple[int, Doubt]]:
    second = SecondRun(graded, [loss.needs for loss in losses], losses[0].upload.own)
    again = regrade(second.cells) if second.attempts else graded
    for number, stand_ins in sorted(second.better(again), key=lambda each: len(each[1])):
        yield number, _does_better(stand_ins)
    for number in second.unfinished(again):
        yield number, Doubt("the notebook has more code than could be tried as the answer")


def _does_better(stand_ins: dict[str, str]) -> Doubt:
    if not stand_ins:
        return Doubt("the answer does better without the student's other code and stray lines")
    if names := {name for name, text in stand_ins.items() if text == REWORDED}:
        return _about(names, "the right value may be in the notebook in another form")
    swaps = [
        f"another version of {name}" if text == name else f"{name} = {text}"
        for name, text in stand_ins.items()
    ]
    return Doubt("something else that the student wrote does better", ", ".join(swaps)[:200])
