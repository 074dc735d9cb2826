"""The experiment that tries small changes to the student's own code.

It names a line and the kind of slip in it, and never the change itself.
"""

from dataclasses import replace

from autograder.causes.inquiry import Cause, Inquiry
from autograder.sandbox.answer import Line, ListEdits
from autograder.trials.cluster import Stopped
from autograder.trials.outcome import Outcome, Trial
from autograder.trials.properties import ALONE, FULL_SIZE, Properties

MOST_EXCHANGES = 800  # with the sandboxes. A count, unlike a clock, gives the same every time
SECONDS = 0.2  # for an edit may make a loop endless
MOST_STALLS = 2


def line_at_fault(inquiry: Inquiry) -> Cause | None:
    """The one line at which a small change passes every trial.

    If changes at two lines do, one of them only makes up for the other, and neither is named.
    """
    cluster = inquiry.tester.cluster
    usual_seconds, cluster.seconds = cluster.seconds, min(cluster.seconds, SECONDS)
    try:
        line = _search(inquiry) if len(inquiry.smallest.case.data) <= FULL_SIZE else None
    except Stopped:
        return None
    finally:
        cluster.seconds = usual_seconds
    if line is None:
        return None
    where = f"line {line.number}, in `{line.function}`"
    advice = f"Look hard at {where}, for {line.slip}. One small change there passes every trial."
    return Cause(line.slip, advice, [(f"Line {line.number}", line.text)])


def _search(inquiry: Inquiry) -> Line | None:
    tester, question = inquiry.tester, inquiry.question
    last_exchange, stalls = tester.cluster.exchanges + MOST_EXCHANGES, 0
    trials = [each.trial for each in inquiry.failures]  # a quick sieve, before all the trials
    trials += [Trial(question.case(kind, FULL_SIZE), ALONE) for kind in question.inputs]
    found: Line | None = None
    for number, line in enumerate(tester.cluster.ask(ListEdits())):
        if tester.cluster.exchanges > last_exchange or stalls == MOST_STALLS:
            # A later job can undo many a slip of an earlier one, so a chain needs a full search.
            return None if len(tester.shape.jobs) > 1 else found
        if found and (found.function, found.number) == (line.function, line.number):
            continue
        if failure := _first_failure(inquiry, trials, number):
            stalls += failure.stalled
            trials.insert(0, trials.pop(trials.index(failure.trial)))  # it may catch the next too
        elif not Properties(tester, None, number).failures:
            if found:
                return None
            found = line
    return found


def _first_failure(inquiry: Inquiry, trials: list[Trial], edit: int) -> Outcome | None:
    for trial in trials:
        conditions = replace(trial.conditions, edit=edit, machines=1)
        edited = replace(trial, conditions=conditions, in_one_go=True)
        outcome = inquiry.tester.attempt(edited)
        if outcome.problem:
            return replace(outcome, trial=trial)
    return None
