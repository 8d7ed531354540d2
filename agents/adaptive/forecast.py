"""What each question would tell, under a sampled belief: about its seller, and about advisors."""

from typing import NamedTuple

import numpy as np

from agents.adaptive.prices import AdvisorPrices
from agents.adaptive.smc.advisor_types import ON_ADVISORS, ON_SELLERS, SEEN_AS
from agents.adaptive.smc.channel import Channel
from agents.adaptive.smc.likelihood import FAST
from agents.adaptive.smc.sampler import Sampler
from market import AskAdvisor, AskSeller, Task
from market.support.arrays import Bytes, Floats, Floats32, Ints
from market.support.jit import cached_njit

_SELLERS_IN_VIEW = 6
SPENT = -1


class Forecast(NamedTuple):
    """The questions about a few sellers to a few advisors."""

    offers: Ints  # [seller]: its place in the task
    advisors: list[int]
    tests: Floats  # [seller, advisor, level, answer]: the last answer is "don't know"
    distances: Floats  # [seller, advisor]: Bhattacharyya's, between the worst and the best level
    on_sellers: Floats  # [seller, advisor]: the value of information, hugely negative if spent
    on_advisors: Floats  # [subject, advisor]: the same, or empty where none could pay
    features: Floats32  # [feature, particle], of `AdvisorPrices`


class Forecaster:
    """Works out forecasts from the particles."""

    def __init__(self, belief: Sampler, prices: AdvisorPrices) -> None:
        self._belief, self._prices, self._rules = belief, prices, belief.rules.normalised

    def forecast(self, task: Task) -> Forecast:
        belief = self._belief
        advisors, slots, features, most = self._prices.in_view(task.round)
        offers = np.arange(len(task.sellers))
        if len(offers) > _SELLERS_IN_VIEW:
            offers = np.sort(np.argsort(-belief.satisfaction(), kind="stable")[:_SELLERS_IN_VIEW])
        sellers = [task.sellers[offer] for offer in offers.tolist()]

        tables, which = self._on_sellers(sellers, advisors)
        speakers = belief.traits[ON_SELLERS], slots, tables, which
        masses, chances = _predict(belief.sellers, offers, belief.weights, *speakers)
        answered = belief.replies.chances(sellers, advisors)
        tests, distances = _tests(masses, belief.types.states.of_level, which, answered)
        on_sellers = _information(chances @ features.T, masses, which) * (1 - tests[:, :, 0, -1])

        on_advisors = np.empty((0, len(advisors)))
        have_references = not task.witnesses and len(belief.history.without_references) < 2
        if most > self._rules.query_cost and have_references:
            tables, which = self._on_advisors(advisors)
            seen = belief.traits[SEEN_AS, slots, None] == np.arange(tables.shape[2])[:, None]
            subjects = seen.astype(np.float32), np.arange(len(slots)), belief.weights
            masses, chances = _predict(*subjects, belief.traits[ON_ADVISORS], slots, tables, which)
            on_advisors = _information(chances @ features.T, masses, which)
        return Forecast(offers, advisors, tests, distances, on_sellers, on_advisors, features)

    def on_purchases(self, forecast: Forecast) -> Floats:
        """[seller in view]: the value of what buying from it tells about advisors."""
        belief = self._belief
        satisfaction = self._rules.satisfaction[belief.types.states.levels]
        chances = (satisfaction @ belief.sellers[forecast.offers]) * belief.weights
        good = chances.sum(axis=1)
        return ((chances @ forecast.features.T) ** 2).sum(axis=1) / (good * (1 - good) + 1e-6)

    def _on_sellers(self, sellers: list[int], advisors: list[int]) -> tuple[Floats32, Ints]:
        belief = self._belief
        channel, size = belief.types.on_sellers, belief.replies.report_size
        if size:
            tables = channel.report(size)[None]
            which = np.zeros((len(sellers), len(advisors)), np.int64)
        else:
            tables, which = self._next_verdicts(channel, AskSeller, sellers, advisors)
        _mark_spent(which, sellers, advisors, belief.history.on_sellers)
        for row, seller in enumerate(sellers if belief.history.recorded else ()):
            which[row] = [SPENT if belief.witness_for(a, seller) is None else 0 for a in advisors]
        return tables, which

    def _on_advisors(self, advisors: list[int]) -> tuple[Floats32, Ints]:
        channel, history = self._belief.types.on_advisors, self._belief.history
        tables, which = self._next_verdicts(channel, AskAdvisor, advisors, advisors)
        _mark_spent(which, advisors, advisors, history.on_advisors)
        np.fill_diagonal(which, SPENT)
        if history.without_references:
            which[:, [name in history.without_references for name in advisors]] = SPENT
        return tables, which

    def _next_verdicts(
        self, channel: Channel, kind: type, subjects: list[int], advisors: list[int]
    ) -> tuple[Floats32, Ints]:
        """[table, answer, value, trait], and [subject, advisor]: the table of its next verdict."""
        tables, which = [channel.after(()).next], np.zeros((len(subjects), len(advisors)), np.int64)
        for query, said in self._belief.said.items() if self._rules.repeats_inform else ():
            subject = query.seller if isinstance(query, AskSeller) else query.other
            if type(query) is kind and subject in subjects and query.advisor in advisors:
                which[subjects.index(subject), advisors.index(query.advisor)] = len(tables)
                tables.append(channel.after(said).next)
        return np.array(tables), which


