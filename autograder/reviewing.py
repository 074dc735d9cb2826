"""Trying a question for its author: on an answer that does nothing, and on faulty model answers."""

from dataclasses import dataclass, field
from typing import Any

from autograder.causes.inquiry import Inquiry
from autograder.causes.mistakes import foreseen
from autograder.marking import mark
from autograder.questions import Question
from autograder.sandbox.answer import ListFaults
from autograder.sandbox.bundle import bundle
from autograder.trials.cluster import Cluster
from autograder.trials.properties import SECONDS_AFTER_A_STALL, Properties
from autograder.trials.tester import Tester
from minimr import Job

FAULTS_DIAGNOSED = 6  # so that the question's own mistakes get to run


@dataclass
class Review:
    title: str
    blank_score: float
    faults: int = 0
    uncaught: list[str] = field(default_factory=list)
    slips: set[str] = field(default_factory=set)  # errors in the question's mistakes


def review(question: Question, model: bytes, cluster: Cluster) -> Review:
    """`model` is the bundle of an answer that gets full marks."""
    blank = bundle([_BLANKS.get(role, _nothing) for role in question.roles])
    result = Review(question.title, mark(question, blank, cluster).score)
    tester = Tester(question, model, cluster)
    cluster.seconds = SECONDS_AFTER_A_STALL
    diagnosed = 0
    for edit, fault in enumerate(cluster.ask(ListFaults())):
        result.faults += 1
        failures = Properties(tester, None, edit).failures
        if not failures:
            result.uncaught.append(fault)
        elif failures[0].problem == "wrong" and diagnosed < FAULTS_DIAGNOSED:
            diagnosed += 1
            inquiry = Inquiry(failures[0])
            foreseen(inquiry)
            result.slips.update("\n".join(slip.splitlines()[:3]) for slip in inquiry.slips)
    return result


def _nothing(*given: Any) -> None:
    pass


def _only_halt(vertex: Any, messages: list[Any]) -> None:
    vertex.vote_to_halt()


_BLANKS: dict[str, Any] = {"job": Job(_nothing), "compute": _only_halt}
