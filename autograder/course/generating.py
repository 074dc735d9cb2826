"""`nbgrader generate_assignment`, once there are marks to keep.

nbgrader removes the old release before it has made the new one, and refuses to add or remove a
cell after grading has begun. Here a failure changes nothing, and questions may come and go.
"""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nbgrader.api import Comment, Grade, MissingEntry
from nbgrader.preprocessors import SaveCells

from autograder.course.course import Course
from autograder.course.settings import replace_step
from autograder.course.store import Store

# What a person put in each kind of row, and so what has to outlive a dropped question.
_BY_HAND = {
    Grade: ("manual_score", "extra_credit", "needs_manual_grade"),
    Comment: ("manual_comment",),
}
_ROWS_OF = {"grade": [Grade], "solution": [Comment], "task": [Grade, Comment], "source": []}


def generate(course: Course, as_nbgrader_does: Callable[[], None]) -> None:
    """Do the work of the `GenerateAssignment` converter that is the course's `app`."""
    converter = course.app
    noted = list[Any]()

    class NoteCells(SaveCells):
        """Leaves the gradebook alone until every notebook has been generated."""

        def _create_notebook(self, nb: Any) -> None:
            step = SaveCells(parent=converter)
            vars(step).update({k: v for k, v in vars(self).items() if not k.startswith("_")})
            noted.append((step, nb))

    if SaveCells(parent=converter).enabled:  # --no-db turns it off
        replace_step(converter, SaveCells, NoteCells)
    releases = course.folder("release", ".").glob(course.coursedir.assignment_id)
    with course.locked(), tempfile.TemporaryDirectory() as spare:
        copies = {path: shutil.copytree(path, Path(spare, path.name)) for path in releases}
        try:
            as_nbgrader_does()
        except BaseException:
            for path, copy in copies.items():
                shutil.rmtree(path, ignore_errors=True)
                shutil.copytree(copy, path)
            raise
        for step, nb in noted:
            with course.gradebook() as step.gradebook:
                _change_questions(course, step)
                step._create_notebook(nb)


def _change_questions(course: Course, step: Any) -> None:
    """Give a notebook that has submissions the cells that `SaveCells` has just found in it."""
    gradebook = step.gradebook
    try:
        notebook = gradebook.find_notebook(step.notebook_id, step.assignment_id)
    except MissingEntry:
        return
    store = Store(gradebook)
    for kind, row_types in _ROWS_OF.items() if notebook.submissions else ():
        old = {cell.name: cell for cell in getattr(notebook, f"{kind}_cells")}
        new = getattr(step, f"new_{kind}_cells")
        for name in old.keys() - new.keys():
            for row_type in row_types:
                _set_rows_aside(gradebook, store, old[name], row_type)
            gradebook.db.delete(old[name])
            if Grade in row_types:
                course.log.warning("Dropped %s. Its marks come back if you put it back.", name)
        for name in new.keys() - old.keys():
            add_cell = getattr(gradebook, f"add_{kind}_cell")
            cell = add_cell(name, notebook.name, step.assignment_id, **new[name])
            for row_type in row_types:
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
