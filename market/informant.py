"""Working out an informed buyer's `Disclosure` from the market's hidden state."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import islice

import numpy as np

from market.advice.disclosure import LEAST_LIKELIHOOD, AnswerModel, Disclosure, SellerDisclosure
from market.advisors import Advisor, Peer
from market.environment import Environment
from market.support.arrays import Floats
from market.traders import Roster, Seller

Names = tuple[int, ...]
Alike = list[tuple[list[Advisor], Names]]  # Each entry holds the advisors who share a manner.
Models = Iterable[tuple[AnswerModel | None, Names]]  # The advisors named answer by that model.
Sources = dict[AnswerModel, Names]  # Only the models whose answers tell something are here.


def make_public(seller: Seller, chances: Floats) -> None:
    """Multiply a seller's `likelihood` by the chances of some news at each dealt level."""
    assert seller.likelihood is not None
    likelihood = np.maximum(chances * seller.likelihood, LEAST_LIKELIHOOD)
    seller.likelihood = likelihood / likelihood.max()


def review_chances(seller: Seller, reviews: Iterable[tuple[Advisor | None, bool]]) -> Floats:
    """[dealt level]: the chance of these reviews of one purchase, each given after its speaker.

    A buyer who does not advise has no speaker, and tells the truth.
    """
    market = seller.model
    satisfaction = market.rules.satisfaction[list(seller.levels)]
    joint = np.stack([1 - satisfaction, satisfaction], axis=1)  # [dealt level, satisfied]
    for speaker, good in reviews:
        for dealt, level in enumerate(seller.levels):
            praise = np.array([0.0, 1.0])
            if speaker:
                stances, weights = zip(*speaker.stances(seller, level), strict=True)
                praise = np.dot(weights, [market.advice.chances_of_good(s) for s in stances])
            joint[dealt] *= praise if good else 1 - praise
    return joint.sum(axis=1)


class Informant:
    """Discloses tasks. It reads every level that a seller might have, and never the real one."""

    def __init__(
        self, market: Environment, sellers: Roster[Seller], advisors: Roster[Advisor]
    ) -> None:
        self._market, self._sellers, self._advisors = market, sellers, advisors
        self._most_heard = None if market.population.broadcast else market.rules.max_queries

    def note_advisors(self) -> None:
        """Take stock of the advisors, once any of them has changed."""
        present = [self._advisors.by_name[name] for name in self._advisors.names]
        self._identities = {advisor.name or 0: advisor.identity for advisor in present}
        self._others = [advisor for advisor in present if not isinstance(advisor, Peer)]
        self._watched = any(each.tells_buyers_apart for each in self._others)
        self._alike = self._sorted(None)

    def _sorted(self, buyer: int | None) -> Alike:
        alike: dict[Hashable, list[Advisor]] = defaultdict(list)
        for advisor in self._others:
            alike[advisor.manner(buyer)].append(advisor)
        return [(each, tuple(a.name or 0 for a in each)) for each in alike.values()]

    def disclose(self, offered: dict[int, Seller], buyer: int) -> Disclosure:
        """The task in which these sellers are on offer to the buyer with this `unique_id`."""
        alike = self._sorted(buyer) if self._watched else self._alike
        sellers = {name: self._seller(seller, alike, buyer) for name, seller in offered.items()}
        return Disclosure(sellers, self._identities)

    def _seller(self, seller: Seller, alike: Alike, buyer: int) -> SellerDisclosure:
        market, group = self._market, seller.group
        rounds = group.rounds_to_come(market.round, market.rounds)
        offers = min(rounds * market.population.per_task / len(self._sellers.names), rounds)
        if seller.likelihood is not None:
            offers = 0  # What a purchase teaches is public, so it gives no later advantage.
        advisors = self._sources(seller, alike, buyer)
        return SellerDisclosure(
            seller.identity, tuple(group.shares), seller.levels, offers, advisors, seller.likelihood
        )

    def _sources(self, seller: Seller, alike: Alike, buyer: int) -> Sources:
        sources: Sources = {}
        for model, names in self._answer_models(seller, alike, buyer):
            if model and model.distance > 0 and names:
                sources[model] = sources.get(model, ()) + names
        return sources

    def _answer_models(self, seller: Seller, alike: Alike, buyer: int) -> Models:
        """Of many advisors with one manner, only as many as a buyer can hear in a task."""
        rules, by_name = self._market.rules, self._advisors.by_name
        # On a platform, the seller's customers have said all that they know in their reviews.
        customers = seller.customers if seller.likelihood is None else {}
        singly = list(islice(reversed(customers), self._most_heard))
        for members, names in alike:
            if rules.coverage < 1:
                knowing = (name for name in names if by_name[name].knows(seller))
                names = tuple(islice(knowing, self._most_heard))
            if rules.knowledge == "truth":
                yield members[0].answer_model(seller, buyer), names
            else:
                singly += names[: self._most_heard]
        for name in singly:
            yield by_name[name].answer_model(seller, buyer), (name,)
