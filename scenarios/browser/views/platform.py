"""A platform: its ranking in the picture of the market, its frauds and bans, and its measures."""

from collections.abc import Callable, Iterator

import pandas as pd
from markupsafe import Markup

from analysis.platform import ANSWERS, RATIOS
from analysis.style import FAINT
from analysis.text import money, true_minus
from market.traders import Seller
from scenarios.browser.recording.platform import PlatformHistory
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.captions import changed
from scenarios.browser.views.drawing.colours import BOUGHT, NEUTRAL
from scenarios.browser.views.drawing.markup import dot, log, section, tag
from scenarios.browser.views.drawing.shapes import MAX_DRAWN, Point, in_a_row, marks, strokes

# The report has these answers too, and the page has no room for them.
LEFT_OUT = ("top_share", "top_cost", "restart_rate", "newcomers_selling", "kept_out")
ATTACKER, BANNED, RENAMED = "▲", "✕", "★"
# A name is marked as new for this many rounds.
NEW_FOR = 3
REVIEWS = {"good": FAINT, "bad": NEUTRAL, "bought": BOUGHT}
# The reviews stand on one line, and the bars on another below it. The scale is to their left.
REVIEWS_Y, REVIEWS_HEIGHT, BARS_Y, BARS_HEIGHT, LEFT = 46, 30, 122, 62, 46


def draw_platform(recorder: Recorder) -> Markup:
    """It is empty in a market with no platform."""
    if not (history := recorder.platform):
        return Markup()
    rules = recorder.market.rules
    lines = [f"Round {each.round}: {'. '.join(changed(each, rules))}" for each in history.changes]
    news = log("Frauds and bans", lines or ["There are none yet."])
    sizes = {label: len(group) for label, group in recorder.groups.items()}
    means = recorder.buyers.overall()
    utility = sum(sizes[label] * mean for label, mean in means.items())
    totals = history.platform.books.totals | {"utility": utility, "tasks": sum(sizes.values())}
    sums = pd.Series(totals)
    figures = []
    for name in (name for name in ANSWERS if name not in LEFT_OUT):
        metric, (of, per) = ANSWERS[name], RATIOS[name](sums)
        text = "–"
        if per > 0 and len(recorder.buyers):
            mean = of / per
            text = money(mean, rules.stake) if metric.paid_to else true_minus(metric.show(mean))
        figures.append(tag("div", tag("b", text), metric.title))
    return news + section("The platform in this run so far", "", tag("div.answers", *figures))


class Ranking:
    """Like a `Grid`, it has `places`, to which arrows point, and a `pitch`."""

    def __init__(self, history: PlatformHistory, width: int) -> None:
        self.history, self.members, self.width = history, history.ranking[:MAX_DRAWN], width
        room = width - LEFT
        self.step = min(room / len(self.members), 60)
        self.numbered = self.step >= 6 * len(str(max(m.name for m in self.members))) + 4
        self.pitch = min(self.step, 20 if self.numbered else 6)
        names = [member.name for member in self.members]
        self.places = in_a_row(names, self.step, (LEFT + room / 2, BARS_Y + 2 + self.pitch / 2))

    def draw(
        self, colour: Callable[[Seller], str], is_marked: Callable[[Seller], bool], truth: bool
    ) -> Iterator[Markup]:
        """Only with the `truth` are bought reviews, new names and attackers told from others."""
        for share in (0, 0.5, 1):
            y = BARS_Y - BARS_HEIGHT * float(share)
            yield tag("line.grid", x1=LEFT, x2=self.width, y1=y, y2=y)
            yield tag("text.tick", f"{share:.0%}", x=LEFT - 4, y=y + 3, text_anchor="end")
        yield tag("text.tick", "reviews", x=LEFT - 4, y=REVIEWS_Y, text_anchor="end")
        bars, signs = [], []
        for member in self.members:
            seller, (x, y) = member.seller, self.places[member.name]
            height = max(BARS_HEIGHT * member.score, 1.5)
            bars.append((colour(seller), (x, BARS_Y), height))
            renamed = seller.named_in > max(seller.identity[1], seller.model.round - NEW_FOR)
            sign = BANNED if member.banned else RENAMED if truth and renamed else ""
            if sign := sign or ATTACKER * (is_marked(seller) or (truth and member.attacker)):
                signs.append((sign, (x, BARS_Y - height - 2)))
            if self.numbered:
                yield tag("text.name", member.name, x=x, y=y + 4, font_size=11)
        yield from strokes(bars, self.step * 0.8)
        yield from strokes(self._reviews(truth), self.step * 0.6)
        yield marks(signs, min(max(self.step * 1.5, 8), 12))

    def _reviews(self, truth: bool) -> Iterator[tuple[str, Point, float]]:
        """A stack of the last round's reviews for each seller."""
        counts = self.history.reviews
        most = max(sum(counts[name, kind] for kind in REVIEWS) for name in self.places)
        unit = REVIEWS_HEIGHT / max(most, 8)
        for name, (x, _) in self.places.items():
            y = float(REVIEWS_Y)
            for kind, colour in REVIEWS.items():
                if height := unit * counts[name, kind]:
                    yield colour if truth or colour != BOUGHT else REVIEWS["good"], (x, y), height
                    y -= height

    @staticmethod
    def legend(truth: bool) -> list[tuple[Markup, str]]:
        kinds = [kind for kind in REVIEWS if truth or kind != "bought"]
        entries = [(dot(REVIEWS[kind], "square"), f"{kind} review") for kind in kinds]
        return entries + [(tag("b", BANNED), "banned")] + [(tag("b", RENAMED), "new name")] * truth
