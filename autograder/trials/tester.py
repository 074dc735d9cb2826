"""Running trials of a student's answer: one alone, or many together."""

from dataclasses import replace

from autograder.questions import AuthorError, MapReduceQuestion, PregelQuestion, Question
from autograder.sandbox.answer import Describe
from autograder.sandbox.protocol import GARBLED, Halt
from autograder.trials import cases
from autograder.trials.cluster import Cluster, Stopped
from autograder.trials.jobs import run_task_by_task, run_together
from autograder.trials.outcome import Conditions, Outcome, Trial
from autograder.trials.programs import run_program

LONGER_IF_LARGE = 5  # times the usual limit
_EARLIER_SIZE = 9


class Tester:
    """Tries one answer to one question. Making it raises `Stopped` if the answer will not load."""

    def __init__(self, question: Question, bundle: bytes, cluster: Cluster) -> None:
        cluster.use(bundle)
        self.question, self.cluster = question, cluster
        self.longest_run, self.was_endless = 0, False  # of a vertex program
        self.is_slow = False  # whether trials that ran together have run out of time
        self.shape = cluster.ask(Describe(question.roles))
        jobs = len(self.shape.jobs)
        if jobs > len(question.roles) or bool(jobs) == isinstance(question, PregelQuestion):
            raise Stopped(GARBLED)

    def can_run_in_one_go(self, conditions: Conditions) -> bool:
        if isinstance(self.question, PregelQuestion):  # only the grader can add up aggregators
            return conditions.are_plain and not self.question.aggregators
        return True

    def attempt(self, trial: Trial) -> Outcome:
        outcome = self._run(trial)
        if outcome.error and outcome.error.kind == Halt.IDLE:
            return self._run(trial)  # only the wall clock ran out: maybe the machine's fault
        return outcome

    def pass_together(self, trials: list[Trial]) -> dict[Trial, Outcome]:
        """Those of the trials that pass when they are run together, which is the quickest way.

        This proves nothing about the others, since an error in one trial stops them all.
        """
        if self.is_slow or not isinstance(self.question, MapReduceQuestion):
            return {}
        outcomes = {
            trial: Outcome(self, self._cheapest_form(trial))
            for trial in trials
            if trial.conditions.machines == 1 and trial.conditions.memory != "shared"
        }
        if not outcomes:
            return {}
        try:
            run_together(self.question, list(outcomes.values()))
        except AuthorError:
            return {}
        except Stopped as stop:
            self.is_slow = stop.failure.halted
            return {}
        return {trial: each for trial, each in outcomes.items() if not each.problem}

    def _cheapest_form(self, trial: Trial) -> Trial:
        """A plain trial is there for its input. Others vary the memory and the number of tasks."""
        now = trial.conditions
        if now.are_plain:
            now = replace(now, memory="shared")
            if not any(job.tells_tasks_apart for job in self.shape.jobs):
                now = replace(now, tasks=1, reducers=1)
        return replace(trial, conditions=now, in_one_go=True)

    def _run(self, trial: Trial) -> Outcome:
        question, now = self.question, trial.conditions
        if now.second_run and now.memory == "shared":
            kind = trial.kind or next(iter(question.inputs))
            earlier = cases.fair(question, kind, _EARLIER_SIZE, "earlier")
            self._run(Trial(earlier, replace(now, second_run=False), in_one_go=trial.in_one_go))
        elif now.memory == "shared":
            self.cluster.reload()
        return self._run_and_watch(trial)

    def _run_and_watch(self, trial: Trial) -> Outcome:
        """Give a trial its time, and note what its code raised and printed."""
        question, cluster = self.question, self.cluster
        outcome = Outcome(self, trial, params=trial.case.params)
        usual_seconds, cluster.printed = cluster.seconds, ""
        if trial.budget or trial.is_unusual:
            cluster.seconds *= LONGER_IF_LARGE
        try:
            if isinstance(question, PregelQuestion):
                run_program(question, outcome)
            elif isinstance(question, MapReduceQuestion) and trial.in_one_go:
                run_together(question, [outcome])
            elif isinstance(question, MapReduceQuestion):
                run_task_by_task(question, outcome)
        except Stopped as stop:
            outcome.fail("error", stop.failure.text)
            outcome.error = stop.failure
        finally:
            cluster.seconds = usual_seconds
        outcome.printed = cluster.printed
        return outcome
