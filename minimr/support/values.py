"""A group's values, which stream past once, as they do from Hadoop's disks."""

from collections.abc import Iterator
from typing import Any, NoReturn

from minimr.support.errors import Code, Misuse


class Values:
    __slots__ = ("_started", "_stream")

    def __init__(self, values: list[Any]) -> None:
        self._stream = iter(values)
        self._started = False

    def __iter__(self) -> Iterator[Any]:
        if self._started:
            _refuse("be read a second time")
        self._started = True
        return self._stream

    def __next__(self) -> Any:
        return next(self._stream)

    def __len__(self) -> int:
        _refuse("be counted with len()")

    def __getitem__(self, index: object) -> Any:
        _refuse("be indexed")

    def __array__(self, *arguments: Any, **options: Any) -> Any:
        _refuse("be used as an array")

    def __reduce__(self) -> NoReturn:
        _refuse("be emitted as they are")

    def __bool__(self) -> bool:
        return True  # a group is never empty

    def __repr__(self) -> str:
        return "<values that can be read once; list(values) shows them>"


def _refuse(action: str) -> NoReturn:
    raise Misuse(
        Code.READ_ONCE,
        f"The values cannot {action}: on a cluster they stream past once, and may not fit "
        "in memory. Keep them first, with `values = list(values)`.",
    )
