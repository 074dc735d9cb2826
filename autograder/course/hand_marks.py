"""Whether a mark that was given by hand still stands.

It stands while the question's points stand and, for a written answer, its text; for anything
else, the whole upload. For each question the store has what a marker is `shown`. When that is no
longer what a mark was `given_for`, the store keeps that too, until the mark is saved or resolved.
"""

from typing import Any, NamedTuple

from autograder.course.store import Store


class Basis(NamedTuple):
    """What a mark is given for. Unlike `answer`, `upload` covers the time of handing in too."""

    upload: str
    answer: str
    points: float | None = None  # which the first releases did not store

    def fits(self, other: "Basis") -> bool:
        same_work = self.upload == other.upload or self.answer == other.answer
        return same_work and self.points in (None, other.points)


def given_by_hand(grade: Any) -> bool:
    return grade.manual_score is not None or bool(grade.extra_credit)


def shown(store: Store, grade: Any) -> Basis:
    """What a marker sees for this question today."""
    return Basis(*(store.get("answer", grade.id) or {}).get("shown", ["", ""]))


def given_for_another(store: Store, grade: Any) -> Basis | None:
    """What the mark was given for, if that has changed and nobody has looked at it since."""
    known = store.get("answer", grade.id) or {}
    unchanged = known.get("mark") == [grade.manual_score, grade.extra_credit]
    return Basis(*known["given_for"]) if unchanged and grade.needs_manual_grade else None


def note_basis(store: Store, grade: Any, marked: Basis, now: Basis) -> bool:
    """Note what the mark was given for, and what is there now. Returns whether it is in doubt."""
    in_doubt = given_by_hand(grade) and not marked.fits(now)
    doubt = {"given_for": marked, "mark": [grade.manual_score, grade.extra_credit]}
    store.put("answer", grade.id, value={"shown": now} | (doubt if in_doubt else {}))
    return in_doubt
