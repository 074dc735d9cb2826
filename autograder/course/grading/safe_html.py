"""A student's Markdown and saved outputs, as HTML that can run nothing and fetch nothing."""

import re
from html import escape
from typing import Any
from urllib.parse import unquote

from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from autograder.course.grading.reading import LARGEST_PICTURE
from autograder.course.grading.template import Cell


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
