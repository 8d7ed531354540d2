"""A user's classes and instances, packed for workers and digested for a run's identity.

Whatever is not part of an installed library goes by value, with the functions and globals that it
uses. A pickle only travels to the workers of the same run, and is never stored.
"""

import dataclasses
import dis
import linecache
import marshal
import os
import pickle
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import sha256
from inspect import get_annotations
from io import BytesIO
from keyword import iskeyword
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any
from uuid import uuid4

import cloudpickle

PACKAGES = [
    Path(__file__).parents[2] / name for name in ("market", "agents", "analysis", "scenarios")
]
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
        self.classes: list[type] = []  # those that went by value

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops the file's name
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
        self.classes.append(value)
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
    hints = []  # a worker has no namespace in which to read annotations that are text
    for each in filter(dataclasses.is_dataclass, pickler.classes):
        with suppress(Exception):
            hints.append((each, get_annotations(each, eval_str=True)))
    pickler.dump(hints)
    return file.getvalue()


def unpack(packed: bytes) -> Any:
    """A copy of what `pack` was given, with classes and globals of its own."""
    unpickler = pickle.Unpickler(BytesIO(packed))
    value = unpickler.load()
    for each, hints in unpickler.load():
        each.__annotations__ = hints
    return value


class Contents:
    """All that would be pickled with a value.

    A pickle's bytes vary with the hash seed, with line numbers and with which strings are shared.
    `digest` does not. It never repeats if a part cannot be pickled.
    """

    def __init__(self, value: Any) -> None:
        self.functions: list[CodeType] = []  # the user's own
        self.modules: set[str] = set()  # those that a worker imports
        self.obstacle: tuple[Exception, list[str]] | None = None  # with the names that lead to it
        self._names: set[str] = set()  # of what a worker takes from those modules
        self._pickler, self._hash = _Pickler(BytesIO()), sha256()
        self._seen: dict[int, tuple[int, Any]] = {}
        self._add(value, [])
        self.digest = self._hash.hexdigest()[:32]

    def outline(self) -> str:
        """The imports and the names in use, as source that can be searched as a file is."""
        steps = [step for code in self.functions for step in dis.get_instructions(code)]
        modules = self.modules | {s.argval for s in steps if s.opname == "IMPORT_NAME" and s.argval}
        names = self._names.union(*(code.co_names for code in self.functions))
        uses = [f"_.{name}" for name in names if name.isidentifier() and not iskeyword(name)]
        return "\n".join(sorted([*(f"import {name}" for name in modules), *uses]))

    def lines_with(self, name: str) -> Iterator[tuple[str, int]]:
        """The files and lines in which the user's code uses a name, or else assigns to it."""
        for code in self.functions:
            for step in dis.get_instructions(code):
                if step.argval == name and step.positions and step.positions.lineno:
                    yield code.co_filename, step.positions.lineno
        for file in dict.fromkeys(code.co_filename for code in self.functions):
            for number, line in enumerate(linecache.getlines(file), 1):
                if re.search(rf"\b{re.escape(name)}\s*(:.*)?=", line):
                    yield file, number

    def _note(self, *words: object) -> None:
        self._hash.update(repr(words).encode())

    def _add(self, value: Any, names: list[str]) -> None:
        kind = type(value)
        if kind in (NoneType, bool, int, float, complex, str):
            self._note(value)
        elif kind in (bytes, bytearray):
            self._note(kind, sha256(value).digest())
        elif id(value) in self._seen:
            self._note("again", self._seen[id(value)][0])
        else:
            if kind not in (tuple, frozenset, CodeType):
                self._seen[id(value)] = len(self._seen), value
            try:
                parts = self._parts(value)
                self._note(kind.__name__, len(parts))
                for name, part in parts:
                    self._add(part, [*names, name] if name else names)
            except Exception as error:
                self.obstacle = self.obstacle or (error, names)
                self._note(uuid4())

    def _parts(self, value: Any) -> list[tuple[str, Any]]:
        """What a value consists of. A part has a name if it stands under one in a dictionary."""
        kind = type(value)
        if kind is dict:
            named = [(key if type(key) is str else "", each) for key, each in value.items()]
            return [("", list(value)), *named]
        if kind in (set, frozenset):
            value = sorted(value, key=repr)
        elif kind is CodeType:
            if not value.co_filename.startswith(INSTALLED):
                self.functions.append(value)
            keys = "name code consts names varnames freevars argcount kwonlyargcount exceptiontable"
            value = [getattr(value, f"co_{key}") for key in keys.split()]
        elif kind not in (list, tuple):
            value = self._reduced(value)
        return [("", each) for each in value]

    def _reduced(self, value: Any) -> list[Any]:
        if type(value).__module__.startswith("numba.") and hasattr(value, "py_func"):
            self.modules.add("numba")
            return [value.py_func, value.targetoptions]  # its pickle holds a random id
        reduced = self._pickler.reducer_override(value)
        if reduced is NotImplemented:
            if isinstance(value, ModuleType):
                self.modules.add(value.__name__)
                return [value.__name__]
            if isinstance(value, type | FunctionType):
                reduced = value.__qualname__
            elif reducer := self._pickler.dispatch_table.get(type(value)):
                reduced = reducer(value)
            else:
                reduced = value.__reduce_ex__(4)
        if isinstance(reduced, str):
            module = getattr(value, "__module__", None) or type(value).__module__
            self.modules.add(module)
            self._names.add(reduced.rpartition(".")[2])
            return [module, reduced]
        if isinstance(value, type | FunctionType) and len(reduced) > 2:
            return [*reduced[:2], *map(_essentials, reduced[2])]
        return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]


def _essentials(entries: dict[str, Any]) -> dict[str, Any]:
    """A class's or a function's entries, less those that change with its place or its past."""
    incidental = {"__doc__", "__firstlineno__", "__slotnames__", "_cloudpickle_submodules"}
    return {
        key: value
        for key, value in entries.items()
        if key not in incidental and (key != "__annotations__" or value)
    }


def digest(value: Any) -> str:
    """A digest of a value, and of all the user's code and data that it reaches."""
    return Contents(value).digest
