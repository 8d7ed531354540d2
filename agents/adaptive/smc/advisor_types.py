"""The advisor types of a buyer who expects to be attacked: the rules' own, and distortions of them.

A type has three traits: its *conduct* toward sellers, how it speaks of advisors, and what they take
it for. The last two are its *standing*. A *steady* type always has its traits. A *switching* type
has them while it is on, and is honest while it is off. It follows a Markov chain of its own, or
else the *phase*, which all coordinated attackers share.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from agents.adaptive.smc.seller_states import SellerStates
from agents.adaptive.smc.stances import advisor_channel, seller_channel
from market import Rules
from market.support.arrays import Bytes, Floats, Floats32, Ints

ON_SELLERS, ON_ADVISORS, SEEN_AS = range(3)
"""The traits. The honest type has the value 0 in each."""

# The default mix. The rules' own types share what these leave, in the rules' proportions.
WEAK, UNCOORDINATED = 0.04, 0.03
# Coordinated attackers have one of these conducts, with these shares of the default mix.
CONDUCTS = {
    "liar": 0.1,
    "praise": 0.075,
    "slander": 0.075,
    "shill": 0.07,
    "colluder": 0.06,
    "some praise": 0.012,
    "some slander": 0.012,
    "half liar": 0.015,
    "mostly praise": 0.008,
    "mostly slander": 0.008,
}
STANDINGS = {"open": 0.4, "quiet": 0.3, "disguised": 0.15, "erratic": 0.15}
_WEAK: dict[tuple[str | int, str], float] = {
    ("weak honest", "weak honest"): 0.35,
    ("weaker honest", "weaker honest"): 0.2,
    ("weak liar", "weak liar"): 0.1,
    ("weaker liar", "weaker liar"): 0.1,
    (0, "weaker honest"): 0.25,
}
_CHAINS = {  # the chance of being on when first met, of turning on, and of turning off
    "soon": (0, 0.15, 0),
    "late": (0, 0.02, 0),
    "by turns": (0.5, 0.12, 0.12),
    "by chance": (0.4, 0.4, 0.6),
}
_UNCOORDINATED = {
    ("liar", "open", "soon"): 0.2,
    ("liar", "quiet", "soon"): 0.07,
    ("praise", "quiet", "soon"): 0.07,
    ("slander", "quiet", "soon"): 0.07,
    ("liar", "erratic", "late"): 0.14,
    ("liar", "erratic", "by turns"): 0.15,
    ("liar", "open", "by chance"): 0.3,
}
# The candour of a type that switches on and off is averaged over this many rounds ahead.
_AHEAD = 5
# That average assumes that coordinated attackers switch with this chance each round.
_PHASE_RATE = 0.02


class AdvisorType(NamedTuple):
    """A number stands for the conduct or standing of that type in the rules."""

    conduct: str | int
    standing: str | int
    chain: str | None = None


class TypeArrays(NamedTuple):
    """The types, for kernels: steady ones first, then those with a chain, then the coordinated."""

    prior: Floats  # [type]: the default mix
    traits: Bytes  # [trait, type], while it is on
    chains: Floats  # [chain, (on at first, on in the long run, persistence in a round)]
    steady: int  # the number of steady types
    rows: Ints  # [trait + 1]: where each trait's values begin, if all are listed in turn


class AdvisorTypes:
    """The types for one set of rules. The rules' own come first."""

    def __init__(self, rules: Rules) -> None:
        self.states = SellerStates(rules)
        self.on_sellers, conducts = seller_channel(rules, self.states)
        self.on_advisors, standings = advisor_channel(rules)
        mix = _default_mix(rules)
        self.kinds = list(mix)
        traits = [(conducts[kind.conduct], *standings[kind.standing]) for kind in mix]
        first, up, down = np.array([_CHAINS[kind.chain] for kind in mix if kind.chain]).T
        self.arrays = TypeArrays(
            np.array([*mix.values()]) / sum(mix.values()),
            np.array(traits, np.uint8).T.copy(),
            np.stack([first, up / (up + down), 1 - up - down], axis=1),
            len(rules.types) + len(_WEAK),
            np.cumsum([0, *np.max(traits, axis=0) + 1]),
        )
        praise = self.states.given_level @ self.on_sellers.praise
        self.praise = praise[:, self.arrays.traits[ON_SELLERS]].T  # [type, level]
        candour = self.praise[:, -1] - self.praise[:, 0]
        self.reliability = self._reliability(candour / max(abs(candour).max(), 1e-9))
        """[off or on, type]: its mean candour in the next rounds, from −1 to 1."""
        lies = (candour < -1e-9) | [kind.conduct in CONDUCTS for kind in mix]
        self.liars = np.array([np.full(len(lies), lies[0]), lies], np.float32)
        """[off or on, type]: 1 if it is ready to mislead about some seller."""

    def _reliability(self, candour: Floats) -> Floats32:
        chains, steady = self.arrays.chains, self.arrays.steady
        shared = [(0, 0.5, 1 - 2 * _PHASE_RATE)] * (len(candour) - steady - len(chains))
        _, lasting, persistence = np.array([*chains, *shared]).T
        kept = np.power.outer(persistence, np.arange(1, _AHEAD + 1)).mean(axis=1)
        on = np.ones((2, len(candour)))
        on[:, steady:] = lasting + kept * (np.array([[0], [1]]) - lasting)
        return (on * candour + (1 - on) * candour[0]).astype(np.float32)


def _default_mix(rules: Rules) -> dict[AdvisorType, float]:
    own = 1 - WEAK - UNCOORDINATED - sum(CONDUCTS.values())
    mix = {AdvisorType(k, k): own * share for k, share in enumerate(rules.advisor_prior)}
    mix |= {AdvisorType(*kind): WEAK * share for kind, share in _WEAK.items()}
    mix |= {AdvisorType(*kind): UNCOORDINATED * share for kind, share in _UNCOORDINATED.items()}
    for conduct, share in CONDUCTS.items():
        mix |= {AdvisorType(conduct, name): share * part for name, part in STANDINGS.items()}
    return mix


types_for = lru_cache(16)(AdvisorTypes)
