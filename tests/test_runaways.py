"""Functions that never end, and the stop button."""

import signal
import subprocess
import sys

import pytest

from minimr import Crash, InputError, Job, Pregel

START = """
import resource
from minimr import Job, Pregel
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
"""
JOB = (
    START
    + """
def mapper(key, word):
    print("begun", flush=True)
    while True:
        {step}
Job(mapper, lambda key, values: []).run({{1: "a"}})
"""
)
PROGRAM = (
    START
    + """
def compute(vertex, messages):
    while True:
        {step}
Pregel(compute).run({{1: []}})
"""
)


def start(tmp_path, script):
    (tmp_path / "mine.py").write_text(script)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, tmp_path / "mine.py"], text=True, **pipes)


@pytest.mark.parametrize(
    ("script", "step"),
    [(JOB, "yield word, 1"), (JOB, "yield word, [0.5] * 10_000"), (PROGRAM, "vertex.send(1, 1)")],
    ids=["small pairs", "large pairs", "messages"],
)
def test_emitting_without_end_is_stopped_under_two_gigabytes(tmp_path, script, step):
    _, said = start(tmp_path, script.format(step=step)).communicate()
    assert step in said.splitlines()[-3]
    assert "a loop that never ends" in said.splitlines()[-2]


def test_an_interruption_leads_with_the_students_line(tmp_path):
    process = start(tmp_path, JOB.format(step="word = word.upper()"))
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    _, said = process.communicate()
    assert "Interrupted: In mapper()" in said
    assert "given key 1 and value 'a'" in said
    assert len(said.splitlines()) < 25


def test_a_crash_that_is_staged_past_the_end_is_an_error():
    with pytest.raises(InputError, match="ends with iteration 1"):
        Job(lambda key, value: []).run({}, crash=Crash("map", iteration=2))
    with pytest.raises(InputError, match="ends with superstep 0"):
        Pregel(lambda v, m: v.vote_to_halt()).run({1: []}, crash=Crash("worker", superstep=5))
