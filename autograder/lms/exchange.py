"""Collecting from nbgrader's exchange, without undoing what is in `submitted/` already."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from autograder.course.course import Course, Store
from autograder.course.downloads import HELD, copies_put_aside, put_aside
from autograder.course.results import Results
from autograder.grading.files import Files, copy_files, instructors_files, is_empty, read_timestamp

Uploads = list[dict[str, Any]]  # nbgrader's records


def collect_once(
    course: Course, uploads: dict[str, Uploads], copy: Callable[[Uploads], None]
) -> None:
    """Have the upload that counts copied once, and only to where there is no work.

    With `--before-duedate`, that is the newest that came by the student's own deadline, if any did.
    Work that was filed by hand counts instead, if it came between that `first` time and the `last`.
    """
    app, name = course.app, course.coursedir.assignment_id
    wanted, replaced, back = [], [], {}
    with course.locked(), course.gradebook() as gradebook:
        results = Results(course, gradebook, name) if app.before_duedate and app.duedate else None
        store = Store(gradebook)
        for who, own in uploads.items():
            deadline = results.deadline(who) if results else None
            is_a_choice = app.before_duedate and len(own) > 1
            store.put("cut off", name, who, value=str(deadline) if is_a_choice else None)
            by_time = {each["timestamp"]: each for each in own}
            last = deadline if deadline and min(by_time) <= deadline else datetime.max
            first = max(time for time in by_time if time <= last)
            upload = by_time[first]
            folder = course.folder("submitted", name, who)
            if not folder.exists() or is_empty(folder):
                wanted.append(upload)
            elif store.get("exchange", name, who) == upload["filename"]:
                continue
            elif not (came := read_timestamp(folder)):
                course.log.warning("Not collected: %s has other work, with no timestamp.", who)
                store.put("exchange", name, who, value=HELD)
            elif (app.update and came < first) or (came > last and came in by_time):
                replaced.append(folder)
                if kept := _as_it_was_left(course, folder, first, last):
                    back[folder] = kept
                    store.put("exchange", name, who, value=upload["filename"])
                else:
                    wanted.append(upload)
            elif came >= first:
                store.put("exchange", name, who, value=upload["filename"])
        put_aside(course, name, replaced, course.log.info)
        for folder, files in back.items():
            copy_files(files, folder)
        if wanted:
            copy(wanted)
        elif not back:
            course.log.info("The exchange has nothing new for %s.", name)
        for upload in wanted:
            folder = course.folder("submitted", name, upload["username"])
            if read_timestamp(folder):  # which an upload gets once it is whole
                store.put("exchange", name, upload["username"], value=upload["filename"])
        store.commit()


def _as_it_was_left(course: Course, folder: Path, first: datetime, last: datetime) -> Files:
    """The newest work from between these times that was once in the folder, if there is any."""
    kept = copies_put_aside(course, course.coursedir.assignment_id, folder)
    between = {t: path for path in kept if (t := read_timestamp(path)) and first <= t <= last}
    return instructors_files(between[max(between)], ()) if between else {}
