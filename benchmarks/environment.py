"""The environments' steps a second, and what the trace and the datacollector cost, in CPU time."""

import time

import numpy as np

from scenarios import AttackerEnv, BuyerEnv, MarketModel

TEN_TIMES = {"sellers.count": 2000, "advisors": {"honest": 180, "random": 30, "deceptive": 90}}
MARKETS = {
    "tiny": ("tiny", {}),
    "honest-majority": ("honest-majority", {}),
    "ten times its traders": ("honest-majority", TEN_TIMES),
}


def steps_a_second(env, plan) -> float:
    """Resets included. The first one, which loads the kernels, is not."""
    env.reset(seed=0)
    while not env.step(0)[2]:
        pass
    began = time.process_time()
    env.reset()
    for action in plan:
        if env.step(action)[2]:
            env.reset()
    return len(plan) / (time.process_time() - began)


def buyer_steps(source, keys) -> float:
    """Each task is nine questions about sellers and then a purchase."""
    env = BuyerEnv(source, keys)
    plan = np.random.default_rng(0).choice(env.actions.ask_seller.ravel(), 20_000)
    plan[9::10] = env.actions.buy[0]
    return steps_a_second(env, plan)


def attacker_steps(source, keys) -> float:
    """The gang takes each conduct in turn against `travos`."""
    env = AttackerEnv(source, keys | {"buyers": ["travos"]})
    return steps_a_second(env, np.arange(1000) % len(env.conducts))


def seconds(**keys: bool) -> float:
    """The least of five replications' times."""
    times = []
    for _ in range(5):
        began = time.process_time()
        MarketModel(seed=1, buyers=["travos", "majority", "random"], **keys).run()
        times.append(time.process_time() - began)
    return min(times)


if __name__ == "__main__":
    for name, market in MARKETS.items():
        print(f"BuyerEnv on {name}: {buyer_steps(*market):,.0f} steps a second")
        print(f"AttackerEnv on {name}: {attacker_steps(*market):,.0f} steps a second")
    plain = seconds(collect=False)
    print(f"With trace = true: {seconds(collect=False, trace=True) / plain:.2f} times as long")
    print(f"With the datacollector: {seconds(collect=True) / plain:.1f} times as long")
