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

from agents.adaptive.forecast import ADVISORS_IN_VIEW, Forecast, Present, best_first
from agents.adaptive.smc.evidence import NOBODY
from agents.adaptive.smc.likelihood import FAST, in_place, weigh_reference
from agents.adaptive.smc.model import Model
from market.support.arrays import Floats, Ints
from market.support.jit import cached_njit

POWER = 6
UNAIDED = 0.25
"""Doing without advice is worth as much as following an advisor of this reliability."""


class Gradients(NamedTuple):
    """The knowledge gradient of each question, in money."""

    on_sellers: Floats  # [seller, advisor] of a forecast
    slots: Ints  # [advisor]: those over whom V is taken, the most promising first
    on_advisors: Floats  # [subject, speaker] among `slots`


@cached_njit(**FAST)
def gradients(
    ahead: Forecast, now: Present, prospects: Floats, price: float, references: bool, model: Model
) -> Gradients:
    """`price` is the worth of V = 1, and `references` is whether advisors speak of each other.

    `prospects` [slot] is the share of later offers that an advisor can be asked about.
    """
    weights, count = now.weights, len(now.weights)
    appeal, askable = np.empty(len(prospects)), 0
    for slot, prospect in enumerate(prospects):
        appeal[slot], askable = (ahead.promise[slot] + 1e-9) * prospect, askable + (prospect > 0)
    slots = best_first(appeal, min(askable, ADVISORS_IN_VIEW))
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

    on_sellers = np.zeros(ahead.slots.shape)
    for i in range(len(on_sellers)):
        for a in range(ahead.slots.shape[1]):
            if ahead.slots[i, a] != NOBODY:
                on_sellers[i, a] = _rise(ahead.joint[i, a], options, moments)

    on_advisors = np.zeros((len(slots), len(slots)))
    joint, pair = np.empty((len(model.references), count)), np.empty((2, count), np.uint32)
    for i in range(len(slots) * references):
        for a in range(len(slots)):
            if a == i:
                continue
            for answer in range(len(joint)):
                for n in range(count):
                    pair[0, n], pair[1, n] = now.roles[slots[a], n], now.roles[slots[i], n]
                    joint[answer, n] = weights[n]
                weigh_reference(joint[answer], answer, pair, now.traits, model)
            on_advisors[i, a] = _rise(joint, options, moments)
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
