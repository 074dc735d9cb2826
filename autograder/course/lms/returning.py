"""Who is sent a mark and feedback, and under which number Canvas or Moodle knows them."""

from dataclasses import dataclass, field
from typing import Any

from autograder.course.course import Course
from autograder.course.lms.sheets import Sheet
from autograder.course.results import Result, Results
from minimr.support.errors import InputError


@dataclass
class Batch:
    """The results that go back, by number. `remarks` are for the instructor to read."""

    system: str
    judged: Results
    sheet: Sheet | None
    results: dict[str, Result] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    @property
    def assignment(self) -> str:
        return self.judged.name

    @property
    def worth(self) -> float:
        return sum(self.judged.worth.values())

    def leave_out(self, result: Result, why: str) -> None:
        self.remarks.append(f"Left out {result.student.id}: {why}.")


def gather(course: Course, gradebook: Any, assignment: str, unfinished_too: bool) -> Batch:
    """The final results, and perhaps those that are only unfinished. None is stale or in doubt."""
    results = Results(course, gradebook, assignment)
    people, receipts = results.people, results.receipts
    people.downloads.require_readable(assignment)
    system, sheet = "Canvas", people.downloads.roster
    numbers = {student.id: student.lms_user_id for student in people.students.values()}
    worksheet = people.downloads.worksheets[assignment]
    systems = {receipt.system for receipt in receipts.values() if receipt.files}
    if "Moodle" in systems or (worksheet and not systems):
        system, sheet = "Moodle", worksheet
        listed = people.participants[assignment].items()
        numbers = {each: number for number, who in listed for each in people.ids_of(who)}
        numbers |= {who: receipt.number for who, receipt in receipts.items() if receipt.files}
    if not (sheet or systems):
        raise InputError(
            f"Nothing says who the students of {assignment} are in Canvas or Moodle. Run "
            f"`nbgrader zip_collect {assignment} --force`, or `minimr-course roster FILE`."
        )

    batch = Batch(system, results, sheet)
    for result in results.everyone():
        who, number = result.student, numbers.get(result.student.id)
        if result.status == "missing" and not result.to_do:
            continue
        if result.in_doubt or not result.points or not (result.final or unfinished_too):
            batch.leave_out(result, f"first {'; '.join(result.to_do)}")
        elif not number and who.id in receipts and who.id.startswith("anon_"):
            batch.results[who.id] = result
        elif not number:
            batch.leave_out(result, f"it is not known who this is in {system}")
        elif number in batch.results:
            raise InputError(
                f"{batch.results[number].student.id} and {who.id} are one person in {system}, and "
                f"both have handed in {assignment}. Remove the submission that should not count."
            )
        else:
            batch.results[number] = result
    return batch
