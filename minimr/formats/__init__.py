"""Graph files in, and part files out. docs/formats.md gives the rules."""

from minimr.formats.parts import write_phoebus, write_ranks
from minimr.formats.phoebus import binary_tree, create_binary_tree
from minimr.formats.read import FORMATS, describe, read_graph

__all__ = [
    "FORMATS",
    "binary_tree",
    "create_binary_tree",
    "describe",
    "read_graph",
    "write_phoebus",
    "write_ranks",
]
