"""Each plot is a function of a table. It draws on given or new axes, and returns them."""

# ruff: noqa: F403
from analysis.plots.lines import *
from analysis.plots.maps import *
from analysis.plots.strategies import *
