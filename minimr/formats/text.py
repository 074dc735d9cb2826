"""What every reader of plain text needs: lines, numbers, cells, and errors that point at a line."""

import csv
import re
from collections.abc import Container, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from minimr.runtime.errors import InputError

# The lines of a file that hold data, and the errors that point at one.

FORMS = """The accepted forms are:
    ranks       A 0.25 B,C
    adjacency   A B C D   or   A<TAB>B,C,D   or   A: B C
    edges       A B   or   A B 2.5   or a table with the header source,target,weight
    phoebus     A<TAB>value<TAB>weight<TAB>B<TAB>weight<TAB>C
    graphml, gml, gexf and pajek files"""
IF_EDGES = "If the lines are edges as they stand, use --format edges."
IF_LISTS = "If every line is a vertex and its neighbours, use --format adjacency."
NO_LISTS = (
    "An adjacency list cannot hold weights, ranks or counts. Give each edge a line of its own, "
    "as in A B 2.5, and put a # before any other line."
)
IF_DATA = "If the line is data, use --format edges or --format adjacency."

_MARKS = ("#", "%", "//")
_WORD = re.compile(r'[^\s,;|"]+')
_REMARK = re.compile(r'\s+#(\s[^"\t]*)?$')
_RULE = re.compile(r"(?=.*[-=_]{3}|\s*\|:?-)[-=_\s|+:,;]+")  # such as +---+---+ or |:-|-:|


class Source(NamedTuple):
    """One file, decoded."""

    name: str
    text: str


class Misfit(InputError):
    """A refusal that points at a line."""

    line: "Line"
    problem: str
    advice: str


class Line(NamedTuple):
    file: str
    number: int
    text: str
    typed: str = ""  # how the file has it, if `text` was rewritten
    in_question: bool = False  # whether a refusal will show how it is read

    def error(self, problem: str, advice: str = "") -> Misfit:
        """An error that says where this line is and what is wrong, and then shows the line."""
        shown = (self.typed or self.text).strip().replace("\t", "<TAB>")
        shown = shown if len(shown) <= 120 else shown[:117] + "..."
        message = f"{self.file}, line {self.number}: {problem}.\n    {shown}\n{advice}"
        if named := re.search("--format ([a-z]+)", advice):
            message += f'\nIn Python, {named[0]} is format="{named[1]}".'
        misfit = Misfit(message.rstrip())
        misfit.line, misfit.problem, misfit.advice = self, problem, advice
        return misfit

    def unknown(self, problem: str, otherwise: str = "") -> Misfit:
        """The error for a line that is in none of the formats."""
        return self.error(problem, f"{FORMS}\n{otherwise}")

    def ambiguous(self, **readings: str) -> Misfit:
        """The error for a line that has a different meaning in each of these formats."""
        choices = ", or ".join(f"--format {name} for {what}" for name, what in readings.items())
        return self.error(
            "this has two readings, and nothing in the file says which is meant", f"Use {choices}."
        )


def words(text: str) -> list[str]:
    """The text, cut at every separator that any format uses."""
    return _WORD.findall(text)


def numbered(source: Source) -> Iterator[Line]:
    """The lines that are neither blank, nor a spreadsheet's empty row, nor a rule."""
    # splitlines() would also break at form feeds and the like, which an editor does not count.
    texts = source.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, text in enumerate(texts, 1):
        text = text.removeprefix("\ufeff")  # files that were joined keep their byte-order marks
        if text[:1].isalnum() or (words(text.strip("\x1a")) and not _RULE.fullmatch(text)):
            yield Line(source.name, number, text)


def is_underlined(line: Line, whole_text: str) -> bool:
    """Whether a rule such as `---- ---` comes next, as it does below a header."""
    below = re.split(r"\r\n?|\n", whole_text, maxsplit=line.number + 1)[line.number :]
    return bool(below and _RULE.fullmatch(below[0]))


def data_lines(sources: list[Source]) -> list[Line]:
    """The files' lines, less comments. A line about a vertex such as `#python` is no comment."""
    lines = [line for source in sources for line in numbered(source)]
    marked = [line for line in lines if line.text.lstrip().startswith(_MARKS)]
    if not marked:
        return lines
    doubtful = [line for line in marked if re.match(r"\s*(#|%|//)\w", line.text)]
    comments = set(marked) - set(doubtful)
    if doubtful:
        unmarked = set(lines) - set(marked)
        names = {name for line in unmarked for name in words(line.text)}
        tags = {name for line in doubtful for name in words(line.text)[1:] if name[0] in "#%"}
        top = min((line.number for line in unmarked), default=0)
        comments.update(
            each for each in doubtful if _is_comment(each, names | tags, each.number < top)
        )
    return [line for line in lines if line not in comments]


def _is_comment(line: Line, names: set[str], is_on_top: bool) -> bool:
    """A line such as `#ai,ml` is data if `#ai` is linked to, or links to another such name."""
    first, *others = words(line.text)
    if first.removesuffix(":") in names or any(name[0] == first[0] for name in others):
        return False
    is_switched_off = first.lstrip("#%/").removesuffix(":") in names or first[1:].isdigit()
    is_linked = any(name in names and not name.isdigit() for name in others)
    is_a_row = not is_on_top and re.match(r"\s*[^\s,;]+[,;\t]\S", line.text)
    if (is_linked or is_a_row) and not is_switched_off:
        raise line.error(
            "this could be a comment or a vertex",
            "Begin a comment with # and a space; put a name in double quotes.",
        )
    return True


