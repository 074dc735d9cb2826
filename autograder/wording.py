"""Values as a panel shows them: nearly whole, where an error message would cut them short."""

import reprlib
from collections.abc import Sequence

SHOWN = 12  # lines in one list

_repr = reprlib.Repr()
_repr.maxstring = _repr.maxother = 200
_repr.maxlist = _repr.maxtuple = _repr.maxset = _repr.maxfrozenset = _repr.maxdict = 14
_repr.maxlevel = 7


def at_length(value: object) -> str:
    text = _repr.repr(value)
    return text if len(text) <= 600 else text[:600] + "…"


def listed(lines: Sequence[str], if_none: str = "nothing") -> str:
    """The first lines, and how many more there are."""
    more = [f"… and {len(lines) - SHOWN} more"] if len(lines) > SHOWN else []
    return "\n".join([*lines[:SHOWN], *more]) or if_none
