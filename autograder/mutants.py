"""Small mechanical changes to a program.

Made to a right answer they are faults, which a question should notice. Made to a wrong answer,
one of them may mend it, which shows the line at fault.
"""

import ast
import math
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


# Small changes that might mend a student's function, the likeliest first.

_COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div)
_WRAPPERS = ("sorted", "set", "list", "abs", "float")
_SWAPS = {"list": "sorted", "set": "sorted", "len": "sum", "sum": "len", "int": "float"}
_NEEDLESS = "a statement that should not be there"
_MISPLACED = "a statement in the wrong place or block"
_SLIPS = {
    "id": "the wrong built-in function",
    "value": _NEEDLESS,
    "ops": "a wrong comparison",
    "op": "a wrong operator",
    "test": "a condition that should not be there",
    "ifs": "a condition that should not be there",
    "elts": "two things the wrong way round",
    "args": "an argument that should not be there",
    "keywords": "an argument that should not be there",
}


def repairs(function: ast.AST) -> list[list[Change]]:
    """The changes, in groups of falling likelihood. The first group is the mechanical faults."""
    nodes: list[Any] = list(ast.walk(function))
    return [
        list(faults(function)),
        [change for node in nodes for change in _in_place(node)],
        [change for node in nodes for change in _of_blocks(node)],
        [change for node in nodes for change in _of_parts(node, _smaller, "a step too many")],
        list(_other_names(nodes)),
        [change for node in nodes for change in _of_parts(node, _larger, "a step that is missing")],
    ]


def slip_mended_by(change: Change) -> str:
    """The kind of slip, in words that do not give the change away."""
    if isinstance(change.node, ast.Constant):
        return "a wrong constant"
    return change.slip or _SLIPS[change.field]


def _in_place(node: Any) -> Iterator[Change]:
    def to(field: str, *values: Any) -> list[Change]:
        return [Change(node, field, value, node.lineno) for value in values]

    match node:
        case ast.Compare(ops=[op]) if isinstance(op, _COMPARISONS):
            yield from to("ops", *([new()] for new in _COMPARISONS if not isinstance(op, new)))
        case ast.BinOp(op=op) if isinstance(op, _ARITHMETIC):
            yield from to("op", *(new() for new in _ARITHMETIC if not isinstance(op, new)))
        case ast.Constant(value=int() | float() as number):
            yield from to("value", *sorted({number - 1, 0, 1, math.inf} - {number}), None)
        case ast.Constant(value=None):
            yield from to("value", 0)
        case ast.Name(id=name) if name in _SWAPS:
            yield from to("id", _SWAPS[name])
        case ast.Tuple(elts=[first, second]):
            yield from to("elts", [second, first])
        case ast.Call(args=[_], keywords=[_]):
            yield from to("keywords", [])
        case ast.Call(func=ast.Attribute(), args=[ast.Constant()]):
            yield from to("args", [])
        case ast.comprehension(ifs=[test]):
            yield Change(node, "ifs", [], test.lineno)


def _of_blocks(node: Any) -> Iterator[Change]:
    """A statement dropped, rewritten, moved, or taken out of the block above it."""
    for field in ("body", "orelse"):
        block = getattr(node, field, []) if isinstance(node, ast.stmt) else []
        for n, statement in enumerate(block):
            before, after = block[:n], block[n + 1 :]
            for line, slip, instead in _in_place_of(statement):
                yield Change(node, field, [*before, *instead, *after], line, slip)
            if before:
                swapped = [*before[:-1], statement, before[-1], *after]
                yield Change(node, field, swapped, statement.lineno, _MISPLACED)
            if before and isinstance(before[-1], ast.For | ast.If):
                indented = _but(before[-1], body=[*before[-1].body, statement])
                yield Change(
                    node, field, [*before[:-1], indented, *after], statement.lineno, _MISPLACED
                )


def _in_place_of(statement: Any) -> Iterator[tuple[int, str, list[Any]]]:
    line = statement.lineno
    yield line, _NEEDLESS, [ast.Pass()]
    match statement:
        case ast.Assign(targets=[ast.Name() | ast.Attribute() as target], value=value):
            slip = "an old value that is overwritten, and should count"
            yield line, slip, [ast.AugAssign(target, ast.Add(), value)]
            old = ast.parse(ast.unparse(target), mode="eval").body
            for name in ("min", "max"):
                yield line, slip, [_but(statement, value=_call(name, old, value))]
        case ast.AugAssign(target=target, value=value):
            yield (
                line,
                "an old value that counts, and should not",
                [ast.Assign([target], value, lineno=line)],
            )
        case ast.Return(value=ast.expr() as value):
            yield line, "a `return` that ends the function too soon", [ast.Expr(ast.Yield(value))]
        case ast.Expr(value=ast.Compare() as value):
            yield line, "a result that is not returned", [ast.Return(value)]
    if isinstance(statement, ast.If) and len(statement.orelse) == 1:  # an elif, or a short else
        yield (
            statement.orelse[0].lineno,
            _MISPLACED,
            [_but(statement, orelse=[]), *statement.orelse],
        )
    if isinstance(statement, ast.For | ast.If) and len(statement.body) > 1:
        first, *middle, last = statement.body
        yield last.lineno, _MISPLACED, [_but(statement, body=[first, *middle]), last]
        yield first.lineno, _MISPLACED, [first, _but(statement, body=[*middle, last])]


def _of_parts(node: Any, variants: Any, slip: str) -> Iterator[Change]:
    """Each expression directly inside the node, replaced by each of its variants."""
    for field, content in ast.iter_fields(node):
        parts = content if isinstance(content, list) else [content]
        for n, part in enumerate(parts):
            is_read = isinstance(getattr(part, "ctx", ast.Load()), ast.Load)
            if not isinstance(part, ast.expr) or not is_read or field == "func":
                continue
            for new in variants(part):
                whole = [*parts[:n], new, *parts[n + 1 :]] if parts is content else new
                yield Change(node, field, whole, part.lineno, slip)


def _smaller(part: ast.expr) -> list[ast.expr]:
    match part:
        case ast.BinOp(left=left, right=right):
            return [left, right]
        case ast.BoolOp(values=values):
            return values
        case ast.UnaryOp(operand=inner) | ast.Subscript(value=inner):
            return [inner]
        case ast.Call(func=ast.Attribute(value=inner), args=[] | [ast.Constant(), *_]):
            return [inner]
        case ast.Call(func=ast.Name(), args=arguments):
            return arguments[:2]
    return []


def _larger(part: ast.expr) -> list[ast.expr]:
    if not isinstance(part, ast.Name | ast.Call | ast.BinOp | ast.Attribute | ast.Subscript):
        return []
    shifted = [ast.BinOp(part, op(), ast.Constant(1)) for op in (ast.Add, ast.Sub)]
    return [*(_call(name, part) for name in _WRAPPERS), *shifted]


def _other_names(nodes: list[Any]) -> Iterator[Change]:
    """One of the function's variables where it reads another."""
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    owners = {id(node.value) for node in attributes}  # no other variable has `.send` or `.items`
    for node in names:
        if node.id in own and isinstance(node.ctx, ast.Load) and id(node) not in owners:
            for name in sorted(own - {node.id}):
                yield Change(node, "id", name, node.lineno, "the wrong variable")


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def _but(node: Any, **fields: Any) -> Any:
    return ast.copy_location(type(node)(**dict(ast.iter_fields(node)) | fields), node)
