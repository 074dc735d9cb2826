"""An assignment's marks, as the table that Canvas or Moodle imports."""

import re
from collections.abc import Sequence
from typing import Any

from autograder.course.lms.names import slug
from autograder.course.lms.returning import Batch
from autograder.course.lms.sheets import name_in
from minimr.support.errors import InputError

Table = list[Sequence[Any]]


def marks_table(batch: Batch, column: str | None) -> Table:
    return _for_moodle(batch) if batch.system == "Moodle" else _for_canvas(batch, column)


def _for_canvas(batch: Batch, wanted: str | None) -> Table:
    """Only the students who get a mark, since an empty cell would clear the one that they have."""
    people = batch.sheet.people() if batch.sheet else {}
    column, possible = _canvas_column(batch, wanted)
    table: Table = [
        ["Student", "ID", "Section", column],
        ["Points Possible", "", "", f"{possible:g}"],
    ]
    for number, result in list(batch.results.items()):
        if number.isdigit():
            row = people.get(number, {})
            name, mark = name_in(row) or result.student.id, _scaled(batch, result.score, possible)
            table.append([name, number, row.get("Section", ""), mark])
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
    headings = (re.fullmatch(r"(.+) \(\d+\)", column) for column in batch.sheet.columns)
    titles = {found[0]: found[1] for found in headings if found}
    name = slug(wanted or batch.assignment)
    matching = [
        heading for heading, title in titles.items() if name in (slug(title), slug(heading))
    ]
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
    points = [row for row in batch.sheet.rows if "Points Possible" in row[batch.sheet.columns[0]]]
    return matching[0], (_number(points[0][matching[0]]) if points else 0) or batch.worth


def _for_moodle(batch: Batch) -> Table:
    """The worksheet with its Grade filled in. Moodle passes over one that is empty."""
    sheet = batch.sheet
    if not sheet:
        raise InputError(
            "Moodle takes marks in its grading worksheet. Download that, and run: "
            f"minimr-course roster FILE {batch.assignment}"
        )
    if "Scale" in sheet.columns:
        raise InputError("This Moodle assignment is graded on a scale. Set it to use points.")
    table: Table = [sheet.columns]
    people = sheet.people()
    for number, row in people.items():
        mark, most = "", _number(row.get("Maximum Grade", "")) or batch.worth
        if result := batch.results.get(number):
            mark = _scaled(batch, min(result.score, batch.worth), most)
            if result.score > batch.worth:
                batch.remarks.append(f"{result.student.id} gets {mark}, as Moodle takes no more.")
        table.append([mark if column == "Grade" else row[column] for column in sheet.columns])
    for number in batch.results.keys() - people.keys():
        batch.leave_out(batch.results.pop(number), "the worksheet has no row for them")
    return table


def _scaled(batch: Batch, score: float, most: float) -> str:
    remark = f"Marks out of {batch.worth:g} are scaled to {batch.system}'s {most:g}."
    if most != batch.worth and remark not in batch.remarks:
        batch.remarks.append(remark)
    return f"{score * most / batch.worth if batch.worth else score:.2f}"


def _number(text: str) -> float:
    """A number with a decimal point or a decimal comma, or 0.

    >>> _number("100.00"), _number("1.000,50"), _number("1,000"), _number("(read only)")
    (100.0, 1000.5, 1000.0, 0.0)
    """
    found = re.fullmatch(r"([\d.,]+?)(?:[.,](\d\d?|\d{4,}))?", text)
    return float(f"0{re.sub('[.,]', '', found[1])}.{found[2] or 0}") if found else 0.0
