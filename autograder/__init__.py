"""Questions, and a checker that explains what is wrong with an answer."""

from autograder.chains import show_chain
from autograder.checker import CheckFailed, assess, check
from autograder.questions import Case, Limits, MapReduceQuestion, Mistake, PregelQuestion, Thrift

__all__ = [
    "Case",
    "CheckFailed",
    "Limits",
    "MapReduceQuestion",
    "Mistake",
    "PregelQuestion",
    "Thrift",
    "assess",
    "check",
    "show_chain",
]
