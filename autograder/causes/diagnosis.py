"""The experiments, in the order in which they are tried."""

from autograder.causes import conditions, following, other_inputs, plain, shapes, stopping
from autograder.causes.edits import line_at_fault
from autograder.causes.inquiry import Cause, Experiment, Inquiry
from autograder.causes.mistakes import foreseen, priced

_EVIDENT: list[Experiment] = [priced, plain.plain_error, plain.over_budget]

# These name a misunderstanding.
_TELLING: list[Experiment] = [
    conditions.other_memory,
    stopping.broken_rule,
    following.ignored_by_the_engine,
    following.printed_pairs,
    shapes.unreadable,
    shapes.wrong_form,
    foreseen,
    plain.never_halting,
    conditions.combining,
    shapes.empty_key,
    conditions.left_state,
    following.last_group,
    conditions.sharing_out,
    other_inputs.misreading,
    shapes.changed_in_passing,
    other_inputs.stumbling_block,
    conditions.order_assumed,
    other_inputs.fixed_param,
    stopping.miscounting,
    following.silent_vertices,
    following.asleep,
    conditions.one_message_counts,
    following.gives_up,
]

# These only say how the output is wrong. A line at fault may say more.
_DESCRIBING: list[Experiment] = [
    shapes.wrong_pairs,
    conditions.order_matters,
    following.lost_key,
    shapes.too_many_or_few,
    following.value_not_kept,
    shapes.wrong_items,
    shapes.wrong_numbers,
    plain.unforeseen_value,
    stopping.wrong_measure,
    following.only_the_named,
    other_inputs.too_large,
]
_LAST_RESORTS: list[Experiment] = [shapes.one_sided, shapes.one_field]


def likely_cause(inquiry: Inquiry) -> Cause | None:
    telling = _first(inquiry, _EVIDENT + _TELLING if inquiry.can_experiment else _EVIDENT)
    if telling or not inquiry.can_experiment:
        return telling
    cause, line = _first(inquiry, _DESCRIBING), line_at_fault(inquiry)
    if cause and line:
        return Cause(cause.name, f"{cause.advice} {line.advice}", cause.evidence + line.evidence)
    return cause or line or _first(inquiry, _LAST_RESORTS)


def _first(inquiry: Inquiry, experiments: list[Experiment]) -> Cause | None:
    return next(filter(None, (experiment(inquiry) for experiment in experiments)), None)
