"""Textbook questions on counting and sorting, written with only what the docs show."""

import heapq
from collections import Counter

from autograder import Case, Limits, MapReduceQuestion, inputs
from minimr import Job, partition
from tests.checker.textbook.makings import add, require, text


def test_top_k():
    def scores(rng, size):
        return Case(
            [(name, rng.random()) for name in inputs.names(rng, size)], k=min(size, 10) // 2 + 1
        )

    def best(records, k):
        return {"top": sorted((score for _, score in records), reverse=True)[:k]} if records else {}

    question = MapReduceQuestion("Top k", "The k best scores.", best, {"scores": scores}, jobs=1)

    def mapper(name, score):
        yield "top", [score]

    def keep_best(key, lists, *, k):
        yield key, heapq.nlargest(k, (score for each in lists for score in each))

    class Local:
        def __init__(self, *, k):
            self.k, self.best = k, []

        def __call__(self, name, score):
            self.best = heapq.nlargest(self.k, [*self.best, score])

        def cleanup(self):
            if self.best:
                yield "top", self.best

    right = [Job(mapper, keep_best, keep_best)], [Job(Local, keep_best)]
    assert require(question, right=right, wrong=[Job(mapper, keep_best)]).score == 0


def test_a_global_count():
    def count(records):
        return {"words": sum(len(line.split()) for _, line in records)} if records else {}

    functions = "mapper", "reducer", "combiner"
    question = MapReduceQuestion("Count", "All the words.", count, {"text": text}, functions)

    def by_line(number, line):
        yield "words", len(line.split())

    def by_word(number, line):
        return [("words", 1) for _ in line.split()]

    def how_many(key, values):
        yield key, len(list(values))

    right = [by_line, add, add], [by_word, add, add]
    require(question, right=right, wrong=[by_word, how_many, add])
    report = require(question, right=right, wrong=[by_word, add, how_many])
    assert (report.score, report.cause) == (0.75, "the combiner is wrong on its own output")


def words_of(records):
    return Counter(word for _, line in records for word in line.split())


def each_word(number, line):
    for word in line.split():
        yield word, 1


def test_word_count_on_english():
    question = MapReduceQuestion(
        "Word count", "Each word's uses.", words_of, {"text": text}, jobs=1
    )

    class Counting:
        def __init__(self):
            self.counts = Counter()

        def __call__(self, number, line):
            self.counts.update(line.split())

        def cleanup(self):
            yield from self.counts.items()

    class Leaking(Counting):
        counts = Counter()  # noqa: RUF012 - the mistake: one for all tasks

        def __init__(self):
            pass

    right = [Job(each_word, add)], [Job(Counting, add, add)]
    report = require(question, right=right, wrong=[Job(Leaking, add)])
    assert report.cause == "state shared through a global"


def test_a_map_only_job():
    def grep(records):
        return [(number, line) for number, line in records if "the" in line.split()]

    question = MapReduceQuestion("Grep", "Lines with 'the'.", grep, {"text": text}, ("mapper",))

    def mapper(number, line):
        if "the" in line.split():
            yield number, line

    right = [mapper], [lambda number, line: [(number, line)] * (" the " in f" {line} ")]
    require(question, right=right, wrong=[lambda number, line: [(number, line)]])


def test_secondary_sort():
    def readings(rng, size):
        sensors = inputs.names(rng, size // 8 + 1)
        return Case(
            [(rng.choice(sensors), (t, rng.random())) for t in rng.sample(range(9999), size)]
        )

    def in_time(records):
        return {s: [x for _, x in sorted(r for k, r in records if k == s)] for s, _ in records}

    rule = "Each sensor's readings in order of time. The shuffle has to do the sorting."
    limits = Limits(values_for_a_key=1)
    question = MapReduceQuestion("Sort", rule, in_time, {"log": readings}, jobs=1, limits=limits)

    def mapper(sensor, reading):
        yield (sensor, reading[0]), reading[1]

    def by_sensor(key, reducers):
        return partition(key[0], reducers)

    class Streaming:
        sensor, series = None, ()

        def __call__(self, key, values):
            if key[0] != self.sensor:
                yield from self.cleanup()
                self.sensor, self.series = key[0], []
            self.series += values

        def cleanup(self):
            return [(self.sensor, self.series)] if self.series else []

    class Keeping:
        def __init__(self):
            self.series = {}

        def __call__(self, key, values):
            self.series.setdefault(key[0], []).extend(values)

        def cleanup(self):
            yield from self.series.items()

    right = [[Job(mapper, each, partitioner=by_sensor)] for each in (Streaming, Keeping)]
    require(question, right=right, wrong=[Job(mapper, Streaming)])
    in_memory = Job(lambda k, v: [(k, v)], lambda k, vs: [(k, [x for _, x in sorted(vs)])])
    assert require(question, right=right, wrong=[in_memory]).score == 0.5
