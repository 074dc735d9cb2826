"""Causes that the failure itself shows, with no experiment."""

import re

from autograder.causes.inquiry import Cause, Inquiry
from autograder.questions import PregelQuestion
from minimr.support.errors import Code

NOT_ANSWERED = Cause(
    "not answered",
    "The stub is still there. Write your code in place of `raise NotImplementedError()`.",
)

# By the code of a broken rule, or else by the class of the exception.
_BY_ERROR: dict[str, Cause] = {
    "NotImplementedError": NOT_ANSWERED,
    "MemoryError": Cause(
        "runs out of memory",
        "One call of your function used more memory than it may. Look for a list that grows "
        "inside a loop which does not end.",
    ),
    Code.ENDLESS_OUTPUT: Cause(
        "emits without end", "One call goes on emitting. Look for a loop that does not end."
    ),
    Code.READ_ONCE: Cause(
        "values read twice",
        "A reducer's values are no list: they stream past once. Do all the work in one loop, or "
        "keep them with `values = list(values)`.",
    ),
    Code.CHANGED_KEY: Cause(
        "the combiner changes the key",
        "A combiner only shortens a group, so it must emit under the key that it was given.",
    ),
    Code.BAD_KEY: Cause(
        "a key that cannot be one",
        "A key has to be something that cannot change, such as text, a number or a tuple. A list, "
        "which is what `sorted` and `split` give, is not.",
    ),
    Code.NOT_A_PAIR: Cause(
        "something other than pairs is emitted",
        "A mapper or reducer gives any number of (key, value) pairs, each with `yield key, value`.",
    ),
    Code.BAD_RESULT: Cause(
        "a result of the wrong kind", "The function does not give back what the engine needs of it."
    ),
    Code.BAD_SIGNATURE: Cause(
        "asks for what it is not given",
        "The function asks for something that the engine does not give it. See the question for "
        "its arguments and params.",
    ),
    Code.BAD_AGGREGATOR: Cause(
        "an aggregator misused",
        "Only the question's own aggregators exist. Feed one with `vertex.aggregate(name, value)`, "
        "and read it in the next superstep.",
    ),
    Code.CANNOT_COPY: Cause(
        "emits what cannot travel", "What is emitted has to be data that can go to another machine."
    ),
    "NameError": Cause(
        "a name that is not defined",
        "The code uses a name that it was never given. A param has to be asked for in the "
        "function's `def`, after a `*`; anything else has to be defined or imported.",
    ),
}

_MISMATCHES = "TypeError", "ValueError", "AttributeError", "IndexError"

_NEVER_RETURNS = Cause(
    "a function that never returns",
    "One call of your function never returns. Look for a `while` whose condition stays true. "
    "The engine does the repeating: each call handles one record or vertex, once.",
)
_NO_SUCH_ATTRIBUTE = Cause(
    "a vertex has no such attribute",
    "A vertex has only what the lessons list, and takes no new attributes. All that it needs to "
    "remember until a later superstep has to be in `vertex.value`.",
)


def plain_error(inquiry: Inquiry) -> Cause | None:
    failure = inquiry.smallest
    if not (error := failure.error):
        return None
    if error.kind == "AttributeError" and "'Vertex' object" in error.text:
        return _NO_SUCH_ATTRIBUTE
    known = _BY_ERROR.get(error.code) or _BY_ERROR.get(error.kind)
    return known or (_NEVER_RETURNS if failure.stalled else None)


def over_budget(inquiry: Inquiry) -> Cause | None:
    failure = inquiry.smallest
    if failure.problem == "crowded":
        return Cause(
            "everything sent to one place",
            "Too much of the data ends up in one place, where one machine does the work while the "
            "rest wait. That earns no marks. Send each piece only to the key or vertex that needs "
            "it, or let a combiner shrink it first. Counters and aggregators are for a few totals.",
        )
    if failure.problem != "wasteful":
        return None
    if failure.trial.budget == "thrift":
        return Cause(
            "the combiner saves nothing",
            "The answers are right, but the combiner leaves too much to send. It should turn many "
            "values into one small one of the same shape.",
        )
    if isinstance(inquiry.question, PregelQuestion):
        return _RESENDS
    return Cause(
        "too much is shuffled",
        "The answers are right, but they are not reached in the way that this question is about. "
        "Look again at what it says the keys and the values should be.",
    )


_RESENDS = Cause(
    "resends without improvement",
    "Vertices go on sending when they have nothing new to say, and each message wakes its "
    "receiver. Send only when there is news.",
)


def never_halting(inquiry: Inquiry) -> Cause | None:
    failure = inquiry.smallest
    if failure.problem != "endless":
        return None
    if not failure.still_sending:
        return Cause(
            "never halts",
            "No messages are left, yet some vertex stays active. Each must call "
            "`vertex.vote_to_halt()`, and again whenever a message has woken it.",
        )
    if not failure.keys:
        return _RESENDS
    return Cause(
        "never stops sending",
        "Messages are still flying when the supersteps run out. Every message wakes its "
        "receiver, so the run ends only when all vertices have stopped sending.",
    )


def unforeseen_value(inquiry: Inquiry) -> Cause | None:
    """Exceptions whose class says what the line did not allow for."""
    error = inquiry.smallest.error
    if not error:
        return None
    if error.kind == "UnboundLocalError" and error.role == "reducer":
        return Cause(
            "a group lacks a value that the reducer counts on",
            "The reducer sets a variable only when it meets a certain kind of value, and in this "
            "group it had met none. Does the mapper send it to every key, and may it come last?",
        )
    if error.kind == "ZeroDivisionError":
        return Cause(
            "a division by zero",
            "This line divides by a count or a total, which for the record or vertex shown is 0. "
            "That case needs handling of its own.",
        )
    if error.kind == "ValueError" and re.search(r"(min|max)\(\).* empty", error.text):
        return Cause(
            "the least or greatest of nothing",
            "This line takes the `min` or `max` of a list that is empty for the key or vertex "
            "shown. Not every one is sent something, so that case needs handling of its own.",
        )
    if error.kind == "KeyError":
        return Cause(
            "a key that is not there",
            "This line looks up, or removes, something that the dict or set does not hold at that "
            "moment. It may never have been put there, or have been taken out already.",
        )
    if error.kind in _MISMATCHES and error.role and len(inquiry.larger) >= 3:
        return Cause(
            "a value is not what the line takes it for",
            "This is no rare case: it fails on input after input, as a value has another type or "
            "shape than the line expects. Set it beside what the function was given.",
        )
    return None
