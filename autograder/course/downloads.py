"""Each assignment's one download and one class list, and what was collected from them."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

from autograder.course.class_lists import Sheet, read_sheet
from autograder.course.course import Course, Store
from autograder.course.tables import write_whole
from autograder.grading.files import (
    LITTER,
    Files,
    composed,
    copy_files,
    digest,
    fingerprint,
    instructors_files,
    students_files,
)
from minimr.runtime.errors import InputError

# What the name of a file in a Canvas or Moodle download says about it.

_MOODLE = re.compile(
    r"(?P<prefix>(?P<name>[^/]+?)(?:_(?P<number>\d+))?_assignsubmission_[a-z]+_?)/?(?P<file>.+)"
)
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]{5})_(?P<rest>.+)")
_USER = re.compile(r"_(?P<late>LATE_|late_)?(?P<number>\d+)(?=_(?P<rest>.+))")
_ATTACHMENT = re.compile(r"(?P<attachment>\d+)_(?P<file>.+)|(?P<typed>(?:text|link)\.html)")


@dataclass(frozen=True)
class Label:
    """One way to read a downloaded file's name.

    `number` is a Canvas user, or a Moodle participant or group, or "". `file` is the name that
    the student gave it, and `downloaded` the name, or in Moodle the folder, that it came under.
    That lies in the folder `download`. Canvas gives each new upload a higher `attachment` number.
    """

    system: str
    download: Path
    name: str
    number: str
    file: Path
    downloaded: str
    late: bool = False
    attachment: int = 0

    @property
    def anonymous(self) -> bool:
        return self.system == "Canvas" and self.name == "anon"


def slug(name: str) -> str:
    """
    >>> slug("Grace B. Hopper")
    'grace-b-hopper'
    """
    return re.sub(r"[\W_]+", "-", composed(name)).strip("-").lower()


def readings(path: Path) -> list[Label]:
    """The ways to read the path of a file within the extracted downloads.

    There are two if a group's name ends in a number, or a file's name starts with one.
    """
    # The first folder is named after the download, and may look like a student by chance.
    starts = [*range(1, len(path.parts)), 0]
    cuts = [(Path(*path.parts[:start]), composed("/".join(path.parts[start:]))) for start in starts]
    for reader in (_moodle, _canvas):
        for download, rest in cuts:
            if labels := reader(download, rest):
                return labels
    return []


def _moodle(download: Path, path: str) -> list[Label]:
    if not (found := _MOODLE.fullmatch(path)):
        return []
    file = Path(found["file"].lstrip("/"))
    return [Label("Moodle", download, found["name"], found["number"] or "", file, found["prefix"])]


def _canvas(download: Path, path: str) -> list[Label]:
    downloaded, slash, below = path.partition("/")  # a student's zip has become a folder
    if found := _ANONYMOUS.fullmatch(downloaded):
        owners = [("anon", found["id"], found["late"], found["rest"])]
    else:
        owners = [
            (downloaded[: found.start()], found["number"], found["late"], found["rest"])
            for found in _USER.finditer(downloaded)
        ]
    labels = []
    for name, number, late, rest in owners:
        # Canvas leaves no number between underscores in a name, so one can only be at its end.
        if (found := _ATTACHMENT.fullmatch(rest)) and not re.search(r"_\d+_|_LATE_", name):
            file = Path(found["file"] or found["typed"], below)
            whole = f"{downloaded}.zip" if slash else downloaded
            attachment = int(found["attachment"] or 0)
            labels.append(
                Label("Canvas", download, name, number, file, whole, bool(late), attachment)
            )
    return labels


# What is in `downloaded/` now, and what was collected from it.

ROSTERS = "rosters"  # stands where an assignment's name would, for the course's Canvas roster


@dataclass(frozen=True)
class Receipt:
    """Which upload is in a student's folder. It has no `files` once their work has gone.

    `number` is the Canvas user or the Moodle participant, and `files` are named as downloaded.
    `late` is what Canvas's name says. `agreed` has the fingerprint, and the `handing_in` from
    Moodle's worksheet, as they were when the two last spoke of the same upload.
    """

    system: str  # "Canvas" or "Moodle"
    number: str
    late: bool
    files: list[str]
    fingerprint: str
    agreed: list[Any] = field(default_factory=list)

    def is_named_after(self, student: Any) -> bool:
        """Canvas names a file after its student, unless it is a group's or is anonymous."""
        name = slug(f"{student.last_name} {student.first_name or ''}").replace("-", "")
        labels = readings(Path(self.files[0]))
        return name in [slug(label.name).replace("-", "") for label in labels]


