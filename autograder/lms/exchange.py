"""Collecting from nbgrader's exchange, without undoing what is in `submitted/` already."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from autograder.course.course import Course, Store
from autograder.course.downloads import put_work_aside
from autograder.course.results import Results
from autograder.grading.files import digest, is_empty, read_timestamp, students_files

Uploads = list[dict[str, Any]]  # nbgrader's records


def collect_once(
    course: Course, uploads: dict[str, Uploads], copy: Callable[[Uploads], None]
) -> None:
    """Have the upload that counts copied once, unless newer work has been filed by hand.

    With `--before-duedate`, that is the newest that came by the student's own deadline, if any did.
    """
    app, name = course.app, course.coursedir.assignment_id
    wanted, replaced = [], {}
    with course.locked(), course.gradebook() as gradebook:
        results = Results(course, gradebook, name) if app.before_duedate and app.duedate else None
        store = Store(gradebook)
        for who, own in uploads.items():
            deadline = results.deadline(who) if results else None
            is_a_choice = app.before_duedate and len(own) > 1
            store.put("cut off", name, who, value=str(deadline) if is_a_choice else None)
            in_time = [each for each in own if each["timestamp"] <= (deadline or datetime.max)]
            upload = max(in_time or own, key=lambda each: each["timestamp"])
            folder = course.folder("submitted", name, who)
            came = read_timestamp(folder)
            is_older = not came or came < upload["timestamp"]
            is_too_late = came in [each["timestamp"] for each in own if each not in in_time]
            if not folder.exists() or is_empty(folder):
                wanted.append(upload)
                replaced[who] = True
            elif store.get("exchange", name, who) == upload["filename"]:
                continue
            elif (is_older and app.update) or (is_too_late and in_time):
                wanted.append(upload)
                replaced[who] = _is_one_of(course, folder, own)
            elif came == upload["timestamp"]:
                store.put("exchange", name, who, value=upload["filename"])
        put_work_aside(course, name, replaced, course.log.info)
        if wanted:
            copy(wanted)
        else:
            course.log.info("The exchange has nothing new for %s.", name)
        for upload in wanted:
            folder = course.folder("submitted", name, upload["username"])
            if came := read_timestamp(folder):  # which an upload gets once it is whole
                store.put("exchange", name, upload["username"], value=upload["filename"])
                work = digest(students_files(folder, course.ignore).files)
                store.put("came at", name, upload["username"], str(came), value=work)
        store.commit()


def _is_one_of(course: Course, folder: Path, uploads: Uploads) -> bool:
    folders = [folder, *(Path(course.app.inbound_path, each["filename"]) for each in uploads)]
    here, *there = (digest(students_files(each, course.ignore).files) for each in folders)
    return here in there
