"""The seller selection problem as a POMDP (SALE paper, sections 2.2 and 3.1)."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from itertools import permutations, product
from math import log10
from typing import Any, Self

import numpy as np

from market.actions import Action, AskAdvisor, AskSeller, Buy, Decline, Survey
from market.rules import SURE_IN_A_SURVEY, Rules
from market.support.arrays import Floats, Ints
from market.support.errors import InputError

MAX_STATES = 65_536
MAX_AGENTS = 16
MAX_REWARD = 1e12
MAX_LIKELIHOODS = 2**25
MAX_TRADERS = 1_000_000  # A `LargeProblem` may have this many.
_AMOUNTS = ("satisfied", "unsatisfied", "missed", "query_cost")

Question = AskSeller | AskAdvisor | Survey
Priors = Sequence[Sequence[float]] | Floats


@dataclass(frozen=True, eq=False)
class Problem:
    """One task: choose among `sellers` sellers with the help of `advisors` advisors.

    A state is (q_1..q_J, u_1..u_I), the sellers' levels and the advisors' types, numbered in C
    order. "Agents" are the sellers and then the advisors. Every advisor knows every seller, and
    queries are not capped: the rules' `coverage` and `max_queries` play no part.
    """

    rules: Rules
    sellers: int
    advisors: int
    advisor_queries: bool = True
    survey: bool = False
    """The original Advisor POMDP: the only actions are `Survey` and `Buy`."""
    seller_priors: Priors | None = None  # [seller, level], in place of the rules' one prior
    advisor_priors: Priors | None = None  # [advisor, type]
    none_outside: float = 1.0
    """In a window on a larger task, the chance that no seller outside it is acceptable."""

    def __post_init__(self) -> None:
        self._check_size()
        if not _largest_amount(self.rules) <= MAX_REWARD:
            raise InputError(f"rewards and costs must lie within ±{MAX_REWARD:g}")
        for name, count, usual in [
            ("seller_priors", self.sellers, self.rules.seller_prior),
            ("advisor_priors", self.advisors, self.rules.advisor_prior),
        ]:
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, _checked_priors(name, given, count, len(usual)))

    def _check_size(self) -> None:
        if self.sellers < 1 or self.advisors < 1:
            raise InputError("a problem needs at least one seller and one advisor")
        levels, types = len(self.rules.levels), len(self.rules.types)
        digits = self.sellers * log10(levels) + self.advisors * log10(types)
        size = f"{self.sellers} × {self.advisors} (sellers × advisors)"
        if digits > 15 or self.states > MAX_STATES:
            states = f"about 10^{digits:.0f}" if digits > 15 else f"{self.states:,}"
            raise InputError(
                f"{size} makes {states} joint states, and the limit is {MAX_STATES:,} "
                "for the exact method"
            )
        if self.agents > MAX_AGENTS:
            raise InputError(f"{size} is {self.agents} agents, and the limit is {MAX_AGENTS}")
        if (chances := self.states * int(self.first_answer[-1])) > MAX_LIKELIHOODS:
            raise InputError(
                f"{size} makes {chances:,} pairs of a state and an answer, "
                f"and the limit is {MAX_LIKELIHOODS:,}"
            )

    @property
    def agents(self) -> int:
        return self.sellers + self.advisors

    @property
    def states(self) -> int:
        return len(self.rules.levels) ** self.sellers * len(self.rules.types) ** self.advisors

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """A joint belief's shape with one axis for each agent."""
        return (len(self.rules.levels),) * self.sellers + (len(self.rules.types),) * self.advisors

    @cached_property
    def queries(self) -> tuple[Question, ...]:
        """The actions that ask something. They come first in `actions`."""
        advisors = range(self.advisors)
        if self.survey:
            return tuple(Survey(i) for i in advisors)
        pairs = permutations(advisors, 2) if self.advisor_queries else ()
        return (
            *(AskSeller(i, j) for j in range(self.sellers) for i in advisors),
            *(AskAdvisor(i, other) for i, other in pairs),
        )

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        """The queries, then buying from each seller, then declining."""
        declining = () if self.survey else (Decline(),)
        return (*self.queries, *(Buy(j) for j in range(self.sellers)), *declining)

    def parties(self, query: Question) -> tuple[int, int]:
        """The agent asked and the agent asked about. A survey names its advisor twice."""
        asked = self.sellers + query.advisor
        if isinstance(query, AskSeller):
            return asked, query.seller
        return asked, self.sellers + query.other if isinstance(query, AskAdvisor) else asked

    @cached_property
    def truths(self) -> Ints:
        """[agent, state]: the agent's level or type."""
        return np.indices(self.shape).reshape(self.agents, -1)

    @cached_property
    def prior(self) -> Floats:
        """[state]: the belief before any answer."""
        sellers, advisors = self.seller_priors, self.advisor_priors
        if sellers is None:
            sellers = np.tile(self.rules.seller_prior, (self.sellers, 1))
        if advisors is None:
            advisors = np.tile(self.rules.advisor_prior, (self.advisors, 1))
        joint = reduce(np.multiply.outer, map(np.asarray, [*sellers, *advisors])).ravel()
        return joint / joint.sum()

    @cached_property
    def seller_table(self) -> Floats:
        """[type, level, answer] about one seller. In a survey the unsure answers come last."""
        rules, sure = self.rules, SURE_IN_A_SURVEY
        if not self.survey:
            return _stochastic(rules.seller_answers)
        answers = sure * rules.about_sellers, (1 - sure) * rules.unsure_about_sellers
        return _stochastic(np.dstack(answers))

    @cached_property
    def advisor_table(self) -> Floats:
        """[type, other's type, answer] about one advisor."""
        return _stochastic(self.rules.about_advisors)

    @cached_property
    def first_answer(self) -> Ints:
        """[query + 1]: where each query's answers start in `likelihoods`, and where all end."""
        of_sellers = self.seller_table.shape[-1] ** (self.sellers if self.survey else 1)
        of_advisors = self.rules.about_advisors.shape[-1]
        counts = [of_advisors if isinstance(q, AskAdvisor) else of_sellers for q in self.queries]
        return np.cumsum([0, *counts], dtype=object if of_sellers > 2**40 else np.int64)

    @cached_property
    def likelihoods(self) -> Floats:
        """[answer of any query, state]: P(answer | state, query), the paper's O."""
        tables = []
        for query in self.queries:
            asked, subject = (self.truths[agent] for agent in self.parties(query))
            if isinstance(query, Survey):
                each = [self.seller_table[asked, q].T for q in self.truths[: self.sellers]]
                tables.append(reduce(lambda a, b: (a[:, None] * b).reshape(-1, self.states), each))
            else:
                table = self.seller_table if isinstance(query, AskSeller) else self.advisor_table
                tables.append(table[asked, subject].T)
        return np.ascontiguousarray(np.concatenate(tables))

    def likelihood(self, query: int) -> Floats:
        """[answer, state] for one query, given by its place in `actions`."""
        return self.likelihoods[self.first_answer[query] : self.first_answer[query + 1]]

    @cached_property
    def rewards(self) -> Floats:
        """[decision, state]: the expected reward of each action that ends the task."""
        rules, levels = self.rules, self.truths[: self.sellers]
        buying = rules.purchase_value(rules.satisfaction[levels])
        if self.survey:
            return buying
        none_inside = ~rules.acceptable[levels].any(axis=0)
        return np.vstack([buying, rules.decline_value(none_inside * self.none_outside)])

    @property
    def stalling(self) -> float:
        """The value of asking for ever. Without a discount a task must end, so it is -inf."""
        rules = self.rules
        return -rules.query_cost / (1 - rules.discount) if rules.discount < 1 else -np.inf

    @cached_property
    def unit(self) -> float:
        """The solver's unit of money. Unlike `Rules.unit`, it keeps every amount within ±100."""
        return _largest_amount(self.rules) / _largest_amount(Rules()) or 1.0

    @cached_property
    def normalised(self) -> Self:
        """The same problem with its rewards in multiples of `unit`.

        They are rounded to twelve digits, so that every currency gives the very same numbers.
        """
        amounts = {name: getattr(self.rules, name) / self.unit for name in _AMOUNTS}
        rounded: dict[str, Any] = {name: float(f"{x:.12g}") for name, x in amounts.items()}
        if all(getattr(self.rules, name) == x for name, x in rounded.items()):
            # A copy would build the same tables again.
            return self
        return replace(self, rules=replace(self.rules, **rounded))

    def marginals(self, belief: Floats) -> tuple[Floats, Floats]:
        """[seller, level] and [advisor, type]: what a joint belief says of each agent alone."""
        each = [np.bincount(truth, belief) for truth in self.truths]
        return np.array(each[: self.sellers]), np.array(each[self.sellers :])

    def answers(self, query: Question) -> tuple[str, ...]:
        """The names of a query's answers, in the order of its likelihood's rows."""
        if isinstance(query, AskAdvisor):
            return _scale(self.rules.about_advisors.shape[-1], ())
        return self._answers_about_sellers

    @cached_property
    def _answers_about_sellers(self) -> tuple[str, ...]:
        rules = self.rules
        scale = _scale(rules.about_sellers.shape[-1], rules.levels)
        if self.survey:
            each = [*scale, *(f"maybe {name}" for name in scale)]
            return tuple(", ".join(names) for names in product(each, repeat=self.sellers))
        if rules.answers == "counts":
            return tuple(f"{k} of {rules.experience} good" for k in range(rules.experience + 1))
        return scale

    def to_json(self) -> str:
        """Everything that defines the problem."""
        data = {f.name: getattr(self, f.name) for f in fields(self)}
        return json.dumps(data | {"rules": self.rules.to_dict()}, default=lambda x: x.tolist())

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The inverse of `to_json`. A setting that only another release has is passed over."""
        data = json.loads(text)
        known: dict[str, Any] = {f.name: data[f.name] for f in fields(cls) if f.name in data}
        known["rules"] = Rules.from_dict(data["rules"])
        return cls(**known)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves the cached tables out."""
        return self.from_json, (self.to_json(),)


