"""MapReduce and Pregel, small enough to read, recording what your own functions do."""

from minimr.formats import read_graph
from minimr.mapreduce import Job
from minimr.pregel import Pregel, Vertex
from minimr.runtime.aggregators import Aggregator
from minimr.runtime.counters import increment
from minimr.runtime.errors import ClusterError, FunctionError, InputError, MinimrError, NotSettled
from minimr.runtime.files import as_lines, read_lines
from minimr.runtime.keys import partition
from minimr.runtime.runners import Crash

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
