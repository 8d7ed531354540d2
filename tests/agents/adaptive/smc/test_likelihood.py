from itertools import product

import numpy as np
import pytest

from agents.adaptive.smc.advisor_types import AdvisorType, AdvisorTypes
from agents.adaptive.smc.channel import Channel
from agents.adaptive.smc.evidence import NOBODY, Observations
from agents.adaptive.smc.likelihood import SellerChain, filter_sellers, likelihoods
from agents.adaptive.smc.stereotypes import HALF_SURE, cohort_weights
from market import Answer, Rules
from market.rules import seller_advice


@pytest.mark.parametrize("seed", range(3))
def test_a_changing_seller_is_summed_out_as_by_listing_its_levels(seed):
    rng, rounds, now, hazard = np.random.default_rng(seed), [1, 1, 4, 9, 10, 10], 12, 0.1
    evidence = Observations(3, 1)
    for speaker, round in enumerate(rounds):
        evidence.put((speaker, NOBODY, 7, 0, round), np.ones((3, 1), np.float32), again=False)
    messages = rng.uniform(0.05, 1, (len(rounds), 3, 1)).astype(np.float32)
    dealt, fresh = rng.dirichlet(np.ones(3), 2).astype(np.float32)
    chain = SellerChain(((1 - hazard) ** np.arange(61)).astype(np.float32), fresh)

    joint = np.zeros(3)  # of the evidence and the level now
    for levels in product(range(3), repeat=len(rounds) + 1):
        kept = (1 - hazard) ** np.diff([*rounds, now])
        steps = kept * (np.diff(levels) == 0) + (1 - kept) * fresh[[*levels[1:]]]
        heard = messages[range(len(rounds)), levels[:-1], 0]
        joint[levels[-1]] += dealt[levels[0]] * steps.prod() * heard.prod()

    entries, belief = evidence.entries(now), dealt.reshape(1, 3, 1).copy()
    filter_sellers(belief, np.array([0]), messages, entries, chain)
    np.testing.assert_allclose(belief.ravel(), joint / joint.sum(), rtol=1e-4)
    logs, factors = likelihoods(messages, entries, chain, dealt[None], 1)
    assert np.exp(logs[0]) * factors[0, 0, 0] == pytest.approx(joint.sum(), rel=1e-4)


def log_likelihoods(sellers, message, shares):
    """[share], of one entry with this message [state] for each of these sellers' names."""
    evidence = Observations(2, 1)
    for seller in sellers:
        evidence.put((0, NOBODY, seller, 0, 1), np.ones((2, 1), np.float32))
    messages, shares = np.float32([message] * len(sellers))[..., None], np.float32(shares)
    chain = SellerChain(np.ones(61, np.float32), shares[0])
    logs, factors = likelihoods(messages, evidence.entries(1), chain, shares, 1)
    return logs[0] + np.log(factors[0, :, 0])


@pytest.mark.parametrize("sellers", [1, 5, 20])
def test_hundreds_of_entries_about_a_few_sellers_do_not_underflow(sellers):
    logs = log_likelihoods([e % sellers for e in range(600)], [0.05, 0.1], [[0.5, 0.5]])
    assert logs == pytest.approx([600 * np.log(0.1) + sellers * np.log(0.5)], abs=1e-2)


def test_shares_are_told_apart_however_wrong_the_rules_own_is():
    shares = np.array([[1 - 1e-6, 1e-6], [0.8, 0.2], [0.2, 0.8]])
    logs = log_likelihoods(range(40), [1e-4, 1], shares)
    assert logs == pytest.approx(40 * np.log(shares @ [1e-4, 1]), abs=1e-2)


def test_the_ways_of_answering_do_not_depend_on_which_levels_are_acceptable():
    def tables(acceptable):
        levels = {"levels": ("a", "b", "c"), "satisfaction": [0.1, 0.5, 0.9]}
        levels |= {"seller_prior": [1 / 3] * 3, "about_sellers": seller_advice(0.9, 3)}
        types = AdvisorTypes(Rules(acceptable=acceptable, **levels))
        slanderer = types.kinds.index(AdvisorType("slander", "open"))
        return types.praise[slanderer], types.on_sellers.report(4)[:, -3:, 0]

    for odd, usual in zip(tables([True, False, True]), tables([False, True, True]), strict=True):
        np.testing.assert_allclose(odd, usual)


def test_asking_again_has_falling_worth():
    """With a 5% chance of a fixed good word, no run of them gives odds above 19 to 1."""
    true = np.array([[0.9, 0.1], [0.1, 0.9]])
    stances = np.array([true, true[[1, 1]], true[[0, 0]]])
    channel = Channel(np.tile([1.0, 0, 0], (2, 1, 1)), stances, bias=0.05)
    for times in 1, 2, 12:
        poor, good = channel.after((Answer(1, 0, 1),) * times).likelihood[:, 0]
        high, low = 0.9**times, 0.1**times
        expected = (0.95 * high + 0.05 * low) / (0.05 * high + 0.95 * low)
        assert good / poor == pytest.approx(expected, rel=1e-2)
    assert good / poor == pytest.approx(19, rel=1e-2)


def test_the_hierarchy_predicts_as_a_dirichlet_prior_within_a_dirichlet_prior():
    incumbents, newcomers, (first, later) = 5, 3, HALF_SURE.values()
    of_incumbent, of_newcomer = cohort_weights(incumbents, newcomers)
    assert of_incumbent == pytest.approx(np.array([1, 0, first]) / (incumbents - 1 + first))
    inherited = later / (incumbents + first)
    expected = np.array([inherited, 1, inherited * first]) / (newcomers - 1 + later)
    assert of_newcomer == pytest.approx(expected)
