"""`nbgrader zip_collect`: from Canvas's and Moodle's downloads to each person's newest upload."""

import errno
import math
import os
import shutil
import time
import zipfile
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PurePosixPath
from statistics import median
from typing import Any

from nbgrader.utils import rmtree

from autograder.course.course import Course
from autograder.course.downloads import (
    LITTER,
    ONE_VISIT,
    Label,
    Receipt,
    free_name,
    readings,
    tables_in,
)
from autograder.course.people import People
from autograder.grading.files import (
    LARGEST,
    MOST_FILES,
    Files,
    copy_files,
    digest,
    is_junk,
    plain_name,
    students_files,
    without_stamps,
)
from minimr.runtime.errors import InputError

# Opening the zips that were downloaded, and those that students put inside them.

_DISK_TROUBLE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


def extract_archives(archives: Path, extracted: Path, warn: Callable[[str], None]) -> None:
    """Copy the one folder to the other, with a folder in place of each zip.

    A download's files keep their times. All else from a zip gets the time of that zip.
    """
    shutil.copytree(archives, extracted, dirs_exist_ok=True)
    for students_own in (False, False, True):  # the second time is for a zip of downloads
        for archive in sorted(path for path in extracted.rglob("*.[zZ][iI][pP]") if path.is_file()):
            name = archive.relative_to(extracted)
            if students_own != (len(name.parts) > 1 and bool(readings(name))):
                continue
            try:
                _unzip(archive, students_own)
            except Exception as error:  # zipfile has half a dozen, for as many ways to be bad
                if isinstance(error, OSError) and error.errno in _DISK_TROUBLE:
                    raise
                if not students_own:
                    raise InputError(
                        f"Cannot open {archives / name} ({error}); download it again, or remove it."
                    ) from None
                warn(f"Cannot open {archive.name}: {error}")


def _unzip(archive: Path, students_own: bool) -> None:
    folder = archive.with_suffix("")
    while folder.exists():  # the browser may have unzipped it already
        folder = folder.with_name(f"{folder.name} again")
    saved, around = archive.stat().st_mtime, archive.parent.stat().st_mtime
    with zipfile.ZipFile(archive) as opened:
        entries = [entry for entry in opened.infolist() if not entry.is_dir()]
        if not entries:
            raise ValueError("it is empty")
        try:
            for entry in _within_limits(entries) if students_own else entries:
                made = saved if students_own else time.mktime((*entry.date_time, 0, 0, -1))
                os.utime(opened.extract(entry, folder), (made, made))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    archive.unlink()
    for each in folder.glob("**/"):
        os.utime(each, (saved, saved))
    os.utime(archive.parent, (around, around))


