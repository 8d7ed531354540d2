"""What a buyer may do in a tick, and what it hears back (SALE paper, section 3.1).

Sellers and advisors go by integer names. Each role has its own series, starting at 0.
"""

from dataclasses import dataclass, field

# Each phrasing fits a seller as well as an advisor.
PHRASINGS = (
    "In my view they are {}.",
    "I would call them {}.",
    "As far as I can tell, they are {}.",
    "My impression is that they are {}.",
)


@dataclass(frozen=True, slots=True)
class AskSeller:
    """Ask an advisor about a seller on offer."""

    advisor: int
    seller: int


@dataclass(frozen=True, slots=True)
class AskAdvisor:
    """Ask an advisor about another advisor."""

    advisor: int
    other: int


@dataclass(frozen=True, slots=True)
class Survey:
    """Ask an advisor about every seller on offer at once, as in the original Advisor POMDP.

    It costs one query. The buyer hears an `AskSeller` answer for each seller, sure or not.
    """

    advisor: int


@dataclass(frozen=True, slots=True)
class Buy:
    """Order from a seller on offer, which ends the task."""

    seller: int


@dataclass(frozen=True, slots=True)
class Decline:
    """Buy from nobody, which ends the task."""


Query = AskSeller | AskAdvisor
Action = AskSeller | AskAdvisor | Survey | Buy | Decline


def subject_of(query: Query) -> str:
    """Whom a question is about, as in "seller 3"."""
    return f"seller {query.seller}" if isinstance(query, AskSeller) else f"advisor {query.other}"


@dataclass(frozen=True, slots=True)
class Answer:
    """An advisor's reply. One that does not know the subject replies `None` instead.

    Every answer is also a report of counts: "good" is (1, 0), "bad" is (0, 1), and the answers of a
    longer scale lie evenly between them.
    """

    good: float
    bad: float
    says: int | None = None
    """The answer's column in the advice table, or None where it counts real purchases."""
    sure: bool = True
    phrasing: str = field(default=PHRASINGS[0], compare=False, repr=False)
    own_words: str | None = field(default=None, compare=False, repr=False)

    @property
    def text(self) -> str:
        """What the advisor said. Unless it chose its own words, that is no more than the counts."""
        if self.own_words is not None:
            return self.own_words
        if self.says is None:
            return f"Of my purchases from them, {self.good:g} went well and {self.bad:g} badly."
        verdict = {0.0: "bad", 1.0: "good"}.get(self.good, f"{self.good:.0%} of the way to good")
        return self.phrasing.format(verdict) + " I am not sure." * (not self.sure)
