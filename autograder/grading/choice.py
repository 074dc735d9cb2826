"""Which of a submission's files is the notebook, and whether it is this assignment's."""

from collections import Counter
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from pathlib import Path

from autograder.grading.assignment import Assignment, Cell, Handout, Role, Template
from autograder.grading.files import LARGEST, SECRET, TIMESTAMP, Files, Listing, plain_name
from autograder.grading.handed_in import HandedIn, Unreadable, Unusable, read_notebook
from autograder.grading.rebuild import Rebuilt, rebuild, untouched

_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar")


@dataclass(frozen=True)
class Chosen:
    """The notebook to grade, and the student's files that it can reach. Or why there is none."""

    name: Path
    rebuilt: Rebuilt
    beside: Files = field(default_factory=dict)
    handed_in: HandedIn = field(default_factory=lambda: HandedIn([]))
    left_out: list[Path] = field(default_factory=list)  # files past the limits
    failure: str = ""
    made_for: str = ""  # another assignment, if the notebook was handed out for that one
    rivals: list[Path] = field(default_factory=list)  # files that may have other answers
    disputed: set[str] = field(default_factory=set)  # the cells for which they may


def choose_notebook(assignment: Assignment, template: Template, listing: Listing) -> Chosen:
    """Of the files that may be the notebook, the one with the most answers in it.

    Another assignment's notebook is taken only if this one's has no answer.
    """
    usable, causes, unread = [], [], []
    for file in _candidates(listing, template.name):
        try:
            usable.append(_opened(file, assignment, template, listing))
        except Unusable as cause:
            causes.append(str(cause))
            if isinstance(cause, Unreadable) and file.suffix == ".ipynb":
                unread.append(file)
    if not usable:
        failure = causes[0] if causes else _why_there_is_none(listing, template.name)
        return Chosen(Path(), untouched(template.slots), failure=failure)

    def merit(each: Chosen) -> tuple[int, bool]:
        return len(each.rebuilt.answers), each.handed_in.assignment == assignment.name

    own = [each for each in usable if each.rebuilt.answers and not each.made_for]
    best = max(own or usable, key=merit)
    repairs = best.rebuilt.repairs
    name = f"{template.name}.ipynb"
    from_the_site = f"assignments_{assignment.name}_{name}"
    if str(best.name) not in (name, from_the_site):
        repairs.insert(0, f"the notebook was named {best.name}")
    if others := [str(each.name) for each in usable if each is not best and each.rebuilt.answers]:
        repairs.append(f"{best.name} was graded, and not {', '.join(others)}")

    is_blank = not best.rebuilt.answers and any(s.role == Role.ANSWER for s in template.slots)
    unread += [n for n in _additions(listing, assignment) if is_blank or n.suffix in _ARCHIVES]
    return _with_rivals(best, own, unread, template)


def _with_rivals(best: Chosen, own: list[Chosen], unread: list[Path], template: Template) -> Chosen:
    """Note which files may have other answers. One that was not read may have any."""
    rivals = list(unread)
    disputed = {slot.name for slot in template.slots} if unread else set()
    for each in own:
        if differing := each.rebuilt.answers.items() - best.rebuilt.answers.items():
            rivals.append(each.name)
            disputed |= {cell for cell, _ in differing}
    return replace(best, rivals=rivals, disputed=disputed)


def _additions(listing: Listing, assignment: Assignment) -> list[Path]:
    """The files that are no notebook, and that the student was not given."""
    given = {name.name for name in assignment.public_files} | {TIMESTAMP, SECRET}
    names = [name for name in listing.files if given.isdisjoint((name.name, plain_name(name).name))]
    return [name for name in names if name.suffix != ".ipynb" and not name.name.startswith(".")]


def _candidates(listing: Listing, wanted: str) -> list[Path]:
    """The files that may be the notebook, likeliest first."""
    found = [n for n in listing.files if ".ipynb" in n.name.lower() or n.suffix == ".json"]
    exact = Path(f"{wanted}.ipynb")
    return sorted(found, key=lambda name: (name != exact, -_likeness(name, wanted)))[:10]


def _why_there_is_none(listing: Listing, wanted: str) -> str:
    if any(name.suffix == ".ipynb" for name in listing.left_out):
        return f"the submission is larger than {LARGEST >> 20} MB, or has too many files"
    others = [name.name for name in listing.files if name.name not in (TIMESTAMP, SECRET)]
    only = f", only {', '.join(others[:5])}" if others else ""
    return f"there is no {wanted}.ipynb{only}"


def _opened(name: Path, assignment: Assignment, template: Template, listing: Listing) -> Chosen:
    beside = _beside(name, listing.files)
    notebook = read_notebook(listing.files[name], beside)
    fit = _fit(name, notebook.cells, template)
    if any(_fit(name, notebook.cells, other) > fit for other in assignment.templates):
        raise Unusable(f"there is no {template.name}.ipynb; {name.name} is another part")
    rebuilt = rebuild(template.slots, notebook.cells, assignment.wordings)
    made_for = _made_for(name, notebook, template, assignment.others)
    return Chosen(name, rebuilt, beside, notebook, listing.left_out, made_for=made_for)


def _made_for(name: Path, notebook: HandedIn, template: Template, others: list[Handout]) -> str:
    """The other assignment that the notebook was handed out for, or "".

    A notebook says so itself. If that has been lost, its cells tell, and then its name.
    """
    if notebook.assignment:
        is_another = any(other.assignment == notebook.assignment for other in others)
        return notebook.assignment if is_another else ""
    wordings = {cell.wording for cell in notebook.cells}

    def fit(handout: Handout) -> tuple[int, bool]:
        return len(wordings & handout.wordings), handout.name in (name.stem, plain_name(name).stem)

    ours = Handout("", template.name, {slot.cell.wording for slot in template.slots})
    return max([ours, *others], key=fit).assignment  # which is ours in a tie


def _beside(notebook: Path, files: Files) -> Files:
    """The files in the notebook's own folder and below it.

    `data-1.csv` is there as `data.csv` too, if no other file has or could have that name.
    """
    folder = notebook.parent
    beside = {n.relative_to(folder): path for n, path in files.items() if folder in n.parents}
    plain = {n: plain_name(n) for n in beside}
    claims = Counter(plain.values())
    return beside | {plain[n]: path for n, path in beside.items() if claims[plain[n]] == 1}


def _fit(name: Path, cells: list[Cell], template: Template) -> tuple[int, float]:
    """How like one of the assignment's notebooks a file is: by its text, then by its name."""
    shared = {cell.source for cell in cells} & {slot.cell.source for slot in template.slots}
    return len(shared), _likeness(name, template.name)


def _likeness(name: Path, wanted: str) -> float:
    return SequenceMatcher(None, name.stem.lower(), wanted.lower()).ratio()
