"""Who is who: the gradebook's student for each person in Canvas or Moodle.

Only ids are remembered, and one never changes. Canvas knows a person by their `lms_user_id`.
Moodle numbers a person anew for each assignment, and its worksheet gives their address.
"""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

from nbgrader.api import Student

from autograder.course.class_lists import Row, name_in
from autograder.course.course import Course, Store
from autograder.course.downloads import Downloads, Label, slug
from autograder.grading.files import composed

_NAMELESS = re.compile(r"anon_\w{5}|participant_\d+")


class People:
    """The students, once those on today's class lists have been enrolled.

    `participants` has, for each assignment, the id of each person on its Moodle worksheet.
    """

    def __init__(self, course: Course, gradebook: Any) -> None:
        self.gradebook, self.store = gradebook, Store(gradebook)
        self.downloads = Downloads(course, gradebook, self.store)
        self.students = {student.id: student for student in gradebook.students}
        named = [s for i, s in self.students.items() if s.lms_user_id and not i.startswith("anon_")]
        named.sort(key=lambda s: s.id.endswith(f"_{s.lms_user_id}"))  # so that id keeps its work
        self.canvas_users = {student.lms_user_id: student for student in named}
        self.folders = set(course.folders_in("submitted", "*"))
        self.listed: set[str] = set()
        self.participants = defaultdict[str, dict[str, str]](dict)
        for name, sheet in self.downloads.lists.items():
            if sheet.system == "Canvas":
                self.listed |= {self._from_canvas(n, row) for n, row in sheet.people.items()}
            else:
                self.participants[name] = self._from_moodle(name, sheet.people)
                self.listed.update(self.participants[name].values())
        gradebook.db.commit()

    def owners(self, label: Label, assignment: str) -> dict[str, str]:
        """The students who handed in a file, each with their own number. A group has several."""
        if label.anonymous:
            return {self._student(f"anon_{label.number}").id: label.number}
        if label.system == "Canvas":
            return {self._canvas_user(label.number, label.name).id: label.number}
        listed, folder = self.participants[assignment], _as_folder(label.name)
        if groups := self.downloads.groups(assignment):
            members = [number for number, name in groups.items() if _as_folder(name) == folder]
            are_one_group = len({groups[number] for number in members}) == 1
            return {listed[number]: number for number in members if are_one_group}
        sheet = self.downloads.worksheet(assignment)
        name = name_in(sheet.people.get(label.number, {})) if sheet else ""
        on_the_list = listed.get(label.number) if not name or _as_folder(name) == folder else None
        known = self._collected(assignment).get(label.number) or on_the_list
        new = f"{slug(label.name) or 'participant'}_{label.number}".removesuffix("_")
        return {self._student(known or new).id: label.number}

    def ids_of(self, student_id: str) -> list[str]:
        """Every id of one person. Work that came anonymously or with no worksheet has its own."""
        student = self.students.get(student_id)
        person = student and _person(student)
        return [i for i, other in self.students.items() if _person(other) == person] or [student_id]

    def is_unlisted(self, student: Any) -> bool:
        """Whether there is a class list, and nothing is known of this student but their id."""
        listed = set(map(composed, [*self.listed, *self.store.under("listed")]))
        is_known = composed(student.id) in listed or student.last_name or student.lms_user_id
        return bool(listed) and not is_known

    def one_id_each(self, assignment: str, with_work: Collection[str]) -> set[str]:
        """The ids under which work was handed in, and one for each other person in the class."""
        in_class = self.listed | {who for _, who in self.folders}
        if self._collected(assignment):  # only its own worksheet tells who is who in Moodle
            in_class = set(self.participants[assignment].values())
        gone = self.store.under("enrolled").keys() - in_class
        ids = set(with_work)
        seen = {sign for each in ids & self.students.keys() for sign in _signs(self.students[each])}
        for other in sorted(self.students.keys() - gone - ids):
            signs = _signs(self.students[other])
            if seen.isdisjoint(signs) and not _NAMELESS.fullmatch(other):
                ids.add(other)
                seen |= signs
        return ids

    def _collected(self, assignment: str) -> dict[str, str]:
        """The ids under which Moodle's participants were last collected."""
        receipts = self.downloads.receipts(assignment)
        ids = sorted(receipts, key=lambda who: bool(receipts[who].files))
        return {receipts[who].number: who for who in ids if receipts[who].system == "Moodle"}

    def _student(self, student_id: str) -> Any:
        if student_id not in self.students:
            self.students[student_id] = Student(id=student_id)
            self.gradebook.db.add(self.students[student_id])
            self.store.put("enrolled", student_id, value=True)
        return self.students[student_id]

    def _name(self, student: Any, first: str, last: str) -> None:
        """A name that the instructor gave to a student of their own stays."""
        if last and (self.store.get("enrolled", student.id) or not student.last_name):
            student.first_name, student.last_name = first, last

    def _canvas_user(self, number: str, name: str, login: str = "") -> Any:
        if number in self.canvas_users:
            return self.canvas_users[number]
        unlinked = {i for _, i in self.folders} - set(self.students)
        unlinked |= {i for i, student in self.students.items() if not student.lms_user_id}
        ids = sorted(i for i in unlinked if i.endswith(f"_{number}") and not i.startswith("anon_"))
        if re.fullmatch(r"\w[\w.@-]*", login) and (login in unlinked or login not in self.students):
            ids.append(login)  # which is also their name in nbgrader's exchange
        student = self._student(ids[0] if ids else f"{slug(name) or 'student'}_{number}")
        student.lms_user_id, self.canvas_users[number] = number, student
        return student

    def _from_canvas(self, number: str, row: Row) -> str:
        name, login = name_in(row), row.get("sis login id", "")
        student = self._canvas_user(number, re.sub(r"\W", "", composed(name)), login)
        if login in self.students:  # who is this person too, if their work came before the roster
            self.students[login].lms_user_id = self.students[login].lms_user_id or number
        last, _, first = name.partition(", ")
        self._name(student, first, last)
        student.email = student.email or (login if "@" in login else None)
        return str(student.id)

    def _from_moodle(self, assignment: str, rows: dict[str, Row]) -> dict[str, str]:
        """Work that has been collected keeps its id. Anybody else is found by their address."""
        ids = {n: who for n, who in self._collected(assignment).items() if n in rows}
        if any(row.get("group") and row.get("email address") for row in rows.values()):
            ids = {}  # a number may have been a group's
        others = sorted(self.students.keys() - set(ids.values()), reverse=True)
        by_address = {_address(self.students[who]): who for who in others}
        holders = Counter(row.get("email address", "").lower() for row in rows.values())
        for number, row in rows.items():
            name, address = name_in(row), row.get("email address", "")
            if holders[address.lower()] > 1:  # Moodle can allow that, and then it tells nothing
                address = ""
            new = f"{slug(name) or 'participant'}_{number}"
            if (assignment, new) in self.folders:
                ids.setdefault(number, new)
            while address and new in self.students and self.students[new].email:  # a namesake's
                new += "b"
            known = ids.get(number) or (address and by_address.get(address.lower()))
            student = self._student(known or new)
            first, _, last = name.rpartition(" ")
            self._name(student, first, last)
            student.email, ids[number] = address or student.email, student.id
        return ids


def _as_folder(name: str) -> str:
    """A name as Moodle spells it in a download.

    >>> _as_folder("R&D: team_1") == _as_folder("Ramp;D team 1")
    True
    """
    plain = re.sub(r"amp;|lt;|gt;|[&<>\"`|':\\/]", "", html.unescape(composed(name)))
    return plain.replace("_", " ").strip()


def _address(student: Any) -> str:
    return str(student.email or "").lower()


def _person(student: Any) -> str:
    return str(student.lms_user_id or _address(student) or f"id {composed(student.id)}")


def _signs(student: Any) -> set[str]:
    return {_person(student), f"id {composed(student.id)}"}
