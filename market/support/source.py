"""Telling when code has changed, so that a cache never outlives what filled it."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from hashlib import blake2b
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE_NAMES = ("market", "agents", "analysis", "scenarios")
_IMPORT = re.compile(rb"^(?:from \S+ )?import (?:\([^)]*\)|.*)", re.MULTILINE)


@cache
def source_digest(module: Path) -> str:
    """A digest of a module's file, and of all that it imports at its top from Emptor."""
    files, digest = [module], blake2b(digest_size=8)
    for file in files:
        source, imported = _read(file)
        digest.update(source)
        files += [each for each in imported if each not in files]
    return digest.hexdigest()


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """A module's source, alike on every system, and the files that it imports."""
    source = file.read_bytes().replace(b"\r\n", b"\n")
    names = [name.split(".") for name in _imported_names(source)]
    places = [ROOT.joinpath(*name) for name in names if name[0] in PACKAGE_NAMES]
    files = [p / "__init__.py" if p.is_dir() else p.with_suffix(".py") for p in places]
    return source, [file for file in files if file.is_file()]


def _imported_names(source: bytes) -> Iterator[str]:
    """All that may be a module. In `from a import b`, that is both `a` and `a.b`."""
    # Every process does this as it starts, so only the imports are parsed.
    for statement in ast.parse(b"\n".join(_IMPORT.findall(source))).body:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            yield statement.module
            yield from (f"{statement.module}.{alias.name}" for alias in statement.names)
