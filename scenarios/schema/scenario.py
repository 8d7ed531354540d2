"""A whole scenario file."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from copy import deepcopy
from typing import Annotated, Any, TypeVar

import numpy as np
import tomli_w
from pydantic import Field, PrivateAttr

from agents.llm.buyer import LanguageModelBuyer
from agents.llm.calls import Calls
from agents.platform_sellers import Fraudster, ProfitSeeker
from agents.settings import pick
from market.advice.crowd import Crowd
from market.roles import AdvisorBehaviour
from market.rules import Rules, advisor_advice, seller_advice
from market.support.errors import InputError
from scenarios.schema.bank import BankKeys, models_of
from scenarios.schema.base import BadKey, Section, require_at_most, require_length, require_unique
from scenarios.schema.buyers import Beliefs, BuyerEntry, Rewards
from scenarios.schema.platform import PlatformKeys
from scenarios.schema.recorded import SENSELESS, RecordedKeys, require_a_task, require_sense
from scenarios.schema.roles import Factory, RoleEntry
from scenarios.schema.sweep import Sweep
from scenarios.schema.traders import MAX_GROUPS, MAX_RECORD, Advisors, Sellers
from scenarios.user_code.plugins import Code

MAX_LARGE_BUYERS = 20_000
"""The limit on buyers whose strategy has `large_memory`."""

USERS_OF_TABLES = {
    "buyers": ("sellers", "advisors", "rewards", "beliefs"),
    "bankers": ("bank", "customers"),
}

RECORDED_ACCURACY = 0.8
"""What the buyers of a recorded market are told of an honest advisor, unless [beliefs] says."""

T = TypeVar("T")


class MarketKeys(Section):
    title: str = "Untitled market"
    description: str | None = None
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1
    replications: Annotated[int, Field(ge=1, le=1_000_000)] = 100
    rounds: Annotated[int, Field(ge=1, le=1_000_000)] = 50
    trace: bool = False  # whether to record every question and answer
    sellers: Sellers = Sellers.model_validate(Sellers.usual)
    advisors: Advisors = Advisors.model_validate(Advisors.usual)
    rewards: Rewards = Field(default_factory=Rewards)
    beliefs: Beliefs = Field(default_factory=Beliefs)
    platform: PlatformKeys | None = None
    recorded: RecordedKeys | None = None
    buyers: Annotated[tuple[BuyerEntry, ...], Field(max_length=MAX_GROUPS)] = ()


class Scenario(BankKeys, MarketKeys):
    """A checked scenario. Make one with `scenarios.load`."""

    # A slot is never copied or pickled, which suits a cache that holds a user's classes.
    __slots__ = ("_cache",)

    sweep: Sweep = None

    _code: Code = PrivateAttr(default_factory=Code)
    _crowd: Crowd | None = PrivateAttr(None)

    @property
    def code(self) -> Code:
        """The user's own files, classes and instances."""
        return self._code

    def carry(self, code: Code) -> None:
        """Take on the code that the scenario's keys name."""
        self._code = code

    @property
    def crowd(self) -> Crowd | None:
        """What the files of [recorded] held. It travels with the scenario, as its code does."""
        return self._crowd

    def read_crowd(self, source: object) -> None:
        """Read the files of [recorded], unless this scenario was made from one that holds them."""
        if not self.recorded:
            return
        levels = len(self.sellers.satisfaction)
        held = isinstance(source, Scenario) and source.recorded == self.recorded and source.crowd
        self._crowd = crowd = held if held and held.levels == levels else self.recorded.read(levels)
        require_a_task(crowd, self.sellers.offers)

    @property
    def advisor_count(self) -> int:
        """The advisors, with a log's raters and the buyers who advise, but without a platform."""
        peers = sum(buyer.count for buyer in self.buyers if buyer.advises)
        return self.advisors.total + peers + (self.crowd.advisors if self.crowd else 0)

    @property
    def files(self) -> dict[str, str]:
        """The source of each file of the user's own that the scenario names."""
        return self._code.files

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Something that follows from the scenario, worked out on first use."""
        if (cache := getattr(self, "_cache", None)) is None:
            object.__setattr__(self, "_cache", cache := {})
        if key not in cache:
            cache[key] = compute()
        return cache[key]

    def _check(self) -> None:
        super()._check()
        if not self.buyers and not self.bankers:
            raise BadKey("buyers", "the market is empty; add [[buyers]] or [[bankers]]")
        if self.buyers and not any(buyer.count for buyer in self.buyers):
            raise BadKey("buyers", "every `count` is 0; at least one buyer is needed")
        require_unique("buyers", [buyer.label for buyer in self.buyers])
        for table in "recorded", "platform":
            if getattr(self, table) and not self.buyers:
                raise BadKey(table, "this table does nothing without [[buyers]]")
        if self.recorded:
            self._check_recorded()
        elif self.buyers and (empty := self.sellers.first_empty_round(self.rounds)):
            raise BadKey("sellers.count", f"the market is empty: round {empty} has no seller")
        for entry in self.advisors.types:
            key = f"advisors.types.{entry.name}.about_sellers"
            require_length(key, entry.about_sellers, len(self.sellers.satisfaction), "level")
        if self.platform:
            if self.sellers.duopoly:
                raise BadKey("sellers.duopoly", "a platform makes its own offers; remove either")
            self.platform.require_fit(len(self.sellers.satisfaction))
        self._check_beliefs("beliefs", self.beliefs)
        types = self.advisors.type_names
        for buyer in self.buyers:
            self._check_beliefs(f"buyers.{buyer.label}.beliefs", buyer.beliefs or Beliefs())
            try:
                pick("advisor type", buyer.advises or types[0], types)
            except ValueError as error:
                raise BadKey(f"buyers.{buyer.label}.advises", str(error)) from None

    def _check_recorded(self) -> None:
        require_sense("", self, ["platform"])
        for name, keys in SENSELESS.items():
            require_sense(f"{name}.", getattr(self, name), keys)
        for buyer in self.buyers:
            at = f"buyers.{buyer.label}."
            require_sense(at, buyer, ["advises"])
            require_sense(f"{at}beliefs.", buyer.beliefs or Beliefs(), SENSELESS["beliefs"])

    def require_within_limits(self) -> None:
        """Refuse numbers that are each within their own limit, but too large together.

        Each limit is for one replication, and holds one use of memory to a few gigabytes.
        """
        buyers = sum(buyer.count for buyer in self.buyers)
        require_at_most("buyers", buyers, "buyers in all", 100_000)
        hooks = [(group.count, self.factory(group).role.observe) for group in self.advisors.groups]
        copies = buyers * sum(n for n, observe in hooks if observe is not AdvisorBehaviour.observe)
        require_at_most("buyers", copies, "memories (buyers × advisors that observe)", 1_000_000)
        tasks = self.rounds * buyers
        require_at_most("rounds", tasks, "tasks a replication", 5_000_000)
        questions = self.trace * tasks * self.rewards.max_queries
        require_at_most("trace", questions, "questions (tasks × max_queries)", 20_000_000)
        offers = tasks * self.sellers.offers
        if self.advisors.broadcast:
            speakers = self.advisors.total + sum(b.count for b in self.buyers if b.advises)
            what = "reports (tasks × per_task × advisors)"
            require_at_most("advisors.broadcast", offers * speakers, what, 20_000_000)
        require_at_most("sellers.per_task", offers, "offers (tasks × per_task)", 25_000_000)
        large = [buyer for buyer in self.buyers if self.factory(buyer).role.large_memory]
        advisors = self.advisor_count + bool(self.platform and self.platform.advises)
        weights = [self.factory(b)().memory_weight(self.rules(b), advisors) for b in large]
        count = round(np.dot([buyer.count for buyer in large], weights))
        what = f"buyers that need much memory ({', '.join(sorted({b.strategy for b in large}))})"
        if count > sum(buyer.count for buyer in large):
            what += " (one with more particles, types, levels or panel members is several)"
        require_at_most("buyers", count, what, MAX_LARGE_BUYERS)
        offers = count * self.sellers.offers
        require_at_most("sellers.per_task", offers, f"offers a round to {what}", 1_000_000)
        if self.advisors.knowledge == "experience":
            most = max(map(self.sellers.popularity, self.sellers.all_groups), default=1)
            record = round(most * self.advisors.usual_record(self.rounds))
            require_at_most("advisors.purchase_rate", record, "purchases a report", MAX_RECORD)
        counts = self.rounds * len(self.bankers) * len(self.bank.offers) * len(self.bank.responses)
        what = "counts (rounds × bankers × offers × responses)"
        require_at_most("rounds", counts, what, 50_000_000)
        if self.platform:
            groups = self.sellers.all_groups
            buying = [(group.count, self.factory(group)()) for group in groups]
            bought = sum(
                n * b.reviews for n, b in buying if isinstance(b, Fraudster | ProfitSeeker)
            )
            reviews = self.rounds * (buyers + self.advisors.total + bought)
            require_at_most("rounds", reviews, "reviews a replication", 20_000_000)
            scores = self.rounds * self.sellers.total
            require_at_most("rounds", scores, "scores (rounds × sellers)", 100_000_000)
            rows = self.rounds * len(groups)
            require_at_most("rounds", rows, "rows (rounds × groups of sellers)", 5_000_000)

    def require_effect(self) -> None:
        """Refuse a key that would do nothing. Stating what disables it shows that this is meant."""
        for name, traders in ("sellers", self.sellers), ("advisors", self.advisors):
            for group in traders.groups:
                if group.count and group.arrives > self.rounds:
                    message = f"round {group.arrives} is after the last round, {self.rounds}"
                    raise BadKey(f"{name}.groups.{group.label}.arrives", message)
            if traders.turnover and not traders.states_plain_ones():
                message = f"it applies to plain {name}, and there are none; set it in each group"
                raise BadKey(f"{name}.turnover", message)
        for group in self.sellers.groups:
            if group.high_quality is not None and not self.factory(group).role.dealt:
                message = f"{group.behaviour} sellers choose their own quality; remove this key"
                raise BadKey(f"sellers.groups.{group.label}.high_quality", message)
        for key, entry in self.role_entries():
            if not self.platform and getattr(self.factory(entry).role, "needs_platform", False):
                raise BadKey(key, f"{entry.role_name} needs a platform; add a [platform] table")
        if self.advisors.sets("experience") and "answers" not in self.advisors.model_fields_set:
            raise BadKey("advisors.experience", 'it applies only with answers = "counts"')
        adds_advisors = self.advisors.states_plain_ones() or self.advisors.groups
        if self.recorded and self.advisors.sets("accuracy") and not adds_advisors:
            message = "it applies only to advisors added to [recorded]; what buyers assume of"
            raise BadKey("advisors.accuracy", f"{message} its raters is beliefs.accuracy")
        stated = [key for key in ("purchase_rate", "history") if self.advisors.sets(key)]
        bringing = [group.label for group in self.advisors.groups if group.newcomer_history]
        stated += [f"groups.{label}.newcomer_history" for label in bringing]
        if stated and "knowledge" not in self.advisors.model_fields_set:
            raise BadKey(f"advisors.{stated[0]}", 'it applies only with knowledge = "experience"')
        for users, tables in USERS_OF_TABLES.items():
            for table in tables:
                if users not in self.model_fields_set and self.sets(table):
                    raise BadKey(table, f"this table does nothing without [[{users}]]")

    def _check_beliefs(self, key: str, beliefs: Beliefs) -> None:
        levels, types = len(self.sellers.satisfaction), len(self.advisors.type_names)
        require_length(f"{key}.seller_prior", beliefs.seller_prior, levels, "level")
        require_length(f"{key}.satisfaction", beliefs.satisfaction, levels, "level")
        require_length(f"{key}.advisor_prior", beliefs.advisor_prior, types, "advisor type")
        accuracies = beliefs.accuracy, beliefs.accuracy_about_advisors
        if self.advisors.types and accuracies != (None, None):
            raise BadKey(key, "an accuracy applies only to the standard advisor types")

    def rules(self, buyer: BuyerEntry | None = None) -> Rules:
        """The true tables with the common priors, or all of these as one buyer believes them."""
        priors = buyer.beliefs.over(self.beliefs) if buyer and buyer.beliefs else self.beliefs
        tables = priors if buyer else Beliefs()
        if buyer and self.factory(buyer).role.informed:
            tables = buyer.beliefs or Beliefs()
        elif buyer and self.recorded:
            tables = tables.over(Beliefs(accuracy=RECORDED_ACCURACY))
        return self.cached((priors, tables), lambda: self._rules(priors, tables))

    def _rules(self, priors: Beliefs, tables: Beliefs) -> Rules:
        sellers, advisors = self.sellers, self.advisors
        levels, types = len(sellers.satisfaction), len(advisors.type_names)
        believed = dict(advisors) | tables.model_dump(exclude_none=True)
        given: dict[str, Any] = {
            "satisfaction": tables.satisfaction or sellers.satisfaction,
            "acceptable": sellers.acceptable_levels,
            "seller_prior": priors.seller_prior or np.full(levels, 1 / levels),
            "about_sellers": seller_advice(believed["accuracy"], levels),
            "about_advisors": advisor_advice(believed["accuracy_about_advisors"]),
        }
        if priors.high_quality is not None:
            given["seller_prior"] = sellers.spread(priors.high_quality)
        if advisors.types:
            answers = next((len(row) for t in advisors.types for row in t.about_advisors or ()), 2)
            guesses = np.full((types, answers), 1 / answers)
            given["about_sellers"] = [t.about_sellers for t in advisors.types]
            given["about_advisors"] = [t.about_advisors or guesses for t in advisors.types]
            given["advisor_prior"] = np.full(types, 1 / types)
        if priors.advisor_prior:
            given["advisor_prior"] = priors.advisor_prior
        rewards = self.rewards.model_copy(update={"max_queries": 0} if advisors.broadcast else {})
        return Rules(
            levels=sellers.level_names,
            types=advisors.type_names,
            **({"answers": "consistent"} if self.recorded else advisors.in_rules(self.rounds)),
            **rewards.model_dump(),
            **given,
        )

    def role_entries(self) -> Iterator[tuple[str, RoleEntry]]:
        """The tables that name a class, each with its dotted key."""
        lists: dict[str, Sequence[Any]] = {
            "buyers": self.buyers,
            "sellers.groups": self.sellers.groups,
            "advisors.groups": self.advisors.groups,
            "customers.groups": self.customers.groups,
            "bankers": [banker for banker in self.bankers if isinstance(banker, RoleEntry)],
        }
        for key, entries in lists.items():
            yield from ((f"{key}.{entry.label}", entry) for entry in entries)
        if self.platform:
            yield "platform.score", self.platform.score
        for banker in self.bankers:
            yield from ((f"bankers.{banker.label}.models.{m.name}", m) for m in models_of(banker))

    def factory(self, entry: RoleEntry) -> Factory:
        """What makes a fresh strategy or behaviour for this entry."""
        # The entry is stored too, so that no other object can take its id.
        return self.cached(id(entry), lambda: (entry, entry.factory(self.code, self._names())))[1]

    def _names(self) -> dict[str, Sequence[str]]:
        groups = self.cached("labels", lambda: [group.label for group in self.sellers.all_groups])
        return {"advisor type": self.advisors.type_names, "seller group": groups}

    @property
    def language_models(self) -> list[BuyerEntry]:
        """The buyers that call a model."""
        roles = ((entry, self.factory(entry).role) for entry in self.buyers if entry.count)
        return [entry for entry, role in roles if issubclass(role, LanguageModelBuyer)]

    def require_no_calls(self, work: str) -> None:
        """Refuse work that would make many calls and store none."""
        if self.language_models:
            raise InputError(f"{work} does not play llm, as it stores no calls; use `emptor run`")

    def calls(self, calls: Calls | None = None, point: int = 0) -> tuple[Calls, int]:
        """What all of its markets call through, and its point. The first use settles both."""
        return self.cached(Calls, lambda: (calls or Calls(), point))

    def to_toml(self) -> str:
        """The scenario as a file, with every default written out."""
        return self.code.with_notice(tomli_w.dumps(self.all_keys()))

    def all_keys(self) -> dict[str, Any]:
        """The keys that were given and the defaults, as a file holds them."""
        return deepcopy(self._written(self))

    def stated_keys(self) -> dict[str, Any]:
        """The keys that were given, as a file holds them."""
        return self.model_dump(mode="json", exclude_unset=True, exclude_none=True)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook shows the scenario as one would write it."""
        printer.text(tomli_w.dumps(self.stated_keys()))

    def _written(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return [self._written(each) for each in value]
        if not isinstance(value, Section):
            return value
        keys = {key: getattr(value, key) for key in type(value).model_fields}
        for name, senseless in SENSELESS.items() if self.recorded else ():
            if value is getattr(self, name):
                keys |= {key: None for key in senseless if keys[key] != ()}
        table = {key: self._written(each) for key, each in keys.items() if each is not None}
        return table | (self.factory(value).table() if isinstance(value, RoleEntry) else {})
