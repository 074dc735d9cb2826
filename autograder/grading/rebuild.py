"""A clean notebook: the instructor's cells, with the student's answers and additions put in.

Nothing else of the submission survives: no metadata, tag or test.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from autograder.grading.assignment import Cell, Role, Slot
from autograder.grading.code import functions_in, is_python, lines_of, own_names, prose_in
from autograder.grading.handed_in import Unusable


class Matching:
    """`slot_of` gives, by position, the slot of each submitted cell that has one.

    The evidence is tried from the strongest to the weakest. `unlabelled` counts the cells that
    needed more than their nbgrader metadata.
    """

    def __init__(self, slots: list[Slot], cells: list[Cell]) -> None:
        self.slots, self.cells = slots, cells
        self.slot_of: dict[int, int] = {}
        # A cell that is labelled as another question, perhaps one since dropped, stays that.
        names = {slot.name for slot in slots}
        self._foreign = {c for c, cell in enumerate(cells) if cell.grade_id not in {"", *names}}

        self._match(self._same_label, with_copies=True)
        labelled = len(self.slot_of)
        self._match(self._same_id, with_copies=True)
        self._match(self._code_with_the_same_functions, with_copies=True)
        self._match(self._same_text)
        self._match(self._nearly_the_same_locked_code)
        self._match(self._answer_in_its_place)
        self._match(self._same_functions)
        matched = [slots[s] for s in self.slot_of.values()]
        self.unlabelled = sum(slot.role != Role.PLAIN for slot in matched) - labelled

    def copies_of(self, slot: int) -> list[int]:
        return sorted(c for c, s in self.slot_of.items() if s == slot)

    def _match(self, fits: Callable[[int, int], bool], with_copies: bool = False) -> None:
        for s in sorted(set(range(len(self.slots))) - set(self.slot_of.values())):
            found = [c for c in range(len(self.cells)) if c not in self.slot_of and fits(s, c)]
            self.slot_of.update(dict.fromkeys(found if with_copies else found[:1], s))

    def _same_label(self, s: int, c: int) -> bool:
        return self.cells[c].grade_id == self.slots[s].name != ""

    def _same_id(self, s: int, c: int) -> bool:
        return self.cells[c].id == self.slots[s].cell.id != ""

    def _same_functions(self, s: int, c: int) -> bool:
        slot = self.slots[s]
        if slot.role != Role.ANSWER:
            return False
        return not functions_in(slot.cell.source).isdisjoint(functions_in(self.cells[c].source))

    def _code_with_the_same_functions(self, s: int, c: int) -> bool:
        both_code = self.slots[s].cell.kind == self.cells[c].kind == "code"
        return both_code and self._same_functions(s, c)

    def _same_text(self, s: int, c: int) -> bool:
        # Stubs all look alike, so answer cells are never matched by their text.
        return self.slots[s].role != Role.ANSWER and self.cells[c].reads_as(self.slots[s].cell)

    def _nearly_the_same_locked_code(self, s: int, c: int) -> bool:
        slot, cell = self.slots[s], self.cells[c]
        if slot.role not in (Role.LOCKED, Role.TEST) or not slot.cell.kind == cell.kind == "code":
            return False
        if c in self._foreign:
            return False
        return SequenceMatcher(None, slot.cell.source[:2_000], cell.source[:2_000]).ratio() > 0.8

    def _answer_in_its_place(self, s: int, c: int) -> bool:
        slot = self.slots[s]
        if slot.role != Role.ANSWER or slot.cell.kind != self.cells[c].kind or c in self._foreign:
            return False
        return self.slot_of.get(c - 1) == s - 1 or self.slot_of.get(c + 1) == s + 1


# Putting the matched cells in their places.


@dataclass(frozen=True)
class Placed:
    """A cell of the rebuilt notebook. It has no `slot` if the student added it.

    `copy_of` is set if it is the student's own version of a locked cell or a test.
    """

    cell: Cell
    slot: Slot | None = None
    copy_of: Slot | None = None

    @property
    def students_own(self) -> bool:
        return self.slot is None or self.cell is not self.slot.cell

    @property
    def as_released(self) -> Cell:
        return self.slot.cell if self.slot else Cell("code", "")

    @property
    def model(self) -> Cell:
        """The cell as the instructor has it, with their answer or their hidden tests."""
        if not self.slot:
            return self.as_released
        return self.slot.model or replace(self.slot.cell, source=self.slot.full_source)

    @property
    def role(self) -> Role | None:
        return self.slot.role if self.slot else None

    @property
    def names(self) -> set[str]:
        """What the released cell defines, or asks the student to."""
        cells = [self.as_released, self.model] if self.role == Role.ANSWER else [self.as_released]
        return {name for cell in cells if cell.kind == "code" for name in own_names(cell.source)}

    @property
    def prose(self) -> set[str]:
        """The student's lines that do not run: their comments and strings, or all of a text."""
        source, released = self.cell.source, self.as_released.source
        is_code = self.cell.kind == "code" and (self.role == Role.ANSWER or is_python(source))
        lines = prose_in(source) if is_code else lines_of(source)
        return lines - prose_in(released) - lines_of(released)


