"""Metropolis steps on whole communities, which no change of one advisor could make.

A step changes one trait, or has two communities exchange their members. Talk alone cannot tell the
real market from its *mirror world*, where the honest and the liars have changed places, as have
good and bad sellers. An exchange leads from one to the other.
"""

import numpy as np

from agents.adaptive.smc import likelihood, mixes
from agents.adaptive.smc.evidence import NOBODY
from agents.adaptive.smc.likelihood import FAST, Particles, Workspace, in_place
from agents.adaptive.smc.model import (
    CATEGORIES,
    GANG,
    HAZARD,
    HONEST,
    SHARPNESS,
    TURNCOATS,
    WINDOW,
    Model,
)
from market.support.arrays import Floats, Indices, Ints
from market.support.jit import cached_njit, inner_njit

UNIFORMS = max(CATEGORIES, 2 * HONEST)
"""A particle's random numbers for a step. The draws that end `take_steps` need the most."""
# A *spell* is some rounds in a row. A step may turn the gang's attacks in it to rests, and back.
_LONGEST_SPELL = 30
# These are the cumulative chances of each kind of step. What is left goes to a plain exchange.
_NUDGE, _NEW_CONDUCT, _NEW_STANDING, _NEW_HAZARD = 0.16, 0.3, 0.37, 0.42
_NEW_SPELL, _MIRROR, _EXCHANGE_WITH_SPELL = 0.58, 0.68, 0.9


@in_place
def _switches(attacks: int, rounds: int) -> int:
    """How often the gang went from attack to rest, or back, in the last so many rounds."""
    changes, count = (attacks ^ attacks >> 1) & (1 << rounds) - 1, 0
    while changes:
        changes, count = changes & changes - 1, count + 1
    return count


@cached_njit(**FAST)
def advance(particles: Particles, heard: Ints, model: Model, now: int, uniforms: Floats) -> None:
    """Let the gang switch, and the turncoats in the slots last `heard` turn, as a round opens.

    `uniforms` has a row for each of those slots, and one more.
    """
    attacks, (switched, stayed, _) = particles.attacks, model.switching
    rounds = min(now - 1, WINDOW)
    for n in range(len(attacks)):
        rate = (_switches(attacks[n], rounds) + switched) / (rounds + switched + stayed)
        attacks[n] = attacks[n] << 1 | (attacks[n] & 1) ^ (uniforms[-1, n] < rate)
    for i, slot in enumerate(heard):
        for n in range(len(attacks)):
            if uniforms[i, n] < model.turning:
                particles.turned[slot, n] = min(particles.turned[slot, n], now)


@in_place
def _log_prior_of_attacks(attacks: int, rounds: int, model: Model) -> float:
    """The log chance of the gang's history, up to a constant, with its switching summed out."""
    switched, stayed, at_first = model.switching
    chance = at_first if (attacks >> rounds) & 1 else 1 - at_first
    for switch in range(_switches(attacks, rounds)):
        chance *= (switch + switched) / (rounds - 1 - switch + stayed)
    return np.log(chance)


@in_place
def _spell(rounds: int, shape: float, length: float) -> int:
    """The bits of some rounds in a row: the latest few, all before those, all, or some between."""
    spell = (2 << int(length**3 * _LONGEST_SPELL)) - 1
    if shape > 0.8:
        spell <<= int(((shape - 0.8) / 0.2) ** 2 * rounds)
    elif shape > 0.5:
        spell = ~spell
    elif shape > 0.42:
        spell = -1
    return spell


