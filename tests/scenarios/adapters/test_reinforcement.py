"""The Gymnasium environment, and policies as strategies."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import scenarios
from agents.buyers.learned import PolicyBuyer
from market import Buy, Decline, InputError
from scenarios import BuyerEnv
from scenarios.populate import populate

RESTLESS = {
    "seed": 1,
    "rounds": 8,
    "sellers": {"count": 2, "groups": [{"count": 6, "arrives": 3, "turnover": 0.3}]},
    "advisors": {"honest": 3, "turnover": 0.3, "groups": [{"count": 2, "arrives": 4}]},
    "rewards": {"discount": 0.9, "max_queries": 4},
}
PLATFORM = {"seed": 1, "platform": {"score": "beta"}, "buyers": ["random"]}


@pytest.mark.parametrize("keys", [{}, RESTLESS, {"advisors": {"honest": 0}}, PLATFORM])
def test_gymnasium_finds_no_fault(keys, recwarn):
    check_env(BuyerEnv("tiny", keys), skip_render_check=True)
    assert not recwarn.list


@pytest.mark.parametrize("strategy", ["travos", "hierarchy", "advisor-pomdp"])
def test_a_built_in_buyers_choices_earn_its_rewards(strategy):
    keys = {"buyers": [strategy]} | ({"rounds": 8} if "pomdp" in strategy else RESTLESS)
    market, env = populate(scenarios.load("tiny", keys | {"seed": 5}), 1), BuyerEnv("tiny", keys)
    env.reset(seed=5)
    env.reset()
    earned = []
    while market.running:
        market.step()
        if not market.round_is_open:
            steps = [env.step(env.encode(action)) for action in market.buyers[0].actions]
            earned.append(sum(reward for _, reward, *_ in steps))
            assert steps[-1][2] == (not market.running)
    tasks = market.tables()["tasks"]
    assert tasks["queries"].sum() > 0
    assert earned == pytest.approx(tasks["utility"].tolist())
    with pytest.raises(InputError, match="call reset"):
        env.step(0)


def scatter(observation):
    """A legal action that depends on all of the observation."""
    legal = np.flatnonzero(observation["action_mask"])
    return legal[int(7 * sum(array.sum() for array in observation.values())) % len(legal)]


def test_a_policy_earns_in_a_study_what_it_earns_in_the_environment():
    env, total, done = BuyerEnv("tiny", RESTLESS), 0, False
    observation, _ = env.reset()
    while not done:
        assert observation in env.observation_space
        for number in np.flatnonzero(env.action_masks()):
            assert env.encode(env.decode(number)) == number
        observation, reward, done, _, _ = env.step(scatter(observation))
        total += reward
    keys = RESTLESS | {"buyers": ["random", PolicyBuyer(scatter)]}
    tasks = populate(scenarios.load("tiny", keys)).run()["tasks"].query("label == 'PolicyBuyer'")
    assert tasks["queries"].max() == 4
    assert total == pytest.approx(tasks["utility"].sum())
    assert not any(clause.breach for clause in scenarios.check(PolicyBuyer(scatter)))


def test_the_observation_holds_no_hidden_truth():
    """Until a purchase, a market of good sellers and one of bad look alike to useless advisors."""
    seen = []
    for share in 0, 1:
        env = BuyerEnv("tiny", {"sellers.high_quality": share, "advisors": {"random": 3}})
        env.reset(seed=3)
        steps = [env.step(number) for number in [*env.actions.ask_seller.flat, 0]]
        seen.append([(observation, info) for observation, *_, info in steps])
    np.testing.assert_equal(*seen)


def test_unseeded_environments_differ_and_tell_the_seed_that_repeats_them():
    envs = [BuyerEnv() for _ in range(3)]
    seeds = [env.reset()[1]["seed"] for env in envs]
    assert len({env.task.sellers for env in envs}) == 3
    envs[0].reset(seed=seeds[1])
    assert envs[0].task.sellers == envs[1].task.sellers


def test_gymnasium_makes_it_without_a_render_mode():
    spec = gymnasium.envs.registration.EnvSpec("Buyer-v0", "scenarios:BuyerEnv")
    assert gymnasium.make(spec, source="tiny", render_mode=None).reset()[1]["replication"] == 0
    with pytest.raises(InputError, match="draws nothing"):
        BuyerEnv(render_mode="human")


def test_a_masked_action_declines():
    env = BuyerEnv("tiny", {"rewards.max_queries": 0})
    env.reset()
    assert [*map(type, map(env.decode, range(4)))] == [Decline, Buy, Buy, Decline]
    assert env.action_masks().sum() == 3


def test_other_buyers_reviews_move_the_scores_that_it_sees():
    env = BuyerEnv("tiny", PLATFORM)
    first, _ = env.reset()
    later = [env.step(env.actions.decline)[0] for _ in range(10)][-1]
    assert later["scores"].tolist() == pytest.approx(env.task.scores)
    assert sorted(later["scores"]) != sorted(first["scores"])
