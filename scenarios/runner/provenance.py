"""The software that makes rows: Emptor's code and its libraries."""

import platform
from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import sha256
from importlib import metadata

from scenarios.user_code.pickling import PACKAGES

_LIBRARIES = ("mesa", "numpy", "numba", "llvmlite", "pandas", "scipy", "pyarrow", "pydantic")
# Matplotlib's version is recorded, but it decides no row.
_DRAWING = "matplotlib"
_SUBPACKAGES_THAT_MAKE_NO_ROWS = {"browser", "commands", "plots", "report"}


@cache
def code_digest() -> str:
    """A digest of the code that can decide a row. An edited clone keeps its version number."""
    return digest_of(
        path.read_text(encoding="utf-8")
        for package in PACKAGES
        for path in sorted(package.rglob("*.py"))
        if path.stem.isidentifier()
        and path.relative_to(package).parts[0] not in _SUBPACKAGES_THAT_MAKE_NO_ROWS
    )


def versions() -> dict[str, str]:
    """The versions of Python, Emptor and its libraries."""
    found = {name: metadata.version(name) for name in ("emptor", *_LIBRARIES, _DRAWING)}
    return found | {"python": platform.python_version()}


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
