"""Collecting from nbgrader's exchange, without undoing what is in `submitted/` already."""

from collections.abc import Callable
from typing import Any

from autograder.course.course import Course, Store
from autograder.course.downloads import HELD, put_aside
from autograder.grading.files import is_empty, read_timestamp

Uploads = list[dict[str, Any]]  # nbgrader's records, of one upload for each student


def collect_once(
    course: Course, uploads: Uploads, update: bool, copy: Callable[[Uploads], None]
) -> None:
    """Have each upload copied once. It is held beside work that does not say when it came."""
    name, wanted, replaced = course.coursedir.assignment_id, [], []
    with course.locked(), course.gradebook() as gradebook:
        store = Store(gradebook)
        for upload in uploads:
            folder = course.folder("submitted", name, who := upload["username"])
            if not folder.exists() or is_empty(folder):
                wanted.append(upload)
            elif store.get("exchange", name, who) == upload["filename"]:
                continue
            elif came := read_timestamp(folder):
                wanted.append(upload)
                replaced += [folder] if update and came < upload["timestamp"] else []
            else:
                course.log.warning("Not collected: %s has other work, with no timestamp.", who)
                store.put("exchange", name, who, value=HELD)
        put_aside(course, name, replaced, course.log.info)
        if wanted:
            copy(wanted)
        else:
            course.log.info("The exchange has nothing new for %s.", name)
        for upload in wanted:
            folder = course.folder("submitted", name, upload["username"])
            if read_timestamp(folder) == upload["timestamp"]:
                store.put("exchange", name, upload["username"], value=upload["filename"])
        store.commit()
