"""What makes a lost mark sure. Whatever is not listed here goes to a person.

The upload has to be plain, the student has to have seen the loss or nothing may have been odd,
and no other reading of the notebook may do better. `docs/marks.md` says the same in words.
"""

import builtins
import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from autograder.grading.assignment import Assignment, Role
from autograder.grading.choice import Chosen
from autograder.grading.code import (
    defined_in,
    free_names,
    functions_in,
    imported_by,
    never_runs,
    only_defines,
    own_names,
    prose_in,
    spelt_out,
    statements,
    worked_on,
    written_twice,
)
from autograder.grading.files import Listing, composed, content, fingerprint, without_stamps
from autograder.grading.readings import Needs
from autograder.grading.rebuild import Placed
from autograder.grading.scorer import Graded
from autograder.sandbox.protocol import Failure

# The errors that wrong code raises on any machine. `Misuse` is a broken rule of the model.
ORDINARY = {
    *("AssertionError", "NotImplementedError", "IndexError", "KeyError", "TypeError", "ValueError"),
    *("ZeroDivisionError", "Misuse", "InputError", "NotSettled"),
}
# The modules that give the same result on any machine.
PURE = {
    *("__future__", "bisect", "collections", "copy", "dataclasses", "decimal", "enum", "fractions"),
    *("functools", "heapq", "itertools", "json", "math", "operator", "pprint", "random", "re"),
    *("statistics", "string", "typing", "minimr", "autograder", "networkx", "numpy"),
}
MOST_REPLAYS = 200
_WAYS_OUT = {"open", "input", "eval", "exec", "__import__", "get_ipython", "Path"}
_WAYS_OUT |= sys.stdlib_module_names - PURE
_ROUNDING = 0.005  # of the percentage in a panel

Regrade = Callable[[list[Placed]], Graded]  # grades another reading of the notebook


class Doubt(NamedTuple):
    """Like doubts have the same `reason`, whoever the student is."""

    reason: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.reason} ({self.detail})" if self.detail else self.reason


_TOO_MUCH = Doubt("the notebook has more code than could be tried as the answer")


def _about(names: set[str], reason: str) -> Doubt:
    return Doubt(reason, ", ".join(sorted(names)))


class Upload:
    """All that a student handed in: their `own` cells and `modules`, and any `other_files`."""

    def __init__(self, assignment: Assignment, listing: Listing, notebooks: list[Chosen]) -> None:
        self.own = [p for each in notebooks for p in each.rebuilt.cells if p.students_own]
        besides = [each.beside for each in notebooks]
        asked = [b[name] for b in besides for name in assignment.students_own if name in b]
        self.modules = [path.read_text("latin-1") for path in asked if path.suffix == ".py"]
        graded = [listing.files[each.name] for each in notebooks if not each.failure]
        known = {fingerprint(b""), *assignment.given, *map(content, [*graded, *asked])}
        files = without_stamps(listing.files).items()
        self.other_files = [n for n, path in files if content(path) not in known] + listing.left_out
        given = assignment.public_files.items()
        self._copies = [(b[name], today) for b in besides for name, today in given if name in b]

    def has_an_earlier_file(self, mentioned: str) -> bool:
        """Whether a given file that the text mentions has been corrected since this copy of it."""
        copies = [
            (copy, today) for copy, today in self._copies if composed(today.name) in mentioned
        ]
        return any(content(copy) != content(today) for copy, today in copies)

    def may_hold_an_answer(self, blank: Placed) -> bool:
        """Whether the answer that belongs in this untouched cell could be anywhere else."""
        is_prose = blank.cell.kind == "markdown"
        elsewhere = [placed for placed in self.own if not (is_prose and _is_only_code(placed))]
        return bool(self.other_files or self.modules or elsewhere)


def _is_only_code(placed: Placed) -> bool:
    """Whether this is an answer in code, with no comment or string that could be prose."""
    is_code = placed.cell.kind == "code" and bool(statements(placed.cell.source))
    return placed.role == Role.ANSWER and is_code and not _new_prose(placed)


def _new_prose(placed: Placed) -> set[str]:
    instructors = prose_in(placed.as_released.source) | prose_in(placed.model.source)
    return prose_in(placed.cell.source) - instructors


def _is_unanswered(placed: Placed) -> bool:
    """Whether it is an answer cell that has no new line of code, other than `pass`."""
    new = set(placed.cell.source.splitlines()) - set(placed.as_released.source.splitlines())
    is_blank = all(re.fullmatch(r"\s*(pass|\.\.\.)?\s*(#.*)?", line) for line in new)
    return placed.role == Role.ANSWER and is_blank


