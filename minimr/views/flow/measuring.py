"""Reading how much rank each page sends to each other, whoever wrote the mapper."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from typing import Any

from minimr.mapreduce import Job, flatten, group_by_key, map_records, reduce_buckets
from minimr.support.copies import copied
from minimr.support.counters import counting
from minimr.support.trace import Call, Log
from minimr.support.vocabulary import Pair, Params
from minimr.support.wrappers import Wrapper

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
