"""The likelihood of the evidence in each particle, with the sellers' states summed out.

Given how each advisor acted in each round, sellers are independent, and each is a hidden Markov
chain. Its state is kept from round to round, or else drawn anew with even odds of being acceptable.
The particle is the last axis of every array, so that the inner loops are vectorised.
"""

from typing import Any, NamedTuple

import numpy as np

from agents.adaptive.smc.evidence import CATEGORY, COUNTS, NOBODY, ROUND, SELLER, SPEAKER
from agents.adaptive.smc.model import GANG, HAZARD, HONEST, SHARPNESS, TURNCOATS, Model
from market.support.arrays import Bytes, Floats, Indices, Ints
from market.support.jit import cached_njit, inner_njit

FAST = {"fastmath": True, "error_model": "numpy"}
# A function that makes no array can do without Numba's reference counting.
in_place = inner_njit(**FAST, _nrt=False)
# A product of likelihoods is rescaled after this many entries, to stay within a float's range.
RESCALE_EVERY = 16
TINY = 1e-290
ZERO: Any = np.int64(0)
"""A count starts from this, as a plain 0 would make Numba compile each callee once more."""


class Particles(NamedTuple):
    """Samples of all that is unknown but the sellers' states."""

    traits: Indices  # [trait, particle]: conducts, standings, `SHARPNESS` and `HAZARD`
    members: Bytes  # [slot, particle]: the advisor's community
    turned: Ints  # [slot, particle]: the round from which it attacks, if it is a turncoat
    attacks: Ints  # [particle]: bit d is whether the gang attacked d rounds ago
    shares: Floats  # [category, particle]: the share of acceptable sellers


class Workspace(NamedTuple):
    """What kernels read, and then room to work in, whose rows have a number for each particle."""

    particles: Particles
    entries: Ints
    model: Model
    now: int
    roles: Indices  # [speaker or subject]
    rows: Floats  # [4]
    totals: Floats  # [a log, and a factor that is yet to join it]
    vectors: Floats  # [2, state]


@inner_njit()
def workspace(particles: Particles, entries: Ints, model: Model, now: int) -> Workspace:
    count, states = len(particles.attacks), model.classes.shape[1]
    roles, rows = np.empty((2, count), np.uint32), np.empty((4, count))
    totals, vectors = np.ones((2, count)), np.empty((2, states, count))
    return Workspace(particles, entries, model, now, roles, rows, totals, vectors)


@in_place
def acting(roles: Indices, particles: Particles, slot: int, round: int, now: int) -> None:
    """`roles` [particle] gets the community as which an advisor acted in a round."""
    members, turned, attacks = particles.members, particles.turned, particles.attacks
    for n in range(len(roles)):
        rests = (members[slot, n] == GANG) & ((attacks[n] >> (now - round)) & 1 == 0)
        waits = (members[slot, n] == TURNCOATS) & (round < turned[slot, n])
        roles[n] = HONEST if rests | waits else members[slot, n]


@cached_njit(**FAST)
def roles_now(particles: Particles, slots: int, now: int) -> Indices:
    """[slot, particle]: the community as which each advisor acts in this round."""
    roles = np.empty((slots, len(particles.attacks)), np.uint32)
    for slot in range(slots):
        acting(roles[slot], particles, slot, now, now)
    return roles


@in_place
def draw_from_urn(
    row: Floats, chance: Floats, clumping: Floats, times: int, same: int, before: int
) -> None:
    """Multiply `row` by the chance of a symbol so many times, after `same` of `before` answers."""
    for i in range(times):
        for n in range(len(row)):
            row[n] *= (chance[n] + clumping[n] * (same + i)) / (1 + clumping[n] * (before + i))


@in_place
def weigh(vector: Floats, counts: Ints, conducts: Indices, model: Model, rows: Floats) -> None:
    """Multiply `vector` [state, particle] by the chance of an entry's `counts`."""
    symbols = len(counts) // 2
    before = counts[symbols:].sum()
    for symbol in range(symbols):
        times = counts[symbol]
        for state in range(len(vector) if times else 0):
            chances, clumping = model.chances[symbol, state], model.clumping[symbol, state]
            if before + times == 1:
                for n in range(len(conducts)):
                    vector[state, n] *= chances[conducts[n]]
            else:
                for n in range(len(conducts)):
                    rows[0, n], rows[1, n] = chances[conducts[n]], clumping[conducts[n]]
                same = counts[symbols + symbol]
                draw_from_urn(vector[state], rows[0], rows[1], times, same, before)
        before += times


@in_place
def weigh_entry(vector: Floats, e: int, space: Workspace) -> None:
    """The same for a stored entry about a seller. Any conduct serves for a purchase."""
    entry, conducts = space.entries[e], space.roles[0]
    slot, round = np.int64(max(entry[SPEAKER], 0)), np.int64(entry[ROUND])
    acting(conducts, space.particles, slot, round, space.now)
    for n in range(len(conducts)):
        conducts[n] = space.particles.traits[conducts[n], n]
    weigh(vector, entry[COUNTS:], conducts, space.model, space.rows)


@in_place
def weigh_reference(row: Floats, says: int, roles: Indices, traits: Indices, model: Model) -> None:
    """Multiply `row` by the chance of a reference, given its speaker's and its subject's roles."""
    table, standings = model.references[says], traits[len(model.mix) :]
    for n in range(len(row)):
        speaker, subject = roles[0, n], roles[1, n]
        allies = np.uint8(speaker == subject)
        row[n] *= table[allies, traits[SHARPNESS, n], standings[speaker, n], standings[subject, n]]


