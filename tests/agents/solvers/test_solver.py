"""The solver against answers that come from elsewhere."""

import os
import signal
from dataclasses import replace
from functools import cache
from itertools import chain, product

import numpy as np
import pytest

from agents.planning.problem import Problem
from agents.solvers.lower.bound import LowerBound
from agents.solvers.solver import solve
from agents.solvers.upper.bound import upper_bounds
from agents.solvers.upper.paired import PairedBound, paired_value
from agents.solvers.upper.revealed import OracleBound
from market import AskAdvisor, AskSeller, Buy, Decline, InputError, Rules, Survey
from scenarios.solving import selection_problem


def worked(problem, rounds=35, steps=60):
    """Both bounds after a fixed amount of work."""
    lower = LowerBound(problem)
    for _ in lower.steps():
        if lower.rounds == rounds:
            break
    return lower, min(upper_bounds(problem, 0.3, steps))


@pytest.mark.parametrize(
    ("prior", "discount", "exact"),
    [
        ((1, 0, 0), 0.95, 5.7534),
        ((0, 1, 0), 0.95, -20),
        ((0.5, 0.5, 0), 0.95, -8.5784),
        ((1, 0, 0), 1, 6.7073),
        ((0.5, 0.5, 0), 1, -10.8200),
        ((0, 0, 1), 0.95, 5.7534),  # a known liar is as good as a known friend
    ],
)
def test_the_bounds_meet_at_the_exact_value(prior, discount, exact):
    problem = selection_problem(advisors=1, advisor_prior=prior, discount=discount)
    solution = solve(problem, seconds=60, precision=2e-4)
    assert solution.lower == pytest.approx(exact, abs=3e-4)
    assert solution.lower <= solution.upper == pytest.approx(exact, abs=3e-4)


@pytest.mark.parametrize(
    ("accuracy", "low", "high"),
    [
        (0.9, -3.026, -3.003),
        (0.8, -6.327, -6.309),
        (0.7, -10.457, -10.435),
        (0.6, -15.599, -15.499),
    ],
)
def test_the_bounds_overlap_the_proven_noaq_intervals(accuracy, low, high):
    lower, upper = worked(selection_problem(accuracy=accuracy, advisor_queries=False), steps=20)
    assert low - 0.05 < lower.value <= high
    assert upper >= low


def test_asking_about_advisors_beats_the_noaq_optimum_at_low_accuracy():
    lower, _ = worked(selection_problem(accuracy=0.7), steps=0)
    assert lower.value > -8.9


