"""A student's functions as bytes. Only a process that runs students' code ever opens one."""

import builtins
import io
import linecache
import os
import pickle
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from minimr.runners.shipping import Packer
from minimr.support.blame import is_library
from minimr.support.copies import ATOMS


def bundle(functions: list[Any], start: str = ".") -> bytes:
    """The functions with all that they use, and their source for error messages.

    It also notes where the notebook looks for modules, and which folder it has gone to since it
    began in `start`.
    """
    packer = Packer(file := io.BytesIO(), stand_ins=True)
    packer.dump(functions)
    packer.dump(list(packer.classes))
    packer.dump({name: linecache.getlines(name) for name in packer.files if not is_library(name)})
    return pickle.dumps((os.path.relpath(os.getcwd(), start), sys.path, file.getvalue()))


class Opened:
    """A bundle in use. It also seals and unseals the values that its functions make."""

    def __init__(self, data: bytes) -> None:
        folder, sys.path[:], self.data = pickle.loads(data)
        vars(builtins).setdefault("display", _display)  # as IPython gives it to every notebook
        with suppress(OSError):  # the notebook may have gone on to remove it
            os.chdir(_start_folder() / folder)
        unpickler = pickle.Unpickler(io.BytesIO(self.data))
        self.functions, self.classes, sources = (unpickler.load() for _ in range(3))
        for name, lines in sources.items():
            linecache.cache[name] = (0, None, lines, name)

    def fresh(self) -> list[Any]:
        """New copies of the functions, whose globals are as they were in the notebook."""
        return list(pickle.loads(self.data))

    def seal(self, value: Any) -> bytes:
        """`value` as bytes. The student's classes go by number, so that sizes mean something."""
        if type(value) in ATOMS:
            return pickle.dumps(value)
        file = io.BytesIO()
        (_Sealer(file, self.classes) if self.classes else Packer(file)).dump(value)
        return file.getvalue()

    def unseal(self, data: bytes) -> Any:
        return _Unsealer(data, self.classes).load()


def _display(*things: Any, **options: Any) -> None:
    print(*map(repr, things), sep="\n")


@cache
def _start_folder() -> Path:
    return Path.cwd()


class _Sealer(Packer):
    def __init__(self, file: io.BytesIO, known: list[type]) -> None:
        super().__init__(file)
        self.known = known

    def persistent_id(self, obj: Any) -> int | None:
        return self.known.index(obj) if isinstance(obj, type) and obj in self.known else None


class _Unsealer(pickle.Unpickler):
    def __init__(self, data: bytes, known: list[type]) -> None:
        super().__init__(io.BytesIO(data))
        self.known = known

    def persistent_load(self, number: int) -> type:
        return self.known[number]
