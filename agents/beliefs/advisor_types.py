"""The advisor types of a buyer who expects to be attacked: the rules' own, and distortions of them.

A *stance* is a table of answers, and one is drawn for each pair of an advisor and a subject in a
task. A *steady* type has three traits: its chances of each stance on sellers, its chances of each
stance on advisors, and the type that others take it for. A *switching* type is honest while it is
off, and acts as a steady type while it is on. It follows a Markov chain of its own, or else the
*phase*, which all coordinated advisors share.
"""

from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from agents.beliefs.channel import Channel
from market import Rules
from market.arrays import Bytes, Floats, Floats32

ON_SELLERS, ON_ADVISORS, SEEN_AS = range(3)
"""The traits. The honest type has the value 0 in each."""

# The default mix. The rules' types share what these leave, in the rules' proportions.
BIASED, PARTIAL, WEAK, UNCOORDINATED, COORDINATED = 0.10, 0.06, 0.05, 0.04, 0.06
SELLER_BIAS, ADVISOR_BIAS = 0.008, 0.02  # the chance that a pair has a fixed good, or bad, word
_SHARPNESS = 0.7, 0.4  # what is left of the rules' tables in a weak type, beside a guess
_AHEAD = 5  # rounds, over which the candour of a switching type is averaged
_PHASE_RATE = 0.05  # of switching, for that average alone

_LIES = {  # the chance of a lie about a good seller, and about a poor one
    "liar": (1, 1),
    "praise": (0, 1),
    "slander": (1, 0),
    "shill": (0, 0.4),
    "smear": (0.4, 0),
    "half liar": (0.45, 0.45),
    "mostly praise": (0.4, 1),
    "mostly slander": (1, 0.4),
}
_STANDINGS = {"open": 0.4, "quiet": 0.4, "erratic": 0.2}
"""An attacker passes among advisors for the worst type, for the honest one, or for either."""
_CHAINS = {  # the chance of being on when first met, of turning on, and of turning off
    "soon": (0, 0.15, 0),
    "late": (0, 0.02, 0),
    "by turns": (0.5, 0.12, 0.12),
    "by chance": (0.4, 0.4, 0.6),
}
_UNCOORDINATED = {
    ("soon", "open liar"): 0.2,
    ("soon", "quiet liar"): 0.07,
    ("soon", "quiet praise"): 0.07,
    ("soon", "quiet slander"): 0.07,
    ("late", "erratic liar"): 0.14,
    ("by turns", "erratic liar"): 0.15,
    ("by chance", "open liar"): 0.3,
}
_COORDINATED = {"open liar": 0.55, "quiet liar": 0.15, "quiet praise": 0.15, "quiet slander": 0.15}


class TypeArrays(NamedTuple):
    """The types, for kernels: steady ones first, then those with a chain, then the coordinated."""

    prior: Floats  # [type]
    traits: Bytes  # [trait, type], while it is on
    chains: Floats  # [chain, (on at first, on in the long run, persistence in a round)]
    steady: int  # how many types are


