"""Why a ring or a rater is suspect, in words."""

import numpy as np

from agents.trust.replay.latent_classes import TYPES
from analysis.ratings.rings import Ring
from market.support.arrays import Ints

NOTABLE = 0.3  # the least evidence, in nats, that is given as a reason
HURRIED = 1.5  # the evidence of timing from which a ring's window is called short

_OF_A_RING = {
    "together": "rate the same ratees far more often than chance has it",
    "timing": "rate within a short time",
    "new": "use new accounts",
    "extreme": "give extreme ratings",
    "unreturned": "are not rated back",
    "unverified": "have no verified purchase",
    "dissent": "go against the other raters",
}
_OF_A_RATING = {
    "new": "came from a new account",
    "extreme": "was extreme",
    "unreturned": "was not returned",
    "unverified": "was not verified",
    "dissent": "went against most other raters",
}
_OF_A_TYPE = {
    "deceptive": "It rates good ratees low and poor ones high.",
    "praiser": "It praises nearly everybody.",
    "smearer": "It runs down nearly everybody.",
    "shill": "It praises the same poor ratees as others of its kind.",
}
SIGNS = tuple(_OF_A_RATING)  # in the order of their bits


def of_a_ring(ring: Ring, names: list[str]) -> str:
    """Whom its members push, and what marks them, the weightiest first. It follows "whose"."""
    weightiest = sorted(ring.evidence, key=lambda name: -ring.evidence[name])
    signs = [name for name in weightiest if ring.evidence[name] > NOTABLE] or weightiest[:1]
    words = dict(_OF_A_RING)
    if len(ring.targets) == 1:
        words["together"] = "are alike in how much they rate"
    if ring.evidence.get("timing", 0) < HURRIED:
        words["timing"] = "rate mostly in one period"
    pushes = [
        f"{push} {_first_of([names[ratee] for ratee in ratees])}"
        for push, praise in (("praise", 1), ("smear", 0))
        if len(ratees := ring.targets[ring.targets % 2 == praise] // 2)
    ]
    marks = _listed([words[name] for name in signs])
    return f"{len(ring.members):,} members {', and '.join(pushes)}. They {marks}."


def of_raters(types: Ints, signs: Ints) -> np.ndarray:
    """[rater]: what its type and its oddest rating show. `signs` has a bit for each of `SIGNS`."""
    sentences = np.full((len(TYPES), 2 ** len(SIGNS)), "", object)
    for kind, bits in np.ndindex(sentences.shape):
        shown = [sign for bit, sign in enumerate(_OF_A_RATING.values()) if bits >> bit & 1]
        rating = f"One of its ratings {_listed(shown)}." if shown else ""
        sentences[kind, bits] = f"{_OF_A_TYPE.get(TYPES[kind], '')} {rating}".strip()
    return sentences[types, signs]


def _first_of(names: list[str]) -> str:
    return _listed(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} more"


def _listed(items: list[str]) -> str:
    return " and ".join(items) if len(items) < 3 else f"{', '.join(items[:-1])}, and {items[-1]}"
