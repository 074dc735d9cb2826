"""`minimr-course new`: starting a course."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autograder.course.permissions import shut_out_others
from minimr.runtime.errors import InputError

CONFIG = "nbgrader_config.py"
PACKAGE = Path(__file__).resolve().parents[1]
LITTER = shutil.ignore_patterns("__pycache__", ".*")


@contextmanager
def new_directory(folder: Path) -> Iterator[None]:
    """Create `folder`, or take it if it is empty. If the block fails, what it wrote is removed."""
    if (existed := folder.exists()) and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists; name a new folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if existed:
            folder.mkdir(exist_ok=True)
        if isinstance(error, OSError):
            raise InputError(f"Cannot write {folder}: {error.strerror or error}.") from None
        raise


def new_course(folder: Path) -> None:
    """A course with the safe configuration and the sample assignment."""
    installed = PACKAGE / "sample" / CONFIG
    original = installed.parent if installed.exists() else PACKAGE.parent / "course"
    with new_directory(folder):
        shut_out_others(folder, groupshared=False)
        for config in original.glob("nbgrader_config.*"):
            shutil.copyfile(config, folder / config.name)
        sample = PACKAGE / "sample" / "ps0-warm-up"
        shutil.copytree(sample, folder / "assignments" / sample.name, ignore=LITTER)
        # Grades, submissions and the private seed stay out of version control.
        (folder / ".gitignore").write_text(
            "/*\n!/.gitignore\n!/nbgrader_config.*\n!/assignments/\n!/lessons/\n!/exercises.py\n"
            "!/requirements.txt\n"
        )