@inner_njit(**FAST)
def _propose(space: Workspace, cohorts: Ints, uniforms: Floats) -> Floats:
    """Change each particle, and return the log of Hastings' ratio [particle].

    That ratio leaves out the likelihood and the prior of the members. A step is about the community
    of an advisor drawn at random, so that none is wasted on an empty community.
    """
    (traits, members, _, attacks, _), model = space.particles, space.model
    communities, rounds = len(model.mix), min(space.now, WINDOW)
    # If no advisor has been met, the last slot stands in for one.
    slots = [slot for slot, cohort in enumerate(cohorts) if cohort != NOBODY] or [len(cohorts) - 1]
    counts, ratios = mixes.tally(members, cohorts, communities), np.zeros(len(attacks))
    exchanged = np.zeros((2, len(attacks)), np.uint8)
    for n in range(len(attacks)):
        step, value = uniforms[0, n], uniforms[1, n]
        spell, flipped = _spell(rounds, uniforms[3, n], uniforms[4, n]), 0
        own = np.int64(members[slots[int(uniforms[2, n] * len(slots))], n])
        # The rules' own types share their distortion, so their conducts change together.
        first, last = (own, own + 1) if own < HONEST else (HONEST, communities)
        if step < _NUDGE:
            way = int(value * model.neighbours.shape[1])
            for row in range(first, last):
                ratio = _set(traits, row, n, model.neighbours[traits[row, n], way], model)
                ratios[n] = ratio if row == first else ratios[n]
        elif step < _NEW_HAZARD:
            if step > _NEW_STANDING:
                first = len(traits) + HAZARD
            elif step > _NEW_CONDUCT:
                first = communities + own if own < HONEST else len(traits) + SHARPNESS
            # A draw from the prior needs no ratio.
            for row in range(first, max(last, first + 1)):
                traits[row, n] = model.quantiles[row, int(value * model.quantiles.shape[1])]
        elif step < _NEW_SPELL:
            flipped = spell
        elif step < _MIRROR:
            # The honest and the liars change places, and most often the other communities' traits
            # are mirrored. Half the time the gang keeps its traits, and all its attacks and rests
            # change places instead. Now and then only those of a spell do, and no trait changes.
            exchanged[0, n], exchanged[1, n], reverses = HONEST, model.liars, value < 0.5
            flipped = -1 if reverses else spell if value > 0.9 else 0
            for each in range(GANG + reverses, HONEST if value < 0.8 else 0):
                for i in range(2 if counts[0, each, n] + counts[1, each, n] else 0):
                    row = each + i * communities
                    ratios[n] += _set(traits, row, n, model.mirrors[i][traits[row, n]], model)
        elif own != TURNCOATS:
            # With a spell, this says that the advisors whom the buyer trusts have turned on it.
            flipped = spell if step < _EXCHANGE_WITH_SPELL else 0
            other = int(value * (communities - 1))
            pair = (HONEST, GANG) if flipped else (own, other + (other >= TURNCOATS))
            exchanged[0, n], exchanged[1, n] = pair
        if flipped:
            ratios[n] -= _log_prior_of_attacks(attacks[n], rounds, model)
            attacks[n] ^= flipped & (2 << rounds) - 1
            ratios[n] += _log_prior_of_attacks(attacks[n], rounds, model)
    for slot in range(len(cohorts)):
        for n in range(len(attacks)):
            own, one, other = members[slot, n], exchanged[0, n], exchanged[1, n]
            members[slot, n] = other if own == one else one if own == other else own
    return ratios


@in_place
def _set(traits: Indices, row: int, n: int, value: int, model: Model) -> float:
    """Set a particle's trait, and return the rise in its log prior."""
    before, traits[row, n] = traits[row, n], value
    return model.log_priors[row, value] - model.log_priors[row, before]


@cached_njit(**FAST)
def take_steps(given: tuple[Particles, Ints, Model, int], cohorts: Ints, uniforms: Floats) -> None:
    """Take a step for all but two of `uniforms` [step, `UNIFORMS`, particle].

    The last two draw the shares of acceptable sellers anew, and the traits of empty communities.
    """
    (traits, members, turned, attacks, shares), entries, model, now = given
    count, communities = len(attacks), len(model.mix)
    # The first row of each is for the particles as they stand, and the second for a proposal.
    logs, factors = np.empty((2, count)), np.empty((2, len(shares), model.shares.shape[1], count))
    likelihood.log_likelihoods(logs[0], factors[0], likelihood.workspace(*given))
    mixes.add_log_prior(logs[0], members, cohorts, model.mix)
    for step in range(len(uniforms) - 2):
        proposal = Particles(traits.copy(), members.copy(), turned, attacks.copy(), shares)
        space = likelihood.workspace(proposal, entries, model, now)
        ratios = _propose(space, cohorts, uniforms[step])
        likelihood.log_likelihoods(logs[1], factors[1], space)
        mixes.add_log_prior(logs[1], proposal.members, cohorts, model.mix)
        for n in range(count):
            if uniforms[step, 5, n] < np.exp(min(logs[1, n] - logs[0, n] + ratios[n], 0)):
                logs[0, n], attacks[n] = logs[1, n], proposal.attacks[n]
                for row in range(len(traits)):
                    traits[row, n] = proposal.traits[row, n]
                for slot in range(len(cohorts)):
                    members[slot, n] = proposal.members[slot, n]
                for category, share in np.ndindex(factors.shape[1:3]):
                    factors[0, category, share, n] = factors[1, category, share, n]

    chosen, counts = np.empty(count, np.uint8), mixes.tally(members, cohorts, communities)
    for category in range(len(shares)):
        mixes.choose(chosen, factors[0, category], uniforms[-1, category])
        for n in range(count):
            shares[category, n] = model.shares[0, chosen[n]]
    # No evidence bears on an empty community, so its traits follow the prior (Neal, 2000).
    for each in range(HONEST):
        for i, row in enumerate((each, communities + each)):
            for n, uniform in enumerate(uniforms[-2, i * HONEST + each]):
                if not counts[0, each, n] + counts[1, each, n]:
                    traits[row, n] = model.quantiles[row, int(uniform * model.quantiles.shape[1])]
