"""The likelihood of the evidence in each particle, with the sellers' states summed out.

Given what each advisor was in each round, sellers are independent, and each is a hidden Markov
chain. Its state is kept over d rounds with chance κ(d), and is otherwise drawn anew. The particle
is the last axis of every array, so that the inner loops are vectorised.
"""

from typing import NamedTuple, Self

import numpy as np

from agents.adaptive.smc.advisor_types import ON_ADVISORS, ON_SELLERS, SEEN_AS
from agents.adaptive.smc.evidence import NOBODY, Entries
from market.support.arrays import Bytes, Floats, Floats32, Ints
from market.support.jit import cached_njit, inner_njit

FAST = {"fastmath": True, "error_model": "numpy"}
# A function that makes no array can do without Numba's reference counting.
IN_PLACE = {**FAST, "_nrt": False}
# A product of likelihoods is rescaled after this many entries, to stay within a float's range.
_RESCALE_EVERY = 32


class Advisors(NamedTuple):
    """What each particle takes the advisors for."""

    types: Bytes  # [slot, particle]
    paths: Ints  # [slot, particle]: bit d is whether it was on d rounds ago
    phase: Ints  # [particle]: the path of every coordinated advisor

    @classmethod
    def blank(cls, slots: int, count: int) -> Self:
        shape = slots, count
        return cls(np.zeros(shape, np.uint8), np.zeros(shape, np.int64), np.zeros(count, np.int64))


class SellerChain(NamedTuple):
    kept: Floats32  # [d]: κ(d)
    fresh: Floats32  # [state]: the chances of a state that is drawn anew


@inner_njit(**IN_PLACE)
def trait_at(
    traits: Bytes, trait: int, types: Bytes, paths: Ints, slot: int, age: int, n: int
) -> int:
    """An advisor's trait in a particle, so many rounds ago."""
    return np.uint64(traits[trait, types[slot, n]] * ((paths[slot, n] >> age) & 1))  # type: ignore[return-value]


@cached_njit(**FAST)
def fill_messages(
    messages: Floats32, which: Ints, entries: Entries, traits: Bytes, advisors: Advisors
) -> None:
    """`messages` [entry, state, particle] gets these entries' likelihoods. A reference has one."""
    types, paths, tables = advisors.types, advisors.paths, entries.tables
    own = np.empty(types.shape[1], np.uint8)
    for e in which:
        speaker, other, age = entries.speaker[e], entries.other[e], entries.age[e]
        trait = ON_SELLERS if other == NOBODY else ON_ADVISORS
        for n in range(len(own)):
            own[n] = trait_at(traits, trait, types, paths, max(speaker, 0), age, n)
            own[n] *= speaker != NOBODY
        if other == NOBODY:
            for state in range(messages.shape[1]):
                for n in range(len(own)):
                    messages[e, state, n] = tables[e, state, own[n]]
        else:
            for n in range(len(own)):
                seen = trait_at(traits, SEEN_AS, types, paths, other, age, n)
                messages[e, 0, n] = tables[e, seen, own[n]]


@inner_njit(**IN_PLACE)
def walk(
    vector: Floats32,
    sums: Floats32,
    scale: Floats,
    messages: Floats32,
    entries: Entries,
    chain: SellerChain,
    route: tuple[int, int, int, bool],
) -> None:
    """The forward or the backward algorithm on `vector` [state, particle], which ends normalised.

    `route` is the first entry, the entry to stop at (or `NOBODY`, for the chain's end), the speaker
    whose entries are left out, and whether it runs forward. A forward walk to the end goes on to
    the present. `scale` [particle] is multiplied by what normalising takes out.
    """
    e, last, skipped, forward = route
    states, count = vector.shape
    links, factors = entries.later if forward else entries.earlier, 0
    while e != last:
        if entries.speaker[e] != skipped:
            factors += 1
            for state in range(states):
                for n in range(count):
                    vector[state, n] *= messages[e, state, n]
        following = links[e]
        gap = forward * entries.age[e]
        if following != NOBODY:
            gap = abs(entries.age[following] - entries.age[e])
        if gap:
            kept = chain.kept[gap]
            for state in range(states):
                weight = np.float32(1) if forward else chain.fresh[state]
                for n in range(count):
                    sums[n] = (sums[n] if state else np.float32(0)) + weight * vector[state, n]
            for state in range(states):
                weight = (np.float32(1) - kept) * (chain.fresh[state] if forward else np.float32(1))
                for n in range(count):
                    vector[state, n] = kept * vector[state, n] + weight * sums[n]
        e = following
        if e == last or factors == 4:
            factors = 0
            normalise(vector, sums)
            for n in range(count):
                scale[n] *= sums[n]


