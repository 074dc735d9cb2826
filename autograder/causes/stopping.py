"""Why a stop rule stops at the wrong time: its counters, set beside the real change."""

from contextlib import suppress

from autograder.causes.inquiry import Cause, Inquiry
from autograder.sandbox.job_tasks import AskStopRule
from autograder.trials.cluster import Stopped
from autograder.trials.outcome import Outcome

_HUGE = 1e9


def broken_rule(inquiry: Inquiry) -> Cause | None:
    """Faults in the rule itself, which show when it is asked about made-up counters."""
    if inquiry.problem not in ("early", "late"):
        return None
    failure = inquiry.smallest
    last = failure.rounds[-1]
    assert last.verdict
    if last.verdict.stop is None:
        return Cause(
            "the stop rule returns nothing",
            "Your stop rule gives `None`, which never stops anything. Is the `return` missing?",
        )
    if any(count != count for count in last.counters.values()):
        return Cause(
            "a counter is nan",
            "A counter has become `nan`, as `inf - inf` does, and `nan` fails every comparison. "
            "Count the vertices that change, not the size of the change.",
        )
    counted = {name for each in inquiry.failures for one in each.rounds for name in one.counters}
    if not counted:
        return None
    if_none, if_many = (_answer_to(failure, dict.fromkeys(counted, n)) for n in (0, _HUGE))
    if if_none == if_many and set(last.verdict.unknown) - counted:
        return Cause(
            "the stop rule reads the wrong counter",
            "Your stop rule reads a counter that nothing incremented, and such a counter reads 0. "
            "Compare its name with the one that you pass to `increment`.",
            [("Your rule reads", repr(last.verdict.unknown[0]))],
        )
    rounds = [one for each in inquiry.failures for one in each.rounds]
    counts_change = all(bool(one.changed) == any(one.counters.values()) for one in rounds)
    if (if_none, if_many) == (False, True) and counts_change:
        return Cause(
            "the stop rule is the wrong way round",
            "The rule has to return True when the job is done. Yours does while it is not.",
            [("Your rule returns", "False when your counters are 0, and True when they are large")],
        )
    return None


def miscounting(inquiry: Inquiry) -> Cause | None:
    if inquiry.problem not in ("early", "late"):
        return None
    last = inquiry.smallest.rounds[-1]
    moved = any(last.counters.values())
    if inquiry.problem == "early" and last.changed and not moved:
        return Cause(
            "a change that is not counted",
            "A record changed in this iteration, but your counters stayed at 0, so the rule saw "
            "nothing. Check what you compare the new value with, and that it is still the old one.",
        )
    stops_at_zero = _answer_to(inquiry.smallest, dict.fromkeys(last.counters, 0))
    if inquiry.problem == "late" and moved and not last.changed and stops_at_zero:
        return Cause(
            "a change counted when nothing changed",
            "An iteration that changed nothing still added to your counter. Count only when "
            "the new value really differs from the old.",
        )
    return None


def wrong_measure(inquiry: Inquiry) -> Cause | None:
    if inquiry.problem not in ("early", "late"):
        return None
    return Cause(
        "the stop rule measures something else",
        "The records are right in every iteration, so the fault is in what you add to your "
        "counters, or in what the rule compares them with. Set both beside the question's rule.",
    )


def _answer_to(failure: Outcome, counters: dict[str, float]) -> bool | None:
    orders = failure.trial.orders(failure.question.roles)
    with suppress(Stopped):
        return failure.tester.cluster.ask(AskStopRule(counters, failure.params, orders)).stop
    return None
