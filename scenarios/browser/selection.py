"""Which buyer, or which banker and customer, the page looks inside."""

from dataclasses import dataclass, field


@dataclass
class Selection:
    """A label and one of its members: a group and one buyer, or a banker and one customer."""

    label: str = ""
    member: int = 0
    sizes: dict[str, int] = field(default_factory=dict)  # the number of members of each label

    def among(self, sizes: dict[str, int]) -> "Selection":
        """The nearest selection in a new market."""
        if self.label not in sizes:
            return Selection(next(iter(sizes), ""), 0, sizes)
        return Selection(self.label, min(self.member, sizes[self.label] - 1), sizes)


def nearest_index(typed: str | int, count: int) -> int:
    """Of so many places, the one nearest to a number that was typed."""
    return int(max(min(float(typed or 0), count - 1), 0))
