"""Textbook questions on graphs, written with only what the docs show."""

from collections import Counter
from itertools import combinations, permutations

from autograder import Case, MapReduceQuestion, PregelQuestion, inputs
from minimr import Job
from tests.checker.textbook.makings import add, friendships, require


def suggestions(graph):
    shared = {
        a: Counter(c for b in graph[a] for c in graph[b] if c not in [a, *graph[a]]) for a in graph
    }
    return {a: best(own) for a, own in shared.items() if own}


def best(counts):
    return sorted(counts, key=lambda name: (-counts[name], name))[:3]


def people_you_may_know(jobs):
    rule, kinds = "The three strangers with the most friends in common.", {"friends": friendships}
    return MapReduceQuestion("Friends", rule, suggestions, kinds, undirected=True, jobs=jobs)


def introduce(person, friends):
    for a, b in permutations(friends, 2):
        yield a, (b, 1)
    for friend in friends:
        yield person, (friend, -1_000_000)


def rank(person, values):
    counts = Counter()
    for other, count in values:
        counts[other] += count
    if +counts:
        yield person, best(+counts)


def test_people_you_may_know_in_one_job():
    def whole_lists(person, friends):
        yield person, ("own", friends)
        for friend in friends:
            yield friend, ("theirs", friends)

    def from_lists(person, values):
        values = list(values)
        known = [person, *dict(values)["own"]]
        others = [c for tag, each in values if tag == "theirs" for c in each if c not in known]
        return [(person, best(Counter(others)))] if others else []

    def friends_too(person, friends):
        return [(a, (b, 1)) for a, b in permutations(friends, 2)]

    right = [Job(introduce, rank)], [Job(whole_lists, from_lists)]
    require(people_you_may_know(1), right=right, wrong=[Job(friends_too, rank)])


def test_people_you_may_know_in_two_jobs():
    def by_pair(person, friends):
        return [((a, b), count) for a, (b, count) in introduce(person, friends)]

    def halved(person, friends):
        return [(pair, count) for pair, count in by_pair(person, friends) if pair[0] < pair[1]]

    one_way = Job(lambda pair, count: [(pair[0], (pair[1], count))], rank)
    both_ways = Job(lambda pair, count: [(a, (b, count)) for a, b in permutations(pair)], rank)
    right = [Job(by_pair, add, add), one_way], [Job(halved, add), both_ways]
    require(people_you_may_know(2), right=right, wrong=[Job(halved, add), one_way])


def test_hits():
    def scored(records):
        """A record is (hub, authority, links)."""
        authority = {
            p: sum(hub for hub, _, links in records.values() if p in links) for p in records
        }
        return {
            p: (sum(authority[t] for t in r[2]), authority[p], r[2]) for p, r in records.items()
        }

    question = MapReduceQuestion(
        "HITS",
        "Authorities from hubs, and then hubs from those.",
        scored,
        {"web": lambda rng, size: Case(inputs.graph(rng, size, dead_ends=True))},
        records=lambda graph: {page: (1, 1, links) for page, links in graph.items()},
        iterations=3,
        jobs=2,
    )

    def vote(page, record):
        yield page, ("links", record[2])
        yield from ((link, (page, record[0])) for link in record[2])

    def authority(page, values):
        votes = dict(values)
        yield page, (votes.pop("links"), sum(votes.values()), list(votes))

    def answer_back(page, record):
        yield page, record[:2]
        yield from ((voter, record[1]) for voter in record[2])

    def hub(page, values):
        values = list(values)
        links, own = next(each for each in values if isinstance(each, tuple))
        yield page, (sum(each for each in values if not isinstance(each, tuple)), own, links)

    def both_at_once(page, values):
        for _, record in authority(page, values):
            yield from answer_back(page, record)

    def forwards(page, record):
        return answer_back(page, (*record[:2], record[0]))

    first, same = Job(vote, authority), lambda key, value: [(key, value)]
    right = [first, Job(answer_back, hub)], [Job(vote, both_at_once), Job(same, hub)]
    require(question, right=right, wrong=[first, Job(forwards, hub)])


def test_triangles():
    def triangles(graph):
        return {v: sum(b in graph[a] for a, b in combinations(graph[v], 2)) for v in graph}

    rule, kinds = "The triangles that a vertex is in.", {"friends": friendships}
    question = PregelQuestion("Triangles", rule, triangles, kinds, undirected=True)

    def program(message_for, share):
        def compute(vertex, messages):
            for target in vertex.edges if vertex.superstep == 0 else ():
                for message in message_for(vertex):
                    vertex.send(target, message)
            vertex.value = sum(len(vertex.edges.keys() & each) for each in messages) / share
            vertex.vote_to_halt()

        return [compute]

    def whole_list(vertex):
        return [list(vertex.edges)]

    right = program(whole_list, 2), program(lambda vertex: [[each] for each in vertex.edges], 2)
    require(question, right=right, wrong=program(whole_list, 1))


def test_thirty_rounds_of_label_propagation():
    def spread(graph):
        labels = {v: v for v in graph}
        for _ in range(30):
            labels = {v: min(labels[u] for u in [v, *graph[v]]) for v in graph}
        return labels

    def program(pick):
        def compute(vertex, messages):
            vertex.value = pick([vertex.value or vertex.id, *messages])
            if vertex.superstep == 30:
                return vertex.vote_to_halt()
            for target in vertex.edges:
                vertex.send(target, vertex.value)

        return [compute]

    options = {"undirected": True, "supersteps": lambda graph: 32}
    question = PregelQuestion("Labels", "The least.", spread, {"friends": friendships}, **options)
    require(question, right=(program(min), program(lambda x: sorted(x)[0])), wrong=program(max))


def test_bipartite_matching():
    def couples(rng, size):
        left = {
            f"L{n}": [f"R{rng.randrange(size)}" for _ in range(2)] for n in range((size + 1) // 2)
        }
        return Case(inputs.undirected({r: [] for own in left.values() for r in own} | left))

    def complaint(graph, answer):
        for vertex, partner in answer.items():
            if partner is not None and (partner not in graph[vertex] or answer[partner] != vertex):
                return f"{vertex} has {partner}, which is no match."
            if partner is None and any(answer[other] is None for other in graph[vertex]):
                return f"{vertex} is alone, and so is a neighbour."
        return None

    question = PregelQuestion(
        "Matching",
        "A maximal matching.",
        inputs={"two sides": couples},
        valid=complaint,
        undirected=True,
        supersteps=lambda graph: 4 * len(graph) + 4,
    )

    def program(choose, tries_again=True):
        def compute(vertex, messages):
            phase = vertex.superstep % 4
            if vertex.value is None and phase == 0 and vertex.id[0] == "L":
                for target in vertex.edges:
                    vertex.send(target, vertex.id)
            elif vertex.value is None and messages and phase == 1:
                for suitor in messages:
                    vertex.send(suitor, (suitor == choose(messages), vertex.id))
            elif phase == 2 and (offers := [name for granted, name in messages if granted]):
                vertex.value = choose(offers)
                vertex.send(vertex.value, vertex.id)
            elif phase == 3 and messages:
                (vertex.value,) = messages
            was_refused = vertex.value is None and (phase == 3 or (phase == 2 and messages))
            if not (was_refused and tries_again):
                vertex.vote_to_halt()

        return [compute]

    report = require(question, right=(program(min), program(max)), wrong=program(min, False))
    assert report.explanation.headline.endswith("is alone, and so is a neighbour.")
