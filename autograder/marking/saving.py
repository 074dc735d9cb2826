"""Saving markers' decisions. Those from the server's page and those from a file both come here."""

import math
import time
from datetime import UTC, datetime
from typing import Any, NamedTuple

from nbgrader.api import Grade

from autograder.course.decisions import Basis
from autograder.course.results import Results
from minimr.runtime.errors import InputError


class Sent(NamedTuple):
    """A decision as a page sends it. With no `mark`, the automatic one is kept.

    `source` stands for the marker's browser or file, and `at` is its clock in milliseconds.
    `basis` and `version` say which work, and which earlier decision, the marker had before them.
    """

    id: str
    who: str
    source: str
    at: int
    basis: Basis
    version: str
    mark: float | None
    extra: float | None
    comment: str
    ticks: dict[str, float]
    items: list[str]  # of the rubric that the marker saw


def read_decisions(data: Any) -> list[Sent]:
    """Raises `InputError` unless every one of them is whole, and has a mark that is allowed."""
    try:
        decisions = [Sent(**each | {"basis": Basis(*each["basis"])}) for each in data]
        if all(map(_is_sound, decisions)):
            return decisions
    except (AttributeError, KeyError, TypeError):
        pass
    raise InputError("a decision in it is damaged, or has a mark that is not allowed")


def _is_sound(sent: Sent) -> bool:
    texts = sent.id, sent.who, sent.source, sent.version, sent.comment, *sent.items
    numbers = sent.at, sent.mark or 0, sent.extra or 0, *sent.ticks.values()
    has_a_mark = sent.mark is not None or sent.basis.automatic is not None
    return (
        all(isinstance(text, str) and len(text) <= 20_000 for text in texts)
        and all(type(number) in (int, float) and math.isfinite(number) for number in numbers)
        and 0 <= (sent.mark or 0) <= (sent.basis.points or 0)
        and 0 <= (sent.extra or 0) <= 10_000
        and 0 < sent.at < 1e13
        and has_a_mark
    )


def save(results: Results, sent: Sent) -> str:
    """Save one decision, or offer it to whoever looks next. Returns what came of it.

    The gradebook's next commit keeps it.
    """
    grade = results.gradebook.db.get(Grade, sent.id)
    if grade is None or grade.assignment.name != results.name:
        return "about a question that has been dropped"
    decision = results.decision(grade)
    if any(each["source"] == sent.source and each["at"] >= sent.at for each in decision.trail):
        return "known already"

    last = {} if decision.offers else decision.last or {}
    has_seen_the_last = sent.version == decision.version or last.get("source") == sent.source
    obstacle = ""
    if sent.basis != decision.shown:
        obstacle = "the work has changed since"
    elif not has_seen_the_last:
        obstacle = "someone else had decided meanwhile"

    when = datetime.fromtimestamp(sent.at / 1_000, UTC).strftime("%Y-%m-%d %H:%M UTC")
    entry = sent._asdict() | {"when": when, "saved": time.time()}
    if obstacle:
        decision.add(entry | {"offered": obstacle})
        return "offered again"
    replaced = decision.made
    grade.manual_score, grade.extra_credit, grade.needs_manual_grade = sent.mark, sent.extra, False
    for comment in decision.comments[-1:]:
        comment.manual_comment = sent.comment or None
    decision.add(entry | {"replaced": replaced, "made": decision.made})
    decision.follow_the_rubric()
    return "saved"
