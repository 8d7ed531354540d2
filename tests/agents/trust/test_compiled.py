import numpy as np
import pandas as pd
import pytest

from agents.trust.replay.compiled import MODELS, replay_baselines
from agents.trust.replay.prequential import prequential
from market.ratings.reading import read_log


@pytest.mark.parametrize(("window", "memory"), [(1, 0.5), (3, 1.0), (8, 0.9), (50, 1.0), (8, 0.0)])
def test_the_compiled_pass_gives_what_each_model_gives(window, memory):
    rng = np.random.default_rng(window)
    raters, ratees, times = rng.integers(0, [[25], [12], [400]], (3, 900))
    good = (rng.random(900) < 0.03 + 0.94 * (ratees % 2)) != (raters < 4)
    log = read_log(pd.DataFrame({"user": raters, "item": ratees, "rating": good, "time": times}))
    for name, scores in replay_baselines(log, memory, window).items():
        expected = prequential(log, MODELS[name](window=window), memory)
        assert scores == pytest.approx(expected, abs=1e-9), name
