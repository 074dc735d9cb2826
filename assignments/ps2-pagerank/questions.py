"""What each question asks, in ordinary sequential Python. Nothing here is a MapReduce job.

The functions at the top give the right answers, and are worth reading. The rest is the checker's.
"""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any, NamedTuple

from autograder import Case, MapReduceQuestion, Mistake, Thrift, inputs
from autograder.causes import combiner_to_blame
from autograder.trials import Outcome

Graph = dict[str, Any]
Records = dict[str, Any]


def links_in(graph: Graph) -> Graph:
    return {page: sorted(source for source in graph if page in graph[source]) for page in graph}


def received(records: Records, page: str) -> float:
    """The rank that comes to a page along links. A record is (rank, links)."""
    return float(sum(rank / len(links) for rank, links in records.values() if page in links))


def parsed(line: str) -> tuple[float, list[str]]:
    rank, _, links = line.strip().partition(" ")
    return float(rank), [link for link in links.split(",") if link]


def as_line(rank: float, links: list[str]) -> str:
    return f"{rank} {','.join(links)}".strip()


def lab_round(lines: Records, damping: float) -> Records:
    records = {page: parsed(line) for page, line in lines.items()}
    for _, links in list(records.values()):
        for link in links:
            records.setdefault(link, (0.0, []))
    return {
        page: as_line((1 - damping) + damping * received(records, page), links)
        for page, (_, links) in records.items()
    }


def weighted_round(records: Records, damping: float) -> Records:
    new = dict.fromkeys(records, (1 - damping) / max(len(records), 1))
    for rank, links in records.values():
        for link, weight in links.items():
            new[link] += damping * rank * weight / sum(links.values())
    return {page: (new[page], links) for page, (_, links) in records.items()}


def on_dead_ends(records: Records) -> float:
    return float(sum(rank for rank, links in records.values() if not links))


def personal_round(records: Records, damping: float, favourites: list[str]) -> Records:
    stuck, after = on_dead_ends(records), {}
    for page, (_, links) in records.items():
        jump = 1 / len(favourites) if page in favourites else 0
        rank = (1 - damping) * jump + damping * (received(records, page) + stuck * jump)
        after[page] = rank, links
    return after


def keeping_round(records: Records, damping: float) -> Records:
    after = {}
    for page, (old, links) in records.items():
        kept = 0 if links else old
        rank = (1 - damping) / len(records) + damping * (received(records, page) + kept)
        after[page] = rank, links
    return after


def has_settled(before: Records, after: Records, tolerance: float) -> bool:
    return bool(sum(abs(after[page][0] - before[page][0]) for page in after) < tolerance)


# What follows makes the inputs, and recognises common mistakes.


def _web(rng: Random, size: int, **shape: Any) -> Case:
    return Case(inputs.graph(rng, size, **shape), damping=rng.choice([0.6, 0.75, 0.85]))


def _kinds(generate: Callable[..., Case]) -> dict[str, Any]:
    return {
        "ordinary graphs": generate,
        "dead ends": partial(generate, dead_ends=True),
        "pages that nothing links to": partial(generate, strays=True),
        "self-links and unusual names": partial(generate, self_links=True, odd=True),
    }


def _ranked(graph: Graph, total: float = 1.0) -> Records:
    """Records whose ranks differ, so that different formulas give different numbers."""
    sizes = {page: 1 + 2 * (n % 3) for n, page in enumerate(graph)}
    return {page: (total * sizes[page] / sum(sizes.values()), graph[page]) for page in graph}


# One update, taken apart so that wrong formulas can be put together from the parts.


class Terms(NamedTuple):
    old: float
    links: Any
    shares: list[float]  # from the pages that link here
    jump: float  # what a teleport gives this page, before the factor 1 - damping
    returned: float = 0.0  # this page's part of the rank on dead ends

    @property
    def received(self) -> float:
        return sum(self.shares) + self.returned


