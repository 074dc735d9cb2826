"""Reading a student's code without running it."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

_DEFINITION = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef


@lru_cache(2_000)
def statements(source: str) -> list[ast.stmt]:
    """The cell's statements. There are none if it is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(TransformerManager().transform_cell(source)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def defined_in(source: str) -> set[str]:
    return {name for statement in statements(source) for name in names_bound(statement)}


def own_names(source: str) -> set[str]:
    """The functions, classes and variables that a cell defines."""
    own = [s for s in statements(source) if not isinstance(s, ast.Import | ast.ImportFrom)]
    return {name for statement in own for name in names_bound(statement)}


def spelt_out(source: str) -> set[str]:
    """The names that a text defines or fills, even if it is not Python, or only in a comment."""
    defined = r"\b(?:def|class) +(\w+)|^(?:#+ ?|`+)?(\w+) *=(?!=)"
    filled = r"\b(\w+)(?:\[.*\] *\+?=(?!=)|\.(?:add|append|extend|update)\()"
    names = set(map("".join, re.findall(defined, source, re.MULTILINE)))
    return own_names(source) | names | free_names(source).intersection(re.findall(filled, source))


def functions_in(source: str) -> set[str]:
    """The functions and classes that a cell defines."""
    return set(map("".join, re.findall(r"(?m)^(?:def|class) +(\w+)|^(\w+) *= *lambda\b", source)))


def needed_for(names: set[str], sources: list[str]) -> set[str]:
    """The names, and all that is used to define or fill them in these cells, at any depth.

    >>> sorted(needed_for({"a"}, ["c = 1\\nb = c", "a = []\\na.append(b)\\nd = a"]))
    ['a', 'b', 'c']
    """
    every = [statement for source in sources for statement in statements(source)]
    nodes = [node for each in every if _writes_to(each) & names for node in ast.walk(each)]
    more = {node.id for node in nodes if isinstance(node, ast.Name)} - names
    return needed_for(names | more, sources) if more else names


@lru_cache(10_000)
def _writes_to(statement: ast.stmt) -> set[str]:
    if isinstance(statement, _DEFINITION):
        return names_bound(statement)
    return spelt_out(ast.unparse(statement))


def only_defines(source: str) -> bool:
    """Whether the cell has only imports, functions and classes, so that it changes no data."""
    return all(isinstance(statement, _DEFINITION) for statement in statements(source))


def only_for(names: set[str], source: str) -> str:
    """The cell with just its definitions, and the statements that write to one of the names."""
    kept = [s for s in statements(source) if isinstance(s, _DEFINITION) or _writes_to(s) & names]
    return "\n".join(map(ast.unparse, kept))


def before_changes(names: set[str], source: str, released: str) -> Iterator[str]:
    """The cell up to each statement that replaces the student's value for one of the names.

    >>> list(before_changes({"a"}, "a = 1\\nb = a\\na = 2", ""))
    ['a = 1\\nb = a']
    """
    every, bound = statements(source), set[str]()
    for number, statement in enumerate(every):
        if names_bound(statement) & bound & names:
            yield "\n".join(map(ast.unparse, every[:number]))
        if ast.dump(statement) not in map(ast.dump, statements(released)):
            bound |= names_bound(statement)


def never_runs(source: str, released: str, mentioned: str) -> bool:
    """Whether a function that the student wrote has a part that cannot run to its end.

    That is what is left of a stub, a line after a `return`, a `return` in a comment, or a method
    that is not `mentioned`.
    """
    stubs = set(map(ast.dump, statements(released)))
    own = [s for s in statements(source) if isinstance(s, _DEFINITION) and ast.dump(s) not in stubs]
    blocks = [getattr(node, "body", None) for each in own for node in ast.walk(each)]
    early = [line for block in blocks if isinstance(block, list) for line in block[:-1]]
    text = "\n".join(map(ast.unparse, own))
    methods = re.findall(r"(?m)^ +def (?!__|cleanup)(\w+)", text)
    commented = re.findall(r"#\s*((?:return|yield)\b.*)", source)
    return (
        any(statements(line) and line not in released for line in commented)
        or "raise NotImplementedError" in text
        or any(isinstance(line, ast.Return | ast.Raise) for line in early)
        or any(not re.search(rf"(?<!def )\b{name}\b", mentioned) for name in methods)
    )


