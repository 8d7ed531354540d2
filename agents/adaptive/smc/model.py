"""The prior of `adaptive`: advisors fall into a few communities, whose traits are unknown.

After Venanzi et al. (WWW 2014). There is a community for each of the rules' types. All of these
share one distortion, so that the whole market may be less accurate than the buyer was told. Four
more have a conduct and a standing of their own:

- the *gang*, whose members attack and rest together, and act as the honest do while they rest;
- the *turncoats*, who each act as the honest do until the buyer has consulted them for a while;
- two *camps*, for people who differ from the rest in skill, leniency or taste.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from agents.adaptive.smc import conducts
from agents.adaptive.smc.conducts import DISTORTIONS, RATES, SHAPE
from market import Rules
from market.support.arrays import Floats, Floats32, Indices

GANG, TURNCOATS, HONEST = 0, 1, 4
"""Communities. The camps lie before the honest, and the rules' other types follow them."""
SHARPNESS, HAZARD = -2, -1
"""The last rows of a particle's traits. First come each community's conduct, then its standing."""
WINDOW = 60
"""The rounds for which evidence is kept. The gang's history has a bit for each, in an int64."""
CATEGORIES = 8
"""The most categories of sellers that it tells apart. Any more are pooled with the last one."""

MIX = {"gang": 0.25, "turncoats": 0.04, "one camp": 0.07, "another camp": 0.07}
"""These communities' shares of the default mix. The rules' types divide the rest by their prior."""
PRIOR_ADVISORS = 3.5
"""The default mix counts for this many advisors, and so do the incumbents in a newcomer's prior."""
AS_TOLD = 0.8
"""The chance that the rules' own types answer by the tables that the buyer was told."""
NAMED_ATTACKS = {(0, 0): 0.36, (1, 0): 0.24, (0, 1): 0.22}
"""The chances that a gang lies, praises or slanders, by its two rates. The rest is even."""
GANG_SCOPES = 0.6, 0.22, 0, 0.18
"""The chances of each of `conducts.SCOPES`: a gang targets all sellers, a few, or most."""
SHARES = {0.03: 0.01, 0.12: 0.05, 0.22: 0.12, 0.35: 0.15, 0.65: 0.15, 0.8: 0.1, 0.98: 0.08}
"""The chances of each share of acceptable sellers. The rules' own share has the rest."""
BACKING, DOUBT = (3, 2), 0.05
"""A share below the rules' own needs 3 bad purchases to back it, and one above needs 2 good ones.

Its chance is multiplied by `DOUBT` for each that is missing. A poor market sounds like a majority
that runs sellers down. A buyer that took their word would decline, and so never find out.
"""
HAZARDS = {0.0: 0.55, 0.01: 0.2, 0.04: 0.15, 0.12: 0.1}
"""The chances of each rate at which sellers' states are drawn anew in a round."""
SWITCHING = 1.0, 13.0, 0.55
"""The beta prior of the gang's chance to switch in a round, and its chance to attack at first."""
TURNING = 0.25
"""The chance that a turncoat turns after a round in which the buyer heard from it or of it."""

# These weigh the rates of the whole market, and those of a camp, in the order of `RATES`.
_MARKET_RATES = np.array([0.1, 0.3, 0.22, 0.18, 0.13, 0.03, 0, 0, 0, 0])
_CAMP_RATES = np.array([0.2, 0.2, 0.15, 0.12, 0.1, 0.08, 0.05, 0.03, 0.03, 0.04])
# A market that is less reliable than this counts as one of guessers, with perhaps a few who know.
_LEAST_RELIABILITY = 0.35
# These are the chances of each of `conducts.PERSISTENCES`, and of `conducts.SHARPNESSES`.
_PERSISTENCES, _SHARPNESSES = (0.4, 0.3, 0.3), (0.74, 0.13, 0.13)
# Each trait's prior is kept as this many quantiles, so that a kernel draws it by one look-up.
_QUANTILES = 4096


class Model(NamedTuple):
    """The tables and the prior, for kernels."""

    chances: Floats32  # [symbol, state, conduct]
    clumping: Floats32  # [symbol, state, conduct]
    references: Floats32  # [answer, allies, sharpness, speaker's standing, subject's standing]
    reliability: Floats  # [conduct]: 1 for the honest type, 0 for a guesser and −1 for a liar
    neighbours: Indices  # [conduct, step]
    mirrors: tuple[Indices, Indices]  # [conduct] and [standing]: its image in the mirror world
    liars: int  # the community that changes places with the honest in the mirror world
    quantiles: Indices  # [trait, quantile]
    log_priors: Floats32  # [trait, value]
    mix: Floats  # [community]: the parameters of the Dirichlet prior
    classes: Floats  # [acceptable, state]: the chances of a seller's state, given that
    shares: Floats  # [(value, chance), share]
    survival: Floats  # [rounds, hazard]: the chance that a seller's state is kept for so long
    switching: tuple[float, float, float]
    turning: float


