"""Small mechanical changes to a program.

Made to a right answer they are faults, which a question should notice. Made to a wrong answer,
one of them may mend it, which shows the line at fault.
"""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

_OPERATORS: dict[type, type] = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult},
    **{ast.Lt: ast.GtE, ast.GtE: ast.Lt, ast.Gt: ast.LtE, ast.LtE: ast.Gt},
    **{ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In},
    **{ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.And: ast.Or, ast.Or: ast.And},
    **{ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.USub: ast.UAdd, ast.FloorDiv: ast.Div},
}
_BOUNDARIES: dict[type, type] = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
_FUNCTIONS = {"min": "max", "max": "min", "sum": "max", "sorted": "list", "set": "list"}


class Change(NamedTuple):
    """A new value for one field of one node. `line` is the line that it is about."""

    node: Any
    field: str
    new: Any
    line: int
    slip: str = ""  # that it would mend, where the node and the field do not say

    @contextmanager
    def made(self) -> Iterator[None]:
        """The tree has this change inside the block, and is as it was afterwards."""
        old = getattr(self.node, self.field)
        setattr(self.node, self.field, self.new)
        try:
            yield
        finally:
            setattr(self.node, self.field, old)

    def described(self) -> str:
        before = _first_line(self.node)
        with self.made():
            return f"`{before}` becomes `{_first_line(self.node)}`"


def mutants(source: str) -> Iterator[tuple[str, str]]:
    """Each version of `source` with one fault in it, after a description of the fault.

    >>> list(mutants("x = a + 1"))
    [('`a + 1` becomes `a - 1`', 'x = a - 1'), ('`1` becomes `2`', 'x = a + 2')]
    """
    tree = ast.parse(source)
    for change in faults(tree):
        with change.made():
            faulty = ast.unparse(tree)
        yield change.described(), faulty


def faults(tree: ast.AST) -> Iterator[Change]:
    for node in ast.walk(tree):
        for field, new in _faults_in(node):
            yield Change(node, field, new, getattr(node, "lineno", 0))


def _first_line(node: ast.AST) -> str:
    return ast.unparse(node).splitlines()[0]


def _faults_in(node: ast.AST) -> Iterator[tuple[str, Any]]:
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) | ast.UnaryOp(op=op):
            if type(op) in _OPERATORS:
                yield "op", _OPERATORS[type(op)]()
        case ast.Compare(ops=[comparison]):
            for table in (_OPERATORS, _BOUNDARIES):
                if type(comparison) in table:
                    yield "ops", [table[type(comparison)]()]
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            yield "value", number + 1
        case ast.Name(id=name) if name in _FUNCTIONS:
            yield "id", _FUNCTIONS[name]
        case ast.Expr(value=ast.Yield() | ast.Call()):
            yield "value", ast.Constant(None)
        case ast.If() | ast.IfExp():
            yield "test", ast.Constant(True)
            yield "test", ast.Constant(False)
