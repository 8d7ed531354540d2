"""Scoring the trust models on a rating log."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from agents.trust import TrustModel
from agents.trust.replay.bayesian import bayesian
from agents.trust.replay.compiled import MODELS, replay_baselines
from agents.trust.replay.history import History, usual_rate
from agents.trust.replay.logistic import calibrate
from agents.trust.replay.prequential import learned_memory, prequential, replay_eigentrust
from agents.trust.replay.stacking import stacked
from analysis.ratings.rings import Ring
from analysis.ratings.scores import calibration, score
from analysis.ratings.suspects import Suspects
from market import InputError
from market.ratings.log import Log
from market.support.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BUILT_IN = (*MODELS, "base-rate", "beta", "beta-forgetting", "eigentrust", "bayesian", "stacked")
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


def replay_models(
    log: Log,
    own: dict[str, TrustModel],
    memory: float | None,
    window: int,
    blamed_on: Callable[[str], AbstractContextManager[None]],
) -> Replay:
    """Score the built-in models and a user's `own`. `blamed_on(name)` reports a model's errors."""
    belief, low_quality = bayesian(log)
    traders, raters, rings, groups = _suspects(log, low_quality)
    chances = {}
    if log.timed:
        kept = learned_memory(log) if memory is None else memory
        for name, model in own.items():
            model.window = model.window or window
            with blamed_on(name):
                scores = prequential(log, model, kept)
            chances[name] = _chances(log, name, model, scores)
        chances |= _built_in(log, kept, window, belief)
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


def _built_in(log: Log, memory: float | Floats, window: int, belief: Floats) -> dict[str, Floats]:
    stack = stacked(log, belief)  # first, while little else is in memory
    received, good = History(log, log.ratees, log.ratees), log.good.astype(float)
    baselines = replay_baselines(log, memory, window)
    return {name: calibrate(log, scores) for name, scores in baselines.items()} | {
        "base-rate": usual_rate(log),
        "beta": (received.faded_sum(good, 1) + 1) / (received.count + 2),
        "beta-forgetting": received.share(good, 0.7, np.array(0.9)),
        "eigentrust": calibrate(log, replay_eigentrust(log)),
        "bayesian": belief,
        "stacked": stack,
    }


def _chances(log: Log, name: str, model: TrustModel, scores: Floats) -> Floats:
    if (wrong := ~((scores >= 0) & (scores <= 1))).any():
        raise InputError(f"model '{name}' gave a trust of {scores[wrong][0]}, not one from 0 to 1")
    return scores if model.gives_chances else calibrate(log, scores)
