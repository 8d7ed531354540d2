"""The [sellers] and [advisors] tables."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, get_args

from pydantic import Field

from agents.registry import ADVISORS, SELLERS
from agents.settings import Count, Distribution, Label, PositiveCount, Probability, one_of
from analysis.metrics import DUOPOLISTS
from market.roles import AdvisorBehaviour, SellerBehaviour
from market.rules import STANDARD_TYPES, Answers, Knowledge
from scenarios.schema.base import BadKey, Section, require_at_most, require_length, require_unique
from scenarios.schema.roles import RoleEntry

MAX_SELLERS = 1_000_000
MAX_ADVISORS = 100_000
MAX_GROUPS = 1000  # of sellers, of advisors, and of buyers
MAX_EXPERIENCE = 100
MAX_RECORD = 1000  # an advisor's mean purchases from one seller
MAX_LEVELS = MAX_TYPES = 10
OF_STANDARD_TYPES = (*STANDARD_TYPES, "accuracy", "accuracy_about_advisors")

Satisfaction = Annotated[tuple[Probability, ...], Field(min_length=2, max_length=MAX_LEVELS)]


class Traders(Section):
    """The sellers or the advisors."""

    usual: ClassVar[Mapping[str, int]]
    """The counts of a table that says nothing of who is there."""

    def states_plain_ones(self) -> bool:
        """Whether the table counts any agents outside its groups, even as 0."""
        return bool(self.model_fields_set & {*self.usual, "types"})


class GroupEntry(RoleEntry):
    """Sellers or advisors with a behaviour of their own."""

    role_key = "behaviour"

    label: Label = ""
    behaviour: str = "steady"
    count: Count = 1
    arrives: PositiveCount = 1
    leaves: PositiveCount | None = None
    turnover: Probability = 0.0

    def _check(self) -> None:
        if self.leaves is not None and self.leaves <= self.arrives:
            raise BadKey(
                "leaves", f"round {self.leaves} is not after it arrives, in {self.arrives}"
            )


class SellerEntry(GroupEntry):
    role_base = SellerBehaviour
    registry = SELLERS

    high_quality: Probability | None = None  # by default, as for the plain sellers
    category: str = ""


class Sellers(Traders):
    usual: ClassVar[Mapping[str, int]] = {"count": 200}

    count: Count = 0
    high_quality: Probability = 0.5
    per_task: Annotated[int, Field(ge=1, le=1000)] | None = None  # by default 5, or all if fewer
    duopoly: Probability = 0.0  # the share of all trade that goes to two added sellers
    turnover: Probability = 0.0
    satisfaction: Satisfaction = (0.2, 0.8)
    levels: tuple[Label, ...] | None = None
    acceptable: tuple[bool, ...] | None = None  # by default, the upper half
    shares: Distribution | None = None
    groups: Annotated[tuple[SellerEntry, ...], Field(max_length=MAX_GROUPS)] = ()

    def _check(self) -> None:
        if list(self.satisfaction) != sorted(self.satisfaction):
            raise BadKey("satisfaction", "list the levels from worst to best")
        levels = len(self.satisfaction)
        for key in ("levels", "acceptable", "shares"):
            require_length(key, getattr(self, key), levels, "chance of satisfaction")
        require_unique("levels", self.level_names)
        if len(set(self.acceptable_levels)) < 2:
            raise BadKey("acceptable", "at least one level must be acceptable, and one not")
        if self.shares and self.sets("high_quality"):
            raise BadKey("high_quality", "give either this or `shares`, not both")
        if self.duopoly and (self.duopoly == 1 or not self.count):
            raise BadKey("duopoly", "some of the trade must go to plain sellers, of `count`")
        if self.duopoly and self.per_task:
            raise BadKey("per_task", "a duopoly's task offers its two sellers, or one other")
        require_unique("groups", [group.label for group in self.all_groups])
        require_at_most("count", self.total, "sellers", MAX_SELLERS)
        if self.per_task and 0 < self.total < self.per_task:
            raise BadKey(
                "per_task", f"{self.per_task} is more than there are sellers ({self.total})"
            )

    @property
    def all_groups(self) -> tuple[SellerEntry, ...]:
        """Any duopolists, the plain sellers as the group "sellers", and then the others."""
        plain = SellerEntry(label="sellers", count=self.count, turnover=self.turnover)
        pair = [SellerEntry(label=k, high_quality=max(score, 0)) for k, score in DUOPOLISTS.items()]
        return (*pair * bool(self.duopoly), plain, *self.groups) if self.count else self.groups

    @property
    def total(self) -> int:
        return self.count + sum(group.count for group in self.groups) + 2 * bool(self.duopoly)

    @property
    def offers(self) -> int:
        """The most sellers on offer in a task."""
        return 2 if self.duopoly else self.per_task or min(5, self.total or 5)

    def first_empty_round(self, rounds: int) -> int | None:
        """The first of these rounds in which there is no seller, if there is one."""
        groups = [group for group in self.all_groups if group.count]
        for round in sorted({1, *(g.leaves for g in groups if g.leaves and g.leaves <= rounds)}):
            if not any(g.arrives <= round < (g.leaves or round + 1) for g in groups):
                return round
        return None

    def popularity(self, group: SellerEntry) -> float:
        """How much more often advisors buy from one of these sellers than from a plain one."""
        if self.duopoly and group.label in DUOPOLISTS:
            return self.duopoly / (1 - self.duopoly) * (self.total - 2) / 2
        return 1.0

    @property
    def level_names(self) -> tuple[str, ...]:
        usual = {2: ("low", "high"), 3: ("low", "medium", "high")}
        count = len(self.satisfaction)
        return self.levels or usual.get(count) or tuple(f"level {k + 1}" for k in range(count))

    @property
    def acceptable_levels(self) -> tuple[bool, ...]:
        count = len(self.satisfaction)
        return self.acceptable or tuple(2 * level >= count for level in range(count))

    def spread(self, high_quality: float | None = None) -> tuple[float, ...]:
        """[level]: this chance of being acceptable spread evenly, or the market's shares."""
        if high_quality is None:
            return self.shares or self.spread(self.high_quality)
        levels = self.acceptable_levels
        return tuple((high_quality if ok else 1 - high_quality) / levels.count(ok) for ok in levels)


