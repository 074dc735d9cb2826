"""Each person's newest upload, among all the downloads for an assignment."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from statistics import median

from autograder.course.downloads import LITTER, ONE_VISIT, Label, readings
from autograder.grading.files import Files, digest, is_junk, plain_name
from minimr.runtime.errors import InputError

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

    @cached_property
    def work(self) -> set[str]:
        """A fingerprint of each file."""
        return {digest({name: path}) for name, path in self.files.items()}

    @property
    def until(self) -> float:
        """When it was downloaded, as far as is sure. A copy of an old zip has today's date."""
        return min(self.made[0] + _A_DAY, self.made[1] / 1e9)

    @property
    def files(self) -> Files:
        """Of two files with one name, the newer."""
        in_order = sorted(self.labels, key=lambda path: self.labels[path].attachment)
        return {self.labels[path].file: path for path in in_order}

    def is_same_as(self, other: "Upload") -> bool:
        """Whether it would make no difference which of the two counts."""
        return self.work == other.work and self.label.late == other.label.late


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


def require_unmixed(uploads: list[Upload], archives: Path) -> None:
    for upload in uploads:
        if upload.came_unzipped and (sign := _sign_of_mixing(upload)):
            raise InputError(
                f"The files of {upload.label.name} in {archives / upload.download} {sign}, and may "
                "be from two uploads, so replace what was unzipped with one zip for each download."
            )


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


def without_copies(uploads: list[Upload]) -> list[Upload]:
    """One person's uploads, but for those that were unpacked from a zip which is there too."""
    zipped = [each for each in uploads if not each.came_unzipped]

    def is_copy(upload: Upload) -> bool:
        return upload.came_unzipped and any(map(upload.is_same_as, zipped))

    return [upload for upload in uploads if not is_copy(upload)]


def newest(uploads: list[Upload], archives: Path) -> Upload:
    """The latest of one person's uploads, by Canvas's numbers or else by the dates in the zips."""
    by_number = all(upload.label.attachment for upload in uploads)
    latest = max(uploads, key=lambda each: (by_number and each.label.attachment, each.made))
    for other in uploads:
        if by_number and other.label.attachment < latest.label.attachment:
            continue
        if by_number and other.work != latest.work:
            is_sure = False  # Canvas never gives two uploads one number
        else:
            is_sure = other.is_same_as(latest) or _is_older_by_date(other, latest)
        if not is_sure:
            raise InputError(
                f"{archives / latest.download} and {archives / other.download} differ in the work "
                f"of {latest.label.name}, and nothing shows for sure which is newer, so remove "
                "the download that should not count."
            )
    return latest


def _is_older_by_date(upload: Upload, other: Upload) -> bool:
    if upload.came_unzipped or other.came_unzipped:
        return False  # since copying or opening a file can change its date
    if upload.work < other.work and upload.made[1] > other.made[1]:
        return False  # Moodle dates a file by its upload, so a download that lost one looks older
    return upload.made < other.made


def known_since(upload: Upload, own: list[Upload]) -> float:
    """The earliest time at which a worksheet can have been saved, and still speak of this upload.

    That is a few minutes before the first download that has it, and nearer to that download than
    to one with the student's earlier work.
    """
    others = [each for each in own if each.work != upload.work]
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
