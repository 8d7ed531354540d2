import pickle
from dataclasses import replace
from io import BytesIO
from itertools import permutations

import numpy as np
import pytest

from agents.planning.policy import Policy
from agents.planning.problem import Problem
from agents.solvers import library, market_policy
from agents.solvers.library import PolicySpec, policy_for, provide
from market import AskAdvisor, AskSeller, Buy, Decline, InputError, Rules
from scenarios.solving import solve

SMALL = PolicySpec(Problem(Rules(), 2, 3), work=0.03)
ANY_QUERY = np.ones(12, bool)


@pytest.fixture(scope="module")
def trusting():
    return solve(advisors=1, advisor_prior=(1, 0, 0), seconds=60).policy


@pytest.fixture(scope="module")
def market():
    return market_policy.solve_for_market(SMALL.problem, SMALL.work)


def test_stepping_by_hand_follows_the_papers_figure_1a(trusting):
    episode = trusting.start()
    assert (episode.action, episode.answers) == (AskSeller(0, 0), {"bad": 0.5, "good": 0.5})
    episode.hear(" Good")
    assert episode.sellers[0] == pytest.approx([0.1, 0.9])
    assert episode.after("good").action == Buy(0)
    assert episode.after("bad").situation == trusting.start().situation
    assert trusting.start().after(0).after(0).action == Decline()


def test_a_mistaken_answer_is_refused_and_changes_nothing(trusting):
    episode = trusting.start()
    for answer, query in [("god", None), (2, None), (-1, None), (1, AskAdvisor(0, 1))]:
        with pytest.raises(InputError):
            episode.hear(answer, query)
    assert episode.belief == pytest.approx([0.5, 0.5])
    with pytest.raises(InputError, match="has decided: buy"):
        episode.after("good").after("good").hear("good")


def test_a_consistent_answer_counts_once():
    episode = solve(advisors=1, answers="consistent", seconds=60).policy.start()
    episode.hear("good")
    episode.hear("good", AskSeller(0, 0))
    assert episode.decided
    assert episode.sellers[0, 1] == pytest.approx(0.7)


def test_simulation_finds_the_exact_value(trusting):
    played = trusting.evaluate(runs=200_000)
    assert played.low < 5.7534 < played.high < played.low + 0.2
    assert played.queries == pytest.approx(2 / 0.82, abs=0.02)  # pairs of answers until two agree


def test_a_buyer_with_a_random_advisor_never_decides(trusting):
    policy = solve(advisors=1, advisor_prior=(0, 1, 0), seconds=60).policy
    played = policy.evaluate(steps=100)
    assert (played.mean, played.undecided) == pytest.approx((-19.8816, 1), abs=1e-4)
    assert policy.chance_of_never_deciding() == pytest.approx(1)
    assert trusting.chance_of_never_deciding() < 1e-4


def test_a_saved_policy_comes_back_the_same(market, tmp_path):
    market.save(tmp_path / "policy")
    for twin in Policy.load(tmp_path / "policy"), pickle.loads(pickle.dumps(market)):
        assert np.array_equal(twin.vectors, market.vectors)
        assert twin.best_query(twin.problem.prior, ANY_QUERY) == market.best_query(
            market.problem.prior, ANY_QUERY
        )


def test_a_damaged_file_is_refused(trusting, tmp_path):
    whole, path = trusting.to_bytes(), tmp_path / "policy"
    damaged = [b"", b"text", whole[:-30]]
    for name in ("action", "successor", "order", "active"):
        arrays, archive = dict(np.load(BytesIO(whole))), BytesIO()
        arrays[name][-1] = 200 if name == "order" else 10**6
        np.savez(archive, **arrays)
        damaged.append(archive.getvalue())
    for content in damaged:
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            Policy.load(path)
    for place in range(0, len(whole), 7):  # a flipped bit is either caught or harmless
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        try:
            loaded = Policy.load(path)
        except InputError:
            continue
        assert np.array_equal(loaded.vectors, trusting.vectors)


def test_the_best_query_follows_the_agents_whatever_their_order(market):
    priors = np.array([[0.9, 0.05, 0.05], [0.4, 0.5, 0.1], [0.2, 0.2, 0.6]])
    found = set()
    for order in permutations(range(3)):
        problem = replace(
            market.problem, seller_priors=[[0.8, 0.2], [0.4, 0.6]], advisor_priors=priors[[*order]]
        )
        index, value = market.best_query(problem.prior, ANY_QUERY)
        query = problem.actions[index]
        found.add((order[query.advisor], query.seller, round(value, 4)))
    ((advisor, seller, _),) = found
    assert (advisor, seller) == (0, 1)


def test_the_best_query_keeps_to_what_is_allowed(market):
    problem = market.problem
    allowed = np.ones(len(problem.actions), bool)
    values = []
    while (best := market.best_query(problem.prior, allowed))[0] >= 0:
        assert allowed[best[0]]
        allowed[best[0]] = False
        values.append(best[1])
    assert len(values) > 3
    assert values == sorted(values, reverse=True)
    assert best == (-1, -np.inf)


def test_with_consistent_answers_a_value_counts_only_on_unspent_queries():
    problem = Problem(Rules(answers="consistent", advisor_prior=(1, 0, 0)), 1, 2, False)
    policy = market_policy.solve_for_market(problem, 0.03)
    one_answer = -1 + (11 - 5) / 2
    assert policy.best_query(problem.prior, np.array([False, True])) == pytest.approx(
        (1, one_answer), abs=1e-4
    )


@pytest.fixture
def solves(monkeypatch, tmp_path, market):
    """An empty memory and disk cache, and the list of problems that had to be solved."""
    solved = []
    monkeypatch.setenv("EMPTOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(library, "_policies", {})
    monkeypatch.setattr(market_policy, "solve_for_market", lambda p, _: solved.append(p) or market)
    return solved


def test_a_recipe_always_gives_the_same_policy(market):
    assert np.array_equal(
        market_policy.solve_for_market(SMALL.problem, 0.03).vectors, market.vectors
    )


def test_recipes_are_equal_by_content():
    assert {pickle.loads(pickle.dumps(SMALL))} == {PolicySpec(Problem(Rules(), 2, 3), 0.03)}
    others = [Problem(Rules(query_cost=2), 2, 3), Problem(Rules(), 2, 3, False), SMALL.problem]
    assert len({SMALL.key, *(PolicySpec(problem).key for problem in others)}) == 4


def test_a_policy_is_solved_once_unless_its_file_is_damaged(solves):
    assert policy_for(SMALL) is policy_for(SMALL)
    library._policies.clear()
    policy_for(SMALL)
    assert len(solves) == 1
    (path,) = library.cache_folder().iterdir()
    path.write_bytes(path.read_bytes()[:100])
    library._policies.clear()
    policy_for(SMALL)
    assert len(solves) == 2
    assert Policy.load(path).problem.sellers == 2


def test_a_cache_that_cannot_be_written_does_no_harm(solves, market):
    library.cache_folder().write_text("a file, not a folder")
    assert policy_for(SMALL) is market


def test_a_provided_policy_is_not_solved(solves, market):
    provide(SMALL, market)
    assert policy_for(SMALL) is market
    assert not solves
