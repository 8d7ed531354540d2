"""The forecast and the knowledge gradient, against exact values and against asking for real."""

from copy import deepcopy
from random import Random

import numpy as np
import pytest

from agents.adaptive import belief as belief_module
from agents.adaptive.belief import CommunityBelief
from agents.adaptive.forecast import foresee
from agents.adaptive.gradient import POWER, UNAIDED, gradients
from agents.adaptive.smc.conducts import SHAPE
from agents.adaptive.smc.model import HONEST, SHARPNESS
from market import Answer, AskAdvisor, AskSeller, Briefing, Rules, Task

BAD, GOOD = VERDICTS = Answer(0, 1, 0), Answer(1, 0, 1)
GUESSER, LIAR = HONEST + 1, HONEST + 2


@pytest.fixture(autouse=True)
def no_moves(monkeypatch):
    monkeypatch.setattr(belief_module, "_MOVE_BELOW", 0)


def belief_after(answers, rules=Rules(), particles=200):  # noqa: B008
    belief = CommunityBelief(Briefing(rules, 2, 2, 50, Random(0)), "evidence", particles, 0.0)
    belief.begin(Task(1, (0, 1), ("", ""), (0, 1), 60))
    for query, answer in answers:
        belief.observe_answer(query, answer)
    return belief


def looking_ahead(belief):
    satisfaction, model = belief.rules.satisfaction, belief.model
    ahead = foresee(belief.present, belief.openings, belief.evidence.entries, satisfaction, model)
    return ahead, gradients(ahead, belief.present, belief.prospects, 1.0, True, model)


def place(ahead, belief, query):
    row = ahead.offers.tolist().index(query.seller)
    return row, ahead.slots[row].tolist().index(belief.roster.slots[query.advisor])


def two_worlds(first, second, good=0.5):
    """Two even particles with the tables as told. Each gives the two advisors' communities."""
    belief = belief_after([(AskSeller(0, 1), GOOD), (AskSeller(1, 1), GOOD)], particles=2)
    traits = belief.sampler.particles.traits
    for kind in range(3):
        traits[HONEST + kind] = np.ravel_multi_index((kind, 1, 1, 0, 0), (3, *SHAPE))
    traits[SHARPNESS] = 0
    belief.sampler.weights[:] = 0.5
    belief.roles[2:] = np.transpose([first, second])
    belief.sellers[0] = np.c_[[1 - good, good, 0, 0]]
    return belief


def norm(*options):
    return np.linalg.norm([*options, UNAIDED], POWER)


def test_asking_about_a_seller_known_to_be_good_shows_how_to_read_an_advisor():
    """It is then honest, or else a liar, with chance 0.9. So |E r| goes from 0 to 0.8."""
    belief = two_worlds([HONEST, GUESSER], [LIAR, GUESSER], good=1)
    ahead, worth = looking_ahead(belief)
    exact = norm(0.8, 1) - norm(0, 1)
    assert worth.on_sellers[place(ahead, belief, AskSeller(0, 0))] == pytest.approx(exact, abs=1e-5)
    assert worth.on_sellers[place(ahead, belief, AskSeller(1, 0))] == pytest.approx(0, abs=1e-5)


def test_asking_about_an_unknown_seller_does_not_show_that():
    """An honest advisor and a liar are then equally likely to say "good"."""
    belief = two_worlds([HONEST, GUESSER], [LIAR, GUESSER])
    ahead, worth = looking_ahead(belief)
    assert worth.on_sellers[place(ahead, belief, AskSeller(0, 0))] == pytest.approx(0, abs=1e-5)


def knowledge(belief):
    reliability, weights = belief.reliabilities()[2:], belief.sampler.weights
    return norm(*reliability @ weights, *abs(reliability) @ weights)


def after(belief, query, answer):
    belief = deepcopy(belief)
    belief.observe_answer(query, answer)
    return belief


HEARD = [(AskSeller(0, 0), GOOD), (AskSeller(1, 0), BAD), (AskSeller(0, 1), BAD)]


@pytest.mark.parametrize("query", [AskSeller(0, 0), AskSeller(1, 1), AskAdvisor(1, 0)])
def test_the_gradient_is_the_mean_rise_when_the_question_is_really_put(query):
    belief = belief_after(HEARD)
    ahead, worth = looking_ahead(belief)
    if isinstance(query, AskSeller):
        gradient = worth.on_sellers[place(ahead, belief, query)]
    else:
        slots = [worth.slots.tolist().index(belief.roster.slots[name]) for name in (0, 1)]
        gradient = worth.on_advisors[*slots]
    # The weights now are the mean of those after each answer, which shows the answers' chances.
    beliefs = [after(belief, query, answer) for answer in VERDICTS]
    weights = np.transpose([each.sampler.weights for each in beliefs])
    chances = np.linalg.lstsq(weights, belief.sampler.weights, rcond=None)[0]
    rise = chances @ [*map(knowledge, beliefs)] - knowledge(belief)
    assert gradient == pytest.approx(rise, abs=1e-6)
    assert rise > 1e-4


@pytest.mark.parametrize(
    ("rules", "answers"),
    [
        (Rules(), VERDICTS),
        (Rules(answers="counts", experience=3), [Answer(good, 3 - good) for good in range(4)]),
    ],
)
def test_a_forecast_foretells_the_belief_after_each_answer(rules, answers):
    belief = belief_after([(AskSeller(0, 0), answers[-1]), (AskSeller(1, 0), answers[0])], rules)
    ahead, query = looking_ahead(belief)[0], AskSeller(0, 1)
    test = ahead.tests[place(ahead, belief, query)]
    assert test.sum(axis=1) == pytest.approx(1)
    for column, answer in enumerate(answers):
        joint, posterior = ahead.levels[1] * test[:, column], after(belief, query, answer).levels()
        assert joint / joint.sum() == pytest.approx(posterior[1], abs=1e-5)
