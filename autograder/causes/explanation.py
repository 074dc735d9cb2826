"""A small failure, put into words."""

import re
from pprint import pformat
from typing import Any

from autograder.causes.inquiry import Cause, Fact, Inquiry, at_no_cost
from autograder.causes.shapes import differences, in_words, wrong_values
from autograder.questions import MapReduceQuestion, PregelQuestion, as_pairs
from autograder.report import NOT_ANSWERED, SHOWN, Explanation, at_length, listed
from autograder.trials.outcome import Conditions, Outcome, Round, Turn
from autograder.trials.outputs import by_key
from minimr.runtime.errors import brief
from minimr.runtime.params import named_params
from minimr.runtime.trace import Call
from minimr.runtime.values import same
from minimr.runtime.vocabulary import Pair, Request

LONGEST_INPUT = 30  # lines that are shown


def explain(inquiry: Inquiry, cause: Cause | None) -> Explanation:
    """What a student needs to see."""
    failure, cause = inquiry.detailed, cause or Cause("", "")
    if cause.name == NOT_ANSWERED and failure.error:
        headline = f"{failure.error.function}() is not written yet."
        return Explanation(headline, cause.name, cause.advice)

    data = failure.case.data
    is_small = len(data) <= SHOWN
    facts = [] if failure.problem in ("crowded", "wasteful") else _setting(failure)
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
    if (letter := failure.tester.shape.false_letter) and letter not in failure.message:
        facts.insert(0, ("In your code", letter))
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
    else:
        lines = pformat(case.data, width=60, sort_dicts=False).splitlines()
    facts = [("An input that fails", listed(lines, "(empty)", LONGEST_INPUT))]
    if isinstance(question, PregelQuestion) and question.values:
        facts.append(("Starting values", at_length(case.call(question.values, case.data))))
    shown = [f"{name}={at_length(failure.params[name])}" for name in _params_that_matter(failure)]
    facts += [("Params", ", ".join(shown))] if shown else []
    if unusual := _unusual_conditions(failure):
        facts.append(("On a cluster where", unusual))
    return facts


def _params_that_matter(failure: Outcome) -> list[str]:
    """Those that the student's functions ask for, or on which the right answer depends."""
    question, names = failure.question, set(failure.tester.shape.asks_for)
    done = question.done if isinstance(question, MapReduceQuestion) else None
    for function, arguments in ((question.oracle, 1), (question.valid, 2), (done, 2)):
        names |= named_params(function, arguments) if function else set()
    return [name for name in failure.params if name in names]


def _unusual_conditions(failure: Outcome) -> str:
    now, usual = failure.trial.conditions, Conditions()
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
        with at_no_cost(inquiry.slips):
            because = failure.asked.call(failure.question.why, failure.given, key)
            facts.append(("Because", str(because)))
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


# What the student's functions were given and gave, on the way to a failure.


def job_workings(failure: Outcome) -> list[Fact]:
    meter, shapes, facts = failure.meter, failure.tester.shape.jobs, []
    question = failure.question
    if failure.round > 1 and isinstance(question, MapReduceQuestion) and not question.output_as:
        records = [at_length(record) for record in as_pairs(failure.given)]
        facts.append((f"Iteration {failure.round - 1} gave, rightly", listed(records)))
    jobs = list(zip(meter.mapped, meter.reduced, strict=True))
    for number, (mapped, reduced) in enumerate(jobs, 1):
        whose = "Your" if len(shapes) == 1 else f"Job {number}'s"
        pairs = [at_length(pair) for call in mapped for pair in call.emitted]
        if mapped:
            facts.append((f"{whose} mapper emitted", listed(pairs)))
        own = [call for call in reduced if call.key in failure.keys[:1]]
        is_combined = shapes[number - 1].combines and failure.trial.conditions.combine
        after = ", after the combiner" if is_combined else ""
        if own and number == len(jobs):
            label = f"{whose} reducer's values for {brief(own[0].key)}{after}"
            facts.append((label, _group(own[0])))
        elif reduced:  # the job has keys of its own, or sent nothing to this one
            groups = [f"{at_length(call.key)}: {_group(call)}" for call in reduced if call.given]
            facts.append((f"{whose} reducer's groups{after}", listed(groups, "none")))
    return facts


def _group(call: Call) -> str:
    """The values that a reducer was given. The trace has each after the number of its map task."""
    is_a_group = isinstance(call.given, list) and all(
        isinstance(v, tuple) and v for v in call.given
    )
    return at_length([each[-1] for each in call.given] if is_a_group else call.given)


def rounds_so_far(failure: Outcome) -> list[Fact]:
    """The counters of the latest rounds, wherever a stop rule or a driver reads them."""
    question = failure.question
    driven = isinstance(question, MapReduceQuestion) and question.driver is not None
    counted = any(each.counters for each in failure.rounds)
    if failure.problem not in ("early", "late") and not (driven and counted):
        return []
    lines = [_round(number, each) for number, each in enumerate(failure.rounds, 1)]
    return [("Iterations", listed(lines[-5:]))]


def _round(number: int, done: Round) -> str:
    line = f"{number}: {done.changed} record(s) changed; your counters {at_length(done.counters)}"
    return f"{line}; your rule returned {done.decision.stop}" if done.decision else line


def vertex_workings(failure: Outcome) -> list[Fact]:
    turns = failure.meter.turns
    if not turns:
        return []
    if failure.problem == "wrong" and failure.keys:
        vertices = [failure.keys[0]]
    else:
        vertices = [turns[-1].visit.id]
    if len(failure.case.data) <= 3:
        vertices += [name for name in failure.case.data if name not in vertices]
    facts = []
    for name in vertices:
        lines = [_turn(turn) for turn in turns if turn.visit.id == name]
        shown = lines if len(lines) <= 6 else [*lines[:4], "…", lines[-1]]
        facts.append((f"What {brief(name)} did", listed(shown, "it was never called")))
    return facts


def _turn(turn: Turn) -> str:
    visit = turn.visit
    parts = {
        "got": at_length(visit.inbox),
        "totals": at_length(turn.totals) if turn.totals else "",
        "value": at_length(visit.after.value),
        "edges now": at_length(visit.after.edges)
        if repr(visit.after.edges) != repr(turn.edges)
        else "",
        "sent": _addressed(visit.outbox),
        "contributed": _addressed(visit.contributed),
        "asked for": ", ".join(map(_request, visit.requests[:6])),
        "returned": "" if visit.returned is None else at_length(visit.returned),
    }
    done = [f"{label} {text}" for label, text in parts.items() if text]
    ending = "halted" if visit.after.halted else "still active"
    return f"superstep {turn.superstep}: {'; '.join([*done, ending])}"


def _addressed(pairs: list[Pair]) -> str:
    shown = [f"{at_length(value)} to {brief(name)}" for name, value in pairs[:6]]
    return ", ".join(shown + ["…"] * (len(pairs) > 6))


def _request(request: Request) -> str:
    names = [request.vertex] if request.target is None else [request.vertex, request.target]
    return f"{request.change.name.lower()}({', '.join(map(brief, names))})"
