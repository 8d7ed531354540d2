"""The collapsed Gibbs sweep: each advisor's type and path are drawn given all the others'.

    P(k | the rest) ∝ prior(k | the others' types) · Σ_path P(path | k) Π_e P(entry e | k, path)

Sellers are summed out of each entry's chance, by the forward-backward algorithm over what the
others said of them. Paths are summed out by forward filtering, and then drawn by backward sampling.
The draw is approximate in three ways. An advisor's entries about one seller are weighed one by one,
only its latest `_MOST_ENTRIES` count, and newcomers' types do not inform an incumbent's.
"""

from typing import NamedTuple

import numpy as np

from agents.adaptive.smc.advisor_types import ON_ADVISORS, ON_SELLERS, SEEN_AS, TypeArrays
from agents.adaptive.smc.evidence import NOBODY, Entries
from agents.adaptive.smc.likelihood import (
    FAST,
    IN_PLACE,
    Advisors,
    SellerChain,
    fill_messages,
    normalise,
    trait_at,
    walk,
)
from market.support.arrays import Floats, Floats32, Ints
from market.support.jit import cached_njit, inner_njit

# Only this many of an advisor's latest entries count, which keeps their product within a float.
_MOST_ENTRIES = 150


class _Scratch(NamedTuple):
    """Room for weighing one advisor. The last axis of each array is the particle."""

    scores: Floats  # [type]: its likelihood, and then the cumulative posterior
    totals: Floats  # [steady or coordinated, trait's row]: the likelihood of that value of a trait
    on: Floats32  # [entry + 1, chain]: the chance that it was on, given the entries so far
    chances: Floats32  # [trait's value]: the likelihood of one entry
    rest: Floats32  # [value]: the distribution of the entry's seller, or of its other party's trait
    behind: Floats32  # [state]
    sums: Floats32
    doubles: Floats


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

    `cohorts` [slot] is `NOBODY` for an empty one. `weights` are the `cohort_weights`, and `priors`
    is [category, state, particle].
    """
    types, kinds, count = advisors.types, len(model.prior), len(advisors.phase)
    members = np.zeros((2 * kinds, count), np.float32)  # incumbents of each type, then newcomers
    for slot in range(len(cohorts)):
        for n in range(count if cohorts[slot] != NOBODY else 0):
            members[cohorts[slot] * kinds + types[slot, n], n] += 1
    own, rows = np.empty(len(entries.age), np.int64), model.rows[-1] + messages.shape[1]
    scratch = _Scratch(
        np.empty((kinds, count)),
        np.empty((2, model.rows[-1], count)),
        np.empty((min(len(own), _MOST_ENTRIES) + 1, len(model.chains), count), np.float32),
        np.empty((rows, count), np.float32),
        np.empty((rows, count), np.float32),
        np.empty((messages.shape[1], count), np.float32),
        np.empty(count, np.float32),
        np.ones(count),
    )
    scores = scratch.scores
    for slot in slots:
        size, cohort = 0, cohorts[slot]
        for e in range(len(own)):
            own[size] = e
            size += entries.speaker[e] == slot or entries.other[e] == slot
        latest = own[max(size - _MOST_ENTRIES, 0) : size]
        _weigh(scratch, slot, latest, advisors, model, entries, messages, chain, priors)
        for n in range(count):
            members[cohort * kinds + types[slot, n], n] -= 1
        for k in range(kinds):
            incumbent, newcomer = weights[cohort, 0], weights[cohort, 1]
            default = weights[cohort, 2] * model.prior[k]
            for n in range(count):
                scores[k, n] *= (
                    incumbent * members[k, n] + newcomer * members[kinds + k, n] + default
                )
            for n in range(count if k else 0):
                scores[k, n] += scores[k - 1, n]
        _draw(scratch, slot, latest, advisors, model, entries.age, rng)
        for n in range(count):
            members[cohort * kinds + types[slot, n], n] += 1
        fill_messages(messages, own[:size], entries, model.traits, advisors)


@inner_njit(**IN_PLACE)
def _weigh(
    scratch: _Scratch,
    slot: int,
    own: Ints,
    advisors: Advisors,
    model: TypeArrays,
    entries: Entries,
    messages: Floats32,
    chain: SellerChain,
    priors: Floats32,
) -> None:
    """Fill `scores` with the likelihood of an advisor's `own` entries, and fill `on`."""
    scores, totals, on, chances, rest, _, _, _ = scratch
    traits, chains, steady, rows = model.traits, model.chains, model.steady, model.rows
    count = len(advisors.phase)
    totals.fill(1)
    for j in range(len(chains)):
        for n in range(count):
            scores[steady + j, n], on[0, j, n] = 1, chains[j, 0]
    for i, e in enumerate(own):
        age, speaks = entries.age[e], entries.speaker[e] == slot
        if entries.other[e] == NOBODY:
            trait, values = ON_SELLERS, messages.shape[1]
            _seller_without(scratch, e, entries, messages, chain, priors)
        else:
            trait, theirs = (ON_ADVISORS, SEEN_AS) if speaks else (SEEN_AS, ON_ADVISORS)
            party = entries.other[e] if speaks else entries.speaker[e]
            values = rows[theirs + 1] - rows[theirs]
            rest[:values].fill(0)
            for n in range(count):
                rest[trait_at(traits, theirs, advisors.types, advisors.paths, party, age, n), n] = 1
        for t in range(rows[trait + 1] - rows[trait]):
            for value in range(values):
                chance = entries.tables[e, value, t] if speaks else entries.tables[e, t, value]
                for n in range(count):
                    so_far = chances[t, n] if value else np.float32(0)
                    chances[t, n] = so_far + chance * rest[value, n]
            row = np.uint64(rows[trait] + t)
            for n in range(count):
                if_on, if_off = chances[t, n], chances[0, n]
                totals[0, row, n] *= if_on
                totals[1, row, n] *= if_on if (advisors.phase[n] >> age) & 1 else if_off
        for j in range(len(chains)):
            k, t, lasting = steady + j, traits[trait, steady + j], np.float32(chains[j, 1])
            kept = np.float32(chains[j, 2] ** (entries.age[own[i - 1]] - age) if i else 1)
            for n in range(count):
                before = lasting + kept * (on[i, j, n] - lasting)
                both = before * chances[t, n]
                either = both + (np.float32(1) - before) * chances[0, n]
                on[i + 1, j, n] = both / either
                scores[k, n] *= either
    for k in range(len(scores)):
        if not steady <= k < steady + len(chains):
            each = totals[int(k >= steady)]
            a, b, c = traits[0, k], rows[1] + traits[1, k], rows[2] + traits[2, k]
            for n in range(count):
                scores[k, n] = each[a, n] * each[b, n] * each[c, n]


