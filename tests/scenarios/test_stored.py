"""A change to a stored scenario does what it does to the scenario that was run."""

import pytest

from scenarios import load

RUN = {
    "buyers": ["travos", {"strategy": "brs", "preset": "published", "budget": 7, "label": "mine"}],
    "advisors": {"honest": 5, "groups": [{"behaviour": "sybil", "count": 3}]},
    "platform": {"score": {"model": "brs"}},
    "bankers": [{"confidence": 0.5}],
}


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"buyers.travos.preset": "published"},
        {"buyers.mine.preset": "tuned"},
        {"buyers.travos.strategy": "blade"},
        {"advisors.groups.sybil.behaviour": "camouflage"},
        {"platform.score.model": "travos"},
        {"bankers.fixed 0.5.confidence": 0.9},
    ],
)
def test_defaults_follow_the_key_that_they_depend_on(tmp_path, change):
    (stored := tmp_path / "scenario.toml").write_text(load(RUN).to_toml())
    expected = load(RUN, change).to_toml()
    assert load(stored, change).to_toml() == expected
    assert load(load(stored), change).to_toml() == load(load(RUN), change).to_toml()


def test_a_value_in_the_users_own_file_stays_even_where_it_is_the_default():
    own = {"buyers": [{"strategy": "travos", "budget": 12, "preset": "published"}]}
    assert load(own, {"buyers.travos.preset": "tuned"}).buyers[0].model_extra["budget"] == 12
