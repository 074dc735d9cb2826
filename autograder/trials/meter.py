"""What travelled in one trial."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from autograder.wording import at_length
from minimr.support.trace import Call, Visit


class Turn(NamedTuple):
    """One call of compute in the trace, with the edges and the totals that it began with."""

    superstep: int
    visit: Visit
    edges: dict[Any, Any]
    totals: dict[str, Any]


@dataclass
class Place:
    """What came to one key or one reduce task, after combining. Sizes are in bytes."""

    size: int = 0
    heard: float = 0  # from so many of the job's records
    made: int | None = None  # the size of its output, if it finished


@dataclass
class Shuffle:
    """One shuffle, weighed."""

    steered: bool  # whether the job can bring different keys together on purpose
    is_last: bool  # of the chain
    input_size: int
    senders: int = 0  # the records that emitted anything
    keys: dict[str, Place] = field(default_factory=lambda: defaultdict(Place))
    tasks: dict[int, Place] = field(default_factory=lambda: defaultdict(Place))


@dataclass
class Meter:
    moved: int = 0  # values or messages, in all rounds
    busiest_round: int = 0
    most_keys: int = 0  # in one round
    largest_group: int = 0  # in one round
    received: Counter[str] = field(default_factory=Counter)  # by key, in all rounds

    # These are in bytes, and are measured only where there is a budget.
    largest_value: int = 0
    largest_total: int = 0  # of one round's counters, or one worker's aggregates
    most_kept: int = 0  # by a reducer's object, from one call to the next
    shuffles: list[Shuffle] = field(default_factory=list)
    side_share: float = 0  # how large the largest side data was, beside the input
    state: list[int] = field(default_factory=list)  # all vertices, at the start and each superstep

    # These are noted only with `explain`. Calls are those of the latest round, job by job.
    mapped: list[list[Call]] = field(default_factory=list)
    reduced: list[list[Call]] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)

    @property
    def visits(self) -> list[tuple[int, Any, str, str, int, bool]]:
        """Each turn's superstep, vertex, inbox, value, number of messages sent, and vote."""
        return [
            (n, v.id, at_length(v.inbox), at_length(v.after.value), len(v.outbox), v.after.halted)
            for n, v, *_ in self.turns
        ]

    def count(self, groups: Counter[str]) -> None:
        """Note one round's traffic: the number of values for each key."""
        self.moved += groups.total()
        self.busiest_round = max(self.busiest_round, groups.total())
        self.most_keys = max(self.most_keys, len(groups))
        self.largest_group = max([self.largest_group, *groups.values()])
        self.received += groups
