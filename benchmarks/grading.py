"""`nbgrader autograde` with our configuration beside stock nbgrader, on the same notebooks.

python -m benchmarks.grading [--students 40] [--large 400]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from autograder.sandbox.wasm import prepared
from tests.course.courses import Course


def class_of(students: int, folder: Path, stock: bool) -> Course:
    """A class on the PageRank set, of whom a quarter make one mistake."""
    course = Course.checkout(folder, "ps2-pagerank")
    if stock:
        config = 'c.CourseDirectory.source_directory = "../assignments"'
        (course.root / "nbgrader_config.py").write_text(config)
    course.nbgrader("generate_assignment")
    for n in range(students):
        work = course.notebook().add(f"student = {n}")
        if n % 4 == 0:
            work.change("personalised-answer", "received + stuck * jump", "received")
        course.submit(f"student-{n:03}", work)
    return course


def autograde(students: int, stock: bool = False, sandbox: str = "") -> tuple[float, float]:
    """The seconds that grading takes, and the most megabytes that any one process holds."""
    with tempfile.TemporaryDirectory() as folder:
        course, most = class_of(students, Path(folder), stock), 0
        if sandbox:
            course.configure(f"c.SafeGrading.sandbox = {sandbox!r}")
        start, command = time.perf_counter(), ["nbgrader", "autograde", course.assignment]
        grader = psutil.Popen(command, cwd=course.root, stderr=subprocess.DEVNULL)
        while grader.poll() is None:
            with suppress(psutil.Error):
                most = max(most, *(p.memory_info().rss for p in [grader, *grader.children()]))
            time.sleep(0.2)
        seconds = time.perf_counter() - start
        full = sum(float(row["score"]) == 20 for row in course.grades().values())
    if full != students - len(range(0, students, 4)):
        raise SystemExit(f"{full} of {students} got full marks, which is wrong.")
    return seconds, most / 1e6


def scores_changed_by_load(students: int) -> int:
    """How many students' marks differ when four spinning processes compete for each core."""
    with tempfile.TemporaryDirectory() as folder:
        course = class_of(students, Path(folder), stock=False)
        course.nbgrader("autograde")
        quiet, spin = course.grades(), [sys.executable, "-c", "while True: pass"]
        spinners = [subprocess.Popen(spin) for _ in range(4 * psutil.cpu_count())]
        try:
            course.nbgrader("autograde", "--force")
        finally:
            for spinner in spinners:
                spinner.kill()
        return sum(row != quiet[student] for student, row in course.grades().items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=40)
    parser.add_argument("--large", type=int, default=400, help="0 skips the large class")
    sizes = parser.parse_args()
    (ours, memory), (stock, _) = (autograde(sizes.students, stock) for stock in (False, True))
    print(f"{sizes.students} students: {ours:.0f} s, stock {stock:.0f} s, ratio {ours / stock:.2f}")
    prepared()  # which is done once for each installation
    wasm, _ = autograde(sizes.students, sandbox="wasm")
    print(f"In WebAssembly: {wasm:.0f} s, ratio {wasm / stock:.2f}")
    print(f"On a busy machine, the marks of {scores_changed_by_load(8)} of 8 students change")
    if sizes.large:
        seconds, most = autograde(sizes.large)
        each = seconds / sizes.large / (ours / sizes.students)
        print(f"{sizes.large} students: {seconds:.0f} s; time for each {each:.2f} times the above")
        print(f"Largest process: {memory:.0f} MB, then {most:.0f} MB")
