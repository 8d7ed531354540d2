import pytest

import scenarios
from market import InputError


def test_a_sweep_of_a_buyers_count_may_start_at_0(tmp_path):
    keys = {"rounds": 2, "replications": 2, "buyers": ["travos", "random"]}
    keys["sweep"] = {"buyers.travos.count": [0, 2]}
    study = scenarios.run("tiny", keys, out=tmp_path, jobs=1, report=False, quiet=True)
    rows = study.table("tasks").groupby(["buyers.travos.count", "label"]).size()
    assert rows.to_dict() == {(0, "random"): 4, (2, "random"): 4, (2, "travos"): 8}


def test_some_buyer_must_be_there():
    with pytest.raises(InputError, match="every `count` is 0"):
        scenarios.load({"buyers": [{"strategy": "random", "count": 0}]})
