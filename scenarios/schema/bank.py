"""The keys about the bank: `[bank]`, `[customers]` and `[[bankers]]`."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from agents.bankers import BankStrategy, HierarchyBanker, two_models
from agents.customers import Behaviour, Customers, Group, Steady
from agents.hierarchy import Adaptive, Beliefs, Model, Node
from agents.hierarchy.confidence import ConfidenceSetting
from agents.registry import CUSTOMERS, MODELS
from agents.settings import DISTINCT_KEYS, Count, Label, Name, Payoff, Probability, Shares, fold
from market.offers import PAPER_OFFERS, PAPER_RESPONSES, Game
from market.support.errors import unknown
from scenarios.schema.base import BadKey, Section, require_at_most, require_unique, stated
from scenarios.schema.roles import Factory, RoleEntry
from scenarios.user_code.plugins import is_reference, place_of

MAX_CUSTOMERS = 1_000_000
MAX_ENTRIES = 200  # of bankers, of one banker's models, and of groups
MAX_CELLS = 200_000_000  # customers × (models × (offers + responses) + links by segment)

Factories = Callable[[RoleEntry], Factory]
Offers = Annotated[dict[Name, tuple[Payoff, ...]], DISTINCT_KEYS]


class GameKeys(Section):
    """`[bank]`: what each offer pays, for each response in turn."""

    responses: tuple[Name, ...] = PAPER_RESPONSES
    offers: Offers = Field(default_factory=PAPER_OFFERS.copy)

    def _check(self) -> None:
        self.game()

    def game(self) -> Game:
        return Game(self.offers, self.responses)


class CustomerGroup(RoleEntry):
    """`[[customers.groups]]`."""

    role_key = "behaviour"
    role_base = Behaviour
    registry = CUSTOMERS

    label: Label = ""
    behaviour: str = "steady"
    count: Count = 100
    segment: Name | None = None
    turnover: Probability = 0.0


class CustomerKeys(Section):
    """`[customers]`: `count` of the paper's random customers, and any groups besides."""

    count: Count = 100  # or 0, where there are groups
    recognition: Annotated[float, Field(ge=0.5, le=1)] = 1.0
    groups: Annotated[tuple[CustomerGroup, ...], Field(max_length=MAX_ENTRIES)] = ()

    @model_validator(mode="before")
    @classmethod
    def _groups_alone(cls, given: Any) -> Any:
        if isinstance(given, dict) and stated(given, "groups") and stated(given, "count") is None:
            return given | {"count": 0}
        return given

    def _check(self) -> None:
        require_unique("groups", (group.label for group in self.groups))
        require_at_most("count", self.total, "customers", MAX_CUSTOMERS)

    @property
    def total(self) -> int:
        return self.count + sum(group.count for group in self.groups)

    def build(self, factory: Factories) -> list[Group]:
        groups = [
            Group(factory(g)(), g.count, g.segment or "", g.turnover, g.label) for g in self.groups
        ]
        return [Group(Steady(), self.count), *groups]


class ModelKeys(RoleEntry):
    """`[[bankers.models]]`: one node of a banker's hierarchy."""

    role_key = "kind"
    role_base = Model
    registry = MODELS

    name: Name
    kind: str
    confidence: ConfidenceSetting | None = None
    parents: Shares | None = None
    segments: Annotated[dict[Name, Shares], DISTINCT_KEYS] | None = None


class BankerEntry(RoleEntry):
    """`[[bankers]]` with a `strategy` of the user's own."""

    role_key = "strategy"
    role_base = BankStrategy
    registry = {}  # noqa: RUF012

    label: Label = ""
    strategy: str

    def build(self, factory: Factories, game: Game, segments: Sequence[str]) -> BankStrategy:
        banker = factory(self)()
        banker.start(game, segments)
        return banker


