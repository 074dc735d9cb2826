"""Which runner a `cluster=` option stands for."""

from typing import Any

from minimr.runners.local import LocalRunner
from minimr.support.vocabulary import Runner


def runner_for(cluster: Any) -> Runner:
    if cluster is None:
        return LocalRunner()
    if isinstance(cluster, LocalRunner):  # the checker's is one of these
        return cluster
    from minimr.runners.dask import DaskRunner  # only now, as Dask takes a second to import

    return DaskRunner(cluster)
