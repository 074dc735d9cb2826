"""What a student handed in, apart from what they were given."""

import ast
from functools import cached_property

from autograder.grading.assignment import Assignment, Role
from autograder.grading.choice import Chosen
from autograder.grading.code import prose_in, statements
from autograder.grading.files import Listing, content, fingerprint, without_stamps
from autograder.grading.rebuild import Placed


class Upload:
    """All that a student handed in: their `own` cells and `modules`, and any `other_files`.

    `answered` names the cells that this or an `earlier` upload answers. This one `lacks` some.
    """

    def __init__(
        self, assignment: Assignment, listing: Listing, notebooks: list[Chosen], earlier: list[str]
    ) -> None:
        self.own = [p for each in notebooks for p in each.rebuilt.cells if p.students_own]
        is_answered = {
            f"{template.name}/{placed.slot.name}": placed.students_own
            for template, each in zip(assignment.templates, notebooks, strict=True)
            for placed in each.rebuilt.cells
            if placed.slot and placed.role == Role.ANSWER
        }
        self.answered = sorted({*earlier, *filter(is_answered.get, is_answered)})
        self.lacks = {name for name in earlier if not is_answered.get(name, True)}
        besides = [each.beside for each in notebooks]
        asked = [b[name] for b in besides for name in assignment.students_own if name in b]
        self.modules = [path.read_text("latin-1") for path in asked if path.suffix == ".py"]
        graded = [listing.files[each.name] for each in notebooks if not each.failure]
        known = {fingerprint(b""), *assignment.given, *map(content, [*graded, *asked])}
        files = {name: content(path) for name, path in without_stamps(listing.files).items()}
        self.other_files = [name for name in files if files[name] not in known] + listing.left_out
        data = [name for name in files if name.suffix != ".ipynb" and name.name != "questions.py"]
        self.data = {files[name] for name in data if listing.files[name] not in asked}
        self.assignment, self.notebooks = assignment, notebooks

    @cached_property
    def is_todays_version(self) -> bool:
        """Whether no cell and no data file has been corrected since the student fetched it."""
        assignment = self.assignment
        released = self.data.intersection(assignment.given)
        return (
            all(each.rebuilt.is_todays for each in self.notebooks)
            and all(p.cell.edition == assignment.edition for p in self.own if p.slot)
            and (not released or released <= set(map(content, assignment.public_files.values())))
        )

    def may_hold_an_answer(self, blank: Placed) -> bool:
        """Whether the answer that belongs in this untouched cell could be anywhere else."""
        is_prose = blank.cell.kind == "markdown"
        elsewhere = [placed for placed in self.own if not (is_prose and _is_only_code(placed))]
        return bool(self.other_files or self.modules or self.lacks or elsewhere)


def _is_only_code(placed: Placed) -> bool:
    """Whether this is an answer in code, with no comment, string or loose line to be prose."""
    code = statements(placed.cell.source) if placed.cell.kind == "code" else []
    is_code = bool(code) and not any(isinstance(statement, ast.Expr) for statement in code)
    return placed.role == Role.ANSWER and is_code and placed.prose <= prose_in(placed.model.source)
