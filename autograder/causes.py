"""Naming the misunderstanding behind a failure, from behaviour alone.

Most of these are experiments: change one thing about the cluster, and see if the failure goes.
"""

from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any

from autograder.cluster import Stopped
from autograder.compare import differing, same
from autograder.questions import Mistake, PregelQuestion, as_pairs
from autograder.sandbox.tasks import changed_globals
from autograder.trials import STALLS, Outcome


def combiner_to_blame(failure: Outcome) -> bool:
    """Whether the same trial passes when the combiner does not run."""
    ran = failure.question.combines and failure.trial.conditions.combine > 0
    return ran and failure.passes(combine=0)


def _leaves_state(failure: Outcome) -> bool:
    failure.again(memory="shared")
    with suppress(Stopped):
        return failure.cluster.ask(changed_globals, {0: ()}) == [True]
    return False


def _needs_other_memory(failure: Outcome) -> bool:
    others = {"shared", "call"} - {failure.trial.conditions.memory}
    return any(failure.passes(memory=memory) for memory in sorted(others))


def _depends_on_order(failure: Outcome) -> bool:
    others = {"natural", "reversed", "shuffled", "rotated"} - {failure.trial.conditions.order}
    return any(
        other.problem != failure.problem or differing(other.got, failure.got, failure.question.tidy)
        for other in (failure.again(order=order) for order in sorted(others))
    )


_GLOBAL = (
    "state shared through a global",
    "Your functions keep something outside themselves, such as a global list or dict. On a "
    "cluster each task has its own copy, and may be run again. All that one call needs from "
    "another has to arrive as a value or a message.",
)

# What the failure itself shows, whatever the question.
PLAIN = (
    Mistake(
        "not answered",
        "The stub is still there. Write your code in place of `raise NotImplementedError()`.",
        when=lambda f: f.error == "NotImplementedError",
    ),
    Mistake(
        "a function that never returns",
        "One call of your function never returns. Look for a `while` whose condition stays "
        "true. The engine does the repeating: each call handles one record or vertex, once.",
        when=lambda f: f.error in STALLS,
    ),
    Mistake(
        "runs out of memory",
        "One call of your function used more memory than it may. Look for a list that grows "
        "inside a loop which does not end.",
        when=lambda f: f.error == "MemoryError",
    ),
    Mistake(
        "values read twice",
        "A reducer's values stream past once. Do all the work in one loop, or keep them with "
        "`values = list(values)`.",
        when=lambda f: f.error == "ReadOnce",
    ),
    Mistake(
        "the combiner changes the key",
        "A combiner only shortens a group, so it must emit under the key that it was given.",
        when=lambda f: f.error == "Misuse" and "changed the key" in f.message,
    ),
    Mistake(
        "everything sent to one place",
        "Too much of the data ends up in one place, where one machine does the work while the "
        "rest wait. That earns no marks. Send each piece only to the key or vertex that needs it.",
        when=lambda f: f.problem == "crowded",
    ),
    Mistake(
        "never halts",
        "No messages are left, yet some vertex stays active. Each must call "
        "`vertex.vote_to_halt()`, and again whenever a message has woken it.",
        when=lambda f: f.problem == "endless" and not f.still_sending,
    ),
    Mistake(
        "resends without improvement",
        "Vertices go on sending when they have nothing new to say, and each message wakes its "
        "receiver. Send only when there is news.",
        when=lambda f: (
            (f.problem == "endless" and not f.keys)
            or (f.problem == "wasteful" and f.trial.budget == "locality" and f.meter.state)
        ),
    ),
    Mistake(
        "the combiner saves nothing",
        "The answers are right, but the combiner leaves as much to send as before. It should "
        "turn many values into one small one of the same shape.",
        when=lambda f: f.problem == "wasteful" and f.trial.budget == "thrift",
    ),
    Mistake(
        "too much is shuffled",
        "The answers are right, but the work is poorly spread. Choose a key that brings together "
        "only what has to meet, and send each value only where it is needed.",
        when=lambda f: f.problem == "wasteful",
    ),
    Mistake(
        "the stop rule returns nothing",
        "Your stop rule gives `None`, which never stops anything. Is the `return` missing?",
        when=lambda f: f.problem == "late" and f.said is None,
    ),
    Mistake(
        "the stop rule reads the wrong counter",
        "Your stop rule reads a counter that nothing incremented, and such a counter reads 0. "
        "Compare its name with the one that you pass to `increment`.",
        when=lambda f: f.problem == "early" and f.round == 1 and f.unknown and f.counters,
    ),
    Mistake(
        "a counter is nan",
        "A counter has become `nan`, as `inf - inf` does, and `nan` fails every comparison. "
        "Count the vertices that change, not the size of the change.",
        when=lambda f: f.problem in ("early", "late") and any(n != n for n in f.counters.values()),
    ),
    Mistake(*_GLOBAL, when=_needs_other_memory),
)

