"""Grading a submission's notebooks: run each one, and then mark its tests."""

import math
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from autograder.grading.assignment import (
    Assignment,
    Role,
    Settings,
    Slot,
    Template,
    find_question,
    parse_check,
)
from autograder.grading.choice import Chosen
from autograder.grading.files import Files, copy_files, students_files
from autograder.grading.pace import Pace
from autograder.grading.rebuild import Rebuilt
from autograder.grading.steps import Collected, Ran, Step, run_notebook, steps_of, with_hidden_tests
from autograder.questions import Question
from autograder.report import NOT_ANSWERED, Explanation, Report
from autograder.sandbox.cells import CellResult
from autograder.sandbox.confinement import Confinement, NewSandbox
from autograder.sandbox.protocol import Failure, Halt, Workspace
from autograder.trials.cluster import Cluster
from autograder.verdict import mark

Marker = Callable[[Question, bytes, Cluster, str | None], Report]


@dataclass
class Graded:
    """One notebook's marks. Cells and reports go by position among the rebuilt cells.

    Nothing from `counted`, the run with the hidden tests, may ever be shown to a student.
    `saved` has the share of its marks that each test had in the notebook as it was handed in.
    `in_public` has its share here without what is hidden from students, where that could matter.
    """

    chosen: Chosen
    shown: dict[int, CellResult] = field(default_factory=dict)
    counted: dict[int, CellResult] = field(default_factory=dict)
    reports: dict[int, Report] = field(default_factory=dict)
    saved: dict[int, float | None] = field(default_factory=dict)
    in_public: dict[int, float] = field(default_factory=dict)

    @property
    def rebuilt(self) -> Rebuilt:
        return self.chosen.rebuilt

    @property
    def was_cut_short(self) -> bool:
        """Whether something was not run to its end, because the time on the clock was up."""
        errors = [e for cell in (*self.shown.values(), *self.counted.values()) for e in cell.errors]
        errors += [error for report in self.reports.values() for error in report.errors]
        return any(error.kind == Halt.LATE for error in errors)

    def failures_of_the_answer(self, test: int) -> list[Failure]:
        above = [n for n in self.shown if n < test and self.rebuilt.cells[n].role == Role.ANSWER]
        return self.shown[max(above)].failures if above else []


@contextmanager
def scorer(assignment: Assignment, settings: Settings, new: NewSandbox) -> Iterator["Scorer"]:
    """A `Scorer` for one submission, with scratch folders that are removed afterwards."""
    with _scratch_folder() as scratch:
        yield Scorer(assignment, settings, new, scratch)


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="minimr-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


class Scorer:
    """Grades one submission's notebooks in turn. As in nbgrader, they share a folder.

    If the assignment has hidden tests or files, the notebooks are then run a second time with
    them. That run comes last and has a folder of its own, and only its marks are kept.
    """

    def __init__(self, assignment: Assignment, settings: Settings, new: NewSandbox, scratch: Path):
        self.assignment, self.settings = assignment, settings
        self.new_sandbox, self.scratch = new, scratch
        self.mark: Marker = mark
        self.public = self._workspace(scratch / "public")
        code = [s for each in assignment.templates for s in each.slots if s.cell.kind == "code"]
        self.has_secrets = any(s.has_secret for s in code) or bool(assignment.private_files)
        self._pace = Pace(settings.seconds_in_all)
        self._stages_left = sum(map(self._stages_of, assignment.templates))

    def grade(self, notebooks: list[Chosen]) -> list[Graded]:
        results = [
            _not_graded(each) if each.failure else self._in_public(each) for each in notebooks
        ]
        with _scratch_folder() as secret:
            for graded in results:
                if not graded.chosen.failure:
                    self._mark_asserts(graded, self._workspace(secret / "secret"))
        return results

    def files_left(self) -> Files:
        """What is in the submission's folder now that its code has run."""
        if self.public.start.is_symlink():
            return {}
        return students_files(self.public.start, self.settings.ignore).files

    def _in_public(self, chosen: Chosen) -> Graded:
        steps = steps_of(chosen.rebuilt.cells, self.settings.skip_tag)
        ran = self._run(steps, self.public, self._files(chosen))
        graded = Graded(chosen, ran.cells, ran.cells)
        if ran.checks:
            pace, checks = self._next_stage(), [step for step in steps if step.check]
            with closing(self._cluster()) as cluster:
                for done, step in enumerate(checks):
                    cluster.deadline = time.monotonic() + pace.share(len(checks) - done)
                    self._mark_check(graded, step, ran.checks[step.number], cluster)
        graded.rebuilt.repairs += _unfinished(graded)
        return graded

    def _mark_asserts(self, graded: Graded, secret: Workspace) -> None:
        cells, harmless = graded.rebuilt.cells, self.settings.harmless_errors
        if self.has_secrets:
            steps = with_hidden_tests(steps_of(cells, self.settings.skip_tag), cells)
            files = self._files(graded.chosen) | self.assignment.private_files
            graded.counted = self._run(steps, secret, files).cells
        for n, shown in graded.shown.items():
            if (test := cells[n].slot) and test.role == Role.TEST:
                answer = graded.failures_of_the_answer(n)
                graded.reports[n] = mark_asserts(test, shown, graded.counted[n], harmless, answer)
                graded.saved[n] = graded.chosen.handed_in.saved_by_test(test)
                graded.in_public[n] = mark_asserts(test, shown, shown, harmless, answer).score

    def _mark_check(self, graded: Graded, step: Step, found: Collected, cluster: Cluster) -> None:
        assert step.check
        question, n = find_question(self.assignment.source, step.check), step.number

        def best(seed: str | None) -> Report:
            reports = []
            for bundle in found.bundles:
                reports.append(self.mark(question, bundle, cluster, seed))
                if reports[-1].passed:
                    break
            none = _not_collected(question, graded.failures_of_the_answer(n), found.failure)
            return max(reports, key=lambda report: report.score, default=none)

        graded.reports[n] = best(self.assignment.seed)
        handed_in, test = graded.chosen.handed_in, graded.rebuilt.cells[n].slot
        assert test
        crashed = 0.0 if handed_in.saved_by_test(test) == 0 else None
        graded.saved[n] = saved = max(handed_in.saved_by_checks(question.title), default=crashed)
        graded.in_public[n] = (
            best(None) if (saved or 0) > graded.reports[n].score else graded.reports[n]
        ).score

    def _files(self, chosen: Chosen) -> Files:
        own = self.assignment.students_own
        theirs = {name: path for name, path in chosen.beside.items() if name in own}
        return chosen.beside | self.assignment.public_files | theirs

    def _stages_of(self, template: Template) -> int:
        """A notebook is run, may have its functions checked, and may be run again in secret."""
        tests = [slot.full_source for slot in template.slots if slot.role == Role.TEST]
        return 1 + any(map(parse_check, tests)) + self.has_secrets

    def _next_stage(self) -> Pace:
        self._stages_left -= 1
        return Pace(self._pace.share(self._stages_left + 1))

    def _workspace(self, root: Path, shared: Path | None = None) -> Workspace:
        confined = self.settings.confinement != Confinement.NONE
        return Workspace(root, root / self.assignment.name, confined, shared, self.settings.data)

    def _run(self, steps: list[Step], workspace: Workspace, files: Files) -> Ran:
        for form in ("NFC", "NFD"):  # code may spell a name's accents in either way
            named = {Path(normalize(form, str(name))): path for name, path in files.items()}
            copy_files({self.assignment.name / n: p for n, p in named.items()}, workspace.root)
        with suppress(FileExistsError):
            workspace.start.mkdir()
        sandbox = self.new_sandbox(workspace)
        given = {*self.assignment.public_files, *self.assignment.private_files}
        names = [name.as_posix() for name in given.difference(self.assignment.students_own)]
        return run_notebook(steps, sandbox, self.settings.timeout, self._next_stage(), names)

    def _cluster(self) -> Cluster:
        """Each half of it gets its own copy of the files, so that none can carry data across."""
        halves = [self._workspace(self.scratch / f"tasks-{n}", self.public.root) for n in (0, 1)]
        files = self.files_left()
        for workspace in halves:
            shutil.rmtree(workspace.root, ignore_errors=True)
            copy_files(files, workspace.start)
        return Cluster([self.new_sandbox(each) for each in halves])


