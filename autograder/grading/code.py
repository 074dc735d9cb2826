"""Reading a student's code without running it."""

import ast
import re
import warnings
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

STRAYS = 3  # lines of a cell that may be left out, so that the rest is Python
_DEFINITION = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
_BLOCK = ast.FunctionDef | ast.ClassDef | ast.For | ast.While | ast.If
_WORK = _BLOCK | ast.Assign | ast.AugAssign | ast.Return | ast.Yield


@lru_cache(5_000)
def statements(source: str, strays: int = 0) -> list[ast.stmt]:
    """The cell's statements. There are none if more lines than `strays` are not Python."""
    if strays and source.startswith("%%"):
        return statements(source.partition("\n")[2], strays - 1)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(TransformerManager().transform_cell(source))
        ast.unparse(tree)  # which fails if it is too deep to be read
        return tree.body
    except SyntaxError as error:
        others = [line for n, line in enumerate(source.split("\n"), 1) if n != error.lineno]
        return statements("\n".join(others), strays - 1) if strays else []
    except (ValueError, RecursionError, MemoryError):
        return []


def _nodes(source: str) -> list[ast.AST]:
    return [node for statement in statements(source) for node in ast.walk(statement)]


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


@lru_cache(10_000)
def names_written(statement: ast.stmt) -> set[str]:
    """The names that a statement binds or may change, as in `a[0] = 1` and `a.sort()`."""
    text = "" if isinstance(statement, _DEFINITION) else ast.unparse(statement)
    return names_bound(statement).union(re.findall(r"(?m)^ *([^\W\d]\w*)[.\[]", text))


def defined_in(source: str) -> set[str]:
    return {name for statement in statements(source) for name in names_bound(statement)}


@lru_cache(5_000)
def own_names(source: str) -> set[str]:
    """The functions, classes and variables that a cell defines."""
    own = [s for s in statements(source) if not isinstance(s, ast.Import | ast.ImportFrom)]
    return {name for statement in own for name in names_bound(statement)}


def functions_in(source: str) -> set[str]:
    """The functions, classes and jobs that a cell defines, even if it is not Python."""
    found = re.findall(r"(?m)^(?:def|class) +(\w+)|^(\w+) *= *(?:lambda\b|Job\()", source)
    return set(map("".join, found))


def spelt_out(source: str) -> set[str]:
    """The names that a cell defines, even if it is not Python."""
    return defined_in(source).union(functions_in(source), re.findall(r"(?m)^(\w+) *=[^=]", source))


def inner_functions(source: str) -> set[str]:
    """The methods and the inner functions, but for those that Python or a job calls."""
    return set(re.findall(r"(?m)^[ \t]+def +(?!__|cleanup)(\w+)", source))


@lru_cache(5_000)
def free_names(source: str) -> set[str]:
    """The names that a cell uses and does not define.

    >>> sorted(free_names("def f(x): return [g(x, y) for y in data]"))
    ['data', 'g']
    """
    if source.startswith("%%"):  # the code below a magic is only a string to Python
        return {"get_ipython"} | free_names(source.partition("\n")[2])
    nodes = _nodes(source)
    local = {node.arg for node in nodes if isinstance(node, ast.arg)} | defined_in(source)
    names = [node for node in nodes if isinstance(node, ast.Name)]
    local |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {name.id for name in names} - local


def imported_by(source: str) -> set[str]:
    """The packages that a cell imports, at any depth."""
    nodes = _nodes(source)
    modules = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    return {module.partition(".")[0] for module in modules}


def needed_for(names: set[str], sources: list[str]) -> set[str]:
    """The names, and all that is used to define or fill them in these cells, at any depth.

    >>> sorted(needed_for({"a"}, ["c = 1\\nb = c", "a = []\\na.append(b)\\nd = a"]))
    ['a', 'b', 'c']
    """
    every = [statement for source in sources for statement in statements(source)]
    nodes = [node for each in every if names_written(each) & names for node in ast.walk(each)]
    more = {node.id for node in nodes if isinstance(node, ast.Name)} - names
    return needed_for(names | more, sources) if more else names


