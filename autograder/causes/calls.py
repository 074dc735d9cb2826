"""Experiments that follow a wrong key or vertex back through what each call was given."""

from typing import Any

from autograder.causes.inquiry import Cause, Inquiry
from autograder.questions import AuthorError, MapReduceQuestion, PregelQuestion, answer_of, as_pairs
from autograder.report import at_length
from autograder.trials.outcome import Outcome, Turn
from autograder.trials.outputs import by_key, differing
from minimr.runtime.values import same
from minimr.runtime.vocabulary import Change


def ignored_by_the_engine(inquiry: Inquiry) -> Cause | None:
    """What a vertex did to no effect."""
    failure = inquiry.detailed
    if failure.problem != "wrong" or not failure.keys:
        return None
    turns = [turn for turn in failure.meter.turns if turn.visit.id == failure.keys[0]]
    if not turns:
        return None
    last, due = turns[-1], by_key(failure.expected).get(failure.keys[0], [None])[0]
    if due is not None and any(same(turn.visit.returned, due) for turn in turns):
        return Cause(
            "the answer is returned",
            "Your function returns the right answer, but Pregel ignores what it returns. A "
            "vertex's result is whatever is in `vertex.value` when the run ends.",
        )
    if _asks_about_edges(last, last.visit.id) and last.visit.after.halted:
        return Cause(
            "a request is taken to act at once",
            "The vertex asks for a change to its edges, and halts. A request takes effect only "
            "after the superstep, so `vertex.edges` was still the old one, and it never looked "
            "again. A vertex may change its own `vertex.edges` directly.",
        )
    later = [turn for turn in failure.meter.turns if turn.superstep >= last.superstep]
    if any(_asks_about_edges(turn, last.visit.id) for turn in later):
        return Cause(
            "a request is taken to wake a vertex",
            "Another vertex asks for a change to this one's edges, but this one has halted and is "
            "never called again. Only a message wakes a vertex.",
        )
    return None


def _asks_about_edges(turn: Turn, vertex: Any) -> bool:
    of_edges = Change.ADD_EDGE, Change.REMOVE_EDGE
    return any(each.change in of_edges and each.vertex == vertex for each in turn.visit.requests)


def silent_vertices(inquiry: Inquiry) -> Cause | None:
    if not isinstance(inquiry.question, PregelQuestion) or inquiry.problem != "wrong":
        return None
    if len(inquiry.larger) > 1 and not any(each.meter.moved for each in inquiry.failures):
        return Cause(
            "nothing is ever sent",
            "No vertex sends a single message. All that a vertex learns about others comes in "
            "messages, so some have to start by sending in superstep 0, with none to read.",
            [("Messages sent", f"0, on each of {len(inquiry.failures)} inputs")],
        )
    return None


def only_the_named(inquiry: Inquiry) -> Cause | None:
    """Whether the only wrong keys are those that a param names, such as the source."""

    def are_named(failure: Outcome, name: str) -> bool:
        named = failure.params.get(name)
        named = named if isinstance(named, list) else [named]
        return bool(failure.keys) and all(key in named for key in failure.keys)

    for name in inquiry.smallest.params if len(inquiry.failures) > 2 else ():
        if inquiry.problem == "wrong" and all(are_named(each, name) for each in inquiry.failures):
            return Cause(
                f"wrong only for the {name}",
                f"Every result is right except for what `{name}` names. That needs handling of its "
                "own: check what value it starts with, and whether it keeps it.",
            )
    return None


def lost_key(inquiry: Inquiry) -> Cause | None:
    """For a job that gives too few pairs or too many: which function dropped or added them."""
    question, failure = inquiry.question, inquiry.detailed
    if not isinstance(question, MapReduceQuestion) or inquiry.problem != "wrong":
        return None
    if not failure.keys or [job.reduces for job in inquiry.tester.shape.jobs] != [True]:
        return None
    failures = inquiry.failures
    if all(each.meter.moved == 0 for each in failures):
        return Cause("the mapper emits nothing", "No pair leaves the mapper. Is a `yield` missing?")
    if not any(each.got for each in failures) and not _stay_apart(failures):
        return Cause(
            "the reducer never yields",
            "The reducer is called, and nothing ever comes out of it. Is its `yield` missing, or "
            "under a condition that the values shown never meet?",
        )
    by_key_alone = not inquiry.tester.shape.jobs[0].steers
    if len(failures) > 2 and by_key_alone and _stay_apart(failures) and _have_to_meet(failures[-1]):
        return Cause(
            "records never meet",
            "Every group has just one value, on every input, so what has to come together never "
            "does. That takes pairs with the same key: check which pairs your mapper emits.",
        )
    detailed = [failure, *(each.again(explain=True) for each in inquiry.larger)]
    fates = {_fate(each, key) for each in detailed for key in each.keys}
    if _fate(failure, failure.keys[0]) == "never sent" and fates <= {"never sent", "wrong"}:
        return Cause(
            "the mapper sends a key nothing",
            f"No mapper emitted a pair for {at_length(failure.keys[0])}, so no reducer was "
            "called for it. Check when the mapper emits, and under which key.",
        )
    if fates >= {"never sent", "extra"}:
        return Cause(
            "the wrong keys",
            "Keys come out that should not exist, and some that should do not. Your reducer "
            "passes on the key that your mapper chose: compare those with the expected ones.",
        )
    if fates == {"dropped"}:
        return Cause(
            "the reducer gives nothing for a group",
            "All that comes out is right. But for some keys the reducer is called and yields "
            "nothing. Check the condition on its `yield` against the values shown.",
        )
    return None


def _stay_apart(failures: list[Outcome]) -> bool:
    return all(each.meter.largest_group == 1 for each in failures)


def _have_to_meet(failure: Outcome) -> bool:
    """Whether the right answer is more than what each record gives alone."""
    oracle, given = failure.question.oracle, failure.given
    assert oracle
    alone = [dict([each]) if isinstance(given, dict) else [each] for each in as_pairs(given)]
    try:
        apart = [pair for one in alone for pair in as_pairs(answer_of(oracle, failure.asked, one))]
    except AuthorError:  # one record is not even an input
        return True
    return bool(differing(failure.expected, apart, failure.question.tidy))


def _fate(failure: Outcome, key: Any) -> str:
    calls = [call for job in failure.meter.reduced for call in job]
    if key not in by_key(failure.expected):
        return "extra"
    if key in by_key(failure.got):
        return "wrong"
    if key in [call.key for call in calls]:
        return "dropped"
    keeps_keys = all(new_key == call.key for call in calls for new_key, _ in call.emitted)
    return "never sent" if keeps_keys and (failure.got or not calls) else "unknown"
