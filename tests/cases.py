"""Inputs that several test modules share, with answers from outside the project."""

import networkx as nx
from hypothesis import strategies as st

LAB = """baidu\t10.00 google,sina,nefu
google\t10.00 baidu
sina\t10.00 google
nefu\t10.00 sina,google
"""

# What the lab's Java job gave on Hadoop 3.5.0, which computes in float32.
HADOOP_RANKS = {
    1: {"baidu": 8.65, "google": 15.733334, "nefu": 2.983333, "sina": 7.2333336},
    2: {"baidu": 13.523334, "google": 10.017083, "nefu": 2.6008334, "sina": 3.86875},
    10: {"baidu": 3.8083415, "google": 3.9074483, "nefu": 1.3603034, "sina": 2.0113869},
}
HADOOP_TOTAL_PR = [34599, 30008, 26106, 22791, 19971, 17574, 15538, 13808, 12335, 11086]

NAMES = ["a", "b", "c", "1", "007", "1.1", "www.baidu.com", "百度", "NA"]
tasks = st.integers(1, 5)


@st.composite
def graphs(draw, weights=None):
    """Directed graphs with dead ends, self-links and vertices that nothing reaches."""
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, unique=True))
    graph = nx.DiGraph()
    graph.add_nodes_from(names)
    ends = st.sampled_from(names)
    for source, target in draw(st.lists(st.tuples(ends, ends), max_size=20)):
        graph.add_edge(
            source, target, weight=draw(st.integers(0, 9) if weights is None else weights)
        )
    return graph


def lab_mapper(offset, line):
    page, rank, links = line.split()
    links = links.rstrip(",").split(",")
    yield page, links
    for link in links:
        yield link, float(rank) / len(links)


def lab_reducer(page, values):
    from minimr import increment

    values = list(values)
    (links,) = (value for value in values if isinstance(value, list))
    rank = 0.15 + 0.85 * sum(value for value in values if isinstance(value, float))
    increment("PageCount")
    increment("TotalPR", int(rank * 1000))
    yield page, f"{rank} {','.join(links)},"
