"""A user's classes and instances, packed for workers.

Whatever is not part of an installed library goes by value, with the functions and globals that it
uses. A pickle only travels to the workers of the same run, and is never stored.
"""

import dataclasses
import linecache
import marshal
import os
import pickle
import site
import sys
import sysconfig
from contextlib import suppress
from functools import cache, lru_cache
from inspect import get_annotations
from io import BytesIO
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from market.support.source import PACKAGE_NAMES, ROOT

PACKAGES = [ROOT / name for name in PACKAGE_NAMES]
LIBRARIES = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
INSTALLED = tuple(f"{folder}{os.sep}" for folder in [*PACKAGES, *LIBRARIES])

_Memoised = type(lru_cache(int))


def is_installed(module: ModuleType | None) -> bool:
    """Whether a worker is to import this module, as it does Emptor and the libraries."""
    if module is None or module.__name__ == "__main__" or not getattr(module, "__spec__", None):
        return False
    file = getattr(module, "__file__", None) or ""
    if not file.endswith(".py") or file.startswith(INSTALLED):
        return True
    depth = module.__name__.count(".") + hasattr(module, "__path__")
    return any(map(_holds_libraries, Path(file).parents[depth : depth + 1]))


@cache
def _holds_libraries(folder: Path) -> bool:
    """Clusters often put libraries on PYTHONPATH, outside the environment."""
    return any(folder.glob("*.dist-info"))


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: BytesIO) -> None:
        super().__init__(file)
        self.classes_by_value: list[type] = []
        self.functions: list[CodeType] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            if not value.co_filename.startswith(INSTALLED):
                self.functions.append(value)
            # Cloudpickle would drop the file's name, which an error is to show.
            return marshal.loads, (marshal.dumps(value),)
        if value is dataclasses.MISSING:
            return getattr, (dataclasses, "MISSING")
        if isinstance(value, ModuleType):
            if is_installed(value) or hasattr(value, "__path__"):
                return NotImplemented
            names = {k: v for k, v in vars(value).items() if not k.startswith("__")}
            return ModuleType, (value.__name__,), names
        if not isinstance(value, type | FunctionType | _Memoised):
            return NotImplemented
        home = sys.modules.get(value.__module__)
        if isinstance(value, _Memoised):
            arguments = value.__wrapped__, value.cache_parameters()
            return NotImplemented if is_installed(home) else (_memoise, arguments)
        reduced = self._reduce(value, home)
        if not isinstance(value, type) or reduced is NotImplemented or len(reduced) == 2:
            return reduced
        # With its tracking id, a class would be unpickled over any earlier version of itself.
        self.classes_by_value.append(value)
        make, (*arguments, _, extra), *state = reduced
        return make, (*arguments, None, extra), *state

    def _reduce(self, value: Any, home: ModuleType | None) -> Any:
        listed = cloudpickle.list_registry_pickle_by_value()
        if home is None or is_installed(home) or home.__name__ in listed:
            return super().reducer_override(value)
        cloudpickle.register_pickle_by_value(home)
        try:
            return super().reducer_override(value)
        finally:
            cloudpickle.unregister_pickle_by_value(home)


def _memoise(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def pack(value: Any) -> bytes:
    """A value as `unpack` reads it."""
    pickler = _Pickler(file := BytesIO())
    pickler.dump(value)
    # Annotations that are text are read here, as a worker has no namespace in which to read them.
    hints = []
    for each in filter(dataclasses.is_dataclass, pickler.classes_by_value):
        with suppress(Exception):
            hints.append((each, get_annotations(each, eval_str=True)))
    # An error is to show its line, and a worker has no notebook from which to read it.
    lines = {code.co_filename: linecache.getlines(code.co_filename) for code in pickler.functions}
    pickler.dump((hints, lines))
    return file.getvalue()


def unpack(packed: bytes) -> Any:
    """A copy of what `pack` was given, with classes and globals of its own."""
    unpickler = pickle.Unpickler(BytesIO(packed))
    value, (hints, lines) = unpickler.load(), unpickler.load()
    for each, annotations in hints:
        each.__annotations__ = annotations
    for file, text in lines.items():
        linecache.cache[file] = (0, None, text, file)
    return value


class _FunctionFinder(_Pickler):
    """Passes over what cannot be pickled, so that it meets every function."""

    def reducer_override(self, value: Any) -> Any:
        reduced = super().reducer_override(value)
        if reduced is not NotImplemented or isinstance(value, type | FunctionType):
            return reduced
        try:
            reducer = self.dispatch_table.get(type(value))
            return reducer(value) if reducer else value.__reduce_ex__(self.proto)
        except Exception:
            return object, ()


def functions_of(value: Any) -> list[CodeType]:
    """The user's own functions that would go to a worker with a value."""
    finder = _FunctionFinder(BytesIO())
    with suppress(Exception):
        finder.dump(value)
    return finder.functions
