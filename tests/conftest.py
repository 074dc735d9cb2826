import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from autograder import marking
from autograder.score import score

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# The commands under test are this environment's, whether or not it was activated.
os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])


@pytest.fixture(autouse=True)
def marks_need_no_causes(monkeypatch):
    """Every wrong answer in every test is marked once more, with all of `causes/` switched off."""
    explain = marking.explanation_of

    def mark_again_and_explain(marks):
        explanation = explain(marks)
        tester = marks.failures[0].tester
        if not marks.failures[0].stalled:  # which would only double the wait
            with monkeypatch.context() as patch:
                for module in [
                    each for name, each in sys.modules.items() if "autograder.causes" in name
                ]:
                    for name, thing in list(vars(module).items()):
                        if callable(thing) and "autograder.causes" in str(
                            getattr(thing, "__module__", "")
                        ):
                            patch.setattr(module, name, None)
                again = score(tester.question, tester.cluster.bundle, tester.cluster, marks.seed)
            assert (again.share, again.held) == (marks.share, marks.held)
        return explanation

    monkeypatch.setattr(marking, "explanation_of", mark_again_and_explain)
