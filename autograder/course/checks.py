"""Reading an instructor's assignment: its questions, and which cells check them."""

import ast
import importlib.util
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

from autograder.questions import Question
from minimr.support.errors import InputError


@dataclass(frozen=True)
class Check:
    """A cell that reads `check(questions.NAME, mapper, reducer)`."""

    name: str
    functions: list[str]  # as expressions in the student's notebook


def parse_check(source: str) -> Check | None:
    """The check that a test cell holds, or None if it is an ordinary cell of asserts."""
    with suppress(SyntaxError):  # it may have a %magic
        match ast.parse(source).body:
            case [ast.Expr(ast.Call(ast.Name("check"), [first, *rest], []))]:
                module, _, name = ast.unparse(first).partition(".")
                if module == "questions":
                    return Check(name, [ast.unparse(argument) for argument in rest])
    return None


def require_plain(source: str) -> None:
    """Refuse a test cell that uses the checker in a way that `parse_check` does not recognise.

    In the student's process `check` does nothing, so such a cell would pass for everyone.
    """
    if re.search(r"\b(check|assess)\s*\(", source):
        raise InputError(
            "A test cell that uses the checker must hold that one call and nothing else, in the "
            f"form check(questions.NAME, function, …). This one does not:\n{source}"
        )


@cache
def load_questions(folder: Path) -> ModuleType:
    """The `questions.py` beside an assignment's notebook, until `forget_questions` is called."""
    path = folder / "questions.py"
    spec = importlib.util.spec_from_file_location(f"questions of {folder}", path)
    if not path.is_file() or not spec:
        raise InputError(f"The notebook checks a question, but there is no {path}.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    with _importing_from(folder):
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


forget_questions = load_questions.cache_clear


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let the folder's modules be imported, and leave no copy of them to go stale."""
    known, no_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = no_bytecode
        for name in set(sys.modules) - known:
            if Path(getattr(sys.modules[name], "__file__", None) or "").is_relative_to(folder):
                del sys.modules[name]


def find_question(folder: Path, check: Check) -> Question:
    question = getattr(load_questions(folder), check.name, None)
    if not isinstance(question, Question):
        raise InputError(f"{folder / 'questions.py'} has no question called {check.name}.")
    if not question.accepts(len(check.functions)):
        raise InputError(f"The check of {check.name} must pass: {', '.join(question.roles)}.")
    return question
