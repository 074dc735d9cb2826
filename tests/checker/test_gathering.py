"""Gathering the data in one place earns nothing, however it is dressed up."""

import pickle
import zlib
from collections import Counter

import pytest

from autograder import Case, MapReduceQuestion, PregelQuestion, assess, inputs
from minimr import Job
from tests.checker.textbook.makings import text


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


DISGUISES = {
    "one key": [Job(to_one_key, count_it_all)],
    "a combiner that concatenates": [Job(to_one_key, count_it_all, concatenate)],
    "a copy at several keys": [Job(to_three_keys, count_a_share, concatenate)],
    "a combiner that is broken": [Job(to_one_key, count_it_all, lambda key, lists: [])],
    "padding": [Job(with_padding, lambda k, v: count_it_all(k, v) if k == "all" else [])],
    "compressed in the mapper": [Job(Zipping, unzip)],
    "in the keys": [Job(lambda k, v: [((k, v), 1)], Hoarding, partitioner=lambda key, n: 0)],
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
    assert [assess(question, compute, each).score for each in combiners] == [1, 0.5, 0]