@dataclass
class Rebuilt:
    """It `is_todays` if the student had just the cells that are released today, in their order."""

    cells: list[Placed]
    repairs: list[str] = field(default_factory=list)
    is_todays: bool = True

    @property
    def answers(self) -> int:
        """How many of the cells in which students may write have been written in."""
        return sum(placed.students_own for placed in self.cells if placed.slot)

    @property
    def is_blank(self) -> bool:
        return not self.answers and any(placed.role == Role.ANSWER for placed in self.cells)


def untouched(slots: list[Slot]) -> Rebuilt:
    return Rebuilt([Placed(slot.cell, slot) for slot in slots])


def rebuild(slots: list[Slot], cells: list[Cell]) -> Rebuilt:
    """The notebook to grade, and what had to be repaired to get it."""
    return _Rebuilder(slots, cells).rebuilt()


class _Rebuilder:
    def __init__(self, slots: list[Slot], cells: list[Cell]) -> None:
        self.slots, self.cells = slots, cells
        self.matching = Matching(slots, cells)
        self.repairs: list[str] = []
        self.chosen = [slot.cell for slot in slots]
        # The student's other cells, by the slot that they follow; -1 is the top.
        self.after: dict[int, list[Placed]] = {s: [] for s in range(-1, len(slots))}

    def rebuilt(self) -> Rebuilt:
        answers = {s for s, slot in enumerate(self.slots) if slot.role == Role.ANSWER}
        if answers and answers.isdisjoint(self.matching.slot_of.values()):
            raise Unusable("the notebook has none of this assignment's answer cells")
        if lost := self.matching.unlabelled:
            self.repairs.append(f"{lost} of the cells had lost their nbgrader metadata")
        self._place_cells(self._main_copies())

        cells = list(self.after[-1])
        for s, slot in enumerate(self.slots):
            cells += [Placed(self.chosen[s], slot), *self.after[s]]
        is_todays = _fingerprints(self.cells) == _fingerprints([slot.cell for slot in self.slots])
        return Rebuilt(cells, self.repairs, is_todays)

    def _main_copies(self) -> list[int]:
        """For each slot that is there, its first copy that the student changed, or its first."""
        main = []
        for s, slot in enumerate(self.slots):
            copies = self.matching.copies_of(s)
            changed = [c for c in copies if _changed(self.cells[c], slot)]
            main += (changed or copies)[:1]
            if slot.role != Role.PLAIN and len(copies) != 1:
                what = "was duplicated" if copies else "was missing and has been put back"
                self.repairs.append(f"cell {slot.name} {what}")
        if main != sorted(main):
            self.repairs.append("the cells were out of order")
        return main

    def _place_cells(self, main: list[int]) -> None:
        latest = -1
        for c, cell in enumerate(self.cells):
            s = self.matching.slot_of.get(c)
            if s is None:
                old_text = cell.as_released and cell.kind == "markdown"
                self.after[latest] += [Placed(cell)] if cell.source.strip() and not old_text else []
                continue
            latest = s if c in main else latest
            slot = self.slots[s]
            if not _changed(cell, slot):
                continue
            if slot.role in (Role.LOCKED, Role.TEST):
                side = s - 1 if slot.cell.kind == "code" else s
                self.after[side].append(Placed(cell, copy_of=slot))
                self.repairs.append(f"cell {slot.name} was changed and has been put back")
            elif c in main and (slot.role == Role.ANSWER or slot.cell.kind == cell.kind == "code"):
                was_text = cell.kind != slot.cell.kind == "code"
                self.chosen[s] = replace(cell, kind=slot.cell.kind, was_text=was_text)
                self.repairs += [f"cell {slot.name} had been turned into text"] if was_text else []
            else:
                self.after[latest].append(Placed(cell))


def _fingerprints(cells: list[Cell]) -> list[str]:
    """The fingerprints of the cells as they were handed out, without those of copies."""
    return list(dict.fromkeys(cell.given for cell in cells if cell.given))


def _changed(cell: Cell, slot: Slot) -> bool:
    """Whether the student changed the cell. It may only be from before a correction."""
    is_code = slot.cell.kind == "code"  # in which indentation counts
    is_same = _lines(cell) == _lines(slot.cell) if is_code else cell.reads_as(slot.cell)
    has_a_new_picture = slot.role == Role.ANSWER and cell.images.keys() - slot.cell.images.keys()
    return bool(has_a_new_picture) or not (cell.as_released or is_same)


def _lines(cell: Cell) -> list[str]:
    return [line.rstrip() for line in cell.source.splitlines() if line.strip()]
