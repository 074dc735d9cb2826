"""What a student handed in, apart from what they were given."""

import ast

from autograder.grading.assignment import Assignment, Role
from autograder.grading.choice import Chosen
from autograder.grading.code import prose_in, statements
from autograder.grading.files import Listing, content, fingerprint, without_stamps
from autograder.grading.rebuild import Placed


class Upload:
    """All that a student handed in: their `own` cells and `modules`, and any `other_files`.

    It `is_todays_version` if no cell and no data file has been corrected since they fetched it.
    """

    def __init__(self, assignment: Assignment, listing: Listing, notebooks: list[Chosen]) -> None:
        self.own = [p for each in notebooks for p in each.rebuilt.cells if p.students_own]
        besides = [each.beside for each in notebooks]
        asked = [b[name] for b in besides for name in assignment.students_own if name in b]
        self.modules = [path.read_text("latin-1") for path in asked if path.suffix == ".py"]
        graded = [listing.files[each.name] for each in notebooks if not each.failure]
        known = {fingerprint(b""), *assignment.given, *map(content, [*graded, *asked])}
        files = without_stamps(listing.files).items()
        self.other_files = [n for n, path in files if content(path) not in known] + listing.left_out
        earlier = set(assignment.given) - set(map(content, assignment.public_files.values()))
        data = [p for n, p in files if n.suffix != ".ipynb" and n.name != "questions.py"]
        self.is_todays_version = (
            all(each.rebuilt.is_todays for each in notebooks)
            and all(p.cell.edition == assignment.edition for p in self.own if p.slot)
            and earlier.isdisjoint(map(content, set(data) - set(asked)))
        )

    def may_hold_an_answer(self, blank: Placed) -> bool:
        """Whether the answer that belongs in this untouched cell could be anywhere else."""
        is_prose = blank.cell.kind == "markdown"
        elsewhere = [placed for placed in self.own if not (is_prose and _is_only_code(placed))]
        return bool(self.other_files or self.modules or elsewhere)


def _is_only_code(placed: Placed) -> bool:
    """Whether this is an answer in code, with no comment, string or loose line to be prose."""
    code = statements(placed.cell.source) if placed.cell.kind == "code" else []
    is_code = bool(code) and not any(isinstance(statement, ast.Expr) for statement in code)
    return placed.role == Role.ANSWER and is_code and placed.prose <= prose_in(placed.model.source)
