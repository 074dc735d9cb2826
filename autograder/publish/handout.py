"""What students get: the lessons, the released assignments, and the kit, ready to install."""

import json
import re
import shutil
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote

import nbformat

from autograder.course.course import Course
from autograder.course.new import new_directory
from autograder.grading.files import composed
from autograder.kit import kit_files, kit_requirements
from autograder.publish.colab import write_for_colab
from minimr.lab import copy_lessons, lessons_folder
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

    uv run --no-editable --project kit minimr lab .

That opens the lessons in JupyterLab. Run it again to come back; your work is kept. (In a virtual
environment with Python 3.11 or newer, `pip install ./kit` and `minimr lab .` do the same.)

The assignments are in `assignments/`. Keep each notebook beside its `questions.py`, and hand in
the notebook. The engines, which are short enough to read, are in `kit/minimr/`.

## In VS Code

Run `uv sync --no-editable --project kit` once. Open this folder and a notebook, press
**Select Kernel**, choose **Python Environments**, and pick the one in `kit/.venv`. If it is not
listed, run **Python: Select Interpreter** and enter the path `kit/.venv/bin/python`, or on Windows
`kit\\.venv\\Scripts\\python.exe`.

## In Colab

Install nothing. Upload one notebook from `colab/`, and run its first cell whenever you connect.
To hand it in, choose **File > Download > Download .ipynb**.
"""

_WITH_THE_EXCHANGE = """
## Handing in on the course's own machine

Work in one copy of this folder, and start it with nbgrader:

    uv run --with nbgrader --no-editable --project kit minimr lab .

**Nbgrader > Assignment List** then fetches new assignments and feedback, and submits what is in
`assignments/`. In a terminal, run `nbgrader submit NAME` in this folder, and not in the notebook's.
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
ignore-vcs = true
"""


_LINK = re.compile(r"""\]\(<?([^):#>]+)[#>)]|(?:href|src)=["']([^"':#]+)["'#]""")
_CODE = re.compile(r"(?s)(`+).*?\1")


def start_lessons(course: Course) -> Path:
    """Give the course a copy of our lessons, to change as it likes."""
    with new_directory(folder := course.root / "lessons"):
        copy_lessons(folder)
    return folder


def build_handout(course: Course, folder: Path, names: tuple[str, ...] = ()) -> list[str]:
    """Fill a new folder, with the named released assignments or all of them. Returns the names."""
    included = released(course, names)
    with new_directory(folder):
        copy_course(course, folder, included)
        write_for_colab(folder, folder / "colab")
        _copy_kit(folder / "kit", lessons_of(course))
        exchange = _connect_to_the_exchange(course, folder)
        with (folder / "README.md").open("a", encoding="utf-8") as readme:  # after the course's own
            readme.write("\n" * bool(readme.tell()) + _README)
            if "root" in exchange:
                readme.write(_WITH_THE_EXCHANGE)
    return included


def _connect_to_the_exchange(course: Course, handout: Path) -> dict[str, str]:
    """The exchange fetches to `assignments/` and submits from there, so there is only one copy.

    JupyterLab's list of assignments goes into that folder, and reads the settings again there.
    """
    root = course.app.config.Exchange.get("root")
    exchange = {"root": root} if root and not Path(root).is_relative_to(course.root) else {}
    about = {"course_id": course.coursedir.course_id}
    for folder, place in ((handout, "assignments"), (handout / "assignments", ".")):
        settings = {"Exchange": exchange | {"assignment_dir": place}, "CourseDirectory": about}
        folder.mkdir(exist_ok=True)
        (folder / "nbgrader_config.json").write_text(json.dumps(settings, indent=2))
    return exchange


def released(course: Course, names: tuple[str, ...]) -> list[str]:
    """The named assignments, which have to be released. With no names, all that are."""
    every = course.assignments_in("release")
    for name in names or ([] if every else course.assignments_in("source")[:1]):
        if name not in every:
            raise InputError(
                f"{name} is not released yet. Run: nbgrader generate_assignment {name}"
            )
    return list(dict.fromkeys(names or every))


def lessons_of(course: Course) -> Path:
    own = course.root / "lessons"
    return own if own.is_dir() else lessons_folder()


def copy_course(course: Course, folder: Path, names: list[str]) -> None:
    """Copy the lessons and those released assignments, and warn of links that lead nowhere."""
    lessons = lessons_of(course)
    for name in ("assignments", "colab", "kit"):
        if (lessons / name).exists():
            raise InputError(f"Rename {lessons / name}: the handout has a folder of that name.")
    folder.mkdir(parents=True, exist_ok=True)
    copy_lessons(folder, lessons)
    for name in names:
        copy_lessons(folder / "assignments" / name, course.folder("release", name))
    for original in sorted(lessons.rglob("*.ipynb")):
        path = folder / composed(original.relative_to(lessons))
        for link in _links_in(original) if path.exists() else ():
            if not (path.parent / composed(link)).exists():
                course.log.warning("%s links to %s, which students will not have.", original, link)


def _links_in(notebook: Path) -> list[str]:
    """The files that its text links to."""
    try:
        cells = nbformat.read(notebook, 4).cells
    except (AttributeError, ValueError, nbformat.ValidationError):
        raise InputError(f"{notebook} is not a notebook that can be read.") from None
    texts = [_CODE.sub("", cell.source) for cell in cells if cell.cell_type == "markdown"]
    links = ["".join(found) for text in texts for found in _LINK.findall(text)]
    return list(dict.fromkeys(unquote(link.partition(' "')[0]) for link in links))


def _copy_kit(kit: Path, lessons: Path) -> None:
    for name, path in kit_files().items():
        (kit / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, kit / name)
    copy_lessons(kit / "minimr" / "lessons", lessons)  # from which `minimr lab` gives a fresh copy
    installed = distribution("minimr")
    project = _PROJECT.format(
        version=installed.version,
        python=installed.metadata["Requires-Python"],
        dependencies=json.dumps(kit_requirements(), indent=4),
    )
    (kit / "pyproject.toml").write_text(project)
