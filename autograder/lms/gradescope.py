"""Gradescope: writing an assignment's autograder, and what that does with one submission.

Students see their results at once. So a submission is graded twice: what they see comes from a run
that has no hidden test, private file or private input in it.
"""

import io
import json
import pickle
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from nbgrader.converters import Autograde
from packaging.requirements import Requirement

from autograder.course.assignments import edited_since_release, load_for_grading
from autograder.course.course import Course
from autograder.course.settings import read_settings
from autograder.grading.assignment import Assignment, Role, Settings, Slot, Template
from autograder.grading.files import instructors_files
from autograder.grading.model_answers import gradable
from autograder.grading.pace import Pace
from autograder.grading.submission import GradedNotebook, Submission, grade_submission
from autograder.kit import all_requirements, kit_files, kit_wheel
from autograder.sandbox import wasm
from autograder.sandbox.confinement import Confinement, NewSandbox, best_confinement, sandboxes
from minimr.runtime.errors import InputError

Json = dict[str, Any]

_USABLE = 0.85  # of Gradescope's time. The rest is for starting and stopping processes

# Writing the zip, in the instructor's course.


def autograder_zip(course: Course, name: str, minutes: float) -> bytes:
    grading = Course(Autograde(coursedir=course.coursedir, parent=course.app))
    options = course.app.config.SafeGrading
    if options.get("data_folders"):
        raise InputError(
            "Gradescope has no data_folders. Put that data in the assignment's folder."
        )
    confinement = Confinement(options.get("sandbox") or "landlock")
    settings = read_settings(grading, confinement, [], options.get("also_accept", {}))
    settings = replace(settings, seconds_in_all=60 * minutes * _USABLE)
    with course.locked(), course.gradebook() as gradebook:
        course.seed(create=True)
        assignment = load_for_grading(grading, gradebook, name, settings)
    if edited := edited_since_release(assignment):
        raise InputError(
            f"In {name}, {edited} is newer than its release. "
            f"Run: nbgrader generate_assignment {name} --force"
        )
    # No path is among these, since one from Windows could not be read on Linux.
    students_own = [path.as_posix() for path in assignment.students_own]
    known = assignment.seed, assignment.given, assignment.others, assignment.edition
    facts = name, assignment.templates, students_own, known, settings
    folders = {
        "instructors": instructors_files(assignment.source, settings.ignore),
        "public": assignment.public_files,
        "private": assignment.private_files,
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for script in sorted((Path(__file__).parent / "templates").iterdir()):
            entry = zipfile.ZipInfo(script.name)
            entry.create_system, entry.external_attr = 3, 0o100755 << 16  # a program, on Unix
            archive.writestr(entry, script.read_text("utf-8"))
        archive.writestr(*kit_wheel(kit_files(for_grading=True), all_requirements()))
        archive.writestr("python-version", "{}.{}".format(*sys.version_info))
        archive.writestr("requirements.txt", "\n".join(_requirements(course)))
        archive.writestr("assignment.pickle", pickle.dumps(facts))
        for folder, files in folders.items():
            for file, path in files.items():
                archive.writestr(f"{folder}/{file.as_posix()}", path.read_bytes())
    return packed.getvalue()


def _requirements(course: Course) -> Iterator[str]:
    """The versions that grade here, and whatever the course's own `requirements.txt` names."""
    for requirement in map(Requirement, all_requirements()):
        with suppress(PackageNotFoundError):  # which only another system needs
            yield f"{requirement.name}=={version(requirement.name)}"
    if (own := course.root / "requirements.txt").is_file():
        yield own.read_text("utf-8-sig")


# On Gradescope, in the folder /autograder.


def _unpacked() -> tuple[Assignment, Settings]:
    source = Path("source").resolve()
    facts = pickle.loads((source / "assignment.pickle").read_bytes())
    name, templates, students_own, known, settings = facts
    public, private = (instructors_files(source / each, []) for each in ("public", "private"))
    own = list(map(Path, students_own))
    folder = source / "instructors"
    if settings.confinement != Confinement.WASM:
        settings = replace(settings, confinement=best_confinement())
    return Assignment(name, templates, folder, public, private, own, *known), settings


def prepare() -> None:
    """Fetch WebAssembly, in case a later machine has no Landlock, and try the model answers."""
    wasm.prepared()
    assignment, settings = _unpacked()
    with sandboxes(settings.confinement) as new:
        gradable(assignment, settings, new, print)


def grade() -> None:
    _write(
        "Grading did not finish, so this is not your mark. It may have run out of time or "
        "memory. Tell your instructor."
    )
    assignment, settings = _unpacked()
    pace = Pace(settings.seconds_in_all)
    print(f"Sandbox: {settings.confinement}.")
    with sandboxes(settings.confinement) as new:
        assignment = gradable(assignment, settings, new, print)
        shown = _graded(_without_secrets(assignment), settings, new, pace.share(3))
        counted = _graded(assignment, settings, new, pace.share())
    tests: list[Json] = []
    for template, public, whole in zip(assignment.templates, shown, counted, strict=True):
        tests += _entries(template, public, whole)
    _write(
        "These are the checks that you can run yourself. Your marks also depend on "
        "tests that you have not seen, and appear when they are published.",
        score=sum(test.get("score", 0) for test in tests),
        tests=tests,
    )


def _write(output: str, **more: Any) -> None:
    results = {"score": 0, "output": output, "output_format": "text", "stdout_visibility": "hidden"}
    Path("results").mkdir(exist_ok=True)
    Path("results", "results.json").write_text(json.dumps(results | more))


def _without_secrets(assignment: Assignment) -> Assignment:
    def as_released(slot: Slot) -> Slot:
        return replace(slot, full_source=slot.cell.source, model=None)

    templates = [replace(t, slots=list(map(as_released, t.slots))) for t in assignment.templates]
    return replace(assignment, templates=templates, private_files={}, seed=None)


def _graded(
    assignment: Assignment, settings: Settings, new: NewSandbox, seconds: float
) -> list[GradedNotebook]:
    settings = replace(settings, seconds_in_all=seconds)
    with tempfile.TemporaryDirectory() as scratch:
        handed_in, draft = Path("submission").resolve(), Path(scratch, "draft")
        work = Submission(assignment, "", handed_in, "", draft, settings, "")
        return grade_submission(work, new)


def _entries(template: Template, public: GradedNotebook, whole: GradedNotebook) -> Iterator[Json]:
    """What is visible at once, all of it from the `public` run, and then what waits."""
    yield _status(public, "visible")
    for name, points, most, report in _questions(template, public):
        yield _test(f"Check: {name}", points == most, report, "visible")

    if (status := _status(whole, "after_published")) != _status(public, "after_published"):
        yield status
    for name, points, most, report in _questions(template, whole):
        test = _test(f"Marks: {name}", points == most, report, "after_published")
        yield test | {"score": points, "max_score": most}


def _status(notebook: GradedNotebook, visibility: str) -> Json:
    record = notebook.record
    status = "review" if record.doubts else record.status
    heading, advice = {
        "graded": ("was read", "Nothing had to be repaired."),
        "repaired": ("was repaired", "It was graded after these repairs:"),
        "review": ("needs review", "Its marks are not final. Ask your instructor to look at it:"),
        "failed": ("could not be graded", "Mend this, and hand it in again:"),
    }[status]
    is_sound = status in ("graded", "repaired")
    text = "\n".join([advice, *record.notes])
    return _test(f"{notebook.name} {heading}", is_sound, text, visibility) | {"tags": [status]}


def _questions(
    template: Template, notebook: GradedNotebook
) -> Iterator[tuple[str, float, float, str]]:
    """Each test's name, its points, the most that it could have, and its report."""
    cells = {
        cell.metadata.get("nbgrader", {}).get("grade_id"): cell for cell in notebook.node.cells
    }
    for slot in template.slots:
        if slot.role == Role.TEST:
            report = cells[slot.name].outputs[-1].data["text/plain"]
            points = notebook.marks[slot.name] or 0.0
            yield f"{template.name}, {slot.name}", points, slot.points or 0.0, report


def _test(name: str, has_passed: bool, text: str, visibility: str) -> Json:
    return {
        "name": name,
        "status": "passed" if has_passed else "failed",
        "output": text,
        "output_format": "text",
        "visibility": visibility,
    }


if __name__ == "__main__":
    try:
        {"prepare": prepare, "grade": grade}[sys.argv[1]]()
    except InputError as error:
        sys.exit(f"Nothing was graded: {error}")
