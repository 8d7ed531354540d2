"""Drawing answers from the advice tables."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from market.actions import Answer
from market.advice.attacks import Attack, StanceChances
from market.advice.disclosure import AnswerModel, distances
from market.rules import STANDARD_TYPES, SURE_IN_A_SURVEY, Rules
from market.support.arrays import Floats
from market.support.errors import InputError, unknown
from market.support.rng import KeyedRNG

Key = tuple[int | str, ...]


class _Table:
    """An advice table made ready to draw from."""

    def __init__(self, table: Floats, *, counts: bool = False, sure: bool = True) -> None:
        self.cumulative: list[list[list[float]]] = np.cumsum(table, axis=-1).tolist()
        top = table.shape[-1] - 1
        self.answers = [
            Answer(k, top - k) if counts else Answer(k / top, 1 - k / top, k, sure)
            for k in range(top + 1)
        ]


class Advice:
    """What advisors say, given how they choose to speak and the truth."""

    def __init__(self, rules: Rules, draws: KeyedRNG) -> None:
        self._draws = draws
        self._rules = rules
        self._counts = rules.answers == "counts"
        self._models: dict[object, AnswerModel] = {}
        self._sellers = _Table(rules.seller_answers, counts=self._counts)
        self._unsure = _Table(rules.unsure_about_sellers, sure=False)
        self._advisors = _Table(rules.about_advisors)
        self._reported_good = rules.reported_good(np.array([0.0, 1.0])).tolist()
        # Where the types are a user's own, the standard names stand for the nearest of them.
        nearest = 0, rules.least_candid, int(rules.candour.argmin())
        self.kinds = dict(zip(STANDARD_TYPES, nearest, strict=True))
        self.kinds |= {name: kind for kind, name in enumerate(rules.types)}
        # A stance is a type's table, and perhaps an end of the scale that it pretends to see.
        self._stances: dict[str, tuple[int, int | None]] = {
            "praise": (0, -1),
            "slander": (0, 0),
            **{name: (kind, None) for name, kind in self.kinds.items()},
        }

    def _speak(self, stance: str, truth: int) -> tuple[int, int]:
        if stance not in self._stances:
            raise InputError(unknown("stance", stance, self._stances))
        kind, pretended = self._stances[stance]
        return kind, truth if pretended is None else pretended

    def is_lie(self, stance: str, acceptable: bool) -> bool:
        """Whether this stance on a seller of this quality is meant to mislead."""
        kind, pretended = self._stances.get(stance, (0, None))
        if pretended is None:
            return self._rules.liars.item(kind)
        return self._rules.acceptable.item(pretended) != acceptable

    def misleads(self, attack: Attack) -> bool:
        """Whether some stance of this attack is a lie."""
        return attack.targets > 0 and any(
            self.is_lie(stance, good)
            for good in (False, True)
            for stance, _ in attack.mixture(good)
        )

    def on_seller(self, stance: str, level: int, key: Key, *, survey: bool = False) -> Answer:
        """An answer about a seller. In a survey, an advisor with no counts may be unsure."""
        table = self._sellers
        if survey and not self._counts and self._draws.uniform("sure", *key) >= SURE_IN_A_SURVEY:
            table = self._unsure
        kind, level = self._speak(stance, level)
        return table.answers[self._draws.choice(table.cumulative[kind][level], *key)]

    def verdict(self, level: int) -> Answer:
        """The answer that a seller has this level."""
        return self._sellers.answers[level]

    def on_advisor(self, kind: int, other_kind: int, key: Key) -> Answer:
        """An answer about another advisor."""
        table = self._advisors
        return table.answers[self._draws.choice(table.cumulative[kind][other_kind], *key)]

    def report(self, stance: str, purchases: Iterable[tuple[bool, float]]) -> Answer:
        """The counts that an advisor gives of its purchases, each an outcome and its own luck."""
        chances = self.chances_of_good(stance)
        reports = [luck < chances[satisfied] for satisfied, luck in purchases]
        return Answer(sum(reports), len(reports) - sum(reports))

    def chances_of_good(self, stance: str) -> list[float]:
        """[satisfied]: the chance that such a purchase is reported as good."""
        spoken = self._speak(stance, False), self._speak(stance, True)
        return [self._reported_good[kind][outcome] for kind, outcome in spoken]

    def answer_model(
        self, mixtures: tuple[StanceChances, ...], levels: tuple[int, ...]
    ) -> AnswerModel:
        """The chances of `on_seller`, for the stances and the present level at each dealt level."""
        if (key := (mixtures, levels)) not in self._models:
            answers = self._rules.seller_answers
            rows = [
                sum(chance * answers[self._speak(stance, level)] for stance, chance in mixture)
                for mixture, level in zip(mixtures, levels, strict=True)
            ]
            table, repeats_inform = np.array(rows), self._rules.repeats_inform
            self._models[key] = AnswerModel(table, repeats_inform, distances(table).item())
        return self._models[key]

    def report_model(
        self, stances: tuple[str, ...], purchases: tuple[tuple[int, ...], ...]
    ) -> AnswerModel:
        """The chances of each good count in a `report`.

        `stances` is [dealt level], and `purchases` is [purchase, dealt level]: the level then.
        """
        if (key := (stances, purchases)) not in self._models:
            bad, good = np.array([self.chances_of_good(stance) for stance in stances]).T
            chances = bad + (good - bad) * self._rules.satisfaction[np.array(purchases)]
            table = np.array([reduce(np.convolve, np.stack([1 - p, p], 1)) for p in chances.T])
            self._models[key] = AnswerModel(table, False, distances(table).item())
        return self._models[key]
