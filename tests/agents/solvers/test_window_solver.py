"""The window method against exact values, and against the joint belief written out in full."""

import os
import signal
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from agents.planning.policy import Policy
from agents.planning.problem import LargeProblem, Problem
from agents.planning.window_policy import WindowPolicy
from agents.solvers.lower.bound import LowerBound
from agents.solvers.upper.large_bound import large_bounds
from market import AskAdvisor, AskSeller, InputError, Rules
from scenarios import solve
from scenarios.solving import problem_for


def planned(problem, rounds=35):
    lower = LowerBound(problem)
    for _ in lower.steps():
        if lower.rounds == rounds:
            break
    return lower


def window_policy(problem, sellers=2, advisors=2):
    return WindowPolicy(problem, planned(problem.window(sellers, advisors)).policy())


def bound(problem, seconds=0.5):
    return min(islice(large_bounds(problem, seconds), 3000))


def large(**settings):
    return problem_for("window", **settings)


def random_rules(seed):
    random = np.random.default_rng(seed)
    levels, types = (3, 2) if seed % 7 == 6 else (2, 2 + seed % 2)

    def chances(*shape, evenness=0.4):
        return random.dirichlet(np.full(shape[-1], evenness), shape[:-1])

    return Rules(
        levels=tuple("abc"[:levels]),
        satisfaction=np.linspace(0.1, 0.95, levels)[:: -1 if seed % 5 == 4 else 1],
        acceptable=random.permutation([True, False, True][:levels]),
        seller_prior=chances(levels, evenness=3),
        types=tuple("xyz"[:types]),
        about_sellers=chances(types, levels, 2),
        about_advisors=chances(types, types, 2),
        advisor_prior=chances(types, evenness=3),
        query_cost=random.uniform(0.2, 3),
        missed=random.uniform(-90, 5),
        discount=[0.7, 0.95, 1][seed % 3],
    )


@pytest.mark.parametrize(
    ("prior", "discount", "exact"),
    [((1, 0, 0), 0.95, 5.7534), ((0, 1, 0), 0.95, -20), ((1, 0, 0), 1, 6.7073)],
)
def test_with_advisors_of_one_type_the_bound_is_the_exact_value(prior, discount, exact):
    problem = large(sellers=1, advisors=1000, advisor_prior=prior, discount=discount)
    assert exact - 1e-4 <= bound(problem) <= exact + 0.02


def test_with_unlimited_sellers_and_infallible_advice_the_bound_is_the_closed_form():
    """Ask about one seller after another: V = −1 + 0.95 (20 + V) / 2."""
    problem = large(sellers=1000, advisors=5, advisor_prior=(1, 0, 0), accuracy=1)
    assert 8.5 / 0.525 <= bound(problem) <= 8.5 / 0.525 + 0.01


