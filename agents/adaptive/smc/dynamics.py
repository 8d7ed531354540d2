"""How advisors switch on and off, before any evidence: the prior over paths."""

from math import log

import numpy as np

from agents.adaptive.smc.advisor_types import TypeArrays
from agents.adaptive.smc.evidence import NOBODY
from agents.adaptive.smc.likelihood import Advisors
from market.support.arrays import Floats, Ints
from market.support.jit import cached_njit, inner_njit

PHASE_PRIOR = np.array([1.0, 15.0, 0.55])
"""The beta prior of the phase's chance of switching in a round, and its chance of starting on."""


@inner_njit()
def _switches(phase: int, rounds: int) -> int:
    changes, count = (phase ^ phase >> 1) & (1 << rounds) - 1, 0
    while changes:
        changes, count = changes & changes - 1, count + 1
    return count


@cached_njit()
def advance(
    advisors: Advisors,
    cohorts: Ints,
    model: TypeArrays,
    rounds: int,
    prior: Floats,
    uniforms: Floats,
) -> None:
    """Add a round to each path. `uniforms` is [slot, particle], with one more row for the phase."""
    types, paths, phase = advisors
    for n in range(len(phase)):
        rate = (_switches(phase[n], rounds) + prior[0]) / (rounds + prior[0] + prior[1])
        phase[n] = phase[n] << 1 | (phase[n] & 1) ^ (uniforms[-1, n] < rate)
    for slot in range(len(cohorts)):
        for n in range(len(phase) if cohorts[slot] != NOBODY else 0):
            chain = types[slot, n] - model.steady
            if chain >= len(model.chains):
                paths[slot, n] = phase[n]
            elif chain >= 0:
                lasting, persistence = model.chains[chain, 1], model.chains[chain, 2]
                on = uniforms[slot, n] < lasting + persistence * ((paths[slot, n] & 1) - lasting)
                paths[slot, n] = paths[slot, n] << 1 | on


@cached_njit()
def add_phase_prior(logs: Floats, phase: Ints, rounds: int, prior: Floats) -> None:
    """Add to `logs` [particle] the log chance of its phase, up to a constant."""
    for n in range(len(phase)):
        logs[n] += log(prior[2] if (phase[n] >> rounds) & 1 else 1 - prior[2])
        for switch in range(_switches(phase[n], rounds)):
            logs[n] += log((switch + prior[0]) / (rounds - 1 - switch + prior[1]))
