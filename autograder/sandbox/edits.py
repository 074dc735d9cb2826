"""Copies of a student's functions, each with one small change to its source."""

import ast
import io
import linecache
import marshal
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType
from typing import Any, NamedTuple

from autograder.mutants import Change, repairs
from minimr.runtime.errors import is_library


class Edit(NamedTuple):
    file: str
    statement: ast.stmt  # the whole function or class that has the change in it
    change: Change


class Editor:
    """`data` is the pickled functions. `edits` has all that can be tried, the likeliest first."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        used: list[CodeType] = []

        def note(code: CodeType) -> CodeType:
            used.append(code)
            return code

        _Unpickler(data, note).load()
        ranked = [
            (rank, Edit(file, statement, change))
            for file, statement in _definitions(used)
            for rank, changes in enumerate(repairs(statement))
            for change in changes
        ]
        self.edits = [edit for _, edit in sorted(ranked, key=lambda each: each[0])]
        self.faults = [edit for rank, edit in ranked if rank == 0]  # with which `edits` begins
        self._latest: tuple[int, dict[Any, CodeType]] = -1, {}

    def functions(self, number: int) -> list[Any]:
        """New copies of the functions, with that edit."""
        if self._latest[0] != number:
            self._latest = number, _compiled(self.edits[number])
        edited = self._latest[1]
        return list(_Unpickler(self.data, lambda code: edited.get(_name(code), code)).load())


class _Unpickler(pickle.Unpickler):
    """Passes the code of each function through `swap`."""

    def __init__(self, data: bytes, swap: Callable[[CodeType], CodeType]) -> None:
        super().__init__(io.BytesIO(data))
        self.swap = swap

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("marshal", "loads"):
            return lambda data: self.swap(marshal.loads(data))
        return super().find_class(module, name)


def _definitions(used: list[CodeType]) -> Iterator[tuple[str, ast.stmt]]:
    """The outermost functions and classes in which this code was written."""
    for file in dict.fromkeys(code.co_filename for code in used):
        starts = [code.co_firstlineno for code in used if code.co_filename == file]
        if is_library(file):
            continue
        with suppress(SyntaxError):
            for statement in ast.parse("".join(linecache.getlines(file))).body:
                lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
                if any(start in lines for start in starts):
                    yield file, statement


def _compiled(edit: Edit) -> dict[Any, CodeType]:
    with edit.change.made():
        module = ast.fix_missing_locations(ast.Module([edit.statement], []))
        waiting = [compile(module, edit.file, "exec", dont_inherit=True)]
    found = {}
    while waiting:
        code = waiting.pop()
        found[_name(code)] = code
        waiting += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return found


def _name(code: CodeType) -> tuple[str, str, int]:
    return code.co_filename, code.co_qualname, code.co_firstlineno
