"""One open page: its settings, its market, and what each control does."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.pool import AsyncResult
from threading import Lock
from time import monotonic
from typing import Literal
from urllib.parse import parse_qsl, urlencode

from agents.solvers.library import policy_for
from market.buyer import Buyer
from market.support.errors import InputError
from scenarios.browser.config import PageConfig
from scenarios.browser.controls.attacks import found_in, is_by_sellers, victims_in
from scenarios.browser.controls.fields import WITH
from scenarios.browser.controls.selection import KEYS, Selection
from scenarios.browser.controls.settings import Settings
from scenarios.browser.recording.harm import Harm
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.bank import bank_caption
from scenarios.browser.views.captions import Caption, caption
from scenarios.browser.views.drawing.markup import WIDTH
from scenarios.populate import populate
from scenarios.population import policy_specs
from scenarios.schema.scenario import Scenario

SPEEDS = {"½×": 0.5, "1×": 1.0, "2×": 2.0, "5×": 5.0, "20×": 20.0, "full": float("inf")}
# A picture's width stays within these, in the units of `markup.WIDTH`.
NARROWEST, WIDEST = 260, 2000
# At high speed, all the ticks of this many seconds are drawn as one frame.
FRAME_SECONDS = 0.08
# With more buyers than this, playing a round ahead takes longer than compiling does.
MOST_REHEARSED = 100

_solving = Lock()  # two pages that need one policy solve it once
_compiled_strategies: set[str] = set()


class PageSession:
    """Holds no widget. `show` is called when there is progress to report.

    It has a `recorder` and a `selection` once a market has been opened.
    """

    recorder: Recorder
    selection: Selection

    def __init__(self, config: PageConfig, show: Callable[[], None] = lambda: None) -> None:
        self.config, self._show, self.settings = config, show, Settings(config)
        self.harm: Harm | None = None
        self.progress: tuple[str, float] | None = ("Opening the market", 0.0)
        self.problem = self.notice = ""
        self.speed, self.truth, self.width = "1×", True, WIDTH
        self.found: dict[str, str] = {}  # words for each attack that was opened from a file
        self.runs_started = 0
        self.sound = False
        """Whether there is a market, and no error has left it half-way through a tick."""
        self.until: Literal["tick", "round", "end"] | None = None
        """How far the market is to be played."""
        self.awaited: AsyncResult[None] | None = None
        """A tick that waits for a language model in another thread. It has the market meanwhile."""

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

    def dismiss(self) -> None:
        self.problem = self.notice = ""

    # Settings. Each change starts the run again, so what is watched is always what is downloaded.

    def open(self, query: str = "") -> None:
        """Start on the market of a link. What cannot be had of it is left out, and named."""
        link = dict(parse_qsl(query or self.config.first_link, keep_blank_values=True))
        changes = {key: value for key, value in link.items() if key not in KEYS}
        settings, reasons = self.settings.with_keys(changes)
        try:
            self._start(settings)
        except InputError as error:
            self._start(settings.without(""))
            reasons.append(f"Its settings do not fit together. {error}")
        reasons += self.selection.choose(link)
        self._follow()
        if reasons:
            raise InputError(f"Part of the link is left out. {' '.join(reasons)}")

    @property
    def link(self) -> str:
        """The query by which `open` comes back to this market, and to what is looked at."""
        keys = {"scenario": self.settings.name, **self.settings.changes, **self.selection.values}
        return urlencode({k: str(v).lower() if isinstance(v, bool) else v for k, v in keys.items()})

    def reset(self) -> None:
        self.until = None
        self._start(self.settings)

    def set_key(self, key: str, value: object) -> None:
        """Take the value of any input."""
        if key in KEYS:
            if reasons := self.selection.choose({key: value}):
                raise InputError(reasons[0])
            self._follow()
        elif key == "point":
            settings, reasons = self.settings.at_point(value)
            self._start(settings)
            if reasons:
                self.notice = f"Your settings are kept, except for these. {' '.join(reasons)}"
        elif (settings := self.settings.with_key(key, value)) is not self.settings:
            self._start(settings)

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
        if victims and self.selection.choose({"tab": "market", "watch": victims[0]}):
            self.notice += f" It was found on “{victims[0]:.60}”, which this page does not offer."
        if len(found) > 1:
            self.notice += f" It is the first of {len(found)}, all now in the list of attacks."

    def _start(self, settings: Settings) -> None:
        scenario, reference = settings.scenario, settings.reference
        self._warm_up(scenario, reference[0] if reference else scenario)
        scenario.calls(self.config.calls)
        market, free = populate(scenario, 0), not scenario.language_models
        # A language model would bill what is played out of sight. So its market is compared with
        # no other, and all buyers are followed, which spares `_follow` a second run.
        self.recorder = Recorder(market, range(0 if free else len(market.buyers)))
        if settings is not self.settings or not self.harm:
            self.harm = Harm(scenario, *reference) if reference and free else None
        goes_on = self.runs_started and settings.name == self.settings.name
        earlier = self.selection.values if goes_on else {}
        self.selection = Selection(scenario, self.recorder)
        self.selection.choose(earlier)
        self.until = "end" if goes_on and self.until == "end" else None
        self.settings, self.sound, self.progress, self.awaited = settings, True, None, None
        self.runs_started += 1
        self._follow()

    def _warm_up(self, scenario: Scenario, reference: Scenario) -> None:
        """Solve the policies, and compile a new strategy's kernels, so that no tick waits."""
        needed = dict.fromkeys([*policy_specs(scenario), *policy_specs(reference)])
        for done, spec in enumerate(needed, 1):
            self._report(f"Solving policy {done} of {len(needed)}", done / (len(needed) + 2))
            with _solving:
                policy_for(spec)
        self._report("Opening the market", 1 - 1 / (len(needed) + 2))
        new = {buyer.strategy for buyer in scenario.buyers} - _compiled_strategies
        small = sum(buyer.count for buyer in scenario.buyers) <= MOST_REHEARSED
        if new and small and not scenario.language_models:
            market = populate(scenario, 0)
            while market.round_is_open or not market.tick:
                market.step()
            _compiled_strategies.update(new)

    def _follow(self) -> None:
        """If the chosen buyer has not been followed, play the same run again up to this tick."""
        if self.sound and self.recorder.groups and self.buyer not in self.recorder.histories:
            self._report("Following that buyer from the start", 0.5)
            again = Recorder(populate(self.settings.scenario, 0), [self.selection.values["buyer"]])
            while again.market.tick < self.recorder.market.tick:
                again.step()
            self.recorder, self.progress = again, None

    def _report(self, doing: str, done: float) -> None:
        self.progress = doing, done
        self._show()

    # What is looked at.

    @property
    def buyer(self) -> Buyer:
        chosen = self.selection.values
        return self.recorder.groups[chosen["watch"]][chosen["buyer"]]

    @property
    def at_bank(self) -> bool:
        return self.selection.values["tab"] == "bank"

    def caption(self) -> Caption:
        if self.recorder.bank and self.at_bank:
            return bank_caption(self.recorder.bank)
        return caption(self.recorder, self.recorder.histories[self.buyer])

    def resize(self, width: int) -> None:
        self.width = min(max(int(width), NARROWEST), WIDEST)

    def choose_truth(self, truth: bool) -> None:
        self.truth = truth

    # Time.

    @property
    def can_step(self) -> bool:
        return self.sound and self.recorder.market.running

    @property
    def playing(self) -> bool:
        return self.until in ("round", "end") and self.can_step

    def choose_speed(self, speed: str) -> None:
        self.speed = speed

    def play(self) -> None:
        self.until = "end"

    def pause(self) -> None:
        self.until = "tick" if self.awaited else None

    def tick(self) -> None:
        self.until = "tick"
        self.advance()

    def round(self) -> None:
        """On to the tick in which goods next arrive."""
        self.until = "round"
        self.advance()

    def advance(self) -> float:
        """Play one frame's ticks. Returns how many seconds the last of them should stay on show."""
        deadline, seconds = monotonic() + FRAME_SECONDS, 0.0
        while self.until and (self.awaited or self.can_step):
            # A reply that was waited for is drawn before the next wait, at any speed.
            waited = bool(self.awaited)
            if not self._step():
                return 0.0
            delivered = not self.recorder.market.round_is_open
            if self.until == "tick" or (self.until == "round" and delivered):
                break
            if self.until == "end" and (delivered or not self.at_bank):
                seconds += self.caption().seconds / SPEEDS[self.speed]
            late = self.until == "end" and monotonic() >= deadline
            if waited or late or seconds >= FRAME_SECONDS:
                return seconds
        self.until = None
        return seconds

    def _step(self) -> bool:
        """Play a tick. Returns False while a language model has yet to reply."""
        step = self.recorder.step
        if self.settings.scenario.language_models:
            self.awaited = self.awaited or self.config.caller.apply_async(step)
            if not self.awaited.ready():
                return False
            step, self.awaited = self.awaited.get, None
        self.sound = False
        step()
        self.sound = True
        return True
