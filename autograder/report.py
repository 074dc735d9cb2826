"""The verdict on one question, as plain text and as a panel."""

import re
from dataclasses import dataclass, field
from html import escape
from textwrap import indent
from typing import Any

_MARKS = {True: ("✓", "holds"), False: ("✗", "fails"), None: ("–", "not tried yet")}
_BLUE, _ORANGE, _SHADE = "#2f7fd6", "#d97706", "rgba(128,128,128,.13)"


@dataclass(frozen=True)
class Explanation:
    """The first thing that is wrong. `facts` are (label, text) pairs, in reading order."""

    headline: str
    cause: str = ""
    advice: str = ""
    facts: list[tuple[str, str]] = field(default_factory=list)
    graph: dict[Any, Any] | None = None
    marked: list[Any] = field(default_factory=list)
    rule: str = ""


@dataclass(frozen=True)
class Report:
    """`score` is from 0 to 1. A property is True, False, or None if it was not tried.

    `lacking` names what this machine would not give to the code, such as a package.
    """

    title: str
    score: float
    properties: dict[str, bool | None] = field(default_factory=dict)
    explanation: Explanation | None = None
    lacking: str = ""

    @property
    def passed(self) -> bool:
        return self.explanation is None

    @property
    def cause(self) -> str:
        """The name of the likely mistake, or "" if none fits."""
        return self.explanation.cause if self.explanation else ""

    @property
    def heading(self) -> str:
        verdict = "all checks pass" if self.passed else f"{self.score:.0%} of the marks"
        return f"{self.title} – {verdict}"

    def __str__(self) -> str:
        lines = [self.heading]
        lines += [f"  {_MARKS[held][0]} {name}" for name, held in self.properties.items()]
        if told := self.explanation:
            lines += ["", told.headline]
            lines += [f"Likely cause: {told.advice}"] if told.advice else []
            lines += [f"{label}:\n{indent(text, '    ')}" for label, text in told.facts]
            lines += [f"The rule: {told.rule}"] if told.rule else []
        return "\n".join(lines)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        # Inline styles and an <img>: all that an untrusted notebook keeps.
        colour = _BLUE if self.passed else _ORANGE
        properties = "".join(
            f'<span title="{_MARKS[held][1]}" style="display:inline-block;margin:2px 14px 2px 0;'
            f'{"opacity:.8" if held else "font-weight:600"}">'
            f"{_MARKS[held][0]} {escape(name)}</span> "
            for name, held in self.properties.items()
            if held is not None
        )
        if untried := [name for name, held in self.properties.items() if held is None]:
            properties += (
                f'<div style="opacity:.65">Not tried yet: {escape("; ".join(untried))}</div>'
            )
        return (
            f'<div class="minimr-report mathjax_ignore tex2jax_ignore" style="border-left:5px '
            f"solid {colour};padding:6px 16px;margin:6px 0;max-width:920px;white-space:normal;"
            'font:14px/1.5 system-ui,sans-serif">'
            f'<div style="font-size:17px;font-weight:600">{_MARKS[self.passed][0]} '
            f"{escape(self.heading)}</div><div>{properties}</div>"
            f"{_panel(self.explanation) if self.explanation else ''}</div>"
        )


def _panel(told: Explanation) -> str:
    html = (
        f'<div style="font-size:15px;font-weight:600;margin-top:10px">{escape(told.headline)}</div>'
    )
    if told.advice:
        html += (
            '<div style="background:rgba(217,119,6,.15);border-radius:6px;padding:8px 12px;'
            f'margin:8px 0"><b>Likely cause.</b> {_prose(told.advice)}</div>'
        )
    facts = "".join(
        '<div style="display:flex;margin:4px 0">'
        f'<div style="flex:0 0 175px;opacity:.75;padding:3px 10px 0 0">{escape(label)}</div>'
        f'<div style="flex:1;min-width:0;background:{_SHADE};border-radius:4px;padding:3px 8px;'
        'font:13px/1.6 monospace;white-space:pre-wrap;overflow-wrap:anywhere">'
        f"{_hanging(text)}</div></div>"
        for label, text in told.facts
    )
    html += (
        '<div style="display:flex;flex-wrap:wrap;align-items:flex-start">'
        f'<div style="flex:1 1 440px;min-width:0">{facts}</div>{_picture(told)}</div>'
    )
    if told.rule:
        html += f'<div style="margin-top:6px"><b>The rule.</b> {_prose(told.rule)}</div>'
    return html


def _hanging(text: str) -> str:
    """The lines, each indented where it wraps."""
    style = "padding-left:2em;text-indent:-2em;min-height:1em"
    return "".join(f'<div style="{style}">{escape(line)}</div>' for line in text.split("\n"))


def _prose(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))


def _picture(told: Explanation) -> str:
    if not told.graph:
        return ""
    from minimr.views.picture import graph_svg
    from minimr.views.tables import image

    style = "max-width:320px;max-height:300px;margin:4px 0 4px 12px;border-radius:6px"
    svg = graph_svg(told.graph, highlight=told.marked)
    return image(svg, "The smallest graph that fails", style)
