"""Advisors: what each knows of a seller, and how it speaks to each buyer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence

from market.actions import Answer
from market.advice.answers import Key
from market.advice.attacks import Attack, StanceChances, draw
from market.advice.disclosure import AnswerModel
from market.advice.experience import Purchase, Purchases
from market.environment import Environment
from market.population import AdvisorGroup
from market.roles import AdvisorBehaviour, Moment
from market.support.errors import InputError, unknown
from market.traders import Roster, Seller, Trader

_PROBES = 32  # A behaviour's own `stance` is tried on this many sellers, to see whether it lies.


class Advisor(Trader):
    """An advisor, whose hidden `kind` indexes the rules' types. One whose attack lies is deceptive.

    A `buyer` below is the `unique_id` of the listener. None is one that no attacker spares.
    """

    role = "advisor"
    group: AdvisorGroup

    def __init__(self, model: Environment, group: AdvisorGroup, serial: int) -> None:
        super().__init__(model, group, serial)
        self._start_afresh()
        self.kind = self._type = 0
        self.attack: Attack | None = None
        self._attack_misleads = False
        self.takes_sides = type(self._conduct).stance is not AdvisorBehaviour.stance
        self._probed = 0, False  # This is the round of the last probe, and whether it lied.

    def _start_afresh(self) -> None:
        self.behaviour = self._conduct = self.group.behaviour()
        # A newcomer has opinions of its own. A whitewasher keeps them under its new name.
        serial, round = self.key[1], self.model.round
        self.identity: int | str = (
            serial if round <= self.group.arrives else f"{serial} from {round}"
        )
        self.gang = self._conduct.gang_of(serial)
        self._arrived = round
        self._purchases: dict[int | None, Purchases] = {}  # The key is the seller's name.
        self._relied: Counter[int] = Counter()  # It counts each buyer's purchases on its word.

    def _behave(self, now: Moment) -> None:
        name = self._conduct.kind(now)
        if name not in now.rules.types:
            problem = unknown("advisor type", str(name), now.rules.types)
            raise InputError(f"advisors '{self.group.label}': {problem}")
        self.kind = self._type = now.rules.types.index(name)
        if (attack := self._conduct.attack_at(now)) is not self.attack:
            self.attack, self._attack_misleads = attack, bool(attack and self._misleads(attack))
        if self._attack_misleads:
            self.kind = self.model.advice.kinds["deceptive"]
        if now.age == 0:
            self._relied.clear()

    @property
    def paid_by(self) -> tuple[str, ...]:
        """The groups of sellers who pay for its praise and slander on a platform."""
        return tuple(getattr(self._conduct, "allies", ()))

    @property
    def speaks_by_type(self) -> bool:
        """Whether its type alone decides how it speaks in this round, of anybody to anybody."""
        return not (self.attack or self.takes_sides)

    def note_reliance(self, buyer: int) -> None:
        """The buyer has bought from a seller after hearing this advisor on it."""
        self._relied[buyer] += 1

    def spares(self, buyer: int) -> bool:
        """Whether it holds its attack back until this buyer has relied on it."""
        return self.attack is not None and self._relied[buyer] < self.attack.reliance

    def _attack_on(self, buyer: int | None) -> Attack | None:
        return None if buyer is not None and self.spares(buyer) else self.attack

    def manner(self, buyer: int | None) -> Hashable:
        """Advisors with the same manner take the same `stances`."""
        attack = self._attack_on(buyer)
        if self.takes_sides or (attack and attack.mixed and not self._draws_each_time(attack)):
            return self
        return (self._type, self.group.label, self.gang, attack) if attack else self._type

    def _draws_each_time(self, attack: Attack) -> bool:
        """Where answers repeat, a stance lasts for a round at least."""
        return attack.redraw == "question" and self.model.rules.repeats_inform

    def stances(self, seller: Seller, level: int, buyer: int | None = None) -> StanceChances:
        """How it would speak of the seller now if that had this level, with what chances."""
        market, name = self.model, seller.name or 0
        attack = self._attack_on(buyer)
        if attack and self._targets(attack, name):
            mixture = attack.mixture(market.rules.acceptable[level])
            if len(mixture) == 1 or self._draws_each_time(attack):
                return mixture
            round = 0 if attack.redraw == "seller" else market.round
            stance = draw(mixture, market.draws.uniform("stance", self.identity, name, round))
        else:
            stance = market.rules.types[self._type]
            if self.takes_sides:
                stance = self._conduct.stance(seller.facts(level), stance)
        return ((stance, 1.0),)

    def _targets(self, attack: Attack, seller: int) -> bool:
        key = "target", self.group.label, self.gang, seller
        return attack.targets == 1 or self.model.draws.uniform(*key) < attack.targets

    def stance(self, seller: Seller, occasion: Key = (), buyer: int | None = None) -> str:
        """How it speaks of this seller on this occasion."""
        if self.speaks_by_type:
            return self.model.rules.types[self._type]
        mixture = self.stances(seller, seller.level, buyer)
        if len(mixture) == 1:
            return mixture[0][0]
        key = "stance at a question", self.identity, seller.name or 0, self.model.round, *occasion
        return draw(mixture, self.model.draws.uniform(*key))

    def _misleads(self, attack: Attack) -> bool:
        return attack.targets > 0 and any(
            self.model.advice.is_lie(stance, acceptable)
            for acceptable in (False, True)
            for stance, _ in attack.mixture(acceptable)
        )

    def is_liar(self, sellers: Roster[Seller], buyer: int | None = None) -> bool:
        """Whether it is ready, in this round, to mislead the buyer about some seller."""
        market, attack = self.model, self._attack_on(buyer)
        if attack:
            return self._attack_misleads
        if market.rules.liars[self._type]:
            return True
        if self.takes_sides and self._probed[0] != market.round:
            kind, probes = market.rules.types[self._type], sellers.names[:_PROBES]
            taken = {
                (self._conduct.stance(seller.facts(seller.level), kind), seller.acceptable)
                for seller in map(sellers.by_name.__getitem__, probes)
            }
            self._probed = market.round, any(market.advice.is_lie(*each) for each in taken)
        return self._probed[1]

    def knows(self, seller: Seller) -> bool:
        """Whether the seller is among those that it covers."""
        coverage, draws = self.model.rules.coverage, self.model.draws
        return coverage == 1 or draws.uniform("knows", self.identity, seller.name or 0) < coverage

    def record(self, seller: Seller) -> Sequence[Purchase] | None:
        """Its purchases from the seller before this round, or None if it knows the truth."""
        market, rules = self.model, self.model.rules
        if rules.knowledge == "truth":
            return None
        if (purchases := self._purchases.get(seller.name)) is None:
            met = max(self._arrived, seller.named_in)
            since = met if met > 1 else 1 - rules.history
            key = "own purchase", self.identity, seller.name or 0
            purchases = Purchases(market.draws, key, rules.purchase_rate, since)
            self._purchases[seller.name] = purchases
        for time, outcome, report in purchases.before(market.round):
            then = seller.quality_at(time)
            purchases.record.append(Purchase(outcome < then.satisfaction, report, then.levels))
        return purchases.record

    def answer_model(self, seller: Seller, buyer: int | None = None) -> AnswerModel | None:
        """The chances of its answers about a disclosed seller, or None if its record is empty."""
        advice, record = self.model.advice, self.record(seller)
        if record is not None and not record:
            return None
        mixtures = tuple([self.stances(seller, level, buyer) for level in seller.levels])
        if record is None:
            return advice.answer_model(mixtures, seller.levels)
        # A report is the same each time, so each mixture holds a single stance.
        stances = tuple([mixture[0][0] for mixture in mixtures])
        return advice.report_model(stances, tuple([p.levels for p in record]))

    def on_seller(
        self, seller: Seller, occasion: Key, buyer: int | None = None, *, survey: bool = False
    ) -> Answer | None:
        """Answer about a seller. The same occasion brings the same random number."""
        if not self.knows(seller):
            return None
        advice, stance = self.model.advice, self.stance(seller, occasion, buyer)
        if (record := self.record(seller)) is not None:
            return advice.report(stance, [p[:2] for p in record]) if record else None
        key = ("seller query", self.identity, seller.name or 0, *occasion)
        return advice.on_seller(stance, seller.level, key, survey=survey)

    def on_advisor(self, other: Advisor, occasion: Key, buyer: int | None = None) -> Answer | None:
        """Answer about another advisor."""
        advice, kind = self.model.advice, self._type
        theirs = other._attack_on(buyer)
        subject = advice.kinds[theirs.seen_as] if theirs else other._type
        if attack := self._attack_on(buyer):
            stance: str = attack.references
            if stance == "gang":
                ally = other.group is self.group and other.gang == self.gang
                stance = "praise" if ally else "slander"
            pretended = {"praise": 0, "slander": advice.kinds["deceptive"]}.get(stance)
            kind, subject = (advice.kinds[stance], subject) if pretended is None else (0, pretended)
        key = ("advisor query", self.identity, other.name or 0, *occasion)
        return advice.on_advisor(kind, subject, key)


class Peer(Advisor):
    """A buyer's voice as an advisor. Its record is what that buyer has bought."""

    def __init__(self, model: Environment, group: AdvisorGroup, serial: int) -> None:
        super().__init__(model, group, serial)
        self._records: dict[int | None, list[Purchase]] = {}  # The key is the seller's name.

    def remember(self, seller: Seller, satisfied: bool) -> None:
        """Add a purchase to its record."""
        luck = self.model.draws.uniform("report", *self.key, self.model.round)
        self._records.setdefault(seller.name, []).append(Purchase(satisfied, luck, seller.levels))
        if seller.levels:
            seller.customers[self.name or 0] = None

    def knows(self, seller: Seller) -> bool:
        return True

    def record(self, seller: Seller) -> Sequence[Purchase]:
        return self._records.get(seller.name, ())

    def on_advisor(self, other: Advisor, occasion: Key, buyer: int | None = None) -> Answer | None:
        return None
