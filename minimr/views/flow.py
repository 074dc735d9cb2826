"""PageRank, run one iteration at a time and written down as frames for the rank-flow player."""

import math
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Real
from typing import Any

from minimr.algorithms import ranking
from minimr.mapreduce import Job
from minimr.support.errors import InputError, MinimrError, brief
from minimr.support.graphs import adjacency, given_ranks
from minimr.support.trace import Trace
from minimr.support.vocabulary import Pair, Params
from minimr.views import text
from minimr.views.layout import core, unit_layout
from minimr.views.ledger import Flows, Records, account, flows_in
from minimr.views.presets import PRESETS, PROMPTS, SPOTS, preset_name

Json = dict[str, Any]

WHOLE, PART = 80, 30  # a graph of up to WHOLE pages is drawn whole; of a larger one, PART pages
FRAMES = 30  # iterations shown one by one, after which the player skips to the last
ERROR = 1e-4  # how far settled ranks may be from their limit, as a share of them all
WORK = 3_000_000  # records that one move of the slider may cost


def named(graph: Any) -> Any:
    """The graph itself, or the preset of that name."""
    if not isinstance(graph, str):
        return graph
    if graph not in PRESETS:
        close = get_close_matches(graph, PRESETS, 1)
        hint = f"Did you mean {close[0]!r}?" if close else "For a file, use read_graph(path)."
        raise InputError(f"The presets are {', '.join(map(repr, PRESETS))}, not {graph!r}. {hint}")
    return PRESETS[graph]


class DrawnGraph:
    """A graph with a layout, which stays put while its links are edited."""

    def __init__(self, graph: Any) -> None:
        graph = named(graph)
        self.links = {page: list(out) for page, out in adjacency(graph).items()}
        self.given = given_ranks(graph)
        self.size = len(self.links) + sum(map(len, self.links.values()))
        self.drawn = list(self.links)
        if len(self.links) > WHOLE:
            rough = ranking.pagerank(self.links, iterations=6, trace=False)
            # Near ties go by the order of the pages, which tends to keep neighbours together.
            self.drawn = core(self.links, PART, {p: float(f"{r:.1e}") for p, r in rough.items()})
        self.preset = preset_name(self.links)
        self.spots = SPOTS.get(self.preset) or unit_layout({p: self.links[p] for p in self.drawn})
        self._original = dict(self.links)

    def toggle(self, source: int, target: int) -> None:
        """Add the link between two drawn pages, or remove it if it is there."""
        page, link = self.drawn[source], self.drawn[target]
        others = [each for each in self.links[page] if each != link]
        self.links[page] = others if link in self.links[page] else [*others, link]

    def restore(self) -> None:
        self.links = dict(self._original)

    def arrows(self) -> list[Pair]:
        drawn = set(self.drawn)
        return [(page, link) for page in self.drawn for link in self.links[page] if link in drawn]

    def picture(self, *, variants: bool = True) -> Json:
        """What the player needs that no damping changes. `variants`: it has a menu of them."""
        index = {page: i for i, page in enumerate(self.drawn)}
        arrows, links = self.arrows(), sum(map(len, self.links.values()))
        edited = self.links != self._original
        note = "" if edited else PROMPTS.get(self.preset, "")
        if note and variants and self.preset == "dead end":
            note += " Compare standard with leaky."
        if len(self.drawn) < len(self.links):
            note = (
                f"Showing {len(self.drawn)} of {len(self.links):,} pages (the highest ranked, and "
                f"their neighbours) and {len(arrows):,} of {links:,} links. The ledger counts all."
            )
        return {
            "names": [text.name(page) for page in self.drawn],
            "spots": self.spots,
            "links": [(index[u], index[v]) for u, v in arrows],
            "outDegrees": [len(self.links[page]) for page in self.drawn],
            "pages": len(self.links),
            "edited": edited,
            "note": note,
        }


