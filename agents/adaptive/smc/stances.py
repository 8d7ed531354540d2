"""The ways of answering that a buyer allows for, all derived from the tables in its rules.

A *stance* is one table of answers. A conduct or a standing is a mixture of stances.
"""

import numpy as np

from agents.adaptive.smc.channel import Channel
from agents.adaptive.smc.seller_states import SellerStates
from market import Rules
from market.support.arrays import Floats

_SELLER_BIAS, _ADVISOR_BIAS = 0.02, 0.012  # the chance that a pair has a fixed good, or bad, word
_PARTIAL = {  # the chance of a lie about a good seller, and about a poor one
    "some praise": (0, 0.4),
    "some slander": (0.4, 0),
    "half liar": (0.45, 0.45),
    "mostly praise": (0.4, 1),
    "mostly slander": (1, 0.4),
}
# A weak advisor answers by the rules' tables with this chance, and otherwise guesses.
SHARPNESS = {"weak": 0.7, "weaker": 0.4}


def seller_channel(rules: Rules, states: SellerStates) -> tuple[Channel, dict[str | int, int]]:
    """The answers about sellers, and each conduct's value of the trait."""
    tables, good = rules.about_sellers[:, states.levels], rules.acceptable[states.levels, None]
    true, size = tables[0], len(good)
    pure = _pure_stances(tables, true[:, ::-1])
    stances = [*pure.values(), true[:, ::-1], true[[-1] * size], true[[0] * size]]
    only = np.eye(len(stances))[:, None].repeat(size, axis=1)  # [stance, state, stance]
    honest, mirror, praise, slander = only[[0, -3, -2, -1]]
    conducts = dict(zip(pure, only, strict=False))
    for name, (on_good, on_poor) in _PARTIAL.items():
        lie = mirror if on_good == on_poor else np.where(good, slander, praise)
        conducts[name] = honest + np.where(good, on_good, on_poor) * (lie - honest)
    conducts |= {"liar": mirror, "praise": praise, "slander": slander}
    conducts["shill"] = np.where(states.targeted[:, None] & ~good, praise, honest)
    conducts["colluder"] = np.where(states.targeted[:, None], mirror, honest)
    mixtures = np.stack([*conducts.values()], axis=1)
    satisfaction = rules.satisfaction[states.levels]
    channel = Channel(mixtures, np.array(stances), _SELLER_BIAS, satisfaction)
    return channel, {name: value for value, name in enumerate(conducts)}


def advisor_channel(rules: Rules) -> tuple[Channel, dict[str | int, tuple[int, int]]]:
    """The references, and each standing's values of the traits `ON_ADVISORS` and `SEEN_AS`.

    An *open* attacker speaks and is seen as the worst of the rules' types, and a *quiet* one as the
    honest type. A *disguised* one speaks as the worst, and everybody takes it for one of their own.
    The words by and about an *erratic* one are arbitrary.
    """
    kinds, worst = len(rules.types), int(rules.candour.argmin())
    disguised, erratic = kinds, kinds + 1  # as seen
    tables = rules.about_advisors[:, [*range(kinds), 0, 0]]
    tables[worst, disguised] = tables[worst, worst]
    pure = _pure_stances(tables, tables[worst])
    stances = [*pure.values(), tables[0][[0] * (kinds + 2)], tables[0][[worst] * (kinds + 2)]]
    mixtures = np.zeros((kinds + 2, len(pure) + 1, len(stances)))
    mixtures[:erratic, : len(pure), : len(pure)] = np.eye(len(pure))
    mixtures[erratic, :, -2:] = mixtures[:, -1, -2:] = 0.5
    standings = {
        name: (value, name if isinstance(name, int) else worst * name.endswith("liar"))
        for value, name in enumerate(pure)
    }
    standings |= {"open": (worst, worst), "quiet": (0, 0), "disguised": (worst, disguised)}
    standings["erratic"] = len(pure), erratic
    return Channel(mixtures, np.array(stances), _ADVISOR_BIAS), standings


def _pure_stances(tables: Floats, liar: Floats) -> dict[str | int, Floats]:
    """The rules' own, and weaker forms of the honest one and of a liar's."""
    guess = 1 / liar.shape[-1]
    stances: dict[str | int, Floats] = dict(enumerate(tables))
    for degree, sharpness in SHARPNESS.items():
        for name, table in ("honest", tables[0]), ("liar", liar):
            stances[f"{degree} {name}"] = guess + sharpness * (table - guess)
    return stances
