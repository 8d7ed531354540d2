"""Attacks that no buyer's tables describe."""

from dataclasses import dataclass

from market import AdvisorBehaviour


@dataclass
class Quiet(AdvisorBehaviour):
    """Says the same of every seller. About advisors it is honest, and the others vouch for it."""

    says: str = "praise"

    def kind(self, now):
        return "honest"

    def stance(self, seller, kind):
        return self.says


@dataclass
class Shill(AdvisorBehaviour):
    """Honest, but praises one bad seller in three."""

    def kind(self, now):
        return "honest"

    def stance(self, seller, kind):
        return "praise" if seller.level == 0 and seller.name % 3 == 0 else "honest"


@dataclass
class Sometimes(AdvisorBehaviour):
    """Lies in a round with this chance."""

    chance: float = 0.4

    def kind(self, now):
        return "deceptive" if now.luck < self.chance else "honest"


@dataclass
class OnOff(AdvisorBehaviour):
    """Is honest and lies by turns."""

    period: int = 8

    def kind(self, now):
        return "deceptive" if (now.round // self.period) % 2 else "honest"
