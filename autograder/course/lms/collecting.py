"""`nbgrader zip_collect` for the downloads of Canvas and Moodle."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbgrader.utils import rmtree

from autograder.course.course import Course
from autograder.course.grading.files import SECRET, TIMESTAMP, Files, copy_files, digest
from autograder.course.lms.names import readings
from autograder.course.lms.people import People, stored_sheet
from autograder.course.lms.receipts import Receipt, keep_receipt, read_receipt, read_receipts
from autograder.course.lms.sheets import about_upload, marked_late, read_sheet
from autograder.course.lms.uploads import Upload, find_uploads, newest
from autograder.course.store import Store
from minimr.support.errors import InputError


def collect(course: Course) -> None:
    """Put each person's newest upload in `submitted/`. The course's `app` is `zip_collect`."""
    app = course.app
    extracted = Path(app._format_collect_path(app.extracted_directory))
    if app.strict:
        raise InputError("--strict would lose the notebooks that students renamed. Leave it out.")
    if not any(extracted.rglob("*")):
        archives = app._format_collect_path(app.archive_directory)
        raise InputError(f"There is nothing to collect. Put the download in {archives}.")
    with course.locked(), course.gradebook() as gradebook:
        _Collection(course, gradebook, extracted).collect()


class _Collection:
    def __init__(self, course: Course, gradebook: Any, extracted: Path) -> None:
        self.course, self.gradebook, self.extracted = course, gradebook, extracted
        self.assignment = course.coursedir.assignment_id
        self.store = Store(gradebook)
        receipts = read_receipts(self.store, self.assignment)
        self.rows_before = {student: receipt.row for student, receipt in receipts.items()}
        self.people = People(gradebook, self.store, course.handed_in("*"))

    def collect(self) -> None:
        sheets = self._take_in_sheets()
        uploads, strays = find_uploads(self.extracted, self.people.canvas_users())
        self._note_strays([name for name in strays if name not in sheets])
        latest = {}
        for (student, number), own in self._by_student(uploads).items():
            latest[student, number] = newest(own)
            self._warn_of_lost_notebooks(student, own)
        changed = [who for who, upload in latest.items() if self._place(*who, upload)]
        self.gradebook.db.commit()

        self.course.log.info("%d submissions, of which %d are new.", len(latest), len(changed))
        from_moodle = any(upload.label.system == "Moodle" for upload in uploads)
        if from_moodle and not stored_sheet(self.store, "Moodle", self.assignment):
            self.course.log.warning(
                "Only Moodle's grading worksheet says who each participant is, and who was late. "
                "Put it beside the download, and collect again with --force."
            )

    def _take_in_sheets(self) -> list[Path]:
        """Read the class lists that lie beside the downloads, the newest last."""
        tables = [p for p in self.extracted.glob("*.[cC][sS][vV]") if not readings(Path(p.name))]
        for path in sorted(tables, key=lambda path: path.stat().st_mtime_ns):
            self.people.take_in(read_sheet(path), self.assignment)
        return [Path(path.name) for path in tables]

    def _note_strays(self, names: list[Path]) -> None:
        causes = {}
        for name in names:
            broken = name.suffix.lower() == ".zip" and len(name.parts) == 1
            cause = (
                "this download cannot be opened" if broken else "its name does not say whose it is"
            )
            self.course.log.warning("Not collected: %s: %s", name, cause)
            causes[str(Path(*name.parts[:2]))] = cause
        self.store.put("unclaimed", self.assignment, value=causes or None)

    def _by_student(self, uploads: list[Upload]) -> dict[tuple[str, str], list[Upload]]:
        """The uploads by student and number. Anonymous work keeps its anonymous id."""
        anonymous = {u.label.attachment: u.label for u in uploads if u.label.anonymous}
        masked = {
            upload.label.number: anonymous[upload.label.attachment]
            for upload in uploads
            if upload.label.attachment in anonymous.keys() - {0} and not upload.label.anonymous
        }
        by_student: dict[tuple[str, str], list[Upload]] = {}
        for upload in uploads:
            label = masked.get(upload.label.number, upload.label)
            for student, number in self.people.owners(label, self.assignment).items():
                by_student.setdefault((student, number), []).append(upload)
                if label is not upload.label:
                    self.people.reveal(student, upload.label.number)
        return by_student

    def _place(self, student: str, number: str, upload: Upload) -> bool:
        """Make this upload the student's submission. Returns whether it was not that already."""
        # A file of the student's must not pass for the time at which the work came.
        files = {
            name: p for name, p in upload.files.items() if str(name) not in (TIMESTAMP, SECRET)
        }
        label, fingerprint = upload.label, digest(files)
        earlier = read_receipt(self.store, self.assignment, student)
        folder = self.course.folder("submitted", self.assignment, student)
        is_new = not (earlier and earlier.fingerprint == fingerprint and folder.exists())
        if is_new:
            if folder.exists() and not self.course.app.force:
                raise InputError(f"{folder} exists already. To replace it, add --force.")
            _replace(folder, files)

        names = list(dict.fromkeys(each.downloaded for each in upload.labels.values()))
        receipt = Receipt(label.system, number, label.late, names, fingerprint)
        if label.system == "Moodle":
            receipt = self._with_worksheet(receipt, student, earlier)
        keep_receipt(self.store, self.assignment, student, receipt)
        return is_new

    def _with_worksheet(self, receipt: Receipt, student: str, earlier: Receipt | None) -> Receipt:
        """The receipt, with what the worksheet says of this upload, if it is recent enough."""
        sheet = stored_sheet(self.store, "Moodle", self.assignment)
        about = about_upload(sheet.people().get(receipt.number, {}) if sheet else {})
        late = marked_late(about)
        if earlier and earlier.fingerprint == receipt.fingerprint:
            late = earlier.late
        elif student in self.rows_before and self.rows_before[student] == about:
            late = late or None  # the row is that of an earlier upload, which may have been on time
        return replace(receipt, late=late, row=about)

    def _warn_of_lost_notebooks(self, student: str, own: list[Upload]) -> None:
        def notebooks(upload: Upload) -> int:
            return sum(name.suffix == ".ipynb" for name in upload.files)

        fullest = max(own, key=notebooks)
        if notebooks(fullest) > notebooks(newest(own)):
            where = self.extracted / fullest.download
            self.course.log.warning(
                "%s's newest upload has fewer notebooks than one in %s", student, where
            )


def _replace(folder: Path, files: Files) -> None:
    draft = folder.with_name(f".{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    copy_files(files, draft)
    if folder.exists():
        rmtree(str(folder))
    draft.rename(folder)
