"""The software that makes rows: Emptor's code, its libraries, and what a user's files import."""

import ast
import platform
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from scenarios.runner import inputs
from scenarios.user_code.pickling import LIBRARIES, PACKAGES

_LIBRARIES = ("mesa", "numpy", "numba", "llvmlite", "pandas", "scipy", "pyarrow", "pydantic")
_DRAWING = "matplotlib"  # it is recorded, but decides no row
_MAKE_NO_ROWS = {"browser", "commands", "plots", "report"}  # subpackages

_distributions = cache(metadata.packages_distributions)


@cache
def code_digest() -> str:
    """A digest of the code that can decide a row. An edited clone keeps its version number."""
    return digest_of(
        path.read_text(encoding="utf-8")
        for package in PACKAGES
        for path in _source_files(package)
        if path.relative_to(package).parts[0] not in _MAKE_NO_ROWS
    )


def versions(sources: Iterable[str] = ()) -> dict[str, str]:
    """The versions of Python, Emptor, its libraries and all that these sources import.

    A module that is not installed as a library has a digest of its source for a version.
    """
    found = {name: metadata.version(name) for name in ("emptor", *_LIBRARIES, _DRAWING)}
    found["python"] = platform.python_version()
    seen = {*found, *sys.stdlib_module_names, "__main__", *(path.name for path in PACKAGES)}
    pending = [name for source in sources for name in imports(source)]
    for name in pending:
        if name in seen:
            continue
        seen.add(name)
        for distribution in _distributions().get(name, []):
            _add_library(distribution, found)
        if paths := own_files(name):
            inputs.note_source(name, paths)
            found[f"module {name}"] = digest_of(inputs.digest(str(path)) for path in paths)[:12]
            pending += [each for path in paths for each in imports(path.read_bytes())]
    return found


def own_files(module: str) -> list[Path] | None:
    """The files of a user's module, of which a missing one has none. None if it is a library."""
    if module in sys.stdlib_module_names:
        return None
    if (spec := find_spec(module)) is None:
        return []
    places = spec.submodule_search_locations or [spec.origin or ""]
    if all(place.startswith(tuple(LIBRARIES)) for place in places):
        return None
    return [path for place in places for path in _source_files(Path(place))]


def difference(old: Mapping[str, str], new: Mapping[str, str]) -> str | None:
    """The first version in `old` that is not as in `new`, in words."""
    for name in sorted({*old, *new} - {_DRAWING}):
        if old.get(name) != new.get(name):
            return f"another {name} ({old.get(name, 'none')}, and {new.get(name, 'none')} here)"
    return None


def digest_of(texts: Iterable[str]) -> str:
    digest = sha256()
    for text in texts:
        digest.update(text.encode() + b"\0")
    return digest.hexdigest()[:32]


def _source_files(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place] if place.is_file() else []
    return sorted(path for path in place.rglob("*.py") if path.stem.isidentifier())


def imports(source: str | bytes) -> Iterator[str]:
    """The top-level modules that a source imports, wherever it does so."""
    with suppress(SyntaxError, ValueError):  # such as a compiled module
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]


def _add_library(name: str, found: dict[str, str]) -> None:
    """Add a library's version, and those of the libraries that it requires."""
    name = name.lower().replace("_", "-")
    if name not in found:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
            for requirement in metadata.requires(name) or []:
                if ";" not in requirement:  # not one for an extra, or for some platforms
                    _add_library(re.split(r"[^\w.-]", requirement)[0], found)
