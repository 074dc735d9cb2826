"""Keeping what a student's code makes, and letting it stand in for their answer."""

import builtins
import copy
import io
import math
import re
from collections.abc import Collection, Mapping
from contextlib import redirect_stderr, suppress
from functools import cache
from numbers import Real
from types import CodeType
from typing import Any

Names = dict[str, Any]
Reading = dict[str, int]  # the number of the kept thing that stands in for each name
Choices = dict[str, list[int]]  # the things that could
_TRUTHS = {"yes": "true", "no": "false"}


class StandIns:
    """It works on the notebook's own `names`, and cells reach it as `_stand_ins`."""

    def __init__(self, names: Names) -> None:
        self.names, self.kept, self.students = names, dict[int, Any](), Names()
        self.words = set[str]()
        vars(builtins).update(_stand_ins=self)

    def keep(self, number: int, value: Any) -> None:
        self.kept[number] = _copied(value)

    def keep_each(self, first: int, expressions: list[str]) -> None:
        for number, expression in enumerate(expressions, first):
            self._runs(f"_stand_ins.keep({number}, ({expression}))")

    def note_the_words(self, texts: list[str]) -> None:
        """The single numbers and strings that the student's code made count as written too."""
        self.words = _words(texts + [x for x in self.kept.values() if isinstance(x, Real | str)])

    def keep_if_it_is_said(self, number: int, name: str) -> None:
        """Keep the model answer if the student made, printed or wrote all its parts, in any form.

        A list in the wrong order has those parts too, and is an ordinary wrong answer.
        """
        model, own = self.names.get(name), self.students.get(name)
        parts = _words(model)
        is_misordered = type(own) is type(model) and type(own) is not str and parts <= _words(own)
        written = self.words if is_misordered else self.words | _words(own)
        if (parts and parts <= written) or _is_rounded(own, model):
            self.keep(number, model)

    def note_the_students_names(self) -> None:
        """Any that hide one of Python's own, such as `sum`, are left out."""
        hiding = {name for name in vars(builtins) if not name.startswith("_")}
        self.students = {name: value for name, value in self.names.items() if name not in hiding}

    def put(self, reading: Reading, work: list[str], among: Names | None = None) -> None:
        """Go back to how the student left things, and do the work with the stand-ins."""
        stand_ins = {name: _copied(self.kept.get(number)) for name, number in reading.items()}
        self.names.clear()
        self.names |= (among or self.students) | stand_ins
        for statement in work:
            self._runs(statement)
            self.names |= stand_ins

    def put_the_best(self, choices: Choices, work: list[str], test: str) -> list[int]:
        """Choose for each name by itself, while the others have their model answers.

        The `test` leaves its last line's value in `_score`. Only the real test gives a mark.
        """
        models, best = dict(self.names), Reading()

        def outcome(name: str, thing: int) -> tuple[bool, float, int]:
            self.put({name: thing}, work, among=models)
            with redirect_stderr(io.StringIO()) as complaints:
                has_run = self._runs(test)
            score = self.names.get("_score")
            points = float(score) if isinstance(score, Real) else math.inf
            return has_run, points, -len(complaints.getvalue())

        for name, things in choices.items():
            outcomes = {thing: outcome(name, thing) for thing in things if thing in self.kept}
            best[name] = max(outcomes, key=outcomes.__getitem__, default=-1)
        self.put(best, work)
        return list(best.values())

    def _runs(self, source: str) -> bool:
        with suppress(Exception, SystemExit):
            exec(_compiled(source), self.names)
            return True
        return False


def _words(value: Any) -> set[str]:
    """The words and the rounded numbers that a value is made of.

    >>> sorted(_words({"Oslo": [7.0, 1 / 3], "yes": True}))
    ['0.33', '7', 'oslo', 'true']
    """
    if isinstance(value, Collection) and not isinstance(value, str):
        items = value.items() if isinstance(value, Mapping) else value
        return set[str]().union(*map(_words, items))
    text = re.sub(r"\b(yes|no)\W*$", lambda word: _TRUTHS[word[1]], str(value).lower())
    found = re.findall(r"(\d+\.\d+)|(\w+)", text)
    return {word or f"{round(float(number), 2):g}" for number, word in found}


def _is_rounded(own: Any, model: Any) -> bool:
    """Whether a number is the model's with fewer digits, or with one of them as a percentage.

    >>> [_is_rounded(own, 0.375) for own in (0.4, 37.5, 0.3, 0)]
    [True, True, False, False]
    """
    if not (isinstance(model, float) and isinstance(own, Real) and own):
        return False
    forms = [round(model * scale, digits) for scale in (1, 100, 0.01) for digits in range(7)]
    return round(own, 6) in forms


@cache
def _compiled(source: str) -> CodeType:
    return compile(source, "<stand-in>", "exec")


def _copied(value: Any) -> Any:
    with suppress(Exception):
        return copy.deepcopy(value)
    return value