class BankerKeys(Section):
    """`[[bankers]]`: the paper's two models with a `confidence`, or else `models` of one's own."""

    label: Label = "wang"
    confidence: ConfidenceSetting | None = None
    # `hazard` and `doubt_memory` tune an adaptive confidence.
    hazard: Probability | None = None
    doubt_memory: Probability | None = None
    models: Annotated[tuple[ModelKeys, ...], Field(max_length=MAX_ENTRIES)] | None = None
    user: Shares | None = None

    @model_validator(mode="before")
    @classmethod
    def _default_label(cls, given: Any) -> Any:
        if not isinstance(given, dict) or stated(given, "label") is not None:
            return given
        confidence = stated(given, "confidence")
        if stated(given, "models") is not None:
            return given | {"label": "own models"}
        if isinstance(confidence, int | float):
            return given | {"label": f"fixed {confidence:g}"}
        return given | {"label": "adaptive" if fold(str(confidence)) == "adaptive" else "wang"}

    def build(self, factory: Factories, game: Game, segments: Sequence[str]) -> BankStrategy:
        nodes = self._nodes(factory)
        tuned = self.hazard is not None or self.doubt_memory is not None
        if tuned and not any(isinstance(node.confidence, Adaptive) for node in nodes):
            raise ValueError('`hazard` and `doubt_memory` apply only to confidence = "adaptive"')
        return HierarchyBanker(Beliefs(nodes, game, segments, self.user))

    def _nodes(self, factory: Factories) -> list[Node]:
        if self.models is None:
            return two_models("wang" if self.confidence is None else self._rule(self.confidence))
        if self.confidence is not None:
            raise ValueError("with `models`, give each model its own confidence")
        return [
            Node(m.name, factory(m)(), m.parents or {}, self._rule(m.confidence), m.segments or {})
            for m in self.models
        ]

    def _rule(self, confidence: float | str | None) -> Any:
        if confidence != "adaptive":
            return confidence
        return Adaptive(**self.model_dump(include={"hazard", "doubt_memory"}, exclude_none=True))


def _role_or_hierarchy(given: Any) -> str:
    name = stated(given, "strategy") if isinstance(given, dict) else is_reference(given)
    return "<role>" if name or isinstance(given, BankerEntry | type) else "<hierarchy>"


AnyBanker = Annotated[
    Annotated[BankerEntry, Tag("<role>")] | Annotated[BankerKeys, Tag("<hierarchy>")],
    Discriminator(_role_or_hierarchy),
]


def models_of(banker: AnyBanker) -> Sequence[ModelKeys]:
    """The `[[bankers.models]]` that a banker lists."""
    return banker.models or () if isinstance(banker, BankerKeys) else ()


class BankKeys(Section):
    """A scenario's top-level keys about the bank. With no bankers there is no bank."""

    bank: GameKeys = Field(default_factory=GameKeys)
    customers: CustomerKeys = Field(default_factory=CustomerKeys)
    bankers: Annotated[tuple[AnyBanker, ...], Field(max_length=MAX_ENTRIES)] = ()

    def _check(self) -> None:
        require_unique("bankers", (banker.label for banker in self.bankers))
        choices = len(self.bank.offers) + len(self.bank.responses)
        models = sum(len(models_of(banker)) or 2 for banker in self.bankers)
        by_segment = [m.segments for b in self.bankers for m in models_of(b) if m.segments]
        links = sum(len(set().union(*segments.values())) for segments in by_segment)
        cells = self.customers.total * (models * choices + links)
        require_at_most("customers", cells, "numbers in the bankers' models", MAX_CELLS)
        if self.bankers and not self.customers.total:
            raise BadKey("customers.count", "the bankers need at least one customer")

    def try_bank(self, factory: Factories) -> None:
        """Try every group and banker on a token customer, so that a run cannot fail later."""
        game, segments = self.bank.game(), {""} if self.customers.count else set()
        try:
            for group in self.customers.groups:
                where = f"customers.groups.{group.label}"
                Customers([Group(factory(group)(), 1)], game, 1, np.random.default_rng(0))
                segments.add(group.segment or "")
            for banker in self.bankers:
                where = f"bankers.{banker.label}"
                for segment in (s for model in models_of(banker) for s in model.segments or ()):
                    if segment not in segments:
                        raise ValueError(unknown("segment", segment, sorted(segments - {""})))
                banker.build(factory, game, sorted(segments))
        except Exception as error:
            cause = str(error) if isinstance(error, ValueError) else repr(error)
            raise BadKey(where, cause + place_of(error)) from None
