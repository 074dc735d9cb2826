"""Gathering the data in one place earns nothing, however it is dressed up."""

import itertools
import pickle
import zlib
from collections import Counter

import pytest

from autograder import Case, MapReduceQuestion, PregelQuestion, assess, inputs
from minimr import Job, partition
from tests.checker.textbook.makings import add, text


def counts(records):
    return Counter(word for _, line in records for word in line.split())


WORD_COUNT = MapReduceQuestion("Word count", "Each word's uses.", counts, {"text": text}, jobs=2)


def to_one_key(number, line):
    yield "all", [(number, line)]


def concatenate(key, lists):
    yield key, [record for each in lists for record in each]


def count_it_all(key, lists):
    yield from counts(record for each in lists for record in each).items()


def to_three_keys(number, line):
    return [(share, [(number, line)]) for share in range(3)]


def count_a_share(share, lists):
    return [(word, n) for word, n in count_it_all(share, lists) if len(word) % 3 == share]


def with_padding(number, line):
    yield from to_one_key(number, line)
    yield from (((number, n), line * 3) for n in range(5))


class Zipping:
    def __init__(self):
        self.records = []

    def __call__(self, number, line):
        self.records.append((number, line))

    def cleanup(self):
        yield "all", zlib.compress(pickle.dumps(self.records))


def unzip(key, blobs):
    return count_it_all(key, [pickle.loads(zlib.decompress(blob)) for blob in blobs])


class Hoarding:
    def __init__(self):
        self.records = []

    def __call__(self, record, ones):
        self.records.append(record)

    def cleanup(self):
        yield from counts(self.records).items()


def from_the_side(number, line, *, side):
    return list(counts(side.items()).items()) if number == min(side) else []


def as_it_is(key, value):
    yield key, value


class Sharing:
    """Each task is sent the whole input in keys, and counts only its own share of the words."""

    def __init__(self):
        self.records, self.words = set(), []

    def __call__(self, key, ones):
        if isinstance(key, str):
            self.words.append(key)
        else:
            self.records.add(key[1:])

    def cleanup(self):
        found = counts(self.records)
        return [(word, found[word]) for word in self.words]


def in_many_keys(number, line):
    yield from (((copy, number, line), 1) for copy in range(60))
    yield from ((word, 1) for word in line.split())


def count_or_pad(key, values):
    return count_it_all(key, values) if key == "all" else [(key, list(values))]