def _mark_spent(
    which: Ints, subjects: list[int], advisors: list[int], spent: dict[int, set[int]]
) -> None:
    for row, subject in enumerate(subjects if spent else ()):
        if names := spent.get(subject):
            which[row, [name in names for name in advisors]] = SPENT


@cached_njit(**FAST)
def _predict(
    beliefs: Floats32,
    subjects: Ints,
    weights: Floats32,
    traits: Bytes,
    slots: Ints,
    tables: Floats32,
    which: Ints,
) -> tuple[Floats, Floats32]:
    """The chance of each answer jointly with the subject's value, and jointly with the particle.

    They are [subject, advisor, value, answer] and [each question's each answer, particle].
    """
    (_, answers, values, _), count = tables.shape, len(weights)
    masses = np.zeros((len(subjects), len(slots), values, answers))
    chances = np.zeros((len(subjects) * len(slots) * answers, count), np.float32)
    own = np.empty((answers, values, count), np.float32)
    for a, slot in enumerate(slots):
        loaded = SPENT
        for i, subject in enumerate(subjects):
            for answer in range(answers if which[i, a] != SPENT else 0):
                row = np.uint64((i * len(slots) + a) * answers + answer)
                for value in range(values):
                    for n in range(count if which[i, a] != loaded else 0):
                        table = tables[which[i, a], answer, value, traits[slot, n]]
                        own[answer, value, n] = weights[n] * table
                    mass = np.float32(0)
                    for n in range(count):
                        both = beliefs[subject, value, n] * own[answer, value, n]
                        chances[row, n] += both
                        mass += both
                    masses[i, a, value, answer] = mass
            loaded = loaded if which[i, a] == SPENT else which[i, a]
    return masses, chances


@cached_njit(**FAST)
def _information(shifts: Floats32, masses: Floats, which: Ints) -> Floats:
    """[subject, advisor]: Σ_answer P(answer) Σ_feature E[feature | answer]².

    `shifts` is P(answer) E[feature | answer], with a row for each question and answer.
    """
    subjects, advisors, values, answers = masses.shape
    worth, row = np.zeros((subjects, advisors)), 0
    for i in range(subjects):
        for a in range(advisors):
            worth[i, a] = -1e300 * (which[i, a] == SPENT)
            for answer in range(answers):
                chance = 1e-9
                for value in range(values):
                    chance += masses[i, a, value, answer]
                for feature in range(shifts.shape[1]):
                    worth[i, a] += shifts[row, feature] ** 2 / chance
                row += 1
    return worth


@cached_njit(**FAST)
def _tests(
    masses: Floats, of_level: Floats, which: Ints, answered: Floats
) -> tuple[Floats, Floats]:
    """The `tests` and `distances` of a forecast. Who has answered once will answer again."""
    sellers, advisors, states, answers = masses.shape
    tests = np.zeros((sellers, advisors, len(of_level), answers + 1))
    distances = np.zeros((sellers, advisors))
    for i in range(sellers):
        for a in range(advisors):
            test, knows = tests[i, a], 1.0 if which[i, a] > 0 else answered[i, a]
            for level in range(len(of_level)):
                total = 0.0
                for answer in range(answers):
                    for state in range(states):
                        test[level, answer] += of_level[level, state] * masses[i, a, state, answer]
                    test[level, answer] = max(test[level, answer], 1e-30)
                    total += test[level, answer]
                for answer in range(answers):
                    test[level, answer] *= knows / total
                test[level, answers] = 1 - knows
            overlap = 0.0
            for answer in range(answers + 1):
                overlap += np.sqrt(test[0, answer] * test[-1, answer])
            distances[i, a] = -np.log(min(max(overlap, 1e-9), 1.0))
    return tests, distances