def without_remarks(lines: list[Line]) -> list[Line]:
    """The lines, less any `# remark` that follows their data."""
    return [
        line._replace(text=_REMARK.sub("", line.text)) if "#" in line.text else line
        for line in lines
    ]


def most(tests: Iterable[object]) -> bool:
    """Whether some of the tests hold, and no fewer than fail."""
    results = list(map(bool, tests))
    return 2 * sum(results) >= len(results) > 0


# Which words are numbers. Python's `float` is too generous: it takes `1_000` and `Nan`.

NUMBER = r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|inf|Inf|INF|Infinity)"

is_number = re.compile(NUMBER).fullmatch
is_whole = re.compile(r"[0-9]{1,300}").fullmatch
_is_integer = re.compile(r"[+-]?[0-9]{1,300}").fullmatch
is_fraction = re.compile(r"[0-9]{1,15}/[1-9][0-9]{0,15}").fullmatch


def is_decimal(word: str) -> bool:
    """Whether `word` is a number with a point or an exponent, as names seldom are."""
    return not word.isdigit() and bool(is_number(word)) and not _is_integer(word)


def is_fractional(word: str) -> bool:
    """Whether `word` is a decimal or a fraction, as a rank is."""
    return is_decimal(word) or ("/" in word and bool(is_fraction(word)))


def number(word: str) -> float:
    """The number that `word` spells, as an int if it is written as one."""
    return int(word) if _is_integer(word) else float(word)


def weight(word: str, line: Line) -> float:
    """The weight that `word` spells. Anything else, `nan` included, is refused."""
    if not is_number(word):
        raise line.error(not_a_weight(word))
    return number(word)


def not_a_weight(word: str) -> str:
    return f"the weight {word!r} is not a number such as 3 or 2.5"


def has_floats(rows: list[list[str]], column: int = 1) -> bool:
    """Whether that column is `1.0`, `2.0` beside `1`, `2`, as pandas writes one that had a gap."""
    return all(
        row[column].endswith(".0") and is_whole(row[column][:-2]) and is_whole(row[1 - column])
        for row in rows
    )


def with_points(words: list[str]) -> list[str]:
    """A spreadsheet's column of numbers as Python writes them, where the column shows how.

    >>> with_points(["2,5", "1.250,5"]), with_points(["2.5", "1,250"]), with_points(["2", "1,250"])
    (['2.5', '1250.5'], ['2.5', '1250'], ['2', '1,250'])
    """
    if not any("," in word for word in words):
        return words
    # The decimal mark is the one with which every number in the column makes sense.
    readings = [
        [re.sub(thousands, "", word).replace(point, ".") for word in words]
        for point, thousands in ((".", r"[,\s]"), (",", r"[.\s]"))
        if all(not word or _local_number(point, thousands).fullmatch(word) for word in words)
    ]
    return readings[0] if len(readings) == 1 else words


@cache
def _local_number(point: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+)"
    return re.compile(rf"[+-]?{whole}(?:[{point}][0-9]+)?(?:[eE][+-]?[0-9]+)?")


# Cutting lines into cells.

Row = list[str]

SPACES = " "  # stands for any run of white space
SEPARATORS = ("\t", ";", ",", "|")  # the strongest first

_QUOTED_OR_WORD = re.compile(r'"((?:[^"]|"")+)"(?!\S)|(\S+)')
_PIECES = re.compile(r"[\s,;|:：']+")


def cut(text: str, separator: str) -> Row:
    """The cells of one line, less any empty ones at its end."""
    if separator == SPACES and '"' in text:
        found = _QUOTED_OR_WORD.findall(text)
        return [word or quoted.replace('""', '"') for quoted, word in found]
    if separator == SPACES:
        return text.split()
    if '"' in text:
        return _trimmed(next(csv.reader([text], delimiter=separator, skipinitialspace=True)))
    return _trimmed(text.split(separator))


def records(lines: list[Line], separator: str) -> Iterator[tuple[Line, Row]]:
    """Each row of a table, with its first line. A quoted cell may go on over several."""
    texts = (line.text.rstrip(" ") + "\n" for line in lines)
    reader, start = csv.reader(texts, delimiter=separator, skipinitialspace=True), 0
    try:
        for row in reader:
            if (
                any("\n" in cell for cell in row[-1:])
                and lines[reader.line_num - 1].text.count('"') % 2 == 0
            ):
                raise csv.Error
            yield lines[start], _trimmed(row)
            start = reader.line_num
    except csv.Error:
        raise lines[start].error("a double quote opens a cell, but none ends it") from None


def _trimmed(cells: Row) -> Row:
    row = [cell.strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def is_several(name: str, sources: Container[str]) -> bool:
    """Whether a target such as `b,c` or `2|0.5` is several things, with some mark between."""
    if name in sources or name.isalnum():
        return False
    pieces = [piece for piece in _PIECES.split(name) if piece]
    if pieces == [name]:
        return False
    return any(piece in sources for piece in pieces) or all(map(is_number, pieces))


def first_repeat(rows: list[Row]) -> int | None:
    """The first row that begins as an earlier, different one does."""
    seen: dict[str, Row] = {}
    for number, row in enumerate(rows):
        if seen.setdefault(row[0], row) != row:
            return number
    return None
