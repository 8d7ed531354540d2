"""Scoring the trust models on a rating log."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from agents.trust.replay.bayesian import bayesian
from agents.trust.replay.eigentrust import replay_eigentrust
from agents.trust.replay.history import History, usual_rate
from agents.trust.replay.logistic import calibrate
from agents.trust.replay.stacking import stacked
from analysis.ratings.conduct import FOLDS
from analysis.ratings.reasons import pushes
from analysis.ratings.rings import FLAGGED, SUSPECT
from analysis.ratings.scores import calibration, score
from analysis.ratings.suspects import Suspects
from analysis.text import true_minus, visible
from market.ratings.log import Log
from market.support.arrays import Floats
from market.support.words import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BUILT_IN = ("base-rate", "beta", "beta-forgetting", "eigentrust", "bayesian", "stacked")
UNTIMED = (
    "No trust model is scored: each predicts a rating from earlier ones, and these ratings have no "
    "order. Suspicion takes no account of timing or of an account's age."
)


@dataclass(frozen=True, repr=False)
class Replay:
    """How each model predicted a log, and who in it is suspect."""

    log: Log
    scores: pd.DataFrame  # a row for each model, best first
    predictions: pd.DataFrame  # the log in time order, with each model's chance of a good rating
    calibration: pd.DataFrame
    traders: pd.DataFrame  # least trusted first
    raters: pd.DataFrame  # most suspect first
    rings: pd.DataFrame  # a row for each ring and target
    ring_ratings: pd.DataFrame  # a row for each rating with which a ring pushes a target
    known: pd.Series | None  # how many raters were known, and the cross-validated AUC on them

    def __repr__(self) -> str:
        shown = self.scores[["model", "log_loss", "auc"]]
        return shown.round(4).to_string(index=False) if self.log.timed else UNTIMED

    def _repr_html_(self) -> str:
        shown = self.scores[["model", "log_loss", "auc", "calibration_error"]]
        table = shown.to_html(index=False, na_rep="", float_format="{:.4f}".format)
        heading = f"<b>Replay of {len(self.predictions):,} ratings</b>, best model first"
        return heading + table if self.log.timed else UNTIMED

    def summary(self) -> list[str]:
        """Sentences on how many are flagged, and how far the known raters bear out the ranking."""
        flagged, members = (self.raters["suspicion"] > FLAGGED).sum(), self.raters["ring"].count()
        rings = counted(self.rings["ring"].nunique(), "ring")
        lines = [
            f"Flagged raters: {flagged:,} of {len(self.raters):,}.",
            f"The log has {rings}, with {members:,} members." if members else "No ring was found.",
        ]
        if (known := self.known) is not None:
            fraud = counted(int(known.fraud), "known fraud")
            honest = counted(int(known.honest), "rater")
            lines.append(f"The flags also draw on {fraud}, and {honest} known to be honest.")
            if cleared := (self.raters["ring"].notna() & (self.raters["known"] == 0)).sum():
                lines.append(f"Members of rings who are known to be honest: {cleared:,}.")
            if known.absent:
                lines.append(f"Known names that match no rater of the log: {known.absent:,.0f}.")
            lines.append(
                f"The cross-validated AUC is {known.auc:.3f} (95% interval {known.auc_low:.2f} "
                f"to {known.auc_high:.2f}), where 0.5 is chance and 1 puts every fraud first."
                if min(known.fraud, known.honest) >= FOLDS
                else f"With {FOLDS} of each, the ranking would be cross-validated."
            )
        return lines

    def suspects_in_no_ring(self) -> pd.DataFrame:
        """The other raters who are worth a look. Known raters need none."""
        raters = self.raters[self.raters.filter(["ring", "known"]).isna().all(axis=1)]
        shown = ["rater", "suspicion", "ratings", "reasons"]
        return raters.loc[raters["suspicion"] >= SUSPECT, shown]

    def overview(self) -> pd.DataFrame:
        """A row for each ring: whom it pushes, and from when to when."""
        rows = []
        for number, ratings in self.ring_ratings.groupby("ring"):
            targets = self.rings[self.rings["ring"] == number]
            size, times = targets.iloc[0][["members", "suspicion"]], self.log.times[ratings.index]
            dates = map(self.log.when, times[[0, -1]])
            rows.append((number, pushes(targets), *size, *dates))
        return pd.DataFrame(rows, columns=["ring", "push", "members", "suspicion", "first", "last"])

    def figures(self) -> dict[str, "Figure"]:
        """The scores, the calibration, and the loss as the log goes on."""
        from analysis.ratings import figures

        if not self.log.timed:
            return {}
        chances = self.predictions[self.scores["model"]]
        return {
            "scores": figures.scores(self.scores),
            "calibration": figures.calibration(self.calibration, list(chances)),
            "over_time": figures.over_time(chances, self.log.good),
        }


def as_text(table: pd.DataFrame, digits: int = 2) -> pd.DataFrame:
    """A table for a reader, without its empty columns. A missing value is shown as a dash."""

    def shown(cell: object) -> str:
        if pd.isna(cell):
            return "–"
        if isinstance(cell, bool):
            return "yes" if cell else "no"
        return true_minus(f"{cell:.{digits}f}") if isinstance(cell, float) else visible(cell)

    text = table.astype(object).map(shown).loc[:, (table.astype(str) != "").any()]
    return text.rename(columns=lambda name: name.replace("_", " ").replace("auc", "AUC"))


def replay_models(log: Log, others: Iterable[tuple[str, Floats]], known: Floats | None) -> Replay:
    """Find the suspects, and score the `BUILT_IN` models beside the `others`' chances.

    Those are read last, so that other processes can work them out meanwhile.
    """
    suspects = Suspects(log, known)
    found = suspects.traders(), suspects.raters(), suspects.rings(), suspects.ring_ratings()
    check = suspects.ranking[1]
    del suspects
    built_in = _built_in(log) if log.timed else {}
    chances = dict(others) | built_in
    table = pd.DataFrame(chances, copy=False)
    scored, bins = score(table, log.good, log.ratees), calibration(table, log.good)
    predictions = pd.DataFrame(dict(log.table()) | chances, copy=False)
    return Replay(log, scored, predictions, bins, *found, check)


def _built_in(log: Log) -> dict[str, Floats]:
    belief = bayesian(log)
    # The stack needs the most memory, so it comes first.
    stack = stacked(log, belief)
    received, good = History(log, log.ratees, log.ratees), log.good.astype(float)
    return {
        "base-rate": usual_rate(log),
        "beta": (received.faded_sum(good, 1) + 1) / (received.count + 2),
        "beta-forgetting": received.share(good, 0.7, np.array(0.9)),
        "eigentrust": calibrate(log, replay_eigentrust(log)),
        "bayesian": belief,
        "stacked": stack,
    }
