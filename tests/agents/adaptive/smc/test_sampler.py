"""The sampler against Bayes' rule, applied to every type, path, phase, share and level in turn."""

from collections import defaultdict
from itertools import product
from random import Random

import numpy as np
import pytest
from scipy.special import beta

from agents.adaptive.smc.advisor_types import types_for
from agents.adaptive.smc.dynamics import PHASE_PRIOR
from agents.adaptive.smc.sampler import Sampler
from agents.adaptive.smc.seller_shares import SellerShares
from agents.adaptive.smc.stereotypes import HALF_SURE
from market import Answer, AskAdvisor, AskSeller, Briefing, Rules, Task

GOOD, BAD = Answer(1, 0, 1), Answer(0, 1, 0)
RULES = Rules()


def sellers_in(round):
    """Every task has its own two sellers. Names fall, so none is taken for a newcomer."""
    return 100 - 2 * round, 101 - 2 * round


def sampled(rounds, advisors, particles=6000, idle=0, seed=0):
    """Each round is a list of (query, answer), or of (seller, satisfied)."""
    briefing = Briefing(RULES, 2, advisors, 50, Random(seed))
    sampler, roster = Sampler(briefing, "evidence", particles, 0.0), tuple(range(advisors))
    for round, events in enumerate([*rounds, *[[]] * idle], 1):
        sampler.begin(Task(round, sellers_in(round), ("", ""), roster, 60))
        for what, result in events:
            observe = sampler.observe_outcome if isinstance(what, int) else sampler.observe_answer
            observe(what, result)
    return sampler.liar_chances(roster), sampler.levels[:, 1]


def histories(types, phase):
    """Every type with every path that it can take, and the path's chance."""
    chains, steady = types.arrays.chains, types.arrays.steady
    for kind in range(len(types.kinds)):
        if not steady <= kind < steady + len(chains):
            yield kind, (1,) * len(phase) if kind < steady else phase, 1.0
            continue
        first, lasting, persistence = chains[kind - steady]
        for path in product((0, 1), repeat=len(phase)):
            on = np.array([first, *(lasting + persistence * (np.array(path[:-1]) - lasting))])
            yield kind, path, np.where(path, on, 1 - on).prod()


def enumerated(rounds, advisors):
    """The chance that each advisor is now a liar, and that each seller on offer is good."""
    types = types_for(RULES)
    shares = SellerShares(RULES, types.states)
    total, liars, good = 0.0, np.zeros(advisors), np.zeros(2)
    for phase in product((0, 1), repeat=len(rounds)):
        weight = 0.0
        for start, chance in enumerate([1 - PHASE_PRIOR[2], PHASE_PRIOR[2]]):
            switches = np.count_nonzero(np.diff([start, *phase]))
            weight += chance * beta(
                *(PHASE_PRIOR[:2] + np.array([switches, len(rounds) - switches]))
            )
        kinds, paths, chances = map(np.array, zip(*histories(types, phase), strict=True))
        rows = np.ix_(*[range(len(kinds))] * advisors)  # an axis for each advisor
        for a, row in enumerate(rows):  # the Dirichlet prior's predictions
            like_it = sum(kinds[before] == kinds[row] for before in rows[:a])
            weight = (
                weight * chances[row] * (HALF_SURE[0] * types.arrays.prior[kinds[row]] + like_it)
            )
        sellers = defaultdict(lambda: [1.0] * 4)  # the likelihood of each state
        for t, events in enumerate(rounds):
            traits, said = types.arrays.traits[:, kinds] * paths[:, t], defaultdict(tuple)
            for what, result in events:
                said[what] += (result,)
            for what, results in said.items():
                if isinstance(what, AskAdvisor):
                    table = types.on_advisors.after(results).likelihood
                    weight = (
                        weight * table[traits[2, rows[what.other]], traits[1, rows[what.advisor]]]
                    )
                    continue
                if isinstance(what, AskSeller):
                    table = types.on_sellers.after(results).likelihood
                    seller, factor = what.seller, table[:, traits[0, rows[what.advisor]]]
                else:
                    seller, factor = what, RULES.outcome_likelihood(*results)[[0, 1, 0, 1]]
                sellers[seller] = [
                    old * new for old, new in zip(sellers[seller], factor, strict=True)
                ]
        for prior, dealt in zip(shares.prior, shares.grid, strict=True):
            joint, if_good = prior * weight, defaultdict(lambda dealt=dealt: dealt[1::2].sum())
            for name, likelihood in sellers.items():
                each = [share * chance for share, chance in zip(dealt, likelihood, strict=True)]
                joint, if_good[name] = joint * sum(each), sum(each[1::2]) / sum(each)
            total += joint.sum()
            lying = types.liars[paths[:, -1], kinds]
            liars += [(joint * lying[row]).sum() for row in rows]
            good += [(joint * if_good[name]).sum() for name in sellers_in(len(rounds))]
    return liars / total, good / total


