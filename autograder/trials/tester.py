"""Running one trial of a student's answer."""

from dataclasses import replace

from autograder.questions import MapReduceQuestion, PregelQuestion, Question
from autograder.sandbox.answer import Describe
from autograder.sandbox.protocol import GARBLED, Halt
from autograder.trials.cluster import Cluster, Stopped
from autograder.trials.jobs import Rounds
from autograder.trials.outcome import Outcome, Trial
from autograder.trials.programs import run_program

LONGER_IF_LARGE = 5  # times the usual limit
_EARLIER_SIZE = 9


class Tester:
    """Tries one answer to one question. Making it raises `Stopped` if the answer will not load."""

    def __init__(self, question: Question, bundle: bytes, cluster: Cluster) -> None:
        cluster.use(bundle)
        self.question, self.cluster = question, cluster
        self.longest_run, self.was_endless = 0, False  # of a vertex program
        self.shape = cluster.ask(Describe(question.roles))
        jobs = len(self.shape.jobs)
        if jobs > len(question.roles) or bool(jobs) == isinstance(question, PregelQuestion):
            raise Stopped(GARBLED)

    def attempt(self, trial: Trial) -> Outcome:
        outcome = self._attempt(trial)
        if outcome.error and outcome.error.kind == Halt.IDLE:
            return self._attempt(trial)  # only the wall clock ran out: maybe the machine's fault
        return outcome

    def _attempt(self, trial: Trial) -> Outcome:
        question, cluster = self.question, self.cluster
        outcome = Outcome(self, trial, params=trial.case.params)
        usual_seconds, cluster.printed = cluster.seconds, ""
        if trial.budget or trial.is_larger:
            cluster.seconds *= LONGER_IF_LARGE
        if trial.conditions.second_run and trial.conditions.memory == "shared":
            other = question.case(
                trial.kind or next(iter(question.inputs)), _EARLIER_SIZE, "earlier"
            )
            self._attempt(Trial(other, replace(trial.conditions, second_run=False)))
        elif trial.conditions.memory == "shared":
            cluster.reload()
        try:
            if isinstance(question, MapReduceQuestion):
                Rounds(question, outcome).run()
            elif isinstance(question, PregelQuestion):
                run_program(question, outcome)
        except Stopped as stop:
            outcome.fail("error", stop.failure.text)
            outcome.error = stop.failure
        finally:
            cluster.seconds = usual_seconds
        outcome.printed = cluster.printed
        return outcome
