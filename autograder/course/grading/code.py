"""Reading a student's code without running it, and the few changes that are made to it."""

import ast
import re
import sys
import warnings
from collections.abc import Iterator

from IPython.core.inputtransformer2 import TransformerManager

_F_STRING = re.compile(r"""\b(?:f|rf|fr)(["'])(?!\1\1)""", re.IGNORECASE)


def _parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(TransformerManager().transform_cell(source))


def statements(source: str) -> list[ast.stmt]:
    """The cell's statements, but for bare strings. There are none if it is not Python."""
    try:
        body = _parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return [s for s in body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))]


def own_definitions(students: str, instructors: str) -> str:
    """The imports, functions and classes that a student added to one of the instructor's cells."""
    taken = {name for statement in statements(instructors) for name in _defines(statement)}
    added = [statement for statement in statements(students) if _defines(statement) - taken]
    return "\n".join(map(ast.unparse, added))


def _defines(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.Import(names=names) | ast.ImportFrom(names=names):
            return {alias.asname or alias.name for alias in names}
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
    return set()


def without_stubs(source: str, written: set[str]) -> str:
    """The cell without its untouched stubs of the functions that are `written` already."""
    if not written or "NotImplementedError" not in source:
        return source
    every = statements(source)
    kept = [s for s in every if not (_is_stub(s) and _defines(s) <= written)]
    return source if len(kept) == len(every) else "\n".join(map(ast.unparse, kept))


def _is_stub(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.FunctionDef):
        return False
    body = statement.body[1:] if ast.get_docstring(statement) else statement.body
    return [ast.unparse(line) for line in body] == ["raise NotImplementedError()"]


def checks_called(source: str, question: str) -> Iterator[list[str]]:
    """The functions in each `check(questions.QUESTION, …)` of the cell, as expressions."""
    for statement in statements(source) if question in source else []:
        match statement:
            case ast.Expr(ast.Call(ast.Name("check"), [ast.Attribute(attr=name), *functions])):
                if name == question:
                    yield [ast.unparse(function) for function in functions]


def for_this_python(source: str) -> str:
    """The cell, with the f-strings that need Python 3.12 rewritten, if this is an older one."""
    if sys.version_info >= (3, 12) or not _F_STRING.search(source):
        return source
    lines = source.lstrip("\n").split("\n")
    for _ in range(20):
        broken = _broken_line(lines)
        if broken == len(lines):
            return "\n".join(lines)
        before, after = lines[:broken], lines[broken + 1 :]
        tries = ([*before, line, *after] for line in _rewritings(lines[broken]))
        lines = next((each for each in tries if _broken_line(each) > broken), [])
        if not lines:
            break
    return source


def _broken_line(lines: list[str]) -> int:
    """The position of the first line with a syntax error, or the number of lines."""
    try:
        _parse("\n".join(lines))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return min(getattr(error, "lineno", None) or 1, len(lines)) - 1
    return len(lines)


def _rewritings(line: str) -> Iterator[str]:
    """Ways to say the line in an older Python: with triple quotes, or if it only prints, not."""
    if len(line) > 500 or not _F_STRING.search(line):
        return
    yield _with_triple_quotes(line)
    if line.lstrip().startswith("print("):
        yield line[: line.index("print(")] + "pass"


def _with_triple_quotes(line: str) -> str:
    """The line with its f-strings in triple quotes, inside which any quote may be used again."""
    opening = _F_STRING.search(line)
    if not opening:
        return line
    quote, depth = opening[1], 0
    for end in range(opening.end(), len(line)):
        depth += {"{": 1, "}": -1}.get(line[end], 0)
        if line[end] == quote and depth <= 0 and line[end - 1] != "\\":
            head, body = line[: opening.end()], line[opening.end() : end + 1]
            return head + 2 * quote + body + 2 * quote + _with_triple_quotes(line[end + 1 :])
    return line
