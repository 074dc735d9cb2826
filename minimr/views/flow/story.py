"""PageRank, run one iteration at a time and written down as frames for the rank-flow player."""

import heapq
import math
from collections.abc import Collection
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from minimr.algorithms import ranking
from minimr.mapreduce import Job
from minimr.runtime.errors import InputError, MinimrError, brief
from minimr.runtime.limits import Printed, Watchdog
from minimr.runtime.vocabulary import Pair, Params
from minimr.views import text
from minimr.views.base import Json
from minimr.views.flow.graph import DrawnGraph
from minimr.views.flow.ledger import Flows, Formula, Records, account, measured_round
from minimr.views.flow.surfer import walk

FRAMES = 30  # iterations shown one by one, after which the player skips to the last
ERROR = 1e-4  # how far settled ranks may be from their limit, as a share of them all
WORK = 3_000_000  # records that one move of the slider may cost
LEADERS = 10
PRINTED_LINES = 12  # so that they do not push the player out of sight
PATIENCE = 1.0  # seconds of computing for one iteration of a small graph


@dataclass
class Story:
    """One run. If the job fails, the frames are those before it did, and `error` says why."""

    web: DrawnGraph
    damping: float
    variant: str
    frames: list[Json] = field(default_factory=list)
    ranks: list[dict[Any, float]] = field(default_factory=list)  # of every page, in each frame
    settled: bool = False
    error: str = ""
    was_endless: bool = False
    _number: int = 0  # of the latest iteration

    @property
    def unit(self) -> float:
        """The total rank that the variant aims at."""
        return len(self.web.links) if self.variant == "classic" else 1

    def run(self, job: Job, params: Params, patience: float = PATIENCE) -> "Story":
        """Run the job. An iteration that takes over `patience` seconds, or so, is stopped."""
        watchdog = Watchdog(patience + self.web.size / 5_000)
        printed = Printed()
        try:
            with watchdog, redirect_stdout(printed):
                self._iterate(job, params, watchdog)
        except MinimrError as error:
            self.settled, self.error = False, str(error)
        except KeyboardInterrupt as stop:
            if not watchdog.has_barked:
                raise
            self.settled, self.was_endless = False, True
            self.error = (
                f"Iteration {self._number} was stopped. Is this a loop that never ends?\n{stop}"
            )
        if lines := printed.first_lines(PRINTED_LINES):
            print(lines)
        return self

    def data(self) -> Json:
        final = self.ranks[-1] if self.ranks else {}
        leaders = [
            {
                "name": text.name(page, text.WHOLE_NAME),
                "page": self.web.index.get(page),
                # The frames have the ranks of every page that is drawn.
                "ranks": []
                if page in self.web.index
                else [_short(r.get(page)) for r in self.ranks],
            }
            for page in heapq.nlargest(LEADERS, final, key=final.__getitem__)
        ]
        about = {"damping": self.damping, "variant": self.variant, "unit": self.unit}
        ending = {"settled": self.settled, "error": self.error, "leaders": leaders}
        return about | ending | {"frames": self.frames, "walk": walk(self.web, self.damping)}

    def _iterate(self, job: Job, params: Params, watchdog: Watchdog) -> None:
        web = self.web
        limit = min(max(WORK // web.size, 10), 2_000) if web.size else 0
        start = ranking.starting_ranks(list(web.links), web.given, self.variant)
        before: Records = {page: (start[page], web.links[page]) for page in web.links}
        self._add_frame(0, before, {})
        # Each iteration leaves at most `damping` of the error, so a slow job has to change less.
        small_change = ERROR * self.unit * min(max(1 - self.damping, 0.005), 0.2)
        is_last = limit == 0
        while not is_last:
            self._number += 1
            # One more after settling, to measure it.
            is_last = self.settled or self._number == limit
            is_shown = is_last or self._number <= FRAMES
            try:
                output, flows = measured_round(job, before, self._offer(before, params), is_shown)
                after = _checked(output, web)
            except MinimrError as error:
                raise InputError(f"Iteration {self._number} failed.\n{error}") from error
            change = sum(abs(rank - before.get(p, (0,))[0]) for p, (rank, _) in after.items())
            self.settled = self.settled or change <= small_change
            if is_shown:
                movements = self._movements(before, after, flows)
                self._add_frame(self._number, after, movements | {"change": _short(change)})
            before = after
            watchdog.reset()

    def _offer(self, records: Records, params: Params) -> Json:
        """The params that the functions may ask for."""
        n = len(self.web.links)
        stuck = sum(rank for rank, links in records.values() if not links)
        base = ranking.base_rank(self.variant, self.damping, n, stuck)
        settings = {"damping": self.damping, "variant": self.variant}
        return settings | {"n": n, "pages": n, "dead_end_rank": stuck, "base": base, **params}

    def _movements(self, before: Records, after: Records, flows: Flows | None) -> Json:
        """Any warning and, if the shares could be read, the ledger and each drawn link's flow."""
        movements: Json = {}
        if warning := _warning(self.web, before, after, flows or {}):
            movements["warning"] = warning
        if flows is not None:
            ledger, formula = account(before, after, flows, self.damping, self.unit)
            movements |= {name: _short(amount) for name, amount in ledger._asdict().items()}
            movements["flows"] = [_short(flows.get(arrow, 0)) for arrow in self.web.arrows()]
            if formula:
                movements["formula"] = self._spelled_out(formula, flows)
        return movements

    def _spelled_out(self, formula: Formula, flows: Flows) -> Json:
        """`unseen` has what a drawn page was sent apart from the drawn links, if anything."""
        unseen = {page: formula.received.get(page, 0.0) for page in self.web.drawn}
        for source, target in self.web.arrows():
            unseen[target] -= flows.get((source, target), 0)
        return {
            "times": _short(formula.times),
            "added": {name: _short(amount) for name, amount in formula.added.items()},
            "unseen": {self.web.index[p]: _short(x) for p, x in unseen.items() if abs(x) > 1e-12},
        }

    def _add_frame(self, number: int, records: Records, more: Json) -> None:
        ranks = {page: rank for page, (rank, _) in records.items()}
        drawn = [_short(ranks.get(page)) for page in self.web.drawn]
        total = _short(sum(ranks.values()))
        self.ranks.append(ranks)
        self.frames.append({"number": number, "ranks": drawn, "total": total} | more)


def _short(number: float | None) -> float | None:
    if number is None:
        return None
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


def _warning(web: DrawnGraph, before: Records, after: Records, flows: Flows) -> str:
    """The first sign that the functions are not doing what PageRank needs, if there is one."""
    if gone := [page for page in web.links if page not in after]:
        return f"No record came out for {brief(gone)}. Did any value have that key?"
    if bare := [page for page, (_, links) in after.items() if web.links[page] and not links]:
        return f"The links of {brief(bare)} are gone. The mapper has to pass them on."
    sent = dict.fromkeys(before, 0.0)
    for (page, _), amount in flows.items():
        sent[page] += amount
    for page, amount in sent.items():
        if amount > abs(before[page][0]) * (1 + 1e-6):
            held = text.value(before[page][0])
            return f"{brief(page)} held {held} but sent out {text.value(amount)}."
    return ""
