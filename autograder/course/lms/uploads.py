"""Each person's newest upload, among all the downloads for an assignment."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from autograder.course.grading.files import Files, digest, is_junk
from autograder.course.lms.downloads import LITTER
from autograder.course.lms.names import Label, readings
from minimr.support.errors import InputError

_ONE_VISIT = 600  # seconds, in which to download both the worksheet and the work


@dataclass
class Upload:
    """One person's files in one download. `made` tells which of two downloads is the later."""

    download: str
    made: tuple[float, int]
    labels: dict[Path, Label] = field(default_factory=dict)  # by where each file is

    @property
    def label(self) -> Label:
        return max(self.labels.values(), key=lambda label: label.attachment)

    @property
    def files(self) -> Files:
        """Of two files with one name, the newer."""
        in_order = sorted(self.labels, key=lambda path: self.labels[path].attachment)
        return {self.labels[path].file: path for path in in_order}


def find_uploads(extracted: Path, canvas_users: Collection[str]) -> tuple[list[Upload], list[Path]]:
    """The uploads in every download, and the names of the files that are in none."""
    every = [path.relative_to(extracted) for path in sorted(extracted.rglob("*")) if path.is_file()]
    names = [name for name in every if not _is_litter(name)]
    possible = {name: readings(name) for name in names}
    certain = [labels[0].attachment for labels in possible.values() if len(labels) == 1]
    usual = median([number for number in certain if number] or [0])

    made = {top: _when_made(extracted / top) for top in {name.parts[0] for name in names}}
    uploads: dict[tuple[object, ...], Upload] = {}
    for name in filter(possible.get, names):
        label = max(possible[name], key=lambda label: _likelihood(label, canvas_users, usual))
        loose = name.parts[0].startswith(label.downloaded.removesuffix(".zip"))
        download = "" if loose else name.parts[0]
        upload = uploads.setdefault((download, *_owner(label)), Upload(download, (0, 0)))
        upload.made = max(upload.made, made[name.parts[0]])
        upload.labels[extracted / name] = label
    for upload in uploads.values():
        if not upload.download:
            _drop_earlier_versions(upload)
    return list(uploads.values()), [name for name in names if not possible[name]]


def _owner(label: Label) -> tuple[str, bool, str]:
    """What all of one person's files have in common. A name may change during a term."""
    return label.system, label.anonymous, label.number or label.name


def newest(uploads: list[Upload]) -> Upload:
    """The latest of one person's uploads."""
    by_number = all(upload.label.attachment for upload in uploads)

    def age(upload: Upload) -> tuple[int, tuple[float, int]]:
        return upload.label.attachment if by_number else 0, upload.made

    latest = max(uploads, key=age)
    for other in uploads:
        if age(other) == age(latest) and digest(other.files) != digest(latest.files):
            raise InputError(
                f"{latest.download} and {other.download} have different work by "
                f"{latest.label.name}, and the same dates. Remove the older download."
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
    return max([first - _ONE_VISIT, *((time + first) / 2 for time in earlier)])


def _is_litter(name: Path) -> bool:
    return any(is_junk(part, LITTER) for part in name.parts)


def _when_made(download: Path) -> tuple[float, int]:
    """The time of its newest file, and then the time at which it was saved here."""
    files = [path for path in (download, *download.rglob("*")) if path.is_file()]
    # Only those at the top, since the times inside a student's own zip are the student's.
    depth = min(len(path.parts) for path in files)
    times = [path.stat().st_mtime for path in files if len(path.parts) == depth]
    return max(times), download.stat().st_mtime_ns


def _likelihood(
    label: Label, users: Collection[str], usual_attachment: float
) -> tuple[bool, float]:
    """A reading is likely if its user is known, and then if its attachment is like the others."""
    if usual_attachment and label.attachment:
        return label.number in users, -abs(math.log(label.attachment / usual_attachment))
    return label.number in users, min(len(label.number), 3)  # the 1 in team_1 is too short


def _drop_earlier_versions(upload: Upload) -> None:
    """Files that lie loose may be from several downloads, and Canvas names a repeat `file-1`."""

    def original(label: Label) -> str:
        return re.sub(r"-\d+\.ipynb$", ".ipynb", str(label.file))

    for path, label in list(upload.labels.items()):
        same = [other for other in upload.labels.values() if original(other) == original(label)]
        if any(other.attachment > label.attachment for other in same):
            del upload.labels[path]
