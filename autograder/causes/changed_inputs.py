"""Experiments that change the input: for the oracle, or for the student's functions."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from math import ceil, isfinite
from string import ascii_lowercase, punctuation
from typing import Any

from autograder.causes.inquiry import Cause, Inquiry, without
from autograder.questions import (
    AuthorError,
    Case,
    MapReduceQuestion,
    PregelQuestion,
    answer_of,
    as_pairs,
)
from autograder.report import at_length
from autograder.trials.outcome import Outcome
from autograder.trials.outputs import differing
from autograder.trials.properties import LARGER

# Ways to change an input. Each takes a case, and gives one with some feature taken out.

Reshape = Callable[[Case], Case]
Graph = dict[Any, Any]


def of_graphs(change: Callable[[Graph], Graph]) -> Reshape:
    return lambda case: case.but(change(case.data)) if isinstance(case.data, dict) else case


def of_records(change: Callable[[list[Any]], list[Any]]) -> Reshape:
    return lambda case: case if isinstance(case.data, dict) else case.but(change(case.data))


def of_texts(change: Callable[[str], str]) -> Reshape:
    return of_records(
        lambda records: [(key, change(v) if isinstance(v, str) else v) for key, v in records]
    )


def of_numbers(change: Callable[[float], float]) -> Reshape:
    """A change to the numbers in the records' values, or to a graph's weights."""

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: changed(item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(changed, value))
        return change(value) if type(value) in (int, float) and isfinite(value) else value

    in_records = of_records(lambda records: [(key, changed(value)) for key, value in records])
    return lambda case: of_graphs(changed)(in_records(case))


def one_length(case: Case) -> Case:
    """All whole numbers made equally long, if any two of them are in another order as text."""
    values = case.data.values() if isinstance(case.data, dict) else [v for _, v in case.data]
    whole = [int(digits) for digits in re.findall(r"(?<![\w.'])\d+(?![\w.'])", repr(list(values)))]
    if sorted(whole) == sorted(whole, key=str):
        return case
    return of_numbers(lambda number: number + 10**12 if isinstance(number, int) else number)(case)


def plain_names(case: Case) -> Case:
    """A graph whose names are two small letters, which sort as the old names did."""
    if not isinstance(case.data, dict):
        return case
    old = sorted({*case.data, *(target for _, target, _ in _edges(case.data))})
    if all(str(name).isalpha() and str(name).islower() for name in old):
        return case
    new = dict(zip(old, map("".join, product(ascii_lowercase, repeat=2)), strict=False))

    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {renamed(key): renamed(item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(renamed, value))
        return new.get(value, value) if isinstance(value, str) else value

    return Case(renamed(case.data), **{name: renamed(value) for name, value in case.params.items()})


def _edges(graph: Graph) -> list[tuple[Any, Any, Any]]:
    return [
        (source, target, targets[target] if isinstance(targets, dict) else 1)
        for source, targets in graph.items()
        for target in targets
    ]


def _with_edges(graph: Graph, edges: list[tuple[Any, Any, Any]]) -> Graph:
    weights: Graph = {vertex: {} for vertex in graph}
    for source, target, weight in edges:
        weights.setdefault(source, {}).setdefault(target, weight)
    weighted = any(isinstance(targets, dict) for targets in graph.values())
    return weights if weighted else {vertex: list(own) for vertex, own in weights.items()}


def reversed_edges(graph: Graph) -> Graph:
    return _with_edges(graph, [(v, u, weight) for u, v, weight in _edges(graph)])


def both_ways(graph: Graph) -> Graph:
    return _with_edges(graph, _edges(graph) + _edges(reversed_edges(graph)))


def unit_weights(graph: Graph) -> Graph:
    return _with_edges(graph, [(u, v, 1) for u, v, _ in _edges(graph)])


def no_self_links(graph: Graph) -> Graph:
    return {vertex: without(targets, [vertex]) for vertex, targets in graph.items()}


def no_dead_ends(graph: Graph) -> Graph:
    """Each gets an edge, if possible to a vertex that already has one in, so nothing else goes."""
    edges = _edges(graph)
    choices = [*(v for _, v, _ in edges), *graph]
    new = [(u, _other(u, choices), 1) for u in graph if not graph[u]]
    return _with_edges(graph, edges + new)


def no_strays(graph: Graph) -> Graph:
    return reversed_edges(no_dead_ends(reversed_edges(graph)))


def _other(vertex: Any, choices: list[Any]) -> Any:
    return next((other for other in choices if other != vertex), vertex)


def no_ties(graph: Graph) -> Graph:
    edges = _edges(graph)
    return _with_edges(graph, [(u, v, w + 2.0 ** -(n + 1)) for n, (u, v, w) in enumerate(edges)])


def no_repeated_words(text: str) -> str:
    """The text with only the first of each word, whatever its capitals."""
    words: dict[str, str] = {}
    for word in text.split():
        words.setdefault(word.lower(), word)
    return text if len(words) == len(text.split()) else " ".join(words.values())


def no_repeated_letters(text: str) -> str:
    return re.sub(r"\S+", lambda word: "".join(dict.fromkeys(word[0])), text)


def no_punctuation(text: str) -> str:
    return re.sub(r"[^\w\s]", "", text)


def no_outer_punctuation(text: str) -> str:
    return " ".join(word.strip(punctuation) for word in text.split())


def no_repeated_records(records: list[Any]) -> list[Any]:
    firsts: dict[str, Any] = {}
    for key, value in records:
        firsts.setdefault(repr(value), (key, value))
    return list(firsts.values())


def single_spaces(records: list[Any]) -> list[Any]:
    tidy = [(key, " ".join(v.split()) if isinstance(v, str) else v) for key, v in records]
    return [(key, value) for key, value in tidy if value != ""]


def pairs_in_order(records: list[Any]) -> list[Any]:
    def is_a_pair(value: Any) -> bool:
        return isinstance(value, tuple) and [type(part) for part in value] == [str, str]

    return [(key, tuple(sorted(value)) if is_a_pair(value) else value) for key, value in records]


# Experiments that change the input: for the oracle, or for the student's functions.

_CONTROLS = 16

# "Your output is the right one for the input with ..."
_MISREADINGS: dict[str, Reshape] = {
    "its edges turned round": of_graphs(reversed_edges),
    "every edge going both ways": of_graphs(both_ways),
    "every weight set to 1": of_graphs(unit_weights),
    "its self-links left out": of_graphs(no_self_links),
    "its capitals made small": of_texts(str.lower),
    "its punctuation left out": of_texts(no_punctuation),
    "repeated words left out": of_texts(no_repeated_words),
    "repeated records left out": of_records(no_repeated_records),
    "its fractions cut off": of_numbers(int),
    "its fractions rounded": of_numbers(round),
    "the punctuation round its words left out": of_texts(no_outer_punctuation),
}

# "Your answer is right until ..."
_STUMBLING_BLOCKS: dict[str, Reshape] = {
    "a vertex links to itself": of_graphs(no_self_links),
    "a vertex has no edges out": of_graphs(no_dead_ends),
    "a vertex has no edges in": of_graphs(no_strays),
    "two weights or totals tie": of_graphs(no_ties),
    "the text has capitals": of_texts(str.lower),
    "the text has punctuation": of_texts(no_punctuation),
    "a text has a tab or a line break": of_texts(lambda text: re.sub(r"[\t\n]", " ", text)),
    "a text is empty or has extra spaces": of_records(single_spaces),
    "a text has the same word twice": of_texts(no_repeated_words),
    "two records have the same value": of_records(no_repeated_records),
    "a word has the same letter twice": of_texts(no_repeated_letters),
    "a number is 0": of_numbers(lambda number: number or 1),
    "a number is below 0": of_numbers(abs),
    "a number has a fraction": of_numbers(ceil),
    "a number is very large": of_numbers(lambda number: min(number, 10**5)),
    "numbers sort differently as text, where 10 comes before 9": one_length,
    "a pair has the larger name first": of_records(pairs_in_order),
    "a word is very short": of_texts(lambda text: re.sub(r"(?<!\S)\S\S?(?!\S)", r"\g<0>xx", text)),
    "a name is unusual: like a number, with capitals, or part of another": plain_names,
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


def _other_params(case: Case) -> Iterator[tuple[str, Reshape]]:
    def shifted(name: str, step: int) -> Reshape:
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
        if reshape is plain_names and vars(inquiry.question).get("lines"):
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


def _never_fails_without(inquiry: Inquiry, reshape: Reshape) -> bool:
    """A rare bug may vanish by chance when an input changes, so try many more."""
    failure = inquiry.smallest
    kind = failure.trial.kind or next(iter(inquiry.question.inputs))
    with suppress(AuthorError):
        cases = (inquiry.question.case(kind, 9, f"control {n}") for n in range(_CONTROLS))
        return all(failure.quickly(reshape(case)).problem in ("", "unfit") for case in cases)
    return False


def _is_list(failure: Outcome) -> bool:
    return not isinstance(failure.case.data, dict)


def _passes_without(failure: Outcome, reshape: Reshape) -> bool:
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
