"""An assignment's life in a course: generating it, and loading it for grading."""

import copy
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbgrader import utils
from nbgrader.api import Comment, Grade, MissingEntry
from nbgrader.converters import Autograde
from nbgrader.preprocessors import NbGraderPreprocessor, SaveCells

from autograder.course.course import Course, Store, find_assignment
from autograder.course.settings import replace_step, start_as_nbgrader_does
from autograder.grading.assignment import Assignment, Cell, Role, Settings, Slot, Template
from autograder.grading.files import Files, content, digest, fingerprint, instructors_files
from autograder.grading.handed_in import Unusable, as_given, read_notebook
from minimr.runtime.errors import InputError


def load_assignment(course: Course, gradebook: Any, name: str) -> Assignment:
    """The assignment as it was last generated, with the files that its source folder has now."""
    store, seed = Store(gradebook), course.seed()
    source, release = course.folder("source", name), course.folder("release", name)
    sources, released = course.files("source", name), course.files("release", name)
    # Running the source notebook may write new files, which count only from the next grading.
    counted = {*released, *map(Path, store.get("source files", name) or [])}
    files = [digest(released), digest({n: path for n, path in sources.items() if n in counted})]
    notebooks, own = find_assignment(gradebook, name).notebooks, _students_files(course, name)
    templates = [_template(release, source, notebook, files + own, seed) for notebook in notebooks]
    if not templates:
        raise _not_generated(name)

    students_own = list(map(Path, own))
    instructors = {n: path for n, path in sources.items() if n not in students_own}
    public = {n: instructors.get(n, path) for n, path in released.items()}
    private = {n: path for n, path in instructors.items() if n not in public}
    given = store.get("given", name) or []
    return Assignment(name, templates, source, public, private, students_own, seed, given)


def load_for_grading(course: Course, gradebook: Any, name: str, settings: Settings) -> Assignment:
    """The assignment, with the course's other ones."""
    note_files(course, gradebook, name)
    accepted = {name, *settings.also_accept.get(name, [])}
    others = [each for each in course.assignments_in("release") if each not in accepted]
    loaded = load_assignment(course, gradebook, name)
    return replace(loaded, others=others, edition=_edition(course, name, loaded.public_files))


def _students_files(course: Course, assignment: str) -> list[str]:
    """The files of which a student's own version counts."""
    return list(Autograde(config=course.app.config).exclude_overwriting.get(assignment, []))


def _edition(course: Course, assignment: str, files: Files) -> str:
    """A fingerprint of the files that an answer could be worked out from."""
    own = _students_files(course, assignment)
    data = {name: path for name, path in files.items() if str(name) not in ["questions.py", *own]}
    return digest(data) if data else ""


def note_files(course: Course, gradebook: Any, name: str) -> None:
    """Remember the source's files, and each released one, which never passes for an answer."""
    store = Store(gradebook)
    released = instructors_files(course.folder("release", name), course.ignore).values()
    given = {*(store.get("given", name) or []), *map(content, released)}
    store.put("given", name, value=sorted(given))
    store.put("source files", name, value=sorted(map(Path.as_posix, course.files("source", name))))
    gradebook.db.commit()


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
    bears_on_marks = source.cell.kind == "code" or source.points is not None
    retyped = as_typed and bears_on_marks and source.full_source != released.full_source
    return retyped or source.points != released.points


def _template(release: Path, source: Path, notebook: Any, files: list[str], seed: str) -> Template:
    """One released notebook. The digests of the `files`, and the seed, go into its fingerprint."""
    full_sources = {cell.name: cell.source for cell in notebook.source_cells}
    try:
        node = nbformat.read(release / f"{notebook.name}.ipynb", 4)
    except (FileNotFoundError, ValueError):
        raise _not_generated(release.name) from None
    slots = [_slot(cell, full_sources) for cell in node.cells]
    if {slot.name for slot in slots if slot.role != Role.PLAIN} != set(full_sources):
        raise _not_generated(release.name)
    with suppress(Unusable):  # which `edited_since_release` reports
        models = {c.grade_id: c for c in read_notebook(source / f"{notebook.name}.ipynb", {}).cells}
        for n, slot in enumerate(slots):
            if slot.role == Role.ANSWER and slot.name in models:
                slots[n] = replace(slot, model=replace(models[slot.name], kind=slot.cell.kind))
    cells = [(slot.name, slot.role, slot.points, slot.full_source) for slot in slots]
    return Template(notebook.name, slots, dict(node.metadata), fingerprint([files, cells, seed]))


