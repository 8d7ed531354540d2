"""A recorded market: a log's ratees are the sellers, and its raters the advisors.

A log may hold far more of them than a replication meets, so each agent is made when first needed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from market.actions import Answer
from market.advice.answers import Key
from market.advice.disclosure import AnswerModel, Disclosure, distances
from market.advisors import Advisor
from market.environment import Environment
from market.informant import Informant, Sources
from market.population import Population
from market.support.arrays import Floats, Ints
from market.traders import Roster, Seller, Trader

MOST_DISCLOSED = 20
"""An informed buyer is told of this many raters of a seller, whose ratings tell most, or of all
in a broadcast."""

T = TypeVar("T", bound=Trader)


class Ratee(Seller):
    """A seller whose level is its true rating, and never changes."""

    def __init__(self, recording: Recording, serial: int) -> None:
        super().__init__(recording.market, recording.seller_group, serial)
        rules, self.identity = self.model.rules, (serial, 1)
        self.level, self.levels = recording.truth.item(serial), tuple(range(len(rules.levels)))
        self.satisfaction = rules.satisfaction.item(self.level)
        self.acceptable = rules.acceptable.item(self.level)
        self.dishonest = not self.acceptable
        self.ratings = recording.ratings_of(serial)
        self.added_witnesses = recording.draw_witnesses(serial, len(self.ratings))

    @property
    def witnesses(self) -> tuple[int, ...]:
        added = [each.name for each in self.added_witnesses if each.name is not None]
        return tuple(sorted([*self.ratings, *added]) if added else self.ratings)


class Witness(Advisor):
    """An advisor in a recorded market, where nobody has anything to say of other advisors."""

    def on_advisor(self, other: Advisor, occasion: Key, buyer: int | None = None) -> None:
        return None


class Rater(Witness):
    """A real person, who gives the rating that the log holds. None counts as a liar."""

    def on_seller(
        self, seller: Seller, occasion: Key, buyer: int | None = None, *, survey: bool = False
    ) -> Answer | None:
        assert isinstance(seller, Ratee)
        if (level := seller.ratings.get(self.name or 0)) is None:
            return None
        return self.model.advice.verdict(level, ("phrasing", self.identity, seller.name or 0))


class AddedAdvisor(Witness):
    """A simulated advisor among the raters. It is as sure in a survey as they are."""

    def knows(self, seller: Seller) -> bool:
        assert isinstance(seller, Ratee)
        return self in seller.added_witnesses

    def on_seller(
        self, seller: Seller, occasion: Key, buyer: int | None = None, *, survey: bool = False
    ) -> Answer | None:
        return super().on_seller(seller, occasion, buyer)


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

    def __init__(self, market: Environment, population: Population) -> None:
        assert population.crowd
        self.market, self.crowd = market, population.crowd
        crowd, rng = self.crowd, market.draws.generator("recording")
        self._raters = np.arange(len(crowd.activity))  # [serial]: its number in the crowd
        self._buyer: int | None = None
        if crowd.truth is None:
            self._buyer = int(rng.choice(self._raters[crowd.activity >= population.per_task]))
            self._raters = np.delete(self._raters, self._buyer)
            self._ratees, self.truth = crowd.rated_by(self._buyer)
        else:
            self._ratees, self.truth = np.arange(len(crowd.truth)), crowd.truth

        size = len(self.truth)
        shares = (np.bincount(self.truth, minlength=crowd.levels) / size).tolist()
        self.seller_group = replace(population.sellers[0], count=size, shares=shares)
        self._rater_group, *groups = population.advisors
        members = enumerate(group for group in groups for _ in range(group.count))
        self.added = [AddedAdvisor(market, group, serial) for serial, group in members]
        self.sellers = RecordedRoster[Seller](self._ratee, size, [], rng)
        self.advisors = RecordedRoster[Advisor](self._rater, crowd.advisors, self.added, rng)
        self._names: Ints = self.advisors.lot[: crowd.advisors]  # [rater], and -1 for the buyer
        if self._buyer is not None:
            self._names = np.insert(self._names, self._buyer, -1)
        like = market.draws.generator("activity").choice(crowd.activity, len(self.added))
        self._shares_of_ratings = like / len(crowd.ratings)  # [added advisor]

    def _ratee(self, serial: int) -> Ratee:
        return Ratee(self, serial)

    def _rater(self, serial: int) -> Rater:
        return Rater(self.market, self._rater_group, len(self.added) + serial)

    def ratings_of(self, serial: int) -> dict[int, int]:
        """The level that each advising rater gave this seller, by rising name."""
        crowd = self.crowd
        rows = crowd.rows(self._ratees.item(serial))
        names = self._names.take(crowd.raters[rows])
        order = names.argsort()
        ratings = dict(zip(names[order].tolist(), crowd.ratings[rows][order].tolist(), strict=True))
        ratings.pop(-1, None)
        return ratings

    def draw_witnesses(self, serial: int, raters: int) -> list[AddedAdvisor]:
        """The added advisors who have rated this seller, which has so many real raters.

        Each is as active as a rater drawn at random, and as drawn to popular sellers (Chung and
        Lu, 2002). So neither how many sellers it has rated, nor which, gives it away.
        """
        if not self.added:
            return []
        luck = self.market.draws.generator("witnesses", serial).random(len(self.added))
        chances = self._shares_of_ratings * (raters + (self._buyer is not None))
        return [self.added[place] for place in np.flatnonzero(luck < chances)]

    def rates(self) -> Floats:
        """[rater's name, true level, rating], over all that it has rated of the sellers."""
        crowd = self.crowd
        if self._buyer is None:
            rates = crowd.true_rates
        else:
            rates = crowd.rates(self._ratees, self.truth, without=self._buyer)
        return rates[self._raters.take(self.advisors.serials, mode="clip")]


class RecordedInformant(Informant):
    """Discloses each rater's true rates, and how the added advisors answer, the best first."""

    def __init__(self, recording: Recording, population: Population) -> None:
        super().__init__(recording.market, recording.sellers, recording.advisors, population)
        self._rates = recording.rates()
        self._distances = distances(self._rates)
        self._rater_models: dict[int, AnswerModel] = {}
        self._raters_of: dict[Seller, Sources] = {}
        self._identities = {}

    def note_advisors(self) -> None:
        """The raters never change, and the added advisors are looked at in each task."""

    def disclose(self, offered: dict[int, Seller], buyer: int) -> Disclosure:
        sellers = {
            name: self._seller(seller, self._witnesses(seller, buyer))
            for name, seller in offered.items()
        }
        return Disclosure(sellers, self._identities)

    def _witnesses(self, seller: Seller, buyer: int) -> Sources:
        assert isinstance(seller, Ratee)
        if seller not in self._raters_of:
            names = np.fromiter(seller.ratings, int)
            most = self._most_heard and MOST_DISCLOSED
            best = names[(-self._distances[names]).argsort(kind="stable")[:most]].tolist()
            self._raters_of[seller] = {self._model(name): (name,) for name in best}
        if not seller.added_witnesses:
            return self._raters_of[seller]
        sources = dict(self._raters_of[seller])
        for advisor in seller.added_witnesses:
            if advisor.name is not None and (model := advisor.answer_model(seller, buyer)):
                self._identities[advisor.name] = f"added {advisor.identity}"
                sources[model] = (*sources.get(model, ()), advisor.name)
        return dict(sorted(sources.items(), key=lambda source: -source[0].distance))

    def _model(self, rater: int) -> AnswerModel:
        if rater not in self._rater_models:
            model = self._rater_models[rater] = AnswerModel(self._rates[rater], False)
            vars(model)["distance"] = self._distances.item(rater)
            self._identities[rater] = rater
        return self._rater_models[rater]
