"""Which of a submission's files is the notebook."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from autograder.course.grading.files import LARGEST, SECRET, TIMESTAMP, Files, Listing
from autograder.course.grading.reading import Unusable, read_notebook
from autograder.course.grading.rebuild import Rebuilt, rebuild
from autograder.course.grading.template import Assignment, Cell, Template


@dataclass(frozen=True)
class Chosen:
    """The notebook to grade, and the student's files that it can reach."""

    name: Path
    rebuilt: Rebuilt
    beside: Files
    python: tuple[int, ...] = ()


def choose_notebook(assignment: Assignment, template: Template, listing: Listing) -> Chosen:
    """Of the files that may be the notebook, the one with the most answers in it."""
    usable, causes = [], []
    for name in _candidates(listing, template.name):
        try:
            usable.append(_opened(name, assignment, template, listing.files))
        except Unusable as cause:
            causes.append(cause)
    if not usable:
        raise causes[0]
    best = max(usable, key=lambda each: each.rebuilt.answered)
    repairs = best.rebuilt.repairs
    if best.name != Path(f"{template.name}.ipynb"):
        repairs.insert(0, f"the notebook was named {best.name}")
    if others := [each.name.name for each in usable if each is not best and each.rebuilt.answered]:
        repairs.append(f"{best.name.name} was graded, and not {', '.join(others)}")
    return best


def _candidates(listing: Listing, wanted: str) -> list[Path]:
    """The files that may be the notebook, likeliest first."""
    found = [n for n in listing.files if ".ipynb" in n.name.lower() or n.suffix == ".json"]
    if found:
        exact = Path(f"{wanted}.ipynb")
        return sorted(found, key=lambda name: (name != exact, -_likeness(name, wanted)))[:10]
    if any(name.suffix == ".ipynb" for name in listing.left_out):
        raise Unusable(f"the submission is larger than {LARGEST >> 20} MB, or has too many files")
    others = [name.name for name in listing.files if name.name not in (TIMESTAMP, SECRET)]
    only = f", only {', '.join(others[:5])}" if others else ""
    raise Unusable(f"there is no {wanted}.ipynb{only}")


def _opened(name: Path, assignment: Assignment, template: Template, files: Files) -> Chosen:
    beside = _beside(name, files)
    notebook = read_notebook(files[name], beside)
    fit = _fit(name, notebook.cells, template)
    if any(_fit(name, notebook.cells, other) > fit for other in assignment.templates):
        raise Unusable(f"there is no {template.name}.ipynb; {name.name} is another part")
    return Chosen(name, rebuild(template.slots, notebook.cells), beside, notebook.python)


def _beside(notebook: Path, files: Files) -> Files:
    """The files in the notebook's own folder and below it."""
    folder = notebook.parent
    beside = {n.relative_to(folder): path for n, path in files.items() if folder in n.parents}
    for name, path in list(beside.items()):  # Canvas renames a second helper.py to helper-1.py
        original = re.sub(r"(-\d+| \(\d+\))\.py$", ".py", name.name)
        beside.setdefault(name.with_name(original), path)
    return beside


def _fit(name: Path, cells: list[Cell], template: Template) -> tuple[int, float]:
    """How like one of the assignment's notebooks a file is: by its text, then by its name."""
    shared = {cell.source for cell in cells} & {slot.cell.source for slot in template.slots}
    return len(shared), _likeness(name, template.name)


def _likeness(name: Path, wanted: str) -> float:
    return SequenceMatcher(None, name.stem.lower(), wanted.lower()).ratio()
