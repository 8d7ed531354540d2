"""A change to a stored scenario does what it does to the scenario that was run."""

import json

import pytest

from market import InputError
from scenarios import load, run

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


@pytest.mark.parametrize("strategy", ["travos", "beta", "blade"])
@pytest.mark.parametrize(("old", "new"), [("tuned", "published"), ("published", "tuned")])
def test_a_preset_that_is_edited_in_the_file_brings_its_values(tmp_path, strategy, old, new):
    before, after = (
        load({"buyers": [{"strategy": strategy, "preset": preset, "budget": 7}]}).to_toml()
        for preset in (old, new)
    )
    (stored := tmp_path / "scenario.toml").write_text(before.replace(f'"{old}"', f'"{new}"'))
    assert load(stored).to_toml() == after


def test_the_published_model_with_the_tuned_rule_is_read_back_as_it_was_run(tmp_path):
    tuned = load({"buyers": ["travos"]})
    values = tuned.factory(tuned.buyers[0]).table()
    rule = {name: values[name] for name in ("budget", "depth", "enough", "fair", "panel")}
    text = load({"buyers": [{"strategy": "travos", "preset": "published", **rule}]}).to_toml()
    (stored := tmp_path / "scenario.toml").write_text(text)
    assert load(stored).to_toml() == text


def test_another_versions_tuned_values_are_never_called_published(tmp_path):
    keys = {"replications": 1, "rounds": 1, "buyers": [{"strategy": "travos", "budget": 7}]}
    run(keys, out=tmp_path, jobs=1, report=False, quiet=True)
    stored, change = tmp_path / "scenario.toml", {"buyers.travos.preset": "published"}
    assert load(stored, change).buyers[0].model_extra["budget"] == 7
    record = json.loads((tmp_path / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(record | {"versions": {"emptor": "0.0.1"}}))
    assert load(stored).buyers[0].model_extra["budget"] == 7
    with pytest.raises(InputError, match=r"its budget may be the defaults of Emptor 0\.0\.1"):
        load(stored, change)
