"""What each question asks, in ordinary sequential Python. Nothing here is a MapReduce job.

The functions at the top give the right answers, and are worth reading. The rest is the checker's.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import combinations, pairwise
from random import Random
from typing import Any

from autograder import Case, Limits, MapReduceQuestion, Mistake, inputs

Records = list[tuple[Any, Any]]


def share_of_takings(records: Records) -> dict[int, float]:
    takings = Counter[str]()
    for _, (shop, amount) in records:
        takings[shop] += amount
    return {receipt: amount / takings[shop] for receipt, (shop, amount) in records}


def commonest_words(records: Records, k: int) -> dict[str, Records]:
    counts = Counter(word for _, line in records for word in line.split())
    ranking = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    return {"top": ranking[:k]} if ranking else {}


def chances_of_the_next_word(records: Records) -> dict[tuple[str, str], float]:
    pairs = [pair for _, line in records for pair in pairwise(line.split())]
    followed = Counter(word for word, _ in pairs)
    return {pair: count / followed[pair[0]] for pair, count in Counter(pairs).items()}


def largest_rises(records: Records) -> dict[str, int]:
    levels: dict[str, list[int]] = {}
    for river, _, level in sorted(reading for _, reading in records):
        levels.setdefault(river, []).append(level)
    return {
        river: max(after - before for before, after in pairwise(own))
        for river, own in levels.items()
        if len(own) > 1
    }


def triangles_by_character(records: Records) -> dict[str, int]:
    knows: dict[str, set[str]] = {}
    for _, (a, b) in records:
        knows.setdefault(a, set()).add(b)
        knows.setdefault(b, set()).add(a)
    counts = {who: sum(b in knows[a] for a, b in combinations(knows[who], 2)) for who in knows}
    return {who: count for who, count in counts.items() if count}


@cache
def les_miserables() -> list[tuple[str, str]]:
    """The pairs of characters who meet in the novel, from Knuth's Stanford GraphBase."""
    import networkx as nx

    return sorted(nx.les_miserables_graph().edges)


# What follows makes the inputs, and recognises common mistakes.


# 1. Shares of the takings