def _not_generated(name: str) -> InputError:
    return InputError(
        f"The released copy of {name} is gone, or is not the one in the gradebook. "
        f"Run: nbgrader generate_assignment {name} --force"
    )


def _slot(node: Any, full_sources: dict[str, str]) -> Slot:
    labels = node.metadata.get("nbgrader", {})
    kind = "code" if node.cell_type == "code" else "markdown"
    name = labels.get("grade_id", "")
    images = dict(node.get("attachments", {}))
    cell = Cell(kind, node.source, node.get("id", ""), name, images, given=as_given(node))
    has_points = utils.is_grade(node) or utils.is_task(node)
    points = float(labels.get("points") or 0) if has_points else None
    if utils.is_solution(node):
        return Slot(cell, Role.ANSWER, dict(node.metadata), node.source, points)
    if utils.is_grade(node) and kind == "code":
        role = Role.TEST
    else:
        role = Role.LOCKED if has_points or utils.is_locked(node) else Role.PLAIN
    return Slot(cell, role, dict(node.metadata), full_sources.get(name, node.source), points)


# `nbgrader generate_assignment`, once there are marks to keep. nbgrader removes the old release
# before it has made the new one, and refuses to add or remove a cell after grading has begun. Here
# a failure changes nothing, and questions may come and go. It also releases the pictures of a model
# answer, which are taken out here.

# What a person put in each kind of row, and so what has to outlive a dropped question.
_BY_HAND = {
    Grade: ("manual_score", "extra_credit", "needs_manual_grade"),
    Comment: ("manual_comment",),
}
_ROWS_OF = {"grade": [Grade], "solution": [Comment], "task": [Grade, Comment], "source": []}


class DropLeftovers(NbGraderPreprocessor):
    """Takes out what solutions leave behind: pictures that no text shows, and widgets' outputs."""

    def preprocess(self, nb: Any, resources: Any) -> Any:
        nb.metadata.pop("widgets", None)
        for cell in nb.cells:
            for name in list(cell.get("attachments", {})):
                link = rf"attachment:{re.escape(unquote(name))}(?![\w.-])"
                if not re.search(link, unquote(cell.source)):
                    del cell.attachments[name]
        return nb, resources


def generate(course: Course) -> None:
    """Do the work of the `GenerateAssignment` converter that is the course's `app`."""
    converter = course.app
    noted = list[Any]()

    class NoteCells(SaveCells):
        """Leaves the gradebook alone until every notebook has been generated."""

        def _create_notebook(self, nb: Any) -> None:
            noted.append((copy.copy(self), nb))

    class NoteHowItWasGiven(NbGraderPreprocessor):
        """Writes in a notebook which assignment it is for, and in each cell how it was given."""

        def preprocess(self, nb: Any, resources: Any) -> Any:
            name = resources["nbgrader"]["assignment"]
            nb.metadata["minimr"] = {"assignment": name}
            edition = _edition(course, name, course.files("release", name))
            for cell in nb.cells:
                cell.metadata["minimr"] = {"given": fingerprint(cell.source), "edition": edition}
            return nb, resources

    if SaveCells(parent=converter).enabled:  # --no-db turns it off
        replace_step(converter, SaveCells, NoteCells)
    converter.preprocessors = [*converter.preprocessors, DropLeftovers, NoteHowItWasGiven]
    with course.locked(), tempfile.TemporaryDirectory() as spare:
        _require_the_same_notebooks(course)
        copies = {path: shutil.copytree(path, Path(spare, path.name)) for path in _releases(course)}
        try:
            start_as_nbgrader_does(converter)
            _require_no_solutions(course)
        except BaseException:
            for path in _releases(course):
                shutil.rmtree(path)
            for path, earlier in copies.items():
                shutil.copytree(earlier, path)
            raise
        for step, nb in noted:
            with course.gradebook() as step.gradebook:
                _change_questions(course, step)
                SaveCells._create_notebook(step, nb)
                Store(step.gradebook).put("obstacle", step.assignment_id, "", value=None)
                note_files(course, step.gradebook, step.assignment_id)


