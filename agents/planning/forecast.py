"""What each question would tell, under a sampled belief: about its seller, and about advisors.

Knowing an advisor is worth V = K₁ E[c]² + K₂ E[|c|]², where c is its reliability, from −1 to 1.
The first term is for knowing how to read it, and the second for knowing that it knows. An answer's
value of information is the expected rise in the sum of V over the advisors: the variance of those
means over the answers.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from agents.beliefs.advisor_types import ON_ADVISORS, ON_SELLERS, SEEN_AS
from agents.beliefs.likelihood import FAST
from agents.beliefs.sampler import Sampler
from agents.beliefs.stereotypes import COHORTS
from market import Answer, AskAdvisor, AskSeller, Query, Task
from market.arrays import Bytes, Floats, Floats32, Ints
from market.jit import cached_njit

PRICE_SIGN, PRICE_SIZE = 1.1, 2.2
"""K₁ and K₂ for the best advisor, in losses from one bad purchase."""
HORIZON = 12  # tasks to come, with which knowing an advisor has its whole worth
IN_VIEW = 6  # advisors, besides the strangers
SELLERS_IN_VIEW = 6
RESERVE = 0.17  # the share of an advisor's price that passes to the next, even if it is perfect
GOOD_ENOUGH = 0.9  # E|c| at which an advisor counts as perfect
USUAL = 0.6  # a stranger's E|c| at which K₂ holds. It grows as useful strangers become scarce
SCARCITY = 1.3
IMAGINED, KEPT, LEAST = 1.5, 0.9, 0.15  # blind purchases first, fading, and the least shortfall
_REPLIES = 3  # questions answered at the usual rate, before a seller's or an advisor's own
SPENT = -1


class Forecast(NamedTuple):
    """The questions about a few sellers to a few advisors."""

    offers: Ints  # [seller]: its place in the task
    advisors: list[int]
    tests: Floats  # [seller, advisor, level, answer]: the last answer is "don't know"
    distances: Floats  # [seller, advisor]: Bhattacharyya's, between the worst and the best level
    on_sellers: Floats  # [seller, advisor]: the value of information, or −inf if it is spent
    on_advisors: Floats  # [subject, advisor]: the same, or empty where none could pay
    features: Floats32  # [feature, particle]: V's means, centred and scaled by √price


class Forecaster:
    """Works out forecasts from the particles, and keeps the tallies that they need."""

    def __init__(self, belief: Sampler, rounds: int, curiosity: float) -> None:
        self._belief, self._rounds = belief, rounds
        self._rules = rules = belief.rules.normalised
        self._stake = curiosity * np.ptp(rules.purchase_value(rules.satisfaction))
        self._tasks = self._lost = 0.0
        self._asked: Counter[object] = Counter()  # about sellers: in all, and by party
        self._silent: Counter[object] = Counter()
        self._answers: Counter[str] = Counter()

    def note_answer(self, query: Query, answer: Answer | None) -> None:
        if isinstance(query, AskSeller):
            for party in None, query.advisor, (query.seller,):
                self._asked[party] += 1
                if answer is None:
                    self._silent[party] += 1
            if answer and answer.says is None:
                self._answers.update(reports=1, purchases=int(answer.good + answer.bad))
            elif answer:
                self._answers["verdicts"] += 1

    def note_task(self, satisfied: bool | None) -> None:
        """Note how a task ended. A decline counts as much as a blind purchase."""
        worst, *_, best = self._rules.satisfaction
        self._tasks = KEPT * self._tasks + 1
        self._lost = KEPT * self._lost + (
            (best - worst) / 2 if satisfied is None else best - satisfied
        )

    def _shortfall(self) -> float:
        """How far recent purchases fell short of the best seller's: 1 for blind ones."""
        worst, *_, best = self._rules.satisfaction
        blind = max(best - worst, 1e-9) / 2
        return min(max((self._lost / blind + IMAGINED) / (self._tasks + IMAGINED), LEAST), 1)

    @property
    def report_size(self) -> int:
        """The purchases that the next answer about a seller may count, or 0 for a verdict."""
        answers = self._answers
        if self._rules.answers != "counts" and answers["reports"] <= answers["verdicts"]:
            return 0
        return max(
            round((answers["purchases"] + self._rules.experience) / (answers["reports"] + 1)), 1
        )

    def _shortlist(self, round: int) -> tuple[list[int], list[list[float]]]:
        """The advisors in view, the most promising first, and their prices [(K₁, K₂), advisor].

        An advisor matters as far as those before it may fail, and for as long as it may stay.
        """
        roster, (signs, sizes, _) = self._belief.roster, self._belief.means.tolist()
        to_come = min(max(self._rounds - round, 0), HORIZON)
        stays = [min(roster.lifetime(cohort), HORIZON) / HORIZON for cohort in COHORTS]
        promise = {
            name: (abs(signs[slot]) + sizes[slot] / 2) * (0.3 + 0.7 * stays[roster.cohort(name)])
            for name, slot in roster.present.items()
        }
        ranked, strangers = (
            sorted(promise, key=promise.__getitem__, reverse=True),
            roster.strangers.values(),
        )
        names = ranked[:IN_VIEW] + [name for name in strangers if name not in ranked[:IN_VIEW]]
        usual = max(max((sizes[roster.slots[name]] for name in strangers), default=USUAL), 0.2)
        need, scarcity = self._stake * self._shortfall(), (USUAL / usual) ** SCARCITY
        prices: list[list[float]] = [[], []]
        for name in names:
            price = need * min(stays[roster.cohort(name)], to_come / HORIZON)
            prices[0].append(price * PRICE_SIGN)
            prices[1].append(price * PRICE_SIZE * scarcity)
            need *= 1 - (1 - RESERVE) * min(sizes[roster.slots[name]] / GOOD_ENOUGH, 1) ** 3
        return names, prices

    def forecast(self, task: Task) -> Forecast:
        belief, history = self._belief, self._belief.history
        advisors, prices = self._shortlist(task.round)
        slots = np.array([belief.roster.slots[name] for name in advisors], np.int64)
        features, doubt = _features(
            belief.figures, belief.means, belief.weights, slots, np.array(prices)
        )
        offers = np.arange(len(task.sellers))
        if len(offers) > SELLERS_IN_VIEW:
            offers = np.sort(np.argsort(-belief.satisfaction(), kind="stable")[:SELLERS_IN_VIEW])
        sellers = [task.sellers[offer] for offer in offers.tolist()]

        size = self.report_size
        tables, which = self._tables(AskSeller, sellers, advisors, history.on_sellers, size)
        speakers = belief.traits[ON_SELLERS]
        masses, on_sellers = _predict(
            belief.sellers, offers, speakers, slots, tables, which, belief.weights, features
        )
        tests, distances = _tests(masses, self._knows(sellers, advisors, which), on_sellers)

        on_advisors = np.empty((0, len(advisors)))
        if doubt > self._rules.query_cost and len(history.without_references) < 2:
            tables, which = self._tables(AskAdvisor, advisors, advisors, history.on_advisors, 0)
            np.fill_diagonal(which, SPENT)
            if history.without_references:
                which[:, [name in history.without_references for name in advisors]] = SPENT
            seen = belief.traits[SEEN_AS, slots, None] == np.arange(tables.shape[2])[:, None]
            subjects, speakers = (
                (seen.astype(np.float32), np.arange(len(slots))),
                belief.traits[ON_ADVISORS],
            )
            _, on_advisors = _predict(
                *subjects, speakers, slots, tables, which, belief.weights, features
            )
        return Forecast(offers, advisors, tests, distances, on_sellers, on_advisors, features)

    def _tables(
        self,
        kind: type[Query],
        subjects: list[int],
        advisors: list[int],
        spent: dict[int, set[int]],
        size: int,
    ) -> tuple[Floats32, Ints]:
        """[table, answer, value, trait], and [subject, advisor]: the table of its next answer."""
        belief = self._belief
        channel = belief.types.on_sellers if kind is AskSeller else belief.types.on_advisors
        tables = [channel.report(size) if size else channel.after(()).next]
        which = np.zeros((len(subjects), len(advisors)), np.int64)
        for query, said in belief.said.items() if belief.rules.repeats_inform and not size else ():
            subject = query.seller if isinstance(query, AskSeller) else query.other
            if type(query) is kind and subject in subjects and query.advisor in advisors:
                which[subjects.index(subject), advisors.index(query.advisor)] = len(tables)
                tables.append(channel.after(said).next)
        for row, subject in enumerate(subjects if spent else ()):
            if names := spent.get(subject):
                which[row, [name in names for name in advisors]] = SPENT
        return np.array(tables), which

    def _knows(self, sellers: list[int], advisors: list[int], which: Ints) -> Floats:
        """[seller, advisor]: the chance of an answer."""
        asked, silent, coverage = self._asked, self._silent, self._rules.coverage
        if coverage == 1 and not silent:
            return np.ones(which.shape)
        usual = (asked[None] - silent[None] + _REPLIES * coverage) / (asked[None] + _REPLIES)

        def ratios(parties: list[object]) -> list[float]:
            return [
                ((asked[p] - silent[p]) / usual + _REPLIES) / (asked[p] + _REPLIES) for p in parties
            ]

        knows = usual * np.outer(ratios([(name,) for name in sellers]), ratios([*advisors]))
        return np.where(which > 0, 1, knows.clip(max=1))

    def on_purchases(self, forecast: Forecast) -> Floats:
        """[seller in view]: the value of what buying from it tells about advisors."""
        belief = self._belief
        chances = (self._rules.satisfaction @ belief.sellers[forecast.offers]) * belief.weights
        good = chances.sum(axis=1)
        return ((chances @ forecast.features.T) ** 2).sum(axis=1) / (good * (1 - good) + 1e-6)


