"""A platform's history: the ranking, the reviews, and what became of the sellers who game it."""

from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import dataclass

from market.platform.books import Member
from market.platform.platform import Platform

RECENT_CHANGES = 60


@dataclass(frozen=True)
class Standing:
    """A seller at one moment. Places in the ranking count from 1, and the banned come last."""

    name: int
    level: int
    score: float
    place: int
    banned: bool


@dataclass(frozen=True)
class Change:
    """A ban, a new name, or a move in the ranking, with the reviews that the seller bought."""

    round: int
    before: Standing
    after: Standing
    bought: int

    @property
    def ban(self) -> bool:
        return self.after.banned and not self.before.banned

    @property
    def renamed(self) -> bool:
        return self.after.name != self.before.name


class PlatformHistory:
    """What is recorded of a platform as each round opens and closes."""

    def __init__(self, platform: Platform) -> None:
        self.platform = platform
        self.reviews = Counter[tuple[int, str]]()
        """The last round's reviews, by the seller's name and by kind: "good", "bad" or "bought"."""
        self.changes: deque[Change] = deque(maxlen=RECENT_CHANGES)
        self.news: Change | None = None
        """The most important change in this tick: a ban, a new name, or else the longest move."""
        self.ranking: list[Member] = []
        self._standings: dict[Hashable, Standing] = {}
        self.note_changes(0)

    def close_round(self, round: int) -> None:
        self.reviews = Counter()
        for review in self.platform.posted:
            kind = "bought" if review.fake else "good" if review.good else "bad"
            self.reviews[review.seller, kind] += 1
        self.note_changes(round, reviewed=True)

    def note_changes(self, round: int, *, reviewed: bool = False) -> None:
        """Rank the sellers again. A mere move is noted only if the seller games the platform."""
        members = (member for member in self.platform.members.values() if not member.kept_out)
        self.ranking = sorted(members, key=lambda m: (m.banned, -m.score, m.name))
        earlier, self._standings, changes = self._standings, {}, []
        for place, member in enumerate(self.ranking, 1):
            now = Standing(member.name, member.seller.level, member.score, place, member.banned)
            self._standings[member.identity] = now
            before = earlier.get(member.identity, now)
            change = Change(round, before, now, self.reviews[now.name, "bought"] * reviewed)
            moved = member.attacker and place != before.place and now.score != before.score
            if change.ban or change.renamed or change.bought or moved:
                changes.append(change)
        changes.sort(key=lambda c: (c.ban, c.renamed, abs(c.after.place - c.before.place)))
        self.changes += changes
        self.news = changes[-1] if changes else None
