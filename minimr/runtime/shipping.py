"""Functions and data as bytes, for a process that cannot import the user's own modules."""

import io
import marshal
import sys
import threading
import weakref
from functools import _lru_cache_wrapper as _Cached
from functools import lru_cache
from inspect import get_annotations
from types import CodeType, FunctionType, ModuleType
from typing import Any, ForwardRef, NoReturn

import cloudpickle

from minimr.runtime.errors import ClusterError, Code, Misuse, is_library

_registry = threading.RLock()  # cloudpickle's list of by-value modules is global
_STREAMS = "stdout", "stderr", "stdin", "__stdout__", "__stderr__"
_MADE_ANEW = {  # what holds nothing that another process could use
    type(threading.Lock()): threading.Lock,
    type(threading.RLock()): threading.RLock,
    threading.local: threading.local,
}


class LeftBehind:
    """Stands for something that cannot go to another process. Only using it is an error."""

    def __init__(self, what: str) -> None:
        self.__dict__["what"] = what

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        self.refuse()

    def __reduce__(self) -> Any:
        return LeftBehind, (self.what,)

    def refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise Misuse(
            Code.CANNOT_TRAVEL,
            f"{self.what} exists only in the notebook's process, and cannot be sent to the one "
            "that runs your functions. Create it inside the function, or use plain data.",
        )

    __call__ = __iter__ = __next__ = __enter__ = __exit__ = __len__ = refuse
    __getitem__ = __setitem__ = __contains__ = __setattr__ = refuse


class Packer(cloudpickle.Pickler):
    """A pickler that sends by value whatever comes from a module of the user's own.

    `classes` and `files` collect the classes that it sent so, and where the code came from.
    With `stand_ins`, which is for functions and not for data, nothing is refused: what cannot
    travel becomes a `LeftBehind`, since a function may hold much that it never uses.
    """

    def __init__(self, file: io.BytesIO, stand_ins: bool = False) -> None:
        super().__init__(file)
        self.stand_ins = stand_ins
        self._namespaces: list[dict[str, Any]] = []  # in which to look for such a thing's name
        self.classes: list[type] = []
        self.files: set[str] = set()
        self._modules: list[ModuleType] = []

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):  # cloudpickle drops the file name, which errors need
            self.files.add(obj.co_filename)
            return marshal.loads, (marshal.dumps(obj),)
        if isinstance(obj, ForwardRef):  # an annotation, which may hold the notebook's every name
            return ForwardRef, (obj.__forward_arg__,)
        is_module = isinstance(obj, ModuleType)
        module = obj if is_module else sys.modules.get(getattr(obj, "__module__", None) or "")
        own = module is not None and _is_own(module)
        if own and module and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self._modules.append(module)
        if isinstance(obj, _Cached) and (own or obj.__module__ == "__main__"):
            return _cached, (obj.__wrapped__, obj.cache_parameters())  # else it goes by its name
        if isinstance(obj, FunctionType):
            _drop_broken_annotations(obj)
        if self.stand_ins and isinstance(obj, FunctionType | ModuleType):
            self._namespaces.append(vars(obj) if is_module else obj.__globals__)
        elif self.stand_ins and not isinstance(obj, type):
            return self._somehow(obj)
        recipe = super().reducer_override(obj)
        if isinstance(obj, type) and recipe is not NotImplemented:
            self.classes.append(obj)
        return recipe

    def _somehow(self, obj: Any) -> Any:
        """A recipe for the object, for the other process's own one, or else for a stand-in."""
        for name in _STREAMS:
            if obj is getattr(sys, name):
                return getattr, (sys, name.strip("_"))
        if "IPython" in sys.modules and obj is sys.modules["IPython"].get_ipython():
            return _shell, ()
        if type(obj) in _MADE_ANEW:
            return _MADE_ANEW[type(obj)], ()
        if isinstance(obj, weakref.WeakKeyDictionary | weakref.WeakValueDictionary):
            return type(obj), (), None, None, iter(list(obj.items()))
        try:
            known = self.dispatch_table.get(type(obj))
            return known(obj) if known else obj.__reduce_ex__(self.proto)
        except Exception:  # each kind of object has its own way to refuse
            names = (n for each in self._namespaces for n in list(each) if each[n] is obj)
            name = next((name for name in names if not name.startswith("_")), "")
            kind = f"an object of type {type(obj).__name__}"
            return LeftBehind, (f"`{name}`, {kind}," if name else kind.replace("an", "An", 1),)

    def dump(self, obj: Any) -> None:
        with _registry:
            try:
                super().dump(obj)
            except Exception as error:
                raise ClusterError(
                    f"Your function or its data cannot be sent to another process ({error}). It "
                    "holds something that exists only here, such as an open file, a lock or a "
                    "generator. Create that inside the function, or use plain data."
                ) from error
            finally:
                while self._modules:
                    cloudpickle.unregister_pickle_by_value(self._modules.pop())


def _is_own(module: ModuleType) -> bool:
    """Whether it is the user's own source, or a folder of that with no `__init__.py`."""
    if file := vars(module).get("__file__"):
        return str(file).endswith(".py") and not is_library(file)
    folders = list(vars(module).get("__path__", ()))
    return bool(folders) and not any(is_library(f"{folder}/_.py") for folder in folders)


def _shell() -> Any:
    """This process's own IPython, which a `%magic` inside a function calls."""
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    return InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))


def _drop_broken_annotations(function: FunctionType) -> None:
    """From Python 3.14, a function runs even if an annotation names what was never imported."""
    try:
        get_annotations(function)
    except NameError:
        function.__annotations__ = {}


def _cached(function: Any, options: dict[str, Any]) -> Any:
    return lru_cache(**options)(function)


def pack(thing: Any, stand_ins: bool = False) -> bytes:
    """`thing` pickled, with the code of any function or class that is the user's own."""
    Packer(file := io.BytesIO(), stand_ins).dump(thing)
    return file.getvalue()