def _receipts(rng: Random, size: int, prices: int = 99) -> Case:
    shops = inputs.names(rng, size // 15 + 2)
    numbers = rng.sample(range(100, 9999), 6 * size if size > 20 else size)
    return Case([(number, (rng.choice(shops), rng.randint(1, prices))) for number in numbers])


def _odd_receipts(rng: Random, size: int) -> Case:
    shops = inputs.names(rng, size // 2 + 1, odd=True)
    amounts = [0.001, 0.25, 0.99, 19.99, 2.5e6]
    return Case([(number, (rng.choice(shops), rng.choice(amounts))) for number in range(size)])


def _share_of_all_shops(records: Records) -> dict[int, float]:
    return share_of_takings([(receipt, ("", amount)) for receipt, (_, amount) in records])


takings = MapReduceQuestion(
    "Shares of the takings",
    "For each receipt, the value is its amount divided by the total of its own shop. "
    "No shuffle may hold more than half as many values as there are receipts, or a value of over "
    "100 bytes.",
    share_of_takings,
    {
        "ordinary receipts": _receipts,
        "equal amounts": lambda rng, size: _receipts(rng, size, 2),
        "fractions, and tiny and huge amounts": _odd_receipts,
    },
    jobs=2,
    limits=Limits(values=lambda records: len(records) // 2, bytes_of_a_value=100),
    mistakes=[
        Mistake(
            "one total for all shops",
            "Each amount is divided by the takings of all the shops. A shop needs its own total.",
            like=_share_of_all_shops,
            marks=0.25,
        )
    ],
)


# 2. The commonest words

_COMMON = ["the", "of", "and", "to", "a", "in", "is", "it", "that", "was", "for", "on"]


def _text(rng: Random, size: int, shortest: int = 5, longest: int = 9) -> Case:
    """Lines in which a few words are common and most are rare, as in English."""
    vocabulary = _COMMON + ["".join(rng.choices("abdegilmnorst", k=5)) for _ in range(size)]
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    lengths = [rng.randint(shortest, longest) for _ in range(size)]
    return Case(list(enumerate(" ".join(rng.choices(vocabulary, weights, k=n)) for n in lengths)))


def _few_words(rng: Random, size: int) -> Case:
    lines = [" ".join(rng.choices(_COMMON[:3], k=2)) for _ in range(size)]
    return Case(list(enumerate(lines)), k=5)


def _all_tied(rng: Random, size: int) -> Case:
    words = [*_COMMON, "an", "at", "be", "by"]
    lines = [" ".join(rng.sample(words, len(words))) for _ in range(size)]
    return Case(list(enumerate(lines)), k=1 + size % 5)


def _always_second(rng: Random, size: int) -> Case:
    """One word is the commonest of all, though in every part of the text another is ahead of it."""
    steady, *others = inputs.names(rng, size + 1)
    halves = [others[: size // 2] or others, others[size // 2 :]]
    lines = [" ".join([steady] * 3 + [half[0]] * 4) for half in halves for _ in half]
    return Case(list(enumerate(lines)), k=1)


def _long_list(rng: Random, size: int) -> Case:
    return _text(rng, size, int(size < 5), 40).but(k=12)


def _ties_from_the_end(records: Records, k: int) -> dict[str, Records]:
    counts = Counter(word for _, line in records for word in line.split())
    return {"top": sorted(counts.items(), key=lambda entry: entry[::-1], reverse=True)[:k]}


top_words = MapReduceQuestion(
    "The commonest words",
    'Under the key "top", the list of the k commonest words as (word, count), commonest first. '
    "Equally common words are in alphabetical order.",
    commonest_words,
    {
        "ordinary text": lambda rng, size: _text(rng, size).but(k=rng.randint(2, 4)),
        "equally common words": _all_tied,
        "fewer than k words": _few_words,
        "a winner that is never ahead at first": _always_second,
        "a large k, and counts above 9": _long_list,
    },
    jobs=2,
    mistakes=[
        Mistake(
            "ties in reverse",
            "Reversing the whole order also reverses the alphabet. Sort by (-count, word).",
            like=_ties_from_the_end,
            marks=0.5,
        )
    ],
)


# 3. The next word


def _vocabulary(records: Records) -> int:
    return len({word for _, line in records for word in line.split()})


def _counted_pairs(records: Records) -> Counter[tuple[str, str]]:
    return Counter(pair for _, line in records for pair in pairwise(line.split()))


def _divided_by(total: Callable[[Records, str], int]) -> Any:
    def oracle(records: Records) -> dict[tuple[str, str], float]:
        pairs = _counted_pairs(records)
        totals = {word: total(records, word) for word in {word for word, _ in pairs}}
        return {pair: count / totals[pair[0]] for pair, count in pairs.items()}

    return oracle


def _uses(records: Records, word: str) -> int:
    return sum(line.split().count(word) for _, line in records)


def _different_followers(records: Records, word: str) -> int:
    return sum(first == word for first, _ in _counted_pairs(records))


def _once_for_each_line(records: Records) -> dict[tuple[str, str], float]:
    pairs = [pair for _, line in records for pair in set(pairwise(line.split()))]
    return chances_of_the_next_word([(0, " ".join(pair)) for pair in pairs])


def _repetitive(rng: Random, size: int) -> Case:
    return Case([(n, " ".join(rng.choices(["a", "no", "on"], k=4 * size))) for n in range(size)])


next_word = MapReduceQuestion(
    "The next word",
    "For each (a, b) where b comes straight after a on a line, the value is how often it does, "
    "divided by how often any word follows a. Shuffle at most one key for each different word, "
    "and for each key one value from each map task.",
    chances_of_the_next_word,
    {
        "ordinary text": _text,
        "short and empty lines": lambda rng, size: _text(rng, size, 0, 2),
        "long lines that repeat themselves": _repetitive,
    },
    jobs=1,
    limits=Limits(keys=_vocabulary, values_for_a_key=2),
    mistakes=[
        Mistake(
            "the end of a line is counted",
            "You divide by every use of the word. Nothing follows it at the end of a line.",
            like=_divided_by(_uses),
            marks=0.5,
        ),
        Mistake(
            "divided by the number of different words",
            "You divide by how many different words follow. Count every time that one does.",
            like=_divided_by(_different_followers),
            marks=0.5,
        ),
        Mistake(
            "counts in place of chances",
            "Your values are how often `b` follows `a`. They have yet to be divided.",
            like=_counted_pairs,
            marks=0.25,
        ),
        Mistake(
            "counts are overwritten",
            "Each different word that follows counts once. `dict.update` replaces a count, and a "
            "set forgets it: add the counts up.",
            like=lambda records: chances_of_the_next_word(
                [(0, " ".join(pair)) for pair in _counted_pairs(records)]
            ),
            marks=0.5,
        ),
        Mistake(
            "a pair counts once in a line",
            "A pair of words that comes twice in one line counts twice.",
            like=_once_for_each_line,
        ),
    ],
)


# 4. The largest rise


def _readings(rng: Random, size: int, rivers: int = 0, falling: bool = False) -> Case:
    if size > 20:  # three long rivers
        size, rivers = 8 * size, 3
    names = inputs.names(rng, rivers or size // 4 + 1)
    readings = []
    for minute in rng.sample(range(2 * size + 10), size):
        level = 5_000 - minute**2 if falling else rng.randint(0, 9)
        readings.append((rng.choice(names), minute, level))
    return Case(list(enumerate(readings)))


def _fine_readings(rng: Random, size: int) -> Case:
    """Levels with fractions, of which many are equal, or 0, or below it."""
    names, levels = inputs.names(rng, size // 2 + 1, odd=True), [0.0, 0.0, 0.25, -1.5, 2.75]
    minutes = rng.sample([0, *range(1, 10**7, 997)][: 50 * size], 2 * size)
    return Case(list(enumerate((rng.choice(names), m, rng.choice(levels)) for m in minutes)))


def _by_size_of_change(records: Records) -> dict[str, int]:
    upside_down = [(n, (river, minute, -level)) for n, (river, minute, level) in records]
    falls = largest_rises(upside_down)
    return {river: max(rise, falls[river]) for river, rise in largest_rises(records).items()}


def _minutes_as_text(records: Records) -> dict[str, int]:
    return largest_rises(
        [(n, (river, str(minute), level)) for n, (river, minute, level) in records]
    )


def _never_below_zero(records: Records) -> dict[str, int]:
    return {river: max(0, rise) for river, rise in largest_rises(records).items()}


largest_rise = MapReduceQuestion(
    "The largest rise",
    "For each river with two or more readings, the value is the largest of: a level minus the "
    "level of the reading just before it. No key in the shuffle may have more than one value, "
    "and a reducer may keep only a few numbers for each river.",
    largest_rises,
    {
        "ordinary readings": _readings,
        "a river that only falls": lambda rng, size: _readings(rng, size, falling=True),
        "a river with one reading": lambda rng, size: _readings(rng, size, rivers=size),
        "fractions, zeros and equal levels": _fine_readings,
    },
    jobs=1,
    limits=Limits(values_for_a_key=1, bytes_kept=300),
    mistakes=[
        Mistake(
            "the largest starts at 0",
            "If a river only falls, its largest rise is below 0. Start from its first difference.",
            like=_never_below_zero,
            marks=0.5,
        ),
        Mistake(
            "the largest starts at 0",
            "A river that only falls, or has one reading, comes out as 0. Start with no rise at "
            "all.",
            like=lambda records: {row[0]: 0 for _, row in records} | _never_below_zero(records),
            marks=0.5,
        ),
        Mistake(
            "a fall counts as a rise",
            "You take the size of each difference. A fall is a difference below 0.",
            like=_by_size_of_change,
            marks=0.5,
        ),
        Mistake(
            "minutes are sorted as text",
            'As text, "10" comes before "9". Keep the minute as a number in the key.',
            like=_minutes_as_text,
        ),
        Mistake(
            "a river is split between reducers",
            "With one reducer your answer is right. All of a river's keys have to reach the same "
            "one, and only a partitioner that looks at the river alone sees to that.",
            when=lambda failure: failure.passes(reducers=1),
        ),
    ],
)


# 5. Triangles


def _in_any_order(rng: Random, pairs: list[tuple[str, str]]) -> Case:
    return Case(list(enumerate(tuple(rng.sample(pair, 2)) for pair in pairs)))


def _meetings(rng: Random, size: int) -> Case:
    """Some pairs from the circle of one character; or from the novel, told more than once."""
    novel = les_miserables()
    if size > 20:
        tellings = ["'" * n for n in range(size // 60 + 1)]
        pairs = [(a + mark, b + mark) for mark in tellings for a, b in novel[:80]]
    else:
        who = rng.choice(["Valjean", "Marius", "Javert", "Fantine", "Gavroche", "Cosette"])
        met = sorted({name for pair in novel if who in pair for name in pair} - {who})
        circle = {who, *rng.sample(met, min(len(met), size // 2 + 2))}
        pairs = [pair for pair in novel if circle.issuperset(pair)]
    return _in_any_order(rng, rng.sample(pairs, min(len(pairs), 2 * size if size < 20 else size)))


def _all_know_each_other(rng: Random, size: int) -> Case:
    students = ["Bahorel", "Bossuet", "Combeferre", "Courfeyrac", "Enjolras", "Feuilly", "Joly"]
    return _in_any_order(rng, list(combinations(rng.sample(students, min(7, size // 2 + 2)), 2)))


def _strangers(rng: Random, size: int) -> Case:
    """A sparse graph, in which many are in no triangle."""
    knows = inputs.undirected(inputs.graph(rng, size + 2, odd=True))
    return _in_any_order(rng, [(a, b) for a in knows for b in knows[a] if a < b])


def _counted(times: int) -> Any:
    return lambda records: {who: times * n for who, n in triangles_by_character(records).items()}


triangles = MapReduceQuestion(
    "Triangles",
    "For each character who is in a triangle, the value is the number of triangles that they "
    "are in. A triangle is three characters of whom every two have met.",
    triangles_by_character,
    {
        "a part of the novel": _meetings,
        "friends who all know each other": _all_know_each_other,
        "few triangles, and unusual names": _strangers,
    },
    jobs=3,
    mistakes=[
        Mistake(
            f"each triangle is counted {times} times",
            "A triangle can be found from each of its corners, and in both directions. "
            "Count it for a character only once, or divide.",
            like=_counted(times),
            marks=0.5,
        )
        for times in (2, 3, 6)
    ],
)
