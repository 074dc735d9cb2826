"""Trying a student's answer on inputs and clusters of many kinds."""

from autograder.trials.outcome import Outcome

__all__ = ["Outcome"]
