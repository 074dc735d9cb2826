"""The code that is run for a rebuilt notebook, a step for each cell."""

from dataclasses import dataclass, field, replace

from autograder.course.checks import Check, parse_check
from autograder.course.grading import code
from autograder.course.grading.rebuild import Placed
from autograder.course.grading.template import Role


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
            source, students_own = code.with_additions(source, copy.source), True
        if placed.role == Role.ANSWER:
            source = code.without_stubs(source, written)
        if students_own:
            written |= code.own_names(source) - code.own_names(slot.cell.source if slot else "")
        gives_way = code.own_names(source) if placed.cell.was_text else set()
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
    called = [names for source in own_code for names in code.checks_called(source, check.name)]
    renamed = [names for names in called if len(names) == len(check.functions)]
    return Step(number, Role.TEST, "", check=check, renamed=renamed[-1:])
