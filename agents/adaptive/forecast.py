"""The chances of the answers to the questions that are worth a thought, in each particle."""

from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from agents.adaptive.smc.evidence import COUNTS, NOBODY, SELLER, SPEAKER
from agents.adaptive.smc.likelihood import FAST, in_place, weigh
from agents.adaptive.smc.mixes import COHORTS
from agents.adaptive.smc.model import Model
from market.support.arrays import Floats, Indices, Ints
from market.support.jit import cached_njit, inner_njit

ADVISORS_IN_VIEW = 5
"""For each seller it weighs this many advisors: the strangers, and the best that it has met."""
_SELLERS_IN_VIEW = 4
# A report is foreseen as one of at most this many purchases.
_LONGEST_REPORT = 6
# This is more than any advisor's promise, so that the strangers are always in view.
_STRANGERS_PROMISE = 100


class Present(NamedTuple):
    """What the particles hold about the task in hand."""

    weights: Floats  # [particle]
    sellers: Floats  # [offer, state, particle]
    roles: Indices  # [slot, particle]: the community as which the advisor acts
    traits: Indices  # [trait, particle]


class Openings(NamedTuple):
    """The questions that can be put."""

    sellers: Ints  # [offer]: its name
    voices: Ints  # [offer, slot]: how many can be asked, which is 0 or 1 but for a stranger
    replies: Floats  # [offer, slot]: the chance of an answer to a first question
    again: float  # the chance that an advisor who has answered once has more to say
    answers: Ints  # [answer, symbol]: the counts that each possible answer brings
    ways: Floats  # [answer]: the number of orders that its symbols may come in


class Forecast(NamedTuple):
    """The questions about a few sellers, each to a few advisors."""

    levels: Floats  # [offer, level]: the chances now
    reliability: Floats  # [slot, particle]
    promise: Floats  # [slot]: |E r| + E|r| / 2 for a reliability r, by which advisors are ranked
    offers: Ints  # [seller]: its place in the task
    slots: Ints  # [seller, advisor], or `NOBODY` where too few can be asked
    joint: Floats  # [seller, advisor, answer, particle]: the answer's chance × the weight
    tests: Floats  # [seller, advisor, level, answer]: the last answer is "don't know"
    distances: Floats  # [seller, advisor]: Bhattacharyya's, between the worst and the best level


@lru_cache(64)
def possible_answers(verdicts: int, purchases: int) -> tuple[Ints, Floats]:
    """The `answers` and `ways` of a report of so many purchases, or of a verdict for 0."""
    symbols, size = np.eye(verdicts + 2, dtype=np.int64), min(purchases, _LONGEST_REPORT)
    if not size:
        return symbols[:verdicts], np.ones(verdicts)
    good = np.arange(size + 1)
    counts = np.outer(size - good, symbols[-2]) + np.outer(good, symbols[-1])
    return counts, np.array([comb(size, each) for each in good], float)


@inner_njit(**FAST)
def best_first(values: Floats, most: int) -> Ints:
    """The places of the largest values, which must not be negative."""
    left, places = values.copy(), np.empty(min(most, len(values)), np.int64)
    for rank in range(len(places)):
        places[rank] = 0
        for place in range(len(left)):
            places[rank] = place if left[place] > left[places[rank]] else places[rank]
        left[places[rank]] = -1
    return places


@cached_njit(**FAST)
def foresee(
    present: Present, openings: Openings, entries: Ints, satisfaction: Floats, model: Model
) -> Forecast:
    """Forecast the answers of the most promising advisors about the most promising sellers."""
    weights, sellers, roles, traits = present
    levels, quality = np.zeros((len(sellers), len(satisfaction))), np.zeros(len(sellers))
    for offer in range(len(sellers)):
        for state in range(sellers.shape[1]):
            mass, level = 0.0, state % len(satisfaction)
            for n in range(len(weights)):
                mass += weights[n] * sellers[offer, state, n]
            levels[offer, level] += mass
            quality[offer] += mass * satisfaction[level]
    conducts, reliability = np.empty_like(roles), np.empty(roles.shape)
    promise = np.empty(len(roles))
    for slot in range(len(roles)):
        for n in range(len(weights)):
            conducts[slot, n] = traits[roles[slot, n], n]
            reliability[slot, n] = model.reliability[conducts[slot, n]]
        mean = size = 0.0
        for n in range(len(weights)):
            mean += weights[n] * reliability[slot, n]
            size += weights[n] * abs(reliability[slot, n])
        promise[slot] = abs(mean) + size / 2 if slot >= len(COHORTS) else _STRANGERS_PROMISE

    offers, answers = best_first(quality, np.int64(_SELLERS_IN_VIEW)), len(openings.ways)
    shape = len(offers), ADVISORS_IN_VIEW
    slots, joint = np.empty(shape, np.int64), np.empty((*shape, answers, len(weights)))
    tests, distances = np.zeros((*shape, len(satisfaction), answers + 1)), np.zeros(shape)
    ahead = Forecast(levels, reliability, promise, offers, slots, joint, tests, distances)
    said = np.empty((len(roles), entries.shape[1] - COUNTS), np.int32)
    room, symbols = np.empty((sellers.shape[1] + 2, len(weights))), said.shape[1] // 2
    advisors = best_first(promise, len(promise)), conducts, said
    for i, offer in enumerate(offers):
        # Each slot's row of `said` is that of an entry, with all answers so far as earlier ones.
        said.fill(0)
        for e in range(len(entries)):
            if entries[e, SELLER] == openings.sellers[offer] and entries[e, SPEAKER] != NOBODY:
                for symbol in range(symbols):
                    said[entries[e, SPEAKER], symbols + symbol] += entries[e, COUNTS + symbol]
        _ask(ahead, i, advisors, (present, openings, model), room)
    return ahead


@in_place
def _ask(
    ahead: Forecast,
    i: int,
    advisors: tuple[Ints, Indices, Ints],
    given: tuple[Present, Openings, Model],
    room: Floats,
) -> None:
    """Fill in the questions about seller `i` of the forecast, for the first advisors by rank."""
    (ranking, conducts, said), (present, openings, model) = advisors, given
    offer, weights, vector = ahead.offers[i], present.weights, room[2:]
    ahead.slots[i].fill(NOBODY)
    a = 0
    for slot in ranking:
        if not openings.voices[offer, slot] or a == ahead.slots.shape[1]:
            continue
        knows = openings.again if said[slot].sum() else openings.replies[offer, slot]
        test = ahead.tests[i, a]
        for answer, ways in enumerate(openings.ways):
            for symbol in range(openings.answers.shape[1]):
                said[slot, symbol] = openings.answers[answer, symbol]
            for state in range(len(vector)):
                for n in range(len(weights)):
                    vector[state, n] = present.sellers[offer, state, n] * weights[n] * ways * knows
            weigh(vector, said[slot], conducts[slot], model, room)
            joint = ahead.joint[i, a, answer]
            joint.fill(0)
            for state in range(len(vector)):
                mass = 1e-30
                for n in range(len(weights)):
                    joint[n] += vector[state, n]
                    mass += vector[state, n]
                test[state % len(test), answer] += mass
        for row in test:
            scale = knows / row.sum()
            for answer in range(len(row) - 1):
                row[answer] *= scale
            row[-1] = 1 - knows
        overlap = 0.0
        for answer in range(test.shape[1]):
            overlap += np.sqrt(test[0, answer] * test[-1, answer])
        ahead.slots[i, a], ahead.distances[i, a] = slot, -np.log(min(max(overlap, 1e-9), 1.0))
        a += 1
