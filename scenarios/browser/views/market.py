"""The market as a network: sellers at the top, advisors in the middle, buyers at the bottom."""

from collections.abc import Iterator

from markupsafe import Markup

from agents.attacker import Attacker
from agents.gangs import Gang
from analysis.style import FAINT
from analysis.text import listed, short
from market import AskSeller, Buy
from market.advisors import Advisor
from market.buyer import Buyer
from market.support.words import counted
from market.traders import Seller, Trader
from scenarios.browser.recording.history import BuyerHistory, tone
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.buyers import BuyerRow
from scenarios.browser.views.captions import truth_about
from scenarios.browser.views.drawing.colours import BAD, GOOD, PLATFORM, quality_colour, shade
from scenarios.browser.views.drawing.markup import WIDTH, dot, legend, svg, tag
from scenarios.browser.views.drawing.shapes import (
    MARGIN,
    MAX_DRAWN,
    Grid,
    Point,
    arrow,
    in_a_row,
    marks,
    name_tag,
)
from scenarios.browser.views.platform import ATTACKER, Ranking
from scenarios.search.attackers import ADDED

MAX_OFFERS, MAX_PER_GROUP = 12, 8
UNKNOWN = "#eceef0"
TONES = {"good": GOOD, "bad": BAD, "plain": FAINT}


def draw_market(
    recorder: Recorder, history: BuyerHistory, *, truth: bool, width: int = WIDTH
) -> Markup:
    """This tick, coloured by the hidden truth or by the beliefs of the watched buyer."""
    drawing = _Drawing(recorder, history, truth, width)
    return drawing.picture() + drawing.legend()


