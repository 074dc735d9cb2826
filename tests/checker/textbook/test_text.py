"""Textbook questions on pairs of words, written with only what the docs show."""

from collections import Counter
from functools import partial
from itertools import permutations
from math import log

from autograder import Limits, MapReduceQuestion
from minimr import Job, partition
from tests.checker.textbook.makings import add, require, text


def pairs_in(line):
    return permutations(sorted(set(line.split())), 2)


def together(records):
    return Counter(pair for _, line in records for pair in pairs_in(line))


def pairs(number, line):
    for pair in pairs_in(line):
        yield pair, 1


def stripes(number, line):
    words = set(line.split())
    for word in words:
        yield word, Counter(words - {word})


def add_stripes(word, rows):
    yield word, sum(rows, Counter())


def unroll(word, rows):
    for other, count in sum(rows, Counter()).items():
        yield (word, other), count


def test_pairs_on_lines_of_thirty_words():
    long_lines = {"text": partial(text, words=30)}
    question = MapReduceQuestion("Pairs", "Lines with both words.", together, long_lines, jobs=1)

    def one_way(number, line):
        return [((a, b), 1) for a, b in pairs_in(line) if a < b]

    require(question, right=([Job(pairs, add)], [Job(stripes, unroll)]), wrong=[Job(one_way, add)])


def test_stripes_and_not_pairs():
    def vocabulary(records):
        return len({word for _, line in records for word in line.split()})

    rule, limits = "Lines with both words. Shuffle one key for each word.", Limits(keys=vocabulary)
    question = MapReduceQuestion("Stripes", rule, together, {"text": text}, jobs=1, limits=limits)
    right = [Job(stripes, unroll)], [Job(stripes, unroll, add_stripes)]
    report = require(question, right=right, wrong=[Job(pairs, add, add)])
    assert (report.score, report.cause) == (0.5, "too many keys")


def test_relative_frequency_by_order_inversion():
    def shares(records):
        counts, totals = together(records), Counter()
        for (word, _), count in counts.items():
            totals[word] += count
        return {(a, b): count / totals[a] for (a, b), count in counts.items()}

    question = MapReduceQuestion("Shares", "f(b | a).", shares, {"text": text}, jobs=1)

    def mapper(number, line):
        for a, b in pairs_in(line):
            yield (a, b), 1
            yield (a, "*"), 1

    class Dividing:
        def __call__(self, pair, counts):
            if pair[1] == "*":
                self.total = sum(counts)
            else:
                yield pair, sum(counts) / self.total

    def by_left(pair, reducers):
        return partition(pair[0], reducers)

    right = [[Job(mapper, Dividing, combiner, partitioner=by_left)] for combiner in (None, add)]
    require(question, right=right, wrong=[Job(mapper, Dividing)])


def test_pmi_with_side_data():
    def pmi(records, lines):
        alone = Counter(word for _, line in records for word in set(line.split()))
        both = together(records)
        return {(a, b): log(n * lines / (alone[a] * alone[b])) for (a, b), n in both.items()}

    sized = {"text": lambda rng, size: text(rng, size).but(lines=size)}
    question = MapReduceQuestion("PMI", "log p(a, b) / p(a) p(b).", pmi, sized, jobs=2)
    count = Job(lambda number, line: [(word, 1) for word in set(line.split())], add)

    def score(pair, counts, *, side, lines):
        yield pair, log(sum(counts) * lines / (side[pair[0]] * side[pair[1]]))

    class Scoring:
        def __init__(self, *, side, lines):
            self.alone, self.lines = side, lines

        def __call__(self, word, rows):
            for (a, b), n in unroll(word, rows):
                yield (a, b), log(n * self.lines / (self.alone[a] * self.alone[b]))

    uses = Job(lambda number, line: [(word, 1) for word in line.split()], add)
    right = [count, Job(pairs, score, add)], [count, Job(stripes, Scoring)]
    require(question, right=right, wrong=[uses, Job(pairs, score)])


def test_tf_idf():
    def tf_idf(records, n):
        uses = Counter((word, name) for name, line in records for word in line.split())
        having = Counter(word for word, _ in uses)
        return {(w, name): count * log(n / having[w]) for (w, name), count in uses.items()}

    sized = {"text": lambda rng, size: text(rng, size).but(n=size)}
    question = MapReduceQuestion("tf-idf", "uses × log(n / documents).", tf_idf, sized, jobs=3)
    uses = Job(lambda name, line: [((word, name), 1) for word in line.split()], add, add)

    def by_word(key, count):
        yield key[0], (key[1], count)

    def weigh(word, postings, *, n):
        postings = list(postings)
        for name, count in postings:
            yield (word, name), count * log(n / len(postings))

    def scale(key, count, *, side, n):
        yield key, count * log(n / side[key[0]])

    having = Job(lambda key, count: [(key[0], 1)], add)
    right = [uses, Job(by_word, weigh)], [uses, having, Job(scale)]
    require(question, right=right, wrong=[uses, Job(lambda k, n: [(k[0], n)], add), Job(scale)])
