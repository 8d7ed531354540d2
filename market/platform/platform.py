"""The platform: a public score from reviews, the operator's levers, and sellers' money."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from market.actions import Answer
from market.advice.answers import Key
from market.advisors import Advisor, Peer
from market.buyer import Buyer
from market.environment import Environment
from market.informant import make_public, review_chances
from market.platform.books import Books, Member
from market.platform.reviews import Review, Reviews, advisors_reviews
from market.population import PlatformRules
from market.roles import Account
from market.support.arrays import Floats
from market.support.errors import InputError
from market.traders import Roster, Seller

TOP = 0.1
"""The share of the sellers on the platform that are top sellers."""
LEAST_WEIGHT = 0.01
"""Of a seller in the ranking, so that a score of 0 still leaves enough offers."""
_UNREVIEWED = -1  # No seller has this name.


class Voice(Peer):
    """The platform as an advisor. It gives the score as counts of good and bad purchases."""

    def is_liar(self, sellers: Roster[Seller], buyer: int | None = None) -> bool:
        return False

    def on_seller(self, seller: Seller, occasion: Key, buyer: int, survey: bool) -> Answer | None:
        size = min(seller.reviews, self.model.rules.experience)
        good = round(seller.score * size)
        return Answer(good, size - good) if size else None


class Platform:
    """One layer on a market. Scores and bans change only between rounds."""

    def __init__(
        self,
        market: Environment,
        rules: PlatformRules,
        sellers: Roster[Seller],
        advisors: Roster[Advisor],
        buyers: Sequence[Buyer],
    ) -> None:
        self._market, self._sellers, self._advisors = market, sellers, advisors
        self._buyers, self._memory = buyers, rules.memory
        self.terms, self.scoring = rules.terms, rules.scoring()
        self.scoring.window = self.scoring.window or rules.window
        self.reviews = Reviews()
        self.books = Books(seller.group.label for seller in sellers.everybody)
        self.members: dict[Seller, Member] = {}  # Banned and kept-out sellers are here too.
        self.posted: list[Review] = []  # These are the last closed round's reviews.
        self._reviewer_names: dict[Hashable, int] = {}
        self._next_name = 0
        offers = len(buyers) * min(market.population.per_task / len(sellers.everybody), 1)
        score = self._score(_UNREVIEWED)
        market.new_account = self._new = Account(self.terms, offers, score, score)

    def open_round(self) -> None:
        """Open an account for each new name, and list the sellers who may trade."""
        present = [seller for seller in self._sellers.everybody if seller.name is not None]
        before, self.members = self.members, {}
        for seller in present:
            member = before.get(seller)
            if member is None or member.name != seller.name:
                member = self._admit(seller, member, len(present))
            self.members[seller] = member
            seller.dishonest |= member.attacker
            seller.barred = member.banned or member.kept_out
        if all(seller.barred for seller in present):  # A task needs at least one offer.
            last = max(self.members.values(), key=lambda m: (not m.kept_out, m.score))
            last.seller.barred = False
            if last.kept_out:
                self.books.enter(last, kept_out=-last.was_honest)
                last.was_honest = False
                self._open_account(last)
        self._sellers.relist()

    def _admit(self, seller: Seller, before: Member | None, rivals: int) -> Member:
        member = Member(seller, seller.identity, seller.name or 0)
        seller.score, seller.reviews = self._new.score, 0
        if before and before.identity == seller.identity:
            member.kept_out = before.kept_out
            member.was_honest = before.kept_out and before.was_honest
            member.attacker = not before.kept_out
        else:
            seller.likelihood = np.ones(len(seller.levels)) if seller.levels else None
            if not self._enters(seller, rivals):
                member.kept_out, member.was_honest = True, not seller.dishonest
                self.books.enter(member, kept_out=member.was_honest)
        if not member.kept_out:
            self._open_account(member)
        return member

    def _enters(self, seller: Seller, rivals: int) -> bool:
        """Whether a newcomer's profit on an even share of the tasks covers the fee.

        It must first give up what it could earn elsewhere, a uniformly drawn share of that profit.
        """
        market, fee = self._market, self.terms.account_fee
        if market.round == 1 or not fee:
            return True
        rounds = 1 + seller.group.rounds_to_come(market.round, market.rounds)
        profits = [
            max(self.terms.margin(level), 0) * len(self._buyers) / rivals * rounds
            for level in (seller.level, *seller.levels)
        ]
        if seller.levels:
            make_public(seller, 1 - fee / np.maximum(profits[1:], fee))
        return fee <= profits[0] * seller.uniform("entry")

    def _open_account(self, member: Member) -> None:
        fee, restarts = self.terms.account_fee, member.attacker
        member.seller.dishonest |= restarts
        honest = not member.seller.dishonest
        member.kept_out, member.waiting = False, honest and self._market.round > 1
        self.books.pay(member, -fee, fees=fee, attacker_spending=restarts * fee)
        self.books.enter(member, new_names=1, restarts=restarts, newcomers=member.waiting)

    def ranked_offers(self, tasks: int) -> Iterator[list[Seller]]:
        """For each task, sellers drawn one after another with chances in proportion to score."""
        listed = [self._sellers.by_name[name] for name in self._sellers.names]
        weights = np.maximum([seller.score for seller in listed], LEAST_WEIGHT)
        rng = self._market.draws.generator("ranking", self._market.round)
        size = min(self._market.population.per_task, len(listed))
        for places in weighted_samples(weights, size, tasks, rng):
            yield [listed[place] for place in places]

    def close_round(self) -> None:
        """Post the round's reviews in random order, settle the money, and score and ban."""
        market = self._market
        members = [member for member in self.members.values() if not member.kept_out]
        self.posted = posts = [*self._from_buyers(), *self._from_advisors(), *self._from_sellers()]
        for place in market.draws.generator("posting", market.round).permutation(len(posts)):
            self._post(posts[place])
        if market.discloses:
            self._disclose()
        for member in members:
            self._settle(member)
        self._rescore([member for member in members if not member.seller.barred])
        self.books.close_round(market.round, members)
        new = self._new
        for member in members:
            if member.seller.reads_account:
                standing = member.score, member.top, member.banned, member.profit
                member.seller.account = Account(self.terms, new.offers, new.score, *standing)

    def _post(self, review: Review) -> None:
        """Publish a review. Reviewers are named in order of arrival, so a name tells no more."""
        name = self._next_name
        if review.author is not None:
            name = self._reviewer_names.setdefault(review.author, name)
        self._next_name += name == self._next_name
        self.reviews.add(self._market.round, name, review)
        self.scoring.add_rating(2 * name + 1, _ratee(review.seller), review.good, self._memory)
        self._sellers.by_name[review.seller].reviews += 1

    def _disclose(self) -> None:
        """Work out what the reviews tell an informed buyer, who knows who is behind each."""
        purchases: dict[tuple[Hashable, int], list[tuple[Advisor | None, bool]]] = defaultdict(list)
        for author, name, good, *_ in self.posted:
            if isinstance(author, Buyer):  # Buyers with one index share the luck of a purchase.
                purchases[author.index, name].append((author.voice, good))
            elif isinstance(author, int):
                advisor = self._advisors.by_name[author]
                purchases[advisor, name].append((advisor, good))
        for (_, name), reviews in purchases.items():
            seller = self._sellers.by_name[name]
            make_public(seller, review_chances(seller, reviews))

    def _from_buyers(self) -> Iterator[Review]:
        """A buyer says how its purchase went, unless it advises: then it reports as its type."""
        for buyer in self._buyers:
            if (outcome := buyer.outcome) and (seller := outcome.seller):
                good = bool(outcome.satisfied)
                if buyer.voice:
                    good = buyer.voice.on_purchase(buyer.voice.stance(seller), good)
                self.members[seller].sales += 1
                yield Review(buyer, seller.name or 0, good, verified=True)

    def _from_advisors(self) -> Iterator[Review]:
        """An advisor's praise or slander is paid for by an ally, if it has one on the platform."""
        market, listed = self._market, self._sellers.by_name
        verified = self.terms.reviews == "verified"
        by_groups: dict[tuple[str, ...], list[Seller]] = {}
        for advisor, stance, review in advisors_reviews(market, self._sellers, self._advisors):
            partisan = stance in ("praise", "slander")
            groups = tuple(getattr(advisor.behaviour, "allies", ())) if partisan else ()
            if groups and groups not in by_groups:
                by_groups[groups] = [s for s in listed.values() if s.group.label in groups]
            if allies := by_groups.get(groups):
                payer = listed[review.seller]
                if payer.group.label not in groups:
                    lot = market.draws.bits("payer", *advisor.key, market.round)
                    payer = allies[lot % len(allies)]
                self.members[payer].fakes += 1
                yield review._replace(verified=verified, fake=True)
            elif not verified:
                yield review

    def _from_sellers(self) -> Iterator[Review]:
        """Each review that a seller buys is good, and comes from a new buyer's account."""
        verified = self.terms.reviews == "verified"
        for name, seller in self._sellers.by_name.items():
            for _ in range(seller.fake_reviews()):
                self.members[seller].fakes += 1
                yield Review(None, name, True, verified, fake=True)

    def _settle(self, member: Member) -> None:
        sales, fakes = member.sales, member.fakes
        member.sales, member.fakes, member.profit = 0, 0, 0.0
        if not sales and not fakes:
            return
        terms, seller = self.terms, member.seller
        revenue, costs = sales * terms.price, sales * terms.costs[seller.level]
        spent = fakes * terms.fake_review_cost
        if fakes:
            member.attacker = seller.dishonest = True
            self.books.enter(member, fake_reviews=fakes, attack_cost=spent, attacker_spending=spent)
        member.profit = revenue - costs - spent
        self.books.pay(member, member.profit, sales=sales, revenue=revenue, costs=costs)
        bad_sales = 0 if seller.acceptable else sales
        self.books.enter(member, bad_sales=bad_sales, first_sales=member.waiting and sales > 0)
        member.waiting &= not sales

    def _rescore(self, listed: Sequence[Member]) -> None:
        """A top seller's score is above those of nine tenths of the sellers."""
        terms = self.terms
        new = self._score(_UNREVIEWED)
        self._market.new_account = self._new = replace(self._new, score=new, new_score=new)
        for member in listed:
            member.seller.score = self._score(member.name) if member.seller.reviews else new
        best_first = [*sorted([member.score for member in listed], reverse=True), -1]
        bar = best_first[ceil(len(listed) * TOP)]
        for member in listed:
            due = member.score < terms.ban_below and member.seller.reviews >= terms.ban_after
            if due and not member.banned:
                member.banned = True
                self.books.enter(member, bans=1, honest_bans=not member.seller.dishonest)
            member.top = member.score > bar and not member.banned

    def _score(self, seller: int) -> float:
        score = self.scoring.trust(_ratee(seller))
        if score is None or not 0 <= score <= 1:
            raise InputError(f"platform.score: trust() gave {score!r}, which is not from 0 to 1")
        return float(score)


def _ratee(seller: int) -> int:
    """A trust model gets one series of names from 0: even for sellers, and odd for reviewers."""
    return 2 * (seller + 1)


def weighted_samples(
    weights: Floats, size: int, samples: int, rng: np.random.Generator
) -> Iterator[list[int]]:
    """Samples without replacement, each draw in proportion to the weights that are left.

    Repeats are dropped from draws with replacement. A sample that is left short is filled by the
    keys of Efraimidis and Spirakis (2006), which cost a pass over all the weights.
    """
    ends = weights.cumsum()
    for drawn in ends[:-1].searchsorted(rng.random((samples, 2 * size)) * ends[-1], "right"):
        places = list(dict.fromkeys(drawn.tolist()))[:size]
        if len(places) < size:
            keys = rng.exponential(size=len(weights)) / weights
            keys[places] = np.inf
            places += keys.argsort()[: size - len(places)].tolist()
        yield places
