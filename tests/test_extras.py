"""A missing library is named with a command that works without a clone."""

import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NEEDED_BY = {
    "cluster": "scenarios/runner/workers.py",
    "llm": "agents/llm/calls.py",
    "rl": "scenarios/adapters/reinforcement.py",
}


@pytest.mark.parametrize(("extra", "module"), NEEDED_BY.items())
def test_the_advice_installs_what_the_extra_requires(extra, module):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    (requirement,) = project["optional-dependencies"][extra]
    assert f'`pip install "{requirement}"`' in (ROOT / module).read_text("utf-8")
