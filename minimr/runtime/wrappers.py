"""The wrapper round a student's mapper, combiner or reducer, for the length of one task.

It gives the function its params, checks and copies each pair as it is emitted, keeps the trace,
and puts the student's own line at the head of any error.
"""

import copy
import inspect
from collections.abc import Callable, Iterator
from types import GeneratorType
from typing import Any, NoReturn

from minimr.runtime.errors import Code, InputError, Misuse, blame, brief
from minimr.runtime.keys import stable_hash
from minimr.runtime.limits import FIRST_BATCH, Gauge
from minimr.runtime.params import bind, second_parameter
from minimr.runtime.trace import Log
from minimr.runtime.values import ATOMS, copied
from minimr.runtime.vocabulary import Function, Pair, Params

_PHASES = {"mapper": "map", "combiner": "combine", "reducer": "reduce"}
_OUR_NAMES = {"_final": "cleanup", "_init": "__init__"}  # for mrjob's mapper_final and the like
_END: list[Any] = []  # stands for the record when `cleanup` is called


class Crashed(Exception):
    """The crash that was staged for this attempt."""


class Wrapper:
    """`function` is what the engine calls. It returns a list of pairs, and has a `cleanup`.

    The pairs of a `shuffled` function need keys that can be shuffled. With `crash_after`, the
    task dies after so many calls.
    """

    def __init__(
        self,
        function: Any,
        role: str,
        params: Params,
        log: Log,
        shuffled: bool,
        crash_after: int | None = None,
    ) -> None:
        self.role, self.log = role, log
        self.shuffled, self.crash_after = shuffled, crash_after
        self.calls = self.emitted = 0
        self._keys_given: set[Any] = set()  # a combiner's
        each_record, self._cleanup = _set_up(function, role, params)
        log.remembers = not inspect.isfunction(getattr(each_record, "func", each_record))
        wrapped: Any = self._wrap(each_record)
        wrapped.cleanup, wrapped.own = self._clean_up, each_record
        self.function = wrapped

    def _wrap(self, function: Function) -> Callable[[Any, Any], list[Pair]]:
        """This runs for every record and every pair of a job, so it is all in one piece."""
        log, takes_groups = self.log, self.role != "mapper"
        combining = self.role == "combiner"
        plain_key = None if combining else str  # the kind of key that needs no looking at

        def call(key: Any, given: Any) -> list[Pair]:
            if self.calls == self.crash_after:
                raise Crashed
            self.calls += 1
            if combining:
                self._note_key(key)
            traced = log.begin(key, given) if log.budget > 0 and given is not _END else None
            pairs, emitting = [], None
            allowance, gauge = FIRST_BATCH, None
            try:
                emitting = function(key, Values(given) if takes_groups else given)
                for pair in emitting if type(emitting) is GeneratorType else _pairs_in(emitting):
                    try:
                        new_key, value = pair
                    except (TypeError, ValueError):
                        raise _not_a_pair(pair) from None
                    if type(pair) is not tuple or type(new_key) is not plain_key:
                        pair = self._checked(pair)
                    elif type(value) is not float and type(value) not in ATOMS:
                        pair = new_key, copied(value)
                    pairs.append(pair)
                    allowance -= 1
                    if not allowance:
                        gauge = gauge or Gauge()
                        allowance = gauge.next_batch(pair)
            except BaseException as error:
                raise self._blame(error, function, key, given, emitting) from error
            self.emitted += len(pairs)
            if traced:
                log.finish(traced, pairs)
            return pairs

        return call

    def _clean_up(self) -> list[Pair]:
        """What the task's object emits after its last record. A plain function has nothing."""
        if self.crash_after is not None:
            raise Crashed
        cleanup, records = self._cleanup, self.calls
        if cleanup is None:
            return []
        pairs = self._wrap(lambda key, given: cleanup())(None, _END)
        self.calls = records
        self.log.note_cleanup(pairs)
        return pairs

    def _note_key(self, key: Any) -> None:
        if self._cleanup is None:  # an object may hold a group back, and emit it later
            self._keys_given.clear()
        self._keys_given.add(key)

    def _checked(self, pair: Any) -> Pair:
        if not isinstance(pair, tuple | list):
            raise _not_a_pair(pair)
        key, value = pair
        if self.shuffled and type(key) is not int:
            require_key(key)
        if self.role == "combiner" and key not in self._keys_given:
            raise Misuse(
                Code.CHANGED_KEY,
                f"It changed the key to {brief(key)}. A combiner must keep the key: it may not "
                "run at all, or run after the pair's reducer has been chosen.",
            )
        return copied(key), copied(value)

    def _blame(
        self, error: BaseException, function: Any, key: Any, given: Any, emitting: Any
    ) -> BaseException:
        if isinstance(error, Misuse) and error.code == Code.READ_ONCE and given is not _END:
            name = second_parameter(function) or "values"
            error.problem = error.problem.replace(
                "`values = list(values)`", f"`{name} = list({name})`"
            )
        noun = "value" if self.role == "mapper" else "values"
        when = f"given key {brief(key)} and {noun} {brief(given)}"
        if given is _END:
            function, when = self._cleanup, "after the task's last record"
        return blame(
            error, function, self.role, f"In the {_PHASES[self.role]} phase, {when}.", emitting
        )


