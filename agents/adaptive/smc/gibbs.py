"""The collapsed Gibbs sweep: each advisor's community is drawn given all the others'.

    P(k | the rest) ∝ prior(k | the others' communities) · Π_e P(entry e | k, the others' entries)

Sellers are summed out of each entry's chance by the forward-backward algorithm, and so is the round
in which a turncoat turns. The draw is approximate in two ways. An advisor's entries about one
seller are weighed one by one, and newcomers do not inform an incumbent's prior.
"""

from typing import NamedTuple

import numpy as np

from agents.adaptive.smc import likelihood, mixes
from agents.adaptive.smc.evidence import CATEGORY, COUNTS, NOBODY, OTHER, ROUND, SELLER, SPEAKER
from agents.adaptive.smc.likelihood import FAST, ZERO, Particles, Workspace, in_place, normalise
from agents.adaptive.smc.model import GANG, HONEST, TURNCOATS, WINDOW, Model
from market.support.arrays import Floats, Indices, Ints
from market.support.jit import cached_njit, inner_njit

NEVER = 2**31 - 1
"""The round of turning for a turncoat who has not turned yet."""


class _Room(NamedTuple):
    """What a sweep works with. The last axis of each array of floats is the particle."""

    tables: Floats  # [community, symbol, state, chance or clumping]
    messages: Floats  # [entry, state]: its likelihood
    counts: Floats  # [cohort, community]: its members
    chances: Floats  # [community]: the likelihood of one entry
    scores: Floats  # [community, and then a turncoat who has not turned]: that of all so far
    turns: Floats  # [turn]: the chance that a turncoat who has turned by then did so just then
    rounds: Ints  # [turn]: the round that follows one with entries


@cached_njit(**FAST)
def sweep(
    given: tuple[Particles, Ints, Model, int], cohorts: Ints, in_order: Ints, uniforms: Floats
) -> None:
    """Draw each advisor anew, by `uniforms` [slot, 2, particle].

    `given` starts a `Workspace`, and `in_order` lists the entries by their rounds.
    """
    space, (particles, entries, model, _) = likelihood.workspace(*given), given
    count, communities = len(particles.attacks), len(model.mix)
    room = _Room(
        _tables(particles.traits, model),
        np.empty((len(entries), model.classes.shape[1], count)),
        mixes.tally(particles.members, cohorts, communities),
        np.empty((communities, count)),
        np.empty((communities + 1, count)),
        np.empty((WINDOW + 1, count)),
        np.empty(WINDOW + 1, np.int64),
    )
    own = np.empty(len(entries) + 1, np.int64)
    _renew(room.messages, in_order, space)
    for slot, cohort in enumerate(cohorts):
        if cohort != NOBODY:
            size = 0
            for e in in_order:
                own[size] = e
                size += entries[e, SPEAKER] == slot or entries[e, OTHER] == slot
            _draw(room, slot, cohort, _weigh(room, slot, own[:size], space), uniforms[slot], space)
            _renew(room.messages, own[:size], space)


@in_place
def _weigh(room: _Room, slot: int, own: Ints, space: Workspace) -> int:
    """Fill `scores` by an advisor's `own` entries, and return how many `turns` it has filled."""
    (particles, entries, model, now, roles, rows, _, _), turns = space, ZERO
    chances, scores, waiting = room.chances, room.scores, room.scores[-1]
    scores.fill(1)
    scores[TURNCOATS].fill(1e-100)
    for i, e in enumerate(own):
        round = entries[e, ROUND]
        if entries[e, SELLER] == NOBODY:
            says = likelihood.read_reference(e, space)
            chances.fill(1)
            for community in range(len(chances)):
                roles[int(entries[e, OTHER] == slot)].fill(community)
                likelihood.weigh_reference(chances[community], says, roles, particles.traits, model)
        else:
            _seller_without(e, room.messages, space)
            _weigh_answers(room, entries[e, COUNTS:], space.vectors[0], rows[0])
        # A gang that rests, and a turncoat who waits, act as the honest do.
        for n, attacks in enumerate(particles.attacks):
            chances[GANG, n] = (
                chances[GANG, n] if attacks >> now - round & 1 else chances[HONEST, n]
            )
        for row in range(len(scores)):
            acts_as = chances[row if row < len(chances) else HONEST]
            for n in range(len(waiting)):
                scores[row, n] *= acts_as[n]
        if round < (entries[own[i + 1], ROUND] if i + 1 < len(own) else now):
            for n in range(len(waiting)):
                scores[TURNCOATS, n] += model.turning * waiting[n]
                room.turns[turns, n] = model.turning * waiting[n] / scores[TURNCOATS, n]
                waiting[n] *= 1 - model.turning
            room.rounds[turns], turns = round + 1, turns + 1
        if i % 4 == 3:
            normalise(scores, rows[0])
    return turns


