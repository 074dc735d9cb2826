"""Reading and writing text files and folders of part files, on any file system of fsspec's."""

import codecs
import io
import json
import math
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from minimr.runtime.errors import InputError, brief, need_count
from minimr.runtime.vocabulary import Pair

Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Location:
    """A file or folder. It can be sent to a worker, which then reaches the file by itself."""

    system: Any
    path: str
    name: str  # as messages show it

    def __truediv__(self, child: str) -> "Location":
        name = f"{self.name.rstrip('/')}/{child}"
        return Location(self.system, posixpath.join(self.path, child), name)

    @contextmanager
    def trying(self, verb: str) -> Iterator[None]:
        """Report a failure of the file system, whichever it is, as one sentence."""
        try:
            yield
        except InputError:
            raise
        except FileNotFoundError:
            raise InputError(f"Cannot {verb} {self.name}: no such file or folder.") from None
        except Exception as error:  # each remote file system has exceptions of its own
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot {verb} {self.name}: {str(cause).rstrip('.')}.") from error

    def exists(self) -> bool:
        with self.trying("reach"):
            self.system.invalidate_cache()
            return bool(self.system.exists(self.path))

    def read(self) -> bytes:
        with self.trying("read"), self.system.open(self.path, compression="infer") as file:
            return bytes(file.read())

    def write(self, text: str) -> int:
        """Write `text` as UTF-8, and return the number of bytes."""
        with self.trying("write"), self.system.open(self.path, "wb") as file:
            data = text.encode()
            file.write(data)
        return len(data)

    def remove(self) -> None:
        """Remove this folder of files. (fsspec's `rm` would take `out*` for a pattern.)"""
        with self.trying("remove"):
            self.system.invalidate_cache()
            for file in self.system.ls(self.path, detail=False):
                self.system.rm_file(file)
            if self.exists():  # in an object store, a folder goes with its last file
                self.system.rmdir(self.path)


def locate(path: Path | Location) -> Location:
    """The location that a path or an fsspec URL names."""
    if isinstance(path, Location):
        return path
    import fsspec

    if not isinstance(path, str | os.PathLike) or not (url := os.fspath(path)):
        raise InputError(f"Expected the name of a file or folder, not {brief(path)}.")
    scheme, remote, rest = url.partition("://")
    name = f"{scheme}://{rest.rpartition('@')[2]}" if remote else url  # without a password
    with Location(None, url, name).trying("reach"):
        system, inside = fsspec.url_to_fs(url)
    return Location(system, inside, name)


def input_files(path: Path | Location) -> list[Location]:
    """The file itself, or a folder's files in order, less those named `_*` or `.*`."""
    place = locate(path)
    with place.trying("read"):
        place.system.invalidate_cache()
        if place.system.info(place.path)["type"] != "directory":
            return [place]
        entries = place.system.ls(place.path, detail=True)
    kinds = {posixpath.basename(entry["name"].rstrip("/")): entry["type"] for entry in entries}
    success = (place / "_SUCCESS").read() if kinds.get("_SUCCESS") == "file" else b""
    require_whole(place.name, list(kinds), success)
    names = sorted(name for name in kinds if not name.startswith(("_", ".")))
    for name in names:
        if kinds[name] == "directory":
            raise InputError(f"{place.name} holds a folder, {name}; name a folder of files only.")
    if not names:
        raise InputError(f"The folder {place.name} is empty.")
    return [place / name for name in names]


def require_whole(folder: str, names: list[str], success: bytes) -> None:
    """Refuse a job's output that is unfinished or has lost a part. `success` is from _SUCCESS."""
    if "_RUNNING" in names:
        raise InputError(f"{folder} is incomplete: the job that was writing it never finished.")
    numbers = _part_numbers(names)
    counted = re.fullmatch(rb"parts: ([0-9]{1,5})\s*", success)
    count = int(counted[1]) if counted else max(numbers, default=0)
    if "_SUCCESS" in names and (lost := set(range(count)) - numbers):
        raise lost_part(folder, min(lost))


def _part_numbers(names: list[str]) -> set[int]:
    found = [re.fullmatch(r"part-[rm]-(\d{5})(\.\w+)?", name) for name in names]
    return {int(each[1]) for each in found if each}


def lost_part(folder: str, number: int) -> InputError:
    return InputError(
        f"{folder} has lost its part {number:05}. If it never had one, remove _SUCCESS."
    )


def decode(data: bytes, name: str, encoding: str | None = None) -> tuple[str, str]:
    """The text in `data`, and the encoding in which it was read."""
    encoding = encoding or _likely_encoding(data)
    if encoding is None:
        raise InputError(f"{name} is not a text file. If it is, name its encoding.")
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except (LookupError, UnicodeError) as error:
        raise InputError(f"Cannot read {name} with the encoding {encoding}: {error}.") from None


def _likely_encoding(data: bytes) -> str | None:
    import chardet

    if chardet.__version__.startswith("5."):  # Colab's, which can mistake even UTF-8
        return json.detect_encoding(data)  # UTF-8, unless it starts as UTF-16 or UTF-32 do
    # DOS code pages and escape codes such as HZ would only steal files from the usual encodings.
    usual = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    return chardet.detect(data, False, usual, max_bytes=len(data) or 1)["encoding"]


