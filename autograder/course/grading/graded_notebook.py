"""The notebook that goes into `autograded/`, which markers read and feedback is made from."""

from html import escape
from typing import Any

from nbformat import from_dict, v4

from autograder.cells.result import MOST_DISPLAYS, NOTHING, CellResult
from autograder.course.grading import safe_html
from autograder.course.grading.rebuild import Placed
from autograder.course.grading.record import Record
from autograder.course.grading.scoring import Graded
from autograder.course.grading.template import Template
from autograder.report import Report


def graded_notebook(template: Template, graded: Graded, record: Record) -> Any:
    """The rebuilt notebook, with its outputs, each test's report, and the record."""
    cells = _banner(record)
    for number, placed in enumerate(graded.rebuilt.cells):
        node = _node(placed)
        node.id = f"cell-{number}"
        if node.cell_type == "code":
            result = graded.shown.get(number, NOTHING)
            node.outputs = _outputs(placed, result, graded.reports.get(number))
        cells.append(node)
    metadata = template.metadata | {"minimr": record.as_metadata()}
    return v4.new_notebook(cells=cells, metadata=from_dict(metadata))


def _banner(record: Record) -> list[Any]:
    if not record.notes:
        return []
    heading = "Not graded" if record.status == "failed" else "Notes from grading"
    text = f"<b>{heading}:</b> {escape('; '.join(record.notes))}."
    return [v4.new_markdown_cell(safe_html.one_block(text), id="notes")]


def _node(placed: Placed) -> Any:
    cell, slot = placed.cell, placed.slot
    metadata = dict(slot.metadata) if slot else {}
    if cell.kind == "code" and placed.copy_of:
        heading = "<i>The student's version of the next cell, which has been put back:</i>"
        node = v4.new_markdown_cell(
            safe_html.one_block(f"{heading}<pre>{escape(cell.source)}</pre>")
        )
    elif cell.kind == "code":
        node = v4.new_code_cell(cell.source)
    elif slot and not placed.students_own:
        node = v4.new_markdown_cell(slot.full_source)
        node.update(from_dict({"attachments": cell.images} if cell.images else {}))
        if slot.has_secret:  # the marker sees the mark scheme, and feedback puts this text back
            metadata["minimr"] = {"released": cell.source}
    else:
        node = v4.new_markdown_cell(safe_html.markdown(cell))
    node.metadata = from_dict(metadata)
    return node


def _outputs(placed: Placed, result: CellResult, report: Report | None) -> list[Any]:
    text = result.printed
    if not report:  # a report has the error in it
        text += result.complaints + "\n".join(failure.text for failure in result.failures)
    outputs = [v4.new_output("stream", name="stdout", text=text)] if text else []
    displays = [each.for_a_notebook() for each in result.displays[:MOST_DISPLAYS]]
    if report:
        displays.append({"text/html": report._repr_html_(), "text/plain": str(report)})
    elif placed.students_own and not any("text/plain" not in shown for shown in displays):
        displays += [
            {"text/html": safe_html.saved_output(s)} for s in _worth_keeping(placed, result)
        ]
    return outputs + [v4.new_output("display_data", shown) for shown in displays]


def _worth_keeping(placed: Placed, result: CellResult) -> list[dict[str, Any]]:
    """What the student's own run showed and ours did not: pictures, or all if ours failed."""
    return [saved for saved in placed.cell.saved if result.failures or safe_html.picture(saved)]
