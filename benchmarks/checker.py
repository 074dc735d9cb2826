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


def faults(cluster: Cluster) -> None:
    tried = caught = 0
    for name, model in MODELS.items():
        for fault, source in mutants(model.source):
            lost = model.mark(cluster, source).score < 1
            tried, caught = tried + 1, caught + lost
            if not lost:
                print(f"  not caught in {name}: {fault}")
    print(f"{caught} of {tried} mechanical faults lose marks ({caught / tried:.1%}).")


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
    parser.add_argument("--seeds", type=int, default=50)
    seeds = parser.parse_args().seeds
    timing()
    with closing(Cluster()) as machines:
        faults(machines)
        false_fails(machines, seeds)
