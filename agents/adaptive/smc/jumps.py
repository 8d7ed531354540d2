"""Metropolis proposals of whole explanations, which no change of one advisor could reach.

A jump permutes the types of all advisors at once, as from the world where these are honest to the
mirror world where they are the liars. It may also flip the phase over a spell of rounds.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from agents.adaptive.smc.advisor_types import (
    CONDUCTS,
    ON_ADVISORS,
    SEEN_AS,
    STANDINGS,
    AdvisorType,
    AdvisorTypes,
    TypeArrays,
)
from agents.adaptive.smc.evidence import NOBODY
from agents.adaptive.smc.likelihood import Advisors
from agents.adaptive.smc.stances import SHARPNESS
from market.support.arrays import Bools, Bytes, Floats, Ints
from market.support.jit import cached_njit, inner_njit

# Each kind of permutation has two chances: alone, and together with a flip of the phase.
_CHANCES = {
    "none": (0, 0.14),
    "mirror": (0.16, 0),
    "honest": (0.14, 0.18),
    "deceptive": (0.08, 0.08),
    "both": (0.08, 0),
    "rotation": (0.08, 0),
    "weak": (0.06, 0),
}
_LONGEST_SPELL = 30


class Jumps(NamedTuple):
    """Each is drawn as often as its inverse, so the proposal is symmetric."""

    permutations: Bytes  # [jump, type]: what it becomes
    flips: Bools  # [jump]
    edges: Floats  # the cumulative chances of all but the last


@lru_cache(16)
def jumps_for(types: AdvisorTypes) -> Jumps:
    jumps = [
        (order, flips, chance * weight / sum(w for _, w in members) / 2)
        for kind, members in _permutations(types).items()
        for flips, chance in zip((False, True), _CHANCES[kind], strict=True)
        for each, weight in (members if chance else ())
        for order in (each, each.argsort().astype(np.uint8))
    ]
    permutations, flips, chances = map(np.array, zip(*jumps, strict=True))
    return Jumps(permutations, flips, chances.cumsum()[:-1])


def _permutations(types: AdvisorTypes) -> dict[str, list[tuple[Bytes, float]]]:
    """Each kind's permutations, with their weights."""

    def cycling(*cycles: Sequence[int], steps: int = 1) -> Bytes:
        order = np.arange(len(types.kinds), dtype=np.uint8)
        for cycle in cycles:
            order[[*cycle]] = np.roll(order[[*cycle]], steps)
        return order

    def at(conduct: str, standing: str) -> int:
        return types.kinds.index(AdvisorType(conduct, standing))

    mirror, prior = _mirror_images(types), types.arrays.prior
    honest, liar = 0, mirror[0] or at("liar", "open")
    attackers = np.array([[at(name, each) for each in STANDINGS] for name in CONDUCTS])
    others = [k for k in attackers.flat if k != liar]
    weak = [[at(f"{d} {name}", f"{d} {name}") for name in ("honest", "liar")] for d in SHARPNESS]
    change = ((types.praise - types.praise[honest]) ** 2).sum(axis=1) + 0.1
    return {
        "none": [(cycling(), 1)],
        "mirror": [(cycling(*((a, b) for a, b in mirror.items() if a < b)), 1)],
        "honest": [(cycling((honest, k)), prior[k] * change[k]) for k in attackers.flat],
        "deceptive": [(cycling((liar, k)), prior[k]) for k in others],
        "both": [(cycling((honest, liar, k)), prior[k]) for k in others],
        "rotation": [
            (cycling(*rows, steps=steps), 1)
            for rows in (attackers, attackers.T)
            for steps in range(1, rows.shape[1])
        ],
        "weak": [(cycling((honest, a), (liar, b)), 1) for a, b in weak],
    }


def _mirror_images(types: AdvisorTypes) -> dict[int, int]:
    """Pairs each type with the one that speaks most like it, were good and bad swapped."""
    traits, words = types.arrays.traits, types.on_advisors.praise  # words: [seen as, trait]
    speaks = (words[0] - words.mean(axis=0))[traits[ON_ADVISORS], None]
    seen = 0.3 * (words[:, 0] - words[:, 0].mean())[traits[SEEN_AS], None]
    plain = np.hstack([types.praise, speaks, seen])
    mirrored = np.hstack([types.praise[:, ::-1], -speaks, -seen])
    distances = ((plain[:, None] - mirrored) ** 2).sum(axis=2).round(9)
    mobile = [k for k, kind in enumerate(types.kinds) if not kind.chain]
    pairs = combinations_with_replacement(mobile, 2)
    images: dict[int, int] = {}
    for a, b in sorted(pairs, key=distances.__getitem__):
        if a not in images and b not in images:
            images |= {a: b, b: a}
    return images


@inner_njit()
def _spell(rounds: int, shape: float, start: float, length: float) -> int:
    """The bits of some rounds in a row: the latest few, all before those, or a spell between."""
    spell = (2 << int(length**3 * _LONGEST_SPELL)) - 1
    if shape > 0.85:
        spell <<= int(start**2 * rounds)
    elif shape > 0.48:
        spell = ~spell
    elif shape > 0.43:
        spell = -1
    return spell & (2 << rounds) - 1


@cached_njit()
def propose(
    proposal: Advisors,
    advisors: Advisors,
    cohorts: Ints,
    model: TypeArrays,
    jumps: Jumps,
    rounds: int,
    uniforms: Floats,
) -> None:
    """`proposal` gets a jump from each particle, by its four `uniforms`.

    The phase's spell lies within the last `rounds`.
    """
    count = len(advisors.phase)
    chosen = np.empty(count, np.int64)
    for n in range(count):
        chosen[n] = np.searchsorted(jumps.edges, uniforms[0, n])
        spell = _spell(rounds, uniforms[1, n], uniforms[2, n], uniforms[3, n])
        proposal.phase[n] = advisors.phase[n] ^ (spell if jumps.flips[chosen[n]] else 0)
    for slot in range(len(cohorts)):
        for n in range(count if cohorts[slot] != NOBODY else 0):
            proposal.types[slot, n] = kind = jumps.permutations[chosen[n], advisors.types[slot, n]]
            own = -1 if kind < model.steady else advisors.paths[slot, n]
            coordinated = kind >= model.steady + len(model.chains)
            proposal.paths[slot, n] = proposal.phase[n] if coordinated else own
