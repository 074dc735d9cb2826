"""A model answer's rubric: its lines of the form `- 2 points: what earns them`."""

import re

from autograder.grading.files import fingerprint

Rubric = dict[str, float]  # each item's points, by its text

_START = r"[-*+# \t]*?([-−]?\d+(?:[.,]\d+)?) (?:points?|marks?): +"
_MORE = r"\n\1[ \t]+(?!.*\d (?:points?|marks?): )\S.*"  # a further line, which is indented more
_ITEM = re.compile(rf"(?m)^([ \t#]*+){_START}(\S.*(?:{_MORE})*)\s*$\n?")
_MARKER = re.compile(r"(?m)^.*(BEGIN|END) (SOLUTION|MARK SCHEME).*\n?")


def rubric_in(model: str) -> Rubric:
    """
    >>> rubric_in("Yes.\\n- 1,5 points: says why\\n- -1 point: is rude\\n- 2 points: says why")
    {'says why': 1.5, 'is rude': -1.0, 'says why (next part)': 2.0}
    >>> rubric_in("- 1 point: says\\n  why\\n\\n  # 2 points: halts\\n  #   in time\\n  return 1")
    {'says why': 1.0, 'halts in time': 2.0}
    """
    rubric: Rubric = {}
    for margin, points, lines in _ITEM.findall(model):
        text = " ".join(line.strip() for line in lines.split(f"\n{margin}"))
        while text in rubric:  # as when two parts of a question have the same item
            text += " (next part)"
        rubric[text] = float(points.replace(",", ".").replace("−", "-"))
    return rubric


def without_rubric(model: str) -> str:
    """The model answer alone, with no rubric and no solution markers."""
    return _MARKER.sub("", _ITEM.sub("", model)).strip("\n")


def wording(essay: str) -> str:
    """A fingerprint of an essay's words, whatever their case and whatever stands between them."""
    return fingerprint(re.findall(r"\w+", without_rubric(essay).casefold()))
