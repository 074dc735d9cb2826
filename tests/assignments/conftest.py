from contextlib import closing

import pytest

from autograder.trials.cluster import Cluster


@pytest.fixture(scope="module")
def cluster():
    with closing(Cluster()) as machines:
        yield machines
