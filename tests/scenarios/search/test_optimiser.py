"""The stages of a search, on a made-up objective whose true values are known."""

from dataclasses import replace

import numpy as np
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

import scenarios
from market.support.rng import KeyedRNG
from scenarios.runner.points import points_of
from scenarios.search.optimiser import Optimiser
from scenarios.search.problem import SearchProblem

(MARKET,) = points_of(scenarios.load({"buyers": ["random"]}))
PROBLEM = SearchProblem([MARKET], "", None)
SPACE = {"x": FloatDistribution(0, 1), "y": FloatDistribution(0, 1)}
START = {"x": 0.0, "y": 0.0}


class NoisyScorer:
    """A true value, plus noise that all share in a world, plus noise of each candidate's own."""

    def __init__(self, truth, noise, seed=0, runs=8):
        self.runs, self.played = runs, set()
        self.truth, self.noise, self.draws = truth, noise, KeyedRNG(seed, 0)

    def scores(self, problem, candidates, purpose, replications):
        worlds = [(purpose, 0, replication) for replication in range(replications)]
        return np.array([[[self.score(each, world)] for world in worlds] for each in candidates])

    def require_sound(self, problem, candidates):
        pass

    def announce(self, activity, share):
        pass

    def score(self, candidate, world):
        self.played.add((str(candidate), world))
        own = self.draws.uniform(str(candidate), *world) - 0.5
        return self.truth(**candidate) + 100 * self.draws.uniform(*world) + self.noise * own


def test_it_finds_a_peak_through_noise_and_spends_little_on_poor_candidates():
    scorer = NoisyScorer(lambda x, y: -abs(x - 0.7) - abs(y - 0.2), noise=0.5)
    stages = Optimiser(PROBLEM, scorer)
    finalists = stages.search("", SPACE, [START], 97)
    assert len({candidate for candidate, _ in scorer.played}) == 97
    assert len(scorer.played) < 97 * 72 / 3
    assert stages.choose([START], finalists) == pytest.approx({"x": 0.7, "y": 0.2}, abs=0.08)


def test_a_lucky_but_worse_candidate_never_displaces_the_start():
    for seed in range(5):
        stages = Optimiser(
            PROBLEM, NoisyScorer(lambda x, y: -0.2 * (x + y > 0), noise=2, seed=seed)
        )
        assert stages.choose([START], stages.search("", SPACE, [START], 13)) == START


def test_no_two_purposes_or_markets_share_a_seed_with_each_other_or_the_scenario():
    problem = SearchProblem([MARKET, replace(MARKET, number=1)], "", None)
    purposes = ["search", "choice", "report"]
    seeds = {problem.scenario({}, each, market).seed for each in purposes for market in (0, 1)}
    assert len(seeds - {MARKET.scenario.seed}) == 6


def test_copies_of_the_best_get_no_more_than_a_first_try():
    scorer = NoisyScorer(lambda x, y: 0, noise=0)
    assert Optimiser(PROBLEM, scorer).search("", SPACE, [START], 25)[0] == START
    assert len(scorer.played) == 72 + 24 * 8


def test_one_seed_gives_the_same_trials_with_every_allowed_optuna():
    """Optuna 5.0 and 5.1 both end here. A version that does not changes users' results."""
    scorer = NoisyScorer(lambda x, y: -abs(x - 0.3) - abs(y - 0.6), noise=0.5, runs=1)
    assert Optimiser(PROBLEM, scorer).search("", SPACE, [START], 37)[:2] == [
        {"x": 0.36, "y": 0.61},
        {"x": 0.57, "y": 0.51},
    ]


def test_every_other_choice_is_tried_on_the_best_start():
    space = SPACE | {"word": CategoricalDistribution(tuple("abcdefghijkl"))}
    scorer = NoisyScorer(lambda x, y, word: 5 * (word == "k" and x == y == 0), noise=0.1)
    assert (
        Optimiser(PROBLEM, scorer).search("", space, [START | {"word": "a"}], 12)[0]["word"] == "k"
    )


def test_a_small_space_ends_the_search_when_all_of_it_is_tried():
    scorer = NoisyScorer(lambda x, y: x + y, noise=0.1)
    space = {"x": IntDistribution(0, 2), "y": CategoricalDistribution((False, True))}
    assert Optimiser(PROBLEM, scorer).search("", space, [{"x": 0, "y": False}], 50)[0] == {
        "x": 2,
        "y": True,
    }
    assert len({candidate for candidate, _ in scorer.played}) == 6