@lru_cache(16)
def model_for(rules: Rules, least_hazard: float) -> Model:
    """The model of a buyer who is told these rules. Buyers share it, and must not change it."""
    chances, clumping = conducts.seller_tables(rules)
    priors = _trait_priors(rules)
    points = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    quantiles = np.array([(each.cumsum() / each.sum()).searchsorted(points) for each in priors])
    counts = np.array([np.bincount(each, minlength=chances.shape[2]) for each in quantiles])
    mix = np.array([*MIX.values(), *(1 - sum(MIX.values())) * rules.advisor_prior]) + 1e-9
    mirrors = conducts.mirrored_conducts(), conducts.mirrored_standings(rules)
    share, praise = rules.seller_prior @ rules.acceptable, conducts.praise_of(rules, chances)
    return Model(
        chances,
        clumping,
        conducts.reference_tables(rules),
        (praise[-1] - praise[0]) / max(abs(rules.candour).max(), 0.01),
        conducts.neighbours(len(rules.types)).astype(np.uint32),
        (mirrors[0].astype(np.uint32), mirrors[1].astype(np.uint32)),
        HONEST + int(rules.candour.argmin()),
        quantiles.astype(np.uint32),
        np.log(counts + 1e-30, dtype=np.float32),
        PRIOR_ADVISORS * mix,
        _classes(rules),
        np.array([[share, *SHARES], [1 - sum(SHARES.values()), *SHARES.values()]]),
        (1 - np.maximum([*HAZARDS], least_hazard)) ** np.arange(WINDOW + 1)[:, None],
        SWITCHING,
        TURNING,
    )


def _classes(rules: Rules) -> Floats:
    """Where every level is acceptable, or none is, the two classes are alike."""
    members = [kind if kind.any() else ~kind for kind in (~rules.acceptable, rules.acceptable)]
    levels = (rules.seller_prior + 1e-6) * members
    levels /= levels.sum(axis=1, keepdims=True)
    return np.hstack([(1 - conducts.MARKED_SHARE) * levels, conducts.MARKED_SHARE * levels])


def _trait_priors(rules: Rules) -> list[Floats]:
    """[trait][value]: weights in proportion to the prior."""
    types, worst = len(rules.types), int(rules.candour.argmin())
    market = _spread(_MARKET_RATES, 5, (0.65, 0.1, 0.25, 0))
    market *= np.take(RATES, DISTORTIONS[:2]).sum(axis=0) - 1 > _LEAST_RELIABILITY
    market = _with_peaks(market / market.sum(), {(1, 1): AS_TOLD})
    camp = _spread(_CAMP_RATES, 2, (0.6, 0.15, 0.25, 0))
    gang = _with_peaks(_spread(np.less_equal(RATES, 1), 1, GANG_SCOPES), NAMED_ATTACKS, GANG_SCOPES)
    turncoats = _with_peaks(gang, {(0, 0): 0.6})
    of_types = [np.kron(row, market) for row in np.eye(types)]

    def standing(peaks: dict[tuple[int, int], float]) -> Floats:
        """`peaks` gives some (voice, type that it is taken for) a chance. The rest is even."""
        weights = np.full((types + 3, types), (1 - sum(peaks.values())) / (types + 3) / types)
        for voice_and_type, chance in peaks.items():
            weights[voice_and_type] += chance
        return weights.ravel()

    # Attackers most likely speak as the honest or as liars do, or vouch for their allies alone.
    found_out = {(worst, worst): 0.22, (-1, worst): 0.12}
    attackers = standing(found_out | {(0, 0): 0.25, (worst, 0): 0.1, (-1, 0): 0.17})
    people = standing({(0, 0): 0.75})
    return [
        *(gang, turncoats, camp, camp, *of_types),
        *(attackers, attackers, people, people, *(standing({(k, k): 1}) for k in range(types))),
        np.array(_SHARPNESSES),
        np.array([*HAZARDS.values()]),
    ]


def _spread(rates: Floats, even: float, scopes: tuple[float, ...]) -> Floats:
    """[distortion]: its chance, from the weights of each rate and of each scope.

    A distortion whose two rates are equal is made `even` times as likely.
    """
    on_good, on_bad, scope, persistence = DISTORTIONS
    weights = rates[on_good] * rates[on_bad] * np.where(on_good == on_bad, even, 1)
    weights = weights * np.take(scopes, scope) * np.take(_PERSISTENCES, persistence)
    return weights / weights.sum()


def _with_peaks(
    chances: Floats, peaks: dict[tuple[int, int], float], scopes: tuple[float, ...] = (1, 0, 0, 0)
) -> Floats:
    """Give these rates so much of the chance, divided among the scopes, and scale the rest down."""
    peaked = (1 - sum(peaks.values())) * chances.reshape(SHAPE)
    for (on_good, on_bad), chance in peaks.items():
        peaked[RATES.index(on_good), RATES.index(on_bad), :, 0] += chance * np.array(scopes)
    return peaked.ravel()
