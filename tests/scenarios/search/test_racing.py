"""The stages of a search, on a made-up objective whose true values are known."""

from dataclasses import replace

import numpy as np
import pytest

import scenarios
from market.support.rng import KeyedRNG
from scenarios.runner.points import points_of
from scenarios.search.problem import Problem
from scenarios.search.racing import Race
from scenarios.search.space import Range

(MARKET,) = points_of(scenarios.load({"buyers": ["random"]}))
SPACE = {"x": Range(0, 1), "y": Range(0, 1)}
START = {"x": 0.0, "y": 0.0}


class NoisyTrials:
    """A true value, plus noise that all share in a world, plus noise of each candidate's own."""

    def __init__(self, truth, noise, seed=0):
        self.problem, self.failures, self.played = Problem([MARKET], None), {}, set()
        self.truth, self.noise, self.draws = truth, noise, KeyedRNG(seed, 0)

    def scores(self, candidates, worlds):
        return np.array([[self.score(each, world) for world in worlds] for each in candidates])

    sound_scores = scores

    def score(self, candidate, world):
        self.played.add((str(candidate), world))
        own = self.draws.uniform(str(candidate), *world) - 0.5
        return self.truth(**candidate) + 100 * self.draws.uniform(*world) + self.noise * own


def test_it_finds_a_peak_through_noise_and_spends_little_on_poor_candidates():
    trials = NoisyTrials(lambda x, y: -abs(x - 0.7) - abs(y - 0.2), noise=0.5)
    race = Race(trials)
    finalists = race.search(SPACE, [START], 97)
    assert len({candidate for candidate, _ in trials.played}) == 97
    assert len(trials.played) < 97 * 72 / 3
    assert race.choose([START], finalists) == pytest.approx({"x": 0.7, "y": 0.2}, abs=0.08)


def test_a_lucky_but_worse_candidate_never_displaces_the_start():
    for seed in range(5):
        race = Race(NoisyTrials(lambda x, y: -0.2 * (x + y > 0), noise=2, seed=seed))
        assert race.choose([START], race.search(SPACE, [START], 13)) == START


def test_no_two_purposes_or_markets_share_a_seed_with_each_other_or_the_scenario():
    problem = Problem([MARKET, replace(MARKET, number=1)], None)
    purposes = ["search", "choice", "report"]
    seeds = {problem.scenario({}, each, market).seed for each in purposes for market in (0, 1)}
    assert len(seeds - {MARKET.scenario.seed}) == 6


def test_copies_of_the_best_get_no_more_than_a_first_try():
    trials = NoisyTrials(lambda x, y: 0, noise=0)
    assert Race(trials).search(SPACE, [START], 25) == [START]
    assert len(trials.played) == 72 + 24 * 8
