"""The ways of answering that `adaptive` allows for, all derived from the tables in its rules.

A *conduct* is how an advisor speaks of sellers. It is one of the rules' types, bent by a
`Distortion`. A *standing* is how it speaks of advisors, and what they take it for.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from market import Rules
from market.support.arrays import Floats, Floats32, Ints

MARKED_SHARE = 0.35
"""The share of sellers that are *marked*: those that a gang targets or spares, or hard ones."""
RATES = (1.25, 1.0, 0.87, 0.75, 0.63, 0.5, 0.37, 0.25, 0.13, 0.0)
"""The chances of keeping to the type's table. The first stands for erring a third as often."""
SCOPES = ALL, MARKED_ONLY, MARKED_MORE, UNMARKED_ONLY = range(4)
"""The sellers about which an advisor departs from its type."""
PERSISTENCES = (0.0, 0.35, 0.9)
"""How far an advisor who departs from its type about a seller does so again."""
SHARPNESSES = (1.0, 0.65, 0.3)
"""The chances that a reference follows the rules' table, and is no guess."""

# Under `MARKED_MORE`, an advisor's rates about marked sellers lie this far below its other rates.
_HARDER = 0.6
# No answer is ruled out, and no advisor's answers about one seller are wholly independent.
_LEAST_CHANCE, _LEAST_CORRELATION = 0.01, 0.02


class Distortion(NamedTuple):
    """A departure from a type's table. Each field is an index into its tuple above.

    The rates of the honest type are Dawid and Skene's (1979). Both at 1 leave it honest, and both
    at 0 make it a liar. With 1 on good sellers and 0 on bad ones, it praises everybody.
    """

    on_good: Ints
    on_bad: Ints
    scope: Ints
    persistence: Ints


SHAPE = len(RATES), len(RATES), len(SCOPES), len(PERSISTENCES)
DISTORTIONS = Distortion(*np.indices(SHAPE).reshape(len(SHAPE), -1))
"""Every distortion. Conduct number c is type c // their number, under distortion c % it."""


def seller_tables(rules: Rules) -> tuple[Floats32, Floats32]:
    """The chance μ of a symbol, and its clumping γ. Both are [symbol, state, conduct].

    Evidence about a seller is counts of *symbols*. These are the verdicts, then a bad and a good
    purchase in a report, and then a bad and a good one of the buyer's own. A seller's *states* are
    each level unmarked, and then each level marked.

    An advisor's answers about one seller follow Pólya's urn. After n of them, of which k were this
    symbol, the next one is this symbol with chance (μ + γk) / (1 + γn).
    """
    levels, tables = np.tile(np.arange(len(rules.levels)), 2), rules.about_sellers
    orders = levels, levels[::-1], 0 * levels - 1, 0 * levels
    # The stances are to keep to the table, to mirror it, to praise and to slander.
    verdicts = np.stack([tables[:, order] for order in orders], axis=1)
    outcomes = np.broadcast_to(rules.satisfaction[levels], verdicts.shape[:-1])
    kept_and_mirrored = np.stack([outcomes[0, 0], 1 - outcomes[0, 0]])
    reported = rules.reported_good(kept_and_mirrored).transpose(0, 2, 1)
    extremes = np.broadcast_to(rules.praise[:, [-1, 0], None], reported.shape)
    reports = np.concatenate([reported, extremes], axis=1)
    forms = verdicts, np.stack([1 - reports, reports], -1), np.stack([1 - outcomes, outcomes], -1)

    weights = _stance_weights(rules)
    chances, clumping = zip(*(_mix(weights, stances) for stances in forms), strict=True)
    return np.concatenate(chances, dtype=np.float32), np.concatenate(clumping, dtype=np.float32)


def _stance_weights(rules: Rules) -> Floats:
    """[state, stance, distortion]: the chance that an advisor takes this stance."""
    # A rate above 1 sharpens the table. At `most`, an honest advisor errs a third as often.
    gap = max(float(rules.candour[0]), 0.2)
    most = 1 + (1 - gap) / (3 * gap)
    rates = np.array([most, *RATES[1:]])[[DISTORTIONS.on_good, DISTORTIONS.on_bad]]
    harder = _HARDER * (DISTORTIONS.scope == MARKED_MORE)
    unmarked = np.where(DISTORTIONS.scope == MARKED_ONLY, 1, rates + harder * MARKED_SHARE)
    marked = np.where(DISTORTIONS.scope == UNMARKED_ONLY, 1, rates - harder * (1 - MARKED_SHARE))
    by_state = np.stack([unmarked, marked], axis=1).clip(0, most).repeat(len(rules.levels), axis=1)
    good, bad = by_state
    stances = good * bad, (1 - good) * (1 - bad), good * (1 - bad), (1 - good) * bad
    return np.stack(stances, axis=1)


