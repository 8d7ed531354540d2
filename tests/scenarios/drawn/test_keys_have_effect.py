"""Every numeric or listed key changes some row, at least beside the right values of other keys."""

import json
import tomllib
from collections import defaultdict
from contextlib import suppress
from functools import cache
from inspect import get_annotations
from random import Random

import pytest
from drawing import LONG_SEARCH, changed, choices, free_names, is_list, keys_of, tables_in

from market.support.errors import InputError
from scenarios import load
from scenarios.populate import populate
from scenarios.schema.platform import IDLE_SETTINGS
from scenarios.schema.roles import RoleEntry

MOST_ATTEMPTS = 60
MARKET = {
    "rounds": 12,
    "replications": 1,
    "sellers": {"count": 6, "groups": [{"count": 3, "category": "books"}]},
    "advisors": {"honest": 4, "random": 1, "deceptive": 2, "turnover": 0.05},
    "rewards": {},
    "beliefs": {},
    "buyers": [{"strategy": "majority"}],
}
PLATFORM = MARKET | {"platform": {}, "buyers": [{"strategy": "follower", "count": 3}]}
PLATFORM["sellers"] = {"count": 8, "per_task": 3, "groups": [{"behaviour": "fraudster"}]}
BANK = {"rounds": 12, "replications": 1, "customers": {"count": 10}, "bankers": [{}]}
ADAPTIVE_BANK = BANK | {"bankers": [{"confidence": "adaptive"}]}
PLANNED = MARKET | {"buyers": [{"strategy": "sale"}]}
WORST_CASE = {"name": "enemy", "kind": "worst-case"}
MODELS = BANK | {"bankers": [{"models": [WORST_CASE]}]}
FOR_EVERY_SCORE = [("platform", "memory"), ("platform", "ban_below")]
NEEDED = {"groups": {"label": "these", "count": 4}, "models": {"name": "own"}}
NEEDED_ELSEWHERE = {"newcomer_history": (("advisors", "knowledge"), "experience")}
# These concern what advisors say of one another, which only a planner asks.
NEEDED_ELSEWHERE |= dict.fromkeys(["seen_as", "references"], (("buyers",), PLANNED["buyers"]))


def drafts():
    """The markets above, and each of them with each built-in class in each place that names one."""
    for draft in MARKET, PLANNED, PLATFORM, BANK, ADAPTIVE_BANK, MODELS:
        yield draft
        for path, form, _ in keys_of(draft):
            for section in (kind for kind in tables_in(form) if issubclass(kind, RoleEntry)):
                for name in free_names(section):
                    entry = {section.role_key: name} | NEEDED.get(path[-1], {})
                    yield changed(draft, path, [entry] if is_list(form) else entry)
                    if path[-1] == "models":
                        yield changed(draft, path, [entry | {"parents": {"enemy": 1}}, WORST_CASE])


def declaring(owner, key):
    return [base for base in owner.__mro__ if key in get_annotations(base)][-1]


def cases():
    """For each key, the drafts that have it. CI tries an inherited key in one class only."""
    found = defaultdict(list)
    for draft in drafts():
        for path, form, owner in keys_of(draft):
            if len(choices(form)) > 1:
                key = path[-1]
                home = owner if LONG_SEARCH else declaring(owner, key)
                name = f"{path[0] if path[1:] else 'top'}-{home.__name__}-{key}"
                if path[:-1] == ("platform", "score") or path in FOR_EVERY_SCORE:
                    score = draft["platform"].get("score", {}).get("model", "beta")
                    name += f"-{score}"
                    if key in IDLE_SETTINGS.get(score, ()):
                        continue
                fitting = (
                    changed(draft, *NEEDED_ELSEWHERE[key]) if key in NEEDED_ELSEWHERE else draft
                )
                found[name].append((fitting, path, choices(form)))
    return found


@cache
def rows(text):
    """The tables of every replication as text, or None if the scenario is refused."""
    with suppress(InputError):
        scenario = load(json.loads(text))
        markets = (populate(scenario, number) for number in range(scenario.replications))
        return hash(tuple(table.to_csv() for market in markets for table in market.run().values()))


def with_other_keys_drawn(rng, draft, path):
    """A draft in which some keys beside this one have ordinary values other than their defaults."""
    for other, form, _ in list(keys_of(draft)):
        if other[:-1] == path[:-1] and choices(form) and rng.random() < 0.3:
            proposal = changed(draft, other, rng.choice(choices(form)[:5]))
            with suppress(InputError):
                load(proposal)
                draft = proposal
    return draft


CASES = cases()


@pytest.mark.parametrize("name", CASES)
def test_two_values_of_a_key_give_different_rows(name, rough_policies):
    rng = Random(name)
    for attempt in range(MOST_ATTEMPTS):
        draft, path, values = rng.choice(CASES[name]) if attempt else CASES[name][0]
        if attempt:
            longer = {"seed": attempt, "rounds": draft["rounds"] + 2 * attempt}
            draft = with_other_keys_drawn(rng, draft | longer, path)
        seen = set()
        for value in rng.sample(values, min(len(values), 5)):
            seen |= {rows(json.dumps(changed(draft, path, value)))} - {None}
            if len(seen) > 1:
                return
    pytest.fail(f"{name} changed nothing in {MOST_ATTEMPTS} markets")


@pytest.mark.parametrize("score", IDLE_SETTINGS)
def test_a_setting_that_a_score_would_ignore_is_refused(score):
    assert load(tomllib.loads(load(PLATFORM, {"platform.score": score}).to_toml()))
    for key in IDLE_SETTINGS[score]:
        table = {"model": score, key: {"bought_only": True, "window": 3}.get(key, 0.37)}
        with pytest.raises(InputError, match=f"platform.score.{key}: it does not bear"):
            load(PLATFORM, {"platform.score": table})
        with pytest.raises(InputError, match="unknown key") as refusal:
            load(PLATFORM, {"platform.score": {"model": score, f"{key}z": 1}})
        assert key not in str(refusal.value).partition(";")[2]
