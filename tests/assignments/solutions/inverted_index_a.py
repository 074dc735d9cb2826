"""Sends full postings as dicts, with the words' positions, and drops those in the reducer."""

import re
from collections import defaultdict


def index_mapper(name, text):
    positions = defaultdict(list)
    for match in re.finditer(r"\S+", text):
        positions[match.group().lower()].append(match.start())
    return [(word, {"document": name, "at": at}) for word, at in positions.items()]


def index_reducer(word, postings):
    return [(word, sorted({posting["document"] for posting in postings}))]
