"""Traders, who come, go and hold the hidden truth, and the sellers among them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Generic, Self, TypeVar

import mesa

from market.advice.experience import Quality
from market.environment import Environment
from market.population import Group, SellerGroup
from market.roles import MAX_FAKE_REVIEWS, Account, Behaviour, Moment, SellerBehaviour, SellerFacts
from market.support.arrays import Floats
from market.support.errors import InputError
from market.support.rng import KeyedRNG

# A seller keeps these side by side, so that a large market stays in the CPU's cache.
_READ_IN_EACH_TASK = "acceptable", "dishonest", "group", "name", "reviews", "satisfaction", "score"


class Trader(mesa.Agent, ABC):
    """A place in the market. Its `name` is public and can change; its `key` is neither."""

    model: Environment
    role: str

    def __init__(self, model: Environment, group: Group, serial: int) -> None:
        super().__init__(model)
        self.group, self.key = group, (self.role, serial)
        self.behaviour = behaviour = group.behaviour()
        self.name: int | None = None  # It has none while absent, or waiting for a new one.
        self.present = False
        self.named_in = 0
        self.barred = False  # A platform may keep it from trading.
        self.account: Account | None = None
        self.changes = behaviour.changes or group.turnover or group.arrives > 1 or group.leaves
        """Whether anything about it can differ from one round to the next."""
        self._may_rename = type(behaviour).renames is not Behaviour.renames

    @classmethod
    def of_groups(cls, model: Environment, groups: Iterable[Group], first: int = 0) -> list[Self]:
        """The members of these groups, numbered in a row from `first`."""
        members = (group for group in groups for _ in range(group.count))
        return [cls(model, group, serial) for serial, group in enumerate(members, first)]

    def open_round(self) -> None:
        """Leave, arrive, make way for a newcomer or take a new name; then settle on its conduct."""
        market, was_present = self.model, self.present
        self.present = self.group.present(market.round)
        if not self.present:
            self.name = None
            return
        turnover = self.group.turnover
        if not was_present or (turnover and self.uniform("turnover") < turnover):
            if was_present:
                self.behaviour = self.group.behaviour()
            self._start_afresh()
            self._drop_name()
        elif self._may_rename and self._renames(self._moment("name")):
            self._drop_name()
        self._behave(self._moment("conduct"))

    def _drop_name(self) -> None:
        self.name, self.named_in, self.account = None, self.model.round, self.model.new_account

    def _renames(self, now: Moment) -> bool:
        return self.behaviour.renames(now)

    def uniform(self, purpose: str) -> float:
        """Its own random number for this purpose in this round."""
        return self.model.draws.uniform(purpose, *self.key, self.model.round)

    def _moment(self, purpose: str) -> Moment:
        market, luck, serial = self.model, self.uniform(purpose), self.key[1]
        age = market.round - self.named_in
        return Moment(market.round, market.rounds, age, luck, market.rules, serial, self.account)

    @abstractmethod
    def _start_afresh(self) -> None: ...

    @abstractmethod
    def _behave(self, now: Moment) -> None: ...


class Seller(Trader):
    """A seller, whose hidden `level` sets the chance that it satisfies."""

    __slots__ = _READ_IN_EACH_TASK

    role = "seller"
    group: SellerGroup
    behaviour: SellerBehaviour

    def __init__(self, model: Environment, group: SellerGroup, serial: int) -> None:
        super().__init__(model, group, serial)
        self.level = 0
        self.score, self.reviews = 0.0, 0  # A platform keeps these for its present name.
        self.levels: tuple[int, ...] = ()
        """[dealt level]: its level now, had it been dealt that one. Kept only for disclosures."""
        self.likelihood: Floats | None = None
        """[dealt level]: the relative chance of its public reviews. Kept only for disclosures."""
        self.customers: dict[int, None] = {}  # These peers have bought under its present name.
        self.qualities: list[Quality] = []  # This history starts anew with each name.
        self._counterfactuals: dict[int, SellerBehaviour] = {}  # The key is the dealt level.
        self._buys_reviews = type(self.behaviour).fake_reviews is not SellerBehaviour.fake_reviews
        self.reads_account = self._buys_reviews or self.behaviour.changes

    def _start_afresh(self) -> None:
        group = self.group
        self.identity = (self.key[1], self.model.round)
        shares = list(accumulate(group.shares))
        self.level = self.model.draws.choice(shares, "level", *self.key, self.model.round)
        if self.model.discloses:
            self.levels = tuple(range(len(shares)))
            self._counterfactuals = {k: group.behaviour() for k in self.levels if group.shares[k]}

    @property
    def witnesses(self) -> tuple[int, ...] | None:
        """The advisors who have rated it, in rising order, if that is public."""
        return None

    def _renames(self, now: Moment) -> bool:
        for behaviour in self._counterfactuals.values():
            behaviour.renames(now)
        return super()._renames(now)

    def _behave(self, now: Moment) -> None:
        self.level = self._quality(self.behaviour, self.level, now)
        self.satisfaction = now.rules.satisfaction.item(self.level)
        self.acceptable = now.rules.acceptable.item(self.level)
        self.dishonest = self.behaviour.dishonest or not self.acceptable
        if others := self._counterfactuals:
            self.levels = tuple(
                self._quality(others[dealt], level, now) if dealt in others else level
                for dealt, level in enumerate(self.levels)
            )
        if now.age == 0:
            self.qualities, self.customers = [], {}
        if not self.qualities or self.qualities[-1][1:] != (self.satisfaction, self.levels):
            self.qualities.append(Quality(now.round, self.satisfaction, self.levels))

    def fake_reviews(self) -> int:
        """How many reviews it buys in this round."""
        number = self.behaviour.fake_reviews(self._moment("reviews")) if self._buys_reviews else 0
        if number not in range(MAX_FAKE_REVIEWS + 1):
            raise InputError(
                f"sellers '{self.group.label}': fake_reviews() gave {number!r}, "
                f"which is no whole number from 0 to {MAX_FAKE_REVIEWS}"
            )
        return int(number)

    def facts(self, level: int) -> SellerFacts:
        """What an advisor would know of it at this level."""
        return SellerFacts(self.name or 0, self.group.label, level)

    def _quality(self, behaviour: SellerBehaviour, before: int, now: Moment) -> int:
        level = behaviour.quality(before, now)
        if level not in range(len(now.rules.levels)):
            raise InputError(
                f"sellers '{self.group.label}': quality() gave {level!r}, "
                f"but levels run from 0 to {len(now.rules.levels) - 1}"
            )
        return int(level)


T = TypeVar("T", bound=Trader)


class Roster(Generic[T]):
    """The sellers or advisors now present. Names are handed out by lot, and reveal nothing."""

    def __init__(self, traders: Iterable[T]) -> None:
        self.everybody = list(traders)
        self.by_name: Mapping[int, T] = {}
        self.names: tuple[int, ...] = ()  # They are in rising order.
        self.changed_in = 0  # This is the last round in which any could have changed.
        self._changing = [trader for trader in self.everybody if trader.changes]
        self._next_name = 0

    def open_round(self, round: int, draws: KeyedRNG) -> bool:
        """Let the traders change. Returns whether any could have."""
        traders = self.everybody if round == 1 else self._changing
        if not traders:
            return round == 1
        self.changed_in = round
        names_before = [trader.name for trader in traders]
        for trader in traders:
            trader.open_round()
        nameless = [trader for trader in traders if trader.present and trader.name is None]
        for place in draws.sample(len(nameless), len(nameless), "names", traders[0].role, round):
            nameless[place].name = self._new_name()
        if names_before != [trader.name for trader in traders]:
            self.relist()
        return True

    def _new_name(self) -> int:
        self._next_name += 1
        return self._next_name - 1

    def relist(self) -> None:
        """Take stock of who may trade."""
        self.by_name = {t.name: t for t in self.everybody if t.name is not None and not t.barred}
        self.names = tuple(sorted(self.by_name))
