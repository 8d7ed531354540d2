"""The Metropolis steps alone. With no evidence, the posterior that they must keep is the prior."""

import numpy as np
import pytest

from agents.adaptive.smc import metropolis
from agents.adaptive.smc.evidence import NOBODY, Evidence
from agents.adaptive.smc.mixes import INCUMBENTS
from agents.adaptive.smc.model import GANG, HONEST, model_for
from agents.adaptive.smc.sampler import Sampler
from market import Rules

MODEL, COUNT, NOW = model_for(Rules(), 0.0), 8000, 12
COHORTS = np.array([NOBODY] * 2 + [INCUMBENTS] * 3)
ROUNDS = (2 << NOW) - 1


def from_the_prior():
    sampler, cohorts = Sampler(MODEL, COUNT, 0), np.full(len(COHORTS), NOBODY)
    for slot in 2, 3, 4:
        cohorts[slot] = INCUMBENTS
        sampler.particles.members[slot] = sampler.particles.members[INCUMBENTS]
        sampler.draw_strangers(cohorts)
    for now in range(1, NOW + 1):
        sampler.advance([], 1, now)
    return sampler.particles


def step(particles, times):
    uniforms = np.random.default_rng(1).random((times + 2, metropolis.UNIFORMS, COUNT))
    given = particles, Evidence(len(MODEL.chances)).entries, MODEL, NOW
    metropolis.take_steps(given, COHORTS, uniforms)


def summary(particles):
    """The chances of each community, each round's attack and no switch, and mean reliabilities."""
    members = np.bincount(particles.members[2:5].ravel()) / (3 * COUNT)
    attacks = (particles.attacks >> np.c_[: NOW + 1] & 1).mean(axis=1)
    steady = np.isin(particles.attacks & ROUNDS, [0, ROUNDS]).mean()
    reliability = MODEL.reliability[particles.traits[: len(MODEL.mix)]].mean(axis=1)
    return np.r_[members, attacks, steady, reliability]


def test_the_steps_keep_the_prior():
    particles = from_the_prior()
    before = summary(particles)
    step(particles, 60)
    assert summary(particles) == pytest.approx(before, abs=0.025)


def test_one_step_leads_to_the_mirror_world_in_which_the_gang_rested_whenever_it_attacked():
    particles, history = from_the_prior(), 0b11111
    particles.members[2:5], particles.attacks[:] = np.c_[[GANG, HONEST, MODEL.liars]], history
    step(particles, 1)
    mirrored = np.equal(particles.members[2:5].T, [GANG, MODEL.liars, HONEST]).all(axis=1)
    assert (mirrored & (particles.attacks == history ^ ROUNDS)).mean() > 0.02
