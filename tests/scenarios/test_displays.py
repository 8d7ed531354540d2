"""What a notebook shows."""

import tomllib

import pytest
from IPython.lib.pretty import pretty

import scenarios
from market import InputError


def test_a_scenario_shows_the_keys_that_it_states():
    scenario = scenarios.load("tiny", {"title": "<i>"})
    shown = pretty(scenario)
    assert "honest = 1\nrandom = 1" in shown and "customers" not in shown
    assert scenarios.load(tomllib.loads(shown)).to_toml() == scenario.to_toml()


def test_a_policy_shows_its_first_steps():
    solution = scenarios.solve(sellers=1, advisors=1, advisor_prior=[1, 0, 0], seconds=1)
    lines = solution._repr_markdown_().splitlines()
    assert "- ask advisor 0 about seller 0" in lines
    assert sum(line.startswith("    - if") and "(50%)" in line for line in lines) == 2


def test_serve_also_takes_its_source_as_scenario():
    with pytest.raises(InputError, match="unknown scenario 'tinny'"):
        scenarios.serve(scenario="tinny")
