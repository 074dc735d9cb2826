"""An assignment's marks, as the table that Canvas or Moodle imports."""

import re
from collections.abc import Sequence
from typing import Any

from autograder.course.lms.names import slug
from autograder.course.lms.returning import Batch
from autograder.course.lms.sheets import name_in
from minimr.support.errors import InputError

Table = list[Sequence[Any]]

_MOODLE_COLUMNS = ("Identifier", "Full name", "Grade", "Maximum grade", "Last modified (grade)")


def marks_table(batch: Batch, column: str | None) -> Table:
    return _for_moodle(batch) if batch.system == "Moodle" else _for_canvas(batch, column)


def _for_canvas(batch: Batch, wanted: str | None) -> Table:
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
            batch.leave_out(
                batch.results.pop(number), "Canvas imports no marks while grading is anonymous"
            )
    return table


def _canvas_column(batch: Batch, wanted: str | None) -> tuple[str, float]:
    """The heading of the assignment's column in Canvas, and its points possible."""
    if not batch.sheet:
        batch.remarks.append("With no roster, Canvas may ask which of its assignments this is.")
        return wanted or batch.assignment, batch.worth
    headings = (re.fullmatch(r"(.+) \(\d+\)", column) for column in batch.sheet.headings)
    titles = {found[0]: found[1] for found in headings if found}
    name = slug(wanted or batch.assignment)
    exact = [heading for heading, title in titles.items() if wanted in (title, heading)]
    alike = [heading for heading, title in titles.items() if name in (slug(title), slug(heading))]
    matching = exact or alike
    if len(matching) > 1 or (titles and not matching and not wanted):
        raise InputError(
            f"Say with --column which of Canvas's assignments is {batch.assignment}, or give a "
            f"new one's name. The roster has: {', '.join(titles)}."
        )
    if not matching:
        batch.remarks.append(
            f"The roster has no {wanted or batch.assignment}; Canvas will offer to add it."
        )
        return wanted or batch.assignment, batch.worth
    rows = [row for row in batch.sheet.rows if "points possible" in str(row.values()).lower()]
    possible = rows[0][matching[0].lower()] if rows else ""
    what = f"the Points Possible of {titles[matching[0]]}"
    return matching[0], batch.sheet.number(possible, what) or batch.worth


def _for_moodle(batch: Batch) -> Table:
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
    for number, row in sheet.people.items():
        mark, most = "", sheet.number(row["maximum grade"], "the Maximum grade")
        if result := batch.results.get(number):
            mark = _scaled(batch, min(result.score, batch.worth), most)
            if result.score > batch.worth:
                batch.remarks.append(f"{result.student.id} gets {mark}, as Moodle takes no more.")
        table.append([mark if column == "Grade" else row[column.lower()] for column in columns])
    for number in sorted(batch.results.keys() - sheet.people.keys()):
        batch.leave_out(batch.results.pop(number), f"{sheet.path.name} has no row for them")
    return table


def _scaled(batch: Batch, score: float, most: float) -> str:
    remark = f"Marks out of {batch.worth:g} are scaled to {batch.system}'s {most:g}."
    if most != batch.worth and remark not in batch.remarks:
        batch.remarks.append(remark)
    return f"{score * most / batch.worth if batch.worth else score:.2f}"
