"""Who is sent a mark and feedback, and under which number Canvas or Moodle knows them."""

from dataclasses import dataclass, field
from typing import Any

from autograder.course.course import Course
from autograder.course.lms.people import stored_sheet
from autograder.course.lms.receipts import Receipt, read_receipts
from autograder.course.lms.sheets import Sheet
from autograder.course.results import Result, Results
from minimr.support.errors import InputError


@dataclass
class Batch:
    """The results that go back, by number. `remarks` are for the instructor to read."""

    system: str
    assignment: str
    worth: float
    sheet: Sheet | None
    receipts: dict[str, Receipt]
    results: dict[str, Result] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def leave_out(self, result: Result, why: str) -> None:
        self.remarks.append(f"Left out {result.student.id}: {why}.")


def gather(course: Course, gradebook: Any, assignment: str, unfinished_too: bool) -> Batch:
    """The final results, or all that are up to date. Someone who handed in nothing has none."""
    results = Results(course, gradebook, assignment)
    store = results.store
    receipts = read_receipts(store, assignment)
    participants = {who: number for number, who in store.under("participant", assignment).items()}
    if participants:
        system, sheet = "Moodle", stored_sheet(store, "Moodle", assignment)
    else:
        system, sheet = "Canvas", stored_sheet(store, "Canvas")
    if not (sheet or receipts):
        raise InputError(
            f"Nothing says who the students of {assignment} are in Canvas or Moodle. Run "
            f"`nbgrader zip_collect {assignment} --force`, or `minimr-course roster FILE`."
        )

    batch = Batch(system, assignment, sum(results.worth.values()), sheet, receipts)
    for result in results.everyone():
        who = result.student
        number = participants.get(who.id) if participants else who.lms_user_id
        if result.status == "missing":
            continue
        if not result.final and (result.status == "ungraded" or not unfinished_too):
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