def _within_limits(entries: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """What is not junk, from the top down. One file too many is kept, for grading to notice."""
    wanted = [e for e in entries if not any(map(is_junk, PurePosixPath(e.filename).parts))]
    wanted.sort(
        key=lambda entry: (entry.filename.count("/"), not entry.filename.endswith(".ipynb"))
    )
    wanted = wanted[: MOST_FILES + 1]
    if not wanted or sum(entry.file_size for entry in wanted) > LARGEST:
        raise ValueError("it has no work in it, or is past the limits for a submission")
    return wanted


# Each person's newest upload, among all the downloads for an assignment.

_A_DAY = 86_400  # seconds, by which the dates in a zip may be off, since they have no time zone


@dataclass
class Upload:
    """One person's files in one download. `made` tells which of two downloads is the later."""

    download: Path
    came_unzipped: bool
    made: tuple[float, int] = (0, 0)
    labels: dict[Path, Label] = field(default_factory=dict)  # by where each file is

    @property
    def label(self) -> Label:
        return max(self.labels.values(), key=lambda label: label.attachment)

    @property
    def files(self) -> Files:
        """Of two files with one name, the newer."""
        in_order = sorted(self.labels, key=lambda path: self.labels[path].attachment)
        return {self.labels[path].file: path for path in in_order}


def find_uploads(
    archives: Path, extracted: Path, canvas_users: Collection[str]
) -> tuple[list[Upload], list[Path]]:
    """The uploads in every download, and the names of the files that are in none."""
    every = [path.relative_to(extracted) for path in sorted(extracted.rglob("*")) if path.is_file()]
    names = [name for name in every if not _is_litter(name)]
    possible = {name: readings(name) for name in names}
    certain = [labels[0].attachment for labels in possible.values() if len(labels) == 1]
    usual = median([number for number in certain if number] or [0])

    when_made = cache(_when_made)
    uploads: dict[tuple[object, ...], Upload] = {}
    for name in filter(possible.get, names):
        label = max(possible[name], key=lambda label: _likelihood(label, canvas_users, usual))
        new = Upload(label.download, came_unzipped=(archives / label.download).is_dir())
        upload = uploads.setdefault((label.download, *_owner(label)), new)
        whole = label.download if label.download.parts else name.parts[0]  # or it lies loose
        upload.made = when_made(extracted / whole)
        upload.labels[extracted / name] = label
    return list(uploads.values()), [name for name in names if not possible[name]]


def _sign_of_mixing(upload: Upload) -> str:
    """Why files that came unzipped may be from two of the person's uploads, or ""."""
    times = [path.stat().st_mtime for path in upload.labels]
    handed_in = {(label.attachment, label.file.parts[0]) for label in upload.labels.values()}
    if len(handed_in) > 1 and not upload.download.parts:
        return "lie loose"
    if max(times) - min(times) > ONE_VISIT:
        return "have different dates"
    if len({plain_name(Path(name)) for _, name in handed_in}) < len(handed_in):
        return "repeat a name"
    return ""


def _owner(label: Label) -> tuple[str, bool, str]:
    """What all of one person's files have in common. A name may change during a term."""
    return label.system, label.anonymous, label.number or label.name


def newest(uploads: list[Upload], archives: Path) -> Upload:
    """The latest of one person's uploads, by Canvas's numbers or else by the dates in the zips."""
    by_number = all(upload.label.attachment for upload in uploads)
    latest = max(uploads, key=lambda each: (by_number and each.label.attachment, each.made))
    for other in uploads:
        if by_number:
            is_older = other.label.attachment < latest.label.attachment
        else:  # copying or opening a file can change its date
            is_older = other.made < latest.made and not (
                other.came_unzipped or latest.came_unzipped
            )
        if not is_older and digest(other.files) != digest(latest.files):
            raise InputError(
                f"{archives / latest.download} and {archives / other.download} have different "
                f"work by {latest.label.name}, and nothing shows for sure which is newer, so "
                "remove the download that should not count."
            )
    return latest


def known_since(upload: Upload, own: list[Upload]) -> float:
    """The earliest time at which a worksheet can have been saved, and still speak of this upload.

    That is a few minutes before the first download that has it, and nearer to that download than
    to one with the student's earlier work.
    """
    others = [each for each in own if digest(each.files) != digest(upload.files)]
    first = min(each.made[1] for each in own if each not in others) / 1e9
    earlier = [each.made[1] / 1e9 for each in others if each.made[1] / 1e9 < first]
    return max([first - ONE_VISIT, *((time + first) / 2 for time in earlier)])


def _is_litter(name: Path) -> bool:
    return any(is_junk(part, LITTER) for part in name.parts)


def _when_made(download: Path) -> tuple[float, int]:
    """The time of its newest file, and then the time at which it was saved here."""
    times = [path.stat().st_mtime for path in (download, *download.rglob("*")) if path.is_file()]
    return max(times), download.stat().st_mtime_ns


def _likelihood(
    label: Label, users: Collection[str], usual_attachment: float
) -> tuple[bool, float]:
    """A reading is likely if its user is known, and then if its attachment is like the others."""
    if usual_attachment and label.attachment:
        return label.number in users, -abs(math.log(label.attachment / usual_attachment))
    return label.number in users, min(len(label.number), 3)  # the 1 in team_1 is too short


# `nbgrader zip_collect` for the downloads of Canvas and Moodle.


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
        self.course, self.assignment = course, assignment
        self.archives = course.downloads(assignment)
        self.extracted = course.downloads(assignment, "extracted")
        self.people = People(course, gradebook)
        self.downloads = self.people.downloads
        self.receipts = self.downloads.receipts(assignment)
        self.unclaimed: dict[str, str] = {}

    def collect(self) -> None:
        if not (self.archives.is_dir() and (self.receipts or any(self.archives.iterdir()))):
            raise InputError(f"There is nothing to collect. Put the download in {self.archives}.")
        self.downloads.require_readable(self.assignment)
        uploads, strays = find_uploads(self.archives, self.extracted, self.people.canvas_users)
        self._require_unmixed(uploads)
        for name in sorted(set(strays) - {Path(path.name) for path in tables_in(self.extracted)}):
            self._leave(str(Path(*name.parts[:2])), "its name does not say whose it is")
        by_student = self._by_student(uploads)
        latest = {
            who: newest(own, self.archives) for who, own in by_student.items()
        }  # which may refuse
        changed = [who for who in latest if self._place(*who, latest[who], by_student[who])]
        for student in sorted(self.receipts.keys() - {student for student, _ in latest}):
            self._set_aside(student)
        self.people.store.put("unclaimed", self.assignment, value=self.unclaimed or None)
        self.downloads.note_collected(self.assignment)

        self.course.log.info("%d submissions, of which %d are new.", len(latest), len(changed))
        from_moodle = any(upload.label.system == "Moodle" for upload in uploads)
        if from_moodle and not self.downloads.worksheets.get(self.assignment):
            self.course.log.warning(
                "Only Moodle's grading worksheet says who each participant is, and who was late. "
                "Put it beside the download, and collect again with --force."
            )

    def _require_unmixed(self, uploads: list[Upload]) -> None:
        for upload in uploads:
            folder = self.archives / upload.download
            if upload.came_unzipped and (sign := _sign_of_mixing(upload)):
                raise InputError(
                    f"The files of {upload.label.name} in {folder} {sign}, and may be from two "
                    "uploads, so replace what was unzipped there with one zip for each download."
                )

    def _leave(self, name: str, why: str) -> None:
        self.course.log.warning("Not collected: %s: %s", name, why)
        self.unclaimed[name] = why

    def _by_student(self, uploads: list[Upload]) -> dict[tuple[str, str], list[Upload]]:
        """The uploads by student and number."""
        anonymous = self._reveal(uploads)
        by_student: dict[tuple[str, str], list[Upload]] = {}
        for upload in uploads:
            label = upload.label
            if student := anonymous.get(label.number):
                owners = {student: student.removeprefix("anon_")}
            else:
                owners = self.people.owners(label, self.assignment)
            twins = {u.label.number for u in uploads if u.label.name == label.name}
            if self.downloads.groups(self.assignment) and (not owners or len(twins) > 1):
                self._leave(label.downloaded, "the worksheet does not have just one such group")
                continue
            for owner in owners.items():
                by_student.setdefault(owner, []).append(upload)
        return by_student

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

    def _place(self, student: str, number: str, upload: Upload, own: list[Upload]) -> bool:
        """Make this upload the student's submission. Returns whether it was not that already."""
        files = without_stamps(upload.files)  # a student must not say when their work came
        label, fingerprint, earlier = upload.label, digest(files), self.receipts.get(student)
        folder = self.course.folder("submitted", self.assignment, student)
        is_new = not (earlier and earlier.fingerprint == fingerprint and folder.exists())
        if is_new:
            if folder.exists() and not self.course.app.force:
                raise InputError(f"{folder} exists already. To replace it, add --force.")
            there = digest(students_files(folder, ()).files)
            if folder.exists() and not (earlier and earlier.fingerprint == there):
                self._move_aside(student, "A download replaces files that were put there by hand")
            _replace(folder, files)
        fullest = max(own, key=_notebooks)
        if _notebooks(fullest) > _notebooks(upload):
            said = "%s's newest upload has fewer notebooks than one in %s"
            self.course.log.warning(said, student, self.extracted / fullest.download)

        names = list(dict.fromkeys(each.downloaded for each in upload.labels.values()))
        since = known_since(upload, own)
        until = min(upload.made[0] + _A_DAY, upload.made[1] / 1e9)
        receipt = Receipt(label.system, number, label.late, names, fingerprint, since, until)
        self.downloads.keep_receipt(self.assignment, student, receipt)
        return is_new

    def _set_aside(self, student: str) -> None:
        """Take back work that no download gives to this student any more. Nothing is deleted."""
        receipt = self.receipts[student]
        if receipt.files:
            self._move_aside(student, "No download has this work now")
        gone = replace(receipt, late=False, files=[], fingerprint="")
        self.downloads.keep_receipt(self.assignment, student, gone)

    def _move_aside(self, student: str, why: str) -> None:
        folder = self.course.folder("submitted", self.assignment, student)
        if folder.exists():
            place = shutil.move(folder, free_name(self.extracted.with_name("set-aside") / student))
            self.course.log.warning("%s, so %s's folder is now %s", why, student, place)


def _notebooks(upload: Upload) -> int:
    return sum(name.suffix == ".ipynb" for name in upload.files)


def _replace(folder: Path, files: Files) -> None:
    draft = folder.with_name(f".{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    copy_files(files, draft)
    if folder.exists():
        rmtree(str(folder))
    draft.rename(folder)