@inner_njit(**IN_PLACE)
def _seller_without(
    scratch: _Scratch,
    e: int,
    entries: Entries,
    messages: Floats32,
    chain: SellerChain,
    priors: Floats32,
) -> None:
    """`rest` gets the state that an entry's seller then had, by all but the entry's speaker."""
    belief, behind = scratch.rest[: messages.shape[1]], scratch.behind
    sums, unused = scratch.sums, scratch.doubles
    first = last = e
    while entries.earlier[first] != NOBODY:
        first = entries.earlier[first]
    while entries.later[last] != NOBODY:
        last = entries.later[last]
    category, speaker = entries.category[e], entries.speaker[e]
    for state in range(len(belief)):
        for n in range(len(sums)):
            belief[state, n], behind[state, n] = priors[category, state, n], 1
    if first != e:
        walk(belief, sums, unused, messages, entries, chain, (first, e, speaker, True))
    if last != e:
        walk(behind, sums, unused, messages, entries, chain, (last, e, speaker, False))
        for state in range(len(belief)):
            for n in range(len(sums)):
                belief[state, n] *= behind[state, n]
        normalise(belief, sums)


@inner_njit(**FAST)
def _draw(
    scratch: _Scratch,
    slot: int,
    own: Ints,
    advisors: Advisors,
    model: TypeArrays,
    ages: Ints,
    rng: np.random.Generator,
) -> None:
    """Draw an advisor's type from the cumulative `scores`, and then its path."""
    cumulative, thresholds, drawn = scratch.scores, scratch.doubles, scratch.sums
    for n in range(len(drawn)):
        thresholds[n], drawn[n] = rng.random() * cumulative[-1, n], 0
    for k in range(len(cumulative) - 1):
        for n in range(len(drawn)):
            drawn[n] += np.float32(cumulative[k, n] < thresholds[n])
    for n in range(len(drawn)):
        j = int(drawn[n]) - model.steady
        path = -1 if j < 0 else advisors.phase[n]
        if 0 <= j < len(model.chains):
            path = _draw_path(scratch.on[:, j, n], model.chains[j], own, ages, rng)
        advisors.types[slot, n], advisors.paths[slot, n] = int(drawn[n]), path


@inner_njit(**FAST)
def _draw_path(on: Floats32, chain: Floats, own: Ints, ages: Ints, rng: np.random.Generator) -> int:
    """Backward sampling, for this round and for each in which the advisor has an entry."""
    lasting, persistence = chain[1], chain[2]
    kept = persistence ** ages[own[-1]] if len(own) else 1.0
    age, now = 0, int(rng.random() < lasting + kept * (on[len(own)] - lasting))
    path = now
    for i in range(len(own) - 1, -1, -1):
        if ages[own[i]] > age:
            kept, age = persistence ** (ages[own[i]] - age), ages[own[i]]
            anew = (1 - kept) * (lasting if now else 1 - lasting)
            if_on = on[i + 1] * (anew + kept * now)
            if_off = (1 - on[i + 1]) * (anew + kept * (1 - now))
            now = int(rng.random() * (if_on + if_off) < if_on)
            path |= now << age
    return path
