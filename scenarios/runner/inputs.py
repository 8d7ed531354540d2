"""The data files that a user's code reads, which decide its rows as its source does.

Python reports each file that it opens to an audit hook (PEP 578). A file counts as an input if a
user's code is on the stack, and that code does not write the file itself. For code that could
read in other ways, see `untracked`.
"""

import hashlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cache
from pathlib import Path
from traceback import walk_stack
from types import FrameType
from typing import Any
from uuid import uuid4

from scenarios.user_code import plugins
from scenarios.user_code.pickling import INSTALLED

Reads = set[tuple[str, str]]
"""Paths, each with a digest of what it held. A file that changed is there more than once."""

ABSENT = "absent"
_NO_DATA = (*INSTALLED, "/proc/", "/sys/")
_CACHED = re.compile(r"(\.nb[ic]|policy-[0-9a-f]{32}\.npz)$")  # by Numba, or by Emptor


class _Watch:
    """What has been read in this process for the present run."""

    run = ""
    home = ""  # the working directory when the run began
    reads: Reads
    written: set[str]


_at_import: defaultdict[str, Reads] = defaultdict(set)
"""What each imported module read as it was imported. That happens once for many runs."""


def watch(run: str = "") -> str:
    """Start to note what is read for a new run, or for the run with this id. Returns its id.

    Users' files are executed anew, and so are the modules they import if those are out of date.
    """
    if not _Watch.run:
        sys.addaudithook(_audit)
    if not run or run != _Watch.run:
        _Watch.run, _Watch.home = run or uuid4().hex, str(Path.cwd())
        _Watch.reads, _Watch.written = set(), set()
        _digest.cache_clear()
        plugins.forget()
        if any(digest(path) != old for reads in _at_import.values() for path, old in reads):
            for name in [name for name in sys.modules if name.partition(".")[0] in _at_import]:
                del sys.modules[name]
            _at_import.clear()
    return _Watch.run


def present_run() -> str:
    """The id of the run that this process watches."""
    return _Watch.run or watch()


def note_source(module: str, paths: Iterable[Path]) -> None:
    """Remember the source of a user's module, so that an edit has it imported again."""
    _at_import[module] |= {(str(path), digest(str(path))) for path in paths}


def reads(versions: Container[str]) -> Reads:
    """What was read for this run, or on import by the user's modules that `versions` names."""
    earlier = [each for name, each in _at_import.items() if f"module {name}" in versions]
    data = {each for each in set().union(*earlier) if not each[0].endswith(".py")}
    return {each for each in _Watch.reads | data if each[0] not in _Watch.written}


def digests(paths: Iterable[str], home: str = "") -> dict[str, str]:
    """What these files hold now."""
    return {path: digest(str(Path(home, path))) for path in paths}


def digest(path: str) -> str:
    try:
        status = Path(path).stat()
        return _digest(str(Path(path).absolute()), status.st_mtime_ns, status.st_size)
    except (OSError, ValueError):
        return ABSENT


@cache
def _digest(path: str, *status: int) -> str:
    if not Path(path).is_file():  # to read a pipe would take its content from the user's code
        return ABSENT
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        path, writes = arguments[0], bool(arguments[2] & (os.O_WRONLY | os.O_CREAT))
    elif event == "os.rename":
        path, writes = arguments[1], True
    else:
        return
    if not plugins.any_users_code():
        return
    caller = sys._getframe().f_back
    if isinstance(path, int) or not caller or caller.f_code.co_filename.startswith("<frozen imp"):
        return  # a descriptor, or a module being imported
    importing = None
    for frame, _ in walk_stack(caller):
        if frame.f_globals.get("__package__") == __package__:
            return  # the runner's own doing, even if a user's module called it
        if plugins.is_users(frame):
            _note(os.fsdecode(path), writes, importing)
            return
        if frame.f_code.co_name == "<module>" and not importing:
            importing = frame


def _note(given: str, writes: bool, importing: FrameType | None) -> None:
    """Note a file, by a relative path if it was opened by one."""
    absolute = os.path.abspath(given)  # noqa: PTH100
    if absolute.startswith(_NO_DATA) or _CACHED.search(absolute):
        return
    relative = not Path(given).is_absolute() and Path(absolute).anchor == Path(_Watch.home).anchor
    path = os.path.relpath(absolute, _Watch.home) if relative else absolute
    if writes:
        _Watch.written.add(path)
    elif not importing:
        _Watch.reads.add((path, digest(absolute)))
    elif not importing.f_code.co_filename.startswith(_NO_DATA):
        _Watch.reads.add(read := (path, digest(absolute)))
        _at_import[importing.f_globals.get("__name__", "").partition(".")[0]].add(read)
