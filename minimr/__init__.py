"""MapReduce and Pregel, small enough to read, recording what your own functions do."""

from minimr.formats import read_graph
from minimr.mapreduce import Job
from minimr.pregel import Pregel, Vertex
from minimr.runners.crashes import Crash
from minimr.support.aggregators import Aggregator
from minimr.support.counters import increment
from minimr.support.errors import ClusterError, FunctionError, InputError, MinimrError, NotSettled
from minimr.support.keys import partition
from minimr.support.lines import as_lines, read_lines

__all__ = [
    "Aggregator",
    "ClusterError",
    "Crash",
    "FunctionError",
    "InputError",
    "Job",
    "MinimrError",
    "NotSettled",
    "Pregel",
    "Vertex",
    "as_lines",
    "increment",
    "partition",
    "read_graph",
    "read_lines",
]
