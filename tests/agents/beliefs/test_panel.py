from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.beliefs.panel import SELLER_ROWS, PanelBelief
from market import Answer, AskAdvisor, AskSeller, Rules
from scenarios import load
from scenarios.populate import populate

GOOD, BAD = Answer(1, 0, says=1), Answer(0, 1, says=0)


class BruteForce:
    """Bayes' rule over every state, one at a time."""

    def __init__(self, rules, sellers, advisors):
        self.rules, self.sellers = rules, sellers
        priors = [rules.seller_prior] * sellers + [rules.advisor_prior] * advisors
        self.priors = priors
        self.chance = {
            state: np.prod([prior[value] for prior, value in zip(priors, state, strict=True)])
            for state in product(*(range(len(prior)) for prior in priors))
        }

    def hear(self, query, says):
        for state in self.chance:
            speaker = state[self.sellers + query.advisor]
            if isinstance(query, AskSeller):
                self.chance[state] *= self.rules.about_sellers[speaker, state[query.seller], says]
            else:
                other = state[self.sellers + query.other]
                self.chance[state] *= self.rules.about_advisors[speaker, other, says]

    def learn(self, seller, satisfied):
        for state in self.chance:
            chance = self.rules.satisfaction[state[seller]]
            self.chance[state] *= chance if satisfied else 1 - chance

    def redraw(self, agent, hazard, fresh):
        after = {state: (1 - hazard) * chance for state, chance in self.chance.items()}
        for state, chance in self.chance.items():
            for value, share in enumerate(fresh):
                after[(*state[:agent], value, *state[agent + 1 :])] += hazard * share * chance
        self.chance = after

    def marginal(self, agent):
        sums = np.zeros(len(self.priors[agent]))
        for state, chance in self.chance.items():
            sums[state[agent]] += chance
        return sums / sums.sum()


def random_rules(random, levels, types):
    return Rules(
        levels=tuple(map(str, range(levels))),
        types=tuple(map(str, range(types))),
        satisfaction=np.sort(random.uniform(0.05, 0.95, levels)),
        acceptable=np.arange(levels) > 0,
        seller_prior=random.dirichlet([3] * levels),
        advisor_prior=random.dirichlet([3] * types),
        about_sellers=random.dirichlet([1] * 3, (types, levels)),
        about_advisors=random.dirichlet([1] * 3, (types, types)),
    )


def tell(belief, rules, query, answer):
    belief.hear(query, rules.likelihood(query, answer).copy())


def disappoint(belief, rules, seller):
    belief.learn(seller, rules.outcome_likelihood(False)[None].copy())


def worst_gap(belief, exact, sellers, advisors):
    ours = [*map(belief.seller, range(sellers)), *map(belief.advisor, range(advisors))]
    return max(abs(marginal - exact.marginal(agent)).max() for agent, marginal in enumerate(ours))


@given(st.integers(0, 10**6), st.integers(2, 3), st.integers(2, 3), st.integers(2, 4))
def test_a_small_market_is_exactly_bayes(seed, levels, types, advisors):
    random = np.random.default_rng(seed)
    rules = random_rules(random, levels, types)
    belief, exact = PanelBelief(rules, panel_size=advisors), BruteForce(rules, 2, advisors)
    for _ in range(20):
        speaker, other = random.permutation(advisors)[:2].tolist()
        seller, says = int(random.integers(2)), int(random.integers(3))
        if random.random() < 0.2:
            belief.learn(seller, rules.outcome_likelihood(says > 0)[None].copy())
            exact.learn(seller, says > 0)
        else:
            query = (
                AskSeller(speaker, seller) if random.random() < 0.6 else AskAdvisor(speaker, other)
            )
            tell(belief, rules, query, Answer(0, 0, says))
            exact.hear(query, says)
    assert worst_gap(belief, exact, 2, advisors) < 1e-5