def require_new(folder: Path | Location) -> Location:
    """The folder's location, provided that nothing is there yet."""
    place = locate(folder)
    if place.exists():
        raise InputError(f"The output folder {place.name} already exists; name a new one.")
    return place


@contextmanager
def new_folder(folder: Path | Location) -> Iterator[Location]:
    """A folder for part files. It gets its `_SUCCESS` last, and is removed if the block fails."""
    place = require_new(folder)
    with place.trying("create"):
        place.system.makedirs(place.path, exist_ok=False)
    try:
        (running := place / "_RUNNING").write("")  # if this process is killed, readers can tell
        yield place
        with running.trying("remove"):
            place.system.rm_file(running.path)
        with place.trying("list"):
            place.system.invalidate_cache()
            names = [posixpath.basename(path) for path in place.system.ls(place.path, detail=False)]
        (place / "_SUCCESS").write(f"parts: {len(_part_numbers(names))}\n")
    except BaseException:
        with suppress(InputError):
            place.remove()
        raise


def part_file(folder: Location, number: int, name: str = "part-r") -> Location:
    return folder / f"{name}-{number:05}"


def write_part(folder: Location, number: int, lines: Iterable[str], name: str = "part-r") -> int:
    """Write `part-r-0000N`, and return its size in bytes."""
    return part_file(folder, number, name).write("".join(line + "\n" for line in lines))


# Text files as a job's input, and pairs as lines of text.


def _share(items: Sequence[Any], number: int, shares: int) -> Sequence[Any]:
    """The slice of `items` that is one of so many equal, consecutive shares."""
    start, stop = (math.ceil(len(items) * n / shares) for n in (number, number + 1))
    return items[start:stop]


@dataclass(frozen=True)
class Split:
    """One map task's share of some files, read only when that task gets to it."""

    pieces: tuple[tuple[Location, int, int], ...]  # a file, which share of it, of how many
    encoding: str | None
    parse: Callable[[str], Pair] | None

    def __iter__(self) -> Iterator[Pair]:
        for file, number, shares in self.pieces:
            text, encoding = decode(file.read(), file.name, self.encoding)
            for offset, line in _share(_numbered(text, encoding), number, shares):
                yield self.parse(line) if self.parse else (offset, line)

    def __deepcopy__(self, memo: object) -> "Split":
        return self


class Lines(Sequence[Pair]):
    """The (byte offset, line) pairs of some files. It acts as a list."""

    def __init__(
        self,
        files: list[Location],
        encoding: str | None = None,
        parse: Callable[[str], Pair] | None = None,
    ) -> None:
        self.files, self.encoding, self.parse = files, encoding, parse

    def splits(self, count: int) -> list[Split]:
        """So many splits, which between them hold every line once and in order."""
        need_count("mappers", count)
        each = math.ceil(count / len(self.files))
        pieces = [(file, number, each) for file in self.files for number in range(each)]
        shares = [tuple(_share(pieces, number, count)) for number in range(count)]
        return [Split(part, self.encoding, self.parse) for part in shares]

    @cached_property
    def _pairs(self) -> list[Pair]:
        return list(self.splits(1)[0])

    def __getitem__(self, index: Any) -> Any:
        return self._pairs[index]

    def __len__(self) -> int:
        return len(self._pairs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._pairs == list(other)

    def __repr__(self) -> str:
        return repr(self._pairs) if len(self) <= 50 else f"{brief(self._pairs)} ({len(self)} lines)"


def read_lines(path: Path, encoding: str | None = None) -> Lines:
    """The (byte offset, line) pairs of a file or a folder, as Hadoop's mappers get them."""
    return Lines(input_files(path), encoding)


def as_lines(pairs: Iterable[Pair]) -> list[Pair]:
    r"""What `read_lines` would give back if these pairs were written to a part file.

    >>> as_lines([("a", "1.0 b"), ("b", "1.0 a")])
    [(0, 'a\t1.0 b'), (8, 'b\t1.0 a')]
    """
    return _numbered("".join(text_line(*pair) + "\n" for pair in pairs), "utf-8")


def _numbered(text: str, encoding: str) -> list[Pair]:
    encode = codecs.getincrementalencoder(encoding)().encode
    pairs, offset = [], 0
    for line in io.StringIO(text, newline=""):  # splitlines() would break at form feeds too
        pairs.append((offset, line.rstrip("\r\n")))
        offset += len(encode(line))
    return pairs


def text_line(key: Any, value: Any) -> str:
    """A pair as Hadoop writes it: key, tab, value. None stands for nothing, tab included."""
    line = "\t".join(str(part) for part in (key, value) if part is not None)
    if "\n" in line or "\r" in line or (value is not None and isinstance(key, str) and "\t" in key):
        raise InputError(
            f"The pair {brief((key, value))} cannot be written to a part file: with a line break "
            "in it, or a tab in its key, it would read back as something else."
        )
    return line
