"""Every later release must open these files as they are.

format-1.npz was saved by release 0.1.0, and format-1-window.npz by release 0.2.0.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from agents.planning.layout import as_points
from agents.planning.policy import Policy
from agents.planning.window_policy import WindowPolicy
from market import AskSeller, Buy

SAMPLE = Path(__file__).parent / "format-1.npz"
PRINTED_LOWER_BOUND = -4.632139  # by the `emptor solve` that saved it


def assert_whole(policy):
    _, _, value = policy.best_plan(as_points(policy.layout, policy.problem.prior))
    assert value == pytest.approx(PRINTED_LOWER_BOUND, abs=1e-3)
    assert policy.start().action == AskSeller(0, 0)
    assert (policy.problem.advisors, policy.problem.rules.discount) == (2, 0.95)


def test_a_policy_of_the_first_release_opens():
    assert_whole(Policy.load(SAMPLE))


def test_a_window_policy_of_the_second_release_opens_and_acts_as_it_did_then():
    policy = WindowPolicy.load(SAMPLE.with_stem("format-1-window"))
    assert (policy.problem.sellers, policy.problem.advisors) == (30, 40)
    episode = policy.start()
    for advisor in range(3):
        assert episode.action == AskSeller(advisor, 0)
        episode.hear("good")
    assert episode.action == Buy(0)
    # Half of the advisors are random, so each answer is right with chance 0.7.
    high = 0.7**3 / (0.7**3 + 0.3**3)
    assert episode.sellers[0, 1] == pytest.approx(high, abs=1e-5)
    assert policy.evaluate(2000).mean == pytest.approx(2.18, abs=0.4)


def test_it_opens_when_it_names_settings_that_are_gone(tmp_path):
    arrays = dict(np.load(SAMPLE))
    problem = json.loads(str(arrays["problem"])) | {"retired": True}
    problem["rules"]["withdrawn"] = 3
    np.savez(tmp_path / "policy.npz", **arrays | {"problem": json.dumps(problem)})
    assert_whole(Policy.load(tmp_path / "policy.npz"))
