"""A graph while it is being read."""

from dataclasses import dataclass, field
from typing import Any

from minimr.formats.text import Line, is_number
from minimr.runtime.graphs import PARALLEL


@dataclass
class Draft:
    """What a reader has found. Vertices are in the order in which they were first named."""

    format: str
    directed: bool = True
    links: dict[str, dict[str, float | None]] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)  # in words, what the graph leaves out
    ends: tuple[str, str] = ("source", "target")  # the columns that hold the names
    lengths: list[str] = field(default_factory=list)  # unused columns that might be distances
    repeats: int = 0
    parallel: dict[tuple[str, str], list[float | None]] = field(
        default_factory=dict
    )  # their weights
    exact: bool = False  # whether a program wrote the names, so that none is a slip
    reading: str = "as a header or a title"  # how the line in question was read

    def note(self, line: Line, name: str, targets: list[str], more: str = "") -> None:
        """Put into words what a line gave, if it is the line in question."""
        if line.in_question:
            links = f"links to {', '.join(map(repr, targets))}" if targets else "has no link"
            self.reading = f"so: {name!r} {links}{more and f', with {more}'}"

    def leave_out(self, kind: str, name: str, cells: list[str]) -> None:
        """Note a column or an attribute that the graph does not hold."""
        if f"{kind} {name}" not in self.unused:
            self.unused.append(f"{kind} {name}")
            is_an_index = name.lower() in (
                "id",
                "key",
                "index",
                "label",
                "unnamed: 0",
                "networkx_key",
            )
            if any(cells) and all(map(is_number, filter(None, cells))) and not is_an_index:
                self.lengths.append(name)

    def add(self, name: str) -> None:
        self.links.setdefault(name, {})

    def link(self, source: str, target: str, weight: float | None = None) -> None:
        """Add an edge. Of two between the same vertices, the lighter gives the `weight`."""
        self.add(source)
        self.add(target)
        out = self.links[source]
        if target in out:
            self.repeats += 1
            self.parallel.setdefault((source, target), [out[target]]).append(weight)
        if target not in out or _length(weight) < _length(out[target]):
            out[target] = weight

    def link_both_ways(self, one: str, other: str, weight: float | None) -> None:
        self.link(one, other, weight)
        repeats = self.repeats
        if other != one:
            self.link(other, one, weight)
        self.repeats = repeats

    def make_undirected(self) -> None:
        """An edge that the file lists in both directions is one edge."""
        self.directed = False
        for source, out in self.links.items():
            for target, weight in out.items():
                if _length(weight) < _length(self.links[target].get(source, weight)):
                    self.links[target][source] = weight

    def graph(self) -> Any:
        """The networkx graph, with a `value` or a `weight` only where the file gave one."""
        import networkx

        graph = networkx.DiGraph() if self.directed else networkx.Graph()
        graph.add_nodes_from(self.links)
        networkx.set_node_attributes(graph, self.values, "value")
        graph.add_edges_from(
            (source, target) if weight is None else (source, target, {"weight": weight})
            for source, out in self.links.items()
            for target, weight in out.items()
        )
        for edge, weights in self.parallel.items():
            if any(weight is not None for weight in weights):
                graph.edges[edge][PARALLEL] = [_length(weight) for weight in weights]
        graph.graph["format"] = self.format
        repeats = [f"{self.repeats} repeat(s) of an edge"] if self.repeats else []
        if self.unused or repeats:
            graph.graph["unused"] = self.unused + repeats
        if self.lengths:
            graph.graph["possible weights"] = [(*self.ends, name) for name in self.lengths]
        return graph


def _length(weight: float | None) -> float:
    return 1 if weight is None else weight
