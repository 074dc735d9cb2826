"""`nbgrader zip_collect`: from Canvas's and Moodle's downloads to each person's newest upload."""

import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbgrader.utils import rmtree

from autograder.course.course import Course
from autograder.course.downloads import Receipt, free_name, readings, tables_in
from autograder.course.people import People
from autograder.grading.files import Files, copy_files, digest, students_files, without_stamps
from autograder.lms.uploads import (
    Upload,
    find_uploads,
    known_since,
    newest,
    require_unmixed,
    without_copies,
)
from minimr.runtime.errors import InputError

_NO_UPLOAD = "filed-by-hand"  # stands for a fingerprint, where no download had any work


def collect(course: Course) -> None:
    """Put each person's newest upload in `submitted/`. The course's `app` is `zip_collect`."""
    assignment = course.coursedir.assignment_id
    if course.app.strict:
        raise InputError("--strict would lose the notebooks that students renamed. Leave it out.")
    with course.locked(), course.gradebook() as gradebook:
        _Collection(course, gradebook, assignment).collect()
        gradebook.db.commit()


class _Collection:
    def __init__(self, course: Course, gradebook: Any, assignment: str) -> None:
        self.course, self.gradebook, self.assignment = course, gradebook, assignment
        self.archives = course.downloads(assignment)
        self.extracted = course.downloads(assignment, "extracted")
        self.people = People(course, gradebook)
        self.downloads = self.people.downloads
        self.receipts = self.downloads.receipts(assignment)
        self.unclaimed: dict[str, str] = {}
        self.numbers: dict[str, str] = {}  # each student's, in Canvas or Moodle

    def collect(self) -> None:
        if not (self.archives.is_dir() and (self.receipts or any(self.archives.iterdir()))):
            raise InputError(f"There is nothing to collect. Put the download in {self.archives}.")
        self.downloads.require_readable(self.assignment)
        uploads, strays = find_uploads(self.archives, self.extracted, self.people.canvas_users)
        require_unmixed(uploads, self.archives)
        for name in sorted(set(strays) - {Path(path.name) for path in tables_in(self.extracted)}):
            self._leave(str(Path(*name.parts[:2])), "its name does not say whose it is")
        by_student = self._by_student(uploads)
        latest = {who: newest(own, self.archives) for who, own in by_student.items()}
        receipts = {
            who: _receipt(self.numbers[who], latest[who], by_student[who]) for who in latest
        }
        changed = {student for student in receipts if self._is_new(student, receipts[student])}
        for folder in map(self._folder, sorted(changed)):
            if folder.exists() and not self.course.app.force:
                raise InputError(f"{folder} exists already. To replace it, add --force.")

        # Nothing is refused from here on. If this is interrupted, no mark is final.
        self.downloads.note_collecting(self.assignment)
        self.gradebook.db.commit()
        for student, upload in latest.items():
            self._warn_of_fewer_notebooks(student, upload, by_student[student])
            if student in changed:
                self._swap(student, receipts[student], without_stamps(upload.files))
            else:
                self.downloads.keep_receipt(self.assignment, student, receipts[student])
        for student, receipt in sorted(self.receipts.items()):
            if receipt.files and student not in receipts:  # no download has their work any more
                self._swap(student, replace(receipt, late=False, files=[], fingerprint=""), {})
        self.people.store.put("unclaimed", self.assignment, value=self.unclaimed or None)
        self.downloads.note_collected(self.assignment)

        self.course.log.info("%d submissions, of which %d are new.", len(latest), len(changed))
        from_moodle = any(upload.label.system == "Moodle" for upload in uploads)
        if from_moodle and not self.downloads.worksheets.get(self.assignment):
            self.course.log.warning(
                "Only Moodle's grading worksheet says who each participant is, and who was late. "
                "Put it beside the download, and collect again with --force."
            )

    def _leave(self, name: str, why: str) -> None:
        self.course.log.warning("Not collected: %s: %s", name, why)
        self.unclaimed[name] = why

    def _by_student(self, uploads: list[Upload]) -> dict[str, list[Upload]]:
        anonymous = self._reveal(uploads)
        is_group_work = bool(self.downloads.groups(self.assignment))
        numbers_by_name = defaultdict(set)
        for upload in uploads:
            numbers_by_name[upload.label.name].add(upload.label.number)

        by_student: dict[str, list[Upload]] = {}
        for upload in uploads:
            label = upload.label
            if student := anonymous.get(label.number):
                owners = {student: student.removeprefix("anon_")}
            else:
                owners = self.people.owners(label, self.assignment)
            if is_group_work and (not owners or len(numbers_by_name[label.name]) > 1):
                self._leave(label.downloaded, "the worksheet does not have just one such group")
                continue
            for owner, number in owners.items():
                own = by_student.setdefault(owner, [])
                own.append(upload)
                if self.numbers.setdefault(owner, number) != number:
                    raise InputError(
                        f"{owner} has one number in {self.archives / own[0].download} and another "
                        f"in {self.archives / upload.download}, so remove the download that is "
                        f"not for {self.assignment}."
                    )
        return {owner: without_copies(own) for owner, own in by_student.items()}

    def _reveal(self, uploads: list[Upload]) -> dict[str, str]:
        """The anonymous ids, by the user who has turned out to own each.

        An upload keeps its attachment's number when Canvas stops hiding whose it is.
        """
        labels = [upload.label for upload in uploads]
        earlier = [name for receipt in self.receipts.values() for name in receipt.files]
        labels += [label for name in earlier for label in readings(Path(name))]
        users = {each.attachment: each.number for each in labels if not each.anonymous}
        ids = {who for who in self.receipts if who.startswith("anon_")}
        for label in (each for each in labels if each.anonymous):
            (who,) = self.people.owners(label, self.assignment)
            ids.add(who)
            if label.attachment and label.attachment in users:
                self.people.students[who].lms_user_id = users[label.attachment]
        return {self.people.students[who].lms_user_id: who for who in ids}

    def _folder(self, student: str) -> Path:
        return self.course.folder("submitted", self.assignment, student)

    def _is_new(self, student: str, receipt: Receipt) -> bool:
        earlier = self.receipts.get(student)
        is_same = earlier and earlier.fingerprint == receipt.fingerprint
        return not (is_same and self._folder(student).exists())

    def _warn_of_fewer_notebooks(self, student: str, upload: Upload, own: list[Upload]) -> None:
        fullest = max(own, key=_notebooks)
        if _notebooks(fullest) > _notebooks(upload):
            said = "%s's newest upload has fewer notebooks than one in %s"
            self.course.log.warning(said, student, self.extracted / fullest.download)

    def _swap(self, student: str, receipt: Receipt, files: Files) -> None:
        """Put another upload, or none, in the student's folder, and save its receipt at once.

        What is in no download is set aside, and returns whenever the upload that it went with does.
        """
        folder = self._folder(student)
        aside = self.extracted.with_name("set-aside") / student
        before = self.receipts[student].fingerprint if student in self.receipts else ""
        is_as_downloaded = digest(students_files(folder, ()).files) == before
        if folder.exists() and not (files and is_as_downloaded):
            place = shutil.move(folder, free_name(aside / (before or _NO_UPLOAD)))
            self.course.log.warning("%s's folder is set aside, as %s", student, place)
        if (kept := aside / (receipt.fingerprint or _NO_UPLOAD)).exists():
            if folder.exists():
                rmtree(str(folder))
            shutil.move(kept, folder)
            self.course.log.warning("%s's folder is back from %s", student, kept)
        elif files:
            _replace(folder, files)
        self.downloads.keep_receipt(self.assignment, student, receipt)
        self.gradebook.db.commit()


def _receipt(number: str, upload: Upload, own: list[Upload]) -> Receipt:
    fingerprint = digest(without_stamps(upload.files))  # a student must not say when it came
    names = list(dict.fromkeys(each.downloaded for each in upload.labels.values()))
    label, since = upload.label, known_since(upload, own)
    return Receipt(label.system, number, label.late, names, fingerprint, since, upload.until)


def _notebooks(upload: Upload) -> int:
    return sum(name.suffix == ".ipynb" for name in upload.files)


def _replace(folder: Path, files: Files) -> None:
    draft = folder.with_name(f".{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    copy_files(files, draft)
    if folder.exists():
        rmtree(str(folder))
    draft.rename(folder)
