"""A market's parameters as a rating log shows them, and what the log cannot tell."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from agents.trust.replay.latent_classes import DECEPTIVE, HONEST, TYPES, Posterior, sample_types
from analysis.ratings.adequacy import compare
from analysis.ratings.paid import find_paid
from market import InputError
from market.ratings.log import Log
from market.support.arrays import Floats, Ints
from market.support.words import counted

SHARES = (*TYPES, "slanderer")  # the estimates that sum to 1
LEAST_RATINGS = 20
USUAL_ACCURACY = 0.9
DRAWS, BURN_IN = 500, 300
VAGUE = 0.3  # an interval this wide says little
MEANINGS = {
    "high_quality": "share of high-quality sellers",
    "satisfaction_low": "chance that low quality satisfies",
    "satisfaction_high": "chance that high quality satisfies",
    **{name: f"share of {name} raters" for name in ("honest", "random", "deceptive")},
    **{name: f"share of {name}s" for name in ("praiser", "smearer", "shill", "slanderer")},
    "shill_targets": "share of poor sellers that shills praise",
    "slander_targets": "share of good sellers that are slandered",
    "accuracy": "raters' accuracy",
    "least_accuracy": "least accuracy that the log allows",
    "praised_low": "chance of honest praise for low quality",
    "praised_high": "chance of honest praise for high quality",
}


def estimate_market(
    log: Log, accuracy: float | None, satisfaction: Sequence[float] | None
) -> tuple[pd.DataFrame, tuple[str, ...], pd.DataFrame]:
    """Each parameter's posterior median and 95% interval, the caveats, and the fit's own check."""
    if len(log) < LEAST_RATINGS:
        size = counted(len(log), "rating")
        raise InputError(f"{log.source} has {size}, and a fit needs {LEAST_RATINGS}")
    if len(set(log.good)) == 1:
        kind = "good" if log.good[0] else "bad"
        raise InputError(f"{log.source}: every rating is {kind}; --good-from moves the line")
    paid, targets, rest = find_paid(log)
    raters = sample_types(rest, DRAWS, BURN_IN)
    market = _parameters(rest, raters, accuracy, satisfaction)
    draws = _with_paid(market, paid, targets, log)
    estimates = draws.quantile([0.5, 0.025, 0.975]).T.set_axis(["estimate", "low", "high"], axis=1)
    caveats = _caveats(estimates, paid, accuracy, rates_given=satisfaction is not None)
    return estimates, tuple(caveats), compare(rest, market)


def _with_paid(market: pd.DataFrame, paid: Ints, targets: Ints, log: Log) -> pd.DataFrame:
    """The draws for the other raters, with the rings' members added as slanderers and shills."""
    raters, ratees = len(np.unique(log.raters)), len(np.unique(log.ratees))
    sizes = [*paid, raters - paid.sum()]
    smear, praise, others = np.random.default_rng(0).dirichlet(sizes, len(market)).T
    draws, high = market.copy(), market["high_quality"]
    draws[list(TYPES)] *= others[:, None]
    if paid[1]:
        sought = targets[1] / (ratees * (1 - high))
        weight = praise / (praise + draws["shill"])
        draws["shill_targets"] += weight * (sought - draws["shill_targets"])
    draws["shill"] += praise
    draws["slanderer"], draws["slander_targets"] = smear, targets[0] / (ratees * high)
    return draws.clip(0, 1)


def _two_levels(log: Log, raters: Posterior) -> tuple[Floats, Floats]:
    """[draw]: the share of high quality. [draw, level]: the chance of an honest rater's praise.

    This is a mixture of two binomials with uniform priors, fitted by Gibbs sampling to the ratings
    of the honest and, read backwards, of the deceptive.
    """
    rng = np.random.default_rng(0)
    types = raters.classes[np.unique(log.raters, return_inverse=True)[1]]
    ratees, meant = np.unique(log.ratees, return_inverse=True)[1], log.good != (types == DECEPTIVE)
    heard = np.isin(types, (HONEST, DECEPTIVE))
    counts = np.column_stack([np.bincount(ratees, heard & side) for side in (meant, ~meant)])
    high, praised, kept = 0.5, np.array([0.25, 0.85]), []
    for _ in range(BURN_IN + DRAWS):
        odds = logit(high) + counts @ np.diff(np.log([praised, 1 - praised]))[:, 0]
        levels = rng.random(len(counts)) < expit(odds)
        praised = rng.beta(*(np.stack([1.0 - levels, levels]) @ counts + 1).T)
        high = rng.beta(levels.sum() + 1, len(levels) - levels.sum() + 1)
        if praised[0] > praised[1]:
            praised, high = praised[::-1], 1 - high
        kept.append((high, *praised))
    draws = np.array(kept[BURN_IN:])
    return draws[:, 0], draws[:, 1:]


