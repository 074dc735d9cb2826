"""What the student's functions were given and gave, on the way to a failure."""

from autograder.causes.inquiry import Fact
from autograder.questions import MapReduceQuestion, as_pairs
from autograder.trials.meter import Turn
from autograder.trials.outcome import Outcome, Round
from autograder.wording import at_length, listed
from minimr.support.errors import brief
from minimr.support.trace import Call
from minimr.support.vocabulary import Pair, Request


def job_workings(failure: Outcome) -> list[Fact]:
    meter, facts = failure.meter, []
    question = failure.question
    if failure.round > 1 and isinstance(question, MapReduceQuestion) and not question.output_as:
        records = [at_length(record) for record in as_pairs(failure.given)]
        facts.append((f"Iteration {failure.round - 1} gave, rightly", listed(records)))
    jobs = list(zip(meter.mapped, meter.reduced, strict=True))
    for number, (mapped, reduced) in enumerate(jobs, 1):
        whose = "Your" if len(failure.tester.shape.jobs) == 1 else f"Job {number}'s"
        pairs = [at_length(pair) for call in mapped for pair in call.emitted]
        if mapped:
            facts.append((f"{whose} mapper emitted", listed(pairs)))
        own = [call for call in reduced if call.key in failure.keys[:1]]
        if own and number == len(jobs):
            facts.append((f"{whose} reducer's values for {brief(own[0].key)}", _group(own[0])))
        elif reduced:  # the job has keys of its own, or sent nothing to this one
            groups = [f"{at_length(call.key)}: {_group(call)}" for call in reduced if call.given]
            facts.append((f"{whose} reducer's groups", listed(groups, "none")))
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
    return f"{line}; your rule returned {done.verdict.stop}" if done.verdict else line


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
