"""Finding out why an answer fails, by experiments on it, and saying so."""

from autograder.causes.conditions import combiner_to_blame

__all__ = ["combiner_to_blame"]
