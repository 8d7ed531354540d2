"""Users' own classes: in a file, in an installed module, or given as Python objects.

A scenario names them as "file.py:Class", "package.module:Class" and "<python>:Class". It carries
the files and the objects, so that workers need no shared disk.
"""

import linecache
import re
import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, Self
from uuid import uuid4

from market.support.errors import InputError, unknown
from market.support.source import PACKAGE_NAMES
from scenarios.user_code import pickling, sources

_REFERENCE = re.compile(
    r"(?:(?P<file>.+\.py)|(?P<object><python(?: \d+)?>)|(?P<module>(?!\d)\w+(?:\.\w+)*)):\w+"
)
_MODULE_PREFIX = "emptor_user_"
_NOTEBOOK_CELL = re.compile(r"ipykernel_\d+|<ipython-input")

# A scenario has named a class in these packages, so they are the user's even if installed.
_own_packages: set[str] = set()

present_run = uuid4().hex
"""The id of the run that this process began or joined last."""


def kind_of(value: object) -> str | None:
    """Whether a value names a class in a "file", a "module" or an "object", if it names one."""
    match = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return match.lastgroup if match else None


def is_reference(value: object) -> bool:
    """Whether a value names a class of the user's own."""
    return kind_of(value) is not None


def is_emptors(module: str) -> bool:
    """Whether a module is part of Emptor."""
    return module.partition(".")[0] in PACKAGE_NAMES


@dataclass
class Code:
    """The user's own code that a scenario carries.

    `files` has the source of each file by its name, and `objects` the classes and instances by
    their references. A worker gets the objects as `packed`.
    """

    files: dict[str, str] = field(default_factory=dict)
    objects: dict[str, Any] = field(default_factory=dict)
    packed: bytes = field(default=b"", compare=False)

    def copy(self) -> Self:
        """A copy to add to."""
        return type(self)(dict(self.files), dict(self._objects()))

    def add(self, given: Any) -> str:
        """Take in a class or an instance, and return its reference."""
        name = re.sub(r"\W", "_", (given if isinstance(given, type) else type(given)).__name__)
        reference, number = f"<python>:{name}", 1
        while self.objects.setdefault(reference, given) is not given:
            number += 1
            reference = f"<python {number}>:{name}"
        return reference

    def find(self, reference: str) -> Any:
        """The class or instance that a reference names."""
        source, _, name = reference.rpartition(":")
        if (kind := kind_of(reference)) == "object":
            if reference not in self._objects():
                raise InputError(
                    f"{name} was given as a Python object, which a file cannot hold. "
                    'Give it again in `overrides`, or save it and name it as "file.py:Class"'
                )
            return self._objects()[reference]
        module = _run(source, self.files[source]) if kind == "file" else _import(source)
        if not hasattr(module, name):
            homes = {key: getattr(value, "__module__", None) for key, value in vars(module).items()}
            classes = [key for key, home in homes.items() if home == module.__name__]
            raise InputError(f"{source}: {unknown('class', name, classes)}")
        return getattr(module, name)

    def with_notice(self, toml: str) -> str:
        """A scenario's text, under a comment on any objects that it names but cannot hold."""
        named = [reference for reference in self.objects if f'"{reference}"' in toml]
        if not named:
            return toml
        return (
            f"# This file does not run as it stands: {_names(named, 'and')} came from Python.\n"
            '# Replace each "<python>:Class" by "file.py:Class", or give it again in `overrides`.\n'
            f"# What an instance held, beyond the keys below, is not written here.\n\n{toml}"
        )

    def pack(self) -> None:
        """Pack the objects as they are now. They go together, so they keep what they share."""
        try:
            self.packed = pickling.pack(self.objects)
        except Exception as error:
            # If one of several fails by itself, the message names that one alone.
            for reference in self.objects if len(self.objects) > 1 else ():
                Code(self.files, {reference: self.objects[reference]}).pack()
            raise InputError(
                f"{_names(self.objects, 'or')} cannot be sent to a worker: {error}\n"
                "Make that object in a method, such as join(), or run with jobs=1."
            ) from None

    def _objects(self) -> dict[str, Any]:
        return self.objects or (_unpack(self.packed) if self.packed else {})

    def __reduce__(self) -> tuple[Any, ...]:
        if self.objects and not self.packed:
            self.pack()
        return type(self), (self.files, {}, self.packed)

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()


def read_text(path: Path) -> str:
    """The text of a file that a user wrote."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it again with that encoding") from None


def begin_run(run: str = "") -> None:
    """Have users' code loaded anew, as what it reads on import may have changed since the last run.

    A worker passes the run's id with every job, and only a new id has an effect.
    """
    global present_run
    if run != present_run:
        present_run = run or uuid4().hex
        sources.forget_edited_modules()
        _run.cache_clear()
        _unpack.cache_clear()


def _is_users(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__") or ""
    named = module.partition(".")[0] in _own_packages
    return named or not pickling.is_installed(sys.modules.get(module))


def in_words(error: BaseException) -> str:
    """An error's kind and message, and the line of the user's code that it arose under."""
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return f"{kind}{error}{place_of(error)}"


def place_of(error: BaseException) -> str:
    """Words to add to an error's message, if it arose in or under a line of a user's code."""
    own = [(frame, n) for frame, n in traceback.walk_tb(error.__traceback__) if _is_users(frame)]
    if not own:
        return ""
    first, (last, number) = own[0][0], own[-1]
    who = type(first.f_locals["self"]).__name__ if "self" in first.f_locals else None
    file = last.f_code.co_filename
    line = linecache.getline(file, number).strip()
    shown = f"`{line:.200}`" if line else "a line"
    where = "a notebook cell" if _NOTEBOOK_CELL.search(file) else Path(file).name
    return f", when {who or first.f_code.co_name} ran {shown} (in {where}, line {number})"


def _names(references: Iterable[str], word: str) -> str:
    return f" {word} ".join(dict.fromkeys(each.partition(":")[2] for each in references))


@cache
def _unpack(packed: bytes) -> dict[str, Any]:
    try:
        return pickling.unpack(packed)
    except Exception as error:
        raise InputError(f"a worker cannot rebuild it: {error!r}") from error


def _import(name: str) -> ModuleType:
    if not is_emptors(name):
        _own_packages.add(name.partition(".")[0])
    try:
        return import_module(name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise InputError(
                f'no module {error.name} is installed; a file is named as "{name}.py:Class"'
            ) from None
        raise InputError(f"importing {name} raised {in_words(error)}") from None


@cache
def _run(file: str, source: str) -> ModuleType:
    module = ModuleType(_MODULE_PREFIX + sha256(source.encode()).hexdigest()[:12])
    # A dataclass looks its module up here as it is defined.
    sys.modules[module.__name__] = module
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    try:
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.msg}") from None
    except Exception as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        raise InputError(f"{file}, line {lines[-1]}: {type(error).__name__}: {error}") from None
    return module
