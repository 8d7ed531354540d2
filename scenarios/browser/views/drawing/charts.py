"""Line charts by round, light enough to redraw at every tick."""

from collections.abc import Callable, Mapping
from functools import partial
from math import ceil, isfinite, log2
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import EngFormatter, MaxNLocator

from analysis.style import Style
from analysis.text import short, true_minus
from market.support.arrays import Floats
from scenarios.browser.views.drawing.markup import join, legend, svg, tag

_DASHES = {"-": None, "--": "6 3", ":": "1.5 3", "-.": "6 2.5 1.5 2.5"}
_LEFT, _RIGHT, _TOP, _BOTTOM = 42, 10, 7, 19


def line_chart(
    title: str,
    rounds: list[int],
    lines: Mapping[str, Floats],
    styles: Mapping[str, Style],
    last_round: int,
    covers: tuple[float, float],
    size: tuple[int, int],
    bold: str | None = None,
) -> Markup:
    """A line for each label over these rounds. The upright axis spans at least what it `covers`."""
    width, height = size
    values = np.concatenate([covers, *lines.values()])
    locator = MaxNLocator(min(height // 24, 10), steps=[1, 2, 2.5, 5, 10])
    levels = np.asarray(locator.tick_values(np.nanmin(values), np.nanmax(values)))
    # The axis of rounds doubles as the run goes on, so that early rounds have room.
    end = min(10 * 2 ** ceil(log2(max([10, *rounds]) / 10)), last_round)
    across: Callable[..., Any] = partial(np.interp, xp=[0, end], fp=[_LEFT, width - _RIGHT])
    up: Callable[..., Any] = partial(np.interp, xp=levels[[0, -1]], fp=[height - _BOTTOM, _TOP])
    parts = []
    for level in levels:
        y, kind = up(level), "line.zero" if level == 0 else "line.grid"
        parts.append(tag(kind, x1=_LEFT, x2=width - _RIGHT, y1=y, y2=y))
        parts.append(tag("text.tick", _level(level), x=_LEFT - 5, y=y + 3.5, text_anchor="end"))
    for at in MaxNLocator(width // 45, steps=[1, 2, 5, 10], integer=True).tick_values(0, end):
        if 1 <= at <= end:
            text = f"{at:,.0f}"
            parts.append(tag("text.tick", text, x=across(at), y=height - 4, text_anchor="middle"))
    parts.append(tag("text.tick", "round", x=_LEFT - 9, y=height - 4, text_anchor="end"))
    for label in sorted(lines, key=lambda label: label == bold):
        pairs = zip(across(rounds), up(lines[label]), strict=True)
        if points := [(x, y) for x, y in pairs if isfinite(y)]:
            style, weight = styles[label], 3 if label == bold else 1.5
            path = "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)
            parts.append(_stroke(path, style, weight))
            last_x, last_y = points[-1]
            parts.append(tag("circle", cx=last_x, cy=last_y, r=weight + 1, fill=style.colour))
    return tag("figure", tag("figcaption", title), svg(width, height, title, *parts))


def line_legend(styles: Mapping[str, Style], notes: Mapping[str, str] | None = None) -> Markup:
    """A legend of lines, each label followed by its note."""
    return legend(
        (
            svg(22, 8, "", _stroke("M0 4H22", style, 2.5)),
            join([tag("span", short(label, 24), title=label), notes and tag("b", notes[label])]),
        )
        for label, style in styles.items()
    )


def _stroke(path: str, style: Style, weight: float) -> Markup:
    dashes = _DASHES[style.dash]
    return tag(
        "path.line", d=path, stroke=style.colour, stroke_width=weight, stroke_dasharray=dashes
    )


def _level(value: float) -> str:
    plain = 0.01 <= abs(value) < 1e4
    return true_minus(f"{value:,.5g}" if plain else EngFormatter(sep="").format_eng(value))
