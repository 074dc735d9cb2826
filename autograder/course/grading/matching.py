"""Telling which of a student's cells are the instructor's, however much metadata has been lost."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher

from autograder.course.grading.template import Cell, Role, Slot


def defined_names(cell: Cell) -> set[str]:
    """The functions and classes that a cell defines."""
    return set(re.findall(r"^(?:def|class) +(\w+)", cell.source, re.MULTILINE))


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
        return not defined_names(slot.cell).isdisjoint(defined_names(self.cells[c]))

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
