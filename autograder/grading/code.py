"""Reading a student's code without running it."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from IPython.core.inputtransformer2 import TransformerManager

STRAYS = 20  # lines of a cell that may be left out, so that the rest is Python
_DEFINITION = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
_BLOCK = ast.FunctionDef | ast.ClassDef | ast.For | ast.While | ast.If
_INLINE = ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_COLLECTION = ast.Dict | ast.List | ast.Set | ast.Tuple
_VALUE = _INLINE | _COLLECTION | ast.Call | ast.BinOp | ast.Compare | ast.IfExp | ast.Subscript
_WORK = _BLOCK | ast.Assign | ast.AugAssign | ast.Return | ast.Yield
_PASSING_ON = {"print", "return", "yield", "pass"}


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


@lru_cache(5_000)
def is_python(source: str) -> bool:
    """Whether the cell has code that can run. A `return` outside any function cannot."""
    module = ast.Module(statements(source), [])
    with suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
        compile(module, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        return bool(module.body)
    return False


def _nodes(source: str) -> list[ast.AST]:
    return [node for statement in statements(source) for node in ast.walk(statement)]


@lru_cache(20_000)
def names_bound(node: ast.AST) -> set[str]:
    """The names to which a statement gives a value, outside any function."""
    match node:
        case ast.Import(names=names) | ast.ImportFrom(names=names):
            return {alias.asname or alias.name.partition(".")[0] for alias in names} - {"*"}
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


def formulas_in(source: str) -> set[str]:
    """The functions that do more than print or pass on what they are given."""
    passing_on = set()
    for function in (each for each in statements(source) if isinstance(each, ast.FunctionDef)):
        parts = re.findall(r"\w+|[^\s(),]", " ".join(map(ast.unparse, function.body)))
        if set(parts) <= _PASSING_ON | {each.arg for each in function.args.args}:
            passing_on.add(function.name)
    return functions_in(source) - passing_on


@lru_cache(5_000)
def variables_in(source: str) -> set[str]:
    """The parameters, and the names that are assigned to at any depth."""
    nodes = _nodes(source)
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return stored | {node.arg for node in nodes if isinstance(node, ast.arg)}


def spelt_out(source: str) -> set[str]:
    """The names that a cell defines, even if it is not Python."""
    return defined_in(source).union(functions_in(source), re.findall(r"(?m)^(\w+) *=[^=]", source))


def inner_functions(source: str) -> set[str]:
    """The methods and the inner functions and classes, but for those that Python or a job calls."""
    return set(re.findall(r"(?m)^[ \t]+(?:def|class) +(?!__|cleanup)(\w+)", source))


@lru_cache(5_000)
def free_names(source: str) -> set[str]:
    """The names that a cell uses and does not define.

    >>> sorted(free_names("def f(x): return [g(x, y) for y in data]"))
    ['data', 'g']
    """
    if source.startswith("%%"):  # the code below a magic is only a string to Python
        return {"get_ipython"} | free_names(source.partition("\n")[2])
    used = {node.id for node in _nodes(source) if isinstance(node, ast.Name)}
    return used - variables_in(source) - defined_in(source)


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
    more = {name for each in every if names_written(each) & names for name in _names_in(each)}
    return names if more <= names else needed_for(names | more, sources)


def _names_in(statement: ast.stmt) -> set[str]:
    """All but its loops' variables, which owe nothing to other statements."""
    nodes = list(ast.walk(statement))
    loops = [names_bound(n.target) for n in nodes if isinstance(n, ast.For | ast.comprehension)]
    return {node.id for node in nodes if isinstance(node, ast.Name)}.difference(*loops)


def only_defines(source: str) -> bool:
    """Whether the cell is imports, functions and classes, so that it changes no data."""
    every = statements(source)
    return bool(every) and all(isinstance(statement, _DEFINITION) for statement in every)


def values_in(node: ast.AST) -> list[str]:
    """Each value that is worked out, at any depth, outside any function.

    A call that stands alone is made for its effect, so only its parts count.

    >>> values_in(ast.parse("for n in ns: print({'a': 2, 'b': f(n + 1)})"))
    ["{'a': 2, 'b': f(n + 1)}", '2', 'f(n + 1)', 'n + 1']
    """
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return [value for part in ast.iter_child_nodes(node.value) for value in values_in(part)]
    is_value = isinstance(node, _VALUE) and not isinstance(getattr(node, "ctx", None), ast.Store)
    found = [node] * is_value + (node.values if isinstance(node, ast.Dict) else [])
    parts = [] if isinstance(node, _DEFINITION | _INLINE) else ast.iter_child_nodes(node)
    inner = [value for part in parts for value in values_in(part)]
    return list(dict.fromkeys([*map(ast.unparse, found), *inner]))


