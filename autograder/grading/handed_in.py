"""A notebook that a student handed in, read as data and never changed."""

import base64
import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from nbformat import from_dict
from nbgrader.utils import compute_checksum

from autograder.grading.assignment import Cell, Slot
from autograder.grading.files import Files, composed, fingerprint
from autograder.sandbox.protocol import Failure

MOST_CELLS = 1_000
MOST_TEXT = 1 << 20  # characters of code and prose in a notebook, without its pictures
LARGEST_PICTURE = 5 << 20

# How the cells begin that Colab's notebooks and the site's have besides the released ones.
COLAB_SETUP = "# @title Run this first: it sets up minimr"
SITE_BANNER = "> **Your work is saved only in this browser, on this computer.**"
_OUR_ADDITIONS = re.compile(
    rf"\A{COLAB_SETUP}(?s:.*?)\nprint\(.minimr is ready.*|\A{re.escape(SITE_BANNER)}.*of files\."
)

_PASTED = re.compile(r"data:(image/\w+);base64,([A-Za-z0-9+/=]+)")
_IMG_TAG = re.compile(r"""<img\b[^<>]{0,300}?\bsrc=["']([^"'<>]{1,500})["'][^<>]{0,300}>""")
_LINKED = re.compile(r"\]\(([^()]{1,500})\)")
_SCORE = re.compile(r"False|(?:np\.\w+\()?(-?\d+\.?\d*)\)?")  # on a test's last line
_KINDS = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif"}


class Unusable(Exception):
    """A submission that cannot be graded. The message completes "Not graded: …"."""


@dataclass(frozen=True)
class HandedIn:
    """A notebook's cells, and what it says about itself, if anything."""

    cells: list[Cell]
    assignment: str = ""  # which it was handed out for

    def shows(self, error: Failure) -> bool:
        """Whether an error of this kind is among the saved outputs.

        An interrupted cell is no evidence, since it may only have been slow.
        """
        sign = "never returns" if error.halted else re.escape(error.kind)
        return any(re.search(sign, text) for c in self.cells for text in c.saved_texts + c.raised)

    def saved_by_checks(self, title: str) -> list[float]:
        """The share of the marks in each saved panel of the question with this title."""
        texts = "\n".join(text for cell in self.cells for text in cell.saved_texts)
        heading = rf"(?m)^{re.escape(title)} – (?:all checks pass|(\d+)% of the marks)"
        return [float(percent or 100) / 100 for percent in re.findall(heading, texts)]

    def saved_by_test(self, test: Slot) -> float | None:
        """The share of its points that this test had in the notebook, perhaps with lines added."""
        for cell in self.cells:
            has_all_of_it = set(test.cell.source.splitlines()) <= set(cell.source.splitlines())
            if (cell.raised or cell.ran) and (has_all_of_it or cell.reads_as(test.cell)):
                score = _SCORE.fullmatch("".join(cell.saved_texts[-1:]))
                share = float(score[1] or 0) / (test.points or 1) if score else 1.0
                return 0.0 if cell.raised else min(share, 1.0)
        return None


def read_notebook(path: Path, beside: Files) -> HandedIn:
    """The notebook, however much of its metadata is missing or wrong.

    Its Markdown may show pictures from among the files `beside` it.
    """
    try:
        raw = json.loads(path.read_bytes())
        if len(raw["cells"]) > MOST_CELLS:
            raise Unusable(f"{path.name} has more than {MOST_CELLS:,} cells")
        cells = [_cell(each) for each in raw["cells"]]
    except json.JSONDecodeError as error:
        where = f"its JSON breaks at line {error.lineno}" if error.doc.strip() else "it is empty"
        raise Unusable(f"{path.name} is not a notebook ({where})") from None
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise Unusable(f"{path.name} is not a notebook") from None
    except OSError as error:
        raise Unusable(f"{path.name} cannot be read ({error.strerror})") from None

    cells = [replace(cell, source=_OUR_ADDITIONS.sub("", cell.source)) for cell in cells]
    unused = dict(beside)  # a file is shown once, so that a notebook stays small
    cells = [_with_pictures(cell, unused) if cell.kind == "markdown" else cell for cell in cells]
    if sum(len(_PASTED.sub("", cell.source)) for cell in cells) > MOST_TEXT:
        raise Unusable(f"{path.name} has more than {MOST_TEXT >> 20} MB of code and text")
    return HandedIn(cells, str(_inside(raw, "metadata", "minimr", "assignment") or ""))


def _cell(raw: dict[str, Any]) -> Cell:
    source = "".join(raw.get("source") or "").encode(errors="replace").decode()
    images, outputs = raw.get("attachments"), raw.get("outputs")
    outputs = outputs if isinstance(outputs, list) else []
    shown = [_inside(output, "data") for output in outputs]
    given = as_given(raw)
    errors = [each for each in outputs if _inside(each, "output_type") == "error"]
    printed = "".join(line for each in outputs for line in _inside(each, "text") or "")
    return Cell(
        "code" if raw.get("cell_type") == "code" else "markdown",
        source.replace("\r\n", "\n"),
        str(raw.get("id") or _inside(raw, "metadata", "id") or ""),
        str(_inside(raw, "metadata", "nbgrader", "grade_id") or ""),
        images if isinstance(images, dict) else {},
        [data for data in shown if isinstance(data, dict)][:10],
        given,
        _checksum_holds(raw, source) or given == fingerprint(source),
        raised=[f"{each.get('ename')}: {each.get('evalue')}" for each in errors],
        ran=bool(raw.get("execution_count") or outputs) and "FAILED (" not in printed,
        edition=str(_inside(raw, "metadata", "minimr", "edition") or ""),
        printed=printed,
    )


def as_given(raw: dict[str, Any]) -> str:
    """A cell's fingerprint as it was handed out. Ours comes first, since it leaves out points."""
    ours = _inside(raw, "metadata", "minimr", "given")
    return str(ours or _inside(raw, "metadata", "nbgrader", "checksum") or "")


def _checksum_holds(raw: dict[str, Any], source: str) -> bool:
    with suppress(AttributeError, KeyError, OverflowError, TypeError, ValueError):
        labels = raw["metadata"]["nbgrader"]
        node = {"source": source, "cell_type": raw["cell_type"], "metadata": {"nbgrader": labels}}
        return bool(labels["checksum"] == compute_checksum(from_dict(node)))
    return False


def _inside(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _with_pictures(cell: Cell, unused: Files) -> Cell:
    """Move a Markdown cell's pictures into its `images`. A file that it shows leaves `unused`."""
    images = dict(cell.images)

    def attach(pasted: re.Match[str]) -> str:
        name = f"pasted-{len(images)}"
        images[name] = {pasted[1]: pasted[2]}
        return f"attachment:{name}"

    source = _IMG_TAG.sub(r"![](\1)", _PASTED.sub(attach, cell.source))
    for link in _LINKED.findall(source):
        path = unused.pop(Path(composed(unquote(link))), None)
        kind = path and _KINDS.get(path.suffix.lower())
        if path and kind and path.stat().st_size <= LARGEST_PICTURE:
            with suppress(OSError):
                images[link] = {kind: base64.b64encode(path.read_bytes()).decode()}
    return replace(cell, source=source, images=images) if images else cell
