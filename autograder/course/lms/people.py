"""Who is who: one student in the gradebook for each person in Canvas or Moodle.

A student's id never changes once it has been given. Canvas's user id is kept as `lms_user_id`.
Moodle numbers a person anew for each assignment, and only its worksheet gives their address.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import asdict, replace
from typing import Any

from nbgrader.api import Student

from autograder.course.lms.names import Label, slug
from autograder.course.lms.receipts import keep_receipt, read_receipt
from autograder.course.lms.sheets import Sheet, about_upload, marked_late, name_in
from autograder.course.store import Store


class People:
    """Finds or adds the students that a download or a sheet speaks of."""

    def __init__(self, gradebook: Any, store: Store, folders: Iterable[tuple[str, str]]) -> None:
        """`folders` has the assignment and the student of all that has been collected so far."""
        self.gradebook, self.store = gradebook, store
        self.students = {student.id: student for student in gradebook.students}
        self.folders = list(folders)

    def canvas_users(self) -> set[str]:
        return {student.lms_user_id for student in self.students.values() if student.lms_user_id}

    def take_in(self, sheet: Sheet, assignment: str) -> list[str]:
        """Enrol a sheet's people, and keep it for sending marks back. Returns their ids."""
        people = sheet.people()
        if sheet.system == "Canvas":
            self.store.put("sheet", "Canvas", value=asdict(sheet))
            return [self._enrol_from_canvas(number, row) for number, row in people.items()]
        self.store.put("sheet", "Moodle", assignment, value=asdict(sheet))
        return [self._enrol_from_moodle(assignment, number, row) for number, row in people.items()]

    def owners(self, label: Label, assignment: str) -> dict[str, str]:
        """The students who handed in a file, each with their own number. A group has several."""
        if label.anonymous:
            return {self._student(f"anon_{label.number}").id: label.number}
        if label.system == "Canvas":
            return {self._canvas_user(label.number, label.name).id: label.number}
        sheet = stored_sheet(self.store, "Moodle", assignment)
        rows = sheet.people() if sheet else {}
        members = [n for n, row in rows.items() if slug(row.get("Group", "")) == slug(label.name)]
        if members:
            return {self._participant(assignment, number, "").id: number for number in members}
        if not label.number:
            return {self._student(slug(label.name)).id: ""}
        return {self._participant(assignment, label.number, label.name).id: label.number}

    def reveal(self, anonymous_student: str, user: str) -> None:
        """Note whose work it was that Canvas gave out anonymously."""
        self._student(anonymous_student).lms_user_id = user

    def _student(self, student_id: str) -> Any:
        if student_id not in self.students:
            self.students[student_id] = Student(id=student_id)
            self.gradebook.db.add(self.students[student_id])
        return self.students[student_id]

    def _canvas_user(self, number: str, name: str, login: str = "") -> Any:
        named = {i: s for i, s in self.students.items() if not i.startswith("anon_")}
        known = [i for i, student in named.items() if student.lms_user_id == number]
        unlinked = {i for _, i in self.folders} - set(self.students)
        unlinked |= {i for i, student in named.items() if not student.lms_user_id}
        known += sorted(i for i in unlinked if i.endswith(f"_{number}"))
        if re.fullmatch(r"\w[\w.@-]*", login) and (login in unlinked or login not in self.students):
            known.append(login)  # which is also their name in nbgrader's exchange
        student = self._student(known[0] if known else f"{slug(name) or 'student'}_{number}")
        student.lms_user_id = number
        return student

    def _enrol_from_canvas(self, number: str, row: dict[str, str]) -> str:
        name, login = name_in(row), row.get("SIS Login ID", "")
        student = self._canvas_user(number, re.sub(r"\W", "", name), login)
        student.last_name, _, student.first_name = name.partition(", ")
        student.email = student.email or (login if "@" in login else None)
        return str(student.id)

    def _participant(self, assignment: str, number: str, name: str, email: str = "") -> Any:
        linked = self.store.get("participant", assignment, number)
        known = [linked] if linked else []
        known += [i for a, i in self.folders if a == assignment and i == f"{slug(name)}_{number}"]
        known += [i for i, s in self.students.items() if email and _address(s) == email.lower()]
        new = f"{slug(name) or 'participant'}_{number}"
        while email and new in self.students and _address(self.students[new]):  # a namesake's
            new += "b"
        student = self._student(known[0] if known else new)
        self.store.put("participant", assignment, number, value=student.id)
        self.store.put(
            "moodle name", student.id, value=slug(name) or self.store.get("moodle name", student.id)
        )
        return student

    def _enrol_from_moodle(self, assignment: str, number: str, row: dict[str, str]) -> str:
        name, email = name_in(row), row.get("Email address", "")
        student = self._participant(assignment, number, name, email)
        if name and not student.last_name:
            student.first_name, _, student.last_name = name.rpartition(" ")
        student.email = email or student.email
        receipt, about = read_receipt(self.store, assignment, student.id), about_upload(row)
        if receipt and receipt.row != about:
            renewed = replace(receipt, late=marked_late(about), row=about)
            keep_receipt(self.store, assignment, student.id, renewed)
        return str(student.id)


def stored_sheet(store: Store, *key: str) -> Sheet | None:
    stored = store.get("sheet", *key)
    return Sheet(**stored) if stored else None


def one_id_each(students: Iterable[Any], with_work: Collection[str], store: Store) -> set[str]:
    """The ids under which work was handed in, and one for each other person."""
    persons = _persons(students, store)
    ids, seen = set(with_work), {persons[each] for each in with_work if each in persons}
    for student_id, person in sorted(persons.items()):
        nameless = re.fullmatch(r"anon_\w{5}|participant_\d+", student_id)
        if person not in seen and not nameless:
            seen.add(person)
            ids.add(student_id)
    return ids


def ids_of(student_id: str, students: Iterable[Any], store: Store) -> list[str]:
    """Every id of the person who has this one."""
    persons = _persons(students, store)
    return [each for each, person in persons.items() if person == persons[student_id]]


def _persons(students: Iterable[Any], store: Store) -> dict[str, tuple[str, str]]:
    """For each id, something that only the same person's other ids share.

    A person has several if their work was collected anonymously, or without a worksheet.
    """
    by_id = {student.id: student for student in students}
    names = {i: name for i, name in store.under("moodle name").items() if name != "participant"}
    addresses: dict[str, set[str]] = {}
    for student_id, name in names.items():
        if student_id in by_id and _address(by_id[student_id]):
            addresses.setdefault(name, set()).add(_address(by_id[student_id]))

    def person(student: Any) -> tuple[str, str]:
        if student.lms_user_id:
            return "Canvas", student.lms_user_id
        if student.id not in names:
            return "id", student.id
        namesakes = addresses.get(names[student.id], set())
        guess = min(namesakes) if len(namesakes) == 1 else names[student.id]
        return "Moodle", _address(student) or guess

    return {student_id: person(student) for student_id, student in by_id.items()}


def _address(student: Any) -> str:
    return str(student.email or "").lower()
