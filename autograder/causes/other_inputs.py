"""Experiments that change the input: for the oracle, or for the student's functions."""

import re
from collections.abc import Iterator
from contextlib import suppress
from math import ceil

from autograder.causes import reshaping as r
from autograder.causes.inquiry import Cause, Inquiry
from autograder.questions import (
    AuthorError,
    Case,
    MapReduceQuestion,
    PregelQuestion,
    answer_of,
    as_pairs,
)
from autograder.trials.comparing import differing
from autograder.trials.outcome import Outcome
from autograder.trials.properties import LARGER
from autograder.wording import at_length

_CONTROLS = 16

# "Your output is the right one for the input with ..."
_MISREADINGS: dict[str, r.Reshape] = {
    "its edges turned round": r.of_graphs(r.reversed_edges),
    "every edge going both ways": r.of_graphs(r.both_ways),
    "every weight set to 1": r.of_graphs(r.unit_weights),
    "its self-links left out": r.of_graphs(r.no_self_links),
    "its capitals made small": r.of_texts(str.lower),
    "its punctuation left out": r.of_texts(r.no_punctuation),
    "repeated words left out": r.of_texts(r.no_repeated_words),
    "repeated records left out": r.of_records(r.no_repeated_records),
    "its fractions cut off": r.of_numbers(int),
    "its fractions rounded": r.of_numbers(round),
    "the punctuation round its words left out": r.of_texts(r.no_outer_punctuation),
}

# "Your answer is right until ..."
_STUMBLING_BLOCKS: dict[str, r.Reshape] = {
    "a vertex links to itself": r.of_graphs(r.no_self_links),
    "a vertex has no edges out": r.of_graphs(r.no_dead_ends),
    "a vertex has no edges in": r.of_graphs(r.no_strays),
    "two weights or totals tie": r.of_graphs(r.no_ties),
    "the text has capitals": r.of_texts(str.lower),
    "the text has punctuation": r.of_texts(r.no_punctuation),
    "a text has a tab or a line break": r.of_texts(lambda text: re.sub(r"[\t\n]", " ", text)),
    "a text is empty or has extra spaces": r.of_records(r.single_spaces),
    "a text has the same word twice": r.of_texts(r.no_repeated_words),
    "two records have the same value": r.of_records(r.no_repeated_records),
    "a word has the same letter twice": r.of_texts(r.no_repeated_letters),
    "a number is 0": r.of_numbers(lambda number: number or 1),
    "a number is below 0": r.of_numbers(abs),
    "a number has a fraction": r.of_numbers(ceil),
    "a number is very large": r.of_numbers(lambda number: min(number, 10**5)),
    "numbers sort differently as text, where 10 comes before 9": r.one_length,
    "a pair has the larger name first": r.of_records(r.pairs_in_order),
    "a word is very short": r.of_texts(
        lambda text: re.sub(r"(?<!\S)\S\S?(?!\S)", r"\g<0>xx", text)
    ),
    "a name is unusual: like a number, with capitals, or part of another": r.plain_names,
}


def misreading(inquiry: Inquiry) -> Cause | None:
    """Whether the output is what the oracle gives for a changed input."""
    if inquiry.problem != "wrong" or not inquiry.larger:
        return None
    question = inquiry.question
    if isinstance(question, MapReduceQuestion) and question.iterated:
        return None
    outcomes = inquiry.failures + inquiry.passing
    for change, reshape in [*_MISREADINGS.items(), *_other_params(inquiry.smallest.case)]:
        with suppress(AuthorError, TypeError):  # the changed input may be no input at all
            if all(_is_right_for(each, reshape(each.case)) for each in outcomes):
                tried = f"is the right one for that, on each of {len(outcomes)} inputs"
                return Cause(
                    f"right for the input with {change}",
                    f"Your output is the right one for the input with {change}.",
                    [("Your output", tried)],
                )
    return None


def _other_params(case: Case) -> Iterator[tuple[str, r.Reshape]]:
    def shifted(name: str, step: int) -> r.Reshape:
        return lambda each: each.but(**{name: each.params[name] + step})

    for name, value in case.params.items():
        if type(value) is int:
            yield f"`{name}` one greater", shifted(name, 1)
            yield f"`{name}` one less", shifted(name, -1)


