"""Collecting an assignment's one download from Canvas or Moodle into `submitted/`."""

import math
import tempfile
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import Any

from autograder.course.class_lists import Sheet
from autograder.course.course import Course
from autograder.course.downloads import (
    Label,
    Receipt,
    put_aside,
    put_work_aside,
    readings,
    replace_list,
)
from autograder.course.people import People
from autograder.grading.files import (
    LITTER,
    Files,
    copy_files,
    digest,
    instructors_files,
    read_timestamp,
    without_stamps,
)
from autograder.lms.unzipping import unpack
from minimr.runtime.errors import InputError


@dataclass
class Upload:
    """One person's or one group's files."""

    labels: list[Label] = field(default_factory=list)
    files: Files = field(default_factory=dict)


def collect(
    course: Course,
    assignment: str,
    say: Callable[[str], None],
    download: Path | None = None,
    sheet: Sheet | None = None,
    force: bool = True,
) -> None:
    """Collect the download. One that is named, and a class list, replace the earlier ones."""
    with course.locked(), course.gradebook() as gradebook, tempfile.TemporaryDirectory() as scratch:
        before, archive = People(course, gradebook), course.downloads(assignment)
        files = _named(download) if download else before.downloads.files(assignment)
        if not (files or download or before.downloads.receipts(assignment)):
            raise InputError(f"There is nothing to collect. Put the download in {archive}.")
        unpack(files, Path(scratch, "unpacked"), course.log.warning)
        uploads, strays = _find_uploads(Path(scratch, "unpacked"), before.canvas_users)
        _require_one_download(uploads, assignment, download, sheet)
        if not sheet:
            before.downloads.require_readable(assignment)
        if download:
            copy_files(files, new := Path(scratch, "new"))  # since it may be one of the old ones
            old = {archive / name.parts[0] for name in before.downloads.files(assignment)}
            put_aside(course, assignment, sorted(old), say)
            copy_files(instructors_files(new, ()), archive)
        if sheet:
            replace_list(before.downloads, sheet, assignment, say)
        _Collection(course, gradebook, assignment, say).collect(uploads, strays, force)


def _named(download: Path) -> Files:
    if download.is_file():
        return {Path(download.name).with_suffix(".zip"): download}
    name = Path(download.resolve().name)
    return {name / file: path for file, path in instructors_files(download, LITTER).items()}


def _find_uploads(folder: Path, canvas_users: Collection[str]) -> tuple[list[Upload], list[Path]]:
    """The uploads, and the names of the files that are in none."""
    files = instructors_files(folder, LITTER)
    possible = {name: readings(name) for name in files}
    certain = [labels[0].attachment for labels in possible.values() if len(labels) == 1]
    usual = median([number for number in certain if number] or [0])

    def likelihood(label: Label) -> tuple[bool, float]:
        """A reading is likely if its user is known, and its attachment is like the others."""
        if usual and label.attachment:
            return label.number in canvas_users, -abs(math.log(label.attachment / usual))
        return label.number in canvas_users, min(len(label.number), 3)  # the 1 in team_1 is short

    uploads: dict[tuple[object, ...], Upload] = {}
    for name in filter(possible.get, files):
        label = max(possible[name], key=likelihood)
        owner = label.download, label.anonymous, label.number or label.name
        upload = uploads.setdefault(owner, Upload())
        upload.labels.append(label)
        is_taken = label.file in upload.files
        upload.files[Path(name.name) if is_taken else label.file] = files[name]
    return list(uploads.values()), [name for name in files if not possible[name]]


def _require_one_download(
    uploads: list[Upload], assignment: str, download: Path | None, sheet: Sheet | None
) -> None:
    labels = [upload.labels[0] for upload in uploads]
    if len(found := sorted({str(label.download) for label in labels})) > 1:
        raise InputError(
            f"{assignment} takes one download, and there are several ({', '.join(found)}), so name "
            f"the one that counts: minimr-course collect {assignment} DOWNLOAD"
        )
    if download and not uploads:
        raise InputError(f"{download} has no file that is named as Canvas or Moodle names them.")
    if sheet and labels and sheet.system != labels[0].system:
        raise InputError(f"{sheet.path} is from {sheet.system}, and the work is not.")


