"""What the belief holds about the advisors, in plain words."""

import numpy as np

from agents.adaptive.belief import CommunityBelief
from agents.adaptive.smc.conducts import praise_of

# A way of speaking is mentioned only if this share of the advisors has it.
_WORTH_SAYING = 0.1


def describe_advisors(belief: CommunityBelief) -> str:
    """The two commonest ways of speaking that it expects now, or nothing if it has met nobody."""
    slots = [slot for name, slot in belief.roster.slots.items() if belief.task.has_advisor(name)]
    if not slots:
        return ""
    conducts, model = belief.conducts()[slots], belief.model
    reliability = model.reliability[conducts]
    praise = praise_of(belief.rules, model.chances).mean(axis=0)[conducts]
    # An advisor gets the first of these that fits it.
    deeds = {
        "be honest": reliability > 0.8,
        "lie": reliability < -0.25,
        "be right only about some sellers": reliability > 0.25,
        "praise every seller": praise > 0.7,
        "run down every seller": praise < 0.3,
        "guess": np.full(conducts.shape, True),
    }
    fitting = np.argmax([*deeds.values()], axis=0)
    shares = [float(((fitting == d) @ belief.sampler.weights).mean()) for d in range(len(deeds))]
    (most, first), (share, second), *_ = sorted(zip(shares, deeds, strict=True), reverse=True)
    rest = f", and {share:.0%} to {second}" if share >= _WORTH_SAYING else ""
    return f"It expects {most:.0%} of the advisors that it has met to {first}{rest}."