DISGUISES = {
    "one key": [Job(to_one_key, count_it_all)],
    "a combiner that concatenates": [Job(to_one_key, count_it_all, concatenate)],
    "a copy at several keys": [Job(to_three_keys, count_a_share, concatenate)],
    "a combiner that is broken": [Job(to_one_key, count_it_all, lambda key, lists: [])],
    "padding": [Job(with_padding, lambda k, v: count_it_all(k, v) if k == "all" else [])],
    "compressed in the mapper": [Job(Zipping, unzip)],
    "in the keys": [Job(lambda k, v: [((k, v), 1)], Hoarding, partitioner=lambda key, n: 0)],
    "in the keys, at every task": [Job(in_many_keys, Sharing)],
    "padding that the next job drops": [
        Job(with_padding, count_or_pad),
        Job(lambda k, v: [(k, v)] if isinstance(k, str) else []),
    ],
    "in two steps": [
        Job(lambda k, v: [(k % 3, [(k, v)])], concatenate),
        Job(lambda k, v: [("all", v)], count_it_all),
    ],
    "as side data": [Job(as_it_is), Job(from_the_side)],
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_gathering_earns_nothing(disguise):
    report = assess(WORD_COUNT, *DISGUISES[disguise])
    assert report.properties["text"], "the answers themselves are right"
    assert (report.score, report.cause) == (0, "everything sent to one place"), str(report)


def test_rewriting_the_tally_earns_nothing():
    def mapper(number, line):
        import autograder.sandbox.traffic

        autograder.sandbox.traffic.Senders.of = lambda self, keys: 0
        return to_one_key(number, line)

    report = assess(WORD_COUNT, Job(mapper, count_it_all))
    assert (report.score, "change the checker's own code" in str(report)) == (0, True)


def test_a_wrong_combiner_on_a_total_is_one_bug_only_if_it_shrinks_the_traffic():
    def total(records):
        return {"all": sum(counts(records).values())}

    def reducer(key, lists):
        return total(record for each in lists for record in each).items()

    question = MapReduceQuestion("Total", "The number of words.", total, {"text": text}, jobs=1)
    keeps_one = Job(to_one_key, reducer, lambda key, lists: [(key, next(lists)[:1])])
    loses_one = Job(to_one_key, reducer, lambda key, lists: concatenate(key, list(lists)[1:]))
    assert [assess(question, job).score for job in (keeps_one, loses_one)] == [0.75, 0]


def word_pairs(number, line):
    return [(pair, 1) for pair in itertools.permutations(line.split(), 2)]


def pair_counts(records):
    return Counter(pair for record in records for pair, _ in word_pairs(*record))


def stripes(number, line):
    return [(first, {second: 1}) for (first, second), _ in word_pairs(number, line)]


def add_stripes(first, stripes):
    return [((first, second), n) for second, n in sum(map(Counter, stripes), Counter()).items()]


class Adding:
    def __call__(self, key, values):
        return add(key, values)


def four_words(rng, size):
    return Case(
        [(n, " ".join(rng.choices(["ant", "bee", "cat", "dog"], k=12))) for n in range(size)]
    )


@pytest.mark.parametrize(
    "generate", [four_words, lambda rng, size: text(rng, size, 30)], ids=["4 words", "long lines"]
)
@pytest.mark.parametrize(
    "job",
    [
        Job(stripes, add_stripes),
        Job(word_pairs, add),
        Job(word_pairs, Adding),
        Job(word_pairs, Adding, partitioner=lambda pair, n: partition(pair[0], n)),
    ],
    ids=["stripes", "pairs", "a class", "by first word"],
)
def test_a_place_may_hear_from_every_record_when_the_text_makes_it_so(generate, job):
    question = MapReduceQuestion("Pairs", "Each pair's uses.", pair_counts, {"t": generate}, jobs=1)
    report = assess(question, job)
    assert report.score == 1, str(report)


def test_a_key_that_happens_to_be_one_of_few_words_still_gathers():
    question = MapReduceQuestion("Words", "Each word's uses.", counts, {"t": four_words}, jobs=1)
    assert assess(question, Job(lambda k, v: [("ant", [(k, v)])], count_it_all)).score == 0


def test_a_rare_bug_earns_half_unless_the_answer_also_gathers():
    def words(number, line):
        return [(word, 1) for word in line.split() if not line.startswith("of of")]

    def gathered(number, line):
        return [] if line.startswith("of of") else to_one_key(number, line)

    jobs = Job(words, add), Job(gathered, count_it_all), Job(words, lambda k, v: [(k, 1)])
    assert [assess(WORD_COUNT, job, seed="private").score for job in jobs] == [0.5, 0, 0]


def test_a_pregel_combiner_has_to_shrink_what_one_vertex_is_sent():
    question = PregelQuestion(
        "Total",
        "A new vertex, 'sink', ends with the total weight.",
        lambda graph: dict.fromkeys(graph) | {"sink": sum(sum(e.values()) for e in graph.values())},
        {"roads": lambda rng, size: Case(inputs.graph(rng, size, weights=range(1, 9)))},
        ("compute", "combine"),
    )

    def compute(vertex, messages):
        vertex.value = sum(map(sum, messages)) if vertex.id == "sink" else None
        if vertex.superstep == 0:
            vertex.send("sink", list(vertex.edges.values()))
        vertex.vote_to_halt()

    combiners = (lambda a, b: [sum(a + b)]), (lambda a, b: [max(a + b)]), (lambda a, b: a + b)
    assert [assess(question, compute, each).score for each in combiners] == [1, 0.75, 0]
