"""A course to which a term's events happen, beside the facts that its marks should follow."""

import json
import re
import shutil
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.course.courses import Course, answer, essay, graded, read_csv
from tests.course.platforms import download, returned, roster, worksheet

ZERO = 'c.LateSubmissionPlugin.penalty_method = "zero"'
NUMBERS = {"ada": 101, "bob": 102}


class Upload(NamedTuple):
    """The factor is in the student's code. The day is one in January."""

    factor: int
    essay: str
    day: int


@dataclass
class Facts:
    """All that a mark should depend on."""

    factor: int = 2  # what the question asks numbers to be multiplied by
    bonus: bool = True  # whether there is a second test
    worth: dict = field(default_factory=lambda: {"test": 3, "why": 5})
    due: int | None = None
    zero: bool = False
    uploads: dict = field(default_factory=dict)  # None for a PDF
    extensions: dict = field(default_factory=dict)
    by_hand: dict = field(default_factory=dict)  # by student and question: (basis, points)

    def cells(self):
        return [
            answer("times", f"def times(x):\n    return {self.factor} * x"),
            graded("test", f"assert times(1) == {self.factor}", self.worth["test"]),
            *[graded("bonus", "assert times(0) == 0")] * self.bonus,
            essay("why", self.worth["why"]),
        ]

    def raw_score(self, who):
        points = {"test": self.worth["test"] * (self.uploads[who].factor == self.factor)}
        points |= {
            name: given for (whose, name), (_, given) in self.by_hand.items() if whose == who
        }
        return sum(points.values()) + self.bonus


class Term:
    """A course whose work comes through nbgrader's exchange."""

    def __init__(self, folder, facts):
        self.facts, self.files, self.shown = facts, {}, {}
        self.had = {}  # the factor in each student's copy of the test
        self.secrets = defaultdict(list)  # each upload has a new one
        self.course = Course.ordinary(folder, facts.cells())
        self.course.press("generate_assignment")
        self.enrol()

    def enrol(self):
        with self.course.gradebook() as book:
            for who in NUMBERS:
                book.add_student(who)

    def rows(self):
        """The export, by the name that the facts use."""
        rows = self.course.quick_grades()
        by_name = {student.partition("_")[0]: row for student, row in rows.items()}
        assert len(by_name) == len(rows)
        return by_name

    def basis(self, who, question):
        """What a mark by hand would be given for."""
        upload = self.facts.uploads[who]
        automatic = question == "test" and upload.factor == self.facts.factor
        return self.files[who], self.facts.worth[question], automatic

    def in_doubt(self, who):
        marks = [(name, b) for (whose, name), (b, _) in self.facts.by_hand.items() if whose == who]
        stale = [name for name, basis in marks if basis != self.basis(who, name)]
        is_lost = (upload := self.facts.uploads.get(who)) and upload.factor != self.facts.factor
        is_open = is_lost and self.had[who] != self.facts.factor and "test" not in dict(marks)
        return [*stale, "test"] if is_open else stale

    def is_late(self, who):
        due = self.facts.due
        return due and self.facts.uploads[who].day > due + self.facts.extensions.get(who, 0)

    def final_score(self, who):
        """The one score that may be called final today, or None if there is none."""
        if self.facts.uploads.get(who) and (who, "why") in self.facts.by_hand:
            score = 0 if self.facts.zero and self.is_late(who) else self.facts.raw_score(who)
            return None if self.in_doubt(who) else score

    def hand_in(self, who, upload):
        self.facts.uploads[who] = upload = upload and Upload(*upload)
        self.files[who], self.had[who] = {"hw.pdf": "%PDF"}, self.facts.factor
        if upload:
            work = self.course.notebook().write("times", f"times = lambda x: {upload.factor} * x")
            self.files[who] = {"hw.ipynb": json.dumps(work.write("why", upload.essay))}
        self.deliver(who, upload)

    def deliver(self, who, upload):
        shutil.rmtree(self.course.root / "submitted" / who, ignore_errors=True)
        self.secrets[who].append(f"{who} {len(self.secrets[who])}")
        stamps = {"submission_secret.txt": self.secrets[who][-1]}
        stamps |= {"timestamp.txt": f"2027-01-{upload.day} 12:00 UTC"} if upload else {}
        for name, text in (self.files[who] | stamps).items():
            self.course.submit(who, text.encode(), name)

    def grade(self):
        if self.facts.uploads:
            assert self.course.api().autograde("hw", "*", force=False)["success"]
        readable = [who for who, upload in self.facts.uploads.items() if upload]
        self.shown = {(who, q): self.basis(who, q) for who in readable for q in ("test", "why")}

    def mark(self, who, points, question="why"):
        if (who, question) in self.shown:
            self.facts.by_hand[who, question] = self.shown[who, question], points
            self.course.mark(self.rows()[who]["student_id"], question, points)

    def extend(self, who, days):
        self.facts.extensions[who] = days
        self.course.command("extend", "hw", who, "--days", days)

    def set_deadline(self, day, zero):
        self.facts.due, self.facts.zero = day, zero
        self.course.configure(ZERO if zero else ZERO.replace("zero", "none"))
        with self.course.gradebook() as book:
            book.update_or_create_assignment("hw", duedate=day and f"2027-01-{day} 13:00 UTC")

    def correct(self, factor, bonus, **worth):
        self.facts.factor, self.facts.bonus = factor, bonus
        self.facts.worth |= worth
        self.course.write_source(self.facts.cells())
        self.course.press("generate_assignment")

    def send(self, generate=True):
        """Give students their feedback. Returns the total that each of them is then shown."""
        if generate:
            self.course.press("generate_feedback", ok=None)
        self.course.press("release_feedback", ok=None)
        pages = {who: self.pages(who) for who in NUMBERS}
        assert all(len(own) <= 1 for own in pages.values())
        return {who: total for who, own in pages.items() for total in _totals("".join(own))}

    def pages(self, who):
        """All that the student can fetch from the exchange, for any of their uploads."""
        return [page for each in self.secrets[who] for page in self.course.released_pages(each)]

    def settle(self):
        """Do all that the export asks for."""
        self.grade()
        for who in (who for who, upload in self.facts.uploads.items() if upload):
            for question in {"why", *self.in_doubt(who)}:
                self.mark(who, self.facts.by_hand.get((who, question), (0, 1))[1], question)

    def own_events(self, rng, who):
        return [
            lambda: self.extend(who, rng.choice([0, 2, 4])),
            lambda: self.set_deadline(rng.choice([None, 10, 11, 12]), rng.random() < 0.8),
        ]

    def random_event(self, rng):
        """Returns the totals that reached students, if any did."""
        who, facts = rng.choice(list(NUMBERS)), self.facts
        upload = rng.choice([2, 3]), rng.choice(["Because.", "Why not?"]), rng.choice([10, 12, 14])
        other_code = facts.uploads.get(who) and facts.uploads[who]._replace(factor=upload[0])
        question = rng.choice(["why", "why", "test"])
        events = [
            lambda: self.hand_in(who, upload if rng.random() < 0.9 else None),
            lambda: self.hand_in(who, other_code or upload),
            *[self.grade, self.settle, lambda: self.mark(who, rng.randint(1, 2), question)],
            *[lambda: self.send(generate=rng.random() < 0.5)] * 2,
            lambda: self.correct(rng.choice([2, 3]), rng.random() < 0.5),
            lambda: self.correct(facts.factor, facts.bonus, **{question: rng.choice([3, 5, 20])}),
            *self.own_events(rng, who),
        ]
        return rng.choice(events)() or {}