def worked_on(source: str) -> set[str]:
    """The names that a cell uses for more than to show them.

    >>> sorted(worked_on("a\\nprint(b)\\nlen(c)"))
    ['c', 'len']
    """
    lines = [ast.unparse(statement) for statement in statements(source)]
    return free_names("\n".join(x for x in lines if not re.fullmatch(r"\w+|print\(\w+\)", x)))


def lambdas_in(source: str) -> set[str]:
    """The nameless functions that are outside the cell's definitions."""
    return {
        ast.unparse(node) for node in _outside_definitions(source) if isinstance(node, ast.Lambda)
    }


def _outside_definitions(source: str) -> list[ast.AST]:
    outside = [each for each in statements(source) if not isinstance(each, _DEFINITION)]
    return [node for statement in outside for node in ast.walk(statement)]


def values_shown(source: str) -> set[str]:
    """The expressions that a cell shows or prints, and the numbers and quoted words in its prose.

    >>> sorted(values_shown("len(a)\\nprint(b, 'or 7')  # 8"))
    ["'or 7'", '7', '8', 'b', 'len(a)']
    """
    shown = set[str]()
    for node in _outside_definitions(source):
        match node:
            case ast.Call(ast.Name("print" | "display"), arguments):
                shown.update(map(ast.unparse, arguments))
            case ast.Expr(value) | ast.FormattedValue(value):
                shown.add(ast.unparse(value))
    shown = {each for each in shown if not each.startswith(("print(", "display("))}
    prose = " ".join([*re.findall("#.*", source), *prose_in(" ".join(shown))])
    return shown | set(re.findall(r"""-?\d+(?:\.\d+)?|"\w+"|'\w+'""", prose))


def written_twice(source: str) -> set[str]:
    """The functions that a cell has several versions of, even in a comment or a string."""
    names = re.findall(r"\bdef +(\w+)", source)
    return {name for name in functions_in(source) if names.count(name) > 1}


def prose_in(source: str) -> set[str]:
    """The comments and the strings."""
    strings = re.findall(r"""(?s)\"\"\".*?\"\"\"|\'\'\'.*?\'\'\'|"[^"\n]*"|'[^'\n]*'""", source)
    return {*strings, *(comment.strip() for comment in re.findall("#.*", source))}


def free_names(source: str) -> set[str]:
    """The names that a cell uses and does not define.

    >>> sorted(free_names("def f(x): return [g(x, y) for y in data]"))
    ['data', 'g']
    """
    if source.startswith("%%"):  # the code below a magic is only a string to Python
        return {"get_ipython"} | free_names(source.partition("\n")[2])
    nodes = [node for statement in statements(source) for node in ast.walk(statement)]
    local = {node.arg for node in nodes if isinstance(node, ast.arg)} | defined_in(source)
    names = [node for node in nodes if isinstance(node, ast.Name)]
    local |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {name.id for name in names} - local


def imported_by(source: str) -> set[str]:
    """The packages that a cell imports, at any depth."""
    nodes = [node for statement in statements(source) for node in ast.walk(statement)]
    modules = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    return {module.partition(".")[0] for module in modules}


@lru_cache(20_000)
def names_bound(node: ast.AST) -> set[str]:
    """The names to which a statement gives a value, outside any function."""
    match node:
        case ast.Import(names=names) | ast.ImportFrom(names=names):
            return {alias.asname or alias.name for alias in names if alias.name != "*"}
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(name, ast.Store()):
            return {name}
        case ast.comprehension() | ast.Lambda():  # whose names are their own
            return set()
    return {name for child in ast.iter_child_nodes(node) for name in names_bound(child)}
