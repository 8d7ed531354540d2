"""Which buyer, or which banker and customer, the page looks inside."""

from dataclasses import dataclass, field

from scenarios.browser.recording.recorder import Recorder
from scenarios.schema.bank import AnyBanker, models_of
from scenarios.schema.scenario import Scenario


@dataclass
class Selection:
    """A label and one of its members: a group and one buyer, or a banker and one customer."""

    label: str = ""
    member: int = 0
    # Each label maps to the number of its members.
    sizes: dict[str, int] = field(default_factory=dict)

    def within(self, opening: "Selection") -> "Selection":
        """The nearest selection in a new market, which opens on another."""
        if self.label not in opening.sizes:
            return opening
        return Selection(self.label, min(self.member, opening.sizes[self.label] - 1), opening.sizes)


def openings(scenario: Scenario, recorder: Recorder) -> dict[str, Selection]:
    """For each tab: the first buyer, or the banker and the customer who have most to show."""
    sizes, bank = {label: len(group) for label, group in recorder.groups.items()}, Selection()
    if history := recorder.bank:
        banker = max(scenario.bankers, key=_interest).label
        customers = dict.fromkeys(history.scores.styles, history.followed)
        bank = Selection(banker, history.most_changeable(), customers)
    return {"market": Selection(next(iter(sizes), ""), 0, sizes), "bank": bank}


def _interest(banker: AnyBanker) -> tuple[int, bool, bool]:
    """Many models show more than two, and a confidence that moves shows more than a fixed one."""
    confidence = getattr(banker, "confidence", None)
    return max(len(models_of(banker)), 2), confidence == "adaptive", confidence == "wang"


def nearest_index(typed: str | int, count: int) -> int:
    """Of so many places, the one nearest to a number that was typed."""
    return int(max(min(float(typed or 0), count - 1), 0))
