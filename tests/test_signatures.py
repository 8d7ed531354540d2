"""A parameter that the manual names can be passed by that name."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import market
import scenarios
from agents import customers
from agents.bankers import BankStrategy
from agents.planning import policy
from agents.trust import TrustModel
from analysis import plots, study
from scenarios import populate

DOCS = Path(__file__).parents[1] / "docs"
ROLES = [market.Strategy, market.SellerBehaviour, market.AdvisorBehaviour, market.Moment]
HOMES = {
    "commands.md": [scenarios, populate],
    "browser.md": [scenarios],
    "results.md": [scenarios.Results, plots, study],
    "extending.md": [market, *ROLES, TrustModel, BankStrategy, customers.Behaviour],
    "solver.md": [scenarios, *(c for c in vars(policy).values() if inspect.isclass(c))],
}


def accepts(function, call):
    shown = {a.id for a in call.args if isinstance(a, ast.Name)}
    parameters = inspect.signature(function).parameters
    if not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
        shown |= {keyword.arg for keyword in call.keywords}
    return shown <= parameters.keys()


@pytest.mark.parametrize("page", HOMES)
def test_documented_parameters_exist(page):
    text, checked = (DOCS / page).read_text(encoding="utf-8"), 0
    for name, arguments in re.findall(r"`(?:[\w.]+\.)?(\w+)\(([^`()]+)\)`", text):
        calls = list(filter(callable, (getattr(home, name, None) for home in HOMES[page])))
        if not calls:
            continue
        call = ast.parse(f"f({re.sub(r'=(?=,|$)', '=0', arguments)})").body[0].value
        assert any(accepts(function, call) for function in calls), f"{name}({arguments})"
        checked += 1
    assert checked
