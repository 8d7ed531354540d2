"""Metrics against the attackers' share of the advisors."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from analysis.plots.lines import sweep_lines
from analysis.style import styled

__all__ = ["by_attacker_share", "worst_case"]


@styled()
def by_attacker_share(
    summary: pd.DataFrame, metric: str = "quality_error", ax: Axes | None = None
) -> Axes:
    """Each label's mean along the column `attacker_share`, with its 95% band."""
    ax = sweep_lines(summary, "attacker_share", metric, ax)
    ax.set_xscale("linear")
    ax.set_xlabel("Attackers’ share of the advisors")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


@styled()
def worst_case(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each label's utility under its worst attack, from the `worst_case` of `scenarios.attack`."""
    ax = by_attacker_share(table.assign(role="buyer"), "expected_utility", ax)
    ax.set_xlabel("Added attackers, as a share of all advisors\n(beside the market’s own liars)")
    ax.set_ylabel("Utility per task under the worst\nknown attack (higher is better)")
    return ax
