"""An assignment's feedback, as the zip that Canvas or Moodle takes back."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from nbformat import v4

from autograder.course.course import Course
from autograder.course.feedback import marks_for_students
from autograder.course.lms.returning import Batch
from autograder.course.lms.sheets import name_in
from autograder.course.results import Result

Entries = Iterator[tuple[str, bytes]]


def feedback_zip(course: Course, batch: Batch) -> bytes:
    """A zip of the feedback that has just been generated."""
    entries_of = _for_moodle if batch.system == "Moodle" else _for_canvas
    entries: dict[str, bytes] = {}
    for number, result in list(batch.results.items()):
        own = dict(entries_of(course, batch, number, result))
        entries |= own
        if not own:
            why = "Canvas returns a file only in place of a notebook or a zip that was uploaded"
            batch.leave_out(batch.results.pop(number), why)
    return _zipped(entries.items())


def _for_moodle(course: Course, batch: Batch, number: str, result: Result) -> Entries:
    """Moodle finds the student by the number in a folder's name. A group's has another number."""
    receipt = batch.judged.receipts.get(result.student.id)
    row = batch.sheet.people.get(number, {}) if batch.sheet else {}
    name = re.sub(r"[\W_]+", " ", name_in(row)) or "Participant"
    downloaded = [f for f in receipt.files if f"_{number}_assign" in f] if receipt else []
    folder = downloaded[0] if downloaded else f"{name}_{number}_assignsubmission_file_"
    for page in _pages(course, batch, result):
        yield f"{folder}/{page.stem}-feedback.html", page.read_bytes()


def _for_canvas(course: Course, batch: Batch, number: str, result: Result) -> Entries:
    """Canvas shows a file under the name of the upload that it answers, so it is of that kind."""
    receipt = batch.judged.receipts.get(result.student.id)
    for downloaded in receipt.files if receipt else []:
        # Canvas takes the first two numbers for the user and the upload, even the 1 of team_1.
        head, user, tail = downloaded.partition(f"_{number}_")
        name = re.sub(r"_(?=\d)", "", head) + user + tail if user else downloaded
        name = re.sub(r"_(?=link[^_]*$)", "_on-", name)  # or it would take the file for a link
        if name.lower().endswith(".ipynb"):
            yield name, _as_notebook(course, batch, result)
            return
        if name.lower().endswith(".zip"):
            pages = _pages(course, batch, result)
            yield name, _zipped((page.name, page.read_bytes()) for page in pages)
            return


def _notebooks(course: Course, batch: Batch, result: Result) -> list[Path]:
    return sorted(course.folder("autograded", batch.assignment, result.student.id).glob("*.ipynb"))


def _pages(course: Course, batch: Batch, result: Result) -> list[Path]:
    folder = course.folder("feedback", batch.assignment, result.student.id)
    return [folder / f"{path.stem}.html" for path in _notebooks(course, batch, result)]


def _as_notebook(course: Course, batch: Batch, result: Result) -> bytes:
    """All of a student's feedback in one notebook: the marks, then their work with the comments."""
    total = f"{result.score:g} / {batch.worth:g}" if result.final else "not final yet"
    lines = [f"# {batch.assignment}: {total}", ""]
    for question, points in result.points.items():
        lines.append(f"- `{question}`: {'not marked yet' if points is None else f'{points:g}'}")
    lines += [f"- Late penalty: −{result.penalty:g}"] if result.penalty else []
    notebook = v4.new_notebook(cells=[v4.new_markdown_cell("\n".join(lines))])
    for path in _notebooks(course, batch, result):
        graded = nbformat.read(path, 4)
        marks_for_students(graded, batch.judged.notebook(result, path.stem))
        notebook.cells += [each for cell in graded.cells for each in _with_remarks(cell)]
        notebook.metadata.update({k: v for k, v in graded.metadata.items() if k != "minimr"})
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return str(nbformat.writes(notebook)).encode(errors="replace")


def _with_remarks(cell: Any) -> Iterator[Any]:
    labels = cell.metadata.pop("nbgrader", {})
    yield cell
    remarks = []
    if labels.get("score") is not None:
        remarks.append(
            f"**{escape(labels['grade_id'])}: {labels['score']:g} / {labels['points']:g}**"
        )
    if labels.get("comment"):
        remarks.append(f"**Comment:** {labels['comment']}")
    if remarks:
        yield v4.new_markdown_cell("> " + "\n\n".join(remarks).replace("\n", "\n> "))


def _zipped(entries: Iterable[tuple[str, bytes]]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries:
            archive.writestr(name, data)
    return file.getvalue()
