"""The policies that a market's buyers follow: each is solved once, and then cached."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from agents.planning.problem import Problem
from market.support.errors import InputError
from market.support.source import source_digest

if TYPE_CHECKING:
    from agents.planning.policy import Policy

# A sweep may need thousands of policies, so the oldest is dropped from memory.
_MOST_IN_MEMORY = 64
_policies: dict[str, "Policy"] = {}


@dataclass(frozen=True)
class PolicySpec:
    """All that decides a market policy. Specs with the same content are equal."""

    problem: Problem = field(compare=False)
    work: float = field(default=1.0, compare=False)
    """How long to solve, as a multiple of the usual amount."""
    key: str = field(init=False)

    def __post_init__(self) -> None:
        content = f"{_solver()} {float(self.work)} {self.problem.to_json()}"
        object.__setattr__(self, "key", blake2b(content.encode(), digest_size=16).hexdigest())


def policy_for(spec: PolicySpec) -> "Policy":
    """The spec's policy: from memory, or else from the disk cache, or else newly solved."""
    if spec.key not in _policies:
        provide(spec, _load_or_solve(spec))
    return _policies[spec.key]


def provide(spec: PolicySpec, policy: "Policy") -> None:
    """Hand this process a policy that was solved elsewhere."""
    _policies.setdefault(spec.key, policy)
    if len(_policies) > _MOST_IN_MEMORY:
        del _policies[next(iter(_policies))]


def cache_folder() -> Path:
    """Where policies are kept: `$EMPTOR_CACHE`, or the user's cache folder."""
    return Path(os.environ.get("EMPTOR_CACHE") or user_cache_path("emptor"))


@cache
def _solver() -> str:
    """What solves a spec: the solver's source, and the libraries that do its arithmetic."""
    source = source_digest(Path(__file__).with_name("market_policy.py"))
    return " ".join([source, *map(version, ("numpy", "numba", "llvmlite"))])


def _load_or_solve(spec: PolicySpec) -> "Policy":
    from agents.planning.policy import Policy  # Numba is slow to import.
    from agents.solvers.market_policy import solve_for_market

    path = cache_folder() / f"policy-{spec.key}.npz"
    with suppress(OSError, InputError):
        return Policy.load(path)
    policy = solve_for_market(spec.problem, spec.work)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        policy.save(path)
    return policy
