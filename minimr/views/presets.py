"""The small webs that lectures on PageRank use."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from minimr.runtime.errors import InputError

PRESETS: dict[str, dict[str, list[str]]] = {
    "four pages": {
        "baidu": ["google", "sina", "nefu"],
        "google": ["baidu"],
        "sina": ["google"],
        "nefu": ["sina", "google"],
    },
    "dead end": {"A": ["B", "C", "D"], "B": ["A", "D"], "C": [], "D": ["B", "C"]},
    "spider trap": {"A": ["B", "C", "D"], "B": ["A", "D"], "C": ["C"], "D": ["B", "C"]},
    "eleven pages": {
        "A": [],
        "B": ["C"],
        "C": ["B"],
        "D": ["A", "B"],
        "E": ["B", "D", "F"],
        "F": ["B", "E"],
        "G": ["B", "E"],
        "H": ["B", "E"],
        "I": ["B", "E"],
        "J": ["E"],
        "K": ["E"],
    },
    "link farm": {
        "news": ["wiki", "blog"],
        "wiki": ["news", "shop"],
        "shop": ["news"],
        "blog": ["news", "wiki", "spam"],
        "spam": ["farm1", "farm2", "farm3", "farm4", "farm5"],
        **{f"farm{n}": ["spam"] for n in range(1, 6)},
    },
}

# Something to try with each, shown under the player.
PROMPTS = {
    "four pages": "Three pages link to google and only one to baidu. Why are the two so close?",
    "dead end": "C has no links, so its rank has nowhere to go. Is any of it lost?",
    "spider trap": "C links only to itself. Slide the damping up to 1, and see what it keeps.",
    "eleven pages": "C has one link in and E has six, yet C ranks higher. Does it at damping 0.3?",
    "link farm": "One honest link leads to spam; its own five pages do the rest.",
}
IF_VARIANTS = {"dead end": "Compare standard with leaky."}
IF_EDITABLE = {"link farm": "Cut a link."}

# Where each page goes, in the order above, from 0 to 1 across and down.
_SQUARE = [(0.14, 0.03), (0.86, 0.03), (0.14, 0.97), (0.86, 0.97)]
SPOTS = {
    "four pages": _SQUARE,
    "dead end": _SQUARE,
    "spider trap": [(0.06, 0.03), (0.06, 0.97), (0.8, 0.1), (0.8, 0.97)],
    "eleven pages": [
        *[(0.2, -0.03), (0.2, 0.42), (0.0, 0.99), (0.52, -0.05), (0.86, 0.42), (0.78, 1.07)],
        *[(0.55, 0.24), (0.5, 0.56), (0.6, 0.74), (1.04, 0.03), (1.05, 0.76)],
    ],
    "link farm": [
        *[(0.04, 0.42), (0.2, 0.98), (0.0, 0.9), (0.33, 0.3), (0.7, 0.5)],
        *[(0.6, 0.0), (0.9, 0.06), (1.0, 0.5), (0.9, 0.94), (0.6, 1.0)],
    ],
}


def named(graph: Any) -> Any:
    """The graph itself, or the preset of that name."""
    if not isinstance(graph, str):
        return graph
    if graph not in PRESETS:
        close = get_close_matches(graph, PRESETS, 1)
        hint = f"Did you mean {close[0]!r}?" if close else "For a file, use read_graph(path)."
        raise InputError(f"The presets are {', '.join(map(repr, PRESETS))}, not {graph!r}. {hint}")
    return PRESETS[graph]


def preset_name(graph: Mapping[Any, Iterable[Any]]) -> str:
    """The name of the preset that has just these pages and links, in this order, or else ""."""
    listed = [(page, list(links)) for page, links in graph.items()] if len(graph) < 20 else []
    return next((name for name, web in PRESETS.items() if list(web.items()) == listed), "")