class AdvisorEntry(GroupEntry):
    role_base = AdvisorBehaviour
    registry = ADVISORS

    newcomer_history: Annotated[int, Field(ge=0, le=10_000)] = 0


Table = tuple[Annotated[Distribution, Field(min_length=2, max_length=MAX_LEVELS)], ...]


class TypeEntry(Section):
    """An advisor type of the user's own. A row holds the chances of the answers, worst to best."""

    name: Label
    count: Count = 0
    about_sellers: Table  # a row for each level
    about_advisors: Table | None = None  # a row for each type; by default it guesses


class Advisors(Traders):
    usual: ClassVar[Mapping[str, int]] = {"honest": 15, "random": 8, "deceptive": 7}

    honest: Count = 0
    random: Count = 0
    deceptive: Count = 0
    accuracy: Probability = 0.9
    accuracy_about_advisors: Probability = 0.9
    answers: Annotated[Answers, one_of(*get_args(Answers))] = "independent"
    experience: Annotated[int, Field(ge=1, le=MAX_EXPERIENCE)] = 10
    coverage: Annotated[float, Field(gt=0, le=1)] = 1.0
    broadcast: bool = False
    knowledge: Annotated[Knowledge, one_of(*get_args(Knowledge))] = "truth"
    purchase_rate: Annotated[float, Field(gt=0, le=10)] = 0.1
    history: Annotated[int, Field(ge=0, le=10_000)] = 30
    turnover: Probability = 0.0
    types: Annotated[tuple[TypeEntry, ...], Field(max_length=MAX_TYPES)] = ()
    groups: Annotated[tuple[AdvisorEntry, ...], Field(max_length=MAX_GROUPS)] = ()

    def _check(self) -> None:
        require_unique("types", self.type_names)
        require_unique("groups", [group.label for group in self.groups])
        require_at_most("", self.total, "advisors", MAX_ADVISORS)
        if not self.types:
            return
        for key in OF_STANDARD_TYPES:
            if self.sets(key):
                raise BadKey(key, "[[advisors.types]] replace the standard types; remove this key")
        for entry in self.types:
            key = f"types.{entry.name}.about_advisors"
            require_length(key, entry.about_advisors, len(self.types), "type")
        for key in ("about_sellers", "about_advisors"):
            if len({len(row) for entry in self.types for row in getattr(entry, key) or ()}) > 1:
                raise BadKey("types", f"every row of `{key}` must have the same number of answers")

    def usual_record(self, rounds: int) -> float:
        """The mean purchases behind a report on an old seller, halfway through these rounds."""
        return self.purchase_rate * (self.history + rounds / 2)

    def in_rules(self, rounds: int) -> dict[str, Any]:
        """The fields of `Rules` that say what advisors know, and in what form they answer."""
        keys = self.model_dump(include={"answers", "experience", "coverage"})
        if self.knowledge == "truth":
            return keys
        usual = min(max(round(self.usual_record(rounds)), 1), MAX_EXPERIENCE)
        own = self.model_dump(include={"knowledge", "purchase_rate", "history"})
        return keys | own | {"answers": "counts", "experience": usual}

    @property
    def total(self) -> int:
        plain = self.honest + self.random + self.deceptive
        return plain + sum(entry.count for entry in self.types + self.groups)

    @property
    def type_names(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.types) or STANDARD_TYPES

    @property
    def all_groups(self) -> tuple[AdvisorEntry, ...]:
        """A steady group for each type, and then the others."""
        counts = [t.count for t in self.types] or [self.honest, self.random, self.deceptive]
        plain = [
            {"label": name, "type": name, "count": count, "turnover": self.turnover}
            for name, count in zip(self.type_names, counts, strict=True)
        ]
        return (*map(AdvisorEntry.model_validate, plain), *self.groups)