@in_place
def read_reference(e: int, space: Workspace) -> int:
    """Put the roles of a reference's two parties in `roles`, and return what it said."""
    entry, says = space.entries[e], ZERO
    for party in range(2):
        slot, round = np.int64(entry[SPEAKER + party]), np.int64(entry[ROUND])
        acting(space.roles[party], space.particles, slot, round, space.now)
    while not entry[COUNTS + says]:
        says += 1
    return says


@in_place
def carry(vector: Floats, rounds: int, space: Workspace) -> None:
    """Move a likelihood [state, particle] so many rounds on or back, and scale it to a mean of 1.

    The chain is reversible, so both ways are alike. `rows[0]` gets the mean that it had.
    """
    model, rows, count = space.model, space.rows, vector.shape[1]
    for state in range(len(vector)):
        fresh = (model.classes[0, state] + model.classes[1, state]) / 2
        for n in range(count):
            rows[0, n] = (rows[0, n] if state else TINY) + fresh * vector[state, n]
    for n, hazard in enumerate(space.particles.traits[HAZARD]):
        kept = model.survival[rounds, hazard]
        rows[1, n], rows[2, n] = kept / rows[0, n], 1 + 1e-12 - kept
    for state in range(len(vector)):
        for n in range(count):
            vector[state, n] = rows[1, n] * vector[state, n] + rows[2, n]


@in_place
def _absorb(totals: Floats) -> None:
    for n in range(totals.shape[1]):
        totals[0, n], totals[1, n] = totals[0, n] + np.log(totals[1, n] + TINY), 1


@in_place
def _forward(vector: Floats, start: int, stop: int, space: Workspace) -> None:
    """`vector` gets the likelihood of one seller's entries, given its state now.

    The factor that scales it to a mean of 1 goes to `totals`.
    """
    entries = space.entries
    vector.fill(1)
    for e in range(start, stop):
        weigh_entry(vector, e, space)
        last, rescales = e + 1 == stop, e % RESCALE_EVERY == 0
        rounds = (space.now if last else entries[e + 1, ROUND]) - entries[e, ROUND]
        if rounds or last or rescales:
            carry(vector, rounds, space)
            for n in range(vector.shape[1]):
                space.totals[1, n] *= space.rows[0, n]
        if rescales:
            _absorb(space.totals)


@in_place
def log_likelihoods(logs: Floats, factors: Floats, space: Workspace) -> None:
    """Fill `logs` [particle], with each category's share of acceptable sellers summed out.

    `factors` [category, share, particle] gets the posterior of those shares.
    """
    particles, entries, model, _, roles, rows, totals, vectors = space
    vector, good, start = vectors[0], rows[3], ZERO
    totals[0].fill(0)
    totals[1].fill(1)
    factors.fill(1)
    for e in range(len(entries)):
        if entries[e, SELLER] == NOBODY:
            weigh_reference(totals[1], read_reference(e, space), roles, particles.traits, model)
            if e % RESCALE_EVERY == 0:
                _absorb(totals)
            start = e + 1
        elif e + 1 == len(entries) or entries[e + 1, SELLER] != entries[e, SELLER]:
            _forward(vector, start, e + 1, space)
            start = e + 1
            for state in range(len(vector)):
                for n in range(len(logs)):
                    good[n] = (good[n] if state else 0) + model.classes[1, state] * vector[state, n]
            # The likelihoods if it is acceptable and if it is not have a mean of 1.
            for share, value in enumerate(model.shares[0]):
                row = factors[entries[e, CATEGORY], share]
                for n in range(len(logs)):
                    row[n] *= 1 + (2 * value - 1) * (good[n] - 1)
    for category in range(len(factors)):
        posterior = factors[category]
        for share, chance in enumerate(model.shares[1]):
            for n in range(len(logs)):
                posterior[share, n] = min(posterior[share, n], 1 / TINY) * chance
        _absorb(totals)
        normalise(posterior, totals[1])
    for n in range(len(logs)):
        logs[n] = totals[0, n] + np.log(totals[1, n] + TINY)


@in_place
def normalise(vector: Floats, sums: Floats) -> None:
    """Scale `vector` [value, particle] to sum to 1, and leave the sums that it had in `sums`."""
    for value in range(len(vector)):
        for n in range(len(sums)):
            sums[n] = (sums[n] if value else TINY) + vector[value, n]
    for value in range(len(vector)):
        for n in range(len(sums)):
            vector[value, n] = vector[value, n] / sums[n] + 1e-30


@cached_njit(**FAST)
def filter_sellers(
    offers: Ints, entries: Ints, particles: Particles, model: Model, now: int
) -> Floats:
    """[offer, state, particle]: the posteriors. An offer is a category and a span of entries."""
    space = workspace(particles, entries, model, now)
    poor, good = model.classes[0], model.classes[1]
    beliefs = np.empty((len(offers), len(good), len(particles.attacks)))
    for offer in range(len(offers)):
        belief = beliefs[offer]
        _forward(belief, offers[offer, 1], offers[offer, 2], space)
        for state in range(len(belief)):
            for n, share in enumerate(particles.shares[offers[offer, 0]]):
                belief[state, n] *= poor[state] + share * (good[state] - poor[state]) + 1e-9
        normalise(belief, space.rows[0])
    return beliefs


@cached_njit(**FAST)
def observe(belief: Floats, news: Ints, particles: Particles, model: Model, now: int) -> Floats:
    """[particle]: the chance of the one entry in `news`. It updates its seller's `belief` too."""
    space, e = workspace(particles, news, model, now), len(news) - 1
    chances = space.totals[1]
    if news[e, SELLER] == NOBODY:
        weigh_reference(chances, read_reference(e, space), space.roles, particles.traits, model)
    else:
        weigh_entry(belief, e, space)
        normalise(belief, chances)
    return chances
