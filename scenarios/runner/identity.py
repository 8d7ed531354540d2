"""What makes two runs the same study: their scenarios, the user's code and the software."""

import json
import platform
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

import tomli_w

from agents.llm.buyer import LIMITS
from market.support.errors import InputError
from scenarios.overrides import assign
from scenarios.runner.points import Point
from scenarios.schema.recorded import with_relative_paths
from scenarios.schema.scenario import Scenario
from scenarios.user_code.pickling import PACKAGES
from scenarios.user_code.plugins import Code, is_emptors, kind_of
from scenarios.user_code.sources import definitions, digest_of, imported_modules

PLAYED_AGAIN = "Your own code plays again, as what it played before is reused only with --resume."
_POINTS_CHECKED = 200
_LIBRARIES = ("mesa", "numpy", "numba", "llvmlite", "pandas", "scipy", "pyarrow", "pydantic")
# Matplotlib's version is recorded, but it decides no row.
_DRAWING = "matplotlib"
_SUBPACKAGES_THAT_MAKE_NO_ROWS = {"browser", "commands", "plots", "report"}


@dataclass(frozen=True)
class Reuse:
    """What the user asks to be done with work that is stored already."""

    fresh: bool = False
    resume: bool = False

    def __post_init__(self) -> None:
        if self.fresh and self.resume:
            raise InputError("--fresh reuses nothing and --resume all that it can; give only one")

    def allows(self, own_code: Mapping[str, str]) -> bool:
        """Whether to reuse it. Only the user knows if what their own code reads has changed."""
        return self.resume or not (self.fresh or own_code)

    @property
    def fresh_option(self) -> str:
        """What to type to reuse nothing."""
        return "--fresh in place of --resume" if self.resume else "--fresh"

    def way_on(self, has_own_code: bool) -> str:
        """How to finish work that was cut short, in words."""
        changes = ["without --fresh"] * self.fresh + ["with --resume"] * has_own_code
        return f"repeat the command {' and '.join(changes)}".strip()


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


def software(sources: Iterable[str]) -> dict[str, str]:
    """All that a worker on another machine must have too, if it is to play these sources."""
    return versions() | imported_modules(sources) | {"build of Emptor": code_digest()}


def fingerprint(points: Sequence[Point]) -> str:
    """A digest of all in the scenarios, and in their recorded files, that decides a row."""
    contents = ([point.coordinates, _resolved(point.scenario)] for point in points)
    return digest_of(json.dumps(content, sort_keys=True) for content in contents)


def own_code(points: Sequence[Point]) -> dict[str, str]:
    """A digest of each file, module and object of the user's own that these points play."""
    texts = named_sources(points)
    for code in with_objects(points):
        texts |= {reference: definitions(each) for reference, each in code.objects.items()}
    digests = {name: digest_of([text]) for name, text in texts.items()}
    return digests | imported_modules(texts.values())


def named_sources(points: Sequence[Point]) -> dict[str, str]:
    """The source of each file that these points name, and an import of each module."""
    roles = {entry.role_name for point in points for _, entry in point.scenario.role_entries()}
    modules = sorted(role.partition(":")[0] for role in roles if kind_of(role) == "module")
    files = {name: text for point in points for name, text in point.scenario.files.items()}
    return files | {name: f"import {name}" for name in modules if not is_emptors(name)}


def changed(old: Mapping[str, str], new: Mapping[str, str]) -> str | None:
    """The first difference between two results of `own_code`, in words."""
    names = [name for name in {**new, **old} if old.get(name) != new.get(name)]
    return f"made before {names[0].rpartition(':')[2]} changed" if names else None


def with_objects(points: Iterable[Point]) -> list[Code]:
    """The code that these points carry, each once, where it holds classes or instances."""
    codes = {id(point.scenario.code): point.scenario.code for point in points}
    return [code for code in codes.values() if code.objects]


def scenario_file(scenario: Scenario, points: list[Point], folder: Path = Path()) -> str:
    """The scenario as a file in this folder that gives these points again.

    Its defaults are written out, unless the sweep changes a key that other defaults depend on,
    such as a buyer's strategy.
    """
    sample = points[:: len(points) // _POINTS_CHECKED + 1]
    whole = not scenario.sweep or all(_changes_only_its_keys(point, scenario) for point in sample)
    keys = scenario.all_keys() if whole else scenario.stated_keys()
    return scenario.code.with_notice(tomli_w.dumps(with_relative_paths(keys, folder)))


def _changes_only_its_keys(point: Point, scenario: Scenario) -> bool:
    before, after = scenario.all_keys(), point.scenario.all_keys()
    try:
        for key in [*reversed(point.settings), "sweep"]:
            assign(before, key, None)
            assign(after, key, None)
    except InputError:
        return False
    return before == after


def _resolved(scenario: Scenario) -> str:
    keys = scenario.all_keys()
    for idle in "title", "description", "replications":
        keys.pop(idle, None)
    for buyer in scenario.language_models:
        for limit in LIMITS:
            keys["buyers"][scenario.buyers.index(buyer)].pop(limit, None)
    if scenario.recorded:
        # The files count by their digests, wherever they lie.
        keys["recorded"] |= {"ratings": "", "truth": ""}
    return tomli_w.dumps(keys) + "".join(scenario.crowd.files.values() if scenario.crowd else ())
