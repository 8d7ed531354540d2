"""The search for rings.

A *target* is a ratee with a direction, praise or smear. In the null model, a rater with n targets
takes target c with odds n θ_c, at any time, and its rating has each *trait* as often as others of
its day do. The alternative adds a ring, which raters join with a chance that depends on their
activity. Its members take each of its targets with a chance q_c, mostly within one window, and
have each trait with a chance of their own. Expectation-maximisation fits a ring from each of many
seeds. Its *gain* is the log-likelihood ratio of the two models.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, rel_entr

from analysis.ratings.entries import Entries, gather
from analysis.ratings.rings import Ring
from analysis.ratings.seeds import LEAST_MEMBERS, clusters, pairs, runs
from market.ratings.log import Log
from market.support.arrays import Bools, Floats, Ints

MOST_TARGETS, MOST_TARGETS_IF_LARGE = 20, 1000
LEAST_LIFT = 3.0  # how many times likelier than others its members must be to take a target
STRAYS = 0.03  # the share of a ring's ratings that fall outside its window
SEEDS = 40  # of each sort
CLUSTERS = 12
LARGE = 0.03  # the share of the raters from which a ring is large
STEPS = 6
QUIET = 30  # A ratee is taken to be busy only once the window holds about this many other ratings.
SMOOTHING = 6  # The prior that members are as active as other raters is worth this many members.


def find_rings(log: Log) -> list[Ring]:
    """The most suspect first. No ring has most of its members in one before it."""
    model, count = _Model(log, MOST_TARGETS), SEEDS + len(log) // 2000
    fitted = _ranked(model.fit_each(chain(runs(model, count), pairs(model, count))))
    fitted += model.fit_again(fitted[: count // 4])
    taken, rings = np.zeros(len(log.names), bool), []
    for ring in _ranked(fitted):
        if taken[ring.members].mean() < 0.5:
            rings.append(ring)
            taken[ring.members] = True
    return rings


def find_large_rings(log: Log) -> list[Ring]:
    """The same, for rings of many members and many targets. These may overlap."""
    model = _Model(log, MOST_TARGETS_IF_LARGE)
    rings = [ring for seed in clusters(model, CLUSTERS) if (ring := model.fit(seed))]
    rings += model.fit_each(chain(runs(model, SEEDS), pairs(model, SEEDS)))
    large = [ring for ring in _ranked(rings) if len(ring.members) >= LARGE * model.population]
    return _ranked([*rings, *model.fit_again(large)])


def _ranked(rings: Iterable[Ring]) -> list[Ring]:
    return sorted(rings, key=lambda ring: -ring.suspicion)


def _log_ratio(happened: Bools, chance: Floats, usual: Floats) -> Floats:
    return np.log(np.where(happened, chance / usual, (1 - chance) / (1 - usual)))


class _Step(NamedTuple):
    """A ring while it is being fitted. Arrays are [rater who took a target], but for the last."""

    raters: Ints
    membership: Floats
    parts: dict[str, Floats]  # what each sign adds to the log odds of belonging
    gain: float  # divided by the number of members
    hits: Floats  # [target]: the members who take it


class _Model(Entries):
    def __init__(self, log: Log, most_targets: int) -> None:
        super().__init__(log)
        self.most_targets = most_targets

    def fit_each(self, seeds: Iterable[Ints]) -> Iterator[Ring]:
        """A seed that lies within one ring would only find it again, and is passed over."""
        homes = np.full(len(self.degree), -1)
        for number, seed in enumerate(seeds):
            home = homes[seed]
            if (home[0] < 0 or (home != home[0]).any()) and (ring := self.fit(seed)):
                homes[ring.members] = number
                yield ring

    def fit_again(self, rings: list[Ring]) -> Iterator[Ring]:
        """From all who took their targets: members that a seed left out make those targets look
        popular, and so stay out."""
        return self.fit_each(ring.raters for ring in rings if len(ring.members) < len(ring.raters))

    def fit(self, raters: Ints) -> Ring | None:
        """The ring that grows from these raters, unless it dissolves."""
        membership, gain = np.ones(len(raters)), np.inf
        for _ in range(STEPS):
            likely = membership > 0.05
            targets = self._targets(raters[likely], membership[likely])
            if not len(targets):
                return None
            step = self._step(raters, membership, targets)
            raters, membership, last, gain = step.raters, step.membership, gain, step.gain
            if (membership > 0.5).sum() < LEAST_MEMBERS:
                return None
            if abs(last - gain) < 0.02:
                break
        return self._ring(step, targets) if gain > 0 else None

    def _targets(self, raters: Ints, membership: Floats) -> Ints:
        places, owner = gather(self.by_rater, raters)
        entries = self.of_rater[places]
        which, targets = pd.factorize(self.target[entries], sort=True)
        hits = np.bincount(which, membership[owner])
        top = np.argsort(-hits)[: 3 * self.most_targets]
        top = top[hits[top] >= 3]
        targets, hits = targets[top], hits[top]
        rest = self.size[targets] - hits + 1
        odds = self.popularity(rest)[:, None] * self.degree[raters]
        due = odds / (1 + odds) @ membership
        if self.timed and len(top):
            # A ratee that is busy just then draws members by chance too.
            weights, clock = membership[owner], self.clock[entries]
            middle = np.bincount(which, weights * clock)[top] / hits
            spread = np.bincount(which, weights * clock**2)[top] / hits - middle**2
            reach = 2 * np.sqrt(spread.clip(0)) + 0.002
            low, high = (middle - reach).clip(0), (middle + reach).clip(max=1)
            every = np.diff(self.sort_key.searchsorted(2 * targets + [low, high]), axis=0)[0]
            order = np.argsort(clock)
            sums = np.append(0, weights[order].cumsum())
            theirs = np.diff(sums[clock[order].searchsorted([low, high])], axis=0)[0]
            others = np.maximum((high - low) * len(self.rater) - theirs, QUIET)
            due = np.maximum(due, theirs * (every - hits) / others)
        scale = (hits + rest) / (due + rest)
        surprise = rel_entr(hits, due * scale) + rel_entr(rest, rest * scale)
        sought = (hits >= LEAST_LIFT * due) & (surprise > np.log(len(self.size)))
        return targets[sought][: self.most_targets]

    def _step(self, before: Ints, membership: Floats, targets: Ints) -> _Step:
        """One step of expectation-maximisation."""
        entries, which = gather(self.by_target, targets)
        raters, who = np.unique(self.rater[entries], return_inverse=True)
        known = np.zeros(len(self.degree))
        known[before] = membership
        weights, members = known[raters][who], known[raters].sum()
        hits, takers = np.bincount(which, weights).astype(float), self.size[targets].astype(float)
        chance, theta = hits / (members + 1), self.popularity(takers - hits + 1)

        # What a rating says of its rater. One rater's ratings hang together, so they are averaged.
        has, usual = self.has[:, entries], self.usual[:, entries]
        rate = ((has @ weights + usual.mean(1)) / (weights.sum() + 1))[:, None]
        signs = dict(zip(self.names, _log_ratio(has, np.maximum(rate, usual), usual), strict=True))
        if self.timed:
            signs["timing"] = self._timing(entries, weights)
        odds = self.degree[raters][who] * theta[which]
        together = np.bincount(who, np.log1p(chance[which] / (1 - chance[which]) * (1 + 1 / odds)))
        bands = np.bincount(self.band[raters], known[raters], len(self.in_band))
        bands = (bands + SMOOTHING * self.usual_band) * members / (members + SMOOTHING)
        joins = (bands / (self.in_band + 1)).clip(max=0.95)  # [band]: the chance of belonging
        prior = logit(joins)[self.band[raters]] + np.log1p(-chance).sum()
        parts = {name: np.bincount(who, sign) / np.bincount(who) for name, sign in signs.items()}
        log_odds = prior + together + sum(parts.values())

        gain = np.logaddexp(0, log_odds).sum() + self.in_band @ np.log1p(-joins)
        gain -= len(targets) * np.log(len(self.size)) / 2
        gain += self.null(takers, theta) - self.null(takers, self.popularity(takers))
        membership = expit(log_odds)
        return _Step(raters, membership, parts, gain / membership.sum(), hits)

    def _ring(self, step: _Step, targets: Ints) -> Ring:
        """The ring that the last step found, with the measures by which it is judged."""
        raters, membership, parts, gain, hits = step
        entries, _ = gather(self.by_target, targets)
        weights = membership[raters.searchsorted(self.rater[entries])]
        evidence = {name: part @ membership / membership.sum() for name, part in parts.items()}
        evidence["together"] = gain - sum(evidence.values())
        lead, unanimity = self._contrast(targets, raters, membership) @ hits / hits.sum()
        return Ring(
            raters,
            membership,
            targets,
            evidence,
            gain,
            each=weights.sum() / membership.sum(),
            share=hits / (self.size[targets] + self.size[targets ^ 1]) @ hits / hits.sum(),
            returned=self.returned[entries] @ weights / weights.sum(),
            lead=lead,
            unanimity=unanimity,
            related=self._related(targets, raters[membership > 0.5]),
            opposed=bool(self.size[targets ^ 1].any()),
            breadth=membership.sum() / (self.population + 1),
        )

    def _timing(self, entries: Ints, weights: Floats) -> Floats:
        """[entry]: ln of the ring's density at its time, over that of the ratee's whole life."""
        clock = self.clock[entries]
        order = np.argsort(clock)
        sums = weights[order].cumsum()
        low, high = clock[order[sums.searchsorted([0.1 * sums[-1], 0.9 * sums[-1]])]]
        reach = (high - low) * 0.7 + 0.002
        inside = np.abs(clock - (low + high) / 2) <= reach
        lift = np.maximum(self.life[self.target[entries] // 2] / (2 * reach), 1)
        return np.log(STRAYS + (1 - STRAYS) * np.where(lift > 1, inside * lift, 1))

    def _related(self, targets: Ints, members: Ints) -> float:
        """The films of a series are rated together by those who dislike them too."""
        if len(targets) == 1:
            return 0.0
        entries, which = gather(self.by_target, np.append(targets, targets ^ 1))
        outside = ~np.isin(self.rater[entries], members, kind="table")
        counts = np.bincount(which[outside] % len(targets))
        each = np.unique(self.rater[entries[outside]], return_counts=True)[1]
        due = (counts.sum() ** 2 - counts @ counts) * self.coincidence
        return np.log((each @ (each - 1) + 4) / (due + 4)).clip(0)

    def _contrast(self, targets: Ints, raters: Ints, membership: Floats) -> Floats:
        """[measure, target]: the lead and the unanimity.

        A rater with one rating is no outsider here, as nothing shows that it is no member.
        """
        known = np.zeros(len(self.degree))
        known[raters] = membership
        entries, which = gather(self.by_target, np.append(targets, targets ^ 1))
        inside, rank = known[self.rater[entries]], self.rank[entries]
        outside = (1 - inside) * (self.degree[self.rater[entries]] > 1)
        # Each of these sums is [the ring's way or not, target].
        members, outsiders, theirs, others = (
            np.bincount(which, weights, 2 * len(targets)).reshape(2, -1)
            for weights in (inside, outside, inside * rank, outside * rank)
        )
        given = members.sum(0) + 1e-9
        lead = theirs.sum(0) / given - others.sum(0) / (outsiders.sum(0) + 1)
        return np.array([np.where(targets % 2, lead, -lead), members[0] / given])