def two_camps(round):
    """Advisors 0 and 1 agree with each other, and contradict advisor 2."""
    first, second = sellers_in(round)
    opinions = [(first, GOOD, BAD), (second, BAD, GOOD)]
    events = [
        (AskSeller(advisor, seller), others if advisor == 2 else theirs)
        for seller, theirs, others in opinions
        for advisor in range(3)
    ]
    return [*events, *events, (AskAdvisor(0, 1), GOOD), (AskAdvisor(2, 0), BAD)]


def test_talk_alone_leaves_both_mirror_worlds_their_true_weights():
    exact = enumerated([two_camps(1)], 3)
    assert 0.15 < exact[0][0] < 0.6
    np.testing.assert_allclose(
        np.concatenate(sampled([two_camps(1)], 3)), np.concatenate(exact), atol=0.03
    )


def test_a_bad_purchase_moves_the_weight_to_the_mirror_world():
    rounds = [[*two_camps(1), (sellers_in(1)[0], False)]]
    exact = enumerated(rounds, 3)
    assert exact[0][0] > enumerated([two_camps(1)], 3)[0][0] + 0.2
    np.testing.assert_allclose(np.concatenate(sampled(rounds, 3)), np.concatenate(exact), atol=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_any_evidence_over_three_rounds_gives_the_exact_posterior(seed):
    random, rounds = Random(seed), []
    for round in 1, 2, 3:
        sellers = sellers_in(round)
        questions = [AskSeller(a, s) for a in (0, 1) for s in sellers]
        questions = [
            *questions,
            *random.choices([*questions, AskAdvisor(0, 1), AskAdvisor(1, 0)], k=3),
        ]
        answers = {question: random.choice([GOOD, BAD]) for question in questions}
        rounds.append([*((q, answers[q]) for q in questions), (sellers[0], random.random() < 0.5)])
    np.testing.assert_allclose(
        np.concatenate(sampled(rounds, 2, seed=seed)),
        np.concatenate(enumerated(rounds, 2)),
        atol=0.04,
    )


def test_moves_with_no_new_evidence_leave_the_posterior_as_it_is():
    first, second = sellers_in(1)
    events = [
        (AskSeller(a, s), GOOD if s == first else BAD) for a in (0, 1) for s in (first, second)
    ]
    rounds = [[*events, *events, (first, False)]]
    exact, _ = enumerated([*rounds, [], [], []], 2)
    np.testing.assert_allclose(sampled(rounds, 2, idle=3)[0], exact, atol=0.03)


def test_a_question_put_thousands_of_times_is_kept_in_bounded_room():
    sampler = Sampler(Briefing(RULES, 1, 1, 1, Random(0)), "evidence", 16, 0.0)
    sampler.begin(Task(1, (0,), ("",), (0,), 10_000))
    for _ in range(2000):
        sampler.observe_answer(AskSeller(0, 0), GOOD)
    assert [*sampler.said.values()] == [(GOOD,) * 100]


def test_few_particles_find_the_mirror_world_again_after_losing_it():
    """For three rounds the camp of two is right. Then purchase after purchase says otherwise."""
    rounds = [[*two_camps(t), (sellers_in(t)[0], t <= 3)] for t in range(1, 16)]
    for seed in range(5):
        liars, _ = sampled(rounds, 3, particles=32, seed=seed)
        assert liars[0] > 0.7 > 0.4 > liars[2]
