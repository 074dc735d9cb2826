"""Word count."""

from collections.abc import Iterable, Iterator
from typing import Any
from unicodedata import category

from minimr.algorithms.common import Answer
from minimr.mapreduce import Job
from minimr.runtime.vocabulary import Pair


def mapper(_: Any, line: str) -> Iterator[Pair]:
    # By Unicode category, since a regular expression's \w would cut a word at every accent mark.
    kept = (c if category(c)[0] in "LMN" or c in "'’" else " " for c in line.lower())
    for word in "".join(kept).split():
        if word := word.strip("'’"):
            yield word, 1


def reducer(word: str, counts: Iterable[int]) -> Iterator[Pair]:
    yield word, sum(counts)


def word_count(lines: str | Iterable[Pair], combine: bool = True, **options: Any) -> Answer:
    """How often each word occurs, in a text or in the pairs of `read_lines`.

    >>> word_count("To be, or not to be")
    {'be': 2, 'not': 1, 'or': 1, 'to': 2}
    """
    pairs = enumerate(lines.splitlines()) if isinstance(lines, str) else lines
    runs = Job(mapper, reducer, reducer if combine else None).iterate(pairs, 1, **options)
    counts = dict(runs.output)
    return Answer(sorted(counts), counts, runs)
