"""Scoring the trust models on a rating log."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from agents.trust.replay.bayesian import bayesian
from agents.trust.replay.history import History, usual_rate
from agents.trust.replay.logistic import calibrate
from agents.trust.replay.prequential import replay_eigentrust
from agents.trust.replay.stacking import stacked
from analysis.ratings.rings import Ring
from analysis.ratings.scores import calibration, score
from analysis.ratings.suspects import Suspects
from market.ratings.log import Log
from market.support.arrays import Floats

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
    groups: list[Ring]  # the same rings, as they were fitted

    def __repr__(self) -> str:
        if not self.log.timed:
            return UNTIMED
        return self.scores[["model", "log_loss", "auc"]].round(4).to_string(index=False)

    def _repr_html_(self) -> str:
        if not self.log.timed:
            return UNTIMED
        shown = self.scores[["model", "log_loss", "auc", "calibration_error"]]
        table = shown.to_html(index=False, na_rep="", float_format="{:.4f}".format)
        return f"<b>Replay of {len(self.predictions):,} ratings</b>, best model first{table}"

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


def replay_models(log: Log, chances: dict[str, Floats]) -> Replay:
    """Score the models that gave these `chances` beside the `BUILT_IN` ones, and find suspects."""
    belief, low_quality = bayesian(log)
    traders, raters, rings, groups = _suspects(log, low_quality)
    if log.timed:
        chances = chances | _built_in(log, belief)
    table = pd.DataFrame(chances, copy=False)
    scored, bins = score(table, log.good, log.ratees), calibration(table, log.good)
    predictions = pd.DataFrame(dict(log.table()) | chances, copy=False)
    return Replay(log, scored, predictions, bins, traders, raters, rings, groups)


def _suspects(
    log: Log, low_quality: Floats
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, list[Ring]]:
    """Only what they show is kept, as their workings are large."""
    suspects = Suspects(log)
    rings = suspects.rings()
    return suspects.traders(low_quality), suspects.raters(), rings, suspects.listed


def _built_in(log: Log, belief: Floats) -> dict[str, Floats]:
    stack = stacked(log, belief)  # first, while little else is in memory
    received, good = History(log, log.ratees, log.ratees), log.good.astype(float)
    return {
        "base-rate": usual_rate(log),
        "beta": (received.faded_sum(good, 1) + 1) / (received.count + 2),
        "beta-forgetting": received.share(good, 0.7, np.array(0.9)),
        "eigentrust": calibrate(log, replay_eigentrust(log)),
        "bayesian": belief,
        "stacked": stack,
    }
