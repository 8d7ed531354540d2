"""The collapsed Gibbs sweep: each advisor's type and path are drawn given all the others'.

    P(k | the rest) ∝ prior(k | the others' types) · Σ_path P(path | k) Π_e P(entry e | k, path)

Sellers are summed out of each entry's chance, by the forward-backward algorithm over what the
others said of them. Paths are summed out by forward filtering, and then drawn by backward sampling.
The draw is exact unless an advisor has spoken of one seller in several tasks: those entries are
then weighed one by one.
"""

import numpy as np

from agents.beliefs.advisor_types import ON_ADVISORS, ON_SELLERS, SEEN_AS, TypeArrays
from agents.beliefs.evidence import NOBODY, Entries
from agents.beliefs.likelihood import (
    FAST,
    Advisors,
    SellerChain,
    fill_messages,
    normalise,
    trait_at,
    walk,
)
from market.arrays import Floats, Floats32, Ints
from market.jit import cached_njit, inner_njit


@cached_njit(**FAST)
def sweep(
    advisors: Advisors,
    slots: Ints,
    cohorts: Ints,
    weights: Floats,
    model: TypeArrays,
    entries: Entries,
    messages: Floats32,
    chain: SellerChain,
    priors: Floats32,
    rng: np.random.Generator,
) -> None:
    """Draw the advisors in `slots` anew, and keep `messages` up to date.

    `cohorts` [slot] is `NOBODY` for an empty one. `weights` [cohort, (founder, newcomer, default)]
    is what one member of each cohort, and the default mix, count for in a member's prior. `priors`
    is [category, level, particle].
    """
    types, count = advisors.types, advisors.types.shape[1]
    members = np.zeros((2, len(model.prior), count), np.float32)
    for slot in range(len(cohorts)):
        for n in range(count * (cohorts[slot] != NOBODY)):
            members[cohorts[slot], types[slot, n], n] += 1
    own, scores = np.empty(len(entries.age), np.int64), np.empty((len(model.prior), count))
    for slot in slots:
        size, cohort = 0, cohorts[slot]
        for e in range(len(own)):
            own[size] = e
            size += entries.speaker[e] == slot or entries.other[e] == slot
        on = _weigh(scores, slot, own[:size], advisors, model, entries, messages, chain, priors)
        for n in range(count):
            members[cohort, types[slot, n], n] -= 1
        for k in range(len(scores)):
            founder, newcomer = weights[cohort, 0], weights[cohort, 1]
            default = weights[cohort, 2] * model.prior[k]
            for n in range(count):
                prior = founder * members[0, k, n] + newcomer * members[1, k, n] + default
                scores[k, n] = prior * scores[k, n] + (scores[k - 1, n] if k else 0.0)
        _draw(scores, on, slot, own[:size], advisors, model, entries.age, rng)
        for n in range(count):
            members[cohort, types[slot, n], n] += 1
        fill_messages(messages, own[:size], entries, model.traits, advisors)


