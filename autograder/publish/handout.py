"""What students get: the lessons, the released assignments, and the kit, ready to install."""

import json
import shutil
from importlib.metadata import distribution
from pathlib import Path

from autograder.course.course import Course
from autograder.course.new import LITTER, new_directory
from autograder.kit import kit_files, kit_requirements
from minimr.lab import copy_lessons
from minimr.runtime.errors import InputError

_README = """\
# MapReduce and Pregel

First install uv, which fetches Python and all else that is needed:

| On | Run |
|---|---|
| Windows | `winget install astral-sh.uv`, and then open a new PowerShell |
| a Mac | `brew install uv` |
| Linux | `pipx install uv` |

Then, in this folder:

    uv run --project kit minimr lab .

That opens the lessons in JupyterLab. Run it again to come back; your work is kept. (In a virtual
environment with Python 3.11 or newer, `pip install ./kit` and `minimr lab .` do the same.)

The assignments are in `assignments/`. Keep each notebook beside its `questions.py`, and hand in
the notebook. The engines, which are short enough to read, are in `kit/minimr/`.
"""

_PROJECT = """\
[project]
name = "minimr"
version = "{version}"
requires-python = "{python}"
dependencies = {dependencies}

[project.scripts]
minimr = "minimr.cli:main"

[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[tool.hatch.build.targets.wheel]
packages = ["minimr", "autograder"]
"""


def build_handout(course: Course, folder: Path, names: tuple[str, ...] = ()) -> list[str]:
    """Fill a new folder, with the named released assignments or all of them. Returns the names."""
    with new_directory(folder):
        included = copy_course(course, folder, names)
        _copy_kit(folder / "kit")
        (folder / "README.md").write_text(_README, encoding="utf-8")
    return included


def copy_course(course: Course, folder: Path, names: tuple[str, ...]) -> list[str]:
    """Copy the lessons, and the named released assignments or all of them. Returns the names."""
    released = course.assignments_in("release")
    for name in names or ([] if released else course.assignments_in("source")[:1]):
        if name not in released:
            raise InputError(
                f"{name} is not released yet. Run: nbgrader generate_assignment {name}"
            )
    copy_lessons(folder)
    for name in names or released:
        source = course.folder("release", name)
        shutil.copytree(source, folder / "assignments" / name, ignore=LITTER)
    return list(names or released)


def _copy_kit(kit: Path) -> None:
    for name, path in kit_files().items():
        (kit / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, kit / name)
    copy_lessons(kit / "minimr" / "lessons")
    installed = distribution("minimr")
    project = _PROJECT.format(
        version=installed.version,
        python=installed.metadata["Requires-Python"],
        dependencies=json.dumps(kit_requirements(), indent=4),
    )
    (kit / "pyproject.toml").write_text(project)
