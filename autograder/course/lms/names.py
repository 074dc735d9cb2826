"""What the name of a file in a Canvas or Moodle download says about it."""

import re
from dataclasses import dataclass
from pathlib import Path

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
    Canvas gives each new upload a higher `attachment` number.
    """

    system: str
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
    return re.sub(r"[\W_]+", "-", name).strip("-").lower()


def readings(path: Path) -> list[Label]:
    """The ways to read the path of a file within the extracted downloads.

    There are two if a group's name ends in a number, or a file's name starts with one.
    """
    # The first folder is named after the download, and may look like a student by chance.
    starts = [*range(1, len(path.parts)), 0]
    tails = ["/".join(path.parts[start:]) for start in starts]
    for found in filter(None, map(_MOODLE.fullmatch, tails)):
        file = Path(found["file"].lstrip("/"))
        return [Label("Moodle", found["name"], found["number"] or "", file, found["prefix"])]
    return next(filter(None, map(_canvas, tails)), [])


def _canvas(path: str) -> list[Label]:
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
            labels.append(Label("Canvas", name, number, file, whole, bool(late), attachment))
    return labels
