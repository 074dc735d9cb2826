"""The notebook that goes into `autograded/`, which markers read and feedback is made from."""

import re
from html import escape
from typing import Any
from urllib.parse import unquote

from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import from_dict, v4

from autograder.grading.assignment import Cell, Template
from autograder.grading.handed_in import LARGEST_PICTURE
from autograder.grading.rebuild import Placed
from autograder.grading.record import Record
from autograder.grading.scorer import Graded
from autograder.report import Report
from autograder.sandbox.cells import MOST_DISPLAYS, NOTHING, CellResult

Node = dict[str, Any]  # nbformat's own functions would check each against its schema, which is slow


def graded_notebook(template: Template, graded: Graded, record: Record) -> Any:
    """The rebuilt notebook, with its outputs, each test's report, and the record."""
    cells = _banner(record)
    for number, placed in enumerate(graded.rebuilt.cells):
        node = _node(placed) | {"id": f"cell-{number}"}
        if node["cell_type"] == "code":
            result = graded.shown.get(number, NOTHING)
            node["outputs"] = _outputs(placed, result, graded.reports.get(number))
        cells.append(node)
    metadata = template.metadata | {"minimr": record.as_metadata()}
    return from_dict(v4.new_notebook() | {"cells": cells, "metadata": metadata})


def _banner(record: Record) -> list[Node]:
    heading = "Not graded" if record.status == "failed" else "Notes from grading"
    text = f"<b>{heading}:</b> {escape('; '.join(record.notes))}."
    return [_markdown_cell(one_block(text), {}) | {"id": "notes"}] if record.notes else []


def _markdown_cell(source: str, metadata: Node) -> Node:
    return {"cell_type": "markdown", "source": source, "metadata": metadata}


def _node(placed: Placed) -> Node:
    cell, slot = placed.cell, placed.slot
    metadata = dict(slot.metadata) if slot else {}
    if cell.kind == "code" and placed.copy_of:
        heading = "<i>The student's version of the next cell, which has been put back:</i>"
        return _markdown_cell(one_block(f"{heading}<pre>{escape(cell.source)}</pre>"), metadata)
    if cell.kind == "code":
        code = {"cell_type": "code", "source": cell.source, "execution_count": None}
        return code | {"metadata": metadata}
    if not slot or placed.students_own:
        return _markdown_cell(markdown(cell), metadata)
    if slot.has_secret:  # the marker sees the mark scheme, and feedback puts this text back
        metadata["minimr"] = {"released": cell.source}
    pictures = {"attachments": cell.images} if cell.images else {}
    return _markdown_cell(slot.full_source, metadata) | pictures


def _outputs(placed: Placed, result: CellResult, report: Report | None) -> list[Node]:
    text = result.printed
    if not report:  # a report has the error in it
        text += result.complaints + "\n".join(failure.text for failure in result.failures)
    printed: list[Node] = (
        [{"output_type": "stream", "name": "stdout", "text": text}] if text else []
    )
    displays = [each.for_a_notebook() for each in result.displays[:MOST_DISPLAYS]]
    if report:
        displays.append({"text/html": report._repr_html_(), "text/plain": str(report)})
    elif placed.students_own and not any("text/plain" not in shown for shown in displays):
        displays += [{"text/html": saved_output(s)} for s in _worth_keeping(placed, result)]
    return printed + [{"output_type": "display_data", "data": d, "metadata": {}} for d in displays]


def _worth_keeping(placed: Placed, result: CellResult) -> list[dict[str, Any]]:
    """What the student's own run showed and ours did not: pictures, or all if ours failed."""
    return [saved for saved in placed.cell.saved if result.failures or picture(saved)]


# A student's Markdown and saved outputs, as HTML that can run nothing and fetch nothing.


class _StudentsMarkdown(IPythonRenderer):
    """Markdown and maths as usual. HTML stays text, and only the student's own pictures show."""

    def __init__(self, images: dict[str, Any]) -> None:
        super().__init__(exclude_anchor_links=True, allow_harmful_protocols=False)
        self.unused = {unquote(name): versions for name, versions in images.items()}

    def block_html(self, html: str) -> str:
        return f"<p>{escape(html)}</p>"

    def inline_html(self, html: str) -> str:
        return escape(html)

    def block_code(self, code: str, info: str | None = None) -> str:
        return f"<pre>{escape(code)}</pre>"

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return text if text == url else f"{text} ({escape(url)})"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        versions = self.unused.pop(unquote(url.removeprefix("attachment:")), None)
        return picture(versions) or f"[picture: {escape(url[:200])}]"


def markdown(cell: Cell) -> str:
    try:
        html = MarkdownWithMath(_StudentsMarkdown(cell.images)).render(cell.source)
    except (RecursionError, TypeError):
        html = f"<pre>{escape(cell.source)}</pre>"
    # nbgrader's pages give a plain table no lines, and no space between its columns.
    return one_block(
        html.replace("<table>", '<table class="table table-bordered" style="width:auto">')
    )


def one_block(html: str) -> str:
    """The HTML on one line, which nbgrader leaves as it is when it renders the cell again."""
    return "<div>" + re.sub(r"[\r\n]", "&#10;", html) + "</div>"


def picture(versions: Any) -> str:
    """An <img> of the picture among these versions of something, or ""."""
    for kind in ("image/png", "image/jpeg", "image/gif"):
        data = _text(versions, kind).replace("\n", "")
        if len(data) < LARGEST_PICTURE * 4 / 3 and re.fullmatch(r"[A-Za-z0-9+/=]+", data):
            return f'<img alt="a picture" style="max-width:100%" src="data:{kind};base64,{data}">'
    return ""


def saved_output(versions: dict[str, Any]) -> str:
    """An output that the student's own run left in the notebook: its picture, or its text."""
    shown = picture(versions) or f"<pre>{escape(_text(versions, 'text/plain')[:5_000])}</pre>"
    return f"<i>As saved by the student:</i><br>{shown}"


def _text(versions: Any, kind: str) -> str:
    lines = versions.get(kind) if isinstance(versions, dict) else None
    return "".join(map(str, lines)) if isinstance(lines, str | list) else ""