def _terms(
    records: Records, jump: Callable[[str], float], weighted: bool = False, whole: Any = sum
) -> dict[str, Terms]:
    terms = {page: Terms(rank, links, [], jump(page)) for page, (rank, links) in records.items()}
    for rank, links in records.values():
        weights = links if weighted else dict.fromkeys(links, 1)
        for link, weight in weights.items():
            terms.setdefault(link, Terms(0.0, [], [], jump(link)))
            terms[link].shares.append(rank * weight / whole(weights.values()))
    return terms


def _right(t: Terms, d: float) -> float:
    return (1 - d) * t.jump + d * t.received


def _update(terms: Any, formula: Any = _right, write: Any = lambda *node: node) -> Any:
    def oracle(records: Records, damping: float, **params: Any) -> Records:
        parts = terms(records, **params)
        return {page: write(formula(t, damping), t.links) for page, t in parts.items()}

    return oracle


def _why(terms: Any) -> Any:
    def why(records: Records, page: str, damping: float, **params: Any) -> str:
        t = terms(records, **params)[page]
        shares = " + ".join(f"{share:.7g}" for share in t.shares) or "0"
        returned = f" + {t.returned:.7g} from dead ends" if t.returned else ""
        jump = "" if t.jump == 1 else f" / {1 / t.jump:.4g}" if t.jump else " × 0"
        formula = f"(1 - {damping}){jump} + {damping} × ({shares}{returned})"
        return f"{formula} = {_right(t, damping):.10g}"

    return why


def _on_a_cycle(failure: Outcome) -> Outcome:
    """The trial on two pages that link to each other."""
    weighted = any(isinstance(links, dict) for links in failure.case.data.values())
    cycle = {"a": {"b": 1}, "b": {"a": 1}} if weighted else {"a": ["b"], "b": ["a"]}
    favourites = {"favourites": ["a"]} if "favourites" in failure.case.params else {}
    return failure.again(failure.case.but(cycle, **favourites), combine=0)


def _loses_links(failure: Outcome) -> bool:
    trial = _on_a_cycle(failure)
    if trial.problem == "error":  # only the two shares were sent, and the reducer wanted more
        return (trial.round, trial.meter.moved, trial.meter.largest_group) == (1, 2, 1)
    values = [value.split() if isinstance(value, str) else value for _, value in trial.got]
    lost = [isinstance(v, tuple | list) and not any(v[1:]) for v in values]
    return trial.problem == "wrong" and bool(lost) and all(lost)


def _orphans_vanish(failure: Outcome) -> bool:
    linked = {link for links in failure.case.data.values() for link in links}
    return (
        bool(failure.missing)
        and linked.isdisjoint(failure.missing)
        and not _on_a_cycle(failure).problem
    )


_VANISHING = Mistake(
    "pages without in-links vanish",
    "A page that nothing links to is missing from the output. A reducer is called only for keys "
    "that some mapper emitted, and it must yield the page even when nothing came in.",
    when=_orphans_vanish,
)


