"""What an answer is worth to later tasks, by the knowledge gradient of Frazier et al. (2008).

A later task will lean on the advisor who then looks best. Let r be an advisor's reliability, from
−1 for a liar to 1. To follow it, or do the opposite, is worth |E r| now. It will be worth E|r| once
purchases have shown how to read it. Knowledge is worth a soft maximum of these options,

    V = (`UNAIDED`^p + Σ over advisors of (|E r|^p + (E|r|)^p))^(1/p),  with p = `POWER`,

and the knowledge gradient of a question is the rise in V that its answer is expected to bring. V
stands in for the rewards of later tasks, and is not derived from them. A plain maximum would not
do. One answer seldom changes which option is best, and |E r| is never above E|r|, so it would be
worth nothing to learn whether an advisor lies.
"""

from typing import NamedTuple

import numpy as np

from agents.adaptive.forecast import Forecast, Present, best_first
from agents.adaptive.smc.evidence import NOBODY
from agents.adaptive.smc.likelihood import FAST, in_place, weigh_reference
from agents.adaptive.smc.model import Model
from market.support.arrays import Floats, Ints
from market.support.jit import cached_njit

POWER = 6
UNAIDED = 0.25
"""Doing without advice is worth as much as following an advisor of this reliability."""
# V is taken over this many advisors, and the first few of them may be asked about the others.
_IN_THE_RUNNING, _SPEAKERS = 6, 4
# In choosing them, an advisor who can hardly be asked again keeps this share of its promise.
_LEAST_APPEAL = 0.3


class Gradients(NamedTuple):
    """The knowledge gradient of each question, in money."""

    on_sellers: Floats  # [seller, advisor] of a forecast
    slots: Ints  # [advisor]: those in the running, the most promising first
    on_advisors: Floats  # [subject, speaker] among `slots`


@cached_njit(**FAST)
def gradients(
    ahead: Forecast,
    present: Present,
    prospects: Floats,
    price: float,
    favourite: int,
    references: bool,
    model: Model,
) -> Gradients:
    """`price` is the worth of V = 1, and `favourite` is the offer that the buyer would take now.

    A question about that offer also counts for what it adds to the lesson of the purchase.
    `prospects` [slot] is the share of later offers that an advisor can be asked about, and
    `references` is whether advisors can be asked about each other.
    """
    weights, count = present.weights, len(present.weights)
    appeal, running = np.zeros(len(prospects)), 0
    for slot, prospect in enumerate(prospects):
        share = _LEAST_APPEAL + (1 - _LEAST_APPEAL) * prospect
        appeal[slot] = (ahead.promise[slot] + 1e-9) * share * (prospect > 0)
        running += prospect > 0
    slots = best_first(appeal, min(running, _IN_THE_RUNNING))
    # Each advisor has a row of options for r, and one for |r|. The last row is for doing without.
    options, moments = np.empty((2 * len(slots) + 1, count)), np.empty((2, 2 * len(slots) + 1))
    options[-1].fill(price * UNAIDED)
    for option in range(len(options) - 1):
        slot, mean = slots[option // 2], 0.0
        for n in range(count):
            reliability = ahead.reliability[slot, n]
            options[option, n] = price * (abs(reliability) if option % 2 else reliability)
            mean += weights[n] * options[option, n]
        # What is learned of an advisor counts only as far as it can be asked again. The gradient
        # grows about as the variance of an option, so its spread is scaled by the square root.
        kept = np.sqrt(prospects[slot])
        for n in range(count):
            options[option, n] = mean + kept * (options[option, n] - mean)

    on_sellers, answers = np.zeros(ahead.slots.shape), ahead.joint.shape[2] // 2
    alone, outcomes = np.empty((answers, count)), np.empty((2, count))
    for i, offer in enumerate(ahead.offers):
        for a in range(ahead.slots.shape[1]):
            if ahead.slots[i, a] == NOBODY:
                continue
            joint = ahead.joint[i, a]
            for answer in range(answers):
                for n in range(count):
                    alone[answer, n] = joint[2 * answer, n] + joint[2 * answer + 1, n]
            on_sellers[i, a] = _rise(alone, options, moments)
            if offer == favourite:
                outcomes.fill(0)
                for row in range(len(joint)):
                    for n in range(count):
                        outcomes[row % 2, n] += joint[row, n]
                added = _rise(joint, options, moments) - _rise(outcomes, options, moments)
                on_sellers[i, a] = max(on_sellers[i, a], added)

    on_advisors = np.zeros((len(slots), min(len(slots), _SPEAKERS * references)))
    joint, pair = np.empty((len(model.references), count)), np.empty((2, count), np.uint32)
    for i in range(len(slots)):
        for a in range(on_advisors.shape[1]):
            for answer in range(len(joint)):
                for n in range(count):
                    pair[0, n], pair[1, n] = present.roles[slots[a], n], present.roles[slots[i], n]
                    joint[answer, n] = weights[n]
                weigh_reference(joint[answer], answer, pair, present.traits, model)
            on_advisors[i, a] = _rise(joint, options, moments) * (a != i)
    return Gradients(on_sellers, slots, on_advisors)


@in_place
def _rise(joint: Floats, options: Floats, moments: Floats) -> float:
    """Σ P(answer) V(after it) − V(now), from `joint` [answer, particle].

    `options` [option, particle] is the worth of each way to use an advisor. A norm grows in
    proportion to its argument, so that of P(answer) E[worth | answer] is P(answer) V.
    """
    after, now, rise = moments[0], moments[1], 0.0
    now.fill(0)
    for answer in range(len(joint)):
        for option in range(len(options)):
            moment = 0.0
            for n in range(joint.shape[1]):
                moment += joint[answer, n] * options[option, n]
            after[option] = moment
            now[option] += moment
        rise += _norm(after)
    return rise - _norm(now)


@in_place
def _norm(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value**POWER
    return total ** (1 / POWER)
