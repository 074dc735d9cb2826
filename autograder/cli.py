"""The `minimr-course` command. Run it in a course's folder, or in the folder above `course/`.

Each command imports what it needs when it is run, because nbgrader takes seconds to import.
"""

import csv
import tempfile
from datetime import timedelta
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

import click

from autograder.course.tables import write_table, write_whole
from minimr.cli import run_command
from minimr.runtime.errors import InputError

if TYPE_CHECKING:
    from autograder.course.course import Course
    from autograder.grading.model_answers import Review
    from autograder.lms.send import Batch


@click.group()
def commands() -> None:
    """What an instructor needs besides nbgrader's own commands."""


def _this_course() -> "Course":
    from autograder.course.course import Course, plain_errors
    from autograder.course.upgrade import upgraded

    click.get_current_context().with_resource(plain_errors())
    return upgraded(Course.find(Path.cwd()))


def main() -> None:
    run_command(commands)


@commands.command()
@click.argument("folder", metavar="DIR", type=Path)
def new(folder: Path) -> None:
    """Start a course with safe grading and one sample assignment."""
    from autograder.course.new import new_course

    new_course(folder)
    click.echo(f"Started a course in {folder}. Go there and try: minimr-course rehearse")


@commands.command()
@click.argument("assignment", required=False)
@click.option("--output", type=Path, metavar="DIR", help="A new folder; else a temporary one.")
def rehearse(assignment: str | None, output: Path | None) -> None:
    """Grade a made-up class on ASSIGNMENT (by default the first) in a scratch copy."""
    from autograder.course import rehearsal

    course = _this_course()
    names = course.assignments_in("source")
    assignment = assignment or next(iter(names), "")
    if assignment not in names:
        raise InputError(
            f"No assignment {assignment!r} here; there is {', '.join(names) or 'none'}."
        )
    folder = (output or Path(tempfile.mkdtemp(prefix="minimr-rehearsal-"))).resolve()
    rehearsal.rehearse(course, assignment, folder, lambda line: click.echo(line, err=True))
    with (folder / "grades.csv").open(encoding="utf-8", newline="") as file:
        rows = {row["student_id"]: row for row in csv.DictReader(file)}
    for student, row in rows.items():
        marks = f"{float(row['score']):5g} / {float(row['max_score']):g}"
        click.echo(f"{student:16} {marks}  {row['status']}")
    click.echo("\nWritten answers earn nothing until they are graded by hand.")
    for label, name in (
        ("Report", "report.html"),
        ("Feedback", "feedback"),
        ("Grades", "grades.csv"),
    ):
        click.echo(f"{label + ':':10}{folder / name}")
    reviews = rehearsal.review_questions(folder, assignment)
    for review in reviews:
        _show_review(review)
    if generous := [review.title for review in reviews if review.blank_score > 0]:
        raise InputError(
            f"An answer that does nothing earns marks in: {', '.join(generous)}. "
            "The ordinary inputs there need no work."
        )
    if unexplained := [review.title for review in reviews if review.slips]:
        raise InputError(
            f"Explaining a wrong answer failed in: {', '.join(unexplained)}. See above."
        )
    if float(rows["untouched"]["score"]) > 0:
        raise InputError("A notebook that nobody has touched earns marks. See its feedback.")


def _show_review(review: "Review") -> None:
    caught = review.faults - len(review.uncaught)
    click.echo(f"\n{review.title}: {caught} of {review.faults} faults in your answer lose marks.")
    for fault in review.uncaught:
        click.echo(f"  No input catches {fault}")
    for slip in sorted(review.slips):
        click.echo(indent(slip, "  "))


@commands.command()
def lessons() -> None:
    """Copy the lessons to lessons/. Students then get whatever is in that folder."""
    from autograder.publish.handout import start_lessons

    click.echo(f"Wrote {start_lessons(_this_course())}. Edit, delete and add what you like.")


@commands.command()
@click.argument("assignments", metavar="[ASSIGNMENT]...", nargs=-1)
@click.option("--output", type=Path, metavar="DIR", help="A new folder; else handout/.")
def handout(assignments: tuple[str, ...], output: Path | None) -> None:
    """Build what students get: the lessons, the released assignments, and the kit."""
    from autograder.publish.handout import build_handout

    course = _this_course()
    folder = output or course.root / "handout"
    names = build_handout(course, folder, assignments)
    click.echo(f"Wrote {folder}, with the lessons and {', '.join(names) or 'no assignment'}.")


