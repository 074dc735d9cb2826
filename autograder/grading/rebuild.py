"""A clean notebook: the instructor's cells, with the student's answers and additions put in.

Nothing else of the submission survives: no metadata, tag or test.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from pathlib import Path

from autograder.grading.assignment import Assignment, Cell, Role, Slot, Template
from autograder.grading.code import statements
from autograder.grading.files import LARGEST, SECRET, TIMESTAMP, Files, Listing
from autograder.grading.handed_in import HandedIn, Unusable, read_notebook

# Telling which of a student's cells are the instructor's, however much metadata has been lost.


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


# A clean notebook: the instructor's cells, with the student's answers and additions put in.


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
    def role(self) -> Role | None:
        return self.slot.role if self.slot else None


@dataclass
class Rebuilt:
    cells: list[Placed]
    repairs: list[str] = field(default_factory=list)

    @property
    def answered(self) -> int:
        return sum(placed.role == Role.ANSWER and placed.students_own for placed in self.cells)


def untouched(slots: list[Slot]) -> Rebuilt:
    return Rebuilt([Placed(slot.cell, slot) for slot in slots])


def rebuild(slots: list[Slot], cells: list[Cell], wordings: list[str]) -> Rebuilt:
    """The notebook to grade, and what had to be repaired to get it.

    Text that has one of the `wordings` is the instructor's, if perhaps from an older release.
    """
    cells = [
        replace(cell, as_released=True) if cell.wording in wordings and not cell.grade_id else cell
        for cell in cells
    ]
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
        for s in sorted(answers):
            if self.slots[s].by_hand and self.chosen[s] is self.slots[s].cell:
                self._move_in_neighbours(s)

        cells = list(self.after[-1])
        for s, slot in enumerate(self.slots):
            cells += [Placed(self.chosen[s], slot), *self.after[s]]
        return Rebuilt(cells, self.repairs)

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

    def _move_in_neighbours(self, s: int) -> None:
        """Fill a stub that is marked by hand with the answer that was typed next to it."""
        kind, near = self.slots[s].cell.kind, []
        for side in (s - 1, s):
            moving = [p for p in self.after[side] if _could_answer(p, kind)]
            self.after[side] = [p for p in self.after[side] if p not in moving]
            near += [placed.cell for placed in moving]
        if near:
            text = "\n\n".join(_as_text(cell, kind) for cell in near)
            images = {name: image for cell in near for name, image in cell.images.items()}
            saved = [data for cell in near for data in cell.saved]
            self.chosen[s] = Cell(kind, text, images=images, saved=saved)
            self.repairs.append(f"the answer to {self.slots[s].name} was in a neighbouring cell")


def _changed(cell: Cell, slot: Slot) -> bool:
    """Whether the student changed the cell. It may only be from before a correction."""
    return not cell.as_released and not cell.reads_as(slot.cell)


def _could_answer(placed: Placed, kind: str) -> bool:
    """Whether the cell is of that kind, or is prose in a code cell, bare or as a comment."""
    cell = placed.cell
    if placed.copy_of and placed.copy_of.cell.kind == "code":
        return False
    if cell.grade_id and not placed.copy_of:  # it answers a question that has been dropped
        return False
    return cell.kind == kind or (kind == "markdown" and not statements(cell.source))


def _as_text(cell: Cell, kind: str) -> str:
    """The cell's source, without the marks of a comment, which Markdown takes for a heading."""
    return cell.source if cell.kind == kind else re.sub(r"(?m)^[ \t]*#+ ?", "", cell.source)


# Which of a submission's files is the notebook.

_NUMBERED = re.compile(r"(?<=\w)(-\d+| \(\d+\))(?=\.\w+$)")


@dataclass(frozen=True)
class Chosen:
    """The notebook to grade, and the student's files that it can reach. Or why there is none."""

    name: Path
    rebuilt: Rebuilt
    beside: Files = field(default_factory=dict)
    handed_in: HandedIn = field(default_factory=lambda: HandedIn([]))
    left_out: list[Path] = field(default_factory=list)  # files past the limits
    failure: str = ""


def choose_notebook(assignment: Assignment, template: Template, listing: Listing) -> Chosen:
    """Of the files that may be the notebook, the one with the most answers in it."""
    usable, causes = [], []
    for file in _candidates(listing, template.name):
        try:
            usable.append(_opened(file, assignment, template, listing))
        except Unusable as cause:
            causes.append(str(cause))
    if not usable:
        failure = causes[0] if causes else _why_there_is_none(listing, template.name)
        return Chosen(Path(), untouched(template.slots), failure=failure)
    best = max(usable, key=lambda each: each.rebuilt.answered)
    repairs = best.rebuilt.repairs
    name = f"{template.name}.ipynb"
    from_the_site = f"assignments_{assignment.name}_{name}"
    if str(best.name) not in (name, from_the_site):
        repairs.insert(0, f"the notebook was named {best.name}")
    if others := [each.name.name for each in usable if each is not best and each.rebuilt.answered]:
        repairs.append(f"{best.name.name} was graded, and not {', '.join(others)}")
    return best


def _candidates(listing: Listing, wanted: str) -> list[Path]:
    """The files that may be the notebook, likeliest first."""
    found = [n for n in listing.files if ".ipynb" in n.name.lower() or n.suffix == ".json"]
    exact = Path(f"{wanted}.ipynb")
    return sorted(found, key=lambda name: (name != exact, -_likeness(name, wanted)))[:10]


def _why_there_is_none(listing: Listing, wanted: str) -> str:
    if any(name.suffix == ".ipynb" for name in listing.left_out):
        return f"the submission is larger than {LARGEST >> 20} MB, or has too many files"
    others = [name.name for name in listing.files if name.name not in (TIMESTAMP, SECRET)]
    only = f", only {', '.join(others[:5])}" if others else ""
    return f"there is no {wanted}.ipynb{only}"


def _opened(name: Path, assignment: Assignment, template: Template, listing: Listing) -> Chosen:
    beside = _beside(name, listing.files)
    notebook = read_notebook(listing.files[name], beside)
    fit = _fit(name, notebook.cells, template)
    if any(_fit(name, notebook.cells, other) > fit for other in assignment.templates):
        raise Unusable(f"there is no {template.name}.ipynb; {name.name} is another part")
    rebuilt = rebuild(template.slots, notebook.cells, assignment.wordings)
    return Chosen(name, rebuilt, beside, notebook, listing.left_out)


def _beside(notebook: Path, files: Files) -> Files:
    """The files in the notebook's own folder and below it.

    Canvas and browsers put a number in a name that they have seen before. So `data-1.csv` is there
    as `data.csv` too, if no other file has or could have that name.
    """
    folder = notebook.parent
    beside = {n.relative_to(folder): path for n, path in files.items() if folder in n.parents}
    plain = {n: n.with_name(_NUMBERED.sub("", n.name)) for n in beside}
    claims = Counter(plain.values())
    return beside | {plain[n]: path for n, path in beside.items() if claims[plain[n]] == 1}


def _fit(name: Path, cells: list[Cell], template: Template) -> tuple[int, float]:
    """How like one of the assignment's notebooks a file is: by its text, then by its name."""
    shared = {cell.source for cell in cells} & {slot.cell.source for slot in template.slots}
    return len(shared), _likeness(name, template.name)


def _likeness(name: Path, wanted: str) -> float:
    return SequenceMatcher(None, name.stem.lower(), wanted.lower()).ratio()