@pytest.mark.parametrize("share", [0, 0.01])
def test_where_good_sellers_are_rare_the_bound_is_no_more_than_seeing_them_earns(share):
    """A good seller is worth 20, and with none on offer the buyer declines for nothing."""
    problem = large(sellers=20, advisors=80, discount=1, overrides={"beliefs.high_quality": share})
    seeing = 20 * (1 - (1 - share) ** 20)
    assert next(large_bounds(problem)) == pytest.approx(seeing, abs=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_no_policy_of_the_exact_solver_beats_the_bound(seed):
    size = [(1, 3), (5, 1), (2, 2), (5, 2)][seed // 2 % 4]
    rules = random_rules(seed)
    assert planned(Problem(rules, *size)).value <= bound(LargeProblem(rules, *size))


def told_the_types(problem):
    """What the paper's oracle earns at least. It asks an honest advisor, or else asks for ever."""
    trusting = large(sellers=problem.sellers, advisors=1, advisor_prior=(1, 0, 0))
    all_random = 0.5**problem.advisors
    return (1 - all_random) * planned(trusting.part(problem.sellers, 1)).value + all_random * -20


def test_the_oracle_of_these_tests_earns_the_exact_value():
    assert told_the_types(large(sellers=1, advisors=3)) == pytest.approx(2.534, abs=1e-3)


@pytest.mark.parametrize("size", [(1, 3), (2, 3), (6, 2)])
def test_the_bound_on_the_papers_problem_is_valid_and_beats_the_oracles(size):
    problem = large(sellers=size[0], advisors=size[1])
    earned, upper = planned(problem.part(*size)).value, bound(problem, seconds=3)
    assert earned <= upper < earned + 3
    assert upper < told_the_types(problem)


def test_a_window_counts_the_sellers_outside_it_when_it_declines():
    problem = LargeProblem(Rules(seller_prior=[0.9, 0.1]), 5, 1)
    window = problem.window(2, 1)
    assert window.rewards[-1] @ window.prior == pytest.approx(-50 * (1 - 0.9**5))


@pytest.mark.parametrize("answers", ["independent", "consistent"])
def test_the_simulated_value_is_what_the_policy_earns_against_hidden_states(answers):
    rules = Rules(answers=answers, seller_prior=[0.7, 0.3], query_cost=2, discount=0.97)
    whole, policy = Problem(rules, 4, 3), window_policy(LargeProblem(rules, 4, 3))
    random, earned = np.random.default_rng(0), []
    for state in random.choice(whole.states, 1000, p=whole.prior):
        episode, belief, asked = policy.start(), whole.prior, []
        while not episode.decided:
            likelihood = whole.likelihood(whole.actions.index(episode.action))
            answer = int(random.random() < likelihood[1, state])
            asked.append(episode.action)
            belief = belief * likelihood[answer] / (belief @ likelihood[answer])
            episode.hear(answer)
        reward = whole.rewards[whole.actions.index(episode.action) - len(whole.queries)] @ belief
        assert episode.expected_reward == pytest.approx(reward, abs=1e-2)
        assert episode.sellers == pytest.approx(whole.marginals(belief)[0], abs=1e-4)
        assert answers == "independent" or len(set(asked)) == len(asked)
        earned.append(rules.utility(reward, len(asked)))
    noise = 3.5 * np.std(earned) / len(earned) ** 0.5
    assert policy.evaluate(5000).mean == pytest.approx(np.mean(earned), abs=noise)


def test_scoring_by_hidden_levels_agrees_with_scoring_by_the_belief(monkeypatch):
    policy = window_policy(LargeProblem(Rules(seller_prior=[0.75, 0.25]), 4, 2))
    expected = policy.evaluate(1500).mean
    monkeypatch.setattr(type(policy.start()), "expected_reward", None)
    drawn = policy.evaluate(1500)
    assert drawn.queries > 1
    assert drawn.mean == pytest.approx(expected, abs=drawn.high - drawn.low)


def test_a_small_window_comes_near_the_exact_value():
    problem = large(sellers=6, advisors=1, advisor_prior=(1, 0, 0))
    exact = planned(problem.part(6, 1)).value
    assert window_policy(problem, 4, 1).evaluate(4000).mean == pytest.approx(exact, abs=0.5)


def test_middling_sellers_do_not_keep_new_ones_out_of_the_window():
    problem = large(sellers=50, advisors=50, overrides={"sellers.satisfaction": [0.1, 0.5, 0.9]})
    assert window_policy(problem).evaluate(300).undecided < 0.02


@pytest.mark.parametrize("factor", [1e-6, 1e7])
def test_the_unit_of_money_changes_no_choice(factor):
    usual = large(sellers=20, advisors=80)
    names = "satisfied", "unsatisfied", "missed", "query_cost"
    amounts = {name: factor * getattr(usual.rules, name) for name in names}
    other = replace(usual, rules=replace(usual.rules, **amounts))
    first, second = (window_policy(each).evaluate(200) for each in (usual, other))
    assert (second.mean / factor, second.queries) == pytest.approx((first.mean, first.queries))
    assert bound(other, 0.1) / factor == pytest.approx(bound(usual, 0.1))


def test_a_saved_policy_makes_the_same_choices(tmp_path):
    policy = window_policy(LargeProblem(Rules(seller_prior=[0.8, 0.2]), 6, 800))
    policy.save(tmp_path / "large.npz")
    assert WindowPolicy.load(tmp_path / "large.npz").evaluate(300) == policy.evaluate(300)
    with pytest.raises(InputError, match=r"WindowPolicy\.load"):
        Policy.load(tmp_path / "large.npz")
    policy.small.save(tmp_path / "small.npz")
    with pytest.raises(InputError, match=r"with Policy\.load"):
        WindowPolicy.load(tmp_path / "small.npz")


def test_an_episode_takes_any_question_of_the_problem_and_no_other():
    episode = window_policy(large(sellers=200, advisors=800)).start()
    episode.hear("good", AskSeller(799, 199))
    assert episode.sellers[[0, 199], 1] == pytest.approx([0.5, 0.7])
    for query in AskSeller(800, 0), AskSeller(0, 200), AskAdvisor(3, 3):
        with pytest.raises(InputError, match="not a query"):
            episode.hear("good", query)


def test_ctrl_c_still_gives_a_policy_a_value_and_a_bound():
    solution = solve(
        sellers=20, advisors=80, seconds=np.inf, watch=lambda _: os.kill(os.getpid(), signal.SIGINT)
    )
    assert solution.interrupted
    assert solution.value.low <= solution.value.mean < solution.upper