@inner_njit(**FAST)
def _weigh(
    scores: Floats,
    slot: int,
    own: Ints,
    advisors: Advisors,
    model: TypeArrays,
    entries: Entries,
    messages: Floats32,
    chain: SellerChain,
    priors: Floats32,
) -> Floats32:
    """`scores` [type, particle] gets the likelihood of an advisor's `own` entries.

    Returns [entry, chain, particle]: the chance that it was on then, given the entries so far.
    """
    traits, chains, steady, count = model.traits, model.chains, model.steady, scores.shape[1]
    sizes = traits[0].max() + 1, traits[1].max() + 1, traits[2].max() + 1
    width, levels = max(*sizes, messages.shape[1]), messages.shape[1]
    totals, chances = np.ones((3, width, count)), np.empty((width, count), np.float32)
    rest, behind = np.empty((width, count), np.float32), np.empty((levels, count), np.float32)
    sums, unused = np.empty(count, np.float32), np.ones(count)
    on = np.empty((len(own) + 1, len(chains), count), np.float32)
    scores[steady:] = 1
    for i, e in enumerate(own):
        age, speaks = entries.age[e], entries.speaker[e] == slot
        if entries.other[e] == NOBODY:
            trait, values = ON_SELLERS, levels
            _seller_without(
                rest[:levels], behind, sums, unused, e, entries, messages, chain, priors
            )
        else:
            trait, theirs = (ON_ADVISORS, SEEN_AS) if speaks else (SEEN_AS, ON_ADVISORS)
            party, values = entries.other[e] if speaks else entries.speaker[e], sizes[theirs]
            rest[:values] = 0
            for n in range(count):
                rest[trait_at(traits, theirs, advisors.types, advisors.paths, party, age, n), n] = 1
        for t in range(sizes[trait]):
            for value in range(values):
                chance = entries.tables[e, value, t] if speaks else entries.tables[e, t, value]
                for n in range(count):
                    chances[t, n] = (chances[t, n] if value else np.float32(0)) + chance * rest[
                        value, n
                    ]
            for n in range(count):
                totals[trait, t, n] *= chances[t, n]
        for j in range(len(chains)):
            k, t, lasting = steady + j, traits[trait, steady + j], np.float32(chains[j, 1])
            kept = np.float32(chains[j, 2] ** (entries.age[own[i - 1]] - age) if i else 1)
            if i == 0:
                on[0, j] = chains[j, 0]
            for n in range(count):
                before = lasting + kept * (on[i, j, n] - lasting)
                both = before * chances[t, n]
                either = both + (np.float32(1) - before) * chances[0, n]
                on[i + 1, j, n] = both / either
                scores[k, n] *= either
        for k in range(steady + len(chains), len(scores)):
            t = traits[trait, k]
            for n in range(count):
                if_on, if_off = chances[t, n], chances[0, n]
                scores[k, n] *= if_on if (advisors.phase[n] >> age) & 1 else if_off
    for k in range(steady):
        a, b, c = traits[0, k], traits[1, k], traits[2, k]
        for n in range(count):
            scores[k, n] = totals[0, a, n] * totals[1, b, n] * totals[2, c, n]
    return on[1:]


@inner_njit(**FAST)
def _seller_without(
    belief: Floats32,
    behind: Floats32,
    sums: Floats32,
    unused: Floats,
    e: int,
    entries: Entries,
    messages: Floats32,
    chain: SellerChain,
    priors: Floats32,
) -> None:
    """`belief` [level, particle] gets an entry's seller as it then was, but for its speaker."""
    first = last = e
    while entries.earlier[first] != NOBODY:
        first = entries.earlier[first]
    while entries.later[last] != NOBODY:
        last = entries.later[last]
    category, speaker = entries.category[e], entries.speaker[e]
    for level in range(len(belief)):
        for n in range(len(sums)):
            belief[level, n], behind[level, n] = priors[category, level, n], 1
    if first != e:
        walk(belief, sums, unused, messages, entries, chain, (first, e, speaker, True))
    if last != e:
        walk(behind, sums, unused, messages, entries, chain, (last, e, speaker, False))
        for level in range(len(belief)):
            for n in range(len(sums)):
                belief[level, n] *= behind[level, n]
        normalise(belief, sums)


@inner_njit(**FAST)
def _draw(
    cumulative: Floats,
    on: Floats32,
    slot: int,
    own: Ints,
    advisors: Advisors,
    model: TypeArrays,
    ages: Ints,
    rng: np.random.Generator,
) -> None:
    """Draw an advisor's type from `cumulative` [type, particle], and then its path, backward."""
    count, chains = cumulative.shape[1], model.chains
    thresholds, drawn = np.empty(count), np.zeros(count, np.int64)
    for n in range(count):
        thresholds[n] = rng.random() * cumulative[-1, n]
    for k in range(len(cumulative) - 1):
        for n in range(count):
            drawn[n] += cumulative[k, n] < thresholds[n]
    for n in range(count):
        j = drawn[n] - model.steady
        path = -1 if j < 0 else advisors.phase[n]
        if 0 <= j < len(chains):
            first, lasting, persistence = chains[j, 0], chains[j, 1], chains[j, 2]
            chance = (
                lasting + (on[-1, j, n] - lasting) * persistence ** ages[own[-1]]
                if len(own)
                else first
            )
            state, age = rng.random() < chance, 0
            path = np.int64(state)
            for i in range(len(own) - 1, -1, -1):
                if ages[own[i]] > age:
                    kept, age = persistence ** (ages[own[i]] - age), ages[own[i]]
                    to_state = (1 - kept) * (lasting if state else 1 - lasting)
                    if_on = on[i, j, n] * (to_state + kept * state)
                    if_off = (1 - on[i, j, n]) * (to_state + kept * (not state))
                    state = rng.random() * (if_on + if_off) < if_on
                    path |= np.int64(state) << age
        advisors.types[slot, n], advisors.paths[slot, n] = drawn[n], path
