"""Iterating through part files, as Hadoop does: every round is written out and read back.

A folder holds `iteration-00001`, `iteration-00002`, and so on. Each has its part files, a
`_round.json` with the format's version, the counters and a fingerprint, and last `_SUCCESS`.
"""

import ast
import builtins
import dis
import hashlib
import json
import secrets
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from minimr.runtime.counters import BYTES_READ, BYTES_WRITTEN
from minimr.runtime.errors import InputError, brief, is_library
from minimr.runtime.files import (
    Lines,
    Location,
    Path,
    Split,
    input_files,
    locate,
    new_folder,
    part_file,
    text_line,
)
from minimr.runtime.results import Run
from minimr.runtime.values import ATOMS
from minimr.runtime.vocabulary import Pair, Params, Runner

FORMAT = 1
_MARKER = "_iterations"
_PAIRS = "_pairs"  # beside a text job's part files, the same pairs as literals


class Disk:
    """The folder of one iterated job.

    A job whose input came from `read_lines` is `text`: its mapper gets lines in every round.
    Any other job's pairs are written as Python literals, and come back as the same pairs.
    """

    def __init__(
        self,
        path: Path,
        resume: bool,
        job: Any,
        pairs: Iterable[Pair],
        runner: Runner,
        tasks: tuple[int, int],
    ) -> None:
        self.folder, self.job, self.runner = locate(path), job, runner
        self.text = isinstance(pairs, Lines)
        self.rounds = 0
        self._claim_folder(resume)
        files = pairs.files if isinstance(pairs, Lines) else []
        self._to_read = _size(files)
        if isinstance(pairs, Lines):
            given: Any = pairs.encoding, [hashlib.sha256(file.read()).digest() for file in files]
        else:
            given = pairs
        # It stands for all that the rounds so far have depended on.
        self._fingerprint = fingerprint(job, tasks, given)

    def next_round(self, params: Params, compute: Callable[[], Run], may_skip: bool) -> Run:
        """The next round: as it was stored, if that is known to be this job's, or else computed."""
        place = self._place(self.rounds + 1)
        self._fingerprint = fingerprint(self._fingerprint, params)
        about = self._about(place) if (place / "_SUCCESS").exists() else None
        if about is None:
            run = self._save(compute(), place)
        elif may_skip and about.get("fingerprint") == self._fingerprint:
            run = Run(self.job, params, about["counters"], None, self.runner, [])
        else:
            run = self._confirm(compute(), place)
        run.stored = self._stored_pairs(place)
        self._to_read = run.counters[BYTES_WRITTEN]
        self.rounds += 1
        return run

    def splits(self, mappers: int) -> list[Split]:
        """The next round's input, which the map tasks read from the latest part files."""
        parse = None if self.text else parse_literals
        return Lines(input_files(self._place(self.rounds)), "utf-8", parse).splits(mappers)

    def _claim_folder(self, resume: bool) -> None:
        folder = self.folder
        if not folder.exists():
            with folder.trying("create"):
                folder.system.makedirs(folder.path)
            (folder / _MARKER).write("")
        elif not (folder / _MARKER).exists():
            raise InputError(f"The folder {folder.name} already exists; name a new one.")
        elif not resume and (self._place(1) / "_SUCCESS").exists():
            raise InputError(
                f"The folder {folder.name} already exists; name a new one, "
                "or pass resume=True to carry on from its last finished iteration."
            )

    def _save(self, run: Run, place: Location) -> Run:
        if place.exists():  # what a killed run left unfinished
            place.remove()
        with new_folder(place):
            written = run.write_parts(place, text_line if self.text else literal_line)
            if self.text:
                run.write_parts(place, literal_or_text_line, _PAIRS)
            run.counters.update({BYTES_READ: self._to_read, BYTES_WRITTEN: written})
            about = {
                "format": FORMAT,
                "text": self.text,
                "counters": list(run.counters.items()),
                "fingerprint": self._fingerprint,
            }
            (place / "_round.json").write(json.dumps(about, default=float))
        return run

    def _confirm(self, run: Run, place: Location) -> Run:
        """Take a stored round for ours if we have just computed the very same, part for part."""
        files = input_files(place)
        stored = [[line for _, line in Lines([file], "utf-8")] for file in files]
        line = text_line if self.text else literal_line
        if not self.text:  # the same set may have been written in another order
            stored = [[line(*parse_literals(each)) for each in part] for part in stored]
        if stored != [[line(*pair) for pair in part] for part in self.runner.fetch(run.parts)]:
            raise InputError(
                f"{place.name} is not what this job gives: its code, input, params, number of "
                "tasks, or something that it reads has changed. Name a new folder to start afresh."
            )
        run.counters.update({BYTES_READ: self._to_read, BYTES_WRITTEN: _size(files)})
        return run

    def _about(self, place: Location) -> dict[str, Any]:
        with place.trying("resume from"):
            about = dict(json.loads((place / "_round.json").read()))
            if about["format"] > FORMAT:
                raise InputError(f"{place.name} was written by a newer minimr; upgrade to read it.")
            if about["text"] != self.text:
                raise InputError(f"{place.name} was written by a job with another kind of input.")
            about["counters"] = Counter({_as_name(name): n for name, n in about["counters"]})
            if _size(input_files(place)) != about["counters"][BYTES_WRITTEN]:
                raise InputError(f"A part file in {place.name} has been lost or changed.")
        return about

    def _stored_pairs(self, place: Location) -> Split:
        files = input_files(place)
        typed = [part_file(place, number, _PAIRS) for number in range(len(files))]
        if self.text and not typed[0].exists():  # the first release wrote only the text
            return Lines(files, "utf-8", _parse_text).splits(1)[0]
        return Lines(typed if self.text else files, "utf-8", parse_literals).splits(1)[0]

    def _place(self, number: int) -> Location:
        return self.folder / f"iteration-{number:05}"


