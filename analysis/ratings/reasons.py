"""Why a ring or a rater is suspect, in words. Each sentence is counted from the ratings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.ratings.conduct import Conduct
from analysis.ratings.rings import Ring
from analysis.text import listed
from market.ratings.log import Log
from market.support.arrays import Bools, Ints

HURRIED = 1.5  # the evidence of timing, in nats, from which a ring's window is called short
MARGIN = 0.15  # A share is given as a reason if it exceeds the usual one by this much.
SEVERAL_RATINGS = 3

_SIGNS = {
    "new": "came from new accounts",
    "extreme": "are at an end of the scale",
    "unreturned": "were not returned",
    "unverified": "have no verified purchase",
    "dissent": "go against most other raters",
}
_OF_A_RATER = _SIGNS | {
    "new": "came while the account was new",
    "company": "go to ratees whose other raters mostly rate one way only",
}


def of_a_ring(log: Log, ring: Ring, rows: Ints, signs: dict[str, Bools]) -> Iterator[str]:
    """What marks these `rows`, in which the members of a ring push its targets."""
    members, targets = np.unique(log.raters[rows]), np.unique(log.ratees[rows])
    near = np.flatnonzero(np.isin(log.ratees, targets, kind="table"))
    of_them = "its target" if len(targets) == 1 else f"its {len(targets)} targets"
    yield f"The ring gave {len(rows):,} of the {len(near):,} ratings of {of_them}."
    each = len(np.unique(log.raters[rows] << 32 | log.ratees[rows])) / len(members)
    if each >= 1.5:
        yield f"A member rates {each:.1f} of the targets on average."
    if ring.evidence.get("timing", 0) > HURRIED:
        early, late = map(log.when, log.times[rows[[len(rows) // 10, ~(len(rows) // 10)]]])
        moment = f"on {early}" if log.dated else f"at time {early}"
        when = moment if early == late else f"from {early} to {late}"
        yield f"At least 80% of its ratings came {when}."
    for name, has in signs.items():
        share, usual = has[rows].mean(), has.mean()
        if name != "dissent" and share > max(0.5, usual + MARGIN):
            yield f"{share:.0%} of its ratings {_SIGNS[name]}, against {usual:.0%} in the log."
    others = near[~np.isin(log.raters[near], members, kind="table")]
    agree = np.isin(2 * log.ratees[others] + log.good[others], ring.targets)
    if len(others) > 1 and agree.mean() < 0.5:
        yield f"Of the {len(others):,} ratings by others, {(~agree).sum():,} go the other way."


def of_raters(log: Log, conduct: Conduct) -> np.ndarray:
    """[rater]: what marks its ratings.

    A sign is named if most of a rater's ratings have it, and most ratings in the log do not.
    """
    given, good = conduct.given, conduct.mean(log.good)
    several = given >= SEVERAL_RATINGS
    shares = {name: conduct.measures[name] for name in conduct.signs}
    shares["company"] = conduct.among(several & (good % 1 == 0))
    facts = {"all good": several & (good == 1), "all bad": several & (good == 0)}
    facts |= {"over 80% good": (good > 0.8) & (good < 1), "over 80% bad": (good < 0.2) & (good > 0)}
    uncommon = [name for name, share in shares.items() if share @ given < given.sum() / 2]
    facts |= {name: shares[name] > 0.5 for name in uncommon}
    codes, kinds = pd.factorize(np.column_stack([*facts.values()]) @ 2 ** np.arange(len(facts)))
    sentences = []
    for kind in kinds:
        names = [name for bit, name in enumerate(facts) if kind >> bit & 1]
        parts = [f"Its ratings are {name}." for name in names if name not in _OF_A_RATER]
        if marks := [_OF_A_RATER[name] for name in names if name in _OF_A_RATER]:
            parts.append(f"Most of its ratings {listed(marks)}.")
        sentences.append(" ".join(parts))
    return np.array(sentences, object)[codes]


def pushes(targets: pd.DataFrame) -> str:
    """Whom a ring pushes, as in "praises a and 3 more", from its rows in the table of rings."""
    words = []
    for push, names in targets.groupby("push", sort=False)["target"]:
        shown = list(names) if len(names) <= 3 else [*names[:2], f"{len(names) - 2} more"]
        words.append(f"{push}s {listed(shown)}")
    return ", and ".join(words)
