"""Loading an assignment from its source folder, its release and the gradebook."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import utils

from autograder.course.course import Course, find_assignment
from autograder.course.grading.files import digest, instructors_files
from autograder.course.grading.template import Assignment, Cell, Role, Slot, Template
from autograder.course.store import Store
from minimr.support.errors import InputError


def load_assignment(
    course: Course, gradebook: Any, name: str, students_files: Sequence[str] = ()
) -> Assignment:
    """The assignment as it was last generated, with the files that its source folder has now.

    Of the `students_files`, a student's own version counts.
    """
    ignore, seed = course.coursedir.ignore, course.seed()
    source, release = course.folder("source", name), course.folder("release", name)
    sources, released = instructors_files(source, ignore), instructors_files(release, ignore)
    files_digest = digest(sources) + digest(released)
    templates = []
    for notebook in find_assignment(gradebook, name).notebooks:
        slots, metadata = _released_notebook(release, notebook)
        hidden = "".join(s.full_source for s in slots if s.role == Role.TEST and s.has_secret)
        fingerprint = files_digest + hashlib.sha256((hidden + seed).encode()).hexdigest()[:16]
        templates.append(Template(notebook.name, slots, metadata, fingerprint))
    if not templates:
        raise _not_generated(name)

    students_own = [Path(file) for file in students_files]
    instructors = {
        n: p for n, p in sources.items() if n.suffix != ".ipynb" and n not in students_own
    }
    public = {n: instructors.get(n, p) for n, p in released.items() if n.suffix != ".ipynb"}
    private = {n: p for n, p in instructors.items() if n not in public}
    wordings = Store(gradebook).get("wordings", name) or []
    return Assignment(name, templates, source, public, private, students_own, seed, wordings)


def edited_since_release(assignment: Assignment) -> str:
    """A test or locked cell that is no longer in the source as it was generated, or ""."""
    for template in assignment.templates:
        try:
            cells = nbformat.read(assignment.source / f"{template.name}.ipynb", 4).cells
        except (OSError, ValueError):
            return f"{template.name}.ipynb"
        now = {slot.name: slot for slot in (_slot(cell, {}) for cell in cells)}
        then = {slot.name: slot for slot in template.slots}
        for name in sorted(now.keys() | then.keys()):
            if _differ(now.get(name), then.get(name)):
                return f"cell {name}"
    return ""


def _differ(source: Slot | None, released: Slot | None) -> bool:
    if source is None or released is None:  # a header may add cells that have no points
        return any(slot and slot.points is not None for slot in (source, released))
    # Generating puts code in the place of an AUTOTEST line.
    as_typed = source.role in (Role.TEST, Role.LOCKED) and "AUTOTEST" not in source.full_source
    retyped = as_typed and source.cell.kind == "code" and source.full_source != released.full_source
    return retyped or source.points != released.points


def _released_notebook(release: Path, notebook: Any) -> tuple[list[Slot], dict[str, Any]]:
    full_sources = {cell.name: cell.source for cell in notebook.source_cells}
    try:
        node = nbformat.read(release / f"{notebook.name}.ipynb", 4)
    except (FileNotFoundError, ValueError):
        raise _not_generated(release.name) from None
    slots = [_slot(cell, full_sources) for cell in node.cells]
    if {slot.name for slot in slots if slot.role != Role.PLAIN} != set(full_sources):
        raise _not_generated(release.name)
    return slots, dict(node.metadata)


def _not_generated(name: str) -> InputError:
    return InputError(
        f"The released copy of {name} is gone, or is not the one in the gradebook. "
        f"Run: nbgrader generate_assignment {name} --force"
    )


def _slot(node: Any, full_sources: dict[str, str]) -> Slot:
    labels = node.metadata.get("nbgrader", {})
    kind = "code" if node.cell_type == "code" else "markdown"
    name = labels.get("grade_id", "")
    cell = Cell(kind, node.source, node.get("id", ""), name, dict(node.get("attachments", {})))
    has_points = utils.is_grade(node) or utils.is_task(node)
    points = float(labels.get("points") or 0) if has_points else None
    if utils.is_solution(node):
        return Slot(cell, Role.ANSWER, dict(node.metadata), node.source, points)
    if utils.is_grade(node) and kind == "code":
        role = Role.TEST
    else:
        role = Role.LOCKED if has_points or utils.is_locked(node) else Role.PLAIN
    return Slot(cell, role, dict(node.metadata), full_sources.get(name, node.source), points)
