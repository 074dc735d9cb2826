"""Causes that an error or a budget shows by itself, with no experiment."""

import re

from autograder.causes.inquiry import Cause, Inquiry
from autograder.chains import SIDE_ADVICE
from autograder.questions import PregelQuestion
from autograder.report import NOT_ANSWERED
from minimr.runtime.errors import Code
from minimr.runtime.letters import false_letter

# By the code of a broken rule, or else by the class of the exception.
_BY_ERROR: dict[str, Cause] = {
    "NotImplementedError": Cause(
        NOT_ANSWERED,
        "The stub is still there. Write your code in place of `raise NotImplementedError()`.",
    ),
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
    Code.CANNOT_TRAVEL: Cause(
        "uses what cannot travel",
        "Your functions are sent to other processes, as they would be to a cluster. An open file, "
        "a connection or a generator from the notebook cannot go with them.",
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

_FROM_MRJOB = r"Remove `self`.*|Nothing calls `.*"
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
    is_about_a_name = error.kind in ("NameError", "AttributeError") or "no such param" in error.text
    if is_about_a_name and (letter := false_letter(re.findall(r"'(\w+)'", error.text)[:1])):
        return Cause("a letter from another alphabet", letter)
    if error.kind == "AttributeError" and "'Vertex' object" in error.text:
        return _NO_SUCH_ATTRIBUTE
    if error.code == Code.BAD_SIGNATURE and (habit := re.search(_FROM_MRJOB, error.text)):
        return Cause("a habit from mrjob", habit[0])
    if "no such param" in error.text and len(inquiry.tester.shape.jobs) > 1:
        return Cause("side data under another name", f"{SIDE_ADVICE} The first job has none.")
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
    shape, limits = inquiry.tester.shape, vars(inquiry.question)["limits"]
    # One value for a key from each map task is what a combiner gives.
    if_combined = failure.meter.most_keys * failure.trial.conditions.tasks
    would_fit = {
        "values": len(shape.jobs) > 1 and if_combined < failure.meter.busiest_round / 2,
        "values_for_a_key": limits.values_for_a_key != 1,
    }
    return (
        _UNCOMBINED if would_fit.get(failure.over) and not shape.combines else _OVER[failure.over]
    )


_UNCOMBINED = Cause(
    "nothing is combined",
    "The answers are right, but each map task sends a key many values. Let a combiner, or a mapper "
    "that is a class, make one of them.",
)
_OVER = {
    "keys": Cause(
        "too many keys",
        "The answers are right, but your keys say too much. Move some of it into the values.",
    ),
    "values": Cause(
        "too much is shuffled",
        "The answers are right, but a job with a reducer shuffles all that its mapper emits. Send "
        "only totals that way. A job with no reducer shuffles nothing, and can use side data.",
    ),
    "values_for_a_key": Cause(
        "too many values for a key",
        "The answers are right, but too many values meet at one key. Either more has to be "
        "combined before the shuffle, or more has to go into the key.",
    ),
    "bytes_of_a_value": Cause(
        "records are packed into one value",
        "The answers are right, but a list of records is as much traffic as the records "
        "themselves.",
    ),
    "bytes_kept": Cause(
        "the reducer keeps what it is given",
        "The answers are right, but your reducer piles up values from call to call. Keys reach it "
        "in sorted order, so it can deal with each as it comes, and keep only a few numbers.",
    ),
}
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


# What a line did not allow for, by the words of its exception.
_UNFORESEEN = {
    r"UnboundLocalError": Cause(
        "a variable is set only sometimes",
        "This variable is set only when the code meets a certain kind of value, and here it had "
        "met none. Is that value sent to every key, and may it come last?",
    ),
    r"ZeroDivisionError": Cause(
        "a division by zero",
        "This line divides by a count or a total, which for the record or vertex shown is 0. That "
        "case needs handling of its own.",
    ),
    r"ValueError: (min|max)\(\).* empty": Cause(
        "the least or greatest of nothing",
        "This line takes the `min` or `max` of a list that is empty for the key or vertex shown. "
        "Not every one is sent something, so that case needs handling of its own.",
    ),
    r"KeyError": Cause(
        "a key that is not there",
        "This line looks up, or removes, something that the dict or set does not hold at that "
        "moment. It may never have been put there, or have been taken out already.",
    ),
    r"IndexError|StopIteration": Cause(
        "fewer items than the line counts on",
        "This line takes an item that is not there. For the record or group shown, the list is "
        "empty, or shorter than usual.",
    ),
    r"changed size during iteration": Cause(
        "a dict or set is changed while it is looped over",
        "The loop adds to, or removes from, the very thing that it goes through. Loop over a copy, "
        "such as `list(...)` of it.",
    ),
    r"could not convert string|invalid literal for int": Cause(
        "text is read as a number that it is not",
        "The piece of text in the error is not the kind of number that this line takes it for. "
        "Check how the text was cut up, and which forms a number may have.",
    ),
    r"not supported between instances": Cause(
        "unlike things are compared",
        "This line compares or sorts values of different types. In tuples that happens when the "
        "first items tie, and Python goes on to the next.",
    ),
    r"values to unpack|cannot unpack": Cause(
        "a value has other parts than the line names",
        "This line takes a value apart into so many names, and the value shown has another number "
        "of parts. Set the names beside what was sent.",
    ),
    r"cannot convert float infinity|OverflowError": Cause(
        "infinity is taken for a whole number",
        "`inf` is a float, and `int`, `round` and `range` cannot take it. Leave it as it is.",
    ),
}


def unforeseen_value(inquiry: Inquiry) -> Cause | None:
    errors = [failure.error for failure in inquiry.failures if failure.error]
    for words, cause in _UNFORESEEN.items() if errors else ():
        if all(re.search(words, error.text) for error in errors):
            return cause
    if len(errors) > 3 and all(error.kind in _MISMATCHES and error.role for error in errors):
        return Cause(
            "a value is not what the line takes it for",
            "It fails on input after input, as a value has another type or shape than the line "
            "expects. Set the line beside what the function was given.",
        )
    return None
