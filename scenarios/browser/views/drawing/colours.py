"""The colours of good and bad, which the views share."""

from functools import cache
from math import isfinite

from matplotlib.colors import LinearSegmentedColormap, to_hex

from market import Rules

GOOD, NEUTRAL, BAD = "#17837a", "#d5d8dc", "#cf3f27"
PLATFORM, BOUGHT = "#1d3557", "#e08a00"
_SCALE = LinearSegmentedColormap.from_list("shade", [BAD, "#eeab97", NEUTRAL, "#8cc5bd", GOOD])
_SHADES_A_SIDE = 10


def quality_colour(satisfaction: float, rules: Rules) -> str:
    """The colour of a chance of satisfaction, from bad at the worst level to good at the best."""
    worst, best = rules.satisfaction[0], rules.satisfaction[-1]
    return shade((2 * satisfaction - worst - best) / (best - worst or 1))


def shade(lean: float) -> str:
    """The colour of something that leans from bad (-1) through neutral to good (1)."""
    return _shade(round(lean * _SHADES_A_SIDE)) if isfinite(lean) else NEUTRAL


@cache
def _shade(step: int) -> str:
    return to_hex(_SCALE((step / _SHADES_A_SIDE + 1) / 2))
