"""What a download said about each submission, which is needed again when marks go back."""

from dataclasses import asdict, dataclass

from autograder.course.store import Store


@dataclass(frozen=True)
class Receipt:
    """`number` is the Canvas user or the Moodle participant. `files` are named as downloaded.

    `late` is None if that is not known. `row` is what Moodle's worksheet said of the upload.
    """

    system: str  # "Canvas" or "Moodle"
    number: str
    late: bool | None
    files: list[str]
    fingerprint: str
    row: str = ""


def read_receipt(store: Store, assignment: str, student: str) -> Receipt | None:
    stored = store.get("receipt", assignment, student)
    return Receipt(**stored) if stored else None


def read_receipts(store: Store, assignment: str) -> dict[str, Receipt]:
    return {who: Receipt(**stored) for who, stored in store.under("receipt", assignment).items()}


def keep_receipt(store: Store, assignment: str, student: str, receipt: Receipt) -> None:
    store.put("receipt", assignment, student, value=asdict(receipt))
