"""The lines of a file that hold data, and the errors that point at one."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from minimr.support.errors import InputError

FORMS = """The accepted forms are:
    ranks       A 0.25 B,C
    adjacency   A B C D   or   A<TAB>B,C,D   or   A: B C
    edges       A B   or   A B 2.5   or a table with the header source,target,weight
    phoebus     A<TAB>value<TAB>weight<TAB>B<TAB>weight<TAB>C
    graphml, gml and pajek files"""

IF_DATA = "If the line is data, use --format edges, adjacency or ranks."

_MARKS = ("#", "%", "//")
_MARKED_NAME = re.compile(r"(?:#|%|//)\w[^\s,;|]*")
_MARKED_TARGET = re.compile(rf'[\s,;|]"?({_MARKED_NAME.pattern})')
_MARKED_NEXT = re.compile(rf"[\s,;|]+(?:[0-9.]+\s+)*{_MARKED_NAME.pattern}")
_HASHTAG_ROW = re.compile(r"(?P<tag>[#%](?![0-9]+\b)\w[^\s,;|:]+):?(?P<mark>[ \t,;|])")
_REMARK = re.compile(r'\s+#(\s[^"\t]*)?$')
_QUOTED_CELL = re.compile(r'(?<![^\t])"((?:[^"\t]|"")*)"(?![^\t])')
_FAILED_FORMULA = re.compile(r"#(?:N/A|DIV/0!|REF!|VALUE!|NAME\?|NUM!)")
_EMPTY_ROW = re.compile(r'(?:[\s,;|\x1a]|"")*')
_SEPARATORS = str.maketrans(',;|"', "    ")

# A line drawn under a heading or round a table: `-----  ---`, `+===+===+`, `|:-|-:|`.
is_rule = re.compile(r"(?=.*[-=_*~─-╿]{3}|\s*\|:?-)[-=_*~─-╿\s|+:,;]+").fullmatch


class Source(NamedTuple):
    """One file, decoded."""

    name: str
    text: str


class Line(NamedTuple):
    file: str
    number: int
    text: str

    def error(self, problem: str, advice: str = "") -> InputError:
        """An error that says where this line is and what is wrong, and then shows the line."""
        shown = self.text.strip().replace("\t", "<TAB>")
        shown = shown if len(shown) <= 120 else shown[:117] + "..."
        message = f"{self.file}, line {self.number}: {problem}.\n    {shown}\n{advice}"
        if named := re.search("--format ([a-z]+)", advice):
            message += f'\nIn Python, {named[0]} is format="{named[1]}".'
        return InputError(message.rstrip())

    def unknown(self, problem: str, otherwise: str = "") -> InputError:
        """The error for a line that is in none of the formats."""
        return self.error(problem, f"{FORMS}\n{otherwise}")

    def title(self) -> InputError:
        """The error for a first line that may or may not be data."""
        return self.error(
            "this looks like a title, or a header that does not say source and target",
            f"Put a # before a title, or name the columns source and target. {IF_DATA}",
        )

    def ambiguous(self, **readings: str) -> InputError:
        """The error for a line that has a different meaning in each of these formats."""
        choices = ", or ".join(f"--format {name} for {what}" for name, what in readings.items())
        return self.error(
            "this has two readings, and nothing in the file says which is meant", f"Use {choices}."
        )


def numbered(source: Source) -> Iterator[Line]:
    """The lines that are neither blank nor a spreadsheet's empty row."""
    # splitlines() would also break at form feeds and the like, which an editor does not count.
    texts = source.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, text in enumerate(texts, 1):
        text = text.removeprefix("\ufeff")  # files that were joined keep their byte-order marks
        if not _EMPTY_ROW.fullmatch(text):
            yield Line(source.name, number, text)


def data_lines(sources: list[Source]) -> list[Line]:
    """The files' lines, less comments. A line about a vertex such as `#python` is no comment."""
    lines = [line for source in sources for line in numbered(source)]
    names = {
        name
        for line in lines
        if "#" in line.text or "%" in line.text or "//" in line.text
        for name in _marked_names(line.text.strip())
    }
    data = [line for line in lines if not _is_comment(line, names)]
    if len(data) < len(lines):
        _check_comments(lines, data, names)
    return data


def _marked_names(text: str) -> list[str]:
    """The names in this line that would pass for a comment at the start of another."""
    if not text.startswith(_MARKS):
        return _MARKED_TARGET.findall(_REMARK.sub("", text))
    first = _MARKED_NAME.match(text)
    second = first and _MARKED_NEXT.match(text, first.end())
    return [first[0], *_MARKED_TARGET.findall(text)] if first and second else []


def _is_comment(line: Line, names: set[str]) -> bool:
    text = line.text.lstrip()
    if not text.startswith(_MARKS):
        return False
    if failed := _FAILED_FORMULA.match(text):
        raise line.error(f"{failed[0]} is a spreadsheet's error, and not a name")
    first = _MARKED_NAME.match(text)
    if not first or not any(name[0] == text[0] for name in names):
        return True
    if first[0] in names or first[0].removesuffix(":") in names:
        return False
    raise _comment_or_vertex(line)


def _check_comments(lines: list[Line], data: list[Line], names: set[str]) -> None:
    """Refuse a comment such as `#ai,ml` that would pass for data, unless `ai` is a vertex."""
    words: set[str] = set()
    above = ""
    for line in lines:
        text = line.text.strip()
        if not text.startswith(_MARKS):
            above = text
        elif (row := _HASHTAG_ROW.match(text)) and row["tag"] not in names:
            words = words or set(" ".join(x.text for x in data).translate(_SEPARATORS).split())
            first, *rest = text[1:].translate(_SEPARATORS).split()
            others = [word for word in rest if any(map(str.isalpha, word))]
            linked = others and words.issuperset(others)
            aligned = row["mark"] != " " and text.count(row["mark"]) == above.count(row["mark"])
            if (linked or aligned) and words.isdisjoint([first, first.removesuffix(":")]):
                raise _comment_or_vertex(line)


def _comment_or_vertex(line: Line) -> InputError:
    return line.error(
        "this could be a comment or a vertex",
        "Begin a comment with # and a space; put a name in double quotes.",
    )


def without_remarks(lines: list[Line]) -> list[Line]:
    """The lines, less any `# remark` that follows their data."""
    return [
        line._replace(text=_REMARK.sub("", line.text)) if "#" in line.text else line
        for line in lines
    ]


def without_quotes(lines: list[Line]) -> list[Line]:
    """The lines, less the quotes that a spreadsheet puts round whole tab-separated cells."""
    return [
        line._replace(text=_QUOTED_CELL.sub(lambda cell: cell[1].replace('""', '"'), line.text))
        if '"' in line.text
        else line
        for line in lines
    ]


def most(tests: Iterable[object]) -> bool:
    """Whether some of the tests hold, and no fewer than fail."""
    results = list(map(bool, tests))
    return 2 * sum(results) >= len(results) > 0
