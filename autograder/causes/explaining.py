"""The smallest failure, put into words."""

import re
from pprint import pformat
from typing import Any

from autograder.causes.differences import differences, in_words, wrong_values
from autograder.causes.inquiry import Cause, Fact, Inquiry
from autograder.causes.workings import job_workings, rounds_so_far, vertex_workings
from autograder.questions import AuthorError, MapReduceQuestion, PregelQuestion, as_pairs
from autograder.report import NOT_ANSWERED, Explanation
from autograder.trials.comparing import by_key
from autograder.trials.outcome import Conditions, Outcome
from autograder.wording import SHOWN, at_length, listed
from minimr.support.compare import same
from minimr.support.errors import brief
from minimr.support.params import named_params


def explain(inquiry: Inquiry, cause: Cause | None) -> Explanation:
    """What a student needs to see."""
    failure, cause = inquiry.detailed, cause or Cause("", "")
    if cause.name == NOT_ANSWERED and failure.error:
        headline = f"{failure.error.function}() is not written yet."
        return Explanation(headline, cause.name, cause.advice)

    data = failure.case.data
    is_small = len(data) <= SHOWN
    facts = _setting(failure) if is_small else []
    if unusual := _unusual_conditions(failure):
        facts.append(("On a cluster where", unusual))
    if failure.problem == "error":
        facts.append(
            ("Error", re.sub(r"Pass params=.* Given:", "This question's params:", failure.message))
        )
    facts += rounds_so_far(failure)
    if isinstance(failure.question, PregelQuestion):
        facts += vertex_workings(failure)
    elif failure.problem in ("wrong", "error"):
        facts += job_workings(failure)
    if failure.problem in ("wrong", "early"):
        facts += _results(inquiry, failure)
    facts += cause.evidence
    if failure.printed:
        facts.append(("Your code printed", failure.printed.rstrip()))
    graph = data if is_small and isinstance(data, dict) and data else None
    marked = [key for key in failure.keys[:1] if graph and key in graph]
    rule = failure.question.rule
    return Explanation(_headline(failure), cause.name, cause.advice, facts, graph, marked, rule)


def _headline(failure: Outcome) -> str:
    question = failure.question
    iterated = isinstance(question, MapReduceQuestion) and question.iterated
    when = f" in iteration {failure.round}" if iterated else ""
    if failure.problem == "error":
        return f"Your code {'did not finish' if failure.stalled else 'failed'}{when}."
    if failure.message:
        return failure.message
    key = failure.keys[0]
    subject = f"{'vertex' if isinstance(question, PregelQuestion) else 'key'} {brief(key)}"
    if key in failure.missing:
        return f"Nothing comes out for {subject}{when}."
    if key not in by_key(failure.expected):
        return f"The output has a {subject}{when}, which should not be there."
    return f"The result for {subject} {'first goes wrong' if iterated else 'is wrong'}{when}."


def _setting(failure: Outcome) -> list[Fact]:
    question, case = failure.question, failure.case
    if isinstance(question, MapReduceQuestion):
        pairs = as_pairs(question.start(case))
        lines = [f"{k}\t{v}" if question.lines else repr((k, v)) for k, v in pairs]
        facts = [("Smallest input that fails", "\n".join(lines) or "(empty)")]
    else:
        facts = [("Smallest input that fails", pformat(case.data, width=60, sort_dicts=False))]
    if isinstance(question, PregelQuestion) and question.values:
        facts.append(("Starting values", at_length(case.call(question.values, case.data))))
    shown = [f"{name}={at_length(failure.params[name])}" for name in _params_that_matter(failure)]
    return facts + [("Params", ", ".join(shown))] * bool(shown)


def _params_that_matter(failure: Outcome) -> list[str]:
    """Those that the student's functions ask for, or on which the right answer depends."""
    question, names = failure.question, set(failure.tester.shape.asks_for)
    done = question.done if isinstance(question, MapReduceQuestion) else None
    for function, arguments in ((question.oracle, 1), (question.valid, 2), (done, 2)):
        names |= named_params(function, arguments) if function else set()
    return [name for name in failure.params if name in names]


def _unusual_conditions(failure: Outcome) -> str:
    now, usual = failure.trial.conditions, Conditions()
    if failure.problem in ("crowded", "wasteful"):
        return ""
    pregel = isinstance(failure.question, PregelQuestion)
    memories = {
        "call": "every call runs on a machine of its own",
        "shared": "one machine runs all the tasks",
    }
    notes = {
        "tasks": f"the {'workers' if pregel else 'map tasks'} number {now.tasks}",
        "reducers": "" if pregel else f"the reducers number {now.reducers}",
        "order": f"{'messages' if pregel else 'values'} arrive in {now.order} order",
        "combine": f"the combiner runs {int(now.combine)} times" * failure.tester.shape.combines,
        "memory": memories.get(now.memory, ""),
        "second_run": "another input was run just before",
        "retry": "a task crashes and is run again",
    }
    changed = [name for name in notes if getattr(now, name) != getattr(usual, name)]
    return "; ".join(notes[name] for name in changed if notes[name])


def _results(inquiry: Inquiry, failure: Outcome) -> list[Fact]:
    if not failure.keys:
        return [("Yours", _values(failure.got))] if failure.problem == "wrong" else []
    key = failure.keys[0]
    want, have = (by_key(pairs).get(key, []) for pairs in (failure.expected, failure.got))
    if failure.problem == "early":
        return [
            (f"{brief(key)} at the stop", _values(have)),
            ("One iteration later", _values(want)),
        ]
    facts = [("Expected", _values(want))]
    if failure.question.why and want:
        try:
            facts.append(
                ("Because", str(failure.asked.call(failure.question.why, failure.given, key)))
            )
        except AuthorError as error:
            inquiry.slips.append(str(error))
    facts.append(("Yours", _values(have) + _elsewhere(failure, want, have)))
    missing, extra = wrong_values(failure, key)
    if len(missing) == len(extra) == 1:
        if isinstance(missing[0], list | tuple | dict | set) or len(repr(missing[0])) > 60:
            places = differences(missing[0], extra[0])
            facts.append(("The difference", listed([in_words(each) for each in places])))
    elif want and have:
        lines = [f"missing: {at_length(value)}" for value in missing[:5]]
        lines += [f"one too many: {at_length(value)}" for value in extra[:5]]
        facts.append(("The difference", listed(lines)))
    return facts


def _elsewhere(failure: Outcome, want: list[Any], have: list[Any]) -> str:
    """For a key that did not come out: the unexpected keys that did, likeliest first."""
    expected = by_key(failure.expected)
    strays = [
        (key, value)
        for key, values in by_key(failure.got).items()
        for value in values
        if key not in expected
    ]
    if have or not strays:
        return ""
    strays.sort(key=lambda pair: not any(same(value, pair[1]) for value in want))
    return f" under that key, but there is\n{_values(strays[:3])}"


def _values(values: list[Any]) -> str:
    return listed([at_length(value) for value in values])
