"""What the page looks at: a tab, a buyer by its label and number, and a banker with a customer."""

from collections.abc import Mapping
from typing import Any

from market.support.errors import InputError
from scenarios.browser.controls.fields import Choice, Slider
from scenarios.browser.recording.recorder import Recorder
from scenarios.schema.bank import AnyBanker, models_of
from scenarios.schema.scenario import Scenario

KEYS = ("tab", "watch", "buyer", "banker", "customer")


class Selection:
    """It opens on the first buyer, and on the banker and the customer who have most to show."""

    def __init__(self, scenario: Scenario, recorder: Recorder) -> None:
        self.groups, self.bankers = recorder.groups, [each.label for each in scenario.bankers]
        self.customers = recorder.bank.followed if recorder.bank else 0
        self.tabs = ["market"] * bool(self.groups) + ["bank"] * bool(recorder.bank)
        self.values: dict[str, Any] = {"tab": self.tabs[0]}
        if self.groups:
            self.values |= {"watch": next(iter(self.groups)), "buyer": 0}
        if recorder.bank:
            banker = max(scenario.bankers, key=_interest).label
            self.values |= {"banker": banker, "customer": recorder.bank.most_changeable()}

    def field(self, key: str) -> Choice | Slider:
        """What a key may be now."""
        names = {"tab": self.tabs, "watch": list(self.groups), "banker": self.bankers}
        if key in names or key not in self.values:
            return Choice.of(key, self.values.get(key), names.get(key, ()))
        count = len(self.groups[self.values["watch"]]) if key == "buyer" else self.customers
        return Slider(key, self.values[key], 0, count - 1)

    def choose(self, given: Mapping[str, object]) -> list[str]:
        """Take each of these that fits, and say why the others do not."""
        reasons = []
        for key in filter(given.__contains__, KEYS):
            try:
                self.values[key] = self.field(key).read(given[key])
                # Another banker keeps the customer, so that two can be compared on one.
                if key == "watch":
                    self.values["buyer"] = 0
            except InputError as error:
                reasons.append(str(error))
        return reasons


def _interest(banker: AnyBanker) -> tuple[int, bool, bool]:
    """Many models show more than two, and a confidence that moves shows more than a fixed one."""
    confidence = getattr(banker, "confidence", None)
    return max(len(models_of(banker)), 2), confidence == "adaptive", confidence == "wang"