def wrapped_partitioner(function: Any, params: Params) -> Function:
    bound = bind(function, "partitioner", ("key", "reducers"), params)

    def partitioner(key: Any, reducers: int) -> int:
        try:
            number = bound(key, reducers)
            if number not in range(reducers):
                problem = f"It returned {brief(number)}, not a number from 0 to {reducers - 1}."
                raise Misuse(Code.BAD_RESULT, problem)
            return int(number)
        except BaseException as error:
            context = f"While choosing a reducer for the key {brief(key)}."
            raise blame(error, function, "partitioner", context) from error

    return partitioner


def require_key(key: Any) -> None:
    """Refuse a key, or a vertex's name, on which two machines could not agree."""
    try:
        stable_hash(key)
    except TypeError:
        problem = f"{brief(key)} cannot be a key, because it can change. Use a tuple."
        raise Misuse(Code.BAD_KEY, problem) from None
    except InputError as error:
        raise Misuse(Code.BAD_KEY, str(error)) from None


def _set_up(function: Any, role: str, params: Params) -> tuple[Function, Function | None]:
    """The function to call on each record, and its `cleanup`. Of a class, a new object's."""
    takes = "key", "value" if role == "mapper" else "values"
    if inspect.isclass(function):
        make = bind(function, role, (), params)
    elif hasattr(function, "cleanup"):  # an object that is made already: each task gets a copy
        make = lambda: copy.deepcopy(function)  # noqa: E731
    else:
        return bind(function, role, takes, params), None
    try:
        own = make()
        if not callable(own):
            problem = f"A {role} that is a class needs `def __call__(self, {', '.join(takes)})`."
            raise Misuse(Code.BAD_SIGNATURE, problem)
        for ending, ours in _OUR_NAMES.items():
            if hasattr(own, role + ending) and not inspect.isfunction(
                getattr(type(own), ours, None)
            ):
                problem = f"Nothing calls `{role}{ending}` here. Name that method `{ours}`."
                raise Misuse(Code.BAD_SIGNATURE, problem)
    except BaseException as error:
        raise blame(error, function, role, f"While a task was making its {role}.") from error
    cleanup = bind(own.cleanup, "cleanup", (), params) if hasattr(own, "cleanup") else None
    return bind(own.__call__, role, takes, params), cleanup


def _pairs_in(result: Any) -> Iterator[Any]:
    """The pairs in what a function returned."""
    if result is None or (isinstance(result, tuple) and not result):
        return iter(())
    if isinstance(result, tuple | str | dict) or not hasattr(result, "__iter__"):
        raise Misuse(
            Code.NOT_A_PAIR,
            f"It returned {brief(result)}. "
            "Write `yield key, value` for each pair, or return a list of pairs.",
        )
    pairs: Iterator[Any] = iter(result)
    return pairs


def _not_a_pair(emitted: Any) -> Misuse:
    return Misuse(
        Code.NOT_A_PAIR,
        f"It gave {brief(emitted)}, which is not a (key, value) pair. Write `yield key, value`; "
        "a value with several parts goes in brackets: `yield key, (a, b)`.",
    )


# A group's values, which stream past once, as they do from Hadoop's disks.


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
