"""One open page: its settings, its market, and what each control does."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from market.support.errors import InputError
from scenarios.browser import showcase
from scenarios.browser.config import PageConfig
from scenarios.browser.controls.fields import Slider
from scenarios.browser.controls.found_attacks import found_in
from scenarios.browser.controls.link import Link
from scenarios.browser.controls.settings import Settings
from scenarios.browser.recording.harm import Harm
from scenarios.browser.recording.history import BuyerHistory
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.selection import Selection, nearest_index
from scenarios.browser.views.bank import bank_caption
from scenarios.browser.views.captions import Caption, caption
from scenarios.browser.views.drawing.markup import WIDTH
from scenarios.browser.warm_up import WarmUp
from scenarios.language_models import language_models
from scenarios.populate import populate

SPEEDS = {"½×": 0.5, "1×": 1.0, "2×": 2.0, "5×": 5.0, "20×": 20.0, "full": float("inf")}
# A picture's width stays within these, in the units of `markup.WIDTH`.
NARROWEST, WIDEST = 260, 2000
# At high speed, all the ticks of this many seconds are drawn as one frame.
FRAME_SECONDS = 0.08


class PageSession:
    """Holds no thread and no widget. `show` is called when there is progress to report."""

    def __init__(self, config: PageConfig, show: Callable[[], None] = lambda: None) -> None:
        self.config, self._show, self.name = config, show, config.name
        self.settings = Settings(config.points)
        self.recorder: Recorder | None = None
        self.harm: Harm | None = None
        self.progress: tuple[str, float] | None = ("Opening the market", 0.0)
        self.problem = self.notice = ""
        self.playing = self.broken = False
        self.speed, self.tab, self.truth, self.width = "1×", "market", True, WIDTH
        self.selected = {"market": Selection(), "bank": Selection()}
        self.found: dict[str, str] = {}  # words for each attack that was opened from a file
        self.runs_started = 0
        self._warm_up = WarmUp(self._report)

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

    def open(self, query: str = "") -> None:
        """Start on the market of a link. What cannot be had of it is left out, and named."""
        link = Link.parse(query)
        if self.config.showcase and not query:
            self._warm_up.solve(showcase.scenario())
            link = showcase.link()
        self.selected["market"].label = link.watch
        try:
            name = link.scenario or self.name
            points = self.config.points_named(name)
            point = Slider("point", 0, 0, len(points) - 1).read(link.point or 0)
            settings, reasons = Settings(points, int(point)).with_keys(link.changes)
            self._start(settings)
            self.name = name
        except InputError as error:
            if not query:
                raise
            self.reset()
            raise InputError(f"This is not the market of the link. {error}") from None
        if reasons:
            raise InputError(f"Part of the link is left out. {' '.join(reasons[:5])}")

    @property
    def link(self) -> str:
        """The query by which `open` comes back to this market."""
        settings, watched = self.settings, self.selected["market"].label
        return str(Link(self.name, str(settings.point or ""), watched, settings.changes))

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
        self._start(Settings(self.config.points_named(name)), afresh=True)
        self.name, self.playing = name, False

    def choose_point(self, point: str) -> None:
        settings, reasons = self.settings.at_point(nearest_index(point, len(self.settings.points)))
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
        self._warm_up.solve(scenario, *([reference] if reference else []))
        self._warm_up.compile(scenario)
        self.recorder = Recorder(populate(scenario, 0))
        if settings is not self.settings or not self.harm:
            # A comparison plays many markets out of sight, which a language model would bill.
            free = not language_models(scenario)
            self.harm = Harm(scenario, reference) if reference and free else None
        self.settings, self.broken, self.progress = settings, False, None
        self.runs_started += 1
        for tab, sizes in self.recorder.sizes.items():
            self.selected[tab] = (Selection() if afresh else self.selected[tab]).among(sizes)
        if afresh or self.tab not in self.tabs:
            self.tab = self.tabs[0]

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
        selection.label = list(selection.sizes)[nearest_index(place, len(selection.sizes))]
        selection.member = selection.member if self.tab == "bank" else 0

    def choose_member(self, index: str | int) -> None:
        self.selection.member = nearest_index(index, self.selection.sizes[self.selection.label])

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
        deadline, seconds = monotonic() + FRAME_SECONDS, 0.0
        while self.can_step and seconds < FRAME_SECONDS and monotonic() < deadline:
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
