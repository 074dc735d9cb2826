"""The experiments, in the order in which they are tried."""

from autograder.causes import conditions, following, other_inputs, plain, shapes, stopping
from autograder.causes.inquiry import Cause, Experiment, Inquiry
from autograder.causes.mistakes import foreseen
from autograder.sandbox.answer import Line

_EVIDENT: list[Experiment] = [plain.plain_error, plain.over_budget]

# These name a misunderstanding.
_TELLING: list[Experiment] = [
    conditions.other_memory,
    stopping.broken_rule,
    following.ignored_by_the_engine,
    foreseen,
    plain.never_halting,
    conditions.combining,
    shapes.wrong_form,
    shapes.empty_key,
    conditions.order_of_arrival,
    conditions.left_state,
    stopping.miscounting,
    other_inputs.misreading,
    following.silent_vertices,
    following.asleep,
    other_inputs.stumbling_block,
]

# These only say how the output is wrong, so one bug may well look different on two inputs.
_DESCRIBING: list[Experiment] = [
    shapes.wrong_pairs,
    following.lost_key,
    following.value_not_kept,
    shapes.wrong_items,
    shapes.wrong_numbers,
    shapes.one_field,
    plain.unforeseen_value,
    stopping.wrong_measure,
]


def telling_cause(inquiry: Inquiry) -> Cause | None:
    return _first(inquiry, _EVIDENT + _TELLING if inquiry.can_experiment else _EVIDENT)


def likely_cause(inquiry: Inquiry, telling: Cause | None, line: Line | None) -> Cause | None:
    """The best that can be said, given what the other two experiments found."""
    cause = telling or _first(inquiry, _DESCRIBING)
    if line is None:
        return cause
    advice = (
        f"Look hard at line {line.number}, in `{line.function}`: one small change there makes your "
        "answer right on every kind of input."
    )
    evidence = [(f"Line {line.number}", line.text)]
    if cause is None:
        return Cause("a slip in one line", advice, evidence)
    return Cause(cause.name, f"{cause.advice} {advice}", cause.evidence + evidence)


def _first(inquiry: Inquiry, experiments: list[Experiment]) -> Cause | None:
    return next(filter(None, (experiment(inquiry) for experiment in experiments)), None)
