"""Pictures of what a run recorded. Each is loaded when first asked for, so that none is slow."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # for type checkers, which take a name as exported if it has an `as`
    from minimr.views.by_hand.exercise import Exercise as Exercise
    from minimr.views.by_hand.view import practice as practice
    from minimr.views.display import show as show
    from minimr.views.display import write_demo as write_demo
    from minimr.views.flow.live import rank_flow as rank_flow
    from minimr.views.presets import PRESETS as PRESETS
    from minimr.views.stills import draw as draw
    from minimr.views.traffic import compare_traffic as compare_traffic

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
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
