"""Phoebus's demonstration graph."""

from minimr.formats.phoebus import record
from minimr.support.errors import need_count
from minimr.support.files import Path, new_folder


def binary_tree(n: int) -> dict[str, list[str]]:
    """The vertices 1 to `n`, where k links to 2k and 2k + 1. With the leaves, that is 2n + 1.

    >>> binary_tree(2)
    {'1': ['2', '3'], '2': ['4', '5']}
    """
    need_count("The number of vertices", n)
    return {str(k): [str(2 * k), str(2 * k + 1)] for k in range(1, n + 1)}


def create_binary_tree(folder: Path, files: int, vertices: int) -> None:
    """Write `binary_tree(vertices)` to a new folder, as records in `infile1`, `infile2`, ….

    Vertex k has the value k, and every edge has the weight 1.
    """
    need_count("The number of files", files)
    records = [
        record(name, name, [(child, 1) for child in children]) + "\n"
        for name, children in binary_tree(vertices).items()
    ]
    with new_folder(folder) as place:
        for turn in range(files):  # Phoebus deals the records out from its last file to its first
            (place / f"infile{files - turn}").write("".join(records[turn::files]))
