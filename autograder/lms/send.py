"""What goes back to Canvas and Moodle: who gets a mark, the table of marks, and the feedback."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from nbformat import v4

from autograder.course.class_lists import Sheet, name_in
from autograder.course.course import Course
from autograder.course.downloads import slug
from autograder.course.feedback import marks_for_students
from autograder.course.results import Result, Results
from minimr.runtime.errors import InputError


@dataclass
class Batch:
    """The results that go back, by number. `remarks` are for the instructor to read."""

    system: str
    judged: Results
    sheet: Sheet | None
    results: dict[str, Result] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    @property
    def assignment(self) -> str:
        return self.judged.name

    @property
    def worth(self) -> float:
        return sum(self.judged.worth.values())

    def leave_out(self, result: Result, why: str) -> None:
        self.remarks.append(f"Left out {result.student.id}: {why}.")


def gather(course: Course, gradebook: Any, assignment: str, unfinished_too: bool) -> Batch:
    """The final results, and perhaps those that are only unfinished. None is stale or in doubt."""
    results = Results(course, gradebook, assignment)
    people, receipts = results.people, results.receipts
    people.downloads.require_readable(assignment)
    system, sheet = "Canvas", people.downloads.roster(assignment)
    numbers = {student.id: student.lms_user_id for student in people.students.values()}
    worksheet = people.downloads.worksheet(assignment)
    systems = {receipt.system for receipt in receipts.values() if receipt.files}
    if "Moodle" in systems or (worksheet and not systems):
        system, sheet = "Moodle", worksheet
        listed = people.participants[assignment].items()
        numbers = {each: number for number, who in listed for each in people.ids_of(who)}
        numbers |= {who: receipt.number for who, receipt in receipts.items() if receipt.files}
    if not (sheet or systems):
        raise InputError(
            f"Nothing says who the students of {assignment} are in Canvas or Moodle. Run "
            f"`minimr-course collect {assignment} DOWNLOAD`, or `minimr-course roster FILE`."
        )

    batch = Batch(system, results, sheet)
    for result in results.everyone():
        who, number = result.student, numbers.get(result.student.id)
        if result.status == "missing" and not result.to_do:
            continue
        if result.in_doubt or not result.points or not (result.final or unfinished_too):
            batch.leave_out(result, f"first {'; '.join(result.to_do)}")
        elif not number and who.id in receipts and who.id.startswith("anon_"):
            batch.results[who.id] = result
        elif not number:
            batch.leave_out(result, f"it is not known who this is in {system}")
        else:
            batch.results[number] = result
    return batch


# An assignment's marks, as the table that Canvas or Moodle imports.

Table = list[Sequence[Any]]

_MOODLE_COLUMNS = ("Identifier", "Full name", "Grade", "Maximum grade", "Last modified (grade)")


def marks_table(batch: Batch, column: str | None) -> Table:
    if batch.system == "Moodle":
        return _marks_for_moodle(batch)
    return _marks_for_canvas(batch, column)


def _marks_for_canvas(batch: Batch, wanted: str | None) -> Table:
    """Only the students who get a mark, since an empty cell would clear the one that they have."""
    people = batch.sheet.people if batch.sheet else {}
    column, possible = _canvas_column(batch, wanted)
    table: Table = [
        ["Student", "ID", "Section", column],
        ["Points Possible", "", "", f"{possible:g}"],
    ]
    for number, result in list(batch.results.items()):
        if number.isdigit():
            row = people.get(number, {})
            name, mark = name_in(row) or result.student.id, _scaled(batch, result.score, possible)
            table.append([name, number, row.get("section", ""), mark])
        else:
            why = "Canvas imports no marks while grading is anonymous"
            batch.leave_out(batch.results.pop(number), why)
    return table


def _canvas_column(batch: Batch, wanted: str | None) -> tuple[str, float]:
    """The heading of the assignment's column in Canvas, and its points possible."""
    name = wanted or batch.assignment
    if not batch.sheet:
        batch.remarks.append("With no roster, Canvas may ask which of its assignments this is.")
        return name, batch.worth
    headings = (re.fullmatch(r"(.+) \(\d+\)", column) for column in batch.sheet.headings)
    titles = {found[0]: found[1] for found in headings if found}
    exact = [heading for heading, title in titles.items() if wanted in (title, heading)]
    alike = [heading for heading in titles if slug(name) in (slug(titles[heading]), slug(heading))]
    matching = exact or alike
    if len(matching) > 1 or (titles and not matching and not wanted):
        raise InputError(
            f"Say with --column which of Canvas's assignments is {batch.assignment}, or give a "
            f"new one's name. The roster has: {', '.join(titles)}."
        )
    if not matching:
        batch.remarks.append(f"The roster has no {name}; Canvas will offer to add it.")
        return name, batch.worth
    rows = [row for row in batch.sheet.rows if "points possible" in str(row.values()).lower()]
    possible = rows[0][matching[0].lower()] if rows else ""
    what = f"the Points Possible of {titles[matching[0]]}"
    return matching[0], batch.sheet.number(possible, what) or batch.worth