# What has to be found by experiment, once the question's own mistakes are ruled out.
EXPERIMENTS = (
    Mistake(
        "the combiner is needed for the right answer",
        "The answer is right only if the combiner runs, and a cluster may skip it. The mapper "
        "must already emit values in the shape that the reducer expects.",
        when=lambda f: (
            f.question.combines and not f.trial.conditions.combine and f.passes(combine=1)
        ),
    ),
    Mistake(
        "the combiner counts its inputs",
        "The combiner is right the first time and wrong on its own output, as if each value it "
        "gets stood for one record. A value may already stand for many: add up their counts.",
        when=lambda f: combiner_to_blame(f) and f.problem == "wrong" and f.passes(combine=1),
    ),
    Mistake(
        "the combiner changes the answer",
        "The answer is right without the combiner and wrong with it. What it gives must have "
        "the same shape as what it gets, and lose nothing that is needed later.",
        when=combiner_to_blame,
    ),
    Mistake(
        "value order assumed",
        "The answer depends on the order in which values or messages arrive, and no order is "
        "promised. Never pick one by its position: go by its value or a tag, or sort them.",
        when=_depends_on_order,
    ),
    Mistake(*_GLOBAL, when=_leaves_state),
    Mistake(
        "never stops sending",
        "Messages are still flying when the supersteps run out. Every message wakes its "
        "receiver, so the run ends only when all vertices have stopped sending.",
        when=lambda f: isinstance(f.question, PregelQuestion) and f.problem == "endless",
    ),
)


def _always(failure: Outcome, test: Callable[[Any, Any], object]) -> bool:
    """Whether `test(expected, got)` holds for every key that is wrong."""
    want, have = dict(failure.expected), dict(failure.got)
    tidy = failure.question.tidy or (lambda value: value)
    pairs = [(tidy(want[key]), tidy(have[key])) for key in failure.keys]
    return failure.problem == "wrong" and all(test(*pair) for pair in pairs)


# Slips that show in the shape of a wrong value.
LAST_RESORTS = (
    Mistake(
        "the right items in the wrong order",
        "The items are right and their order is not. A set has no order: use `sorted(...)`.",
        when=lambda f: _always(f, lambda a, b: type(a) is list and a == sorted(b) != list(b)),
    ),
    Mistake(
        "None in place of a list",
        "You give `None` where a list is due. `items.sort()` returns `None`; `sorted(items)` "
        "returns the list.",
        when=lambda f: _always(f, lambda a, b: type(a) is list and b is None),
    ),
    Mistake(
        "rounding",
        "The numbers are nearly right, as if they had been rounded. Keep every digit: the error "
        "grows with each iteration.",
        when=lambda f: _always(f, lambda a, b: any(same(_rounded(a, n), b) for n in range(1, 7))),
    ),
    Mistake(
        "an empty string as a key",
        "`''` comes out as a key. `text.split(',')` gives one for empty text, and for a comma at "
        "the end or two in a row; `split(' ')` does the same. Leave those out.",
        when=lambda f: "" in f.keys,
    ),
    Mistake(
        "a group lacks a value that the reducer counts on",
        "The reducer sets a variable only when it meets a certain kind of value, and this group "
        "has none. Does the mapper send every key its own record?",
        when=lambda f: f.error == "UnboundLocalError" and "reduce phase" in f.where,
    ),
    Mistake(
        "a change counted when nothing changed",
        "An iteration that changed nothing still added to your counter. Count only when the new "
        "value really differs from the old.",
        when=lambda f: f.problem == "late" and not f.question.done and any(f.counters.values()),  # type: ignore[attr-defined]
    ),
)


def _rounded(value: Any, digits: int) -> Any:
    if isinstance(value, tuple):
        return tuple(_rounded(part, digits) for part in value)
    return round(value, digits) if isinstance(value, float) else value


def likely_cause(chain: list[Outcome]) -> Mistake | None:
    """The mistake that best fits a chain of ever smaller failures, if any does."""
    smallest = chain[-1]
    question = smallest.question
    if plain := next((m for m in PLAIN if _fits(m, smallest)), None):
        return plain
    # On a tiny input, different mistakes give the same numbers. Larger ones tell them apart.
    ordinary = next(iter(question.inputs.values()))
    larger = [smallest.again(ordinary(Random(size), size)) for size in (6, 9) if smallest.keys]
    evidence = chain + [outcome for outcome in larger if outcome.problem == "wrong"]
    for mistake in (*question.mistakes, *EXPERIMENTS, *LAST_RESORTS):
        if all(_fits(mistake, failure) for failure in (evidence if mistake.like else [smallest])):
            return mistake
    return None


def _fits(mistake: Mistake, failure: Outcome) -> bool:
    try:
        if mistake.when:
            return bool(mistake.when(failure))
        if not mistake.like or failure.problem != "wrong":
            return False
        theirs = as_pairs(failure.case.call(mistake.like, failure.given))
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return False  # the output has a shape, or the input a case, that this mistake never gives
    return not differing(theirs, failure.got, failure.question.tidy)
