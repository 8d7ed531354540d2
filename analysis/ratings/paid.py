"""Raters who seek out a few ratees to praise or to smear.

They give so many of those ratees' ratings that what they say passes for the truth, so a model of
the ratings alone cannot see them. They show in whom they choose to rate, as rings.
"""

from dataclasses import replace

import numpy as np

from analysis.ratings.ring_search import LARGE, find_large_rings
from analysis.ratings.rings import FLAGGED, Ring, pushing
from market.ratings.log import Log
from market.support.arrays import Ints

# A paid ring's share of its targets' ratings has at least these odds against its share of the log.
LEAST_ODDS = 5
# A lapse is a member's rating of a target that goes the other way. Lapses must be below this share,
# and this many times rarer than such ratings are among other raters.
MOST_LAPSES, LAPSE_RATIO = 0.08, 7
LEAST_LEAD, MOST_RETURNED = 0.1, 0.25
LEAST_ADDED_GAIN = 100
LEAST_RATINGS_LEFT = 20


def find_paid(log: Log) -> tuple[Ints, Ints, Log]:
    """How many raters look paid, how many targets they have, and the log without their ratings.

    Both counts are [smear or praise]. A rater counts once, in the most suspect ring that it is in.
    A ring's direction is that of most of its ratings, as a few members may add many targets.
    """
    members, targets = np.zeros((2, 2, len(log.names)), bool)
    gains = np.zeros(len(log.names))  # [trader]: the gain of its ring
    for ring in find_large_rings(log):
        praises = log.good[pushing(log, ring.members, ring.targets)].mean() >= 0.5
        taken = members[0] | members[1]
        left = ~taken[log.raters] & ~np.isin(log.raters, ring.members, kind="table")
        added = (ring.gain - gains[ring.members]).sum()
        if left.sum() >= LEAST_RATINGS_LEFT and _looks_paid(log, ring, praises, added):
            new = ring.members[~taken[ring.members]]
            members[int(praises), new], gains[new] = True, ring.gain
            targets[int(praises), ring.targets[ring.targets % 2 == praises] // 2] = True
    kept = ~(members[0] | members[1])[log.raters]
    rest = {name: getattr(log, name)[kept] for name in ("raters", "ratees", "ratings", "times")}
    return members.sum(1), targets.sum(1), replace(log, verified=None, **rest)


def _looks_paid(log: Log, ring: Ring, praises: bool, added: float) -> bool:
    """Its members seek out their targets, rate them beyond what others do, and hardly ever lapse.

    People who share a taste seek out the same ratees too, but are disappointed now and then. A
    large ring need not be flagged, since a member's gain falls as the ring grows. It must have
    `added` to the gain of the rings already counted, or it is one of them with bystanders.
    """
    theirs, size = np.isin(log.raters, ring.members, kind="table"), len(ring.members)
    seeks = ring.share * (1 - theirs.mean()) >= LEAST_ODDS * theirs.mean() * (1 - ring.share)
    lapses = min(MOST_LAPSES, (log.good[~theirs] != praises).mean() / LAPSE_RATIO)
    large = size >= LARGE * np.count_nonzero(np.bincount(log.raters))
    proven = large and added >= LEAST_ADDED_GAIN and ring.returned <= MOST_RETURNED
    pushes = ring.lead >= LEAST_LEAD and 1 - ring.unanimity <= lapses
    return bool(seeks and pushes and (proven or ring.suspicion > FLAGGED))