def _mix(weights: Floats, stances: Floats) -> tuple[Floats, Floats]:
    """The urn with the mean and variance of `stances` [type, stance, state, symbol]."""
    by_symbol = stances.transpose(3, 2, 0, 1)
    mean = by_symbol @ weights
    variance = (by_symbol**2 @ weights - mean**2).sum(axis=0)
    mean = mean.clip(_LEAST_CHANCE)
    mean /= mean.sum(axis=0)
    correlation = np.take(PERSISTENCES, DISTORTIONS.persistence) * variance
    correlation = (correlation / (mean * (1 - mean)).sum(axis=0)).clip(_LEAST_CORRELATION, 0.9)
    clumping = np.broadcast_to(correlation / (1 - correlation), mean.shape)
    return mean.reshape(*mean.shape[:2], -1), clumping.reshape(*mean.shape[:2], -1)


def praise_of(rules: Rules, chances: Floats32) -> Floats:
    """[level, conduct]: the mean verdict, from 0 for the worst to 1 for the best."""
    verdicts = chances[: rules.about_sellers.shape[2]]
    praise = np.tensordot(np.linspace(0, 1, len(verdicts)), verdicts, 1)
    unmarked, marked = praise.reshape(2, len(rules.levels), -1)
    return unmarked + MARKED_SHARE * (marked - unmarked)


def neighbours(types: int) -> Ints:
    """[conduct, step]: a like conduct. Each step has its reverse, or else stays put."""
    steps = [(*rates, 0, 0) for rates in product((-1, 0, 1), repeat=2) if any(rates)]
    steps += [(0, 0, by, 0) for by in range(1, len(SCOPES))]
    steps += [(0, 0, 0, by) for by in range(1, len(PERSISTENCES))]
    here = np.array(DISTORTIONS)[:, :, None]
    there = here + np.transpose(steps)[:, None]
    on_grid = ((there[:2] >= 0) & (there[:2] < len(RATES))).all(axis=0)
    within_type = np.ravel_multi_index(tuple(np.where(on_grid, there, here)), SHAPE, mode="wrap")
    return np.concatenate([within_type + kind * len(within_type) for kind in range(types)])


def mirrored_conducts() -> Ints:
    """[distortion]: the one that swaps good and bad sellers, or itself if it has no image here."""
    on_good, on_bad, scope, persistence = DISTORTIONS
    flipped = np.where((on_good > 0) & (on_bad > 0), len(RATES) - np.array([on_bad, on_good]), 0)
    has_image = flipped.all(axis=0) & np.isin(scope, [ALL, MARKED_MORE])
    rates = np.where(has_image, flipped, [on_good, on_bad])
    return np.ravel_multi_index((*rates, scope, persistence), SHAPE)


def mirrored_standings(rules: Rules) -> Ints:
    """[standing]: the same, with the honest type and the worst one in each other's place."""
    types, worst = len(rules.types), int(rules.candour.argmin())
    order = np.arange(types + 3)
    order[[0, worst]] = worst, 0
    return np.add.outer(order * types, order[:types]).ravel()


def reference_tables(rules: Rules) -> Floats32:
    """[answer, whether they are allies, sharpness, speaker's standing, subject's standing].

    Standing number s speaks with voice s // the number of types, and is taken for type s % it. The
    voices are those of the types, and then vouching for all, for none, and for allies alone.
    """
    tables, types = rules.about_advisors, len(rules.types)
    for_all, for_none = (tables[0, [kind] * types] for kind in (0, int(rules.candour.argmin())))
    voices = np.array([[*tables, for_all, for_none, own] for own in (for_none, for_all)])
    standings = np.tile(voices.repeat(types, axis=1), (types + 3, 1))
    guess = 1 / tables.shape[2]
    sharpness = np.array(SHARPNESSES)[:, None, None, None] * (1 - 2 * _LEAST_CHANCE)
    blurred = guess + sharpness * (standings[:, None] - guess)
    return np.ascontiguousarray(np.moveaxis(blurred, -1, 0), np.float32)