def _size(files: list[Location]) -> int:
    return sum(file.system.size(file.path) for file in files)


def _as_name(stored: Any) -> Any:
    """A counter's name. JSON has made a list of one that was a tuple."""
    return tuple(map(_as_name, stored)) if isinstance(stored, list) else stored


def _parse_text(line: str) -> Pair:
    key, tab, value = line.partition("\t")
    return key, value if tab else None


# Pairs as lines of Python literals, which read back exactly.


def literal_line(key: Any, value: Any) -> str:
    r"""A pair as a line that `parse_literals` reads back exactly.

    >>> parse_literals(literal_line("a", (float("inf"), {"b": 2})))
    ('a', (inf, {'b': 2}))
    """
    return f"{_literal(key)}\t{_literal(value)}"


def literal_or_text_line(key: Any, value: Any) -> str:
    """The same, but with its text in place of a key or a value that has no literal."""
    return "\t".join(map(_literal_or_text, (key, value)))


def parse_literals(line: str) -> Pair:
    key, _, value = line.partition("\t")
    return ast.literal_eval(key), ast.literal_eval(value)


def _literal_or_text(value: Any) -> str:
    try:
        return _literal(value)
    except InputError:
        return repr(str(value))


def _literal(value: Any) -> str:
    kind = type(value)
    if isinstance(value, float) and value == value:
        return repr(float(value)).replace("inf", "1e999")
    if value is None or kind in (str, int, bool, bytes):
        return repr(value)
    if kind is dict:
        return "{" + ", ".join(f"{_literal(k)}: {_literal(v)}" for k, v in value.items()) + "}"
    if kind is list:
        return "[" + ", ".join(map(_literal, value)) + "]"
    if kind is tuple:
        return "(" + ", ".join(map(_literal, value)) + ("," if len(value) == 1 else "") + ")"
    if kind is set:  # sorted, so that the same set is the same line in every process
        return "{" + ", ".join(sorted(map(_literal, value))) + "}" if value else "set()"
    raise InputError(
        f"{brief(value)} cannot go through a part file. Between iterations on disk, use text, "
        "ints, floats other than nan, None, and plain tuples, lists, sets and dicts."
    )


# A fingerprint of some code and data, which is the same in the next process if they are.

