"""From a rating log to a scenario."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from analysis.files import require_format, write_output
from analysis.ratings.adequacy import remarks
from analysis.ratings.estimates import MEANINGS, SHARES, estimate_market
from analysis.text import visible
from market import InputError
from market.ratings.log import Log
from market.ratings.reading import Source, read_log
from market.rules import STANDARD_TYPES
from market.support.arrays import Floats

MOST_SELLERS, MOST_ADVISORS = 1000, 100  # in the scenario; the shares are the log's
BEHAVIOURS = {
    "praiser": "quiet-stuffing",
    "smearer": "quiet-bad-mouthing",
    "shill": "shill",
    "slanderer": "attacker",
}
TARGETS = {"shill": "shill_targets", "slanderer": "slander_targets"}
BUYERS = ("adaptive", "sale", "brs", "travos", "blade", "oracle")


@dataclass(frozen=True, repr=False)
class Fit:
    """A market estimated from a log."""

    estimates: pd.DataFrame  # by parameter: estimate, and the 95% interval from low to high
    caveats: tuple[str, ...]  # what the log cannot tell
    check: pd.DataFrame  # by statistic: the log's, the fitted market's, and whether they differ
    toml: str  # the commented scenario

    def __repr__(self) -> str:
        check = self.check.assign(differs=np.where(self.check["differs"], "yes", "no"))
        parts = [
            _table("The market estimated from the log", self.estimates.rename(MEANINGS)),
            *map(textwrap.fill, self.caveats),
            _table("The log against simulations of that market", check),
            *map(textwrap.fill, remarks(self.check)),
        ]
        return "\n\n".join(parts)

    def save(self, file: str | Path) -> Path:
        """Write the scenario. A different file of that name is kept as NAME.old1.EXT."""
        path = Path(file)
        require_format(path, ".toml", ".txt")
        write_output(path, self.toml.encode())
        return path


def fit(
    log: Source,
    *,
    accuracy: float | None = None,
    satisfaction: Sequence[float] | None = None,
    **reading: Any,
) -> Fit:
    """Estimate a scenario from a rating log. Other keywords are those of `read_log`.

    Ratings show the raters' accuracy and the sellers' satisfaction rates only in combination. Give
    `accuracy`, or `satisfaction` as (low, high), and the other is estimated. With neither, accuracy
    is taken to be 0.9, or the least that the ratings allow if that is more.
    """
    if accuracy is not None and satisfaction is not None:
        raise InputError("give --accuracy or --satisfaction, not both: one follows from the other")
    if accuracy is not None and not 0.5 < accuracy <= 1:
        raise InputError(f"--accuracy: {accuracy} is not above 0.5 and at most 1")
    if satisfaction is not None and not (
        len(satisfaction) == 2 and 0 <= satisfaction[0] < satisfaction[1] <= 1
    ):
        raise InputError("--satisfaction: give two chances, the lower first, as in 0.2,0.8")
    log = read_log(log, **reading)
    estimates, caveats, check = estimate_market(log, accuracy, satisfaction)
    return Fit(estimates, caveats, check, _scenario(log, estimates, caveats, check))


def _table(title: str, table: pd.DataFrame) -> str:
    """A table under its title, with `low` and `high` as one column."""
    spans = table["low"].map("{:.3f} to ".format) + table["high"].map("{:.3f}".format)
    table = table.assign(low=spans.where(table["high"] > table["low"], "–")).drop(columns="high")
    table = table.rename(columns={"low": "95% interval"})
    return f"{title}\n{table.to_string(float_format='{:.3f}'.format)}"


def _apportion(shares: Floats, total: int) -> list[int]:
    """Whole numbers in these proportions, by largest remainder."""
    exact = shares / shares.sum() * total
    counts = exact.astype(int)
    counts[np.argsort(counts - exact)[: total - counts.sum()]] += 1
    return counts.tolist()


def _comment(text: str, first: str = "# ") -> str:
    return textwrap.fill(visible(text), 100, initial_indent=first, subsequent_indent="#   ")


def _scenario(
    log: Log, estimates: pd.DataFrame, caveats: Sequence[str], check: pd.DataFrame
) -> str:
    value = estimates["estimate"]
    sellers, raters = len(np.unique(log.ratees)), len(np.unique(log.raters))
    advisors = min(raters, MOST_ADVISORS)
    counts = dict(zip(SHARES, _apportion(value[list(SHARES)].to_numpy(), advisors), strict=True))

    def span(name: str) -> str:
        _, low, high = estimates.loc[name]
        return f"{low:.3f} to {high:.3f}" if high > low else "not estimated"

    def key(line: str, remark: str) -> str:
        return f"{line:<32}# {remark}"

    lines = [
        *map(_comment, log.notes),
        "#\n# What the log cannot identify:",
        *(_comment(caveat, "# - ") for caveat in caveats),
        "#\n# This market, simulated and compared with the log:",
        *(_comment(remark, "# - ") for remark in remarks(check)),
        "#\n# Ranges are 95% intervals. To try ever larger floods of lying accounts, run with",
        '# --set "sweep.advisors.deceptive=[0, 50, 100, 200]".\n',
        tomli_w.dumps({"title": f"A market fitted to {log.source}"}).strip(),
        "seed = 1\nreplications = 100\nrounds = 50\n\n[sellers]",
        key(f"count = {min(sellers, MOST_SELLERS)}", f"the log has {sellers:,}"),
        key(f"high_quality = {value['high_quality']:.3f}", span("high_quality")),
        key(
            f"satisfaction = [{value['satisfaction_low']:.3f}, {value['satisfaction_high']:.3f}]",
            f"low quality: {span('satisfaction_low')}; high: {span('satisfaction_high')}",
        ),
        "",
        key("[advisors]", f"{advisors} in the proportions of the log's {raters:,} raters"),
        *(key(f"{name} = {counts[name]}", f"a share of {span(name)}") for name in STANDARD_TYPES),
        key(f"accuracy = {value['accuracy']:.3f}", span("accuracy")),
    ]
    for name, behaviour in BEHAVIOURS.items():
        if counts[name]:
            lines.append(f'\n[[advisors.groups]]\nbehaviour = "{behaviour}"')
            lines.append(key(f"count = {counts[name]}", f"{name}s: a share of {span(name)}"))
            if name == "slanderer":
                lines.append("slander_good = 1.0")
            if share := TARGETS.get(name):
                lines.append(key(f"targets = {max(value[share], 0.001):.3f}", span(share)))
    lines += [f'\n[[buyers]]\nstrategy = "{name}"' for name in BUYERS]
    return "\n".join(lines) + "\n"
