"""Whether a mark that was given by hand belongs to the answer that is there now.

For each question the store has the answer that a marker is `shown`. When a regrade changes it
under a mark, the store also keeps the answer that the mark was `given_for`, until the marker
saves or resolves that mark in the Formgrader.
"""

from typing import Any

from autograder.course.store import Store

# An answer is known by two fingerprints: that of the whole upload, and its own.
Answer = list[str]


def given_by_hand(grade: Any) -> bool:
    return grade.manual_score is not None or bool(grade.extra_credit)


def is_for_another_answer(store: Store, grade: Any) -> bool:
    known = store.get("answer", grade.id) or {}
    unchanged = known.get("mark") == [grade.manual_score, grade.extra_credit]
    return bool("given_for" in known and unchanged and grade.needs_manual_grade)


def note_answer(store: Store, grade: Any, answer: Answer, last_upload: str) -> bool:
    """Note that this answer is the one now shown. Returns whether its mark was for another.

    `last_upload` is the fingerprint in the graded notebook that is being replaced. It tells
    what was marked where the store does not.
    """
    known = store.get("answer", grade.id) or {"shown": [last_upload, ""]}
    marked = known["given_for"] if is_for_another_answer(store, grade) else known["shown"]
    changed = given_by_hand(grade) and marked[0] != answer[0] and marked[1] != answer[1]
    doubt = {"given_for": marked, "mark": [grade.manual_score, grade.extra_credit]}
    store.put("answer", grade.id, value={"shown": answer} | (doubt if changed else {}))
    return changed