def only_defines(source: str) -> bool:
    """Whether the cell is imports, functions and classes, so that it changes no data."""
    every = statements(source)
    return bool(every) and all(isinstance(statement, _DEFINITION) for statement in every)


def results_of(statement: ast.stmt) -> list[str]:
    """What a statement shows or prints, its nameless functions, and the names that it writes.

    >>> results_of(ast.parse("a = print(b, f'{c:.2}')").body[0])
    ['b', "f'{c:.2}'", 'c', 'a']
    """
    found = [statement.value] if isinstance(statement, ast.Expr) else []
    for node in [] if isinstance(statement, _DEFINITION) else ast.walk(statement):
        match node:
            case ast.Call(ast.Name("print" | "display"), parts) | ast.Expr(ast.Tuple(parts)):
                found = [each for each in found if each is not node] + parts
            case ast.FormattedValue(part) | (ast.Lambda() as part):
                found.append(part)
    return [*map(ast.unparse, found), *sorted(names_written(statement))]


def prose_in(source: str) -> set[str]:
    """The lines of the comments and the strings."""
    found = re.findall(r"""(?s)\"\"\".*?\"\"\"|\'\'\'.*?\'\'\'|"[^"\n]*"|'[^'\n]*'""", source)
    strings = [re.sub(r"""\A["']+|["']+\Z""", "", each) for each in found]
    return lines_of("\n".join(strings + re.findall("#.*", source)))


def lines_of(text: str) -> set[str]:
    return {line.strip("#` \t") for line in text.splitlines()} - {""}


def as_code(line: str) -> ast.AST | None:
    """The line as a statement that works something out, if it is one.

    >>> [bool(as_code(line)) for line in ("yield a", "if a:", "f(a)", "yield a pair", "print(a)")]
    [True, True, True, False, False]
    """
    has_a_call = re.search(r"\w[(\[]", line) and not line.startswith(("print(", "raise "))
    if not (has_a_call or re.search("[=:]|return|yield", line)):
        return None
    nodes = _nodes(f"{line} pass" if line.endswith(":") else line)
    work = [node for node in nodes if isinstance(node, _WORK)]
    return next(iter(work + nodes if has_a_call else work), None)


def dead_lines(source: str, released: str, mentioned: str) -> list[str]:
    """The lines in the student's functions that can never run, or that keep others from running.

    An inner function can run if it is `mentioned`, and has no namesake beside it.
    """
    stubs = set(map(ast.dump, statements(released)))
    own = [s for s in statements(source) if isinstance(s, _DEFINITION) and ast.dump(s) not in stubs]
    text = "\n".join(map(ast.unparse, own))
    dead = re.findall("raise NotImplementedError.*", text)
    for block in (node.body for node in _nodes(text) if isinstance(node, _BLOCK)):
        dead += [ast.unparse(s) for s in block[:-1] if isinstance(s, ast.Return | ast.Raise)]
        names = [s.name for s in block if isinstance(s, ast.FunctionDef) and not s.decorator_list]
        dead += [f"def {name}" for name in names if names.count(name) > 1]
    unused = [name for name in inner_functions(text) if not is_mentioned(name, mentioned)]
    return dead + [f"def {name}" for name in sorted(unused)]


def is_mentioned(function: str, text: str) -> bool:
    return bool(re.search(rf"(?<!def )\b{function}\b", text))


def worked_on(source: str) -> set[str]:
    """The names that a cell uses for more than to look at them.

    >>> sorted(worked_on("a[:5]\\nprint(b)\\nlen(c)"))
    ['c', 'len']
    """
    look = re.compile(r"(print\()?\w+(\[[-\d:]+\])?\)?")
    lines = map(ast.unparse, statements(source))
    return free_names("\n".join(line for line in lines if not look.fullmatch(line)))
