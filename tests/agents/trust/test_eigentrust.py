import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from agents.trust.replay.eigentrust import eigentrust, replay_eigentrust
from market.ratings.reading import read_log


def test_the_case_in_go_eigentrusts_readme():
    local = csr_array([[0, 100, 75], [0, 0, 0], [0, 100.0, 0]])
    trust = eigentrust(local, np.array([1 / 3, 0, 2 / 3]), np.full(3, 1 / 3))
    assert trust == pytest.approx([0.217054, 0.302326, 0.480620], abs=1e-6)


def test_a_replay_recomputes_trust_at_intervals_and_bad_ratings_cancel_good_ones():
    ratings = [("a", "b", True), ("b", "a", True), ("a", "b", True), ("b", "a", False)] * 26
    table = pd.DataFrame(ratings, columns=["from", "to", "sign"]).assign(time=range(104))
    scores = replay_eigentrust(read_log(table, shared_names=True))
    assert scores[:100] == pytest.approx(1 / 3)
    # a = 1/4 + b/4 and a + b = 1 give 2b = 1.2 and 2a = 0.8.
    assert scores[100:102] == pytest.approx([1.2 / 2.2, 0.8 / 1.8])
