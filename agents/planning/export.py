"""Writing a problem in Cassandra's `.pomdp` format, which SARSOP and most other solvers read."""

from collections.abc import Iterator

import numpy as np

from agents.planning.episode import in_words
from agents.planning.problem import Problem
from market.support.errors import InputError

MAX_LISTED_CHANCES = 2**23


def to_pomdp(problem: Problem) -> str:
    """The problem as the text of a `.pomdp` file, whose opening comments explain its numbering.

    Where a query can be put only once, the state also records the spent queries, and a repeat
    ends the task with a penalty that no policy would pay.
    """
    records = 1 if problem.rules.repeats_inform else 2 ** len(problem.queries)
    if (entries := records * problem.likelihoods.size) > MAX_LISTED_CHANCES:
        raise InputError(
            f"the .pomdp file would list {entries:,} chances of an answer, "
            f"and the limit is {MAX_LISTED_CHANCES:,}"
        )
    return "\n".join([*_lines(problem, records), ""])


def _lines(problem: Problem, records: int) -> Iterator[str]:
    rules, states = problem.rules, problem.states
    ended, silence = records * states, np.diff(problem.first_answer).max()
    names = [in_words(action).replace(" ", "_") for action in problem.actions]
    yield "# Seller selection, written by Emptor."
    yield "# States count through (each seller's level, each advisor's type), the last fastest."
    if records > 1:
        yield f"# Once query q is spent, {states} * 2^q is added to the state."
    yield f"# State {ended} and the last observation mean that the task has ended."
    yield "# The other observations are a query's answers, from worst to best."
    yield f"discount: {float(rules.discount)!r}"
    yield "values: reward"
    yield f"states: {ended + 1}"
    yield "actions: " + " ".join(names)
    yield f"observations: {silence + 1}"
    start = np.pad(problem.prior, (0, ended + 1 - states))
    yield "start: " + " ".join(map(_decimal, start))

    penalty = -10 * (np.abs(problem.rewards).max() + rules.query_cost * len(problem.queries))
    yield f"T: * : {ended} : {ended} 1.0"
    yield f"O: * : {ended} : {silence} 1.0"
    for index, name in enumerate(names):
        decision = index - len(problem.queries)
        for state in range(ended):
            record, hidden = divmod(state, states)
            if decision >= 0:
                following, reward = ended, problem.rewards[decision, hidden]
            elif record >> index & 1:
                following, reward = ended, penalty
            else:
                following, reward = state + (records > 1) * (states << index), -rules.query_cost
            yield f"T: {name} : {state} : {following} 1.0"
            yield f"R: {name} : {state} : * : * {_decimal(reward)}"
            if decision >= 0:
                yield f"O: {name} : {state} : {silence} 1.0"
                continue
            for answer, chance in enumerate(problem.likelihood(index)[:, hidden]):
                yield f"O: {name} : {state} : {answer} {_decimal(chance)}"


def _decimal(number: float) -> str:
    """The format has no exponents."""
    return np.format_float_positional(float(number), precision=15, fractional=False, trim="0")
