"""Keeping what a student's code makes, and letting it stand in for their answer."""

import builtins
import copy
import io
import math
from contextlib import redirect_stderr, suppress
from functools import cache
from numbers import Real
from types import CodeType
from typing import Any

Names = dict[str, Any]
Reading = dict[str, int]  # the number of the kept thing that stands in for each name
Choices = dict[str, list[int]]  # the things that could


class StandIns:
    """It works on the notebook's own `names`, and cells reach it as `_stand_ins`."""

    def __init__(self, names: Names) -> None:
        self.names, self.kept, self.students = names, dict[int, Any](), Names()
        vars(builtins).update(_stand_ins=self)

    def keep(self, number: int, value: Any) -> None:
        self.kept[number] = _copied(value)

    def keep_each(self, first: int, expressions: list[str]) -> None:
        for number, expression in enumerate(expressions, first):
            self._runs(f"_stand_ins.keep({number}, ({expression}))")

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


@cache
def _compiled(source: str) -> CodeType:
    return compile(source, "<stand-in>", "exec")


def _copied(value: Any) -> Any:
    with suppress(Exception):
        return copy.deepcopy(value)
    return value