def _largest_amount(rules: Rules) -> float:
    return float(np.abs([getattr(rules, name) for name in _AMOUNTS]).max())


def _scale(answers: int, levels: tuple[str, ...]) -> tuple[str, ...]:
    if answers == 2:
        return ("bad", "good")
    if answers == len(levels):
        return levels
    return tuple(f"{k + 1} of {answers}" for k in range(answers))


def _stochastic(table: Floats) -> Floats:
    """Rules accept rows that sum to nearly 1. A bound needs them to sum to 1."""
    return table / table.sum(axis=-1, keepdims=True)


def _checked_priors(name: str, given: Priors, agents: int, kinds: int) -> Floats:
    wrong = InputError(f"{name}: expected {agents} rows of {kinds} chances that sum to 1")
    try:
        priors = np.array(given, float)
    except (ValueError, TypeError):
        raise wrong from None
    if priors.shape != (agents, kinds) or (priors < 0).any() or not np.allclose(priors.sum(1), 1):
        raise wrong
    return priors


@dataclass(frozen=True, eq=False)
class LargeProblem:
    """A `Problem` with too many joint states to list. All its agents have the rules' priors."""

    rules: Rules
    sellers: int
    advisors: int
    advisor_queries: bool = True

    def __post_init__(self) -> None:
        self.part(1, 1)  # A `Problem` checks all else.
        if (agents := self.sellers + self.advisors) > MAX_TRADERS:
            raise InputError(
                f"there are {agents:,} sellers and advisors, and the limit is {MAX_TRADERS:,}"
            )

    @cached_property
    def unit(self) -> float:
        """The solver's unit of money."""
        return self.part(1, 1).unit

    @cached_property
    def poor(self) -> float:
        """The chance that a seller is not acceptable."""
        return float(self.rules.seller_prior @ ~self.rules.acceptable)

    def part(self, sellers: int, advisors: int) -> Problem:
        """The same task with at most this many agents."""
        size = min(sellers, self.sellers), min(advisors, self.advisors)
        return Problem(self.rules, *size, self.advisor_queries)

    def window(self, sellers: int, advisors: int) -> Problem:
        """This very task, for a buyer who deals with at most this many agents."""
        part = self.part(sellers, advisors)
        return replace(part, none_outside=self.poor ** (self.sellers - part.sellers))


def as_large(problem: Problem) -> LargeProblem | None:
    """The same task, unless it is a survey or its agents have priors of their own."""
    if problem.survey or problem.seller_priors is not None or problem.advisor_priors is not None:
        return None
    return LargeProblem(problem.rules, problem.sellers, problem.advisors, problem.advisor_queries)