def _not_graded(chosen: Chosen) -> Graded:
    why = Explanation(f"Not graded: {chosen.failure}.")
    tests = [n for n, placed in enumerate(chosen.rebuilt.cells) if placed.role == Role.TEST]
    return Graded(
        chosen, reports={n: Report(cell_name(chosen.rebuilt, n), 0.0, {}, why) for n in tests}
    )


def _not_collected(question: Question, answer: list[Failure], error: Failure | None) -> Report:
    facts = [("Your answer cell failed", failure.text) for failure in answer[:1]]
    facts += [("Error", error.text)] if error else []
    why = Explanation(
        "Your functions could not be collected.", "functions not defined", facts=facts
    )
    return Report(question.title, 0.0, {}, why, [error] if error else [])


def cell_name(rebuilt: Rebuilt, number: int) -> str:
    slot = rebuilt.cells[number].slot
    return f"cell {slot.name if slot and slot.name else number + 1}"


def _unfinished(graded: Graded) -> Iterator[str]:
    for number, result in graded.shown.items():
        halted = any(failure.halted for failure in result.failures)
        if halted and graded.rebuilt.cells[number].role != Role.TEST:
            yield f"{cell_name(graded.rebuilt, number)} did not finish and was skipped"


# The marks for an ordinary test cell, by nbgrader's rules.

_UNITTEST_PASSED = re.compile(r"^Ran [1-9]\d* tests? in \S+\n\nOK\b.*\n\Z", re.MULTILINE)
_UNITTEST_FAILED = re.compile(r"^FAILED \(", re.MULTILINE)


def mark_asserts(
    slot: Slot, shown: CellResult, counted: CellResult, harmless: str, answer: list[Failure]
) -> Report:
    """The report on a test. Its marks come from `counted`, and its words only from `shown`.

    The test fails if it raises, or writes to standard error anything but what is `harmless`.
    A number as its last line is its score. `answer` has the errors of the answer cell above it.
    """
    if problem_of(counted, harmless):
        problem = problem_of(shown, harmless)
        is_blank = any(each.kind == "NotImplementedError" for each in answer + shown.failures)
        cause = NOT_ANSWERED if is_blank else ""
        why = Explanation("The test failed.", cause, facts=[("Error", problem)])
        return Report(slot.name, 0.0, {}, why if problem else Explanation("A hidden test failed."))
    number, points = counted.number, slot.points or 0.0
    if number is None or number >= points:
        return Report(slot.name, 1.0)
    share = number / points if 0 < number < math.inf else 0.0
    headline = f"The test's last line gave it {share * points:g} of its {points:g} points."
    return Report(slot.name, share, {}, Explanation(headline))


def problem_of(result: CellResult, harmless: str) -> str:
    """Why a test with this result fails, or ""."""
    if result.failures:
        return result.failures[0].text
    complaints = result.complaints
    if harmless and re.search(harmless, complaints):
        return ""
    # unittest reports on standard error even when all is well.
    if _UNITTEST_PASSED.search(complaints) and not _UNITTEST_FAILED.search(complaints):
        return ""
    return complaints
