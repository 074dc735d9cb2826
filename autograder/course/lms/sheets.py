"""Canvas's gradebook export and Moodle's grading worksheet, read as they were downloaded."""

import re
from dataclasses import dataclass
from pathlib import Path

from autograder.course.tables import read_table
from minimr.support.errors import InputError


@dataclass(frozen=True)
class Sheet:
    system: str  # "Canvas" or "Moodle"
    columns: list[str]
    rows: list[dict[str, str]]

    def people(self) -> dict[str, dict[str, str]]:
        """The rows that are students, by Canvas user or Moodle participant."""
        if self.system == "Moodle":
            return {re.sub(r"\D", "", row["Identifier"]): row for row in self.rows}
        students = [row for row in self.rows if row["ID"].isdigit()]
        return {row["ID"]: row for row in students if name_in(row) != "Student, Test"}


def name_in(row: dict[str, str]) -> str:
    """A student's name, in whichever columns the sheet has it."""
    if "LastName" in row:
        return f"{row['LastName']}, {row['FirstName']}"
    return row.get("Student") or row.get("Full name", "")


def read_sheet(path: Path) -> Sheet:
    rows = read_table(path)
    for number, columns in enumerate(rows[:5]):  # somebody may have typed a title above
        if system := _system(set(columns)):
            padded = [row + [""] * len(columns) for row in rows[number + 1 :]]
            return Sheet(system, columns, [dict(zip(columns, row, strict=False)) for row in padded])
    raise InputError(
        f"{path.name} is neither Canvas's gradebook export, with the columns Student and ID, nor "
        "Moodle's grading worksheet, with Identifier, Grade and Last modified (grade). If its "
        "columns are in another language, switch to English and download it again."
    )


def _system(columns: set[str]) -> str:
    if "ID" in columns and ("Student" in columns or {"LastName", "FirstName"} <= columns):
        return "Canvas"
    return "Moodle" if {"Identifier", "Grade", "Last modified (grade)"} <= columns else ""


def about_upload(row: dict[str, str]) -> str:
    """What a worksheet's row says of a submission. It changes when the student uploads again."""
    return f"{row.get('Status', '')} {row.get('Last modified (submission)', '')}".strip()


def marked_late(about: str) -> bool | None:
    """Whether that is like "Submitted for grading - 2 hours late". None if it knows no upload."""
    if not about or about.startswith("No submission"):
        return None
    return bool(re.search(r"\d \w+ late\b", about))
