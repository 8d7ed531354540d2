"""The source of a user's own code, by which an edit is noticed. What the code reads is not."""

import ast
import linecache
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import sha256
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from types import CodeType
from typing import Any

from market.support.source import PACKAGE_NAMES
from scenarios.user_code.pickling import INSTALLED, functions_of

_ALWAYS_THERE = {*sys.stdlib_module_names, "__main__", *PACKAGE_NAMES}
_distributions = cache(metadata.packages_distributions)

_known_modules: dict[str, str] = {}
"""The digest of each module of the user's own, as it was when this process last used it."""


def definitions(given: Any) -> str:
    """The source of the user's classes and functions that an object reaches, and its numbers.

    Comments and line numbers are left out, so a notebook's cell may be run again or moved.
    """
    sources = {source for code in functions_of(given) for source in _definitions_around(code)}
    state = {} if isinstance(given, type) else getattr(given, "__dict__", {})
    plain = {name: value for name, value in state.items() if isinstance(value, int | float | str)}
    return "\n".join([*sorted(sources), ascii(plain)])


def imported_modules(sources: Iterable[str]) -> dict[str, str]:
    """What these sources import: the version of a library, or the digest of a user's module.

    The imports of the user's modules are followed in turn.
    """
    found: dict[str, str] = {}
    pending = [name for source in sources for name in _imports(source)]
    for name in pending:
        if name in found or name in _ALWAYS_THERE:
            continue
        if files := _files(name):
            found[name] = _known_modules[name] = digest_of(files)
            pending += [each for file in files for each in _imports(file)]
        elif libraries := _distributions().get(name):
            found[name] = metadata.version(libraries[0].lower())
    return found


def forget_edited_modules() -> None:
    """Have the user's modules imported again if one was edited, as may happen in a notebook."""
    if any(digest_of(_files(name)) != digest for name, digest in _known_modules.items()):
        for name in [name for name in sys.modules if name.partition(".")[0] in _known_modules]:
            del sys.modules[name]
        _known_modules.clear()


def _definitions_around(code: CodeType) -> Iterator[str]:
    """The source of a function, and that of the class of which it is a method."""
    names = code.co_qualname.split(".")[-2:]
    for node in _nodes("".join(linecache.getlines(code.co_filename))):
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.Lambda):
            first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
            holds_it = first <= code.co_firstlineno <= (node.end_lineno or first)
            if holds_it and getattr(node, "name", "<lambda>") in names:
                yield ast.unparse(node)


@lru_cache
def _nodes(source: str) -> list[ast.AST]:
    with suppress(SyntaxError, ValueError):
        return list(ast.walk(ast.parse(source)))
    return []


def _imports(source: str) -> Iterator[str]:
    """The top-level modules that a source imports, wherever it does so."""
    for node in _nodes(source):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _files(module: str) -> list[str]:
    """The content of a module's files, unless it is missing or a library."""
    if not (spec := find_spec(module)):
        return []
    folders = spec.submodule_search_locations
    paths = [path for folder in folders or [] for path in sorted(Path(folder).rglob("*.py"))]
    paths = paths if folders else [Path(spec.origin or "")]
    own = [path for path in paths if path.is_file() and not str(path).startswith(INSTALLED)]
    return [path.read_text("utf-8-sig", errors="backslashreplace") for path in own]


def digest_of(texts: Iterable[str]) -> str:
    """A short name that differs if any of these texts does."""
    digest = sha256()
    for text in texts:
        digest.update(text.encode() + b"\0")
    return digest.hexdigest()[:32]
