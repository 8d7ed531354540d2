"""The prior of an advisor's community: Jamroga's hierarchy over the advisors met so far.

A newcomer is like the other newcomers, failing that like the incumbents, and failing that like the
default mix. Each particle counts for itself, so the buyer does not learn "most are honest" from
advisors who are honest in only some of them.
"""

import numpy as np

from agents.adaptive.smc.evidence import NOBODY
from agents.adaptive.smc.likelihood import FAST, in_place
from agents.hierarchy import Hierarchy, wang
from market.support.arrays import Bytes, Floats, Ints
from market.support.jit import cached_njit, inner_njit

INCUMBENTS, NEWCOMERS = COHORTS = 0, 1
"""The advisors who have been there from the start, and those who come and go.

Each cohort's number is also the slot of its *stranger*, who stands for all that have not been met.
"""
_HIERARCHY = Hierarchy(
    {"newcomers": {"incumbents": 1}, "incumbents": {"default": 1}, "default": {}}
)


def model_weights(incumbents: int, newcomers: int, mix: Floats) -> dict[str, float]:
    """How much each model counts in the `predict`ion for a newcomer, given so many members."""
    sizes = {"incumbents": incumbents, "newcomers": newcomers}
    confidences = {model: wang(size / mix.sum()) for model, size in sizes.items()}
    weights = _HIERARCHY.weights(confidences, check=False)
    return {model: float(weight) for model, weight in weights.items() if weight}


@inner_njit(**FAST)
def tally(members: Bytes, cohorts: Ints, communities: int) -> Floats:
    """[cohort, community, particle]: its members. `cohorts` is `NOBODY` for a slot not in use."""
    counts = np.zeros((len(COHORTS), communities, members.shape[1]))
    for slot, cohort in enumerate(cohorts):
        for n in range(members.shape[1] if cohort != NOBODY else 0):
            counts[cohort, members[slot, n], n] += 1
    return counts


@in_place
def predict(scores: Floats, counts: Floats, cohort: int, mix: Floats) -> None:
    """Multiply `scores` [community, particle] in proportion to the prior of one more member."""
    incumbents = counts[INCUMBENTS, :, 0].sum()
    inherited = mix.sum() / (mix.sum() + incumbents) if cohort == NEWCOMERS else 1.0
    for community in range(len(mix)):
        for n in range(scores.shape[1]):
            above = inherited * (counts[INCUMBENTS, community, n] + mix[community])
            scores[community, n] *= above + cohort * counts[NEWCOMERS, community, n]


@inner_njit(**FAST)
def add_log_prior(logs: Floats, members: Bytes, cohorts: Ints, mix: Floats) -> None:
    """Add the log chance of each particle's `members`, up to a constant, by Pólya's urn."""
    urns, chances = np.empty((len(mix), len(logs))), np.ones(len(logs))
    for community in range(len(mix)):
        urns[community].fill(mix[community])
    drawn = 0
    for cohort in range(len(COHORTS)):
        for slot in range(len(cohorts)):
            drawn += cohorts[slot] == cohort
            for n in range(len(logs) if cohorts[slot] == cohort else 0):
                chances[n] *= urns[members[slot, n], n]
                urns[members[slot, n], n] += 1
        for community in range(len(mix)):
            for n in range(len(logs)):
                urns[community, n] *= mix.sum() / (mix.sum() + drawn)
    for n in range(len(logs)):
        logs[n] += np.log(chances[n])


@in_place
def choose(chosen: Bytes, scores: Floats, uniforms: Floats) -> None:
    """Draw a row for each particle, in proportion to `scores`, which are left cumulative."""
    for row in range(1, len(scores)):
        for n in range(len(chosen)):
            scores[row, n] += scores[row - 1, n]
    chosen.fill(0)
    for row in range(len(scores) - 1):
        for n in range(len(chosen)):
            chosen[n] += scores[row, n] < uniforms[n] * scores[len(scores) - 1, n]


@cached_njit(**FAST)
def draw_strangers(members: Bytes, cohorts: Ints, mix: Floats, uniforms: Floats) -> None:
    """Draw the community of each cohort's stranger, by `uniforms` [cohort, particle]."""
    counts = tally(members, cohorts, len(mix))
    for cohort in range(len(COHORTS)):
        scores = np.ones((len(mix), members.shape[1]))
        predict(scores, counts, cohort, mix)
        choose(members[cohort], scores, uniforms[cohort])
