"""Pictures of what a run recorded. Each is loaded when first asked for, so that none is slow."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from minimr.views.by_hand.exercise import Exercise
    from minimr.views.by_hand.view import practice
    from minimr.views.display import show, write_demo
    from minimr.views.flow.live import rank_flow
    from minimr.views.presets import PRESETS
    from minimr.views.stills import draw
    from minimr.views.traffic import compare_traffic

__all__ = [
    "PRESETS",
    "Exercise",
    "compare_traffic",
    "draw",
    "practice",
    "rank_flow",
    "show",
    "write_demo",
]

_HOMES = {
    "PRESETS": "presets",
    "Exercise": "by_hand.exercise",
    "practice": "by_hand.view",
    "compare_traffic": "traffic",
    "draw": "stills",
    "rank_flow": "flow.live",
    "show": "display",
    "write_demo": "display",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