def _mistakes(terms: Any, **options: Any) -> list[Mistake]:
    def like(name: str, advice: str, *formulas: Any, marks: float | None = 0.5) -> list[Mistake]:
        oracles = [_update(terms, each, **options) for each in formulas]
        return [Mistake(name, advice, oracle, marks=marks) for oracle in oracles]

    return [
        *like(
            "dead-end rank leaks",
            "The rank on a page with no links reaches nobody, so the total shrinks. The question "
            "says where that rank should go; check that it gets there in every iteration.",
            lambda t, d: (1 - d) * t.jump + d * sum(t.shares),
            marks=None,
        ),
        *like(
            "sum-to-1 and sum-to-N mixed",
            "Every page gets a whole `1 - damping`, which is right only where ranks add up to the "
            "number of pages. Here they add up to 1, so that amount has to be shared out.",
            lambda t, d: (1 - d) + d * t.received,
        ),
        *like(
            "teleport from the old rank",
            "Your teleport term uses the page's old rank. A surfer who teleports does not care "
            "how popular a page was: the old rank only goes out along the links.",
            lambda t, d: (1 - d) * t.old + d * t.received,
            lambda t, d: (1 - d) * t.old * t.jump + d * t.received,
        ),
        *like(
            "damping left out",
            "The rank that arrives along links is taken in full. Only the fraction `damping` of "
            "it follows links, and the teleport term makes up the rest.",
            lambda t, d: t.received,
            lambda t, d: (1 - d) * t.jump + t.received,
            marks=0.25,
        ),
        Mistake(
            "the link list is not re-emitted",
            "The reducer never learns a page's own links, so the graph is gone after one "
            "iteration. The mapper has to send the links on too, under the page's own key.",
            when=_loses_links,
        ),
        _VANISHING,
        *like(
            "the teleport term is left out",
            "Only the rank that comes along links is counted. Every page also gets its part of "
            "the `1 - damping` that teleports.",
            lambda t, d: d * t.received,
            marks=0.25,
        ),
        *like(
            "the old rank is added in",
            "A page's own old rank is added to what it receives. That rank has gone out along its "
            "links: start from 0.",
            lambda t, d: (1 - d) * t.jump + d * (t.received + t.old),
            lambda t, d: t.old + _right(t, d),
            marks=0.25,
        ),
        *like(
            "the damping is fixed at 0.85",
            "It is right for a damping of 0.85 and no other. Use the `damping` that you are given.",
            lambda t, d: _right(t, 0.85),
            lambda t, d: 0.15 * t.jump + d * t.received,
            lambda t, d: (1 - d) * t.jump + 0.85 * t.received,
        ),
        *like(
            "damping and teleporting are swapped",
            "`damping` is the share that follows links, and `1 - damping` the share that "
            "teleports.",
            lambda t, d: _right(t, 1 - d),
        ),
    ]


# 1. Who links here


who_links_here = MapReduceQuestion(
    "Who links here",
    "For every page, the value is the sorted list of the pages that link to it, maybe empty.",
    links_in,
    _kinds(lambda rng, size, **shape: Case(inputs.graph(rng, size, **shape))),
    mistakes=[_VANISHING],
)


# 2. The lab's job on raw lines


def _lab_lines(graph: Graph, unit: float = 1.0, end: str = "") -> Records:
    return {
        page: as_line(unit * (1 + n % 3), links) + (end if links else "")
        for n, (page, links) in enumerate(graph.items())
    }


def _lab_terms(records: Records, **others: Any) -> dict[str, Terms]:
    return _terms({page: parsed(line) for page, line in records.items()}, lambda page: 1.0)


