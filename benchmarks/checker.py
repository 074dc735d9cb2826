"""How good the checker is: false fails, faults caught, and the time that a check takes.

python -m benchmarks.checker [--seeds N]
"""

import argparse
import time
from contextlib import closing

from autograder import assess
from autograder.mutants import mutants
from autograder.trials.cluster import Cluster
from tests.assignments.models import MODELS


def timing() -> None:
    seconds = {}
    for name, model in MODELS.items():
        start = time.perf_counter()
        assess(model.question, *model.functions())
        seconds[name] = time.perf_counter() - start
    slowest = max(seconds, key=seconds.__getitem__)
    print(f"A check of a right answer takes at most {seconds[slowest]:.2f} s ({slowest}).")


def faults() -> None:
    tried = caught = 0
    seconds = []
    for name, model in MODELS.items():
        for fault, source in mutants(model.source):
            start = time.perf_counter()
            lost = assess(model.question, *model.functions(source)).score < 1
            seconds.append((time.perf_counter() - start, name, fault))
            tried, caught = tried + 1, caught + lost
            if not lost:
                print(f"  not caught in {name}: {fault}")
    print(f"{caught} of {tried} mechanical faults lose marks ({caught / tried:.1%}).")
    median, (longest, name, fault) = sorted(seconds)[tried // 2][0], max(seconds)
    print(f"A check of one takes {median:.2f} s, and at most {longest:.2f} s ({name}: {fault}).")


def false_fails(cluster: Cluster, seeds: int) -> None:
    tried = failed = 0
    for model in MODELS.values():
        for source in model.right_solutions:
            for seed in range(seeds):
                report = model.mark(cluster, source, f"seed {seed}")
                tried, failed = tried + 1, failed + (not report.passed)
                if not report.passed:
                    print(report)
    print(f"{failed} of {tried} gradings of a right answer fail ({seeds} seeds each).")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = parser.parse_args().seeds
    timing()
    faults()
    with closing(Cluster()) as machines:
        false_fails(machines, seeds)
