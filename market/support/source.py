"""Telling when code has changed, so that a cache never outlives what filled it."""

import re
from functools import cache
from hashlib import blake2b
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from ((?:market|agents)[\w.]*) import", re.MULTILINE)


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
    places = [_ROOT.joinpath(*name.decode().split(".")) for name in _IMPORT.findall(source)]
    return source, [p / "__init__.py" if p.is_dir() else p.with_suffix(".py") for p in places]
