from dataclasses import replace

import numpy as np
import pytest

from agents.planning.problem import Problem
from agents.solvers.market_policy import solve_for_market
from agents.solvers.solver import solve
from market import Rules

FACTORS = [1e-6, 3.7e-4, 1e7]
ANY_QUERY = np.ones(12, bool)


def in_other_money(factor, **settings):
    rules = Rules(**settings)
    names = "satisfied", "unsatisfied", "missed", "query_cost"
    return replace(rules, **{name: factor * getattr(rules, name) for name in names})


def same_plans(one, other):
    return all(map(np.array_equal, (*one.plans, one.active), (*other.plans, other.active)))


@pytest.mark.parametrize("factor", FACTORS)
def test_the_bounds_meet_at_the_known_optimum_in_any_money(factor):
    rules = in_other_money(factor, discount=0.95, advisor_prior=[1, 0, 0])
    solution = solve(Problem(rules, 1, 1), seconds=60)
    values = np.array([solution.lower, solution.policy.start().value, solution.upper])
    assert values / factor == pytest.approx(5.7534, abs=2e-4)
    assert solution.seconds < 60
    assert solution.policy.evaluate(20_000).mean / factor == pytest.approx(5.7534, abs=0.2)


@pytest.mark.parametrize("answers", ["independent", "consistent"])
@pytest.mark.parametrize("factor", FACTORS)
def test_plans_and_choices_are_the_same_in_any_money(factor, answers):
    usual, other = (
        solve_for_market(Problem(in_other_money(each, answers=answers), 2, 2), work=0.01)
        for each in (1, factor)
    )
    assert same_plans(usual, other)
    for belief in np.random.default_rng(0).dirichlet(np.ones(36), 20):
        query, value = usual.best_query(belief, ANY_QUERY)
        assert other.best_query(belief, ANY_QUERY) == (
            query,
            pytest.approx(factor * value, rel=1e-9),
        )
        assert other.start(belief).action == usual.start(belief).action


def test_a_problem_with_nothing_at_stake_is_worth_nothing():
    solution = solve(Problem(in_other_money(0), 1, 1), seconds=1)
    assert (solution.lower, solution.upper) == (0, 0)
