"""Five baselines replayed in one compiled pass, as they all keep the same reports.

It gives what `prequential` gives for each of `MODELS` far sooner, and a test holds
it to that. Nobody buys in a replay, so a model's terms for its own purchases fall away.
"""

from collections.abc import Callable
from ctypes import CFUNCTYPE, c_double, c_int
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import get_cython_function_address

from agents.trust import BRS, Blade, Majority, Personalized, Travos, TrustModel
from agents.trust.beta import discount
from agents.trust.travos import adjusted
from market.ratings.log import Log
from market.support.arrays import Bools, Floats, Ints
from market.support.jit import cached_njit

# These settings, like the stack's, did best on the first half of the Bitcoin OTC log.
GOODWILL, TAIL = 2.0, 0.01
ERROR, CONFIDENCE = 0.5, 0.8
TRUE, FALSE, FEATURE = 8.0, 0.1, 0.3
MODELS: dict[str, Callable[..., TrustModel]] = {
    "brs": partial(BRS, discounting=True, goodwill=GOODWILL, quantile=TAIL),
    "travos": partial(Travos, bins=2),
    "personalized": partial(Personalized, error=ERROR, confidence=CONFIDENCE),
    "blade": partial(Blade, prior_true=TRUE, prior_false=FALSE, prior_feature=FEATURE),
    "majority": Majority,
}

_ENOUGH = -np.log((1 - CONFIDENCE) / 2) / (2 * ERROR**2)
_discount, _adjusted = njit(discount), njit(adjusted)

# What one rater has said of one ratee. `added` is its part in the rater's BLADE evaluation.
_REPORT = np.dtype([("advisor", "i8"), ("good", "f8"), ("bad", "f8"), ("added", "f8", 4)])
# A rater's records. For each TRAVOS bin: its outcomes (r, s), the mass I of Beta(r+1, s+1) below ½,
# and ln(4 × 2^−(r+s+2) / B(r+1, s+1)), from which the next I follows.
_ADVISOR = np.dtype(
    [(name, "f8") for name in ("right", "wrong", "agreed", "differed")]
    + [("evaluation", "f8", 4), ("bins", "f8", (2, 4))]
)


class _Counts(NamedTuple):
    good: float
    bad: float


def replay_baselines(log: Log, memory: float | Floats, window: int) -> dict[str, Floats]:
    """Each model's score for each rating, from strictly earlier ones."""
    pairs, report_of = np.unique(log.raters << 32 | log.ratees, return_inverse=True)
    rated, ratees = np.unique(log.ratees, return_inverse=True)
    rating, raters = np.unique(log.raters, return_inverse=True)
    reports = np.zeros(len(pairs) + len(rated), _REPORT)  # each ratee's pooled report comes last
    reports["advisor"] = len(rating)
    reports["advisor"][report_of] = raters
    advisors = np.zeros(len(rating) + 1, _ADVISOR)
    advisors["bins"][:, :, 2] = 0.5
    starts = np.append(0, (np.bincount(ratees).clip(max=window + 1) + 1).cumsum())
    address = get_cython_function_address("scipy.special.cython_special", "__pyx_fuse_0betainc")
    cdf = CFUNCTYPE(*[c_double] * 4, c_int)(address)
    kept = np.full(len(log), memory, float)
    scores = _replay(
        report_of, ratees, log.good, log.earlier, kept, window, reports, advisors, starts, cdf
    )
    return dict(zip(MODELS, scores, strict=True))


@cached_njit()
def _replay(
    report_of: Ints,
    ratees: Ints,
    good: Bools,
    earlier: Ints,
    kept: Floats,
    window: int,
    reports: Any,
    advisors: Any,
    starts: Ints,
    cdf: Any,
) -> Floats:
    """`slots`, from a ratee's start, holds its reports: the pooled one, and then oldest first."""
    scores, outcomes = np.empty((5, len(good))), np.zeros((len(starts), 2))
    slots, sizes = np.empty(starts[-1], np.int64), np.zeros(len(starts), np.int64)
    slots[starts[:-1]] = np.arange(len(reports) - len(starts) + 1, len(reports))
    pooled, learned = np.zeros(len(starts), np.int64), 0
    fair = np.empty((np.diff(starts).max(), 2))
    for i in range(len(good)):
        for k in range(learned, earlier[i]):
            j, own = ratees[k], reports[report_of[k]]
            first, size = starts[j] + 1, 0
            for slot in range(first, first + sizes[j]):
                slots[first + size] = slots[slot]
                size += slots[slot] != report_of[k]
            if size == sizes[j]:
                own.good = own.bad = 0.0
            outcomes[j, 0 if good[k] else 1] += 1
            feature = (outcomes[j, 0] + FEATURE) / (outcomes[j, 0] + outcomes[j, 1] + 2 * FEATURE)
            for slot in range(first - pooled[j], first + size):
                report = reports[slots[slot]]
                _judge(report, advisors[report.advisor], good[k])
                _evaluate(report, advisors[report.advisor], feature)
                report.good *= kept[k]
                report.bad *= kept[k]
            own.good, own.bad = own.good * kept[k] + good[k], own.bad * kept[k] + (not good[k])
            slots[first + size] = report_of[k]
            sizes[j] = size + 1
            if sizes[j] > window:
                pool, oldest = reports[slots[first - 1]], reports[slots[first]]
                pool.good += oldest.good
                pool.bad += oldest.bad
                pooled[j], sizes[j] = 1, window
                for slot in range(first, first + window):
                    slots[slot] = slots[slot + 1]
            lead = -np.sign(own.good - own.bad)
            for slot in range(first - pooled[j], first + sizes[j]):
                lead += np.sign(reports[slots[slot]].good - reports[slots[slot]].bad)
            advisors[own.advisor].agreed += lead * (own.good - own.bad) > 0
            advisors[own.advisor].differed += lead * (own.good - own.bad) < 0
            _evaluate(own, advisors[own.advisor], feature)
        learned, j = earlier[i], ratees[i]
        heard = slots[starts[j] + 1 - pooled[j] : starts[j] + 1 + sizes[j]]
        scores[0, i] = _brs(heard, reports, advisors, fair, cdf)
        scores[1, i], scores[2, i], trust, scores[4, i] = _weighed(heard, reports, advisors)
        a, b, c, d = advisors[reports[report_of[i]].advisor].evaluation
        high, low = _chances(a, b, c, d)
        scores[3, i] = low + (high - low) * trust
    return scores