@inner_njit(**IN_PLACE)
def normalise(vector: Floats32, sums: Floats32) -> None:
    """Scale `vector` [value, particle] to sum to 1, and leave the sums that it had in `sums`."""
    for value in range(len(vector)):
        for n in range(len(sums)):
            sums[n] = (sums[n] if value else np.float32(0)) + vector[value, n]
    for value in range(len(vector)):
        for n in range(len(sums)):
            vector[value, n] = vector[value, n] / sums[n] + np.float32(1e-15)


@cached_njit(**FAST)
def likelihoods(
    messages: Floats32, entries: Entries, chain: SellerChain, shares: Floats32, categories: int
) -> tuple[Floats, Floats]:
    """The likelihood of the evidence, as a log [particle] and a factor [category, share, particle].

    `shares` [share, state] are the distributions that a category's sellers may be dealt from.
    """
    _, states, count = messages.shape
    factors = np.ones((categories, len(shares), count))
    logs, scale, largest = np.zeros(count), np.ones(count), np.empty(count)
    vector, sums = np.empty((states, count), np.float32), np.empty(count, np.float32)
    unscaled = 0  # the number of entries since the last rescaling
    for e in range(len(entries.age)):
        if entries.other[e] != NOBODY:
            unscaled += 1
            for n in range(count):
                scale[n] *= messages[e, 0, n]
        elif entries.later[e] == NOBODY:
            unscaled += _walk_back(vector, sums, scale, logs, messages, entries, chain, e)
            category = entries.category[e]
            for share in range(len(shares)):
                for state in range(states):
                    weight = shares[share, state]
                    for n in range(count):
                        sums[n] = (sums[n] if state else np.float32(0)) + weight * vector[state, n]
                for n in range(count):
                    factors[category, share, n] *= sums[n]
        if unscaled >= _RESCALE_EVERY or e == len(entries.age) - 1:
            _rescale(logs, scale, factors, largest)
            unscaled = 0
    return logs, factors


@inner_njit(**IN_PLACE)
def _walk_back(
    vector: Floats32,
    sums: Floats32,
    scale: Floats,
    logs: Floats,
    messages: Floats32,
    entries: Entries,
    chain: SellerChain,
    last: int,
) -> int:
    """The backward algorithm from a seller's `last` entry to its first. Returns their number."""
    vector.fill(1)
    start, stop, walked = last, last, 0
    while stop != NOBODY:
        stop, walked = entries.earlier[stop], walked + 1
        if stop == NOBODY or walked % _RESCALE_EVERY == 0:
            walk(vector, sums, scale, messages, entries, chain, (start, stop, NOBODY - 1, False))
            start = stop
            if stop != NOBODY:
                _move_to_logs(logs, scale)
    return walked


@inner_njit(**IN_PLACE)
def _rescale(logs: Floats, scale: Floats, factors: Floats, largest: Floats) -> None:
    """Move `scale`, and each category's largest factor, into `logs`."""
    for category in range(len(factors)):
        largest.fill(0)
        for share in range(factors.shape[1]):
            for n in range(len(logs)):
                largest[n] = max(largest[n], factors[category, share, n])
        for share in range(factors.shape[1]):
            for n in range(len(logs)):
                factors[category, share, n] /= largest[n]
        for n in range(len(logs)):
            scale[n] *= largest[n]
    _move_to_logs(logs, scale)


@inner_njit(**IN_PLACE)
def _move_to_logs(logs: Floats, scale: Floats) -> None:
    for n in range(len(logs)):
        logs[n], scale[n] = logs[n] + np.log(scale[n] + 1e-300), 1


@cached_njit(**FAST)
def filter_sellers(
    beliefs: Floats32, firsts: Ints, messages: Floats32, entries: Entries, chain: SellerChain
) -> None:
    """Take `beliefs` [seller, state, particle] from priors to posteriors, by their entries."""
    sums, scale = np.empty(beliefs.shape[2], np.float32), np.ones(beliefs.shape[2])
    for seller, first in enumerate(firsts):
        route = first, NOBODY, NOBODY - 1, True
        walk(beliefs[seller], sums, scale, messages, entries, chain, route)
