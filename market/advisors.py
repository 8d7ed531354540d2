"""Advisors: what each knows of a seller, and how it speaks to each buyer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from market.actions import PHRASINGS, Answer, Query, subject_of
from market.advice.answers import Key
from market.advice.attacks import Attack, StanceChances, draw
from market.advice.disclosure import AnswerModel
from market.advice.experience import Purchase, Purchases
from market.environment import Environment
from market.population import AdvisorGroup
from market.roles import AdvisorBehaviour, Asked, Bought, Moment
from market.support.errors import InputError, unknown
from market.traders import Roster, Seller, Trader

_PROBES = 32  # A `stance` is tried on each group and level that is among this many sellers.
_phrased = lru_cache(maxsize=4096)(replace)


@dataclass(slots=True)
class _Conduct:
    """A behaviour, and what it has settled on for this round."""

    behaviour: AdvisorBehaviour
    type: int = 0
    attack: Attack | None = None
    misleads: bool = False  # whether the attack does
    probed: tuple[int, bool] = (0, False)  # the round of the last probe, and whether it lied


class Advisor(Trader):
    """An advisor, whose hidden `kind` indexes the rules' types. One whose attack lies is deceptive.

    A `buyer` below is the `unique_id` of the listener. None is one that no attacker spares.
    A behaviour that observes is made once more for each buyer, so that no buyer's questions change
    what another hears.
    """

    role = "advisor"
    group: AdvisorGroup
    behaviour: AdvisorBehaviour
    identity: int | str

    def __init__(self, model: Environment, group: AdvisorGroup, serial: int) -> None:
        super().__init__(model, group, serial)
        self._start_afresh()
        self.kind = 0
        self.takes_sides = type(self.behaviour).stance is not AdvisorBehaviour.stance
        self._writes = type(self.behaviour).words is not AdvisorBehaviour.words
        self.speaks_by_type = True
        """Whether its type alone decides how it speaks in this round, of anybody to anybody."""

    def _start_afresh(self) -> None:
        self.observes = type(self.behaviour).observe is not AdvisorBehaviour.observe
        watched: Sequence[int | None] = self.model.buyer_ids if self.observes else ()
        self._usual = _Conduct(self.behaviour)
        self._by_buyer = {buyer: _Conduct(self.group.behaviour()) for buyer in watched}
        # A newcomer has opinions of its own. A whitewasher keeps them under its new name.
        serial, round = self.key[1], self.model.round
        self.identity = serial if round <= self.group.arrives else f"{serial} from {round}"
        self.gang = self.behaviour.gang_of(serial)
        self._arrived = round
        self._purchases: dict[int | None, Purchases] = {}  # The key is the seller's name.
        self.relied: Counter[int] = Counter()  # It counts each buyer's purchases on its word.
        self._lied_about: dict[int | None, Seller] = {}  # It has each buyer's latest such seller.

    def _behave(self, now: Moment) -> None:
        if self.observes:
            shared = now.round, now.rounds, now.age, now.luck, now.rules, now.serial, now.account
            for buyer in None, *self._by_buyer:
                memory = self.model.memories.setdefault((self.group.label, buyer), {})
                self._settle(self._towards(buyer), Moment(*shared, memory))
        else:
            self._settle(self._usual, now)
        self.kind = self.kind_towards(None)
        self.speaks_by_type = not (self._usual.attack or self.takes_sides or self.observes)
        if now.age == 0:
            self.relied.clear()

    def _settle(self, conduct: _Conduct, now: Moment) -> None:
        name = conduct.behaviour.kind(now)
        if name not in now.rules.types:
            problem = unknown("advisor type", str(name), now.rules.types)
            raise InputError(f"advisors '{self.group.label}': {problem}")
        conduct.type = now.rules.types.index(name)
        if (attack := conduct.behaviour.attack_at(now)) is not conduct.attack:
            conduct.attack = attack
            conduct.misleads = attack is not None and self.model.advice.misleads(attack)

    def _towards(self, buyer: int | None) -> _Conduct:
        return self._by_buyer.get(buyer, self._usual)

    def kind_towards(self, buyer: int | None) -> int:
        """Its `kind` for one buyer, which differs from the usual one only if it observes."""
        conduct = self._towards(buyer)
        return self.model.advice.kinds["deceptive"] if conduct.misleads else conduct.type

    @property
    def tells_buyers_apart(self) -> bool:
        """Whether two buyers who ask the same in this round may hear different answers."""
        return self.observes or bool(self._usual.attack and self._usual.attack.reliance)

    def note_decision(self, buyer: int, seller: Seller | None) -> None:
        """The buyer has asked it, and then bought from this seller or from none."""
        self._towards(buyer).behaviour.observe(Bought(seller and seller.facts(seller.level)))

    def say(self, query: Query, answer: Answer | None, buyer: int, read: bool) -> Answer | None:
        """Put an answer into words, if they are `read`, and let its behaviour observe."""
        behaviour = self._towards(buyer).behaviour
        if answer and read:
            # The key is public, so that no turn of phrase shows who is behind a new name.
            bits = self.model.draws.bits("phrasing", self.name or 0, subject_of(query))
            answer = _phrased(answer, phrasing=PHRASINGS[bits % len(PHRASINGS)])
        if answer and read and self._writes:
            if not isinstance(text := behaviour.words(query, answer), str):
                raise InputError(f"advisors '{self.group.label}': words() gave {text!r}, not text")
            answer = replace(answer, own_words=text)
        if self.observes:
            behaviour.observe(Asked(query, answer))
        return answer

    def spares(self, buyer: int) -> bool:
        """Whether it holds its attack back until this buyer has relied on it."""
        attack = self._towards(buyer).attack
        return attack is not None and self.relied[buyer] < attack.reliance

    def _attack_on(self, buyer: int | None) -> Attack | None:
        attack = self._towards(buyer).attack
        return None if attack and buyer is not None and self.spares(buyer) else attack

    def manner(self, buyer: int | None) -> Hashable:
        """Advisors with the same manner take the same `stances`."""
        attack, kind = self._attack_on(buyer), self._towards(buyer).type
        if self.takes_sides or (attack and attack.mixed and not self._draws_each_time(attack)):
            return self
        return (kind, self.group.label, self.gang, attack) if attack else kind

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
            conduct = self._towards(buyer)
            stance = market.rules.types[conduct.type]
            if self.takes_sides:
                stance = conduct.behaviour.stance(seller.facts(level), stance)
        return ((stance, 1.0),)

    def _targets(self, attack: Attack, seller: int) -> bool:
        key = "target", self.group.label, self.gang, seller
        return attack.targets == 1 or self.model.draws.uniform(*key) < attack.targets

    def stance(self, seller: Seller, occasion: Key = (), buyer: int | None = None) -> str:
        """How it speaks of this seller on this occasion."""
        if self.speaks_by_type:
            return self.model.rules.types[self._usual.type]
        mixture = self.stances(seller, seller.level, buyer)
        if len(mixture) == 1:
            return mixture[0][0]
        key = "stance at a question", self.identity, seller.name or 0, self.model.round, *occasion
        return draw(mixture, self.model.draws.uniform(*key))

    def is_liar(self, sellers: Roster[Seller], buyer: int | None = None) -> bool:
        """Whether it is ready, in this round, to mislead the buyer about some seller."""
        market, conduct = self.model, self._towards(buyer)
        if conduct.attack and self._attack_on(buyer):
            return conduct.misleads
        if market.rules.liars.item(conduct.type):
            return True
        if not self.takes_sides:
            return False
        # A `stance` may be costly, so one seller stands for all of its group and level.
        if conduct.probed[0] != market.round:
            probes = map(sellers.by_name.__getitem__, sellers.names[:_PROBES])
            sorts = {(seller.group.label, seller.level): seller for seller in probes}
            conduct.probed = market.round, any(self._lies(each, buyer) for each in sorts.values())
        # One that goes by names shows itself when it lies to this buyer.
        known = self._lied_about.get(buyer)
        return conduct.probed[1] or bool(known and known.present and self._lies(known, buyer))

    def _lies(self, seller: Seller, buyer: int | None) -> bool:
        return self.model.advice.is_lie(self.stance(seller, (), buyer), seller.acceptable)

    def knows(self, seller: Seller) -> bool:
        """Whether the seller is among those that it covers."""
        coverage, draws = self.model.rules.coverage, self.model.draws
        return coverage == 1 or draws.uniform("knows", self.identity, seller.name or 0) < coverage

    def record(self, seller: Seller) -> Sequence[Purchase] | None:
        """Its purchases from the seller before this round, or None if it knows the truth."""
        market, rules = self.model, self.model.rules
        if rules.knowledge == "truth":
            return None
        if seller.name not in self._purchases:
            met = max(self._arrived - self.group.newcomer_history, seller.named_in)
            since = met if met > 1 else 1 - rules.history
            key = "own purchase", self.identity, seller.name or 0
            rate = rules.purchase_rate * seller.group.popularity
            self._purchases[seller.name] = Purchases(market.draws, key, rate, since)
        return self._purchases[seller.name].before(market.round, seller.qualities)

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

    def on_seller(self, seller: Seller, occasion: Key, buyer: int, survey: bool) -> Answer | None:
        """Answer about a seller. The same occasion brings the same random number."""
        if not self.knows(seller):
            return None
        advice, stance = self.model.advice, self.stance(seller, occasion, buyer)
        if self.takes_sides and advice.is_lie(stance, seller.acceptable):
            self._lied_about[buyer] = seller
        if (record := self.record(seller)) is not None:
            return advice.report(stance, [p[:2] for p in record]) if record else None
        key = ("seller query", self.identity, seller.name or 0, *occasion)
        return advice.on_seller(stance, seller.level, key, survey=survey)

    def on_purchase(self, stance: str, satisfied: bool) -> bool:
        """Whether it reviews its purchase of this round as good."""
        return self.uniform("rating") < self.model.advice.chances_of_good(stance)[satisfied]

    def on_advisor(self, other: Advisor, occasion: Key, buyer: int | None = None) -> Answer | None:
        """Answer about another advisor."""
        advice, kind = self.model.advice, self._towards(buyer).type
        theirs = other._attack_on(buyer)
        subject = advice.kinds[theirs.seen_as] if theirs else other._towards(buyer).type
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
        luck = self.uniform("report")
        self._records.setdefault(seller.name, []).append(Purchase(satisfied, luck, seller.levels))
        if seller.levels:
            seller.customers[self.name or 0] = None

    def knows(self, seller: Seller) -> bool:
        return True

    def record(self, seller: Seller) -> Sequence[Purchase]:
        return self._records.get(seller.name, ())

    def on_advisor(self, other: Advisor, occasion: Key, buyer: int | None = None) -> Answer | None:
        return None
