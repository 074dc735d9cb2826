"""The files in a submission or an assignment: which of them count, and copying them."""

import hashlib
import json
import os
import re
import shutil
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path, PurePath
from unicodedata import normalize

from dateutil.tz import gettz
from nbgrader.utils import parse_utc

LARGEST = 200 << 20  # bytes in a submission, saved outputs included
MOST_FILES = 1_000
TIMESTAMP, SECRET = "timestamp.txt", "submission_secret.txt"  # which nbgrader's exchange adds

LITTER = [".DS_Store", "Thumbs.db", "desktop.ini"]  # which file managers leave
_FOR_TOOLS = {"feedback", ".venv", "venv"}
_JUNK = {".ipynb_checkpoints", "__MACOSX", "__pycache__", ".git", "site-packages", "node_modules"}

# The year comes first, or the month has its name. 02/01 is another day in another country.
_CLEAR_DATE = re.compile(r"(?i)^\d{4}|\b(jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec).*\d{4}")

Files = dict[Path, Path]  # where each file is, by its composed name within the folder


@dataclass(frozen=True)
class Listing:
    """A folder's files, and the names of the first few that cannot be taken."""

    files: Files
    left_out: list[Path]


def composed(name: object) -> str:
    """The name as a keyboard types it. A Mac may save an accent apart from its letter."""
    return normalize("NFC", str(name))


def _name_in(folder: Path, path: Path) -> Path:
    return Path(composed(path.relative_to(folder)))


def is_junk(path: PurePath, ignore: Sequence[str] = ()) -> bool:
    """Whether tools left this lying about. Somebody may have worked in a tool's folder, though."""
    tools = set() if path.suffix == ".ipynb" else _FOR_TOOLS
    return any(
        name in _JUNK | tools or name.startswith("._") or any(fnmatch(name, g) for g in ignore)
        for name in path.parts
    )


def is_empty(folder: Path) -> bool:
    return os.access(folder, os.R_OK | os.X_OK) and not any(_walk(folder, LITTER))


def plain_name(file: Path) -> Path:
    """The name without the number that Canvas or a browser adds to one that it has seen before.

    >>> plain_name(Path("data-1.csv")).name, plain_name(Path("hw (2).ipynb")).name
    ('data.csv', 'hw.ipynb')
    """
    return file.with_name(re.sub(r"(?<=\w)(-\d+| \(\d+\))(?=(\.\w+)?$)", "", file.name))


def instructors_files(folder: Path, ignore: Sequence[str]) -> Files:
    return {_name_in(folder, path): path for path in _walk(folder, ignore) if path.is_file()}


def students_files(folder: Path, ignore: Sequence[str]) -> Listing:
    """As many files as the limits allow, those nearest the top first.

    A link could lead to someone else's work, so none counts.
    """
    listing, size = Listing({}, []), 0
    for path in _walk(folder, ignore):
        is_plain = len(os.fsencode(path)) <= 1_000 and path.is_file() and not path.is_symlink()
        own_size = path.stat().st_size if is_plain else 0
        if is_plain and len(listing.files) < MOST_FILES and size + own_size <= LARGEST:
            listing.files[_name_in(folder, path)] = path
            size += own_size
        else:
            listing.left_out.append(path.relative_to(folder))
        if len(listing.left_out) >= 20:
            break
    return listing


def _walk(folder: Path, ignore: Sequence[str]) -> Iterator[Path]:
    """All but junk, and the folders that can be entered."""
    waiting = deque([folder] if folder.is_dir() and os.access(folder, os.R_OK | os.X_OK) else [])
    while waiting:
        entries = sorted(waiting.popleft().iterdir(), key=lambda p: (p.suffix != ".ipynb", p))
        for path in entries:
            is_open = len(os.fsencode(path)) <= 1_000 and os.access(path, os.R_OK | os.X_OK)
            is_folder = is_open and path.is_dir() and not path.is_symlink()
            if is_folder and (path.name in _FOR_TOOLS or (path / "pyvenv.cfg").exists()):
                yield from sorted(path.glob("*.ipynb"))  # somebody may have worked in it
            elif is_junk(Path(path.name), ignore):
                continue
            elif is_folder:
                waiting.append(path)
            else:
                yield path


def content(path: Path) -> str:
    """A fingerprint of what a file holds, whatever its name and its line ends."""
    data = path.read_bytes() if os.access(path, os.R_OK) else os.fsencode(path)
    return fingerprint(data.replace(b"\r\n", b"\n"))


def fingerprint(value: object) -> str:
    data = value if isinstance(value, bytes) else ascii(value).encode()
    return hashlib.sha256(data).hexdigest()[:16]


def digest(files: Files) -> str:
    """A fingerprint of the files, by name and content. Graded notebooks store it."""
    total = hashlib.sha256()
    for name in sorted(files, key=lambda name: (name.parent.parts, name.name)):
        total.update(os.fsencode(name))
        if os.access(files[name], os.R_OK):
            with files[name].open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:16]


def without_stamps(files: Files) -> Files:
    """The files but for the exchange's two, however a disk might let those be spelt."""
    stamps = TIMESTAMP, SECRET
    return {n: path for n, path in files.items() if str(n).casefold().rstrip(". ") not in stamps}


def copy_files(files: Mapping[Path, Path], folder: Path) -> None:
    """Copy those of the files that the folder does not have yet."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in files.items():
        target = folder / name
        # Code that has run in the folder may have put a link, or a file, where a folder should be.
        blocked = any(_is_in_the_way(folder / parent) for parent in name.parents)
        if not blocked and not os.path.lexists(target) and os.access(path, os.R_OK):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
            target.chmod(target.stat().st_mode & 0o777 | 0o600)


def _is_in_the_way(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and not (path.is_dir() and os.access(path, os.W_OK)))


def read_timestamp(folder: Path) -> datetime | None:
    """When the submission in the folder was handed in, if it says so readably."""
    path = folder / TIMESTAMP
    try:
        small = path.is_file() and not path.is_symlink() and path.stat().st_size < 200
        data = path.read_bytes() if small else b""
        text = data.decode(json.detect_encoding(data)).strip()
        # nbgrader takes an unknown zone for UTC. Only the exchange writes a fraction of a second.
        typed_zone = re.fullmatch(r"[^.]+ ([A-Za-z/_]{2,})", text)
        if not _CLEAR_DATE.search(text) or (typed_zone and not gettz(typed_zone[1])):
            return None
        # After a space, nbgrader would take an offset such as -0500 for a number of seconds.
        when: datetime | None = parse_utc(re.sub(r" (?=[+-]\d\d(:?\d\d)?$)", "", text))
        return when
    except (OSError, OverflowError, ValueError):
        return None
