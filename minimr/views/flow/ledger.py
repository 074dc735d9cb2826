"""The ledger's sums: how much rank each page sent, and where all the rank went in an iteration."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

from minimr.mapreduce import Job, flatten, group_by_key, map_records, reduce_buckets
from minimr.runtime.counters import counting
from minimr.runtime.trace import Call, Log
from minimr.runtime.values import copied
from minimr.runtime.vocabulary import Pair, Params
from minimr.runtime.wrappers import Wrapper

# Reading how much rank each page sends to each other, whoever wrote the mapper.

Records = dict[Any, tuple[float, Any]]  # page → (rank, links)
Flows = dict[tuple[Any, Any], float]  # (from, to) → the rank that the mapper sent

_DECIMAL = re.compile(r"-?\d+(?:\.\d+(?:e[-+]?\d+)?|e-\d+)")


def measured_round(
    job: Job, records: Records, params: Params, measure: bool
) -> tuple[list[Pair], Flows | None]:
    """One iteration's output, and its flows if they were asked for and can be read.

    These are the engine's own steps, in one task. A trace would keep only some of the calls.
    """
    with counting():
        mapper = Wrapper(job.mapper, "mapper", params, Log(0), shuffled=True).function
        *emitted, held_back = map_records(mapper, map(copied, records.items()))
        flows = None
        if measure and not held_back:  # what `cleanup` emits comes from no one page
            flows = _flows(list(map(Call, records, records.values(), map(list, emitted))))
        groups = group_by_key(flatten([*emitted, held_back]))
        reducer = Wrapper(job.reducer, "reducer", params, Log(0), shuffled=False).function
        return list(flatten(reduce_buckets(reducer, [groups]))), flows


def _flows(calls: list[Call]) -> Flows | None:
    """None if some page was sent values, and no share could be found in any of them."""
    flows: Flows = defaultdict(float)
    unread = set()
    for call in calls:
        for target, value in call.emitted:
            if target == call.key:
                continue
            amount = value if type(value) is float else _amount(value, call)
            if amount is not None:
                flows[call.key, target] += amount
            elif call.given[0] and target in call.given[1]:
                unread.add((call.key, target))
        if call.key in call.given[1]:
            flows[call.key, call.key] = _sent_to_itself(call, calls)
    return flows if unread <= flows.keys() else None


def _amount(value: Any, call: Call) -> float | None:
    """The rank inside a value such as 0.25, ("share", 0.25), {"rank": 0.25} or "R 0.25"."""
    leaves = list(_leaves(value))
    numbers = [float(x) for x in leaves if isinstance(x, Real) and not isinstance(x, Integral)]
    for words in (leaf for leaf in leaves if isinstance(leaf, str)):
        if (found := _DECIMAL.findall(words)) and words != call.key and words not in call.given[1]:
            numbers += map(float, found)
    rank, links = call.given
    if numbers == [rank] and links and len(links) in leaves:
        return float(rank / len(links))  # it sent (rank, out-degree), for the reducer to divide
    return numbers[0] if numbers else None


def _sent_to_itself(call: Call, calls: list[Call]) -> float:
    """A self-link's share goes to the same key as the page's own record: tell the two apart."""
    own = [value for key, value in call.emitted if key == call.key]
    shares = (value for c in calls for key, value in c.emitted if key != c.key)
    if (share := next(shares, None)) is not None:
        own = [value for value in own if _shape(value) == _shape(share)]
    amounts = [amount for value in own if (amount := _amount(value, call))]
    return min(amounts, default=0.0)  # a share is never more than the rank that it came from


def _shape(value: Any) -> list[type]:
    return [type(leaf) for leaf in _leaves(value)]


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping):
        value = list(value.values())
    elif hasattr(value, "__dataclass_fields__"):
        value = [getattr(value, name) for name in value.__dataclass_fields__]
    if isinstance(value, tuple | list | set | frozenset):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


# Accounting for all the rank in one iteration.


class Ledger(NamedTuple):
    """passed + stuck + teleported - lost = the total. Rank from nowhere is a negative loss."""

    passed: float
    stuck: float
    teleported: float
    lost: float


class Formula(NamedTuple):
    """Every page's new rank is what it `received`, multiplied by `times`, plus what is `added`."""

    received: dict[Any, float]
    times: float
    added: dict[str, float]  # by the name of each part


def account(
    before: Records, after: Records, flows: Flows, damping: float, unit: float
) -> tuple[Ledger, Formula | None]:
    """One iteration's ledger and formula. `unit` is the total rank that the variant aims at."""
    held = sum(rank for rank, links in before.values() if links)
    stranded = sum(rank for rank, links in before.values() if not links)
    sent = sum(flows.get((page, to), 0) for page, (_, links) in before.items() for to in set(links))
    damped_early = damping < 1 and math.isclose(sent, damping * held)
    received = dict.fromkeys(after, 0.0)
    for (_, target), amount in flows.items():
        if target in received:
            received[target] += amount
    weight = _weight(after, received, 1 if damped_early else damping)
    # The chance of following a link, as their functions have it, whichever of them applies it.
    follow = weight if weight < 1 - 1e-9 else min(sent / held, 1) if held else damping
    follow = round(follow, 12)  # so that, with no damping, nothing at all is teleported
    parts = weight * sent, follow * stranded, (1 - follow) * unit
    total = sum(rank for rank, _ in after.values())
    lost = sum(parts) - total
    ledger = Ledger(*parts, 0.0 if abs(lost) < 1e-9 * max(total, unit) else lost)
    return ledger, _formula(after, received, weight, ledger)


def _formula(
    after: Records, received: dict[Any, float], weight: float, ledger: Ledger
) -> Formula | None:
    """None unless the same amount was added for every page."""
    bases = [rank - weight * received[page] for page, (rank, _) in after.items()]
    rounding = 1e-9 * max((abs(rank) for rank, _ in after.values()), default=0)
    if not bases or max(bases) - min(bases) > rounding:
        return None
    teleport, stuck = ledger.teleported / len(after), ledger.stuck / len(after)
    for added in ({"teleport": teleport}, {"teleport": teleport, "from dead ends": stuck}):
        if abs(bases[0] - sum(added.values())) <= rounding:
            return Formula(received, weight, added)
    return Formula(received, weight, {"from the reducer": bases[0]})


def _weight(after: Records, received: dict[Any, float], otherwise: float) -> float:
    """The w for which every new rank is the same base plus w times what the page received."""
    points = [(received[page], rank) for page, (rank, _) in after.items()] or [(0, 0)]
    (x0, y0), (x1, y1) = min(points), max(points)
    if x1 - x0 <= 1e-6 * abs(x1):
        return otherwise
    slope = (y1 - y0) / (x1 - x0)
    fits = all(abs(y0 + slope * (x - x0) - y) <= 1e-9 * abs(y1) for x, y in points)
    return slope if fits and slope >= 0 else otherwise