def _is_right_for(failure: Outcome, case: Case) -> bool:
    question = failure.question
    if not question.oracle or (failure.problem and not failure.got):
        return False
    expected = as_pairs(answer_of(question.oracle, case, question.start(case)))
    return not differing(expected, failure.got, question.tidy)


def stumbling_block(inquiry: Inquiry) -> Cause | None:
    """Whether every failure goes when one feature is taken out of its input."""
    # A graph of one vertex cannot lose one feature without gaining another.
    failures = [each for each in inquiry.failures if len(each.case.data) > 1 or _is_list(each)]
    if len(failures) < 3:
        return None
    for feature, reshape in _STUMBLING_BLOCKS.items():
        if reshape is r.plain_names and vars(inquiry.question).get("lines"):
            continue  # the question makes the lines, and more in them may change with the names
        is_the_cause = all(_passes_without(each, reshape) for each in failures)
        if is_the_cause and _never_fails_without(inquiry, reshape):
            return Cause(
                f"right until {feature}",
                f"Your answer is right until {feature}. With only that taken out, each of "
                f"{len(failures)} inputs on which it fails comes out right.",
                [("It passes on", at_length(reshape(failures[0].case).data))],
            )
    return None


def fixed_param(inquiry: Inquiry) -> Cause | None:
    """Whether all the failures go for one value of a param, and for no other."""
    for name, given in inquiry.smallest.case.params.items():
        if type(given) not in (int, float):
            continue
        usual = {2, 3, 4, 5} if type(given) is int else {0.5, 0.85}
        seen = {each.case.params.get(name, 0) for each in inquiry.others} - {0, 1}
        fitting = [
            value
            for value in sorted(usual | seen)
            if all(each.passes(each.case.but(**{name: value})) for each in inquiry.failures)
        ]
        if len(fitting) == 1 and len(inquiry.failures) > 2:
            return Cause(
                f"right for one {name} only",
                f"Your answer is right when `{name}` is {fitting[0]}, and for no other value that "
                "was tried. Look for a fixed number in your code, which should follow the input.",
            )
    return None


def too_large(inquiry: Inquiry) -> Cause | None:
    """Whether only larger inputs fail, and what they need more of."""
    failure, passing = inquiry.smallest, inquiry.passing
    if inquiry.original.tested != LARGER or not passing or len(failure.case.data) < 4:
        return None
    if isinstance(inquiry.question, PregelQuestion) and failure.meter.largest_group < 3:
        needs = "a change has to travel a long way"
    elif failure.round > max(each.round for each in passing):
        needs = "it takes many iterations"
    else:
        needs = "an input is large, or many values meet"
    return Cause(
        f"right until {needs}",
        f"Your answer is right on small inputs, until {needs}. Look for a fixed number in your "
        "code, such as a slice or a last round, which the question does not have.",
    )


def _never_fails_without(inquiry: Inquiry, reshape: r.Reshape) -> bool:
    """A rare bug may vanish by chance when an input changes, so try many more."""
    failure = inquiry.smallest
    kind = failure.trial.kind or next(iter(inquiry.question.inputs))
    with suppress(AuthorError):
        cases = (inquiry.question.case(kind, 9, f"control {n}") for n in range(_CONTROLS))
        return all(failure.quickly(reshape(case)).problem in ("", "unfit") for case in cases)
    return False


def _is_list(failure: Outcome) -> bool:
    return not isinstance(failure.case.data, dict)


def _passes_without(failure: Outcome, reshape: r.Reshape) -> bool:
    try:
        case = reshape(failure.case)
    except TypeError:  # weights that are not numbers, say
        return False
    if case.data == failure.case.data:
        return False
    outcome = failure.quickly(case)
    # An input from which the whole answer has gone proves nothing.
    is_fair = len(failure.case.data) < 5 or len(outcome.expected) >= len(failure.expected) / 2
    return is_fair and not outcome.problem
