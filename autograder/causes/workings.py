"""What the student's functions were given and gave, on the way to a failure."""

from autograder.causes.inquiry import Fact
from autograder.questions import MapReduceQuestion, as_pairs
from autograder.sandbox.vertex_tasks import Turn
from autograder.trials.outcome import Outcome, Round
from autograder.wording import at_length, listed
from minimr.support.errors import brief


def job_workings(failure: Outcome) -> list[Fact]:
    meter, facts = failure.meter, []
    question = failure.question
    if failure.round > 1 and isinstance(question, MapReduceQuestion) and not question.output_as:
        records = [at_length(record) for record in as_pairs(failure.given)]
        facts.append((f"Iteration {failure.round - 1} gave, rightly", listed(records)))
    jobs = list(zip(meter.mapped, meter.reduced, strict=True))
    for number, (mapped, reduced) in enumerate(jobs, 1):
        whose = "Your" if len(failure.tester.shape.jobs) == 1 else f"Job {number}'s"
        pairs = [f"({at_length(key)}, {text})" for call in mapped for key, text in call.emitted]
        if mapped:
            facts.append((f"{whose} mapper emitted", listed(pairs)))
        own = [call for call in reduced if call.key in failure.keys[:1]]
        if own and number == len(jobs):
            facts.append((f"{whose} reducer's values for {brief(own[0].key)}", own[0].given))
        elif reduced:  # the job has keys of its own, or sent nothing to this one
            groups = [f"{at_length(call.key)}: {call.given}" for call in reduced if call.given]
            facts.append((f"{whose} reducer's groups", listed(groups, "none")))
    return facts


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
        vertices = [turns[-1].vertex]
    if len(failure.case.data) <= 3:
        vertices += [name for name in failure.case.data if name not in vertices]
    facts = []
    for name in vertices:
        lines = [_turn(turn) for turn in turns if turn.vertex == name]
        shown = lines if len(lines) <= 6 else [*lines[:4], "…", lines[-1]]
        facts.append((f"What {brief(name)} did", listed(shown, "it was never called")))
    return facts


def _turn(turn: Turn) -> str:
    parts = {
        "got": turn.inbox,
        "totals": turn.totals,
        "value": turn.value,
        "edges now": turn.edges,
        "sent": ", ".join(turn.sent[:6]) + ", …" * (len(turn.sent) > 6),
        "contributed": ", ".join(turn.contributed[:6]),
        "asked for": ", ".join(turn.requests[:6]),
        "returned": turn.returned,
    }
    done = [f"{label} {text}" for label, text in parts.items() if text]
    ending = "halted" if turn.halted else "still active"
    return f"superstep {turn.superstep}: {'; '.join([*done, ending])}"
