"""The belief against Bayes' rule, applied to many whole markets drawn from its prior."""

from collections import Counter
from functools import cache
from random import Random

import numpy as np
import pytest

from agents.adaptive.belief import CommunityBelief
from agents.adaptive.smc import model as prior
from agents.adaptive.smc.conducts import MARKED_SHARE
from agents.adaptive.smc.evidence import NOBODY
from agents.adaptive.smc.mixes import INCUMBENTS, NEWCOMERS, draw_strangers, model_weights
from agents.adaptive.smc.model import GANG, HAZARD, HONEST, SHARPNESS, TURNCOATS, model_for
from market import Answer, AskAdvisor, AskSeller, Briefing, Rules, Task

GOOD, BAD = Answer(1, 0, 1), Answer(0, 1, 0)
RULES, ADVISORS, SELLERS = Rules(), (0, 1, 2), (0, 1, 2, 3)
MODEL = model_for(RULES, 0.0)
DRAWS = 200_000


def believed(rounds, particles=3000, moves=0, rules=RULES):
    """Each round is a list of (query, answer), or of (seller, satisfied)."""
    belief = CommunityBelief(Briefing(rules, 4, 3, 50, Random(0)), "evidence", particles, 0.0)
    for round, events in enumerate(rounds, 1):
        belief.begin(Task(round, SELLERS, ("",) * 4, ADVISORS, 60))
        for what, result in events:
            observe = belief.observe_outcome if isinstance(what, int) else belief.observe_answer
            observe(what, result)
    for _ in range(moves):
        belief.move()
    return belief


def marginals(belief):
    return np.r_[belief.liar_chances(ADVISORS), belief.levels()[:, 1]]


@cache
def weighed(rounds):
    """The same chances by likelihood weighting: a story of the model that shares no kernel."""
    rng, each = np.random.default_rng(1), np.arange(DRAWS)
    communities = len(MODEL.mix)
    points = rng.integers(MODEL.quantiles.shape[1], size=(len(MODEL.quantiles), DRAWS))
    points[HONEST:communities] = points[HONEST]
    traits = np.take_along_axis(MODEL.quantiles, points, axis=1)
    edges = rng.dirichlet(MODEL.mix, DRAWS).cumsum(axis=1)[:, :-1]
    members = [(edges < rng.random((DRAWS, 1))).sum(axis=1) for _ in ADVISORS]
    turned = np.zeros((len(ADVISORS), DRAWS), bool)
    switching = rng.beta(*prior.SWITCHING[:2], DRAWS)
    attacks = rng.random(DRAWS) < prior.SWITCHING[2]
    outcomes = [result for events in rounds for what, result in events if isinstance(what, int)]
    shares, chances = MODEL.shares.copy()
    for outcome, side in enumerate([shares < shares[0], shares > shares[0]]):
        chances[side] *= prior.DOUBT ** max(prior.BACKING[outcome] - outcomes.count(outcome), 0)
    share = rng.choice(shares, DRAWS, p=chances / chances.sum())
    hazard = np.take([*prior.HAZARDS], traits[HAZARD])

    def dealt(share):
        return (rng.random((4, DRAWS)) < share) + 2 * (rng.random((4, DRAWS)) < MARKED_SHARE)

    # The share is that of the last round, so the sellers' past is drawn backward from there.
    states = [dealt(share)]
    for _ in rounds[1:]:
        states.insert(0, np.where(rng.random((4, DRAWS)) < hazard, dealt(0.5), states[0]))

    weights, said, heard = np.ones(DRAWS), Counter(), set()
    for events, state in zip(rounds, states, strict=True):
        attacks ^= rng.random(DRAWS) < switching
        for advisor in heard:
            turned[advisor] |= rng.random(DRAWS) < prior.TURNING
        roles = [
            np.where(((own == GANG) & ~attacks) | ((own == TURNCOATS) & ~has), HONEST, own)
            for own, has in zip(members, turned, strict=True)
        ]
        heard = set()
        for what, result in events:
            if isinstance(what, int):
                weights *= RULES.outcome_likelihood(result)[state[what] % 2]
            elif isinstance(what, AskAdvisor):
                heard |= {what.advisor, what.other}
                speaker, subject = roles[what.advisor], roles[what.other]
                standings = (traits[communities + role, each] for role in (speaker, subject))
                table = MODEL.references[result.says]
                weights *= table[(speaker == subject).astype(int), traits[SHARPNESS], *standings]
            else:
                heard.add(what.advisor)
                cell = result.says, state[what.seller], traits[roles[what.advisor], each]
                same, before = said[what, result], said[what, GOOD] + said[what, BAD]
                clumping = MODEL.clumping[cell]
                weights *= (MODEL.chances[cell] + clumping * same) / (1 + clumping * before)
                said[what, result] += 1
    lies = [(r <= TURNCOATS) | (MODEL.reliability[traits[r, each]] < -0.1) for r in roles]
    return np.array([*lies, *states[-1] % 2]) @ weights / weights.sum()


