"""The requests that run a whole round or program in one sandbox, just as a notebook would.

That is far quicker than task by task, but it measures nothing and lets tasks share their globals.
So it serves only for more inputs, once an answer has been seen to work task by task.
"""

import random
from dataclasses import dataclass
from typing import Any

from autograder.chaining import run_chain
from autograder.sandbox.answer import Orders, answer
from autograder.sandbox.job_tasks import AskStopRule, Verdict
from minimr import Pregel
from minimr.support.counters import Counters, added_up
from minimr.support.vocabulary import Pair


@dataclass(frozen=True)
class RunRound:
    """Gives the output, the counters and, if it is to `ask` the stop rule, that rule's verdict."""

    records: list[Pair]
    params: dict[str, Any]
    orders: Orders
    ask: bool
    shows_output: bool  # to the stop rule

    def perform(self) -> object:
        random.seed(0)  # so that a regrade repeats exactly
        runs = list(run_chain(self.records, answer(self.orders).jobs, self.params, trace=False))
        output = list(runs[-1].output)
        counters: dict[Any, float] = dict(added_up(run.counters for run in runs))
        rule = AskStopRule(
            counters, self.params, self.orders, output if self.shows_output else None
        )
        return output, counters, rule.perform() if self.ask else None

    def read(self, data: Any) -> tuple[list[Pair], Counters, Verdict | None]:
        output, counters, verdict = data
        numbers = {name: n for name, n in counters.items() if isinstance(n, int | float)}
        said = AskStopRule.read(verdict) if self.ask else None
        return [(key, value) for key, value in output], added_up([numbers]), said


@dataclass(frozen=True)
class RunProgram:
    """Gives the final values, the number of supersteps, and whether the program halted."""

    graph: Any
    values: Any
    params: dict[str, Any]
    supersteps: int
    orders: Orders

    def perform(self) -> object:
        random.seed(0)
        own = answer(self.orders)
        program = Pregel(own.compute, own.combine)
        run = program.run(self.graph, self.values, self.params, self.supersteps, trace=False)
        return list(run.values.items()), len(run.supersteps), run.stopped_by != "max_steps"

    def read(self, data: Any) -> tuple[list[Pair], int, bool]:
        values, supersteps, halted = data
        return list(dict(values).items()), int(supersteps), bool(halted)
