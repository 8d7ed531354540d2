"""A recorded market: a log's ratees are the sellers, and its raters the advisors.

A log may hold far more of them than a replication meets, so each agent is made when first needed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import TypeVar

import numpy as np

from market.actions import Answer
from market.advice.answers import Key
from market.advice.crowd import Rates
from market.advice.disclosure import AnswerModel, distances
from market.advisors import Advisor
from market.environment import Environment
from market.informant import Alike, Informant, Sources
from market.traders import Roster, Seller, Trader

THE_BUYER = -1
"""The name of the rater whose place the buyer takes, which is never listed."""

T = TypeVar("T", bound=Trader)


class Ratee(Seller):
    """A seller whose level is its true rating, and never changes."""

    def __init__(self, recording: Recording, serial: int) -> None:
        super().__init__(recording.market, recording.seller_group, serial)
        # An informed buyer sees the identity, and the log may be in the order of the truth.
        self.identity = (recording.sellers.lot.item(serial), 1)
        rules, crowd = self.model.rules, recording.crowd
        self.level, self.levels = recording.truth.item(serial), tuple(range(crowd.levels))
        self.satisfaction = rules.satisfaction.item(self.level)
        self.acceptable = rules.acceptable.item(self.level)
        self.dishonest = not self.acceptable

        rows = crowd.rows(recording.ratees.item(serial))
        names = recording.names.take(crowd.raters[rows])
        order = names.argsort()
        levels = crowd.ratings[rows][order]
        self.ratings = dict(zip(names[order].tolist(), levels.tolist(), strict=True))
        """The level that each advising rater gave it, by rising name."""
        self.ratings.pop(THE_BUYER, None)
        self.added_witnesses = recording.draw_witnesses(serial, len(names))

    @property
    def witnesses(self) -> tuple[int, ...]:
        added = [each.name for each in self.added_witnesses if each.name is not None]
        return tuple(sorted([*self.ratings, *added]) if added else self.ratings)


class Witness(Advisor):
    """An advisor added to the raters. Like them, it knows no advisor and is sure in a survey."""

    def knows(self, seller: Seller) -> bool:
        assert isinstance(seller, Ratee)
        return self.name in seller.ratings or self in seller.added_witnesses

    def on_seller(self, seller: Seller, occasion: Key, buyer: int, survey: bool) -> Answer | None:
        return super().on_seller(seller, occasion, buyer, survey=False)

    def on_advisor(self, other: Advisor, occasion: Key, buyer: int | None = None) -> None:
        return None


class Rater(Witness):
    """A real person, who gives the rating that the log holds. None counts as a liar."""

    def is_liar(self, sellers: Roster[Seller], buyer: int | None = None) -> bool:
        return False

    def on_seller(self, seller: Seller, occasion: Key, buyer: int, survey: bool) -> Answer | None:
        assert isinstance(seller, Ratee)
        if (level := seller.ratings.get(self.name or 0)) is None:
            return None
        return self.model.advice.verdict(level)


class RecordedRoster(Roster[T], Mapping[int, T]):
    """The log's traders by name, and those `added` to them, who alone are in `everybody`.

    One lot names all who are there at the start, so a name does not tell who was added.
    """

    def __init__(
        self, make: Callable[[int], T], count: int, added: Sequence[T], rng: np.random.Generator
    ) -> None:
        super().__init__(added)
        self._make, self._count, self._next_name = make, count, count
        self.lot = rng.permutation(count + sum(each.group.present(1) for each in added))
        """[serial]: its name. The added traders take the names at the end."""
        self.serials = np.argsort(self.lot)  # [name]
        self._made: dict[int, T] = {}
        self.relist()

    def _new_name(self) -> int:
        place = super()._new_name()
        return int(self.lot[place]) if place < len(self.lot) else place

    def relist(self) -> None:
        super().relist()
        self._added, self.by_name = self.by_name, self
        self.names = tuple(np.sort(np.r_[self.lot[: self._count], self.names].astype(int)).tolist())

    def __getitem__(self, name: int) -> T:
        if trader := self._made.get(name) or self._added.get(name):
            return trader
        known = isinstance(name, int | np.integer) and 0 <= name < len(self.lot)
        if not known or (serial := self.serials.item(name)) >= self._count:
            raise KeyError(name)
        trader = self._made[name] = self._make(serial)
        trader.name, trader.named_in, trader.present = int(name), 1, True
        return trader

    def __iter__(self) -> Iterator[int]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


class Recording:
    """A crowd in one replication. With no truth, one rater is drawn, whose ratings stand for it."""

    def __init__(self, market: Environment) -> None:
        population = market.population
        assert population.crowd
        self.market, self.crowd = market, population.crowd
        crowd, rng = self.crowd, market.draws.generator("recording")
        if crowd.truth is None:
            self.buyers = [int(rng.choice(np.flatnonzero(crowd.activity >= population.per_task)))]
            self.ratees, self.truth = crowd.rated_by(*self.buyers)
        else:
            self.buyers, self.ratees, self.truth = [], np.arange(len(crowd.truth)), crowd.truth

        size = len(self.truth)
        shares = (np.bincount(self.truth, minlength=crowd.levels) / size).tolist()
        self.seller_group = replace(population.sellers[0], count=size, shares=shares)
        raters, *groups = population.advisors
        self.added = Witness.of_groups(market, groups, raters.count)
        self.sellers = RecordedRoster[Seller](partial(Ratee, self), size, [], rng)
        make = partial(Rater, market, raters)
        self.advisors = RecordedRoster[Advisor](make, raters.count, self.added, rng)
        self.names = np.insert(self.advisors.lot[: raters.count], self.buyers, THE_BUYER)  # [rater]
        like = market.draws.generator("activity").choice(crowd.activity, len(self.added))
        self._shares_of_ratings = like / len(crowd.ratings)  # [added advisor]

    def draw_witnesses(self, serial: int, ratings: int) -> list[Witness]:
        """The added advisors who have rated this seller, which has so many real ratings.

        Each is as active as a rater drawn at random, and as drawn to popular sellers (Chung and
        Lu, 2002). So neither how many sellers it has rated, nor which, gives it away.
        """
        if not self.added:
            return []
        luck = self.market.draws.generator("witnesses", serial).random(len(self.added))
        return [self.added[k] for k in np.flatnonzero(luck < self._shares_of_ratings * ratings)]


class RecordedInformant(Informant):
    """Discloses each rater's rates, and how the added advisors answer, the best first."""

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording.market, recording.sellers, recording.advisors)
        crowd, self._serials = recording.crowd, recording.advisors.serials
        if recording.buyers:
            counts = crowd.counts(recording.ratees, recording.truth)
            self._rates = Rates(np.delete(counts, recording.buyers, axis=0))
        else:
            self._rates = crowd.true_rates
        self._raters_of: dict[Seller, Sources] = {}
        self._identities, self._alike, self._watched = {}, [], False

    def note_advisors(self) -> None:
        """The raters never change, and the added advisors are looked at in each task."""

    def _sources(self, seller: Seller, alike: Alike, buyer: int) -> Sources:
        assert isinstance(seller, Ratee)
        if seller not in self._raters_of:
            self._raters_of[seller] = self._raters(seller)
        if not seller.added_witnesses:
            return self._raters_of[seller]
        sources = dict(self._raters_of[seller])
        for advisor in seller.added_witnesses:
            if advisor.name is not None and (model := advisor.answer_model(seller, buyer)):
                self._identities[advisor.name] = advisor.identity
                sources[model] = (*sources.get(model, ()), advisor.name)
        return dict(sorted(sources.items(), key=lambda source: -source[0].distance))

    def _raters(self, seller: Ratee) -> Sources:
        names = np.fromiter(seller.ratings, int)
        serials, ratings = self._serials[names], np.fromiter(seller.ratings.values(), int)
        rates = self._rates.without(seller.level, serials, ratings)
        telling = distances(rates)
        best = (-telling).argsort(kind="stable")[: self._most_heard]
        models = map(AnswerModel, rates[best], repeat(False), telling[best].tolist())
        self._identities.update(zip(names[best].tolist(), serials[best].tolist(), strict=True))
        return dict(zip(models, zip(names[best].tolist()), strict=True))