def sorts_in(code: list[ast.stmt], offered: str) -> set[str]:
    """What the code is made of. Values of one sort are alternatives, like the words `offered`.

    >>> sorted(sorts_in(statements("x = 'b', 2, 'heap', 'Heep'"), "A heap or a stack?"))
    ["'Heep'", 'Assign', 'Tuple', 'a letter', 'a number', 'an option', 'x']
    """

    def sort_of(node: ast.AST) -> str:
        match node:
            case ast.Constant(bool()):
                return "a truth value"
            case ast.Constant(int() | float()) | ast.UnaryOp() | ast.USub():
                return "a number"
            case ast.Constant(str(text)) if re.fullmatch("[a-zA-Z]", text):
                return "a letter"
            case ast.Constant(str(text)) if re.search(rf"(?<!\w){re.escape(text)}(?!\w)", offered):
                return "an option"
            case ast.Constant() | ast.Name():
                return ast.unparse(node)
        return type(node).__name__

    return {sort_of(node) for each in code for node in ast.walk(each)} - {"Load", "Store"}


def name_one_option(first: str, second: str, offered: str) -> bool:
    """Whether the question writes a word of each side by side, as an option's two names are.

    >>> [name_one_option("x = 3", f"x = {n}", "2. 8, 3. 16") for n in (2, 8, 16)]
    [False, False, True]
    """
    one, other = words_in(first) - words_in(second), words_in(second) - words_in(first)
    pairs = re.findall(r"\b(?=(\w+)[^\w\n,]{,4}[.:|()][^\w\n,]{,4}(\w+))", offered)
    return any(one.intersection(pair) and other.intersection(pair) for pair in pairs)


def values_said(text: str) -> Iterator[str]:
    """The text as code, what it has in brackets, and its numbers and fractions.

    >>> sorted({*values_said("It is 1,5 or 8%.")})
    ['1', '1.5', '15', '5', '8', '8/100']
    """
    for part in (text, *re.findall(r"(?s)[\[{].{,200}[\]}]", text)):
        for shown in (each.value for each in statements(part) if isinstance(each, ast.Expr)):
            yield from values_in(shown)
    text = without_lists(text)
    spellings = " ".join([text, text.replace(",", "."), text.replace(",", "")])
    yield from map("".join, re.findall(r"(?<![\w.-])(-?)0*(\d+(?:\.\d+)?)", spellings))
    yield from re.findall(r"[\d.]{1,20} ?/ ?\d+", text.replace("%", "/100"))


def without_lists(text: str) -> str:
    """A list or a dictionary is tried as a whole. Its items are only a look at the data."""
    return re.sub(r"[\[{][^\[\]{},]*,[^\[\]{}]*[\]}]", "", text)


def prose_in(source: str) -> set[str]:
    """The lines of the comments and the strings."""
    found = re.findall(r"""(?s)\"\"\".*?\"\"\"|\'\'\'.*?\'\'\'|"[^"\n]*"|'[^'\n]*'""", source)
    strings = [re.sub(r"""\A["']+|["']+\Z""", "", each) for each in found]
    return lines_of("\n".join(strings)) | comments_in(source)


def comments_in(source: str) -> set[str]:
    return lines_of("\n".join(re.findall("#.*", source)))


def lines_of(text: str) -> set[str]:
    return {line.strip("#` \t") for line in re.split("[\n`]", text)} - {""}


def as_code(line: str) -> ast.AST | None:
    """The line as a statement that works something out, if it is one.

    >>> [bool(as_code(line)) for line in ("yield a", "if a:", "f(a)", "yield a pair", "print(a)")]
    [True, True, True, False, False]
    """
    is_formula = re.search(r"\w[(\[]| [-+*/] ", line) and not line.startswith(("print(", "raise "))
    if not (is_formula or re.search("[=:]|return|yield", line)):
        return None
    nodes = _nodes(f"{line} pass" if line.endswith(":") else line)
    work = [node for node in nodes if isinstance(node, _WORK)]
    return next(iter(work + nodes if is_formula else work), None)


def new_statements(source: str, released: str) -> list[ast.stmt]:
    """The statements of a cell that were not in it when it was released."""
    stubs = set(map(ast.dump, statements(released)))
    return [each for each in statements(source) if ast.dump(each) not in stubs]


def dead_lines(source: str, released: str, instructors: str) -> list[str]:
    """The lines in the student's functions that can never run, or that keep others from running.

    An inner function can run if those functions or the instructor use it, and it has no namesake.
    """
    own = [each for each in new_statements(source, released) if isinstance(each, _DEFINITION)]
    text = "\n".join(map(ast.unparse, own))
    dead = re.findall("raise NotImplementedError.*", text)
    classes = re.findall(r"(?m)^class \w+", text)
    dead += [heading for heading in classes if classes.count(heading) > 1]
    for block in (node.body for node in _nodes(text) if isinstance(node, _BLOCK)):
        dead += [
            ast.unparse(b) for a, b in pairwise(block) if isinstance(a, ast.Return | ast.Raise)
        ]
        names = [s.name for s in block if isinstance(s, ast.FunctionDef) and not s.decorator_list]
        dead += [f"def {name}" for name in names if names.count(name) > 1]
    users = f"{instructors}\n{text}"
    unused = [name for name in inner_functions(text) if not is_mentioned(name, users)]
    return dead + [f"def {name}" for name in sorted(unused)]


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def is_mentioned(function: str, text: str) -> bool:
    return bool(re.search(rf"(?<!def )\b{function}\b", text))