@in_place
def _draw(
    room: _Room, slot: int, cohort: int, turns: int, uniforms: Floats, space: Workspace
) -> None:
    """Draw an advisor's community by its `scores`, and a turncoat's round of turning."""
    members, turned = space.particles.members[slot], space.particles.turned[slot]
    scores, counts, waiting = room.scores, room.counts, space.rows[0]
    for n in range(len(members)):
        counts[cohort, members[n], n] -= 1
        scores[TURNCOATS, n] += scores[-1, n]
        waiting[n] = scores[-1, n] / scores[TURNCOATS, n]
    mixes.predict(scores, counts, cohort, space.model.mix)
    mixes.choose(members, scores[:-1], uniforms[0])
    for n in range(len(members)):
        counts[cohort, members[n], n] += 1
        # The chance of having turned by each round is followed back from the last one.
        turned[n], chance, i = NEVER, 1 - waiting[n], turns - 1
        while members[n] == TURNCOATS and i >= 0 and uniforms[1, n] < chance:
            turned[n], chance, i = room.rounds[i], chance * (1 - room.turns[i, n]), i - 1


@inner_njit(**FAST)
def _tables(traits: Indices, model: Model) -> Floats:
    """[community, symbol, state, chance or clumping, particle], for all that an advisor can say."""
    symbols, states, _ = model.chances.shape
    tables = np.empty((len(model.mix), symbols - 2, states, 2, traits.shape[1]))
    for community in range(len(tables)):
        for symbol in range(symbols - 2):
            for state in range(states):
                for n, conduct in enumerate(traits[community]):
                    tables[community, symbol, state, 0, n] = model.chances[symbol, state, conduct]
                    tables[community, symbol, state, 1, n] = model.clumping[symbol, state, conduct]
    return tables


@in_place
def _renew(messages: Floats, which: Ints, space: Workspace) -> None:
    """Work out these entries' `messages`. None is needed for the only entry of a seller."""
    sellers = space.entries[:, SELLER]
    for e in which:
        shared = sellers[e] == sellers[e - 1] or sellers[e] == sellers[(e + 1) % len(sellers)]
        if sellers[e] != NOBODY and shared:
            messages[e].fill(1)
            likelihood.weigh_entry(messages[e], e, space)


@in_place
def _seller_without(e: int, messages: Floats, space: Workspace) -> None:
    """`vectors[0]` gets the chances of the states of an entry's seller, by all but its speaker."""
    entries, cavity, (states, count) = space.entries, space.vectors, messages.shape[1:]
    poor, good = space.model.classes[0], space.model.classes[1]
    shares = space.particles.shares[entries[e, CATEGORY]]
    for state in range(states):
        fresh = (poor[state] + good[state]) / 2
        base, slope = poor[state] / fresh, (good[state] - poor[state]) / fresh
        for n in range(count):
            cavity[0, state, n], cavity[1, state, n] = base + slope * shares[n], 1
    for side in range(2):
        # One side walks back from the present, and the other walks on from the first entry.
        vector, step, far = cavity[side], 2 * side - 1, e
        while 0 <= far - step < len(entries) and entries[far - step, SELLER] == entries[e, SELLER]:
            far -= step
        round, factors = entries[far, ROUND] if side else space.now, 0
        for other in range(far, e + step, step):
            counts = entries[other, SPEAKER] != entries[e, SPEAKER]
            rounds = abs(entries[other, ROUND] - round)
            if (counts or other == e) and (rounds or factors == likelihood.RESCALE_EVERY // 2):
                likelihood.carry(vector, rounds, space)
                round, factors = entries[other, ROUND], 0
            factors += counts
            for state in range(states if counts else 0):
                for n in range(count):
                    vector[state, n] *= messages[other, state, n]
    for state in range(states):
        fresh = (poor[state] + good[state]) / 2
        for n in range(count):
            cavity[0, state, n] *= fresh * cavity[1, state, n]
    normalise(cavity[0], space.rows[0])


@in_place
def _weigh_answers(room: _Room, counts: Ints, seller: Floats, row: Floats) -> None:
    """Fill `chances` by an entry's `counts`, given the chances of its seller's states."""
    chances, tables, symbols = room.chances, room.tables, len(counts) // 2
    earlier = counts[symbols:].sum()
    chances.fill(0)
    for community in range(len(chances)):
        for state in range(len(seller)):
            for n in range(len(row)):
                row[n] = seller[state, n]
            before = earlier
            for symbol in range(tables.shape[1]):
                table, times = tables[community, symbol, state], counts[symbol]
                if times and before + times == 1:
                    for n in range(len(row)):
                        row[n] *= table[0, n]
                elif times:
                    same = counts[symbols + symbol]
                    likelihood.draw_from_urn(row, table[0], table[1], times, same, before)
                before += times
            for n in range(len(row)):
                chances[community, n] += row[n]