class Downloads:
    """`lists` has the class list that lies beside each assignment's download, and the roster."""

    def __init__(self, course: Course, gradebook: Any, store: Store) -> None:
        self.course, self.store = course, store
        self.assignments = {each.name for each in gradebook.assignments}
        self.assignments.update(course.assignments_in("source"))
        self.lists: dict[str, Sheet] = {}
        self.unreadable: dict[str, InputError] = {}
        for place in [*sorted(self.assignments), ROSTERS]:
            try:
                for path in tables_in(course.downloads(place)):
                    sheet = _read_once(path, path.read_bytes())
                    if self.lists.setdefault(place, sheet) != sheet:
                        raise InputError(
                            f"{path.parent} has two class lists, so name the one that counts: "
                            f"minimr-course roster FILE {place.replace(ROSTERS, '')}"
                        )
            except InputError as error:
                self.unreadable[place] = error

    def worksheet(self, assignment: str) -> Sheet | None:
        sheet = self.lists.get(assignment)
        return sheet if sheet and sheet.system == "Moodle" else None

    def roster(self, assignment: str) -> Sheet | None:
        """Canvas's roster: the one beside the download, or else the course's."""
        sheets = [*self.lists.values(), self.lists.get(assignment)]
        return next((each for each in reversed(sheets) if each and each.system == "Canvas"), None)

    def require_readable(self, assignment: str) -> None:
        if error := self.unreadable.get(assignment) or self.unreadable.get(ROSTERS):
            raise error

    def receipts(self, assignment: str) -> dict[str, Receipt]:
        stored = self.store.under("receipt", assignment)
        return {student: Receipt(**receipt) for student, receipt in stored.items()}

    def groups(self, assignment: str) -> dict[str, str]:
        """Each Moodle participant's group, if the work is handed in by groups."""
        people = sheet.people if (sheet := self.worksheet(assignment)) else {}
        return {number: row["group"] for number, row in people.items() if row.get("group")}

    def files(self, assignment: str) -> Files:
        """The download, which is all in the archive but the class list."""
        folder = self.course.downloads(assignment)
        files, tables = instructors_files(folder, LITTER), tables_in(folder)
        return {name: path for name, path in files.items() if path not in tables}

    def state(self, assignment: str) -> list[Any]:
        """All on which a collection depends."""
        files = sorted(digest({Path(path.name): path}) for path in self.files(assignment).values())
        sheet = self.worksheet(assignment)
        rows = {number: sheet.handing_in(number) for number in sheet.people} if sheet else {}
        return [files, self.groups(assignment), fingerprint(rows)]

    def is_uncollected(self, assignment: str) -> bool:
        """Whether collecting could change anybody's work. Another collector keeps no record."""
        then, now = self.store.get("collected", assignment), self.state(assignment)
        if then is None:
            collector = self.course.app.config.ZipCollectApp.get("collector_plugin")
            return bool(now[0]) and "autograder" in str(collector)
        return now != then or assignment in self.unreadable

    def objection(self, assignment: str, number: str, receipt: Receipt | None) -> str:
        """How Moodle's worksheet disagrees with what was collected for this participant, or ""."""
        if not (sheet := self.worksheet(assignment)):
            return ""
        if not receipt:
            status = sheet.people.get(number, {}).get("status", "")
            return "shows work that is not here" * status.startswith("Submitted")
        if not sheet.shows_work(receipt.number):
            return "does not show this work"
        agree = receipt.agreed == [receipt.fingerprint, *sheet.handing_in(receipt.number)]
        return "" if agree else "is not of the same upload as the download"


def tables_in(folder: Path) -> list[Path]:
    """The CSV files that lie beside a download, and are no student's upload."""
    tables = [path for path in folder.glob("[!.]*.[cC][sS][vV]") if path.is_file()]
    return sorted(path for path in tables if not readings(Path(path.name)))


@lru_cache(200)
def _read_once(path: Path, content: bytes) -> Sheet:
    return read_sheet(path)


def replace_list(
    downloads: Downloads, sheet: Sheet, assignment: str, say: Callable[[str], None]
) -> None:
    """Put a class list in the place of the earlier one. Canvas's is the whole course's."""
    course, data = downloads.course, sheet.path.read_bytes()
    place, places = assignment, {assignment}
    if sheet.system == "Canvas":
        place = ROSTERS
        places |= {ROSTERS, *(n for n, old in downloads.lists.items() if old.system == "Canvas")}
    old = [path for name in places for path in tables_in(course.downloads(name))]
    put_aside(course, place, sorted(old), say)
    course.downloads(place).mkdir(parents=True, exist_ok=True)
    name = "class-list" if readings(Path(sheet.path.name)) else sheet.path.stem.lstrip(".")
    write_whole(course.downloads(place) / f"{name}.csv", data)


def put_aside(course: Course, place: str, paths: list[Path], say: Callable[[str], None]) -> None:
    """Move files and folders to a new folder under `replaced/`."""
    folder = _new_folder_in(course.downloads(place).with_name("replaced"))
    for path in paths:
        target = folder.joinpath(*path.parts[-2:])
        while target.exists():
            target = target.with_stem(f"{target.stem} again")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, target)
    if paths:
        say(f"What this replaces is kept in {folder}.")


def put_work_aside(
    course: Course, assignment: str, is_as_it_came: dict[str, bool], say: Callable[[str], None]
) -> None:
    """Clear these students' folders. A person compares all that the instructor filed or changed."""
    folders = {who: course.folder("submitted", assignment, who) for who in is_as_it_came}
    for who, folder in folders.items():
        if not is_as_it_came[who] and (files := students_files(folder, LITTER).files):
            copy_files(files, _new_folder_in(to_compare(course, assignment) / who))
    put_aside(course, assignment, list(filter(Path.exists, folders.values())), say)


def to_compare(course: Course, assignment: str) -> Path:
    return course.downloads(assignment).with_name("to-compare")


def _new_folder_in(folder: Path) -> Path:
    return next(folder / str(n) for n in count(1) if not (folder / str(n)).exists())