def frames_of_run(
    web: DrawnGraph, job: Job, damping: float, variant: str, params: Params, *, sketch: bool = False
) -> Json:
    """The frames of a run. If the job fails, they are those before it did, with the error.

    A `sketch` is quicker: only its last iteration is traced, so its other frames have only ranks.
    """
    n = len(web.links)
    unit = n if variant == "classic" else 1
    # Each iteration leaves at most `damping` of the error, so a slow job has to change less.
    small_change = ERROR * unit * min(max(1 - damping, 0.005), 0.2)
    limit = min(max(WORK // (web.size or 1), 10), 2_000)
    frames: list[Json] = []
    result = {"damping": damping, "variant": variant, "unit": unit, "frames": frames}
    settled = False
    try:
        start = ranking.starting_ranks(list(web.links), web.given, variant)
        records: Records = {page: (start[page], web.links[page]) for page in web.links}
        frames.append(_frame(0, web, records) | {"total": _short(sum(start.values()))})
        for number in range(1, limit + 1) if n else ():
            last = settled or number == limit  # one more after settling, to have its trace
            stuck = sum(rank for rank, links in records.values() if not links)
            base = ranking.base_rank(variant, damping, n, stuck)
            offered: Json = {"damping": damping, "n": n, "pages": n, "dead_end_rank": stuck}
            offered |= {"base": base, "variant": variant, **params}
            # The drawn pages go first, since the trace of a large graph keeps only its start.
            pairs = {page: records[page] for page in web.drawn if page in records} | records
            run = job.run(pairs, offered, 1, 1, trace=last or (number <= FRAMES and not sketch))
            before, records = records, _checked(run.output, web)
            change = sum(abs(rank - before.get(p, (0,))[0]) for p, (rank, _) in records.items())
            settled = settled or change <= small_change
            if last or number <= FRAMES:
                frames.append(_frame(number, web, records) | {"change": _short(change)})
            if run.trace:
                frames[-1] |= _movements(web, run.trace, before, records, damping, unit)
            if last:
                break
    except MinimrError as error:
        where = f"Iteration {number} failed.\n" if frames else ""
        return result | {"settled": False, "error": where + str(error)}
    return result | {"settled": settled, "error": ""}


def _movements(
    web: DrawnGraph, trace: Trace, before: Records, after: Records, damping: float, unit: float
) -> Json:
    """What went along each drawn link, the ledger, and any warning."""
    flows, whole = flows_in(trace), trace.tasks[0].logs["mapper"].complete
    ledger = account(before, after, flows if whole else None, damping, unit)
    return (
        {"flows": [_short(flows.get(arrow, 0)) for arrow in web.arrows()]}
        | {name: _short(amount) for name, amount in ledger._asdict().items()}
        | _warning(web, before, after, flows if whole else {})
    )


def _frame(number: int, web: DrawnGraph, records: Records) -> Json:
    ranks = [_short(records[page][0]) if page in records else None for page in web.drawn]
    return {"number": number, "ranks": ranks}


def _short(number: float) -> float:
    return float(f"{number:.6g}") if math.isfinite(number) else 0.0  # JSON has no nan


def _checked(output: list[Pair], web: DrawnGraph) -> Records:
    records: Records = {}
    for page, value in output:
        paired = isinstance(value, tuple | list) and len(value) == 2
        if not (paired and isinstance(value[0], float | Real) and _is_links(value[1])):
            problem = "The player needs `yield page, (rank, links)`, the shape the mapper reads."
        elif not abs(float(value[0])) < 1e300:
            problem = f"A rank of {value[0]} is not a number that can be drawn or added up."
        elif not (page.__hash__ and page in web.links):
            problem = "The graph has no such page. Each key should be a page's name."
        elif page in records:
            problem = "That is its second record. Yield once for each page, after the loop."
        else:
            records[page] = float(value[0]), value[1]
            continue
        raise InputError(f"The reducer gave {brief(value)} for {brief(page)}.\n{problem}")
    return records


def _is_links(links: Any) -> bool:
    return type(links) is list or (isinstance(links, Collection) and not isinstance(links, str))


def _warning(web: DrawnGraph, before: Records, after: Records, flows: Flows) -> Json:
    """The first sign that the functions are not doing what PageRank needs, if there is one."""
    if gone := [page for page in web.links if page not in after]:
        return {"warning": f"No record came out for {brief(gone)}. Did any value have that key?"}
    if bare := [page for page, (_, links) in after.items() if web.links[page] and not links]:
        return {"warning": f"The links of {brief(bare)} are gone. The mapper has to pass them on."}
    sent = dict.fromkeys(before, 0.0)
    for (page, _), amount in flows.items():
        sent[page] += amount
    for page, amount in sent.items():
        if amount > abs(before[page][0]) * (1 + 1e-6):
            held = text.value(before[page][0])
            return {"warning": f"{brief(page)} held {held} but sent out {text.value(amount)}."}
    return {}
