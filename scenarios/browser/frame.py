"""All that page.vue shows of a session, as plain data. Its parts travel only when they change."""

from functools import lru_cache
from typing import Any

from analysis.report.participants import describe_banker, describe_strategy
from analysis.text import coordinate_text, short
from scenarios.browser.controls.attacks import MAX_FILE_BYTES, describe
from scenarios.browser.controls.fields import WITH, Choice, idle_keys
from scenarios.browser.controls.settings import Settings
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.session import SPEEDS, PageSession
from scenarios.browser.views.bank import draw_customer, draw_game
from scenarios.browser.views.captions import story_so_far
from scenarios.browser.views.comparison import draw_comparison, draw_harm
from scenarios.browser.views.inside import draw_inside
from scenarios.browser.views.market import draw_market
from scenarios.browser.views.platform import draw_platform
from scenarios.runner.points import sets_key

MAX_LISTED_POINTS = 1000


def status(session: PageSession) -> dict[str, Any]:
    """The state of the buttons and the clock."""
    names = "playing", "can_step", "problem", "notice", "progress", "speed", "truth"
    state = {name: getattr(session, name) for name in names}
    state |= {"waiting": bool(session.awaited), "speeds": list(SPEEDS)}
    if not session.runs_started:
        return state | {"tick": 0, "tabs": []}
    market, selection = session.recorder.market, session.selection
    state |= {"round": market.round, "rounds": market.rounds, "tick": market.tick}
    return state | {"tabs": selection.tabs, "subject": f"{session.runs_started} {selection.values}"}


def views(session: PageSession) -> dict[str, str]:
    """The HTML of each view on the open tab, by the name that page.vue has for it."""
    recorder, chosen, width = session.recorder, session.selection.values, session.width
    sentences = _sentences(session.settings)[chosen["tab"]]
    shown = {"caption": session.caption().html()}
    if session.at_bank and (bank := recorder.bank):
        label, stake = chosen["banker"], bank.largest_payoff
        return shown | {
            "comparison": draw_comparison(bank.scores, bank.rounds, stake, label, width, 320),
            "game": draw_game(bank, sentences),
            "customer": draw_customer(bank, label, chosen["customer"]),
        }
    label, history, harm = chosen["watch"], recorder.histories[session.buyer], session.harm
    return shown | {
        "story": story_so_far(history),
        "market": draw_market(recorder, history, truth=session.truth, width=width),
        "inside": draw_inside(history, recorder.buyers.styles[label].colour, sentences[label]),
        "harm": draw_harm(harm, recorder.market.rules.stake) if harm else "",
        "platform": draw_platform(recorder),
        "comparison": _comparison(recorder, label, width, len(recorder.buyers)),
    }


@lru_cache(maxsize=2)
def _comparison(recorder: Recorder, label: str, width: int, rounds_closed: int) -> str:
    """It changes only when a round closes, so `rounds_closed` keys the cache."""
    market = recorder.market
    return draw_comparison(recorder.buyers, market.rounds, market.rules.stake, label, width)


@lru_cache(maxsize=4)
def _sentences(settings: Settings) -> dict[str, dict[str, str]]:
    """For each tab, the report's sentence on each label."""
    scenario, files = settings.scenario, settings.scenario.files
    buyers = *settings.base.buyers, *scenario.buyers
    bankers = {banker.label: banker.model_dump(exclude_none=True) for banker in scenario.bankers}
    return {
        "market": {buyer.label: describe_strategy(buyer.strategy, files) for buyer in buyers},
        "bank": {label: describe_banker(keys, files) for label, keys in bankers.items()},
    }


def controls(session: PageSession) -> dict[str, Any]:
    """The inputs, and their values by key."""
    inputs = _settings(session.settings, tuple(session.found.items()))
    if not session.runs_started:
        return inputs
    selection = session.selection
    labels = selection.bankers if session.at_bank else selection.groups
    return inputs | {
        "labels": [[label, short(label, 24)] for label in labels],
        "member": vars(selection.field("customer" if session.at_bank else "buyer")),
        "values": inputs["values"] | selection.values,
        "link": session.link,
    }


@lru_cache(maxsize=4)
def _settings(settings: Settings, found: tuple[tuple[str, str], ...]) -> dict[str, Any]:
    attack, idle = settings.values.get("attack", ""), idle_keys(settings.scenario)
    sections = [
        {"heading": heading, "fields": [_control(key, settings, dict(found)) for key in keys]}
        for heading, fields in settings.sections.items()
        if (keys := [key for key in fields if key not in idle])
    ]
    return {
        "scenarios": [[name, short(title, 70)] for name, title in settings.config.titles.items()],
        "values": settings.values,
        "largest_file": MAX_FILE_BYTES,
        "description": settings.scenario.description or "",
        "axes": short(", ".join(settings.point.coordinates), 120),
        "points": _points(settings),
        "sections": sections,
        "attack_description": describe(settings.base, settings.scenario, attack),
        "files": [{"name": name, "text": text} for name, text in settings.files().items()],
    }


def _control(key: str, settings: Settings, found: dict[str, str]) -> dict[str, Any]:
    """A field, widened to offer the value that it has."""
    field, value = settings.fields[key], settings.values[key]
    control = {"key": key, "kind": type(field).__name__} | vars(field)
    if key.startswith(WITH):
        own = _sentences(settings)["market"]
        control["sentence"] = own.get(field.label) or describe_strategy(field.label, {})
    if isinstance(field, Choice):
        options = dict(field.options) | (found if key == "attack" else {})
        options.setdefault(value, "a found attack")
        control["options"] = [list(option) for option in options.items()]
    return control


def _points(settings: Settings) -> list[str]:
    """The values at each point of the sweep. Their axes are named once, above the list."""
    names = []
    for point in settings.points[:MAX_LISTED_POINTS]:
        values = ", ".join(map(coordinate_text, point.coordinates.values()))
        left = point is settings.point and any(sets_key(point, k) for k in settings.changes)
        names.append("changed from " * left + values)
    return names if any(names) else []