def two_camps(seller):
    """Advisors 0 and 1 praise a seller and vouch for each other, and advisor 2 contradicts them."""
    opinions = [(AskSeller(advisor, seller), BAD if advisor == 2 else GOOD) for advisor in ADVISORS]
    return (*opinions, opinions[0], (AskAdvisor(0, 1), GOOD), (AskAdvisor(2, 0), BAD))


def advice(seller, satisfied):
    return (AskSeller(0, seller), GOOD), (AskSeller(1, seller), GOOD), (seller, satisfied)


STORIES = {
    "talk alone": (two_camps(0),),
    "purchases decide": ((*two_camps(0), (0, False)), advice(1, False), advice(2, False)),
    "trusted advisors fail": (advice(0, True), advice(1, True), advice(2, False), advice(3, False)),
}


@pytest.mark.parametrize("moves", [0, 12])
@pytest.mark.parametrize("story", STORIES)
def test_the_particles_follow_bayes_rule_and_moves_keep_them_to_it(story, moves):
    rounds = STORIES[story]
    assert marginals(believed(rounds, moves=moves)) == pytest.approx(weighed(rounds), abs=0.04)


def test_moves_alone_find_the_mirror_world():
    belief, exact = believed(STORIES["talk alone"]), weighed(STORIES["talk alone"])
    belief.sampler.particles.members[2:5] = [[HONEST], [HONEST], [len(MODEL.mix) - 1]]
    for _ in range(25):
        belief.move()
    assert 0.15 < exact[0] < 0.6
    assert marginals(belief) == pytest.approx(exact, abs=0.05)


def test_one_move_reaches_the_mirror_world_as_often_wherever_the_liars_type_is_listed():
    def mirrored(order):
        rules = Rules(
            types=tuple(np.take(RULES.types, order)),
            about_sellers=RULES.about_sellers[order],
            about_advisors=RULES.about_advisors[np.ix_(order, order)],
            advisor_prior=RULES.advisor_prior[order],
        )
        belief = believed([sum(map(two_camps, SELLERS), ())], rules=rules)
        liars = HONEST + order.index(2)
        belief.sampler.particles.members[2:5] = [[HONEST], [HONEST], [liars]]
        belief.move()
        members = belief.sampler.particles.members[2:5].T
        return (members == [liars, liars, HONEST]).all(axis=1).mean()

    assert mirrored([0, 2, 1]) == pytest.approx(mirrored([0, 1, 2]), rel=0.25)


def test_the_weights_that_it_shows_are_those_by_which_it_predicts_a_newcomer():
    mix, count = MODEL.mix, 2000
    cohorts = np.array([NOBODY] * 2 + [INCUMBENTS] * 5 + [NEWCOMERS] * 2)
    members = np.c_[[0] * 2 + [HONEST] * 5 + [GANG] * 2].repeat(count, axis=1).astype(np.uint8)
    draw_strangers(members, cohorts, mix, np.tile((np.arange(count) + 0.5) / count, (2, 1)))
    weights, only = model_weights(5, 2, mix), np.eye(len(mix))
    assert weights["newcomers"] == pytest.approx(2 / (2 + prior.PRIOR_ADVISORS))
    expected = weights["newcomers"] * only[GANG] + weights["incumbents"] * only[HONEST]
    expected += weights["default"] * mix / mix.sum()
    assert np.bincount(members[NEWCOMERS]) / count == pytest.approx(expected, abs=1e-3)


def test_an_answer_that_cannot_change_counts_once():
    def said_in(*rounds):
        events = [[(AskSeller(0, 0), GOOD)] * (round in rounds) for round in range(1, 41)]
        belief = CommunityBelief(briefing, "evidence", 500, least_hazard=0.1)
        for round, heard in enumerate(events, 1):
            belief.begin(Task(round, SELLERS, ("",) * 4, ADVISORS, 60))
            for query, answer in heard:
                belief.observe_answer(query, answer)
        return belief.evidence.entries.tolist()

    briefing = Briefing(Rules(answers="consistent"), 4, 3, 50, Random(0))
    assert said_in(1, 20, 40) == said_in(40)


def test_a_seller_is_remembered_after_the_evidence_about_it_has_expired():
    rounds = [[(0, True), (1, False)]] * 3 + [[]] * (prior.WINDOW + 5)
    good, bad, unknown, _ = believed(rounds, particles=500).levels()[:, 1]
    assert bad + 0.2 < unknown < good - 0.2


def test_an_expired_answer_does_not_vouch_for_the_advisor_who_repeats_it():
    talk = [(AskSeller(a, s), GOOD if s % 2 else BAD) for s in SELLERS for a in (0, 1)]
    silence, rules = [[]] * prior.WINDOW, Rules(answers="consistent")
    once = believed([[], *silence, talk], rules=rules)
    twice = believed([talk, *silence, talk], rules=rules)
    assert marginals(twice) == pytest.approx(marginals(once), abs=0.06)
