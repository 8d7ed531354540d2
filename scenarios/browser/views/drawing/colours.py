"""The colours of good and bad, which the views share."""

from math import isfinite

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex

from market import Rules

GOOD, NEUTRAL, BAD = "#17837a", "#d5d8dc", "#cf3f27"
PLATFORM, BOUGHT = "#1d3557", "#e08a00"
_SCALE = LinearSegmentedColormap.from_list("shade", [BAD, "#eeab97", NEUTRAL, "#8cc5bd", GOOD])
_SHADES = [to_hex(colour) for colour in _SCALE(np.linspace(0, 1, 21))]


def shade(lean: float) -> str:
    """The colour of something that leans from bad (-1) through neutral to good (1), by tenths."""
    return _SHADES[round(10 * min(max(lean, -1), 1)) + 10] if isfinite(lean) else NEUTRAL


def quality_colour(satisfaction: float, rules: Rules) -> str:
    """The colour of a chance of satisfaction, from bad at the worst level to good at the best."""
    worst, best = rules.satisfaction[0], rules.satisfaction[-1]
    return shade((2 * satisfaction - worst - best) / (best - worst or 1))