def test_a_panel_of_four_stays_close_to_bayes_among_six_advisors():
    rules, gaps = Rules(), []
    for seed in range(10):
        random = np.random.default_rng(seed)
        belief, exact = PanelBelief(rules, panel_size=4), BruteForce(rules, 2, 6)
        levels, types = random.integers(2, size=2), random.integers(3, size=6)
        for advisor in range(6):
            for seller in (0, 1, 0):
                says = int(random.random() < rules.about_sellers[types[advisor], levels[seller], 1])
                tell(belief, rules, AskSeller(advisor, seller), Answer(0, 0, says))
                exact.hear(AskSeller(advisor, seller), says)
        disappoint(belief, rules, 0)
        exact.learn(0, False)
        gaps.append(worst_gap(belief, exact, 2, 6))
    assert np.mean(gaps) < 0.03


def praised_twice(rules):
    belief = PanelBelief(rules)
    for seller in (0, 0, 0, 1, 1, 1):
        tell(belief, rules, AskSeller(7, seller), GOOD)
    return belief


def test_a_bad_purchase_reaches_the_other_sellers_that_the_advisor_praised():
    rules = Rules()
    belief = praised_twice(rules)
    before = belief.seller(1)[1]
    disappoint(belief, rules, 0)
    assert before > 0.65
    assert belief.seller(1)[1] < 0.36


def test_marginals_alone_do_not_reach_back():
    rules = Rules()
    belief = praised_twice(rules)
    before = belief.seller(1), belief.advisor(7)
    belief.keep_only_marginals()
    disappoint(belief, rules, 0)
    assert belief.seller(1) == pytest.approx(before[0], abs=1e-6)
    assert belief.advisor(7) == pytest.approx(before[1], abs=1e-6)


def test_agreement_alone_never_settles_which_mirror_world_is_real():
    rules = Rules(advisor_prior=[0.4, 0.2, 0.4])
    belief = PanelBelief(rules)
    for seller, advisor in product(range(100), range(6)):
        tell(belief, rules, AskSeller(advisor, seller), GOOD if seller % 2 else BAD)
    assert belief.advisor(0) == pytest.approx([0.5, 0, 0.5], abs=1e-3)


def test_a_seller_that_loses_its_row_keeps_its_marginal_and_fades():
    rules = Rules()
    belief = PanelBelief(rules)
    for seller in range(2 * SELLER_ROWS):
        disappoint(belief, rules, seller)
    assert 0 not in belief.sellers.rows
    assert belief.seller(0)[1] == pytest.approx(0.2)
    belief.fade(0.5, 0.0)
    for seller in (0, 2 * SELLER_ROWS - 1):
        assert belief.seller(seller)[1] == pytest.approx(0.35)


def test_change_follows_the_markov_chain():
    rules = Rules()
    belief, exact = PanelBelief(rules, panel_size=2), BruteForce(rules, 1, 2)
    for query in (AskSeller(0, 0), AskSeller(1, 0), AskAdvisor(0, 1)):
        tell(belief, rules, query, GOOD)
        exact.hear(query, 1)

    belief.fade(0.1, 0.2)
    for agent, hazard in enumerate([0.1, 0.2, 0.2]):
        exact.redraw(agent, hazard, exact.priors[agent])

    tell(belief, rules, AskSeller(1, 0), BAD)
    exact.hear(AskSeller(1, 0), 0)
    assert worst_gap(belief, exact, 1, 2) < 1e-5


def test_evidence_that_the_tables_rule_out_leaves_a_valid_belief():
    rules = Rules(satisfaction=[0, 1])
    belief = PanelBelief(rules)
    for satisfied in (True, False, True):
        belief.learn(0, rules.outcome_likelihood(satisfied)[None].copy())
    assert belief.seller(0) == pytest.approx([0, 1], abs=1e-6)


@pytest.mark.parametrize("replication", range(3))
def test_a_sale_buyer_in_the_tiny_market_believes_exactly_what_bayes_does(replication):
    market = populate(load("tiny", {"buyers": ["sale"]}), replication)
    buyer, exact = market.buyers[0], BruteForce(Rules(), 2, 3)
    while market.running:
        market.step()
        if buyer.outcome:
            for query, answer in buyer.heard:
                exact.hear(query, answer.says)
            if buyer.outcome.seller:
                exact.learn(buyer.outcome.seller.name, buyer.outcome.satisfied)
            assert worst_gap(buyer.strategy.belief, exact, 2, 3) < 1e-4
