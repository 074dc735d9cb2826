"""Which of the kit's own files, and which of its dependencies, a student gets."""

from importlib.metadata import requires
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]

# The sample assignment has its solution in it. The lessons are copied from wherever they are.
_LEFT_OUT = {"minimr/lessons", "autograder/sample"}
_FOR_GRADING = (
    "cli.py",
    "course",
    "grading",
    "kit.py",
    "lms",
    "plugin.py",
    "publish",
    "pyodide.py",
)
_NEEDED_FOR_GRADING = {
    *("deno", "filelock", "jupyter-core", "jupyterlite-core", "jupyterlite-pyodide-kernel"),
    *("nbconvert", "nbformat", "nbgrader", "packaging", "pip", "platformdirs", "py-landlock"),
    *("pyseccomp", "sqlalchemy"),
}


def kit_files() -> dict[str, Path]:
    """The files by their names."""
    left_out = _LEFT_OUT | {f"autograder/{part}" for part in _FOR_GRADING}
    files = {}
    for path in sorted([*ROOT.glob("minimr/**/*"), *ROOT.glob("autograder/**/*")]):
        parts = path.relative_to(ROOT).parts
        is_litter = any(part.startswith(".") or part == "__pycache__" for part in parts)
        if path.is_file() and not is_litter and "/".join(parts[:2]) not in left_out:
            files["/".join(parts)] = path
    return files


def kit_requirements() -> list[str]:
    left_out = _NEEDED_FOR_GRADING | {"pyspark"}  # which is optional
    return [each for each in requires("minimr") or [] if Requirement(each).name not in left_out]
