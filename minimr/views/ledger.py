"""Following the rank through one traced iteration, whoever wrote the mapper and reducer."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

from minimr.support.trace import Call, Trace

Records = dict[Any, tuple[float, Any]]  # page → (rank, links)
Flows = dict[tuple[Any, Any], float]  # (from, to) → the rank that the mapper sent

_DECIMAL = re.compile(r"-?\d+(?:\.\d+(?:e[-+]?\d+)?|e-\d+)")


class Ledger(NamedTuple):
    """passed + stuck + teleported - lost = total. Rank made from nothing is a negative loss."""

    passed: float
    stuck: float
    teleported: float
    lost: float
    total: float


def flows_in(trace: Trace) -> Flows:
    """What each traced page sent to each page, leaving aside the records that carry the graph."""
    calls = [
        call for task in trace.tasks if task.phase == "map" for call in task.logs["mapper"].calls
    ]
    flows: Flows = defaultdict(float)
    for call in calls:
        for target, value in call.emitted:
            if target != call.key:
                flows[call.key, target] += _amount(value, call)
        if call.key in call.given[1]:
            flows[call.key, call.key] = _sent_to_itself(call, calls)
    return flows


def account(
    before: Records, after: Records, flows: Flows | None, damping: float, unit: float
) -> Ledger:
    """The ledger of one iteration. `unit` is the total rank that the variant aims at.

    `flows` is None if the trace was only a sample, and the mapper is then taken on trust.
    """
    held = sum(rank for rank, links in before.values() if links)
    stranded = sum(rank for rank, links in before.values() if not links)
    sent, weight = held, damping
    if flows is not None:
        sent = sum(amount for (u, v), amount in flows.items() if v in before[u][1])
        damped_early = damping < 1 and math.isclose(sent, damping * held)
        weight = _weight(after, flows, 1 if damped_early else damping)
    # The chance of following a link, as their functions have it, whichever of them applies it.
    follow = weight if weight < 1 - 1e-9 else min(sent / held, 1) if held else damping
    parts = weight * sent, follow * stranded, (1 - follow) * unit
    total = sum(rank for rank, _ in after.values())
    lost = sum(parts) - total
    return Ledger(*parts, 0.0 if abs(lost) < 1e-9 * max(total, unit) else lost, total)


def _weight(after: Records, flows: Flows, otherwise: float) -> float:
    """The w for which every new rank is the same base plus w times what the page received."""
    received = dict.fromkeys(after, 0.0)
    for (_, target), amount in flows.items():
        if target in received:
            received[target] += amount
    points = [(received[page], rank) for page, (rank, _) in after.items()] or [(0, 0)]
    (x0, y0), (x1, y1) = min(points), max(points)
    if x1 - x0 <= 1e-6 * abs(x1):
        return otherwise
    slope = (y1 - y0) / (x1 - x0)
    fits = all(abs(y0 + slope * (x - x0) - y) <= 1e-9 * abs(y1) for x, y in points)
    return slope if fits and slope >= 0 else otherwise


def _amount(value: Any, call: Call) -> float:
    """The rank inside a value such as 0.25, ("share", 0.25), {"rank": 0.25} or "R 0.25"."""
    if type(value) is float:
        return value
    leaves = list(_leaves(value))
    numbers = [float(x) for x in leaves if isinstance(x, Real) and not isinstance(x, Integral)]
    for words in leaves:
        if isinstance(words, str) and words != call.key and words not in call.given[1]:
            numbers += map(float, _DECIMAL.findall(words))
    rank, links = call.given
    if numbers == [rank] and links and len(links) in leaves:
        return float(rank / len(links))  # it sent (rank, out-degree), for the reducer to divide
    return numbers[0] if numbers else 0.0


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