class _Drawing:
    def __init__(self, recorder: Recorder, history: BuyerHistory, truth: bool, width: int) -> None:
        self.recorder, self.history, self.truth, self.width = recorder, history, truth, width
        self.market, self.rules = recorder.market, recorder.market.rules
        # A narrow picture needs more rows of advisors.
        band = 60 if width > 600 else 96
        self.sellers: Grid | Ranking
        if recorder.platform:
            self.sellers, self.offers_y = Ranking(recorder.platform, width), 176
        else:
            names = sorted(self.market.sellers.names[:MAX_DRAWN], key=self._category)
            self.sellers, self.offers_y = Grid(names, 19, (width, 52), 15), 110
        self.advisors = Grid(self.market.advisors.names, self.offers_y + 80, (width, band), 30)
        self.buyers = BuyerRow(recorder, history, width, self.offers_y + 156 + band)
        self.truths = {name: truth_about(history, name) for name in self.advisors.places}
        self.level_colours = [quality_colour(s, self.rules) for s in self.rules.satisfaction]

        offered = sorted(history.buyer.offered)
        ordered = [history.decision.seller] if isinstance(history.decision, Buy) else []
        # The offers share their row with a heading.
        room = width - 76
        offered = list(dict.fromkeys(ordered + offered))[: min(MAX_OFFERS, room // 36)]
        offered.sort(key=lambda name: self.sellers.places.get(name, (width, name)))
        self.offer_step = min(130, room / len(offered))
        self.offers = in_a_row(offered, self.offer_step, (72 + room / 2, self.offers_y))

    def picture(self) -> Markup:
        market, watched = self.market, self.history.buyer
        groups = [self.recorder.groups[label] for label in self.buyers.places]
        others = [buyer for group in groups for buyer in group[:MAX_PER_GROUP]]
        crowd = self.advisors.crowd(self._advisor_colour, "round")
        # A dense crowd goes beneath the watched buyer's arrows, which it would otherwise hide.
        roomy = self.advisors.roomy
        ranked = ", by public score" * bool(market.platform)
        headings = [
            (_counted(len(market.sellers.names), "seller") + ranked, 11),
            ("on offer", self.offers_y + 4),
            (self._advisors_heading(), self.advisors.top - 8),
            (self.buyers.heading, self.buyers.y - 25),
        ]
        # The layers are the same at every tick, so that a buyer keeps the keyboard's focus.
        layers = [
            tag("g", *self._sellers()),
            tag("g", *self._tethers()),
            tag("g.others", *(line for b in others if b is not watched for line in self._acts(b))),
            tag("g", *(() if roomy else crowd)),
            tag("g.watched", *self._acts(watched)),
            tag("g", *(crowd if roomy else ())),
            tag("g", *(tag("text.heading", text, x=MARGIN, y=y) for text, y in headings)),
            tag("g", *self._advisors(), *self._offers(), self._attackers()),
            tag("g", *self.buyers.draw()),
        ]
        return svg(self.width, self.buyers.bottom, "The market", *layers, role="group")

    def _advisors_heading(self) -> str:
        market = self.market
        count, peers = len(market.advisors.names), sum(bool(b.voice) for b in market.buyers)
        if peers and peers == count:
            return f"{_counted(count, 'buyer')} as advisors"
        among = [counted(peers, "buyer")] if peers else []
        if (platform := market.population.platform) and platform.advises:
            among.append("the platform")
        link = ", including " if count > 1 else ": "
        return _counted(count, "advisor") + (link + listed(among) if among else "")

    def _category(self, seller: int) -> str:
        return self.market.sellers.by_name[seller].group.category

    def _sellers(self) -> Iterator[Markup]:
        """A platform's ranking, or else the crowd, with a line and a name after each category."""
        if isinstance(self.sellers, Ranking):
            yield from self.sellers.draw(self._seller_colour, self._is_marked, self.truth)
            return
        by_name = self.market.sellers.by_name
        crowd = self.sellers.crowd(lambda name: self._seller_colour(by_name[name]), "square")
        yield tag("g.crowd", *crowd)
        ends = {self._category(name): x for name, (x, _) in self.sellers.places.items()}
        taken = 100.0
        for category, x in ends.items():
            words, x = short(category, 16), x + self.sellers.pitch / 2
            if words and x - 8 * len(words) > taken:
                yield tag("line.was", x1=x, x2=x, y1=2, y2=73)
                yield tag("text.heading", words, x=x - 4, y=11, text_anchor="end")
                taken = x

    def _attackers(self) -> Markup:
        """A mark on each attacker, since one may be honest for now. It is hidden truth."""
        grid, by_name = self.advisors, self.market.advisors.by_name
        shift = grid.pitch * 0.36
        places = [place for name, place in grid.places.items() if self._is_marked(by_name[name])]
        return marks([(ATTACKER, (x + shift, y - shift / 2)) for x, y in places], grid.pitch * 0.45)

    def _is_marked(self, trader: Trader) -> bool:
        attacks = isinstance(trader, Advisor) and isinstance(trader.behaviour, Attacker | Gang)
        return self.truth and (attacks or bool(ADDED.fullmatch(trader.group.label)))

    def _seller_colour(self, seller: Seller) -> str:
        if self.truth:
            return self.level_colours[seller.level]
        belief = self.history.seen.get(seller.name or 0)
        return UNKNOWN if belief is None else quality_colour(belief, self.rules)

    def _advisor_colour(self, name: int) -> str:
        if self.truth or self.history.buyer.strategy.informed:
            return self.truths[name][1]
        beliefs = self.history.now["advisor"]
        return shade(1 - 2 * beliefs[name]) if name in beliefs else UNKNOWN

    def _tethers(self) -> Iterator[Markup]:
        for name, (x, y) in self.offers.items():
            if home := self.sellers.places.get(name):
                size = max(self.sellers.pitch, 6.0)
                yield tag("line.tether", x1=home[0], y1=home[1] + size / 2, x2=x, y2=y - 15)
                corner = {"x": home[0] - size / 2, "y": home[1] - size / 2}
                yield tag("rect.picked", **corner, width=size, height=size)

    def _offers(self) -> Iterator[Markup]:
        for name, (x, y) in self.offers.items():
            colour = self._seller_colour(self.history.buyer.offered[name])
            wide = min(50, self.offer_step - 3)
            yield tag("rect", x=x - wide / 2, y=y - 15, width=wide, height=30, rx=5, fill=colour)
            yield name_tag(name, (x, y), colour, 14)
            if category := short(self._category(name), int(self.offer_step // 6.5)):
                yield tag("text.category", category, x=x, y=y - 19)

    def _advisors(self) -> Iterator[Markup]:
        grid = self.advisors
        asked = {query.advisor for query, _ in self.history.buyer.heard}
        for name in grid.places if grid.roomy else sorted(asked & grid.places.keys()):
            colour, (x, y) = self._advisor_colour(name), grid.places[name]
            if name in asked:
                yield tag("circle.asked", cx=x, cy=y, r=max(grid.pitch * 0.45, 11), fill=colour)
            text = "P" if self.truths[name][1] == PLATFORM else name
            yield name_tag(text, (x, y), colour, 11.5 if name < 100 else 10.5)

    def _seller_at(self, name: int) -> Point | None:
        if offer := self.offers.get(name):
            return offer[0], offer[1] + 15
        return self.sellers.places.get(name)

    def _acts(self, buyer: Buyer) -> Iterator[Markup]:
        """Its question and the answers, or else its order, or else its goods."""
        label, bold = buyer.group.label, buyer is self.history.buyer
        home = self.buyers.top_of(label)
        colour = self.recorder.buyers.styles[label].colour
        rim = max(self.advisors.pitch * 0.43, 11 * bold) + 2
        last = buyer.actions[-1] if buyer.actions else None
        if isinstance(last, Buy) and (seller := self._seller_at(last.seller)):
            if buyer.outcome:
                yield arrow("goods", seller, home, GOOD if buyer.outcome.satisfied else BAD, bold)
            else:
                yield arrow("order", home, seller, colour, bold)
        for turn, (query, answer) in enumerate(self.recorder.news.get(buyer, ())):
            if not (speaker := self.advisors.places.get(query.advisor)):
                continue
            (x, y), ink = speaker, TONES[tone(answer)]
            if not turn:
                bend = x, (y + home[1]) / 2 + 8
                yield arrow("question", home, speaker, colour, bold, rim, bend)
            if isinstance(query, AskSeller):
                if end := self._seller_at(query.seller):
                    yield arrow("answer", speaker, end, ink, bold, 0, (x, (y + end[1]) / 2))
            elif end := self.advisors.places.get(query.other):
                # An answer about another advisor arches over the crowd.
                bend = (x + end[0]) / 2, (y + end[1]) / 2 - min(70 + abs(x - end[0]) / 6, 100)
                yield arrow("answer", speaker, end, ink, bold, rim, bend)

    def legend(self) -> Markup:
        rules = self.rules
        if self.truth:
            levels = [f"{level} quality" for level in rules.levels]
            sellers = list(zip(self.level_colours, levels, strict=True))[::-1]
            truths = sorted(set(self.truths.values()))
            advisors = [(c, "platform" if c == PLATFORM else word) for word, c in truths]
        else:
            sellers = [(GOOD, "seems good"), (BAD, "seems poor")]
            advisors = [(GOOD, "seems no liar"), (shade(0), "unsure"), (BAD, "taken for a liar")]
            advisors.append((UNKNOWN, "no opinion"))
        entries = [(dot(colour, "square"), short(text, 24)) for colour, text in sellers]
        entries += [(dot(colour), short(text, 24)) for colour, text in advisors]
        for kind, text in ("question", "question"), ("answer", "answer"), ("order", "purchase"):
            entries.append((svg(26, 12, "", arrow(kind, (0, 6), (26, 6), FAINT, False)), text))
        marked = self.market.platform or any(map(self._is_marked, self.market.advisors.everybody))
        if marked and self.truth:
            entries.append((tag("b", ATTACKER), "attacker"))
        return legend(entries + (Ranking.legend(self.truth) if self.market.platform else []))


def _counted(count: int, noun: str) -> str:
    return counted(count, noun) + f", {MAX_DRAWN:,} drawn" * (count > MAX_DRAWN)