def _with_missing_pages(rng: Random, size: int) -> Case:
    case = _web(rng, size)
    return case.but(dict(list(case.data.items())[: max(1, size - 1 - size // 5)]))


def _tiny_ranks(rng: Random, size: int) -> Case:
    return _web(rng, size).but(damping=0.99999, unit=1e-05)


def _crashes_without_a_line(failure: Outcome) -> bool:
    graph = failure.case.data
    absent = {link: [link] for links in graph.values() for link in links if link not in graph}
    return bool(absent) and failure.passes(failure.case.but(graph | absent))


def _trips_on_names(failure: Outcome) -> bool:
    graph = failure.case.data
    everyone = dict.fromkeys([*graph, *(link for links in graph.values() for link in links)])
    plain = {page: "page" + "x" * n for n, page in enumerate(everyone)}
    return failure.passes(failure.case.but({plain[p]: [plain[k] for k in graph[p]] for p in graph}))


def _trips_on_tiny_ranks(failure: Outcome) -> bool:
    return "unit" in failure.case.params and failure.passes(failure.case.but(unit=1.0, damping=0.5))


def _trips_on_dead_ends(failure: Outcome) -> bool:
    filled = {page: links or [page] for page, links in failure.case.data.items()}
    return failure.problem == "error" and failure.passes(failure.case.but(filled))


lab_job = MapReduceQuestion(
    "The lab's job, made safe",
    "A page's new rank is `(1 - damping) + damping × received`. Every page that has a line or is "
    "linked to comes out as `page<TAB>rank link,link`.",
    lab_round,
    {
        "ordinary graphs": _web,
        "URLs, self-links and names like numbers": partial(_web, odd=True, self_links=True),
        "links that end in a comma": lambda rng, size: _web(rng, size).but(end=","),
        "dead ends, and pages that nothing links to": partial(_web, dead_ends=True, strays=True),
        "links to pages that have no line": _with_missing_pages,
        "very small ranks": _tiny_ranks,
    },
    records=_lab_lines,
    iterations=2,
    lines=True,
    tidy=lambda line: _unordered(parsed(line)),
    why=_why(_lab_terms),
    mistakes=[
        *_mistakes(_lab_terms, write=as_line),
        Mistake(
            "target-only pages crash the reducer",
            "A page that is linked to but has no line of its own gets shares and no list of "
            "links. The reducer has to cope with such a group: that page has no links.",
            when=_crashes_without_a_line,
        ),
        Mistake(
            "ranks told from links by their text",
            "It works until a page's name has a dot in it or looks like a number. Do not tell a "
            "rank from a list of links by its text: tag the values, or give them different types.",
            when=_trips_on_names,
        ),
        Mistake(
            "a line with no links crashes it",
            "A dead end's line is just `page<TAB>rank`. There is nothing after the rank to split, "
            "and nobody to share the rank among.",
            when=_trips_on_dead_ends,
        ),
        Mistake(
            "very small ranks are misread or lost",
            "It works until a rank is tiny. Python writes that as `1e-05`, with a letter, a minus "
            "and perhaps no dot. Read a rank with `float`, and write it with all its digits.",
            when=_trips_on_tiny_ranks,
        ),
        Mistake(
            "a final comma counts as a link",
            '`"a,b,".split(",")` ends in an empty string. That is no link: do not send to it, and '
            "do not count it when you share out the rank.",
            when=lambda f: "end" in f.case.params and f.passes(f.case.but(end="")),
        ),
    ],
)


# 3. Weighted PageRank


def _weighted_terms(records: Records, weighted: bool = True, whole: Any = sum) -> dict[str, Terms]:
    return _terms(records, lambda page: 1 / len(records), weighted, whole)


def _fans(rng: Random, size: int) -> Case:
    pages = inputs.names(rng, size)
    return Case({p: {hub: rng.randint(1, 5) for hub in pages[:4]} for p in pages}, damping=0.85)


weighted = MapReduceQuestion(
    "Weighted PageRank",
    "A page shares its rank in proportion to its links' weights, and a page's new rank is "
    "`(1 - damping) / n + damping × received`. A dead end's rank is lost.",
    weighted_round,
    _kinds(partial(_web, weights=[1, 2, 3, 5]))
    | {"fractions, and tiny and huge weights": partial(_web, weights=inputs.ODD_WEIGHTS)},
    functions=("mapper", "reducer", "combiner"),
    records=_ranked,
    iterations=2,
    driver=lambda records, counters: {"n": len(records)},
    why=_why(_weighted_terms),
    thrift=Thrift(_fans, 6),
    mistakes=[
        *_mistakes(_weighted_terms),
        Mistake(
            "weights ignored",
            "Every link gets an equal share. A link of weight 3 should carry three times as much "
            "as a link of weight 1.",
            like=_update(partial(_weighted_terms, weighted=False)),
            marks=0.25,
        ),
        *(
            Mistake(
                "weights are not turned into shares",
                "A page gives out more or less than its rank. Each link's share is its weight "
                "divided by the total of that page's weights.",
                like=_update(partial(_weighted_terms, whole=whole)),
                marks=0.25,
            )
            for whole in (len, max, lambda weights: 1)
        ),
        Mistake(
            "damping applied in the combiner too",
            "Damping is applied once more each time the combiner runs. A combiner should only "
            "add shares up; the formula belongs in the reducer, which runs exactly once.",
            when=lambda f: combiner_to_blame(f) and f.passes(f.case.but(damping=1.0)),
        ),
    ],
)


# 4. Personalised PageRank


def _personal_terms(records: Records, favourites: list[str]) -> dict[str, Terms]:
    terms = _terms(records, lambda page: 1 / len(favourites) if page in favourites else 0.0)
    return {page: t._replace(returned=on_dead_ends(records) * t.jump) for page, t in terms.items()}


def _with_favourites(rng: Random, size: int, **shape: Any) -> Case:
    case = _web(rng, size, **shape)
    return case.but(favourites=rng.sample(sorted(case.data), min(size, 1 + size % 4)))


def _unordered(node: tuple[float, list[str]]) -> tuple[float, list[str]]:
    rank, links = node
    return rank, sorted(links)


personalised = MapReduceQuestion(
    "Personalised PageRank",
    "With `jump` being `1 / len(favourites)` for a favourite and 0 for any other page, the new "
    "rank is `(1 - damping) × jump + damping × (received + stuck × jump)`.",
    personal_round,
    _kinds(_with_favourites),
    records=_ranked,
    iterations=3,
    driver=lambda records, counters: {
        "stuck": on_dead_ends(records) if counters is None else counters["dead-end rank"]
    },
    tidy=_unordered,
    why=_why(_personal_terms),
    about="dead ends",
    mistakes=[
        Mistake(
            "the dead-end counter is wrong",
            "The first iteration is right, but the next gets a wrong `stuck`. The counter "
            '"dead-end rank" has to end up holding the dead ends\' new ranks, each added once.',
            when=lambda f: f.problem == "wrong" and f.round > 1 and not all(f.case.data.values()),
        ),
        *_mistakes(_personal_terms),
    ],
)


# 5. Knowing when to stop


def _keeping_terms(records: Records, **others: Any) -> dict[str, Terms]:
    terms = _terms(records, lambda page: 1 / len(records))
    return {page: t._replace(returned=0.0 if t.links else t.old) for page, t in terms.items()}


def _with_tolerance(rng: Random, size: int, **shape: Any) -> Case:
    tolerance = rng.choice([0.0013, 0.0113, 0.0317] if size < 20 else [0.0713])
    return _web(rng, size, **shape).but(damping=rng.choice([0.4, 0.5]), tolerance=tolerance)


def _at_the_edge(rng: Random, size: int) -> Case:
    """A very small tolerance; or two pages whose ranks move by exactly that in one iteration."""
    if size % 2:
        return _web(rng, min(size, 5)).but(damping=0.2, tolerance=1.3e-8)
    a, b = inputs.names(rng, 2)
    return Case({a: [b], b: [a]}, damping=0.5, tolerance=0.75 / 2 ** rng.randint(1, 4))


def _watches_the_total(failure: Outcome) -> bool:
    if (failure.problem, failure.round) != ("early", 1):
        return False
    return failure.again(failure.case.but(total=0.01)).round > 1  # here the total does change


stop_rule = MapReduceQuestion(
    "Knowing when to stop",
    "A dead end keeps its rank, as if it linked to itself, and the new rank is `(1 - damping) / n "
    "+ damping × received`. The job stops once the pages' changes add up to less than `tolerance`.",
    keeping_round,
    _kinds(_with_tolerance) | {"a tiny tolerance, or one that is met exactly": _at_the_edge},
    functions=("mapper", "reducer", "until"),
    records=_ranked,
    done=has_settled,
    driver=lambda records, counters: {"n": len(records)},
    tidy=_unordered,
    why=_why(_keeping_terms),
    mistakes=[
        *_mistakes(_keeping_terms),
        Mistake(
            "convergence judged by the total rank",
            "Your rule watches the total rank, which is 1 from the start: one page's gain is "
            "another's loss. Add up the size of each page's own change.",
            when=_watches_the_total,
        ),
        Mistake(
            "stops at exactly the tolerance",
            "Your rule stops when the change equals `tolerance`. It has to be less.",
            when=lambda f: (
                f.problem == "early"
                and f.passes(f.case.but(tolerance=f.case.params["tolerance"] * 0.999_999))
            ),
        ),
    ],
)