class PlatformTerm(Term):
    """A course whose work comes from Canvas or Moodle. There it is late after the 12th."""

    def __init__(self, folder, facts, system):
        self.system, self.events, self.attachments, self.most = system, 0, {}, None
        self.late, self.wrong_download = set(), False
        super().__init__(folder, facts)
        self.set_deadline(None, zero=True)

    def enrol(self):
        pass

    def is_late(self, who):
        return who in self.late

    def named(self, who, number, file):
        if self.system == "Moodle":
            return f"{who.title()}_{number}_assignsubmission_file/{file}"
        late, attachment = "LATE_" * (who in self.late), self.attachments.get(who, 5_000)
        return f"{who}_{late}{number}_{attachment}_{file}"

    def deliver(self, who, upload):
        self.late |= {who} if upload and upload.day > 12 else set()
        self.events += 1
        self.attachments[who] = 5_000 + self.events
        self.download()

    def download(self):
        self.wrong_download = False
        files = {
            self.named(each, NUMBERS[each], name): text
            for each, own in self.files.items()
            for name, text in own.items()
        }
        download(self.course, files)

    def add_list(self, most, right=True):
        people = NUMBERS if right else {"ada": 201, "eve": 202}
        if self.system == "Canvas":
            people = people if right else {"eve": 202}
            text = roster(*((number, who) for who, number in people.items()), most=most)
        else:
            text = worksheet(most=most)
            for who, number in people.items():
                row = number, who.title(), f"{who}@x.org", " - 1 day late" * (who in self.late), ""
                line = worksheet(row, most=most, came=self.attachments.get(who)).splitlines()[1]
                text += f"{line}\n".replace("Submitted", "Submitted" if who in self.files else "No")
        (self.course.root / "list.csv").write_text(text)
        self.course.command("roster", "list.csv", *["hw"] * (self.system == "Moodle"))
        self.most = most

    def add_or_remove_a_wrong_download(self):
        if self.wrong_download:
            self.download()
        elif self.files:
            twin = Course(self.course.root, "twin")
            if not twin.source.exists():
                self.course.another("twin", self.facts.cells(), name="hw")
            is_canvas = self.system == "Canvas"
            name = "ada_101_9000_hw.ipynb" if is_canvas else self.named("eve", 202, "hw.ipynb")
            self.wrong_download = download(
                self.course, {name: json.dumps(twin.notebook(name="hw"))}
            )

    def grade(self):
        if self.files:
            self.course.collect()
        super().grade()
        if self.wrong_download:  # whose work a marker leaves alone
            self.shown = {}

    def send(self, generate=True):
        """Each total on the assignment's own scale, once the marks and the feedback agree on it."""
        shutil.rmtree(self.course.root / "returned", ignore_errors=True)
        if "Wrote" not in self.course.command("marks", "hw", ok=None):
            return {}
        worth = sum(self.facts.worth.values()) + self.facts.bonus
        most = self.most or worth
        rows = [list(row.values()) for row in read_csv(self.course.root / "returned/hw-marks.csv")]
        self.course.command("feedback", "hw")
        totals = {}
        for who, number in NUMBERS.items():
            own = [row for row in rows if f"Participant {number}" in row or str(number) in row[:2]]
            if mark := own and own[0][2 if self.system == "Moodle" else 3]:
                (page,) = (v for k, v in returned(self.course).items() if f"_{number}_" in k)
                (totals[who],) = _totals(page.decode())
                assert mark == f"{totals[who] * most / worth:.2f}"
        return totals

    def settle(self):
        self.download()
        self.add_list(50)
        super().settle()

    def own_events(self, rng, who):
        return [
            *[lambda: self.add_list(rng.choice([10, 100]), right=rng.random() < 0.6)] * 3,
            self.add_or_remove_a_wrong_download,
        ]


def _totals(page):
    return [float(total) for total in re.findall(r"(?:\(Score|# hw): ([\d.]+) /", page)]
