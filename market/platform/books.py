"""The platform's books: what each seller earned and spent, summed by round and group."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from market.ledger import Table
from market.traders import Seller

PLATFORM = {
    "sales": "int64",
    "revenue": "float64",
    "costs": "float64",
    "fees": "float64",
    "fake_reviews": "int64",
    "attack_cost": "float64",
    "profit": "float64",
    "sellers": "int64",  # Banned sellers count too.
    "bad_sales": "int64",
    "new_names": "int64",
    "restarts": "int64",  # A restart is a new name of a seller who had one before.
    "bans": "int64",
    "honest_sellers": "int64",
    "honest_profit": "float64",
    "honest_names": "int64",  # A name counts in the first round in which its seller is honest.
    "honest_bans": "int64",
    "attackers": "int64",
    "attacker_profit": "float64",
    "attacker_spending": "float64",  # It goes on fake reviews and on the fees of restarts.
    "top_attackers": "int64",  # Their scores were in the top tenth.
    "newcomers": "int64",  # These are the honest sellers who join after round 1.
    "kept_out": "int64",  # These honest sellers would have joined, but for the fee.
    "waiting": "int64",  # These newcomers have no sale by the end of this round.
    "first_sales": "int64",
}


@dataclass(slots=True)
class Member:
    """What the platform's books hold on one seller, under its present name."""

    seller: Seller
    identity: Hashable  # It stays the same under every name.
    name: int
    top: bool = False
    banned: bool = False
    kept_out: bool = False
    was_honest: bool = False  # It has been counted in `honest_names` or `kept_out`.
    attacker: bool = False  # It has bought a review or started again.
    waiting: bool = False  # It is an honest newcomer with no sale yet.
    sales: int = 0  # This counts the open round's sales.
    fakes: int = 0  # This counts the reviews that it has paid for in the open round.
    profit: float = 0.0  # This is the round's profit, before any account fee.

    @property
    def score(self) -> float:
        return self.seller.score


class Books:
    """The table `platform`. Each entry goes to the row of its seller's group in the open round."""

    def __init__(self, groups: Iterable[str]) -> None:
        self.table = Table({"round": "int64", "seller_group": "string"} | PLATFORM)
        self.totals: dict[str, float] = dict.fromkeys(PLATFORM, 0.0)
        """Each column's sum over the closed rounds."""
        self._open = {group: dict.fromkeys(PLATFORM, 0.0) for group in dict.fromkeys(groups)}

    def enter(self, member: Member, **amounts: float) -> None:
        """Add to some columns."""
        row = self._open[member.seller.group.label]
        for column, amount in amounts.items():
            row[column] += amount

    def pay(self, member: Member, amount: float, **amounts: float) -> None:
        """Add to a seller's profit, and to the columns that say where that came from."""
        honest, attacker = not member.seller.dishonest, member.attacker
        shares = {"honest_profit": honest * amount, "attacker_profit": attacker * amount}
        self.enter(member, profit=amount, **shares, **amounts)

    def close_round(self, round: int, members: Iterable[Member]) -> None:
        """Count the sellers, and start the next round's rows."""
        for member in members:
            row = self._open[member.seller.group.label]
            row["sellers"] += 1
            if not member.seller.dishonest:
                row["honest_sellers"] += 1
                row["honest_names"] += not member.was_honest
                member.was_honest = True
            row["waiting"] += member.waiting
            if member.attacker:
                row["attackers"] += 1
                row["top_attackers"] += member.top
        for group, row in self._open.items():
            self.table.extend([(round, group, *row.values())])
            self.totals = {column: self.totals[column] + row[column] for column in PLATFORM}
            self._open[group] = dict.fromkeys(PLATFORM, 0.0)
