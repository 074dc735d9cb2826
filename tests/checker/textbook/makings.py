"""What the textbook questions share: English-like text, and the test that each has to pass."""

from autograder import Case, assess, inputs

COMMON = ["the", "of", "and", "to", "a", "in", "is", "it", "that", "was", "for", "on", "are", "as"]


def text(rng, size, words=8):
    """Lines whose words follow Zipf's law, from a vocabulary that grows with the text."""
    vocabulary = COMMON + [f"word{n}" for n in range(size)]
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    return Case([(n, " ".join(rng.choices(vocabulary, weights, k=words))) for n in range(size)])


def friendships(rng, size):
    """A mean degree of about 5."""
    links = inputs.graph(rng, size)
    for person in list(links)[::2]:
        links[person] += [rng.choice(list(links))]
    return Case(inputs.undirected(links))


def add(key, values):
    yield key, sum(values)


def require(question, *, right, wrong):
    """Each of two right answers gets full marks, and the wrong one does not. Returns its report."""
    assert len(right) == 2
    for seed, answer in enumerate(right):
        report = assess(question, *answer, seed=str(seed))
        assert report.score == 1, str(report)
    report = assess(question, *wrong)
    assert report.score < 1, str(report)
    assert not report.slips
    return report