def random_problem(seed):
    """A small problem with uneven priors and tables. Seeds go through every kind of answer."""
    random = np.random.default_rng(seed)
    kind = ["independent", "consistent", "survey", "counts"][seed % 4]
    sellers, advisors = [(1, 2), (2, 1), (2, 2)][seed // 4 % 3]
    levels, types, answers = random.integers(2, 4, 3).tolist()
    if sellers * advisors > 2 or kind == "survey":
        answers = 2

    def chances(*shape, evenness=0.4):
        table = random.dirichlet(np.full(shape[-1], evenness), shape[:-1])
        table[table < 0.02] = 0  # so that some answers are impossible
        return table / table.sum(axis=-1, keepdims=True)

    rules = Rules(
        levels=tuple("abc"[:levels]),
        satisfaction=random.permutation(np.linspace(0.1, 0.95, levels)),
        acceptable=random.permutation([True, False, True][:levels]),
        seller_prior=chances(levels),
        types=tuple("xyz"[:types]),
        about_sellers=chances(types, levels, answers),
        about_advisors=chances(types, types, 2),
        advisor_prior=chances(types),
        answers=["independent", "consistent"][seed // 12 % 2] if kind == "survey" else kind,
        experience=2,
        query_cost=random.uniform(0.2, 3),
        missed=-random.uniform(30, 90),
        discount=[0.7, 0.9, 1][random.integers(3)],
    )
    priors = chances(sellers, levels, evenness=4), chances(advisors, types, evenness=3)
    return Problem(rules, sellers, advisors, True, kind == "survey", *priors)


class Model:
    """The problem written out again from the rules, state by state."""

    def __init__(self, problem):
        self.rules = rules = problem.rules
        sellers, advisors = range(problem.sellers), range(problem.advisors)
        states = list(
            product(
                product(range(len(rules.levels)), repeat=len(sellers)),
                product(range(len(rules.types)), repeat=len(advisors)),
            )
        )
        self.prior = np.array(
            [
                problem.seller_priors[sellers, q].prod()
                * problem.advisor_priors[advisors, u].prod()
                for q, u in states
            ]
        )
        chance = np.array([rules.satisfaction[list(q)] for q, _ in states])
        self.endings = {Buy(j): 50 * chance[:, j] - 100 * (1 - chance[:, j]) for j in sellers}
        if problem.survey:
            one = np.dstack([rules.about_sellers, rules.unsure_about_sellers]) / 2
            tables = {
                Survey(i): [[np.prod(p) for p in product(*one[u[i], list(q)])] for q, u in states]
                for i in advisors
            }
        else:
            missed = [rules.missed * rules.acceptable[list(q)].any() for q, _ in states]
            self.endings[Decline()] = np.array(missed)
            tables = {
                AskSeller(i, j): [rules.seller_answers[u[i], q[j]] for q, u in states]
                for i, j in product(advisors, sellers)
            } | {
                AskAdvisor(i, k): [rules.about_advisors[u[i], u[k]] for _, u in states]
                for i, k in product(advisors, advisors)
                if i != k
            }
        self.tables = {query: np.array(table).T for query, table in tables.items()}

    def optimum(self, depth):
        """By trying every policy. The two ends differ only if a query can be put again."""
        rules, once = self.rules, not self.rules.repeats_inform
        queries, endings = list(self.tables.values()), np.array(list(self.endings.values()))
        if rules.discount < 1 and not once:
            endings = np.vstack([endings, endings[0] * 0 - rules.query_cost / (1 - rules.discount)])

        @cache
        def value(heard):
            joint = self.prior * np.prod([queries[q][a] for q, a in heard], axis=0)
            best = np.full(2, (endings @ joint).max())
            if len(heard) == depth and not once:
                return np.array([best[0], endings.max(axis=0) @ joint])
            for q, table in enumerate(queries):
                if not (once and q in dict(heard)):
                    after = sum(value(tuple(sorted([*heard, (q, a)]))) for a in range(len(table)))
                    best = np.maximum(best, rules.discount * after - rules.query_cost * joint.sum())
            return best

        return value(())

    def earnings(self, episode, joint, asked=()):
        """The exact mean of what an episode earns, with its own promise for rare branches."""
        action, rules = episode.action, self.rules
        assert episode.belief == pytest.approx(joint / joint.sum())
        if episode.decided:
            return self.endings[action] @ joint
        if joint.sum() * rules.discount ** len(asked) < 5e-3:
            return episode.value * joint.sum()
        assert rules.repeats_inform or action not in asked
        after = sum(
            self.earnings(episode.after(answer), joint * row, (*asked, action))
            for answer, row in enumerate(self.tables[action])
            if row @ joint > 0
        )
        return rules.discount * after - rules.query_cost * joint.sum()


@pytest.mark.parametrize("seed", range(36))
def test_the_bounds_hold_the_brute_force_optimum_and_the_policy_earns_its_bound(seed):
    problem = random_problem(seed)
    model = Model(problem)
    answers = len(problem.likelihoods)
    low, high = model.optimum(depth=3 if answers > 12 else 5 if answers > 6 else 8)
    lower, upper = worked(problem, rounds=45, steps=10)
    assert lower.value <= high + 1e-9
    assert upper >= max(low, lower.value) - 1e-9
    assert lower.value > low - 0.02
    if not problem.rules.repeats_inform:
        assert upper == pytest.approx(high, abs=1e-4)
    earned = model.earnings(lower.policy().start(), model.prior)
    assert lower.value - 1e-9 <= earned <= upper


@pytest.mark.parametrize("rounds", [1, 3, 20])
def test_even_a_rough_policy_earns_its_bound_against_hidden_states(rounds):
    problem = replace(
        selection_problem(sellers=2, advisors=2, advisor_prior=(0.6, 0.2, 0.2), discount=1),
        seller_priors=[[0.7, 0.3], [0.4, 0.6]],
        advisor_priors=[[0.3, 0.3, 0.4], [0.8, 0.1, 0.1]],
    )
    model, (lower, upper) = Model(problem), worked(problem, rounds, steps=5)
    policy, random, earned = lower.policy(), np.random.default_rng(rounds), []
    for state in random.choice(problem.states, 1000, p=model.prior):
        episode, paid = policy.start(), 0
        while not episode.decided:
            episode.hear(int(random.random() < model.tables[episode.action][1, state]))
            paid += 1
        earned.append(model.endings[episode.action][state] - paid)
    noise = 3 * np.std(earned) / len(earned) ** 0.5
    assert lower.value - noise < np.mean(earned) < upper + noise


def test_float32_never_rounds_a_plan_up():
    rules = Rules(satisfied=1e7 / 3, unsatisfied=-2e7 / 3, missed=-1e7 / 3, answers="consistent")
    priors = {"seller_priors": [[0.3, 0.7]], "advisor_priors": [[0.7, 0.2, 0.1]] * 2}
    for scale in np.linspace(1, 1.1, 8):
        problem = Problem(replace(rules, query_cost=1e4 * scale), 1, 2, **priors)
        model = Model(problem)
        model.endings[Buy(0)] *= 1e7 / 150
        lower, upper = worked(problem, steps=2)
        optimum = model.optimum(depth=4)[0]
        assert optimum - 20 < lower.value <= optimum <= upper


def test_ctrl_c_keeps_the_best_policy_so_far():
    def press(now):
        if now.lower > -4:
            os.kill(os.getpid(), signal.SIGINT)

    usual = signal.getsignal(signal.SIGINT)
    solution = solve(selection_problem(), seconds=np.inf, watch=press)
    assert solution.interrupted
    assert -4 < solution.lower == pytest.approx(solution.policy.start().value, abs=1e-5)
    assert signal.getsignal(signal.SIGINT) == usual


def test_with_no_time_at_all_the_bounds_are_stalling_and_clairvoyance():
    solution = solve(selection_problem(), seconds=0)
    assert (solution.lower, solution.upper) == pytest.approx((-20, 10), abs=1e-4)


@pytest.mark.parametrize("seconds", [-1, np.nan])
def test_a_meaningless_time_is_refused(seconds):
    with pytest.raises(InputError, match="seconds"):
        solve(selection_problem(), seconds)


@pytest.mark.parametrize("prior", [(0.5, 0.5, 0), (0.5, 0.25, 0.25)])
def test_the_paired_bound_lies_above_the_policy_at_later_beliefs_too(prior):
    problem = selection_problem(sellers=2, advisors=3, advisor_prior=prior)
    policy, revealed = worked(problem, steps=0)[0].policy(), OracleBound(problem)
    paired = PairedBound(problem, revealed, seconds=1)
    list(chain(revealed.sweeps(), paired.sweeps()))
    assert paired_value(paired.pairs, problem.prior) < 5  # the oracle earns more
    random = np.random.default_rng(0)
    for _ in range(30):
        episode = policy.start()
        for query in random.choice(len(problem.queries), 12):
            episode.hear(int(random.random() < 0.6), problem.queries[query])
            assert paired_value(paired.pairs, episode.belief) >= episode.value


LENIENT_AND_STRICT = Rules(
    types=("lenient", "strict"),
    about_sellers=[[[0.6, 0.4], [0, 1]], [[1, 0], [0.4, 0.6]]],
    about_advisors=np.full((2, 2, 2), 0.5),
    advisor_prior=[0.5, 0.5],
    discount=0.9,
)


@pytest.mark.parametrize(
    "problem",
    [
        selection_problem(sellers=2, advisors=2, advisor_prior=(1, 0, 0), answers="consistent"),
        Problem(LENIENT_AND_STRICT, 1, 2, False, advisor_priors=np.eye(2)),
        Problem(LENIENT_AND_STRICT, 1, 2, False, advisor_priors=np.eye(2)[::-1]),
    ],
)
def test_equally_candid_advisors_are_not_taken_for_one_another(problem):
    """They differ in what they have been asked, or in the way that they err."""
    lower, upper = worked(problem, steps=10)
    assert lower.value == pytest.approx(upper, abs=0.01)
