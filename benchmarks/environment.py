"""Steps a second of `BuyerEnv`, and what the trace and the datacollector cost, in CPU time."""

import time

import numpy as np

from scenarios import BuyerEnv, MarketModel

STEPS = 50_000


def steps_a_second(source: str) -> float:
    """Resets included. Each task is nine questions about sellers and then a purchase."""
    env = BuyerEnv(source)
    rng = np.random.default_rng(0)
    plan = rng.choice(env.actions.ask_seller.ravel(), STEPS)
    plan[9::10] = env.actions.buy[0]
    env.reset(seed=0)
    began = time.process_time()
    for action in plan:
        if env.step(action)[2]:
            env.reset()
    return STEPS / (time.process_time() - began)


def seconds(**keys: bool) -> float:
    """The least of five replications' times."""
    times = []
    for _ in range(5):
        began = time.process_time()
        MarketModel(seed=1, buyers=["travos", "majority", "random"], **keys).run()
        times.append(time.process_time() - began)
    return min(times)


if __name__ == "__main__":
    for source in "tiny", "honest-majority":
        steps_a_second(source)  # loads the kernels
        print(f"BuyerEnv on {source}: {steps_a_second(source):,.0f} steps a second")
    plain = seconds(collect=False)
    print(f"With trace = true: {seconds(collect=False, trace=True) / plain:.2f} times as long")
    print(f"With the datacollector: {seconds(collect=True) / plain:.1f} times as long")
