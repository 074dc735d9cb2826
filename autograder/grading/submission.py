"""Grading one student's folder, and many of them side by side."""

import multiprocessing
import os
import shutil
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from autograder.grading.assignment import Assignment, Role, Settings, Template
from autograder.grading.choice import choose_notebook
from autograder.grading.doubts import Doubt, find_doubts
from autograder.grading.files import (
    SECRET,
    TIMESTAMP,
    Files,
    copy_files,
    digest,
    read_timestamp,
    students_files,
    without_stamps,
)
from autograder.grading.graded_notebook import graded_notebook
from autograder.grading.pace import Pace
from autograder.grading.rebuild import Placed, Rebuilt
from autograder.grading.record import NO_ANSWER, Record
from autograder.grading.rubric import wording
from autograder.grading.scorer import Graded, scorer
from autograder.grading.upload import Upload
from autograder.sandbox.confinement import Confinement, NewSandbox, sandboxes
from autograder.verdict import mark
from minimr.runtime.runners import collecting_less_often

CELLS_TO_REGRADE = 20  # the second run of a notebook may take as long as so many cells may


@dataclass(frozen=True)
class Submission:
    """A student's folder. Its notebooks are graded together, since one may need another's files."""

    assignment: Assignment
    student: str
    folder: Path
    fingerprint: str
    draft: Path  # where the graded files are gathered
    settings: Settings
    how: str  # a fingerprint of the kit and the settings
    answered: list[str] = field(default_factory=list)  # the cells, in earlier uploads


@dataclass(frozen=True)
class GradedNotebook:
    """`marks` has None for what waits for a person. `upload` is a fingerprint of the files."""

    name: str
    node: Any
    record: Record
    marks: dict[str, float | None]
    unanswered: list[str]
    upload: str
    answered: list[str]


def grade_submission(submission: Submission, new: NewSandbox) -> list[GradedNotebook]:
    """Grade each notebook, and put the files that belong beside them in the draft."""
    assignment, settings = submission.assignment, submission.settings
    listing = students_files(submission.folder, settings.ignore)
    notebooks = [choose_notebook(assignment, each, listing) for each in assignment.templates]
    upload = Upload(assignment, listing, notebooks, submission.answered)
    files, results = digest(without_stamps(listing.files)), []
    pace, in_wasm = Pace(settings.seconds_in_all), settings.confinement == Confinement.WASM

    def regrade(number: int, cells: list[Placed]) -> Graded:
        """Only a doubt is kept from this run, so nothing has to be hidden in it."""
        seconds = min(pace.share(), CELLS_TO_REGRADE * settings.timeout)
        revealed = replace(
            assignment, public_files=assignment.public_files | assignment.private_files
        )
        with scorer(revealed, replace(settings, seconds_in_all=seconds), new) as again:
            again.mark, again.has_secrets = partial(mark, explaining=False), False
            second = replace(notebooks[number], rebuilt=Rebuilt(cells))
            return again.grade([*notebooks[:number], second])[number]

    with scorer(assignment, settings, new) as scoring:
        for number, graded in enumerate(scoring.grade(notebooks)):
            template = assignment.templates[number]
            if Path(TIMESTAMP) in listing.files and not read_timestamp(submission.folder):
                graded.rebuilt.repairs.append(f"{TIMESTAMP} is unreadable, so it is ignored")
            doubts = find_doubts(graded, upload, in_wasm, partial(regrade, number))
            record = _record(graded, upload, doubts, submission, template)
            node = graded_notebook(template, graded, record)
            blank = _surely_blank(graded, upload)
            marks, answered = _marks(graded, blank), upload.answered
            results.append(
                GradedNotebook(template.name, node, record, marks, blank, files, answered)
            )
        _leave_files(submission, listing.files, scoring.files_left())
    return results


def _surely_blank(graded: Graded, upload: Upload) -> list[str]:
    """The untouched answer cells, whose answers can be nowhere else."""
    cells = [p for p in graded.rebuilt.cells if p.role == Role.ANSWER and not p.students_own]
    return [p.slot.name for p in cells if p.slot and not upload.may_hold_an_answer(p)]


def _marks(graded: Graded, blank: list[str]) -> dict[str, float | None]:
    marks: dict[str, float | None] = {}
    for number, slot in enumerate(placed.slot for placed in graded.rebuilt.cells):
        if slot and slot.points is not None and (report := graded.reports.get(number)):
            marks[slot.name] = min(round(report.score * slot.points, 6), slot.points)
        elif slot and slot.points is not None:
            marks[slot.name] = 0.0 if graded.chosen.failure or slot.name in blank else None
    return marks


