"""Keys on a word's first letter, and builds that letter's part of the index by insertion."""

from bisect import insort


def index_mapper(name, text):
    for word in text.lower().split():
        yield word[0], (word, name)


def index_reducer(letter, entries):
    index = {}
    for word, name in entries:
        names = index.setdefault(word, [])
        if name not in names:
            insort(names, name)
    yield from index.items()