@cached_njit(**FAST)
def _features(
    figures: Floats32, means: Floats32, weights: Floats32, slots: Ints, prices: Floats
) -> tuple[Floats32, float]:
    """The `features` of a forecast, and the most that knowing one of them could be worth."""
    features, count, doubt = np.empty((prices.size, len(weights)), np.float32), 0, 0.0
    for a, slot in enumerate(slots):
        for figure in range(2):
            scale, mean, worth = (
                np.float32(np.sqrt(prices[figure, a])),
                means[figure, slot],
                np.float32(0),
            )
            for n in range(len(weights)):
                features[count, n] = scale * (figures[figure, slot, n] - mean)
                worth += weights[n] * features[count, n] ** 2
            count, doubt = count + int(worth > 0.05), max(doubt, float(worth))
    return features[:count], doubt


@cached_njit(**FAST)
def _predict(
    beliefs: Floats32,
    subjects: Ints,
    traits: Bytes,
    slots: Ints,
    tables: Floats32,
    which: Ints,
    weights: Floats32,
    features: Floats32,
) -> tuple[Floats, Floats]:
    """P(value, answer) by [subject, advisor, value, answer], and the values of information."""
    _, answers, values, _ = tables.shape
    count = len(weights)
    masses, worth = np.zeros((*which.shape, values, answers)), np.zeros(which.shape)
    own, chances = np.empty((answers, values, count), np.float32), np.empty(count, np.float32)
    for a, slot in enumerate(slots):
        loaded = SPENT
        for i, subject in enumerate(subjects):
            if which[i, a] == SPENT:
                worth[i, a] = -1e300
                continue
            if which[i, a] != loaded:
                loaded = which[i, a]
                for answer in range(answers):
                    for value in range(values):
                        for n in range(count):
                            own[answer, value, n] = tables[loaded, answer, value, traits[slot, n]]
            for answer in range(answers):
                total = 1e-9
                for value in range(values):
                    mass = np.float32(0)
                    for n in range(count):
                        both = weights[n] * beliefs[subject, value, n] * own[answer, value, n]
                        chances[n] = (chances[n] if value else np.float32(0)) + both
                        mass += both
                    masses[i, a, value, answer] = mass
                    total += float(mass)
                for feature in range(len(features)):
                    shift = np.float32(0)
                    for n in range(count):
                        shift += chances[n] * features[feature, n]
                    worth[i, a] += shift * shift / total
    return masses, worth


@cached_njit()
def _tests(masses: Floats, knows: Floats, worth: Floats) -> tuple[Floats, Floats]:
    """The `tests` and `distances` of a forecast. `worth` is scaled by the chance of an answer."""
    sellers, advisors, levels, answers = masses.shape
    tests, distances = np.zeros((sellers, advisors, levels, answers + 1)), np.zeros(knows.shape)
    for i in range(sellers):
        for a in range(advisors):
            worth[i, a] *= knows[i, a]
            for level in range(levels):
                total = 0.0
                for answer in range(answers):
                    total += masses[i, a, level, answer] + 1e-30
                for answer in range(answers):
                    tests[i, a, level, answer] = (
                        knows[i, a] * (masses[i, a, level, answer] + 1e-30) / total
                    )
                tests[i, a, level, answers] = 1 - knows[i, a]
            overlap = 0.0
            for answer in range(answers + 1):
                overlap += np.sqrt(tests[i, a, 0, answer] * tests[i, a, -1, answer])
            distances[i, a] = -np.log(min(max(overlap, 1e-9), 1.0))
    return tests, distances