def _parameters(
    log: Log, raters: Posterior, accuracy: float | None, satisfaction: Sequence[float] | None
) -> pd.DataFrame:
    """An honest rater praises with chance (1 − accuracy) + (2 accuracy − 1) × satisfaction."""
    high, praised = _two_levels(log, raters)
    least = np.maximum(praised[:, 1], 1 - praised[:, 0])
    if satisfaction is None:
        accurate = np.full(len(least), accuracy or max(USUAL_ACCURACY, np.median(least)))
        rates = (praised - 1 + accurate[:, None]) / (2 * accurate[:, None] - 1)
    else:
        rates = np.tile(satisfaction, (len(least), 1))
        accurate = (1 + np.diff(praised)[:, 0] / np.diff(rates)[:, 0]) / 2
    columns = {
        "high_quality": high,
        "satisfaction_low": rates[:, 0],
        "satisfaction_high": rates[:, 1],
        **dict(zip(TYPES, raters.mix.T, strict=True)),
        "slanderer": 0.0,
        "shill_targets": raters.paying,
        "slander_targets": 0.0,
        "accuracy": accurate,
        "least_accuracy": least,
        "praised_low": praised[:, 0],
        "praised_high": praised[:, 1],
    }
    return pd.DataFrame(columns).clip(0, 1)


def _caveats(
    estimates: pd.DataFrame, paid: Ints, accuracy: float | None, rates_given: bool
) -> Iterator[str]:
    value = estimates["estimate"]
    settled = (
        "The satisfaction rates are as given."
        if rates_given
        else f"Accuracy is {'given' if accuracy else 'assumed'} as {value['accuracy']:.3f}; "
        "if you know better, give --accuracy or --satisfaction."
    )
    yield (
        "Ratings cannot tell a rater's mistake from a bad delivery. They show only that honest "
        f"raters praise a low-quality seller with chance {value['praised_low']:.3f} and a "
        f"high-quality one with {value['praised_high']:.3f}, so that accuracy is at least "
        f"{value['least_accuracy']:.3f}. {settled}"
    )
    rates = value[["satisfaction_low", "satisfaction_high"]].to_numpy()
    implied = 1 - value["accuracy"] + (2 * value["accuracy"] - 1) * rates
    if np.abs(implied - value[["praised_low", "praised_high"]].to_numpy()).max() > 0.03:
        yield (
            "What was given does not fit the log: with it, those two chances would be "
            f"{implied[0]:.3f} and {implied[1]:.3f}."
        )
    yield (
        "Ratings cannot tell which camp is honest, so the larger is taken to be. They fit just as "
        f"well if {value['honest']:.0%} of the raters lie and {1 - value['high_quality']:.0%} of "
        "the sellers are of high quality."
    )
    if value["praiser"] + value["shill"] > 0.03:
        yield (
            f"{value['praiser']:.0%} of the raters praise everybody, and {value['shill']:.0%} the "
            "same poor sellers. Ratings cannot tell whether they were paid to."
        )
    if paid.any():
        smear, praise = paid
        yield (
            f"Some raters seek out the same sellers, {praise:,} to praise them and {smear:,} to "
            "run them down. They count as shills and slanderers, though devoted fans and people "
            "who warn of a cheat look the same. The sellers are fitted and checked without them."
        )
    if vague := list(estimates.index[estimates["high"] - estimates["low"] > VAGUE]):
        about = "; ".join(MEANINGS[name] for name in vague)
        yield f"The log says little about these, whose intervals are wider than {VAGUE}: {about}."
    yield (
        "A log says nothing of prices, the cost of asking, the sellers on offer, advice about "
        "advisors, or purchases that went unrated. Those keys keep their defaults."
    )
    yield "Traders are taken not to change, and the intervals hold only if the model does."
