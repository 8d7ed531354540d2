"""What a sampled belief holds about the advisors, in plain words."""

from collections import Counter

import numpy as np

from agents.adaptive.smc.sampler import Sampler

_DEEDS = {
    "liar": "lie",
    "praise": "praise every seller",
    "slander": "run down every seller",
    "shill": "praise some poor sellers",
    "some praise": "praise some poor sellers",
    "mostly praise": "praise most sellers",
    "some slander": "run down some good sellers",
    "mostly slander": "run down most sellers",
    "colluder": "lie about some sellers",
    "half liar": "lie about some sellers",
    "weak honest": "be honest but often wrong",
    "weaker honest": "be honest but often wrong",
    "weak liar": "lie",
    "weaker liar": "lie",
}
# A kind of advisor is mentioned only if it makes up this share of them.
_WORTH_SAYING = 0.1


def describe_advisors(belief: Sampler) -> str:
    """The two commonest kinds of conduct that it expects now, or nothing if it has met nobody."""
    roster, rules = belief.roster, belief.rules
    slots = [slot for name, slot in roster.present.items() if name not in roster.strangers.values()]
    if not slots:
        return ""
    types, paths, _ = belief.particles.advisors
    acting_as = types[slots] * (paths[slots] & 1)  # an attacker who is off acts as type 0
    chances = np.bincount(acting_as.ravel(), np.tile(belief.weights, len(slots))) / len(slots)
    shares: Counter[str] = Counter()
    for kind, chance in zip(belief.types.kinds, chances, strict=False):
        if isinstance(kind.conduct, str):
            shares[_DEEDS[kind.conduct]] += chance
        else:
            shares["lie" if rules.liars[kind.conduct] else f"be {rules.types[kind.conduct]}"] += (
                chance
            )
    (first, most), *others = shares.most_common(2)
    rest = [f", and {share:.0%} to {deed}" for deed, share in others if share >= _WORTH_SAYING]
    return f"It expects {most:.0%} of the advisors that it has met to {first}{''.join(rest)}."
