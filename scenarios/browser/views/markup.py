"""HTML and SVG in which users' text stays text, and the colours and words that the views share."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from math import isfinite

from markupsafe import Markup, escape
from matplotlib.colors import LinearSegmentedColormap, to_hex

from analysis.text import money_text, true_minus
from market import Rules
from scenarios.browser.snapshot import MOVED, candour

WIDTH = 770  # of the pictures on a laptop. One unit is a fourteenth of the size of the page's text.
GOOD, NEUTRAL, BAD = "#17837a", "#d5d8dc", "#cf3f27"
_SCALE = LinearSegmentedColormap.from_list("lean", [BAD, "#eeab97", NEUTRAL, "#8cc5bd", GOOD])
_SHADES = 10  # on each side of neutral


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """An element. Text is escaped, None is left out, and `stroke_width` means stroke-width.

    `name` may end in classes, as in "div.row.faint".
    """
    name, _, classes = name.partition(".")
    attributes["class"] = classes.replace(".", " ") or None
    written = "".join(
        f' {key.replace("_", "-")}="{_attribute(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>{join(children)}</{name}>")


def _attribute(value: object) -> str:
    return f"{value:.2f}" if isinstance(value, float) else escape(value)


def join(parts: Iterable[object]) -> Markup:
    """The parts in a row, escaped unless they are markup already. None is left out."""
    return Markup("".join([escape(part) for part in parts if part is not None]))


def svg(width: float, height: float, about: str, *children: object, role: str = "img") -> Markup:
    """A picture that scales to its place on the page."""
    return tag("svg", *children, viewBox=f"0 0 {width:g} {height:g}", role=role, aria_label=about)


def legend(entries: Iterable[tuple[Markup, str]]) -> Markup:
    """From a sample and its meaning for each entry."""
    return tag("div.key", *(tag("div", sample, meaning) for sample, meaning in entries))


def dot(colour: str, shape: str = "round") -> Markup:
    """A sample of a colour, "round" or "square"."""
    return tag(f"i.{shape}", style=f"background:{colour}")


def section(title: str, note: str, *children: object) -> Markup:
    """A part of a view under a heading, which has a note in small print."""
    return tag("section", tag("h4", title, tag("small", note)), *children)


def log(title: str, lines: Sequence[object]) -> Markup:
    """A section of lines that scrolls, and keeps the last in view unless it is being read."""
    items = tag("ol.log", *(tag("li", line) for line in lines), tabindex=0, aria_label=title)
    held = tag("small.held", "held: scroll down to follow")
    return tag("section.grows", tag("h4", title, held), items)


def bar(share: float, colour: str, was: float | None = None) -> Markup:
    """A bar filled to a share. If that has moved, a mark shows where it was."""
    moved = was is not None and abs(share - was) >= MOVED
    fill = tag("i", style=f"width:{share:.1%};background:{colour}")
    return tag("span.bar", fill, tag("u", style=f"left:{was:.1%}") if moved else None)


def type_colours(rules: Rules) -> list[str]:
    """The colour of each type of advisor."""
    return [shade(lean) for lean in candour(rules)]


def quality_colour(satisfaction: float, rules: Rules) -> str:
    """The colour of a chance of satisfaction, from bad at the worst level to good at the best."""
    worst, best = rules.satisfaction[0], rules.satisfaction[-1]
    return shade((2 * satisfaction - worst - best) / (best - worst or 1))


def shade(lean: float) -> str:
    """The colour of something that leans from bad (-1) through neutral to good (1)."""
    return _shade(round(lean * _SHADES)) if isfinite(lean) else NEUTRAL


@cache
def _shade(step: int) -> str:
    return to_hex(_SCALE((step / _SHADES + 1) / 2))


def money(value: float, size: float, decimals: int = 0, sign: str = "") -> str:
    """An amount among others up to `size`, with a true minus, and a plus too if `sign` is "+"."""
    return true_minus(money_text(value, size, decimals, sign * bool(value)))


def amount(value: float) -> str:
    """A gain or a loss, with its sign and no more decimals than it needs."""
    text = money_text(value, abs(value), 1, "+" * bool(value), more=int(abs(value) >= 1000))
    return true_minus(re.sub(r"\.0*(?=e|$)|(\.\d*?)0+(?=e|$)", r"\1", text))


def short(text: str, letters: int) -> str:
    """Text cut to this length, in the middle, since similar labels tend to differ at the end."""
    head = letters // 2
    return text if len(text) <= letters else f"{text[:head]}…{text[head + 1 - letters :]}"


def listed(noun: str, names: Sequence[int], most: int = 4) -> str:
    """As in "advisor 3", "advisors 3 and 7" or "advisors 1, 2, 3, 4 and 9 more"."""
    if len(names) == 1:
        return f"{noun} {names[0]}"
    words = [str(name) for name in names]
    if len(names) > most + 1:
        words[most:] = [f"{len(names) - most} more"]
    return f"{noun}s {', '.join(words[:-1])} and {words[-1]}"
