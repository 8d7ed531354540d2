"""The contract that every buyer strategy keeps, built in or the user's own."""

import gc
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any, cast

import mesa
import pandas as pd

from agents.buyers.trusting import TrustBuyer
from market import Buy, Decline, InputError
from market.model import Market
from market.population import Population
from market.support.rng import KeyedRNG
from scenarios.loading import load
from scenarios.populate import populate
from scenarios.schema.scenario import Scenario
from scenarios.user_code.plugins import in_words, is_reference

_ROUNDING = 1e-9
_USUAL = {
    "rounds": 8,
    "sellers": {"count": 12},
    "advisors": {"honest": 4, "random": 1, "deceptive": 2},
}
_MARKETS: dict[str, dict[str, Any]] = {
    "the usual market": {},
    "one seller and one advisor": {"sellers": {"count": 1}, "advisors": {"honest": 1}},
    "no advisors": {"advisors": {"honest": 0}},
    "useless advisors and a cap of 3 queries": {
        "advisors": {"random": 7},
        "rewards.max_queries": 3,
    },
    "advisors who repeat themselves or do not know": {
        "advisors.answers": "consistent",
        "advisors.coverage": 0.5,
    },
    "reports of counts": {"advisors.answers": "counts", "advisors.experience": 3},
    "advisors who know only their own purchases": {"advisors.knowledge": "experience"},
    "a broadcast of every report": {"advisors.broadcast": True},
    "agents who come, go and change names": {
        "sellers": {"count": 1, "turnover": 0.3, "groups": [{"count": 9, "arrives": 3}]},
        "advisors": {"groups": [{"behaviour": "liar", "count": 3, "whitewash": True, "leaves": 6}]},
    },
    "a platform that bans sellers": {"platform.ban_below": 0.4},
}
_FEW_GOOD_SELLERS = {"rounds": 20, "sellers.high_quality": 0.2}


@dataclass(frozen=True)
class Clause:
    """One promise, and how the strategy broke it, if it did."""

    promise: str
    breach: str | None = None


def check(strategy: Any, settings: Mapping[str, Any] | None = None) -> list[Clause]:
    """Hold a strategy to the contract. It is a name, a class or an instance."""
    buyer = {"strategy": strategy, "count": 2, **(settings or {}), "label": "tested"}
    try:
        usual = load(_USUAL | {"buyers": [buyer], "platform": {}})
        if not usual.factory(usual.buyers[0]).role.needs_platform:
            usual = load(usual, {"platform": None})
    except InputError as error:
        # The user wrote no scenario, so its keys would only puzzle.
        raise InputError(re.sub(r"^buyers\.tested(\.strategy: |: |\.)", "", str(error))) from None
    usual.require_no_calls("the check")
    clauses = [
        _try(f"acts legally and decides by itself, with {name}", _decides, load(usual, changes))
        for name, changes in _MARKETS.items()
    ]
    promises = [_holds_no_hidden_truth, _repeats_itself, _minds_no_rival, _minds_no_watcher]
    # On a platform, one buyer's reviews rightly change what the others do.
    if usual.platform:
        promises.remove(_minds_no_rival)
    if isinstance(usual.factory(usual.buyers[0])(), TrustBuyer):
        promises.append(_trusts_from_0_to_1)
    return clauses + [_try(str(promise.__doc__), promise, usual) for promise in promises]


def _try(promise: str, test: Callable[[Scenario], str | None], scenario: Scenario) -> Clause:
    try:
        return Clause(promise, test(scenario))
    except Exception as error:
        return Clause(promise, in_words(error))


def _ticks(market: Market) -> Iterator[None]:
    """Play the market, pausing before each tick and after each delivery."""
    while market.running:
        if market.round_is_open:
            market.step()
        else:
            market.open_round()
        yield


def _decides(scenario: Scenario) -> str | None:
    market = populate(scenario)
    for _ in _ticks(market):
        for buyer in market.undecided:
            if len(buyer.actions) == market.rules.max_queries and not buyer.broadcast:
                buyer.task.queries_left = 0
                if not isinstance(buyer.strategy.act(buyer.task), Buy | Decline):
                    return "it still asked when task.queries_left was 0"
    return None


def _holds_no_hidden_truth(scenario: Scenario) -> str | None:
    """holds no path to the market's hidden truth"""
    market = populate(scenario)
    market.run()
    buyer = market.buyers[0]
    waiting: list[object] = [buyer.strategy, buyer.task]
    seen = set()
    while waiting:
        held = waiting.pop()
        if isinstance(held, mesa.Model | mesa.Agent | KeyedRNG | Population | Scenario):
            return f"it can reach a {type(held).__name__}"
        if id(held) not in seen and not isinstance(held, type | ModuleType):
            seen.add(id(held))
            is_function = isinstance(held, FunctionType)
            waiting += (held.__closure__ or ()) if is_function else gc.get_referents(held)  # type: ignore[attr-defined]
    if buyer.strategy.informed and is_reference(scenario.buyers[0].strategy):
        return "it is told the advisors' types, which only a built-in reference buyer may be"
    return None


def _trusts_from_0_to_1(scenario: Scenario) -> str | None:
    """keeps its trust from 0 to 1"""
    for changes in {}, _MARKETS["reports of counts"]:
        market = populate(load(scenario, changes))
        for _ in _ticks(market):
            for buyer in market.buyers:
                model = cast(TrustBuyer, buyer.strategy).model
                for trust in map(model.trust, buyer.task.sellers):
                    if not -_ROUNDING <= trust <= 1 + _ROUNDING:
                        return f"{type(model).__name__}.trust() returned {trust:.10g}"
    return None


def _rows(market: Market) -> pd.DataFrame:
    tasks = market.run()["tasks"]
    return tasks[tasks["label"] == "tested"].reset_index(drop=True)


def _repeats_itself(scenario: Scenario) -> str | None:
    """gives the same rows for the same seed"""
    same = _rows(populate(scenario)).equals(_rows(populate(scenario)))
    return None if same else "draw from briefing.random alone, and keep all state in self"


def _minds_no_rival(scenario: Scenario) -> str | None:
    """gives the same rows beside other buyers"""
    buyer = scenario.buyers[0].model_dump(exclude_unset=True)
    crowded = load(scenario, {"buyers": ["random", buyer | {"label": "twin"}, buyer]})
    same = _rows(populate(scenario)).equals(_rows(populate(crowded)))
    return None if same else "buyers share state; set it up in join(), not on the class"


def _minds_no_watcher(scenario: Scenario) -> str | None:
    """acts the same when it is watched"""
    for changes in {}, _FEW_GOOD_SELLERS:
        market = load(scenario, changes)
        watched = populate(market)
        for _ in _ticks(watched):
            for buyer in watched.buyers:
                buyer.strategy.explain(buyer.task)
                buyer.strategy.seller_beliefs(buyer.task)
                buyer.strategy.advisor_beliefs(buyer.task)
        if not _rows(populate(market)).equals(_rows(watched)):
            return "explain() and the methods that give beliefs must change nothing"
    return None
