import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from agents.trust.eigentrust import EigenTrust, eigentrust
from agents.trust.replay.prequential import prequential, replay_eigentrust
from market.ratings.reading import read_log


def test_the_case_in_go_eigentrusts_readme():
    local = csr_array([[0, 100, 75], [0, 0, 0], [0, 100.0, 0]])
    trust = eigentrust(local, [1 / 3, 0, 2 / 3], 0.5)
    assert trust == pytest.approx([0.217054, 0.302326, 0.480620], abs=1e-6)


def test_trust_is_recomputed_at_intervals_and_bad_ratings_cancel_good_ones():
    model = EigenTrust(every=3)
    model.report(0, 1, 1, 0)
    model.report(1, 0, 1, 0)
    assert model.trust(1) == pytest.approx(1 / 3)
    model.report(1, 0, 0, 1)
    # t0 = 1/4 + t1/4 and t0 + t1 = 1 give 2t = (0.8, 1.2).
    assert [model.trust(0), model.trust(1)] == pytest.approx([0.8 / 1.8, 1.2 / 2.2])


def test_a_log_replayed_by_stretches_gives_the_trust_of_the_model():
    raters, ratees = np.random.default_rng(0).integers(0, 30, (2, 450))
    table = pd.DataFrame({"from": raters, "to": ratees, "sign": ratees % 3 > 0, "time": range(450)})
    log = read_log(table, shared_names=True)
    assert replay_eigentrust(log) == pytest.approx(prequential(log, EigenTrust()), abs=1e-5)
