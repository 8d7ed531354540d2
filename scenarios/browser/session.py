"""One open page: its settings, its market, and what each control does."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock
from time import monotonic
from urllib.parse import parse_qsl, urlencode

from agents.planning.library import policy_for
from market.errors import InputError
from scenarios.browser.attacks import found_in
from scenarios.browser.fields import WITH, Slider
from scenarios.browser.harm import Harm
from scenarios.browser.history import BuyerHistory
from scenarios.browser.recorder import Recorder
from scenarios.browser.settings import PageConfig, Settings
from scenarios.browser.showcase import BUYER, showcase_seed
from scenarios.browser.views.bank import bank_caption
from scenarios.browser.views.captions import Caption, caption
from scenarios.browser.views.markup import WIDTH
from scenarios.catalogue import builtin_file, builtins
from scenarios.loading import load
from scenarios.populate import policy_specs, populate
from scenarios.runner.points import Point, points_of
from scenarios.schema.scenario import Scenario

SPEEDS = {"½×": 0.5, "1×": 1.0, "2×": 2.0, "5×": 5.0, "20×": 20.0, "full": float("inf")}
NARROWEST, WIDEST = 260, 2000  # of the pictures, in their own units
FRAME = 0.08  # seconds; at high speed, the ticks of a frame are drawn as one
YOURS = "yours"  # the scenario that the page was opened with if that is no built-in

_solving = Lock()  # two pages that need one policy solve it once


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


class Session:
    """Holds no thread and no widget. `show` is called when there is progress to report."""

    def __init__(self, config: PageConfig, show: Callable[[], None] = lambda: None) -> None:
        self._config, self._show, scenario = config, show, config.scenario
        self.titles = builtins()
        same = [name for name, title in self.titles.items() if title == scenario.title]
        self.name = next((name for name in same if load(builtin_file(name)) == scenario), YOURS)
        if self.name == YOURS:
            self.titles = {YOURS: f"Yours: {scenario.title}"} | self.titles
        self.settings = Settings(config.points)
        self.recorder: Recorder | None = None
        self.harm: Harm | None = None
        self.progress: tuple[str, float] | None = ("Opening the market", 0.0)
        self.problem = self.notice = ""
        self.playing = self.broken = False
        self.speed, self.tab, self.truth, self.width = "1×", "market", True, WIDTH
        self.selected = {"market": Selection(), "bank": Selection()}
        self.found: dict[str, str] = {}  # words for each attack that was opened from a file
        self.runs = 0  # started so far
        self._warm: set[str] = set()  # the strategies that have played

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn what goes wrong into a message. Users' own classes may raise anything."""
        try:
            yield
        except InputError as error:
            self.problem = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("The market stopped")
            self.problem = f"{type(error).__name__}: {error}"
        finally:
            self.progress = None

    # Settings. Each change starts the run again, so what is watched is always what is downloaded.

    def open(self, link: str = "") -> None:
        """Start on the market of a link. What cannot be had of it is left out, and named."""
        given, reasons = dict(parse_qsl(link)), []
        watched = given.pop("watch", BUYER if self._config.showcase and not link else "")
        self.selected["market"].label = watched
        if self._config.showcase and not link:
            self._solve(self.settings.with_key(WITH + BUYER, True).scenario)
            given = {WITH + BUYER: "true", "seed": str(showcase_seed())}
        try:
            name = given.pop("scenario", self.name)
            points = self._points(name)
            point = Slider("point", 0, 0, len(points) - 1).read(given.pop("point", 0))
            settings, reasons = Settings(points, int(point)).with_keys(given)
            self._start(settings)
            self.name = name
        except InputError as error:
            if not link:
                raise
            self.reset()
            raise InputError(f"This is not the market of the link. {error}") from None
        if reasons:
            raise InputError(f"Part of the link is left out. {' '.join(reasons[:5])}")

    @property
    def link(self) -> str:
        """The query by which `open` comes back to this market."""
        settings, watched = self.settings, self.selected["market"].label
        point = {"point": settings.point} if settings.point else {}
        keys = {
            k: str(v).lower() if isinstance(v, bool) else v for k, v in settings.changes.items()
        }
        watch = {"watch": watched} if watched else {}
        return urlencode({"scenario": self.name} | point | keys | watch)

    def reset(self) -> None:
        self.playing = False
        self._start(self.settings)

    def set_key(self, key: str, value: object) -> None:
        """Take the value of any input."""
        choices = {
            "scenario": self.choose_scenario,
            "point": self.choose_point,
            "label": self.choose_label,
            "member": self.choose_member,
        }
        if key in choices:
            choices[key](str(value))
        elif (settings := self.settings.with_key(key, value)) is not self.settings:
            self._start(settings)

    def choose_scenario(self, name: str) -> None:
        self._start(Settings(self._points(name)), afresh=True)
        self.name, self.playing = name, False

    def _points(self, name: str) -> list[Point]:
        if name not in self.titles:
            raise InputError(f"There is no scenario “{name:.60}” here.")
        if name == self.name:
            return self.settings.points
        return self._config.points if name == YOURS else points_of(load(builtin_file(name)))

    def choose_point(self, point: str) -> None:
        settings, reasons = self.settings.at_point(_within(point, len(self.settings.points)))
        self._start(settings)
        if reasons:
            self.notice = f"Your settings are kept, except for these. {' '.join(reasons)}"

    def open_attack(self, name: str, text: str) -> None:
        """Add the first attack in a file to this market, and offer the others."""
        found = found_in(name, text)
        if "attack" not in self.settings.fields:
            raise InputError("This scenario has no buyers to attack.")
        self._start(self.settings.with_key("attack", "").with_key("attack", next(iter(found))))
        self.found |= found
        self.notice = f"The attack in {name} is added to the market on this page."
        if len(found) > 1:
            self.notice += (
                f" It is the first of {len(found)}, which are all in the list of attacks."
            )

    def _start(self, settings: Settings, *, afresh: bool = False) -> None:
        scenario, reference = settings.scenario, settings.reference
        self._solve(scenario, *([reference] if reference else []))
        if not self._warm >= (strategies := {buyer.strategy for buyer in scenario.buyers}):
            _warm_up(scenario)
            self._warm |= strategies
        self.recorder = Recorder(populate(scenario, 0))
        if settings is not self.settings or not self.harm:
            self.harm = Harm(scenario, reference) if reference else None
        self.settings, self.broken, self.progress = settings, False, None
        self.runs += 1
        for tab, sizes in self.recorder.sizes.items():
            self.selected[tab] = (Selection() if afresh else self.selected[tab]).among(sizes)
        if afresh or self.tab not in self.tabs:
            self.tab = self.tabs[0]

    def _solve(self, *scenarios: Scenario) -> None:
        needed = dict.fromkeys(spec for scenario in scenarios for spec in policy_specs(scenario))
        for done, spec in enumerate(needed, 1):
            self._report(f"Solving policy {done} of {len(needed)}", done / (len(needed) + 2))
            with _solving:
                policy_for(spec)
        self._report("Opening the market", 1 - 1 / (len(needed) + 2))

    def _report(self, doing: str, done: float) -> None:
        self.progress = doing, done
        self._show()

    # What is looked at.

    @property
    def tabs(self) -> list[str]:
        return [tab for tab, selection in self.selected.items() if selection.sizes]

    @property
    def selection(self) -> Selection:
        return self.selected[self.tab]

    @property
    def history(self) -> BuyerHistory:
        assert self.recorder is not None
        buyer = self.selected["market"]
        return self.recorder.history(self.recorder.groups[buyer.label][buyer.member])

    def caption(self) -> Caption:
        recorder = self.recorder
        assert recorder is not None
        return caption(recorder, self.history) if self.tab == "market" else bank_caption(recorder)

    def choose_tab(self, tab: str) -> None:
        self.tab = tab if tab in self.tabs else self.tab

    def resize(self, width: int) -> None:
        self.width = min(max(int(width), NARROWEST), WIDEST)

    def choose_truth(self, truth: bool) -> None:
        self.truth = truth

    def choose_label(self, place: str | int) -> None:
        """Another banker keeps the customer, so that two can be compared on one."""
        selection = self.selection
        selection.label = list(selection.sizes)[_within(place, len(selection.sizes))]
        selection.member = selection.member if self.tab == "bank" else 0

    def choose_member(self, index: str | int) -> None:
        self.selection.member = _within(index, self.selection.sizes[self.selection.label])

    # Time.

    @property
    def can_step(self) -> bool:
        return self.recorder is not None and self.recorder.market.running and not self.broken

    def choose_speed(self, speed: str) -> None:
        self.speed = speed

    def play(self) -> None:
        self.playing = self.can_step

    def pause(self) -> None:
        self.playing = False

    def tick(self) -> None:
        self.playing = False
        self._step()

    def round(self) -> None:
        """On to the tick in which goods next arrive."""
        self.tick()
        while self.can_step and self.recorder and self.recorder.market.round_is_open:
            self._step()

    def advance(self) -> float:
        """Play one frame's ticks. Returns how many seconds the last of them should stay on show."""
        deadline, seconds = monotonic() + FRAME, 0.0
        while self.can_step and seconds < FRAME and monotonic() < deadline:
            self._step()
            assert self.recorder is not None
            if self.tab == "market" or not self.recorder.market.round_is_open:
                seconds += self.caption().seconds / SPEEDS[self.speed]
        self.playing = self.can_step
        return seconds

    def _step(self) -> None:
        if self.recorder and self.can_step:
            playing, self.playing, self.broken = self.playing, False, True
            self.recorder.step()  # if this raises, the market is left half-way through a tick
            self.playing, self.broken = playing, False

    def dismiss(self) -> None:
        self.problem = self.notice = ""


def _within(typed: str | int, count: int) -> int:
    return int(max(min(float(typed or 0), count - 1), 0))


def _warm_up(scenario: Scenario) -> None:
    """Play a round out of sight, so that compiling does not hold up the first ticks."""
    market = populate(scenario, 0)
    if len(market.buyers) <= 100:
        market.step()
        while market.round_is_open:
            market.step()