def _marks_for_moodle(batch: Batch) -> Table:
    """The worksheet with its Grade filled in. Moodle passes over one that is empty.

    Other columns are left out, since Moodle would put their old comments over any newer ones.
    """
    sheet = batch.sheet
    if not sheet:
        raise InputError(
            "Moodle takes marks in its grading worksheet. Download that, and run: "
            f"minimr-course roster FILE {batch.assignment}"
        )
    if "scale" in sheet.rows[0]:
        raise InputError(f"{sheet.path} is graded on a scale; set the assignment to use points.")
    columns = [column for column in _MOODLE_COLUMNS if column.lower() in sheet.rows[0]]
    table: Table = [columns]
    zeros = []
    for number, row in sheet.people.items():
        mark, most = "", sheet.number(row["maximum grade"], "the Maximum grade")
        if result := batch.results.get(number):
            mark = _scaled(batch, min(result.score, batch.worth), most)
            if result.score > batch.worth:
                batch.remarks.append(f"{result.student.id} gets {mark}, as Moodle takes no more.")
            elif float(mark) == 0:
                zeros.append(result.student.id)
        table.append([mark if column == "Grade" else row[column.lower()] for column in columns])
    for number in sorted(batch.results.keys() - sheet.people.keys()):
        batch.leave_out(batch.results.pop(number), f"{sheet.path.name} has no row for them")
    if zeros:
        who = ", ".join(zeros)
        batch.remarks.append(f"Some versions of Moodle pass over a 0, so check there: {who}.")
    return table


def _scaled(batch: Batch, score: float, most: float) -> str:
    remark = f"Marks out of {batch.worth:g} are scaled to {batch.system}'s {most:g}."
    if most != batch.worth and remark not in batch.remarks:
        batch.remarks.append(remark)
    return f"{score * most / batch.worth if batch.worth else score:.2f}"


# An assignment's feedback, as the zip that Canvas or Moodle takes back.


def feedback_zip(batch: Batch) -> bytes:
    """A zip of the feedback that has just been generated."""
    entries_of = _feedback_for_moodle if batch.system == "Moodle" else _feedback_for_canvas
    entries: dict[str, bytes] = {}
    for number, result in list(batch.results.items()):
        if own := entries_of(batch, number, result):
            entries |= own
        else:
            why = "Canvas returns a file only in place of a notebook or a zip that was uploaded"
            batch.leave_out(batch.results.pop(number), why)
    return _zipped(entries)


def _feedback_for_moodle(batch: Batch, number: str, result: Result) -> dict[str, bytes]:
    """Moodle finds the student by the number in a folder's name. A group's has another number."""
    receipt = batch.judged.receipts.get(result.student.id)
    row = batch.sheet.people.get(number, {}) if batch.sheet else {}
    name = re.sub(r"[\W_]+", " ", name_in(row)) or "Participant"
    downloaded = [f for f in receipt.files if f"_{number}_assign" in f] if receipt else []
    folder = downloaded[0] if downloaded else f"{name}_{number}_assignsubmission_file_"
    return {f"{folder}/{p.stem}-feedback.html": p.read_bytes() for p in _pages(batch, result)}


def _feedback_for_canvas(batch: Batch, number: str, result: Result) -> dict[str, bytes]:
    """Canvas shows a file under the name of the upload that it answers, so it is of that kind."""
    receipt = batch.judged.receipts.get(result.student.id)
    for downloaded in receipt.files if receipt else []:
        # Canvas takes the first two numbers for the user and the upload, even the 1 of team_1.
        head, user, tail = downloaded.partition(f"_{number}_")
        name = re.sub(r"_(?=\d)", "", head) + user + tail if user else downloaded
        name = re.sub(r"_(?=link[^_]*$)", "_on-", name)  # or it would take the file for a link
        if name.lower().endswith(".ipynb"):
            return {name: _as_notebook(batch, result)}
        if name.lower().endswith(".zip"):
            return {name: _zipped({page.name: page.read_bytes() for page in _pages(batch, result)})}
    return {}


def _pages(batch: Batch, result: Result) -> list[Path]:
    folder = batch.judged.folder("feedback", result.student.id)
    notebooks = batch.judged.graded_notebooks(result.student.id)
    return [folder / f"{path.stem}.html" for path in notebooks]


def _as_notebook(batch: Batch, result: Result) -> bytes:
    """All of a student's feedback in one notebook: the marks, then their work with the comments."""
    total = f"{result.score:g} / {batch.worth:g}" if result.final else "not final yet"
    lines = [f"# {batch.assignment}: {total}", ""]
    for question, points in result.points.items():
        lines.append(f"- `{question}`: {'not marked yet' if points is None else f'{points:g}'}")
    lines += [f"- Late penalty: −{result.penalty:g}"] if result.penalty else []
    notebook = v4.new_notebook(cells=[v4.new_markdown_cell("\n".join(lines))])
    for path in batch.judged.graded_notebooks(result.student.id):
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
    remarks += [labels["changed"]] if "changed" in labels else []
    if labels.get("comment"):
        remarks.append(f"**Comment:** {labels['comment']}")
    if remarks:
        yield v4.new_markdown_cell("> " + "\n\n".join(remarks).replace("\n", "\n> "))


def _zipped(entries: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return file.getvalue()
