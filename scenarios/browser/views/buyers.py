"""The buyers in the picture of the market. They share one row, so no arrow passes another."""

from collections.abc import Iterator
from math import cos, radians, sin

from markupsafe import Markup

from analysis.text import amount, short
from market.support.words import counted
from scenarios.browser.recording.history import BuyerHistory
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.drawing.colours import BAD, GOOD
from scenarios.browser.views.drawing.markup import tag
from scenarios.browser.views.drawing.shapes import MARGIN, Point, in_a_row

LETTER_WIDTH = 6.9
LONGEST_NAME = 16
LEAST_STEP = 14


class BuyerRow:
    """A node for each label: a pill with its name, or if those do not fit, a dot above it."""

    def __init__(self, recorder: Recorder, history: BuyerHistory, width: int, y: float) -> None:
        self.recorder, self.history, self.y = recorder, history, y
        self.watched = watched = history.buyer.group.label
        labels, room = list(recorder.groups), width - 2.0 * MARGIN
        self.heading = counted(len(recorder.market.buyers), "buyer")
        if len(labels) > (most := int(room - 50) // LEAST_STEP):
            kept = list(dict.fromkeys([watched, *labels]))[:most]
            self.heading += f", {most} of {len(labels):,} labels drawn"
            labels = [label for label in labels if label in kept]
        self.names = {label: self._name(label) for label in labels}
        longest = max(map(len, self.names.values())) * LETTER_WIDTH
        self.step, self.slant, self.bottom = min(170, room / len(labels)), 0, y + 36
        if longest + 16 > self.step:
            self.slant = 30 if self.step > 44 else 45 if self.step > 30 else 70
            across, down = cos(radians(self.slant)), sin(radians(self.slant))
            # A slanted name and its reward reach this far to the left of their dot.
            reward = 40 if len(recorder.market.buyers) == len(recorder.groups) else 80
            reach = (longest + reward) * across
            first = (len(self.names[labels[0]]) * LETTER_WIDTH + reward) * across
            room -= max(first - self.step / 2, reach - 1.2 * self.step, 0)
            self.step, self.bottom = room / len(labels), y + 16 + (longest + reward) * down
        self.places = in_a_row(labels, self.step, (width - MARGIN - room / 2, y))

    def _name(self, label: str) -> str:
        count = len(self.recorder.groups[label])
        return short(label, LONGEST_NAME) + f" ×{count}" * (count > 1)

    def top_of(self, label: str) -> Point:
        """Where a label's arrows start and end."""
        return self.places[label][0], self.y - 13

    def draw(self) -> Iterator[Markup]:
        for label, (x, y) in self.places.items():
            yield tag(
                "g.buyer.chosen" if label == self.watched else "g.buyer",
                tag("title", f"Look inside {label}"),
                *(self._dot if self.slant else self._pill)(label, x, y),
                style=f"--own:{self.recorder.buyers.styles[label].colour}",
                data_buyer=label,
                role="button",
                tabindex=0,
            )

    def _pill(self, label: str, x: float, y: float) -> Iterator[Markup | None]:
        wide = self.step - 6
        yield tag("rect", x=x - wide / 2, y=y - 13, width=wide, height=26, rx=13)
        yield tag("text", self.names[label], x=x, y=y + 4.5)
        yield self._reward("text", label, x=x, y=y + 30)

    def _dot(self, label: str, x: float, y: float) -> Iterator[Markup]:
        wide = min(self.step - 4, 18)
        yield tag("rect", x=x - wide / 2, y=y - 13, width=wide, height=wide, rx=wide / 2)
        turn = f"translate({x + 3:.1f} {y + wide:.1f}) rotate(-{self.slant})"
        yield tag(
            "text.slanted", self._reward("tspan", label), " ", self.names[label], transform=turn
        )

    def _reward(self, kind: str, label: str, **place: float) -> Markup | None:
        """What the task has just earned the watched buyer, or another label's buyers."""
        if not self.history.buyer.outcome:
            return None
        scores, several = self.recorder.buyers, len(self.recorder.groups[label]) > 1
        if label == self.watched:
            utility, whose = self.history.utility, f"no. {self.history.buyer.index}: "
        else:
            utility, whose = scores.means("utility", [len(scores)], 1)[label].item(), "mean "
        style = f"--tone:{GOOD if utility >= 0 else BAD}"
        return tag(f"{kind}.reward", whose * several + amount(utility), style=style, **place)