def find_doubts(
    graded: Graded, upload: Upload, in_wasm: bool, regrade: Regrade
) -> dict[str, Doubt]:
    """The questions that a person has to look at, each with the first reason."""
    doubts: dict[str, Doubt | None] = {}
    for number, placed in enumerate(graded.rebuilt.cells):
        report = graded.reports.get(number)
        if not (placed.slot and placed.slot.points):
            continue
        if other := graded.chosen.made_for:
            doubts[placed.slot.name] = Doubt("the notebook is for another assignment", other)
        elif report and not report.passed and not graded.chosen.failure:
            loss = _Loss(graded, number, upload)
            doubts[placed.slot.name] = (
                next(loss.unless_plain(), None)
                or next(loss.unless_seen_or_ordinary(in_wasm), None)
                or next(loss.unless_no_reading_is_better(regrade), None)
            )
    return {question: doubt for question, doubt in doubts.items() if doubt}


class _Loss:
    """A test that lost marks. Each of the three conditions yields the doubts that remain."""

    def __init__(self, graded: Graded, number: int, upload: Upload) -> None:
        self.graded, self.number, self.upload = graded, number, upload
        self.needs = Needs(graded.rebuilt.cells, number)
        self.score = graded.reports[number].score

    # The upload is plain.

    def unless_plain(self) -> Iterator[Doubt]:
        if files := self.upload.other_files:
            yield Doubt("the upload has other files", ", ".join(map(str, files[:5])))
        data = self._data_of_the_blanks()
        for placed in self.upload.own:
            cell, is_needed = placed.cell, placed in self.needs.cells.values()
            is_text = cell.was_text or not (cell.kind == "code" or placed.role == Role.ANSWER)
            if is_text or (is_needed and _is_unanswered(placed) and _new_prose(placed)):
                yield Doubt("the student added text that could be an answer")
            if names := self._misplaced(placed):
                yield _about(names, "a needed name is overwritten, or written in another cell")
            if placed.role != Role.ANSWER and (names := data & worked_on(cell.source)):
                yield _about(names, "scratch code works on the data of an unanswered question")
        for placed in (each for each in self.needs.cells.values() if each.students_own):
            if names := self._lacking(placed):
                yield _about(names, "the answer's cell does not define what is asked for")
            if names := self._written_twice(placed):
                yield _about(names, "a part of the answer is written twice, perhaps in a comment")
            if never_runs(placed.cell.source, placed.as_released.source, self.needs.text):
                yield Doubt("a part of the answer can never run, or still has the stub in it")
        for placed in (each for each in self.needs.code.values() if each.students_own):
            if placed.copy_of:
                yield Doubt("the student changed a locked cell", placed.copy_of.name)
            elif placed.slot and placed.cell.given != placed.slot.cell.given:
                yield Doubt("the student may have worked from another version of a cell")

    def _misplaced(self, placed: Placed) -> set[str]:
        """The needed names that this cell spells out, although they are another's or Python's."""
        needs, own = self.needs, placed.names | spelt_out(placed.model.source)
        if placed.role == Role.ANSWER and placed.cell.kind == "code" and not own:
            own = needs.tested - needs.released  # it has no model answer
        taken = needs.released.union(needs.tested, dir(builtins))
        return (spelt_out(placed.cell.source) & needs.read & taken) - own

    def _data_of_the_blanks(self) -> set[str]:
        """The given variables that the model answers of the unanswered cells read."""
        blanks = [each for each in self.needs.cells.values() if _is_unanswered(each)]
        read = {name for each in blanks for name in free_names(each.model.source)}
        given = [p.as_released.source for p in self.needs.code.values() if p.role != Role.ANSWER]
        return read & {name for each in given for name in own_names(each) - functions_in(each)}

    def _lacking(self, placed: Placed) -> set[str]:
        """What the test needs and this cell lacks, although the student wrote code in it."""
        if _is_unanswered(placed) or not statements(placed.cell.source):
            return set()
        return (placed.names & self.needs.read) - defined_in(placed.cell.source)

    def _written_twice(self, placed: Placed) -> set[str]:
        """What the answer needs from this cell, if the student defines or fills it again."""
        needs, source = self.needs, placed.cell.source
        needed = (functions_in(source) & needs.used) | (own_names(source) & needs.names)
        others = [each for each in needs.code.values() if each.students_own and each is not placed]
        again = {name for each in others for name in spelt_out(each.cell.source)} - needs.released
        return (needed & again) | (written_twice(source) & needs.used)

    # The student saw the loss, or nothing was odd.

    def unless_seen_or_ordinary(self, in_wasm: bool) -> Iterator[Doubt]:
        graded, needs, saved = self.graded, self.needs, self.graded.saved.get(self.number)
        if saved is not None and saved <= self.score + _ROUNDING:
            # They saw it fail, but perhaps before they wrote the code that fails here.
            errors = self._errors({self.number, *needs.cells})
            yield from self._unusual([e for e in errors if not graded.chosen.handed_in.shows(e)])
            yield from self._reaches_outside(allow_the_instructors_ways=True)
        elif saved is not None and saved > graded.in_public[self.number] + _ROUNDING:
            yield Doubt("it did better in the student's own run than here")
        else:
            yield from self._unusual(self._errors({self.number, *needs.code}))
            yield from self._reaches_outside(allow_the_instructors_ways=False)
            yield from self._corrected_since()
            if in_wasm and any("numpy" in placed.cell.source for placed in needs.code.values()):
                yield Doubt("it uses numpy, whose integers have only 32 bits in WebAssembly")

    def _corrected_since(self) -> Iterator[Doubt]:
        """The student may have answered another wording, or worked out a value from other data."""
        needs, above = self.needs, self.needs.notebook[: self.number]
        answer = [placed.cell.source for placed in needs.cells.values() if placed.students_own]
        start = max((n for n, placed in enumerate(above) if placed.role == Role.TEST), default=0)
        relied_on = [placed for placed in above[start:] if placed.cell.kind == "markdown"]
        if not all(map(only_defines, answer)):
            relied_on += [placed for n, placed in needs.code.items() if n < self.number]
        has_old_cell = any(placed.slot in self.graded.rebuilt.corrected for placed in relied_on)
        if answer and (has_old_cell or self.upload.has_an_earlier_file(needs.text)):
            yield Doubt("the question or its data has been corrected since the student got it")

    def _reaches_outside(self, allow_the_instructors_ways: bool) -> Iterator[Doubt]:
        """Code may get something else from a file or the system here, and raise no error."""
        cells = [placed for placed in self.needs.notebook if placed.cell.kind == "code"]
        instructors = [placed.model.source for placed in cells]
        packages = PURE.union(*map(imported_by, instructors))
        ways_out = _WAYS_OUT.difference(*(own_names(placed.cell.source) for placed in cells))
        if allow_the_instructors_ways:
            ways_out = ways_out.difference(packages, *map(free_names, instructors))
        own = [placed.cell.source for placed in self.needs.cells.values() if placed.students_own]
        for source in own + self.upload.modules:
            imported = imported_by(source)
            if used := ((free_names(source) | imported) & ways_out) | (imported - packages):
                yield _about(used, "the answer reaches outside the notebook")

    def _errors(self, numbers: set[int]) -> list[Failure]:
        """The errors in these cells. Students' code could carry a hidden test out in one."""
        graded, errors = self.graded, list[Failure]()
        for number in sorted(numbers & graded.shown.keys()):
            errors += (shown := graded.shown[number].errors)
            hidden = [error for error in graded.counted[number].errors if error not in shown]
            errors += [Failure("an error in a hidden test", "") for _ in self._unusual(hidden)]
        return errors + graded.reports[self.number].errors

    def _unusual(self, errors: list[Failure]) -> Iterator[Doubt]:
        """A name that was never given a value follows from a blank, or from an earlier error."""
        cells = [placed.cell for placed in self.needs.code.values()]
        variables = [own_names(cell.source) - functions_in(cell.source) for cell in cells]
        unset = self.needs.released.union(self.needs.tested, *variables)
        for error in errors:
            undefined = re.match(r"NameError: name '(\w+)'", error.text)
            is_newer = error.code in ("", "raised") and "keyword argument" in error.text
            if error.halted or error.kind == "skipped":
                yield Doubt("some of the code did not finish")
            elif error.kind == "AuthorError":
                yield Doubt("the question's own code failed on this answer")
            elif is_newer or not (error.kind in ORDINARY or (undefined and undefined[1] in unset)):
                said = re.search(rf"(?m)^{re.escape(error.kind)}: (.{{,200}})", error.text)
                yield Doubt(
                    f"the code raised {error.kind[:50]}", said[1].rstrip(":") if said else ""
                )

    # No other reading of the notebook does better.

    def unless_no_reading_is_better(self, regrade: Regrade) -> Iterator[Doubt]:
        notebook, alone = self.needs.notebook, self.needs.alone()
        if alone != notebook:
            better = Doubt("it does better without the student's other code")
            yield from self._tried(regrade(alone), {self.number: better})
        passed = [notebook[n] for n, report in self.graded.reports.items() if report.passed]
        proved = {name for test in passed for name in free_names(test.model.source)}
        cells, tests = list(notebook), dict[int, Doubt]()
        for special, replay in self.needs.replays(proved):
            if len(tests) == MOST_REPLAYS:
                yield _TOO_MUCH
                return
            cells += replay
            tests[len(cells) - 1] = Doubt("it does better when read in another way", special)
        if tests:
            yield from self._tried(regrade(cells), tests)

    def _tried(self, reading: Graded, tests: dict[int, Doubt]) -> Iterator[Doubt]:
        yield from (doubt for n, doubt in tests.items() if reading.reports[n].score > self.score)
        if reading.was_cut_short:
            yield _TOO_MUCH