class AdvisorTypes:
    """The types for one set of rules. The rules' own come first."""

    def __init__(self, rules: Rules) -> None:
        self.on_sellers, conducts = _seller_channel(rules)
        self.on_advisors, standings = _advisor_channel(rules)
        steady = _steady_types(rules)
        self.names = [
            *steady,
            *(f"{name} {chain}" for chain, name in _UNCOORDINATED),
            *(f"coordinated {name}" for name in _COORDINATED),
        ]
        acts_as = [*steady, *(name for _, name in _UNCOORDINATED), *_COORDINATED]
        shares = [
            *(share for share, _, _ in steady.values()),
            *(UNCOORDINATED * share for share in _UNCOORDINATED.values()),
            *(COORDINATED * share for share in _COORDINATED.values()),
        ]
        traits = [(conducts[steady[name][1]], *standings[steady[name][2]]) for name in acts_as]
        first, up, down = np.array([_CHAINS[chain] for chain, _ in _UNCOORDINATED]).T
        chains = np.stack([first, up / (up + down), 1 - up - down], axis=1)
        self.arrays = TypeArrays(
            np.array(shares) / sum(shares),
            np.array(traits, np.uint8).T.copy(),
            chains,
            len(steady),
        )

        praise = self.on_sellers.praise[:, self.arrays.traits[ON_SELLERS]].T  # [type, level]
        candour = praise[:, -1] - praise[:, 0]
        self.reliability = self._reliability(candour / max(abs(candour).max(), 1e-9))
        """[off or on, type]: its mean candour in the next rounds, from −1 to 1."""
        lying = dict(zip(map(str, range(len(rules.types))), rules.liars, strict=True))
        lies = [
            lying.get(c, c in _LIES or "liar" in c) for c in (steady[name][1] for name in acts_as)
        ]
        self.liars = np.array([np.full(len(lies), rules.liars[0]), lies], np.float32)
        """[off or on, type]: 1 if it is ready to mislead about some seller."""
        self.relabellings = self._relabellings(praise)

    def _reliability(self, candour: Floats) -> Floats32:
        _, _, chains, steady = self.arrays
        shared = [(0, 0.5, 1 - 2 * _PHASE_RATE)] * len(_COORDINATED)
        _, lasting, persistence = np.array([*chains, *shared]).T
        kept = np.power.outer(persistence, np.arange(1, _AHEAD + 1)).mean(axis=1)
        on = np.ones((2, len(candour)))
        on[:, steady:] = lasting + kept * (np.array([[0], [1]]) - lasting)
        return (on * candour + (1 - on) * candour[0]).astype(np.float32)

    def _relabellings(self, praise: Floats) -> dict[str, list[Bytes]]:
        """[type]: what each becomes in a jump to another explanation, by the kind of jump."""
        _, traits, _, steady = self.arrays
        words = self.on_advisors.praise  # [seen as, trait]
        speaks = (words[0] - words.mean(axis=0))[traits[ON_ADVISORS], None]
        seen = 0.3 * (words[:, 0] - words[:, 0].mean())[traits[SEEN_AS], None]
        plain, mirrored = (
            np.hstack([praise, speaks, seen]),
            np.hstack([praise[:, ::-1], -speaks, -seen]),
        )
        distances = ((plain[:, None] - mirrored) ** 2).sum(axis=2).round(9)
        mirror: dict[int, int] = {}
        for a, b in sorted(
            combinations_with_replacement(range(steady), 2), key=distances.__getitem__
        ):
            if a not in mirror and b not in mirror:
                mirror |= {a: b, b: a}

        def cycling(*cycles: tuple[int, ...]) -> Bytes:
            order = np.arange(len(self.names), dtype=np.uint8)
            for cycle in cycles:
                order[[*cycle]] = np.roll(order[[*cycle]], 1)
            return order

        at = self.names.index
        liar = mirror[0] or at("open liar")
        rivals: dict[str, list[tuple[int, ...]]] = {"open": [(0, liar), (liar,)], "quiet": [(0,)]}
        return {
            "none": [cycling()],
            "mirror": [cycling(*((a, b) for a, b in mirror.items() if a < b))],
            "coordinated": [cycling((0, at("coordinated open liar")))],
            "biased": [
                cycling((*others, at(f"{standing} {conduct}")))
                for conduct in ("praise", "slander")
                for standing, each in rivals.items()
                for others in each
            ],
            "weak": [
                cycling((0, at(f"{degree} honest")), (liar, at(f"{degree} liar")))
                for degree in ("weak", "weaker")
            ],
        }


