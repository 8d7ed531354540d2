"""Learn when to stop asking by tabular Q-learning, and enter the policy in a study.

Whom to ask, and about which seller, is a fixed rule. The agent learns only whether to ask, buy or
decline, given the weighted votes for the leading seller. It needs Gymnasium.
"""

from tempfile import TemporaryDirectory

import numpy as np

import scenarios
from agents.buyers.learned import Actions, PolicyBuyer

MARKET = "honest-majority"
TRAINING_SEED, TEST_SEED = 1000, 2000
STATES = 13
ASK, BUY, DECLINE = range(3)


def situation(observation):
    """The state, the advisor to ask next, and the leading seller."""
    right, wrong = observation["records"].T
    weights = (right - wrong + 1) / (right + wrong + 3)
    good, bad, asked = observation["answers"].transpose(2, 0, 1)
    votes = weights @ (good - bad) + observation["purchases"] @ (0.5, -0.5)
    seller, advisor = votes.argmax(), (weights - 0.1 * asked.sum(axis=1)).argmax()
    state = min(max(round(4 * votes[seller]) + 3, 0), STATES - 1)
    return state, advisor, seller


class Policy:
    """Greedy in a table of Q(state, choice)."""

    def __init__(self, actions: Actions):
        self.actions = actions
        self.values = np.zeros((STATES, 3))

    def options(self, observation):
        """The state, and the environment's action for each choice that is legal."""
        state, advisor, seller = situation(observation)
        actions = self.actions
        numbers = actions.ask_seller[advisor, seller], actions.buy[seller], actions.decline
        return state, {k: n for k, n in enumerate(numbers) if observation["action_mask"][n]}

    def best(self, state, options):
        return max(options, key=self.values[state].__getitem__)

    def __call__(self, observation):
        state, options = self.options(observation)
        return options[self.best(state, options)]


def train(steps=150_000, exploration=0.1):
    """Q(s, a) ← Q(s, a) + α (r + max Q(s', ·) − Q(s, a)), where a decision ends the return."""
    env = scenarios.BuyerEnv(MARKET)
    policy, visits = Policy(env.actions), np.zeros((STATES, 3))
    state, options = policy.options(env.reset(seed=TRAINING_SEED)[0])
    for _ in range(steps):
        explores = env.np_random.random() < exploration
        choice = env.np_random.choice(list(options)) if explores else policy.best(state, options)
        observation, target, done, _, _ = env.step(options[choice])
        after, options = policy.options(env.reset()[0] if done else observation)
        if choice == ASK:
            target += policy.values[after, policy.best(after, options)]
        visits[state, choice] += 1
        rate = visits[state, choice] ** -0.7
        policy.values[state, choice] += rate * (target - policy.values[state, choice])
        state = after
    return policy


def compare(policy, replications=50):
    """A study on worlds that training never saw. Returns its summary, and the gain on `random`."""
    learned = {"strategy": PolicyBuyer(policy), "label": "learned"}
    keys = {
        "buyers": [learned, "travos", "random"],
        "seed": TEST_SEED,
        "replications": replications,
    }
    with TemporaryDirectory() as folder:
        results = scenarios.run(MARKET, keys, out=folder, jobs=1, report=False, quiet=True)
        return results.summary, results.difference("learned", "random")


if __name__ == "__main__":
    summary, gain = compare(train())
    print(summary[["label", "utility", "utility_low", "utility_high", "queries"]].round(1))
    print("Gain over random: {difference:.1f} ({low:.1f} to {high:.1f})".format(**gain.iloc[0]))
