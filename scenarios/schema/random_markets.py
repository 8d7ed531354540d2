"""The distribution that `[sweep.random]` draws markets from.

It is a test of defences, so it is never fitted to one.
"""

from itertools import cycle
from math import exp, log
from random import Random
from typing import Any, get_args

from agents.attacker import Reputation
from market.advice.attacks import Redraw, References
from market.support.rng import KeyedRNG

Keys = dict[str, Any]

# Markets take these in turn, so that every sample has the same mix.
_FAMILIES = ("no attack", "named attack", "drawn attack", "named attack", "drawn attack")
# Not read from the registry, where a new attack would change the markets of every seed.
_ATTACKS = (
    "bad-mouthing",
    "ballot-stuffing",
    "betrayal",
    "camouflage",
    "on-off",
    "quiet-bad-mouthing",
    "quiet-stuffing",
    "shill",
    "sometimes",
    "sybil",
    "whitewashing",
)
_STANCES = ("invert", "praise", "slander", "guess")


def draw_markets(count: int, seed: int) -> dict[str, Keys]:
    """Named cases. Each depends on the seed and its number alone, so a larger count only adds."""
    draws, cases = KeyedRNG(seed, 0), {}
    for number, family in zip(range(count), cycle(_FAMILIES)):
        random = Random(draws.bits("market", number))
        keys = _sellers(random) | _advice(random)
        attack, advisors = _advisors(random, family)
        cases[f"{number + 1}: {attack}"] = keys | advisors | {"family": family}
    return cases


def _uniform(random: Random, low: float, high: float) -> float:
    return round(random.uniform(low, high), 2)


def _size(random: Random, low: int, high: int) -> int:
    """A whole number whose logarithm is uniform."""
    return round(exp(random.uniform(log(low), log(high))))


def _perhaps(random: Random, chance: float, low: float, high: float) -> float:
    return _uniform(random, low, high) if random.random() < chance else 0.0


def _sellers(random: Random) -> Keys:
    count, good = _size(random, 20, 400), _uniform(random, 0.2, 0.8)
    worst, best = _uniform(random, 0.1, 0.3), _uniform(random, 0.75, 0.95)
    middle = [round((worst + best) / 2, 3)] if random.random() < 0.25 else []
    groups: list[Keys] = []
    if random.random() < 0.3:
        behaviour = random.choice(["drifting", "oscillating", "exit-scam", "whitewasher"])
        groups.append({"behaviour": behaviour, "count": round(count * random.uniform(0.1, 0.5))})
    return {
        "sellers.count": count - sum(group["count"] for group in groups),
        "sellers.groups": groups,
        "sellers.per_task": random.choice([3, 5, 8]),
        "sellers.high_quality": good,
        "sellers.satisfaction": [worst, *middle, best],
        "sellers.turnover": _perhaps(random, 0.3, 0.01, 0.05),
    }


def _advice(random: Random) -> Keys:
    keys: Keys = {
        "advisors.accuracy": _uniform(random, 0.7, 0.95),
        "advisors.accuracy_about_advisors": _uniform(random, 0.6, 0.95),
        "advisors.coverage": _perhaps(random, 0.2, 0.3, 0.9) or 1.0,
    }
    if random.random() < 0.4:
        keys["advisors.knowledge"] = "experience"
        keys["advisors.purchase_rate"] = _uniform(random, 0.05, 0.2)
    else:
        keys["advisors.answers"] = random.choice(["independent", "consistent", "counts"])
        if keys["advisors.answers"] == "counts":
            keys["advisors.experience"] = random.randint(2, 10)
    if random.random() < 0.25:  # buyers believe the usual accuracies, and not these
        keys |= {"beliefs.accuracy": 0.9, "beliefs.accuracy_about_advisors": 0.9}
    return keys


def _advisors(random: Random, family: str) -> tuple[str, Keys]:
    """The attack in a few words, and who advises."""
    count, name = _size(random, 10, 100), family
    groups: list[Keys] = []
    if family != "no attack":
        attackers = round(count * random.uniform(0.1, 0.8))
        named = family == "named attack"
        conduct = {"behaviour": random.choice(_ATTACKS)} if named else _conduct(random)
        groups.append({"label": "attackers", "count": attackers, **conduct})
        name = f"{conduct['behaviour'] if named else family}, {attackers / count:.0%}"
        count -= attackers
    guessers = int(count * random.uniform(0, 0.4))
    return name, {
        "advisors.honest": count - guessers,
        "advisors.random": guessers,
        "advisors.deceptive": 0,
        "advisors.groups": groups,
        "advisors.turnover": _perhaps(random, 0.4, 0.01, 0.1),
    }


def _conduct(random: Random) -> Keys:
    """Settings of `attacker`. The chances of its four stances and of honesty are Dirichlet(½)."""
    conduct: Keys = {"behaviour": "attacker"}
    for sellers in ("good", "bad"):
        honest, *weights = (random.gammavariate(0.5, 1) for _ in range(1 + len(_STANCES)))
        for stance, weight in zip(_STANCES, weights, strict=True):
            conduct[f"{stance}_{sellers}"] = round(weight / (honest + sum(weights)), 2)
    conduct["redraw"] = random.choice(get_args(Redraw))
    conduct["references"] = random.choice(get_args(References))
    conduct["seen_as"] = random.choice(get_args(Reputation))
    habits: list[Keys] = [
        {"targets": _uniform(random, 0.2, 1)},
        {"camouflage": _uniform(random, 0.1, 0.6)},
        {"lies_for": random.randint(1, 15), "rests_for": random.randint(1, 15)},
        {"activity": _uniform(random, 0.3, 1)},
        {"rename_after": random.randint(1, 15)},
        {"reliance": random.randint(1, 4)},
        {"gangs": random.randint(2, 5)},
    ]
    for habit in habits:
        if random.random() < 0.25:
            conduct |= habit
    return conduct