def _releases(course: Course) -> list[Path]:
    paths = course.folder("release", ".").glob(course.coursedir.assignment_id)
    return [path for path in paths if path.is_dir()]


def _require_the_same_notebooks(course: Course) -> None:
    if course.app.no_database:
        return
    with course.gradebook() as gradebook:
        for assignment in gradebook.assignments:
            if assignment.submissions and fnmatch(assignment.name, course.coursedir.assignment_id):
                graded = {notebook.name for notebook in assignment.notebooks}
                source = course.folder("source", assignment.name)
                if {path.stem for path in source.glob("*.ipynb")} != graded:
                    raise InputError(
                        f"Grading has begun, so {source} must keep just its notebooks "
                        f"{', '.join(sorted(graded))}. To drop one, put it back without its "
                        "questions. Put new questions in one of them, or in a new assignment."
                    )
                for notebook in graded:
                    _require_the_same_names(course, assignment.name, notebook)


def _require_the_same_names(course: Course, assignment: str, notebook: str) -> None:
    """Marks and comments are kept under a cell's name, so they would not follow it to another."""
    with suppress(Unusable):
        paths = [course.folder(s, assignment) / f"{notebook}.ipynb" for s in ("release", "source")]
        then, now = ({c.id: c.grade_id for c in read_notebook(p, {}).cells} for p in paths)
        for cell, name in then.items():
            if cell and name and now.get(cell) not in (None, "", name):
                raise InputError(f"Grading has begun, so {now[cell]} must keep its name {name}.")


def _require_no_solutions(course: Course) -> None:
    """nbgrader hands out as it is any file that is not called `.ipynb`, such as a backup of one."""
    secret = re.compile(rb"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)")
    for path in (path for folder in _releases(course) for path in folder.rglob("*.ipynb?*")):
        if path.is_file() and secret.search(path.read_bytes()):
            raise InputError(
                f"Nothing was generated, because {path.name} would give students its solutions. "
                "Move it out of the assignment's folder."
            )


def _change_questions(course: Course, step: Any) -> None:
    """Give a notebook that has submissions the cells that `SaveCells` has just found in it."""
    gradebook = step.gradebook
    try:
        notebook = gradebook.find_notebook(step.notebook_id, step.assignment_id)
    except MissingEntry:
        return
    store = Store(gradebook)
    kinds = list(_ROWS_OF) if notebook.submissions else []
    old = {(k, cell.name): cell for k in kinds for cell in getattr(notebook, f"{k}_cells")}
    new = {(k, name): c for k in kinds for name, c in getattr(step, f"new_{k}_cells").items()}
    for kind, name in old.keys() - new.keys():  # first, since a cell may only change its kind
        for row_type in _ROWS_OF[kind]:
            _set_rows_aside(gradebook, store, old[kind, name], row_type)
        gradebook.db.delete(old[kind, name])
        if Grade in _ROWS_OF[kind]:
            course.log.warning("Dropped %s. Its marks come back if you put it back.", name)
    gradebook.db.commit()
    for kind, name in new.keys() - old.keys():
        add_cell = getattr(gradebook, f"add_{kind}_cell")
        cell = add_cell(name, notebook.name, step.assignment_id, **new[kind, name])
        for row_type in _ROWS_OF[kind]:
            _add_rows(gradebook, store, cell, row_type)
    gradebook.db.commit()


def _set_rows_aside(gradebook: Any, store: Store, cell: Any, row_type: Any) -> None:
    for row in gradebook.db.query(row_type).filter_by(cell_id=cell.id).all():
        kept = {name: getattr(row, name) for name in ("id", *_BY_HAND[row_type])}
        store.put("dropped", row.notebook_id, row_type.__name__, cell.name, value=kept)
        gradebook.db.delete(row)


def _add_rows(gradebook: Any, store: Store, cell: Any, row_type: Any) -> None:
    for submission in cell.notebook.submissions:
        key = "dropped", submission.id, row_type.__name__, cell.name
        gradebook.db.add(row_type(cell_id=cell.id, notebook=submission, **store.get(*key) or {}))
        store.put(*key, value=None)
