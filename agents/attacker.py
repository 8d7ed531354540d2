"""One parametric attacker. The named attacks are presets of it, and every setting has bounds."""

from dataclasses import dataclass
from functools import cached_property
from math import floor
from typing import Annotated, Literal, get_args

from annotated_types import Interval

from agents.settings import Probability, one_of
from market import AdvisorBehaviour, Moment
from market.advice.attacks import Attack, Redraw, References, StanceChances
from market.support.words import counted

Reputation = Literal["honest", "random", "deceptive"]
Rounds = Annotated[int, Interval(ge=0, le=50)]

_VERBS = {
    "deceptive": "says the opposite of the truth about",
    "praise": "praises",
    "slander": "runs down",
    "random": "guesses about",
}
_REFERENCES = {
    "honest": "is honest about other advisors",
    "random": "guesses about other advisors",
    "deceptive": "lies about other advisors",
    "praise": "vouches for every advisor",
    "slander": "runs down every advisor",
    "gang": "vouches for its own gang alone",
}


@dataclass
class Attacker(AdvisorBehaviour):
    """Attacks as its settings say, and is honest in all else.

    The first eight settings are the chances of its stances on good and on bad sellers. What they
    leave is the chance of honesty, and four that sum to more than 1 are scaled down to it.
    """

    invert_good: Probability = 0.0
    invert_bad: Probability = 0.0
    praise_good: Probability = 0.0
    praise_bad: Probability = 0.0
    slander_good: Probability = 0.0
    slander_bad: Probability = 0.0
    guess_good: Probability = 0.0
    guess_bad: Probability = 0.0
    targets: Probability = 1.0  # the share of sellers that its gang lies about
    # It draws one stance for each seller, each round or each question.
    redraw: Annotated[Redraw, one_of(*get_args(Redraw))] = "seller"

    camouflage: Probability = 0.0  # the share of the rounds for which it is honest first
    lies_for: Annotated[int, Interval(ge=1, le=50)] = 8  # rounds between rests
    rests_for: Rounds = 0
    activity: Probability = 1.0  # the chance that it attacks in a round in which it is due to
    rename_after: Rounds = 0  # rounds of attack under each name; 0 keeps its name
    reliance: Annotated[int, Interval(ge=0, le=10)] = 0  # purchases on its word before it strikes

    # These say how it speaks of other advisors while it attacks, and what they take it for.
    references: Annotated[References, one_of(*get_args(References))] = "honest"
    seen_as: Annotated[Reputation, one_of(*get_args(Reputation))] = "honest"
    # Each gang has its own targets, and they take turns to rest.
    gangs: Annotated[int, Interval(ge=1, le=10)] = 1

    def __post_init__(self) -> None:
        self._attacks_under_name = 0

    def renames(self, now: Moment) -> bool:
        return 0 < self.rename_after <= self._attacks_under_name

    def kind(self, now: Moment) -> str:
        return now.rules.types[0]

    def gang_of(self, serial: int) -> int:
        return serial % self.gangs

    def attack_at(self, now: Moment) -> Attack | None:
        if now.age == 0:
            self._attacks_under_name = 0
        gang, cycle = self.gang_of(now.serial), self.lies_for + self.rests_for
        since_start = now.round - 1 - floor(round(self.camouflage * now.rounds, 9))
        rests = (since_start + gang * cycle // self.gangs) % cycle >= self.lies_for
        if since_start < 0 or rests or now.luck >= self.activity:
            return None
        self._attacks_under_name += 1
        return self._attack

    @cached_property
    def _attack(self) -> Attack:
        good = self.invert_good, self.praise_good, self.slander_good, self.guess_good
        bad = self.invert_bad, self.praise_bad, self.slander_bad, self.guess_bad
        return Attack(
            on_bad=_mixture(*bad),
            on_good=_mixture(*good),
            targets=self.targets,
            redraw=self.redraw,
            references=self.references,
            seen_as=self.seen_as,
            reliance=self.reliance,
        )

    def describe(self) -> str:
        """Its conduct, in one sentence."""
        if self.camouflage == 1 or not self.activity:
            return "Each attacker is honest throughout."
        clauses = [
            f"Each attacker {self._about_sellers()}",
            f"it {_REFERENCES[self.references]}, and is seen by them as {self.seen_as}",
        ]
        if timing := self._timing():
            clauses.append(f"it {_listed(timing)}")
        if self.gangs > 1:
            clauses.append(f"the attackers form {self.gangs} gangs")
        return "; ".join(clauses) + "."

    def _about_sellers(self) -> str:
        good, bad = dict(self._attack.on_good), dict(self._attack.on_bad)
        deeds = []
        for stance, verb in _VERBS.items():
            shares = {"good sellers": good.get(stance, 0), "bad sellers": bad.get(stance, 0)}
            if good.get(stance) == bad.get(stance):
                shares = {"sellers": good.get(stance, 0)}
            whom = [f"{_share(share)} {sellers}" for sellers, share in shares.items() if share]
            if whom:
                deeds.append(f"{verb} {' and '.join(whom)}")
        if not deeds or not self.targets:
            return "is honest about sellers"
        text = _listed(deeds)
        if self.targets < 1:
            text += f" among the {_percent(self.targets)} that it targets"
        if self.redraw != "seller" and self._attack.mixed:
            text += f", choosing anew for each {self.redraw}"
        return text

    def _timing(self) -> list[str]:
        camouflage, activity = _percent(self.camouflage), _percent(self.activity)
        spell, life = counted(self.lies_for, "round"), counted(self.rename_after, "round")
        purchases = counted(self.reliance, "purchase")
        habits = {
            f"is honest for the first {camouflage} of the rounds": self.camouflage,
            f"attacks for {spell} between rests of {self.rests_for}": self.rests_for,
            f"attacks with a chance of {activity} a round": self.activity < 1,
            f"waits until a buyer has made {purchases} on its word": self.reliance,
            f"takes a new name after {life} of attack": self.rename_after,
        }
        return [habit for habit, holds in habits.items() if holds]


def _mixture(invert: float, praise: float, slander: float, guess: float) -> StanceChances:
    chances = dict(zip(_VERBS, (invert, praise, slander, guess), strict=True))
    total = sum(chances.values())
    chances["honest"] = round(1 - total, 12)
    return tuple((name, chance / max(total, 1)) for name, chance in chances.items() if chance > 0)


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.005 else "under 1%"


def _share(share: float) -> str:
    return "all" if share == 1 else f"{_percent(share)} of"


def _listed(items: list[str]) -> str:
    return ", and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else items[0]
