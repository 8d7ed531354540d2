import numpy as np
import pandas as pd
import pytest
from scipy.stats.qmc import LatinHypercube

import scenarios
from analysis.sensitivity import ranked_keys
from market import InputError


def sampled(size, gap, seed=0):
    keys = pd.DataFrame(LatinHypercube(3, rng=seed).random(size), columns=["a", "b", "c"])
    return keys.assign(difference=gap(keys), label="mine", other="rival")


def test_the_shares_are_sobols_indices_of_the_ishigami_function():
    def ishigami(keys):
        a, b, c = (2 * np.pi * keys - np.pi).to_numpy().T
        return np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)

    table = ranked_keys(sampled(2000, ishigami))
    assert list(table.key) == ["b", "a", "c"]
    assert list(table.share) == pytest.approx([0.442, 0.314, 0], abs=0.04)
    assert list(table.p < 0.05) == [True, True, False]


def test_sixteen_samples_find_the_key_that_decides_and_its_direction():
    first = ranked_keys(sampled(16, lambda keys: keys.a - 6 * keys.c)).iloc[0]
    assert (first.key, first.p < 0.05) == ("c", True)
    assert first.at_high - first.at_low == pytest.approx(-4, abs=0.5)


def test_noise_seldom_seems_to_depend_on_a_key():
    rng = np.random.default_rng(1)
    studies = (sampled(16, lambda _: rng.normal(size=16), seed) for seed in range(100))
    assert sum(ranked_keys(gaps).p.min() < 0.05 for gaps in studies) <= 9


def test_a_hypercube_ranks_its_keys_in_the_report_the_file_and_a_figure(tmp_path):
    """Only `majority` asks, and only about sellers, so the gap follows the cost of a question."""
    cube = {
        "samples": 12,
        "advisors.accuracy_about_advisors": {"from": 0.6, "to": 0.9},
        "rewards.query_cost": {"from": 0.1, "to": 4},
    }
    keys = {"buyers": ["majority", "random"], "rounds": 4, "replications": 2}
    keys["sweep"] = {"hypercube": cube}
    results = scenarios.run(keys, out=tmp_path, jobs=1, report=False, quiet=True)
    first = pd.read_csv(tmp_path / "sensitivity.csv").iloc[0]
    assert (first.key, first.label, first.other) == ("rewards.query_cost", "majority", "random")
    assert first.at_low > first.at_high
    assert results.sensitivity("random").at_low[0] == pytest.approx(-first.at_low)
    assert results.sensitivity(other="majority").equals(results.sensitivity("random"))
    assert any("depends most on rewards.query_cost" in each for each in results.findings)
    assert results.figure("sensitivity").axes[0].get_xlabel() == "rewards.query_cost"
    assert results.figure("sensitivity").texts
    assert not results.figure("sensitivity", plain=True).texts
    with pytest.raises(InputError, match="unknown label"):
        results.sensitivity("nobody")
    with pytest.raises(InputError, match="needs a hypercube"):
        results.at(0).sensitivity()
