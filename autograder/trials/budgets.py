"""Judging the traffic of a trial on a large input.

A "crowded" answer gathers the data in one place, and earns nothing. A "wasteful" one is parallel,
but is over a limit that the question sets. A vertex program that looks crowded is tried on a larger
graph still, and is cleared if the crowding has not kept pace.
"""

from collections.abc import Sized

from autograder.questions import MapReduceQuestion, PregelQuestion, Question, Thrift
from autograder.trials.gathering import job_gathers
from autograder.trials.meter import Meter
from autograder.trials.outcome import Outcome

LARGE_JOB = 60  # the sizes that a question's generator is asked for
LARGE_GRAPH, LARGER_GRAPH = 100, 300
SMALL_MESSAGE_BYTES = 120
MESSAGE_GROWTH = 2.25  # on a graph that is three times as large
THRIFTY_BYTES = 200  # for one combined value, so that joining values into a list does not count

# For each vertex of the graph, or of one with LARGE_GRAPH vertices if it has fewer:
MESSAGE_BYTES = 6
AGGREGATE_BYTES = 10
STATE_GROWTH = 0.08
RUNAWAY_MESSAGES = 1_000  # in one superstep


def large_size(question: Question) -> int:
    return LARGE_GRAPH if isinstance(question, PregelQuestion) else LARGE_JOB


def judge_budget(outcome: Outcome) -> None:
    """Fail a finished trial if it gathered the data, or was over one of the question's limits."""
    question = outcome.question
    if question.thrift and outcome.trial.budget == "thrift":
        excess = _over_thrift(question.thrift, outcome.meter)
    elif isinstance(question, MapReduceQuestion):
        if gathered := job_gathers(outcome):
            outcome.fail("crowded", gathered)
        excess = _over_limits(question, outcome)
    else:
        _judge_program(outcome)
        excess = _over_messages(question, outcome)
    if excess and not outcome.problem:
        outcome.fail("wasteful", excess)


def _judge_program(outcome: Outcome) -> None:
    """A run has already been stopped if it looked crowded. Confirm that, or clear it."""
    largest = outcome.meter.largest_value
    if outcome.problem == "crowded":
        larger = outcome.on_an_input_of(LARGER_GRAPH)
        is_cleared = larger is not None and not larger.problem
        if outcome.combiner_is_off:  # it gives wrong answers, but may well cut the traffic
            is_cleared = is_cleared or outcome.again(combine=1).problem != "crowded"
        if is_cleared:
            outcome.fail("")
    elif largest > SMALL_MESSAGE_BYTES:
        larger = outcome.on_an_input_of(LARGER_GRAPH)
        if larger and larger.meter.largest_value > MESSAGE_GROWTH * largest:
            outcome.fail(
                "crowded", f"One message held {largest:,} bytes, and grows with the graph."
            )


def program_excess(meter: Meter, graph: Sized) -> tuple[str, str] | None:
    """The problem and what was measured, if a vertex program is over its budget so far."""
    vertices = max(len(graph), LARGE_GRAPH)
    on = f"On a sparse graph of {len(graph)} vertices,"
    most, usual = max(meter.received.values(), default=0), meter.moved / max(len(graph), 1)
    if meter.largest_group > vertices / 2 or most > max(0.6 * vertices, 10 * usual):
        return "crowded", f"{on} one of them was sent {most} messages."
    if meter.largest_value > MESSAGE_BYTES * vertices:
        return "crowded", f"{on} one message held {meter.largest_value:,} bytes."
    if meter.largest_total > AGGREGATE_BYTES * vertices:
        return "crowded", f"{on} a worker put {meter.largest_total:,} bytes into aggregators."
    if meter.state[-1] > STATE_GROWTH * vertices * meter.state[0]:
        times = meter.state[-1] // meter.state[0]
        return "crowded", f"{on} the vertices came to hold {times} times the graph's size."
    if meter.busiest_round > RUNAWAY_MESSAGES * vertices:
        return "wasteful", f"{on} one superstep sent {meter.busiest_round:,} messages."
    return None


def _over_limits(question: MapReduceQuestion, outcome: Outcome) -> str:
    case, meter, limits = outcome.case, outcome.meter, question.limits
    for name, measured, what in (
        ("keys", meter.most_keys, "a shuffle held {:,} different keys"),
        ("values", meter.busiest_round, "a shuffle held {:,} values"),
        ("values_for_a_key", meter.largest_group, "a shuffle held {:,} values for one key"),
        ("bytes_of_a_value", meter.largest_value, "a shuffle held a value of {:,} bytes"),
        ("bytes_kept", meter.most_kept, "a reducer kept {:,} bytes from one call to the next"),
    ):
        limit = getattr(limits, name)
        most = case.call(limit, case.data) if callable(limit) else limit
        if most is not None and measured > most:
            outcome.over = name
            on = f"On an input of {len(case.data)} records,"
            return f"{on} {what.format(measured)}. This question allows {most:,}."
    return ""


def _over_messages(question: Question, outcome: Outcome) -> str:
    if not (isinstance(question, PregelQuestion) and question.messages):
        return ""
    graph, sent = outcome.case.data, outcome.meter.moved
    most = outcome.case.call(question.messages, graph)
    if sent <= most:
        return ""
    return f"On {len(graph)} vertices it sent {sent:,} messages. The budget is {most:,}."


def _over_thrift(thrift: Thrift, meter: Meter) -> str:
    if meter.largest_group > thrift.limit:
        return (
            f"After combining, one key or vertex was still sent {meter.largest_group} values. "
            f"The budget is {thrift.limit}."
        )
    if meter.largest_value > THRIFTY_BYTES:
        return (
            f"One combined value took {meter.largest_value:,} bytes. "
            "Packing values into a list saves no traffic."
        )
    return ""