def _record(
    graded: Graded,
    upload: Upload,
    doubts: dict[str, Doubt],
    submission: Submission,
    template: Template,
) -> Record:
    of, files = [submission.fingerprint, template.fingerprint], list(map(str, upload.other_files))
    if failure := graded.chosen.failure:
        return Record("failed", [failure], of=of, how=submission.how, other_files=files[:20])
    cells, repairs = graded.rebuilt.cells, graded.rebuilt.repairs
    lost = [(cells[n].slot, report) for n, report in graded.reports.items() if not report.passed]
    alike = {doubt: [n for n in doubts if doubts[n] == doubt] for doubt in doubts.values()}
    reasons = [f"{', '.join(names)}: {doubt}" for doubt, names in alike.items()]
    answers = {p.slot.name: p for p in cells if p.slot and p.role == Role.ANSWER}
    written = {name: p.cell for name, p in answers.items() if p.students_own}
    return Record(
        status="repaired" if repairs else "graded",
        notes=[*repairs, *reasons, *[NO_ANSWER] * graded.rebuilt.is_blank],
        causes={slot.name: report.cause for slot, report in lost if slot},
        of=of,
        how=submission.how,
        doubts=list(doubts),
        file=graded.chosen.name.name,
        reasons=dict(doubts),
        other_files=files[:20],
        untouched=sorted(answers.keys() - written.keys()),
        essays={name: wording(c.source) for name, c in written.items() if c.kind == "markdown"},
        has_markers=any("BEGIN SOLUTION" in p.cell.source for p in cells if p.students_own),
    )


def _leave_files(submission: Submission, handed_in: Files, after_running: Files) -> None:
    """As nbgrader does: the instructor's files, the student's, and those that the code wrote."""
    assignment = submission.assignment
    files = assignment.public_files | (after_running or handed_in) | assignment.private_files
    files = {name: path for name, path in files.items() if name.suffix != ".ipynb"}
    for name in map(Path, (TIMESTAMP, SECRET)):  # as they came, whatever the code did to them
        files.pop(name, None)
        if name in handed_in and read_timestamp(submission.folder):
            files[name] = handed_in[name]
    shutil.rmtree(submission.draft, ignore_errors=True)
    # A folder that has a graded notebook's name would be in its way.
    copy_files(
        {n: p for n, p in files.items() if not n.parts[0].endswith(".ipynb")}, submission.draft
    )


# Grading many submissions side by side, each in sandboxes of its own.

_until_exit = ExitStack()


@dataclass(frozen=True)
class GraderError:
    """An error in a question or in the grader, which must not become a student's mark."""

    traceback: str


Grading = list[GradedNotebook] | GraderError


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def grade_all(due: list[Submission], workers: int) -> Generator[tuple[Submission, Grading]]:
    """Each submission with its outcome, in order. Only a few outcomes are held at any time."""
    workers = min(workers, len(due))
    if workers > 1:
        yield from _in_parallel(due, workers)
    elif due:
        with sandboxes(due[0].settings.confinement) as new:
            for submission in due:
                yield submission, _grade(submission, new)


def _grade(submission: Submission, new: NewSandbox) -> Grading:
    try:
        with collecting_less_often():
            return grade_submission(submission, new)
    except OSError:  # a full disk, say, which would be the same for everyone
        raise
    except Exception:
        return GraderError(traceback.format_exc())


def _in_parallel(due: list[Submission], workers: int) -> Iterator[tuple[Submission, Grading]]:
    # Forking saves each worker the seconds that importing nbgrader takes, where it is safe.
    alone = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if alone else "spawn")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, context, _follow_parent)
    waiting, started = deque(due), deque[tuple[Submission, Future[Grading]]]()
    try:
        while waiting or started:
            while waiting and len(started) < 8 * workers:
                started.append((waiting[0], pool.submit(_grade_in_worker, waiting.popleft())))
            submission, future = started[0]
            yield submission, future.result()
            started.popleft()
    except BrokenProcessPool:
        raise OSError("a grading process was killed, perhaps for want of memory") from None
    finally:
        for worker in set(multiprocessing.active_children()) - others if started else ():
            worker.kill()
        pool.shutdown(cancel_futures=True)


def _grade_in_worker(submission: Submission) -> Grading:
    return _grade(submission, _this_workers_sandboxes(submission.settings.confinement))


@cache
def _this_workers_sandboxes(confinement: Confinement) -> NewSandbox:
    return _until_exit.enter_context(sandboxes(confinement))


def _follow_parent() -> None:
    """End this worker as soon as the grader does, however that comes about."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the grader hears it too, and ends us
    threading.Thread(target=watch, daemon=True).start()