@njit
def _bin(report: Any) -> int:
    return int(2 * (report.good + 1) / (report.good + report.bad + 2) - 1e-12 > 1)


@njit
def _judge(report: Any, advisor: Any, satisfied: bool) -> None:
    if report.good != report.bad:
        advisor.right += (report.good > report.bad) == satisfied
        advisor.wrong += (report.good > report.bad) != satisfied
    bins, place, side = advisor.bins, _bin(report), 0 if satisfied else 1
    count = bins[place, side] + 1
    bins[place, 2] += (2 * side - 1) * np.exp(bins[place, 3]) / (4 * count)
    bins[place, 3] += np.log((bins[place, 0] + bins[place, 1] + 2) / (2 * count))
    bins[place, side] = count


@njit
def _evaluate(report: Any, advisor: Any, feature: float) -> None:
    good, bad = feature * report.good, feature * report.bad
    for place, count in enumerate((good, bad, report.good - good, report.bad - bad)):
        advisor.evaluation[place] += count - report.added[place]
        report.added[place] = count


@njit
def _chances(a: float, b: float, c: float, d: float) -> tuple[float, float]:
    return (a + TRUE) / (a + b + TRUE + FALSE), (c + FALSE) / (c + d + TRUE + FALSE)


@njit
def _brs(heard: Ints, reports: Any, advisors: Any, fair: Floats, cdf: Any) -> float:
    for place, slot in enumerate(heard):
        report, advisor = reports[slot], advisors[reports[slot].advisor]
        belief = (advisor.right + GOODWILL) / (advisor.right + GOODWILL + advisor.wrong + 2)
        share = _discount(_Counts(report.good, report.bad), belief)
        fair[place, 0], fair[place, 1] = share * report.good, share * report.bad
    size = len(heard)
    while True:
        good = bad = 1.0
        for place in range(size):
            good, bad = good + fair[place, 0], bad + fair[place, 1]
        mean, left = good / (good + bad), 0
        # The tails are at least mean^(r+1) and (1 − mean)^(s+1), which spares most calls.
        most_good, most_bad = np.log(TAIL) / np.log(mean), np.log(TAIL) / np.log1p(-mean)
        for place in range(size):
            r, s = fair[place, 0] + 1, fair[place, 1] + 1
            if (r < most_good and s < most_bad) or TAIL <= cdf(r, s, mean, 0) <= 1 - TAIL:
                fair[left, 0], fair[left, 1] = fair[place, 0], fair[place, 1]
                left += 1
        if left == size:
            return mean
        size = left


@njit
def _weighed(heard: Ints, reports: Any, advisors: Any) -> tuple[float, float, float, float]:
    """The trust of TRAVOS, the personalized approach, BLADE and the majority."""
    travos_good = travos_all = personal_good = personal_all = votes_good = votes_all = 0.0
    blade_good, blade_all = FEATURE, 2 * FEATURE
    for slot in heard:
        report, advisor = reports[slot], advisors[reports[slot].advisor]
        counts, total = _Counts(report.good, report.bad), report.good + report.bad

        below = advisor.bins[_bin(report), 2]
        good, bad = _adjusted(counts, 1 - below if _bin(report) else below)
        travos_good, travos_all = travos_good + good, travos_all + good + bad

        judged = advisor.right + advisor.wrong
        public = (advisor.agreed + 1) / (advisor.agreed + advisor.differed + 2)
        private = (advisor.right + 1) / (judged + 2)
        share = _discount(counts, public + min(judged / _ENOUGH, 1) * (private - public))
        personal_good, personal_all = (
            personal_good + share * counts.good,
            personal_all + share * total,
        )

        seen, own = advisor.evaluation, report.added
        p, q = _chances(seen[0] - own[0], seen[1] - own[1], seen[2] - own[2], seen[3] - own[3])
        blade_good += counts.good * p / (p + q) + counts.bad * (1 - p) / (2 - p - q)
        blade_all += total

        votes_good += min(total, 1) * (counts.good > counts.bad)
        votes_all += min(total, 1) * (counts.good != counts.bad)
    return (
        min(max((travos_good + 1) / (travos_all + 2), 0.0), 1.0),
        (personal_good + 1) / (personal_all + 2),
        blade_good / blade_all,
        (votes_good + 1) / (votes_all + 2),
    )