def _steady_types(rules: Rules) -> dict[str, tuple[float, str, str]]:
    """Each one's share of the default mix, conduct toward sellers, and standing among advisors."""
    own = 1 - BIASED - PARTIAL - WEAK - UNCOORDINATED - COORDINATED
    types = {
        f"rules: {name}": (own * share, str(kind), str(kind))
        for kind, (name, share) in enumerate(zip(rules.types, rules.advisor_prior, strict=True))
    }
    partial = {"shill": 0.3, "smear": 0.2, "half liar": 0.2, "mostly praise": 0.1}
    partial |= {"mostly slander": 0.1, "liar": 0.1}
    attacks = {"praise": BIASED / 2, "slander": BIASED / 2}
    attacks |= {name: PARTIAL * share for name, share in partial.items()}
    for conduct, share in attacks.items():
        for standing, part in _STANDINGS.items():
            types[f"{standing} {conduct}"] = share * part, conduct, standing
    weak = {"weak honest": 0.35, "weaker honest": 0.2, "weak liar": 0.1, "weaker liar": 0.1}
    types |= {name: (WEAK * share, name, name) for name, share in weak.items()}
    types["weak references"] = WEAK * 0.25, "0", "weaker honest"
    return types


def _weakened(honest: Floats, liar: Floats) -> dict[str, Floats]:
    guess = 1 / honest.shape[-1]
    return {
        f"{degree} {name}": guess + sharpness * (table - guess)
        for degree, sharpness in zip(("weak", "weaker"), _SHARPNESS, strict=True)
        for name, table in (("honest", honest), ("liar", liar))
    }


def _seller_channel(rules: Rules) -> tuple[Channel, dict[str, int]]:
    """The answers about sellers, and each conduct's value of the trait."""
    true = rules.about_sellers[0]
    pure = {str(kind): table for kind, table in enumerate(rules.about_sellers)}
    pure |= _weakened(true, true[:, ::-1])
    stances = [*pure.values(), true[:, ::-1], true[[-1] * len(true)], true[[0] * len(true)]]
    honest, (mirror, praise, slander) = np.eye(len(stances))[0], np.eye(len(stances))[-3:]
    conducts = {name: np.eye(len(stances))[[s] * len(true)] for s, name in enumerate(pure)}
    for name, chances in _LIES.items():
        lie = (
            mirror
            if chances[0] == chances[1]
            else np.where(rules.acceptable[:, None], slander, praise)
        )
        chance = np.where(rules.acceptable, *chances)[:, None]
        conducts[name] = (1 - chance) * honest + chance * lie
    conducts["praise"], conducts["slander"] = (
        np.tile(praise, (len(true), 1)),
        np.tile(slander, (len(true), 1)),
    )
    mixtures = np.stack(list(conducts.values()), axis=1)
    channel = Channel(mixtures, np.array(stances), SELLER_BIAS, rules.satisfaction)
    return channel, {name: value for value, name in enumerate(conducts)}


def _advisor_channel(rules: Rules) -> tuple[Channel, dict[str, tuple[int, int]]]:
    """The references, and each standing's values of the traits `ON_ADVISORS` and `SEEN_AS`."""
    kinds, worst = len(rules.types), int(rules.candour.argmin())
    tables = rules.about_advisors[:, [*range(kinds), 0]]  # the last is seen as either
    pure = {str(kind): table for kind, table in enumerate(tables)}
    pure |= _weakened(tables[0], tables[worst])
    stances = [*pure.values(), tables[0][[0] * (kinds + 1)], tables[0][[worst] * (kinds + 1)]]
    mixtures = np.zeros((kinds + 1, len(pure) + 1, len(stances)))
    mixtures[:kinds, : len(pure), : len(pure)] = np.eye(len(pure))
    mixtures[kinds, :, -2:] = mixtures[:, -1, -2:] = 0.5
    standings = {
        name: (value, value if value < kinds else worst * name.endswith("liar"))
        for value, name in enumerate(pure)
    }
    standings |= {"quiet": (0, 0), "open": (worst, worst), "erratic": (len(pure), kinds)}
    return Channel(mixtures, np.array(stances), ADVISOR_BIAS), standings


types_for = lru_cache(16)(AdvisorTypes)