@commands.command()
@click.argument("assignments", metavar="[ASSIGNMENT]...", nargs=-1)
@click.option("--output", type=Path, metavar="DIR", help="A new folder or a site; else site/.")
@click.option("--remove", multiple=True, metavar="ASSIGNMENT", help="Take this off the site.")
def site(assignments: tuple[str, ...], output: Path | None, remove: tuple[str, ...]) -> None:
    """Build the lessons and the released assignments as static files that run in a browser."""
    from autograder.publish.site import build_site

    course = _this_course()
    folder = output or course.root / "site"
    names = build_site(course, folder, assignments, remove)
    click.echo(f"Wrote {folder}, with the lessons and {', '.join(names) or 'no assignment'}.")


@commands.command()
@click.argument("assignment")
@click.option("--output", type=Path, metavar="FILE.zip", help="Else gradescope/ASSIGNMENT.zip.")
@click.option("--minutes", type=click.FloatRange(1), default=10, help="The timeout there; else 10.")
def gradescope(assignment: str, output: Path | None, minutes: float) -> None:
    """Write the zip that Gradescope takes as ASSIGNMENT's autograder. It holds the solutions."""
    from autograder.lms.gradescope import autograder_zip

    course = _this_course()
    if output and output.exists():
        raise InputError(f"{output} already exists; name a new file.")
    data = autograder_zip(course, assignment, minutes)
    path = output or course.root / "gradescope" / f"{assignment}.zip"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, data)
    click.echo(f"Wrote {path}. Upload it under Configure Autograder, and give it to no student.")


@commands.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--variants", type=click.IntRange(1, 1_000), default=4, show_default=True)
@click.option("--output", type=Path, metavar="DIR", help="A new folder; else sheets/.")
def sheets(names: tuple[str, ...], variants: int, output: Path | None) -> None:
    """Write exam sheets to trace by hand, such as word-count or pagerank, and their key."""
    from autograder.publish.sheets import write_sheets

    course = _this_course()
    folder = output or course.root / "sheets"
    write_sheets(course, names, variants, folder)
    click.echo(
        f"Wrote {folder / 'sheets.html'} and {folder / 'key.html'}. Print them from a browser."
    )


@commands.command()
@click.argument("assignments", metavar="[ASSIGNMENT]...", nargs=-1)
@click.option("--output", type=Path, metavar="FILE.html", help="By default, report.html.")
def report(assignments: tuple[str, ...], output: Path | None) -> None:
    """Write one page: scores by question, common mistakes, and what was repaired or failed."""
    from autograder.course.reports import report_page

    course = _this_course()
    page, path = report_page(course, assignments), output or course.root / "report.html"
    if path.exists() and b"<title>Class report</title>" not in path.read_bytes():
        raise InputError(f"{path} already exists and is not a report; name another file.")
    write_whole(path, page.encode(errors="replace"))
    click.echo(f"Wrote {path}.")


@commands.command()
@click.argument("assignment")
@click.argument("student")
@click.option(
    "--days", type=click.FloatRange(0, 3_650), help="After the due date; 0 takes it back."
)
@click.option("--hours", type=click.FloatRange(0, 87_600))
def extend(assignment: str, student: str, days: float | None, hours: float | None) -> None:
    """Give STUDENT more time for ASSIGNMENT, before or after they hand it in."""
    from autograder.course import lateness

    if days is None and hours is None:
        raise InputError("Say how much more time, with --days or --hours.")
    extra = timedelta(days=days or 0, hours=hours or 0)
    course = _this_course()
    with course.locked(), course.gradebook() as gradebook:
        lateness.extend(course, gradebook, assignment, student, extra)
        due = gradebook.find_assignment(assignment).duedate
    click.echo(f"{student} has until {due + extra} UTC." if due else f"{student} has {extra} more.")


@commands.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("assignment", required=False)
@click.option("--encoding", help="Of your own list, if it is not Unicode; for example cp1252.")
def roster(file: Path, assignment: str | None, encoding: str | None) -> None:
    """Add a class list: your own, Canvas's export, or Moodle's worksheet for ASSIGNMENT."""
    from autograder.course.class_lists import read_plain_list, read_sheet
    from autograder.course.course import Store
    from autograder.course.downloads import ROSTERS, replace_list
    from autograder.course.people import People
    from autograder.lms import collect as collecting

    course = _this_course()
    if students := read_plain_list(file, encoding):
        with course.locked(), course.gradebook() as gradebook:
            store = Store(gradebook)
            for student, fields in students.items():
                store.put("listed", student, value=True)
                gradebook.update_or_create_student(student, **fields)
        return click.echo(f"Added {len(students)} students to the gradebook.")
    sheet, names = read_sheet(file), course.assignments_in("source")
    if (assignment or sheet.system == "Moodle") and assignment not in names:
        raise InputError(f"After {file}, name the assignment that it is for: {', '.join(names)}.")
    with course.locked(), course.gradebook() as gradebook:
        before = People(course, gradebook)
        has_download = sheet.system == "Moodle" and before.downloads.files(assignment or "")
        if not has_download:
            replace_list(before.downloads, sheet, assignment or ROSTERS, click.echo)
            People(course, gradebook)  # which enrols them
    if assignment and has_download:  # a worksheet says whose the work is, and whether it is late
        collecting.collect(course, assignment, click.echo, sheet=sheet)
    click.echo(f"Read {len(sheet.people)} students from {sheet.system}.")


