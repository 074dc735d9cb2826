"""Experiments that change one thing about the cluster, and see if the failure goes."""

from contextlib import suppress

from autograder.causes.inquiry import Cause, Inquiry
from autograder.sandbox.answer import LeftState
from autograder.trials.cluster import Stopped
from autograder.trials.comparing import differing
from autograder.trials.outcome import Outcome
from autograder.trials.properties import HELPFUL_ORDERS

_ORDERS = (*HELPFUL_ORDERS, "shuffled")
_GLOBAL = (
    "state shared through a global",
    "Your functions keep something outside themselves, such as a global list or dict, or an "
    "attribute of a class. On a cluster each task has its own copy, and may be run again. What one "
    "call needs from another has to arrive as a value or a message, or be kept in `self`.",
)


def combiner_to_blame(failure: Outcome) -> bool:
    """Whether the same trial passes when the combiner does not run."""
    ran = failure.tester.shape.combines and failure.trial.conditions.combine > 0
    return ran and failure.passes(combine=0)


def other_memory(inquiry: Inquiry) -> Cause | None:
    failure = inquiry.smallest
    for memory, when in (("shared", "all tasks share"), ("call", "no two calls share")):
        if memory != failure.trial.conditions.memory and inquiry.mended_by(memory=memory):
            return Cause(*_GLOBAL, [("It passes", f"when {when} one memory")])
    return None


def left_state(inquiry: Inquiry) -> Cause | None:
    """Whether globals change, and the result with them. A cache changes only the globals."""
    failures = inquiry.original, inquiry.smallest
    differ = all(
        _differ(each.again(memory="call"), each.again(memory="shared")) for each in failures
    )
    with suppress(Stopped):
        if differ and inquiry.tester.cluster.ask(LeftState()):
            return Cause(*_GLOBAL, [("After a run", "your functions' globals have changed")])
    return None


def combining(inquiry: Inquiry) -> Cause | None:
    failure = inquiry.smallest
    if not inquiry.tester.shape.combines:
        return None
    times = failure.trial.conditions.combine
    if times != 1 and inquiry.mended_by(combine=1):
        evidence = [("It passes", "when the combiner runs once")]
        if times == 0:
            return Cause(
                "the combiner is needed for the right answer",
                "The answer is right only if the combiner runs, and a cluster may skip it. What is "
                "first sent must already be in the shape that the receiver expects.",
                evidence,
            )
        if failure.problem == "wrong" and inquiry.mended_by(combine=0):
            return Cause(
                "the combiner counts its inputs",
                "The combiner is right the first time and wrong on its own output, as if each "
                "value it gets stood for one record. A value may already stand for many.",
                evidence,
            )
    if times and inquiry.mended_by(combine=0):
        return Cause(
            "the combiner changes the answer",
            "The answer is right without the combiner and wrong with it. What it gives must have "
            "the same shape as what it gets and lose nothing, and whatever reads its result must "
            "allow for one value that stands for many.",
            [("It passes", "when the combiner does not run")],
        )
    return None


def order_of_arrival(inquiry: Inquiry) -> Cause | None:
    failure = inquiry.smallest
    if failure.problem not in ("wrong", "error"):
        return None
    others = [order for order in _ORDERS if order != failure.trial.conditions.order]
    tried = {order: failure.again(order=order) for order in others}
    passing = [order for order, outcome in tried.items() if not outcome.problem]
    if passing and all(
        any(each.passes(order=order) for order in _ORDERS) for each in inquiry.larger
    ):
        return Cause(
            "value order assumed",
            "The answer depends on the order in which values or messages arrive, and no order is "
            "promised. Never pick one by its position, or let a later one replace an earlier: go "
            "by its value or a tag, or sort them.",
            [("It passes", f"when they arrive in {passing[0]} order")],
        )
    changed = [order for order, outcome in tried.items() if _differ(outcome, failure)]
    original = inquiry.original
    changes_too = (_differ(original.again(order=order), original) for order in _ORDERS)
    if changed and failure.problem == "wrong" and any(changes_too):
        return Cause(
            "only some of the values count",
            "The result changes with the order in which values or messages arrive, and no order "
            "is promised. They do not all count alike, as when a loop overwrites what it should "
            "add to or stops too soon, or one is picked by its position.",
            [("It gives another answer", f"when they arrive in {changed[0]} order")],
        )
    return None


def sharing_out(inquiry: Inquiry) -> Cause | None:
    """Whether a job is right only while one task sees everything."""
    if not inquiry.tester.shape.jobs or inquiry.problem not in ("wrong", "error"):
        return None
    if inquiry.mended_by(tasks=1):
        return Cause(
            "right with one map task only",
            "Your answer is right when one map task reads the whole input. Each of several sees "
            "only a part, so what a mapper or a combiner adds up, drops or chooses is not final: "
            "a reducer has to bring the parts together.",
            [("It passes", "when there is one map task")],
        )
    if inquiry.mended_by(reducers=1):
        return Cause(
            "right with one reducer only",
            "Your answer is right when one reduce task gets every key. Each of several sees only "
            "some keys. What has to meet needs the same key, or a partitioner that keeps it "
            "together.",
            [("It passes", "when there is one reducer")],
        )
    return None


def _differ(one: Outcome, other: Outcome) -> bool:
    return one.problem != other.problem or bool(differing(one.got, other.got, one.question.tidy))
