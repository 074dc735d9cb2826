"""Names and values as short text. Every view writes them the same way."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from numbers import Integral, Real
from typing import Any

WHOLE_NAME = 200  # letters, where there is room to wrap a name
SHORT_NAME = 16

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")  # XML or JSON would refuse
_LOOKS_LIKE_SOMETHING_ELSE = re.compile(r"|\s.*|.*\s|[-+.\d]+|None|True|False", re.DOTALL)


def name(thing: Any, limit: int = 80) -> str:
    """A vertex's name, as typed."""
    whole = thing if isinstance(thing, str) else _spelled(thing, limit, 3)
    shown = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], whole[: limit + 1])
    return shown if len(shown) <= limit else shown[: limit - 1] + "…"


def short_names(things: list[Any]) -> list[str]:
    """Labels for vertices. A long name keeps the words that best tell it from the others.

    >>> short_names(["Department of Art, Oslo", "Department of Law, Oslo", "Bergen"])
    ['…Art…', '…Law…', 'Bergen']
    """
    names = [name(thing, WHOLE_NAME) for thing in things]
    uses = Counter(word for each in names for word in set(re.findall(r"\w+", each)))
    return [each if len(each) <= SHORT_NAME else _rarest_words(each, uses) for each in names]


def _rarest_words(whole: str, uses: Counter[str]) -> str:
    words = re.findall(r"\w+", whole)
    if len(words) < 2:
        return f"{whole[: SHORT_NAME // 2 - 1]}…{whole[-SHORT_NAME // 2 :]}"
    rarest, second, *_ = sorted(words, key=lambda word: (uses[word], -len(word)))
    kept = {rarest} if uses[rarest] == 1 else {rarest, second}
    short = " ".join(word if word in kept else "…" for word in words)
    return re.sub(r" ?…[ …]*", "…", short)


def value(thing: Any, limit: int = 80) -> str:
    """Any value. Text is quoted only where it could be taken for something else.

    >>> value((1 / 3, ["a", "7", 7]))
    "(0.333, [a, '7', 7])"
    """
    return name(_spelled(thing, limit, 3), limit)


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun.

    >>> count(1, "page"), count(2000, "vertex", "vertices")
    ('1 page', '2,000 vertices')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def width(text: str, size: float) -> float:
    """About how many pixels `text` takes in a sans-serif font of that size."""
    wide = sum(unicodedata.east_asian_width(c) in "WF" or c in "MWmw@…" for c in text)
    return size * (0.6 * len(text) + 0.4 * wide)


def _spelled(thing: Any, limit: int, depth: int) -> str:
    if isinstance(thing, str):
        thing = thing[: limit + 1]
        return f"'{thing}'" if _LOOKS_LIKE_SOMETHING_ELSE.fullmatch(thing) else thing
    try:
        if isinstance(thing, Real) and not isinstance(thing, Integral):
            return _number(float(thing))
        if isinstance(thing, Mapping | list | tuple | set | frozenset):
            return _collection(thing, limit, depth - 1) if depth else "…"
        return str(thing) if isinstance(thing, Integral) else repr(thing)
    except Exception:  # somebody's broken __repr__ should not take the view down
        return f"<{type(thing).__name__}>"


def _number(number: float) -> str:
    """A few digits, and never a whole number for one that is not.

    >>> [_number(each) for each in (10.0, 10.02, 10.0004, 1 / 3, 0.9999, 123.456)]
    ['10', '10.02', '10.00', '0.333', '1.00', '123.5']
    """
    size = abs(number)
    if not 0.9995 <= size < 1e9:
        return f"{number:.3g}"
    if size < 100 and abs(round(number, 3) - number) < 1e-9:
        return f"{number:g}"
    digits = f"{number:.{1 if size >= 100 else 2}f}"
    return digits.removesuffix(".0") if abs(round(number) - number) < 1e-9 * size else digits


def _collection(things: Any, limit: int, depth: int) -> str:
    most = limit // 3 + 1
    items = [_spelled(item, limit, depth) for item in islice(things, most)]
    if isinstance(things, Mapping):
        pairs = zip(items, things.values(), strict=False)
        items = [f"{key}: {_spelled(item, limit, depth)}" for key, item in pairs]
    opening, closing = (
        "[]" if isinstance(things, list) else "()" if isinstance(things, tuple) else "{}"
    )
    return opening + ", ".join(items + ["…"] * (len(things) > most)) + closing
