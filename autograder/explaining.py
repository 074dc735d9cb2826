"""A failed trial, put into words."""

from pprint import pformat
from typing import Any

from autograder.cluster import Conditions
from autograder.compare import by_key
from autograder.questions import MapReduceQuestion, Mistake, PregelQuestion, as_pairs
from autograder.report import Explanation
from autograder.trials import STALLS, Outcome
from minimr.support.errors import brief

SHOWN = 12  # records, groups or values in one list


def explain(failure: Outcome, cause: Mistake | None) -> Explanation:
    """What a student needs to see about the smallest failure."""
    if failure.error not in STALLS and not failure.trial.budget:
        detailed = failure.again(explain=True)
        failure = detailed if detailed.problem == failure.problem else failure
    question, case = failure.question, failure.case
    name, advice = (cause.name, cause.advice) if cause else ("", "")
    if name == "not answered":
        where = failure.message.partition(", line")[0].removeprefix("In ")
        return Explanation(f"{where} is not written yet.", name, advice)

    facts = []
    small = len(case.data) <= SHOWN
    if small:
        facts.append(("Smallest input that fails", _input(failure)))
        if failure.params:
            facts.append(("Params", ", ".join(f"{k}={v!r}" for k, v in failure.params.items())))
    if unusual := _conditions(failure):
        facts.append(("On a cluster where", unusual))
    if failure.problem == "error":
        facts.append(("Error", failure.message))
    if failure.problem in ("early", "late"):
        facts.append((f"Counters after iteration {failure.round}", str(failure.counters)))
        facts.append(("Your rule returned", repr(failure.said)))
    if failure.keys and failure.problem != "endless":
        facts += _divergence(failure, failure.keys[0])
    elif failure.problem == "endless" and failure.meter.visits:
        facts.append(_history(failure, failure.meter.visits[-1][1]))
    if failure.printed:
        facts.append(("Your code printed", failure.printed.rstrip()))
    graph = case.data if small and isinstance(case.data, dict) and case.data else None
    marked = [key for key in failure.keys[:1] if graph and isinstance(key, str)]
    return Explanation(_headline(failure), name, advice, facts, graph, marked, question.rule)


def _headline(failure: Outcome) -> str:
    question = failure.question
    iterated = isinstance(question, MapReduceQuestion) and question.iterated
    when = f" in iteration {failure.round}" if iterated else ""
    if failure.problem == "error":
        return f"Your code {'did not finish' if failure.error in STALLS else 'failed'}{when}."
    if failure.problem != "wrong":
        return failure.message
    key = failure.keys[0]
    subject = f"{'vertex' if isinstance(question, PregelQuestion) else 'key'} {brief(key)}"
    if key in failure.missing:
        return f"Nothing comes out for {subject}{when}."
    if key not in by_key(failure.expected):
        return f"The output has a {subject}{when}, which should not be there."
    return f"The result for {subject} {'first goes wrong' if iterated else 'is wrong'}{when}."


def _input(failure: Outcome) -> str:
    question = failure.question
    if not isinstance(question, MapReduceQuestion):
        return pformat(failure.case.data, width=60, sort_dicts=False)
    pairs = as_pairs(question.start(failure.case))
    return "\n".join(f"{k}\t{v}" if question.lines else repr((k, v)) for k, v in pairs) or "(empty)"


def _conditions(failure: Outcome) -> str:
    now, usual = failure.trial.conditions, Conditions()
    if failure.problem in ("crowded", "wasteful"):
        return ""
    pregel = isinstance(failure.question, PregelQuestion)
    notes = {
        "tasks": f"the {'workers' if pregel else 'map tasks'} number {now.tasks}",
        "reducers": "" if pregel else f"the reducers number {now.reducers}",
        "order": f"{'messages' if pregel else 'values'} arrive in {now.order} order",
        "combine": failure.question.combines and f"the combiner runs {now.combine} times",
        "memory": "every call runs on a machine of its own",
        "until": "",
        "retry": "a task crashes and is run again",
    }
    return "; ".join(str(n) for k, n in notes.items() if n and vars(now)[k] != vars(usual)[k])


def _divergence(failure: Outcome, key: Any) -> list[tuple[str, str]]:
    question, facts = failure.question, []
    want, have = (by_key(pairs).get(key, []) for pairs in (failure.expected, failure.got))
    if failure.problem == "early":
        return [
            (f"{brief(key)} at the stop", _listed(have)),
            ("One iteration later", _listed(want)),
        ]
    if isinstance(question, PregelQuestion):
        facts.append(_history(failure, key))
    else:
        if failure.round > 1:
            records = "\n".join(map(brief, as_pairs(failure.given)[:SHOWN]))
            facts.append((f"Iteration {failure.round - 1} gave, rightly", records))
        groups = failure.meter.groups
        if own := [text for name, text in groups if name == key]:
            facts.append((f"Your reducer's values for {brief(key)}", own[0]))
        else:  # the job has intermediate keys of its own, or sent nothing to this one
            lines = [f"{brief(name)}: {text}" for name, text in groups[:SHOWN]]
            facts.append(("Your reducer's groups", "\n".join(lines) or "none"))
    facts.append(("Expected", _listed(want)))
    if question.why and want:
        facts.append(("Because", failure.case.call(question.why, failure.given, key)))
    return [*facts, ("Yours", _listed(have))]


def _listed(values: list[Any]) -> str:
    return "\n".join(brief(value) for value in values[:SHOWN]) or "nothing"


def _history(failure: Outcome, vertex: Any) -> tuple[str, str]:
    lines = [
        f"superstep {step}: got {inbox}, value {value}, sent {sent}, "
        + ("halted" if halted else "still active")
        for step, name, inbox, value, sent, halted in failure.meter.visits
        if name == vertex
    ]
    shown = lines[:6] + ["…"] * (len(lines) > 6)
    return f"What {brief(vertex)} did", "\n".join(shown) or "it was never called"