class _Collection:
    def __init__(
        self, course: Course, gradebook: Any, assignment: str, say: Callable[[str], None]
    ) -> None:
        self.course, self.gradebook, self.assignment, self.say = course, gradebook, assignment, say
        self.people = People(course, gradebook)
        self.downloads, self.store = self.people.downloads, self.people.store
        self.known = self.downloads.receipts(assignment)  # with those whose work has gone
        self.earlier = {who: receipt for who, receipt in self.known.items() if receipt.files}
        self.sheet = self.downloads.worksheet(assignment)
        self.state = self.downloads.state(assignment)
        self.unclaimed: dict[str, str] = {}

    def collect(self, uploads: list[Upload], strays: list[Path], force: bool) -> None:
        for name in strays:
            self.unclaimed[str(Path(*name.parts[:2]))] = "its name does not say whose it is"
        work = self._by_student(uploads)
        receipts = {who: self._receipt(who, *own) for who, own in work.items()}
        gone = {who: replace(old, files=[]) for who, old in self.earlier.items() if who not in work}
        new = [who for who in sorted(work) if not self._is_there(who, receipts[who])]
        replaced = [who for who in new if self._folder(who).exists()]
        if replaced and not force:
            raise InputError(f"{self._folder(replaced[0])} exists already, so add --force.")

        self.store.put("collected", self.assignment, value=["only in part"])
        for who in new:  # in case this is interrupted
            self._keep(who, replace(receipts[who], fingerprint=""))
        self.gradebook.db.commit()
        is_as_it_came = {who: self._is_as_it_came(who) for who in [*replaced, *gone]}
        put_work_aside(self.course, self.assignment, is_as_it_came, self.say)
        for who in new:
            copy_files(without_stamps(work[who][1].files), self._folder(who))
        for who, receipt in (receipts | gone).items():
            self._keep(who, receipt)
        self._note_the_timestamps(receipts)
        dues = [each.duedate for each in self.gradebook.assignments if each.name == self.assignment]
        if any(dues) and not self.store.get("due", self.assignment):
            self.store.put("due", self.assignment, value=str(dues[0]))
        self.store.put("unclaimed", self.assignment, value=self.unclaimed or None)
        self.store.put("collected", self.assignment, value=self.state)
        self.gradebook.db.commit()

        self.say(f"{len(work)} submissions, of which {len(new) - len(replaced)} are new.")
        for what, students in (("has changed", replaced), ("is gone", gone)):
            if students:
                self.say(f"These students' work {what}: {', '.join(sorted(students))}.")
        for file, why in self.unclaimed.items():
            self.course.log.warning("Not collected: %s: %s", file, why)
        if not self.sheet and any(receipt.system == "Moodle" for receipt in receipts.values()):
            self.say("Add Moodle's grading worksheet, which says who is who, and who was late.")

    def _by_student(self, uploads: list[Upload]) -> dict[str, tuple[str, Upload]]:
        """Each student's number in Canvas or Moodle, and their upload."""
        anonymous, names = self._reveal(uploads), [upload.labels[0].name for upload in uploads]
        is_group_work = bool(self.downloads.groups(self.assignment))
        work: dict[str, tuple[str, Upload]] = {}
        for upload in uploads:
            label = upload.labels[0]
            if student := anonymous.get(label.number):
                owners = {student: student.removeprefix("anon_")}
            else:
                owners = self.people.owners(label, self.assignment)
            has_a_namesake = is_group_work and names.count(label.name) > 1
            if not owners or owners.keys() & work or has_a_namesake:
                self.unclaimed[label.downloaded] = "the class list does not say whose it is"
            else:
                work |= {owner: (number, upload) for owner, number in owners.items()}
        return work

    def _reveal(self, uploads: list[Upload]) -> dict[str, str]:
        """The anonymous ids, by their users. An upload keeps its attachment's number for good."""
        labels = [label for upload in uploads for label in upload.labels if not label.anonymous]
        users = {label.attachment: label.number for label in labels if label.attachment}
        students = [self.people.students[who] for who in self.known if who.startswith("anon_")]
        for student in students:
            for label in readings(Path(*self.known[student.id].files[:1])):
                student.lms_user_id = users.get(label.attachment, student.lms_user_id)
        return {student.lms_user_id: student.id for student in students}

    def _receipt(self, student: str, number: str, upload: Upload) -> Receipt:
        work = digest(without_stamps(upload.files))  # a student must not say when it came
        names = list(dict.fromkeys(label.downloaded for label in upload.labels))
        is_late, system = any(label.late for label in upload.labels), upload.labels[0].system
        earlier = self.known.get(student)
        then = earlier.agreed if earlier and earlier.number == number else []
        now = then
        if self.sheet and self.sheet.shows_work(number):
            now = [work, *self.sheet.handing_in(number)]
        is_apart = then and self._only_one_changed(student, then, now)
        return Receipt(system, number, is_late, names, work, then if is_apart else now)

    def _only_one_changed(self, student: str, then: list[Any], now: list[Any]) -> bool:
        """A new upload changes its row of the worksheet, and a new row needs a new download."""
        (old_work, *old_row), (work, *row) = then, now
        is_dated = self.known[student].fingerprint == work and read_timestamp(self._folder(student))
        if work != old_work and not is_dated:
            return row == old_row
        return bool(row[0] != old_row[0])

    def _note_the_timestamps(self, receipts: dict[str, Receipt]) -> None:
        """A timestamp that is older than a student's upload or row says nothing about those."""
        for number, who in self.people.participants[self.assignment].items():
            row = self.sheet and self.sheet.handing_in(number)
            now = [row, who in receipts and receipts[who].fingerprint]
            if (self.store.get("timestamp", self.assignment, who) or [None])[0] != now:
                stamp = str(read_timestamp(self._folder(who)))
                self.store.put("timestamp", self.assignment, who, value=[now, stamp])

    def _keep(self, student: str, receipt: Receipt) -> None:
        self.store.put("receipt", self.assignment, student, value=asdict(receipt))

    def _folder(self, student: str) -> Path:
        return self.course.folder("submitted", self.assignment, student)

    def _is_as_it_came(self, student: str) -> bool:
        work = digest(instructors_files(self._folder(student), LITTER))
        return student in self.earlier and self.earlier[student].fingerprint == work

    def _is_there(self, student: str, receipt: Receipt) -> bool:
        """An upload that is there is not copied again, so what the instructor put right stays."""
        files = instructors_files(self._folder(student), LITTER)
        if files and student in self.earlier:
            return self.earlier[student].fingerprint == receipt.fingerprint
        return bool(files) and digest(without_stamps(files)) == receipt.fingerprint
