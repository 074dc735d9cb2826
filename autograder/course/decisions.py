"""Decisions by hand: a mark, a comment, or keeping an automatic mark that is in doubt.

A decision stands while the upload, the question's points and the automatic mark stand. Otherwise
nbgrader's `needs_manual_grade` is set again, and saving the decision clears it. Each one that
comes from the marking page goes into a trail, with who made it, when, and what it replaced.
"""

from itertools import takewhile
from typing import Any, NamedTuple

from autograder.course.course import Store
from autograder.grading.assignment import Template
from autograder.grading.files import fingerprint


class Basis(NamedTuple):
    """What a decision is made on. The time of handing in is no part of the `upload`."""

    upload: str = ""
    points: float | None = None
    automatic: float | None = None


def _total(ticks: dict[str, float]) -> float:
    return max(0, round(sum(ticks.values()), 6))


class Decision:
    """One question of one student. The `comments` are those on the cells that answer it."""

    def __init__(self, store: Store, grade: Any, template: Template | None) -> None:
        self.store, self.grade, self._template = store, grade, template
        answers = template.answers_to(grade.name) if template else []
        rows = {each.name: each for each in grade.notebook.comments}
        self.comments = [rows[name] for name in answers if name in rows]
        self.trail: list[dict[str, Any]] = store.get("trail", grade.id) or []
        self._known = store.get("decision", grade.id) or {}
        self.left_behind: float | None = None  # this upload's mark, under an id with no work now

    @property
    def made(self) -> list[Any]:
        """The mark, the extra credit and the comments, with None for each that is not given."""
        comments = [each.manual_comment or None for each in self.comments]
        return [self.grade.manual_score, self.grade.extra_credit or None, *comments]

    @property
    def shown(self) -> Basis:
        """What a marker sees today."""
        return Basis(*self._known.get("shown", ("", self.grade.max_score, self.grade.auto_score)))

    @property
    def outdated(self) -> Basis | None:
        """What it was made on, if that has changed and nobody has looked at it since."""
        is_waiting = (
            self.grade.needs_manual_grade and self._known.get("made", [])[:2] == self.made[:2]
        )
        return Basis(*self._known["made_on"]) if is_waiting else None

    @property
    def made_on(self) -> Basis:
        return self.outdated or self.shown

    @property
    def last(self) -> dict[str, Any] | None:
        """Its entry in the trail. There is none if it was made in some other way."""
        saved = [entry for entry in self.trail if "made" in entry]
        return saved[-1] if saved and saved[-1]["made"] == self.made else None

    @property
    def offers(self) -> list[dict[str, Any]]:
        """The decisions since the last one, which could not be saved as they came. Newest first."""
        return list(takewhile(lambda entry: "offered" in entry, reversed(self.trail)))

    @property
    def version(self) -> str:
        """Changes whenever somebody decides about the work as it is today."""
        count = sum(Basis(*entry["basis"]) == self.shown for entry in self.trail)
        return f"{count} {'' if self.last else fingerprint(self.made)}"

    @property
    def ticks(self) -> dict[str, float]:
        """The items of the rubric that were ticked, with the points that they count for."""
        return dict((self.last or {}).get("ticks", {}))

    @property
    def comment(self) -> str:
        """The gradebook has no place for one on a test with no answer cell of its own."""
        return (self.made[-1] if self.comments else (self.last or {}).get("comment")) or ""

    def why_again(self) -> str:
        """Why a person has to look at it again, or ""."""
        for offer in self.offers:
            return f"{offer['who']}'s decision was not saved, as {offer['offered']}"
        if made_on := self.outdated:
            if made_on.upload != self.shown.upload:
                return "it was marked for an earlier upload"
            if made_on.points != self.shown.points:
                return f"it was marked out of {made_on.points or 0:g}"
            return "it was marked before its automatic mark changed"
        if self.left_behind is not None and not self.last and self.grade.manual_score is None:
            return f"the same upload was given {self.left_behind:g} by hand under another id"
        rubric = self._rubric()
        for text, _ in sorted(self.ticks.items() - rubric.items()):
            return f"“{text}” was ticked, and has changed in the rubric"
        for text in sorted(rubric.keys() - (self.last or {}).get("items", rubric)):
            return f"“{text}” is new in the rubric"
        is_too_much = (self.grade.manual_score or 0) > self.grade.max_score
        return "its mark is more than the question is worth" if is_too_much else ""

    def add(self, entry: dict[str, Any]) -> None:
        self.trail = [*self.trail, entry]
        self.store.put("trail", self.grade.id, value=self.trail)

    def follow_the_rubric(self) -> None:
        """A mark that is the sum of its ticked items stays their sum."""
        rubric, then, last = self._rubric(), self.ticks, self.last
        now = {text: rubric.get(text, points) for text, points in then.items()}
        if last and now != then and last["mark"] == _total(then) and not self.outdated:
            self.grade.manual_score = mark = _total(now)
            changed = last | {"mark": mark, "ticks": now, "made": self.made}
            self.trail = [changed if entry is last else entry for entry in self.trail]
            self.store.put("trail", self.grade.id, value=self.trail)
            self.store.commit()

    def _rubric(self) -> dict[str, float]:
        is_marked = self.grade.manual_score is not None
        return self._template.rubric(self.grade.name) if self._template and is_marked else {}

    def note(self, now: Basis, has_doubt: bool) -> None:
        """Note a grading, and ask for a person unless their decision stands."""
        grade, made_on = self.grade, self.made_on
        is_outdated = made_on != now and any(each is not None for each in self.made)
        is_resolved = made_on == now and self._known.get("doubted") and not grade.needs_manual_grade
        is_kept = is_resolved or (self.last and Basis(*self.last["basis"]) == now)
        is_open = now.automatic is None or (has_doubt and not is_kept)
        grade.auto_score = now.automatic
        grade.needs_manual_grade = is_outdated or (is_open and grade.manual_score is None)
        self._known = {"shown": now, "doubted": has_doubt}
        self._known |= {"made_on": made_on, "made": self.made} if is_outdated else {}
        self.store.put("decision", grade.id, value=self._known)


def marked_by_hand(store: Store, submissions: list[Any]) -> dict[tuple[str, str], float]:
    """The marks by hand, with any extra credit, by their upload and their cell."""
    marks = {}
    for grade in (g for each in submissions for part in each.notebooks for g in part.grades):
        if grade.manual_score is not None or grade.extra_credit:
            made_on = Decision(store, grade, None).made_on
            marks[made_on.upload, grade.cell_id] = grade.score
    return marks
