"""Class lists: Canvas's gradebook export, Moodle's grading worksheet, and a plain table of ids."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.course.tables import read_table
from autograder.grading.files import composed
from minimr.runtime.errors import InputError
from minimr.runtime.files import decode

Row = dict[str, str]  # by heading, in lower case

_IDS = {"Canvas": ("id", r"(\d+)(?:[.,]0+)?"), "Moodle": ("identifier", r"(?i)participant ?(\d+)")}
_STUDENTS_FIELDS = ("first_name", "last_name", "email", "lms_user_id")
_MOODLE_NEEDS = ("Grade", "Maximum grade", "Last modified (grade)")
_IN_ENGLISH = "; if it was downloaded in another language, switch to English and try again."


@dataclass(frozen=True)
class Sheet:
    """`people` has the students' rows, by Canvas user or Moodle participant."""

    path: Path = field(compare=False)
    system: str  # "Canvas" or "Moodle"
    headings: list[str]
    rows: list[Row]
    people: dict[str, Row]

    def handing_in(self, number: str) -> list[Any]:
        """What Moodle says of a participant's upload: when it came, and whether that was late."""
        row = self.people.get(number, {})
        is_late = bool(re.search(r"\d \w+ late\b", row.get("status", "")))
        return [row.get("last modified (submission)", ""), is_late]

    def shows_work(self, number: str) -> bool:
        status = self.people.get(number, {}).get("status", "")
        return number in self.people and not status.startswith("No submission")

    def number(self, text: str, what: str) -> float:
        """A number that has a decimal point or a decimal comma, such as 1,000 or 1.000,50."""
        found = re.fullmatch(r"(\d[\d., \xa0]*?)(?:[.,](\d\d?|\d{4,}))?", text)
        if not found:
            raise InputError(f"{self.path} does not give {what} as a number; download it again.")
        return float(f"{re.sub(r'[^0-9]', '', found[1])}.{found[2] or 0}")


def name_in(row: Row) -> str:
    """A student's name, in whichever columns the sheet has it."""
    if "lastname" in row:
        return f"{row['lastname']}, {row.get('firstname', '')}"
    return row.get("student") or row.get("full name", "")


def read_plain_list(path: Path, encoding: str | None) -> dict[str, Row] | None:
    """Each student's fields in the gradebook, by id. None if the list is not of this plain kind."""
    table = read_table(path, encoding)
    for number, headings in enumerate(table[:5]):
        keys = [re.sub(r"[\s-]+", "_", heading.lower()) for heading in headings]
        if "id" in keys and not _system(path, {heading.lower() for heading in headings}):
            if not encoding:
                _require_unicode(path)
            students: dict[str, Row] = {}
            for row in (dict(zip(keys, cells, strict=False)) for cells in table[number + 1 :]):
                student = row.get("id", "")
                if student in students or not re.fullmatch(r"\w[\w.@+-]*", composed(student)):
                    what = "comes twice" if student in students else "cannot name a folder"
                    raise InputError(f"In {path}, the id {student!r} {what}{_IN_ENGLISH}")
                students[student] = {key: row[key] for key in _STUDENTS_FIELDS if row.get(key)}
            return students
    return None


def _require_unicode(path: Path) -> None:
    """A few names are too little text for a sure guess: "Peña" has the same bytes as "Peńa"."""
    text, guess = decode(path.read_bytes(), str(path))
    if not text.isascii() and not guess.lower().startswith("utf"):
        line = next(line for line in text.splitlines() if not line.isascii())
        raise InputError(
            f'{path} does not say which letters it has, so save it as "CSV UTF-8" or name its '
            f"encoding: with --encoding {guess}, one line reads {line!r}."
        )


def read_sheet(path: Path) -> Sheet:
    table = read_table(path)
    for number, headings in enumerate(table[:5]):  # somebody may have typed a title above
        keys = [heading.lower() for heading in headings]
        if system := _system(path, set(keys)):
            rows = [dict(zip(keys, row + [""] * len(keys), strict=False)) for row in table]
            rows = rows[number + 1 :]
            people = _people(path, system, rows)
            return Sheet(path, system, headings, rows, people)
    raise InputError(
        f"{path} is neither Canvas's gradebook export (with the columns Student and ID) nor "
        f"Moodle's grading worksheet (with Identifier), and has no column id{_IN_ENGLISH}"
    )


def _system(path: Path, headings: set[str]) -> str:
    if "id" in headings and {"student", "lastname"} & headings:
        return "Canvas"
    if "identifier" not in headings:
        return ""
    if "scale" in headings:  # which stands in place of the maximum
        headings = headings | {"maximum grade"}
    for needed in _MOODLE_NEEDS:
        if needed.lower() not in headings:
            raise InputError(f"{path} has no column {needed}; download the worksheet again.")
    return "Moodle"


def _people(path: Path, system: str, rows: list[Row]) -> dict[str, Row]:
    """A row whose id has no digit, such as Points Possible or a total, is nobody's."""
    column, pattern = _IDS[system]
    people: dict[str, Row] = {}
    for row in rows:
        if re.search(r"\d", row[column]) and name_in(row) != "Student, Test":
            found = re.fullmatch(pattern, row[column])
            if not found or found[1] in people:
                what = "comes twice" if found else f"is not one of {system}'s"
                raise InputError(f"In {path}, the id {row[column]!r} {what}; download it again.")
            people[found[1]] = row
    if not people:
        raise InputError(f"{path} has no student on it; download it again.")
    return people
