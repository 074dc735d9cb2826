"""The very place at which two values differ."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from autograder.trials.comparing import COLLECTIONS, by_key, tidied, unmatched
from autograder.trials.outcome import Outcome
from autograder.wording import at_length
from minimr.support.compare import same


class Difference(NamedTuple):
    """`path` leads from the whole value to the parts `want` and `have`."""

    path: tuple[Any, ...]
    want: Any
    have: Any

    @property
    def place(self) -> str:
        return "value" + "".join(f"[{step!r}]" for step in self.path)


def differences(want: Any, have: Any, path: tuple[Any, ...] = ()) -> list[Difference]:
    """The fields that differ. A list counts as one field, unless only a few items are off."""
    if same(want, have):
        return []
    steps: Any = ()
    if isinstance(want, tuple) and isinstance(have, list | tuple) and len(want) == len(have):
        steps = range(len(want))
    elif isinstance(want, Mapping) and isinstance(have, Mapping) and want.keys() == have.keys():
        steps = want
    inner = [each for step in steps for each in differences(want[step], have[step], (*path, step))]
    return inner or [Difference(path, want, have)]


def wrong_values(failure: Outcome, key: Any) -> tuple[list[Any], list[Any]]:
    """The key's expected values that did not come out, and those that came out besides."""
    tidy = failure.question.tidy
    want, have = (by_key(pairs).get(key, []) for pairs in (failure.expected, failure.got))
    return unmatched(tidied(want, tidy), tidied(have, tidy))


def in_words(difference: Difference) -> str:
    place, (path, want, have) = difference.place, difference
    if isinstance(want, Mapping) and isinstance(have, Mapping):
        want, have = list(want.items()), list(have.items())
    are_lists = isinstance(want, list | tuple) and isinstance(have, list | tuple)
    if are_lists and len(want) == len(have):
        n = next(n for n in range(len(want)) if not same(want[n], have[n]))
        if not isinstance(difference.want, Mapping):
            return in_words(differences(want[n], have[n], (*path, n))[0])
    if isinstance(want, COLLECTIONS) and isinstance(have, COLLECTIONS):
        missing, extra = unmatched(want, have)
        lacks = [f"lacks {', '.join(map(at_length, missing[:5]))}"] if missing else []
        has = [f"has too many of {', '.join(map(at_length, extra[:5]))}"] if extra else []
        if lacks or has:
            return f"{place} {' and '.join(lacks + has)}"
    if isinstance(want, str) and isinstance(have, str) and max(len(want), len(have)) > 60:
        pairs = enumerate(zip(want, have, strict=False))
        at = next((n for n, (a, b) in pairs if a != b), min(len(want), len(have)))
        place, want, have = f"{place}[{at}:]", want[at : at + 30], have[at : at + 30]
    return f"{place} should be {at_length(want)}, and is {at_length(have)}"
