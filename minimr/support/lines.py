"""Text files as a job's input, and pairs as lines of text."""

import codecs
import io
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from minimr.support.errors import InputError, brief, need_count
from minimr.support.files import Location, Path, decode, input_files
from minimr.support.vocabulary import Pair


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