# Libraries that only calculate. Any other might read a file, the clock or the network.
_CALCULATING = {"builtins", "abc", "copy", "copyreg", "dataclasses", "enum", "typing"}
_CALCULATING |= {"bisect", "collections", "functools", "heapq", "itertools", "operator"}
_CALCULATING |= {"cmath", "fractions", "math", "statistics", "json", "re", "string", "unicodedata"}
_CALCULATING |= {"minimr.mapreduce", "minimr.runtime.counters", "minimr.runtime.keys"}
_REACHING_OUT = {"input", "eval", "exec", "globals", "__import__"}  # and `open`, which is io's


def fingerprint(*things: Any) -> str:
    """It takes in the globals and helpers that a function uses.

    Code that might look outside itself, as by opening a file, gets one that nothing else has.
    """
    total = hashlib.sha256()
    try:
        for word in _words(things, {}):
            total.update(ascii(word).encode() + b"\n")
    except (TypeError, ValueError, RecursionError):
        return secrets.token_hex(16)
    return total.hexdigest()[:32]


def _words(thing: Any, entered: dict[int, Any]) -> Iterator[Any]:
    kind = type(thing)
    if kind in ATOMS or thing is ...:
        yield thing
    elif kind in (set, frozenset):
        yield sorted(ascii(list(_words(item, dict(entered)))) for item in thing)
    elif kind in (tuple, list, dict):
        yield kind.__name__, len(thing)
        for item in thing.items() if kind is dict else thing:
            yield from _words(item, entered)
    elif id(thing) in entered:  # as when a function calls itself
        yield list(entered).index(id(thing))
    else:
        entered[id(thing)] = thing
        yield from _words(_makings(thing), entered)


def _makings(thing: Any) -> Any:
    """What an object is made of. A library's function, class or module goes by its name."""
    if isinstance(thing, CodeType):
        arguments = thing.co_argcount, thing.co_kwonlyargcount, thing.co_varnames
        return thing.co_code, thing.co_exceptiontable, thing.co_consts, thing.co_names, arguments
    if isinstance(thing, FunctionType):
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        if is_library(thing.__code__.co_filename):
            return _library_name(thing.__module__, thing.__qualname__), cells, _attributes(thing)
        defaults = thing.__defaults__, thing.__kwdefaults__
        used = list(_globals_used(thing.__code__, thing.__globals__))
        return thing.__code__, defaults, cells, used, *_attributes(thing).items()
    if isinstance(thing, BuiltinFunctionType) and thing.__module__:
        return _library_name(thing.__module__, thing.__name__)
    if isinstance(thing, type | ModuleType):
        module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
        if module and _is_installed(module):
            return _library_name(module.__name__, thing.__name__)
        return _attributes(thing), getattr(thing, "__bases__", ())
    if hasattr(thing, "__wrapped__"):  # as by functools.cache
        return thing.__wrapped__, {
            k: v for k, v in _attributes(thing).items() if k != "cache_parameters"
        }
    recipe = thing.__reduce_ex__(2)  # how pickle would make it again
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _attributes(thing: Any) -> dict[str, Any]:
    """What has been set on a function, a class or a module, such as `mapper.factor`."""
    every = getattr(thing, "__dict__", {}).items()
    return {name: value for name, value in every if not name.startswith("__") or callable(value)}


def _library_name(module: str, name: str) -> str:
    """The name of something from a library, which is all that there is to know if it calculates."""
    public = module.lstrip("_")  # `_heapq` is the part of `heapq` that is written in C
    if public not in _CALCULATING or name in _REACHING_OUT:
        raise ValueError(f"{module}.{name} might look outside the job")
    return f"{public}.{name}"


def _globals_used(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield namespace.get(step.argval, vars(builtins).get(step.argval))
        elif step.opname == "IMPORT_NAME":
            yield _library_name(step.argval, "")
        elif isinstance(step.argval, CodeType):
            yield from _globals_used(step.argval, namespace)


def _is_installed(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    return is_library(file) if file else module.__name__ in sys.builtin_module_names
