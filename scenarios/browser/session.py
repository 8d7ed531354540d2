"""One open page: its settings, its market, and what each control does."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from time import monotonic
from urllib.parse import urlencode

from market.support.errors import InputError
from scenarios.browser.config import PageConfig
from scenarios.browser.controls.attacks import is_by_sellers
from scenarios.browser.controls.fields import WITH
from scenarios.browser.controls.found_attacks import found_in, victims_in
from scenarios.browser.controls.link import WATCH_KEYS, Link
from scenarios.browser.controls.settings import Settings
from scenarios.browser.recording.harm import Harm
from scenarios.browser.recording.history import BuyerHistory
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.selection import Selection, nearest_index, openings
from scenarios.browser.views.bank import bank_caption
from scenarios.browser.views.captions import Caption, caption
from scenarios.browser.views.drawing.markup import WIDTH
from scenarios.browser.warm_up import compile_kernels, solve_policies
from scenarios.language_models import calls_of, language_models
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
        self.awaited: Future[None] | None = None
        """A tick that waits for a language model in another thread. It has the market meanwhile."""
        self._stops_at_delivery = False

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
        link = Link(query or self.config.first_link)
        name = link.choice("scenario", self.name, self.config.titles)
        points = self.config.points_named(name)
        plain = Settings(points, link.index("point", 0, len(points)))
        settings, reasons = plain.with_keys(link.changes)
        try:
            self._start(settings, afresh=True)
        except InputError as error:
            if not settings.changes:
                raise
            self._start(plain, afresh=True)
            reasons.append(f"Its settings do not fit together. {error}")
        self.name, self.tab = name, link.choice("tab", self.tab, self.tabs)
        for tab, (label, member) in WATCH_KEYS.items():
            chosen = self.selected[tab]
            chosen.label = link.choice(label, chosen.label, chosen.sizes)
            chosen.member = link.index(member, chosen.member, chosen.sizes.get(chosen.label, 0))
        self._follow()
        if reasons := link.reasons + reasons:
            raise InputError(f"Part of the link is left out. {' '.join(reasons)}")

    @property
    def link(self) -> str:
        """The query by which `open` comes back to this market, and to what is looked at."""
        point = self.settings.point
        keys = {
            "scenario": self.name,
            **({"point": point} if point else {}),
            **self.settings.changes,
        }
        for tab in self.tabs:
            chosen = self.selected[tab]
            keys |= zip(WATCH_KEYS[tab], (chosen.label, chosen.member), strict=True)
        keys |= {"tab": self.tab} if len(self.tabs) > 1 else {}
        return urlencode({k: str(v).lower() if isinstance(v, bool) else v for k, v in keys.items()})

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
        """Add the first attack in a file to this market, and offer the others.

        The buyers that they were found on join too, if the page offers them.
        """
        found = found_in(name, text)
        if "attack" not in self.settings.fields:
            raise InputError("This scenario has no buyers to attack.")
        settings = self.settings.with_key("attack", "").with_key("attack", next(iter(found)))
        victims = [] if is_by_sellers(next(iter(found))) else victims_in(text)
        for victim in victims:
            settings = settings.with_key(WITH + victim, True)
        self._start(settings)
        self.found |= found
        self.notice = f"The attack in {name} is added to the market on this page."
        if victims and victims[0] in self.selected["market"].sizes:
            self.tab = "market"
            self.choose_label(victims[0])
        elif victims:
            self.notice += f" It was found on “{victims[0]:.60}”, which this page does not offer."
        if len(found) > 1:
            self.notice += (
                f" It is the first of {len(found)}, which are all in the list of attacks."
            )

    def _start(self, settings: Settings, *, afresh: bool = False) -> None:
        scenario, reference = settings.scenario, settings.reference
        solve_policies(self._report, scenario, *(reference[:1] if reference else []))
        compile_kernels(scenario)
        calls_of(scenario, self.config.calls)
        market, free = populate(scenario, 0), not language_models(scenario)
        # A language model would bill what is played out of sight. So its market is compared with
        # no other, and all buyers are followed, which spares `_follow` a second run.
        members = range(0 if free else len(market.buyers))
        self.recorder, self.awaited = Recorder(market, members), None
        if settings is not self.settings or not self.harm:
            self.harm = Harm(scenario, *reference) if reference and free else None
        self.settings, self.broken, self.progress = settings, False, None
        self.runs_started += 1
        for tab, opening in openings(scenario, self.recorder).items():
            self.selected[tab] = opening if afresh else self.selected[tab].within(opening)
        if afresh or self.tab not in self.tabs:
            self.tab = self.tabs[0]
        self._follow()

    def _follow(self) -> None:
        """If the chosen buyer has not been followed, play the same run again up to this tick."""
        recorder, chosen = self.recorder, self.selected["market"]
        if not recorder or not chosen.sizes or self.broken:
            return
        if recorder.groups[chosen.label][chosen.member] not in recorder.histories:
            self._report("Following that buyer from the start", 0.5)
            again = Recorder(populate(self.settings.scenario, 0), [chosen.member])
            while again.market.tick < recorder.market.tick:
                again.step()
            self.recorder, self.progress = again, None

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
        return self.recorder.histories[self.recorder.groups[buyer.label][buyer.member]]

    def caption(self) -> Caption:
        recorder = self.recorder
        assert recorder is not None
        if recorder.bank and self.tab == "bank":
            return bank_caption(recorder.bank)
        return caption(recorder, self.history)

    def choose_tab(self, tab: str) -> None:
        self.tab = tab if tab in self.tabs else self.tab

    def resize(self, width: int) -> None:
        self.width = min(max(int(width), NARROWEST), WIDEST)

    def choose_truth(self, truth: bool) -> None:
        self.truth = truth

    def choose_label(self, label: str) -> None:
        """Another banker keeps the customer, so that two can be compared on one.

        A label that has left the market since it was clicked changes nothing.
        """
        if label in (selection := self.selection).sizes:
            selection.label = label
            selection.member = selection.member if self.tab == "bank" else 0

    def choose_member(self, index: str | int) -> None:
        self.selection.member = nearest_index(index, self.selection.sizes[self.selection.label])
        self._follow()

    # Time.

    @property
    def can_step(self) -> bool:
        return self.recorder is not None and self.recorder.market.running and not self.broken

    def choose_speed(self, speed: str) -> None:
        self.speed = speed

    def play(self) -> None:
        self.playing, self._stops_at_delivery = self.can_step, False

    def pause(self) -> None:
        self.playing = False

    def tick(self) -> None:
        self.playing = False
        self._step()

    def round(self) -> None:
        """On to the tick in which goods next arrive."""
        self.tick()
        if self.awaited:
            self.playing = self._stops_at_delivery = True
            return
        while self.can_step and self.recorder and self.recorder.market.round_is_open:
            self._step()

    def advance(self) -> float:
        """Play one frame's ticks. Returns how many seconds the last of them should stay on show."""
        deadline, seconds = monotonic() + FRAME_SECONDS, 0.0
        while self.can_step and seconds < FRAME_SECONDS and monotonic() < deadline:
            self._step()
            if self.awaited:
                break
            seconds += self._seconds_on_show()
        self.playing = self.can_step
        return seconds

    def collect(self) -> float:
        """Take in the awaited tick, which is done. Returns how long it should stay on show."""
        assert self.awaited and self.recorder
        awaited, self.awaited = self.awaited, None
        self._play_tick(awaited.result)
        if self._stops_at_delivery and not self.recorder.market.round_is_open:
            self.playing = False
        return 0.0 if self._stops_at_delivery else self._seconds_on_show()

    def _seconds_on_show(self) -> float:
        assert self.recorder is not None
        shown = self.tab == "market" or not self.recorder.market.round_is_open
        return self.caption().seconds / SPEEDS[self.speed] if shown else 0.0

    def _step(self) -> None:
        if not self.recorder or not self.can_step or self.awaited:
            return
        if language_models(self.settings.scenario):
            self.awaited = self.config.play_in_turn(self.recorder.step)
        else:
            self._play_tick(self.recorder.step)

    def _play_tick(self, step: Callable[[], None]) -> None:
        """If the step raises, the market is left half-way through a tick, and stays broken."""
        playing, self.playing, self.broken = self.playing, False, True
        step()
        self.playing, self.broken = playing, False

    def dismiss(self) -> None:
        self.problem = self.notice = ""