@commands.command()
@click.argument("assignment")
@click.argument("download", type=click.Path(exists=True, path_type=Path))
@click.argument(
    "class_list", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
def collect(assignment: str, download: Path, class_list: Path | None) -> None:
    """Collect Canvas's or Moodle's DOWNLOAD. It and the CLASS_LIST replace the earlier ones."""
    from autograder.course.class_lists import read_sheet
    from autograder.lms import collect as collecting

    course = _this_course()
    if assignment not in (names := course.assignments_in("source")):
        raise InputError(f"No assignment {assignment!r} here; there is {', '.join(names)}.")
    sheet = read_sheet(class_list) if class_list else None
    collecting.collect(course, assignment, click.echo, download, sheet)


@commands.command()
@click.argument("assignment")
@click.argument("markers", metavar="MARKER...", nargs=-1, required=True)
def share(assignment: str, markers: tuple[str, ...]) -> None:
    """Write each MARKER a file in marking/, with their part of what is unmarked."""
    from autograder.marking import files

    for line in files.share(_this_course(), assignment, markers):
        click.echo(line)


@commands.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=Path)
def take(paths: tuple[Path, ...]) -> None:
    """Take in the files that markers sent back."""
    from autograder.marking import files

    click.echo("\n".join(files.take(_this_course(), paths)))


_UNFINISHED_TOO = click.option(
    "--all", "unfinished_too", is_flag=True, help="Also what has failed, or is not fully marked."
)


@commands.command()
@click.argument("assignment")
@click.option("--column", metavar="NAME", help="The assignment's name in Canvas, if it differs.")
@_UNFINISHED_TOO
def marks(assignment: str, column: str | None, unfinished_too: bool) -> None:
    """Write the final marks, in returned/, as the file that Canvas or Moodle imports."""
    from autograder.lms.send import gather, marks_table

    course = _this_course()
    with course.locked(), course.gradebook() as gradebook:
        path = _cleared(course, f"{assignment}-marks.csv")
        batch = gather(course, gradebook, assignment, unfinished_too)
        table = marks_table(batch, column)
        _announce(batch)
        write_table(path, table)
    click.echo(f"Wrote {len(batch.results)} marks for {batch.system} to {path}.")
    if batch.sheet:
        click.echo(f"The class list was {batch.sheet.path}.")
    if batch.system == "Moodle":
        click.echo(
            "Moodle reads its headings in your language, so upload it with Moodle in English."
        )


@commands.command()
@click.argument("assignment")
@_UNFINISHED_TOO
def feedback(assignment: str, unfinished_too: bool) -> None:
    """Write the feedback, in returned/, as the zip that Canvas or Moodle takes back."""
    from autograder.course.feedback import Feedback
    from autograder.lms.send import feedback_zip, gather

    course = _this_course()
    with course.locked(), course.gradebook() as gradebook:
        path = _cleared(course, f"{assignment}-feedback.zip")
        batch = gather(course, gradebook, assignment, unfinished_too)
        Feedback(batch.judged, {result.student.id for result in batch.results.values()}).refresh()
        data = feedback_zip(batch)
        _announce(batch)
        write_whole(path, data)
    click.echo(f"Wrote the feedback of {len(batch.results)} students for {batch.system} to {path}.")
    if batch.system == "Moodle":
        click.echo("Upload the marks before this, or Moodle will take them for out of date.")


def _cleared(course: "Course", name: str) -> Path:
    """Where a file for Canvas or Moodle goes. An earlier one would pass for today's."""
    path = course.root / "returned" / Path(name).name
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    return path


def _announce(batch: "Batch") -> None:
    """Say what is left out of a batch."""
    for remark in batch.remarks:
        click.echo(remark, err=True)
    if not batch.results:
        raise InputError("There is nothing to send yet.")
