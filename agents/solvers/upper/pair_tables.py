"""What a buyer can earn, at most, if it knows that one of two profiles of advisor types is true.

Given either profile the sellers are independent. With two levels, a belief is therefore a weight w
on the first profile and, for each seller, a *cell*: its chance of the high level under each
profile. The value is convex in w and in each of those chances, so splitting one between the grid
points around it can only overstate the value (Lovejoy, 1991). Value iteration starts from above,
and every sweep is a bound. Sellers are alike, so a table has one row for each multiset of cells.
"""

from bisect import bisect
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import product
from math import comb
from typing import NamedTuple

import numpy as np

from agents.planning.kernels import helper, kernel
from agents.planning.problem import Problem
from market.support.arrays import Floats, Floats32, Ints

Likelihood = tuple[tuple[float, ...], ...]
"""[answer, profile and then level]: what one kind of query tells."""

Cell = tuple[int, ...]
"""[profile]: the grid point of a seller's chance of the high level."""

TypePair = tuple[int, int]
"""An advisor's type under each of the two profiles."""

# A chance this near a grid point counts as on it.
SNAP = 1e-10
# Each backup adds this to cover the snapping, and float32's rounding of amounts within ±100.
_MARGIN = 2e-5
_MOST_SWEEPS, _SETTLED_MEAN_FALL = 300, 5e-4
_VALUES_BETWEEN_PAUSES = 2**16
_MOST_LOG_ODDS, _GRID_POINTS = 7.0, 23
# Work is rows times their sellers' outcomes. It grows with the solver's time, up to a limit.
_WORK_A_SECOND, _MOST_SECONDS = 50_000, 40
_FEWEST_WEIGHTS, _MOST_WEIGHTS = 17, 129


class Queries(NamedTuple):
    """The kinds of query that tell anything. Pairs of profiles with equal ones share a table."""

    of_sellers: tuple[Likelihood, ...]
    of_advisors: tuple[Likelihood, ...]


def queries_of(problem: Problem, advisors: Iterable[TypePair]) -> Queries:
    """What can be asked of these advisors."""
    listed = list(advisors)
    others = {(a, b) for i, a in enumerate(listed) for b in listed[:i] + listed[i + 1 :]}
    references = [problem.advisor_table[a, b][:, None].repeat(2, axis=1) for a, b in others]
    return Queries(
        _informative(problem.seller_table[list(pair)] for pair in set(listed)),
        _informative(references if problem.advisor_queries else []),
    )


def _informative(tables: Iterable[Floats]) -> tuple[Likelihood, ...]:
    rows = (np.round(table.reshape(-1, table.shape[-1]).T, 12) for table in tables)
    kinds = {tuple(sorted(map(tuple, each.tolist()))) for each in rows if np.ptp(each, 1).any()}
    return tuple(sorted(kinds))


def largest_value(problem: Problem) -> float:
    """No belief is worth more than this."""
    return float(max(problem.rewards.max(), problem.rules.missed, problem.stalling)) + _MARGIN


def _grids(problem: Problem) -> list[Floats]:
    """Ever wider grids for the chance of the high level, in steps of the most telling answer.

    Answers by the paper's tables lead from one point to the next, so only the ends lose anything.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        odds = np.abs(np.diff(np.log(problem.seller_table), axis=1))
        centre = np.diff(np.log(problem.rules.seller_prior))[0]
    # A certain prior is an end of any grid.
    centre = centre if np.isfinite(centre) else 0.0
    step = float(np.clip(np.nanmax(odds), 0.3, 4.0))
    sizes = range(3, min(2 * int(_MOST_LOG_ODDS / step) + 3, _GRID_POINTS) + 1)
    logits = (centre + step * (np.arange(size) - (size - 1) // 2) for size in sizes)
    return [np.array([0, *1 / (1 + np.exp(-each)), 1]) for each in logits]


class Moves(NamedTuple):
    """The queries about a seller of each label and, under one more label, those about advisors."""

    first_move: Ints  # [label + 1]
    first_outcome: Ints  # [move + 1]
    label: Ints  # [outcome]: the seller's label after it
    below: Ints  # [outcome, weight]: the grid's weight below the new one
    shares: Floats  # [outcome, weight, 2]: the discounted chance of that weight, and of the next


class PairTable:
    """The values for one set of `Queries`, which `sweeps` tightens.

    A *label* numbers a cell that answers can lead to. With `unlimited` sellers, a row holds only
    those that look better than a new seller under either profile. Label 0 then stands for all the
    others, and the buyer may use any such cell at will. A row with no 0 left keeps the largest
    reward as its value, and declining always counts as a miss.
    """

    def __init__(
        self, problem: Problem, queries: Queries, grid: Floats, slots: int, unlimited: bool
    ) -> None:
        self._problem, self._queries, self.grid = problem, queries, grid
        self._slots, self._unlimited = slots, unlimited
        self._around = cache(self._points_around)
        priors = problem.marginals(problem.prior)[0][:, 1].tolist()
        waiting = [cell for high in priors for cell, _ in self._split(high, high)]
        self._outcomes: dict[Cell, list[list[tuple[Cell, list[float]]]]] = {}  # [cell][query]
        while waiting:
            if (cell := waiting.pop()) not in self._outcomes:
                moves = [list(self._after(cell, kind)) for kind in queries.of_sellers]
                self._outcomes[cell] = moves
                waiting += [after for move in moves for after, _ in move]
        cells = sorted(self._outcomes)
        plain = [cell for cell in cells if unlimited and grid[max(cell)] < priors[0] + SNAP]
        self._cells = [plain] * unlimited + [[cell] for cell in cells if cell not in plain]
        self.labels = np.full((len(grid), len(grid)), -1)  # [cell]
        for label, group in enumerate(self._cells):
            for cell in group:
                self.labels[cell] = label
        self.rows = comb(len(self._cells) + slots - 1, slots)
        new = max(self.labels[cell] for cell, _ in self._split(priors[0], priors[0]))
        self.first_row = comb(new + slots, slots) - 1
        """That of sellers who all have the rules' prior, if the problem's sellers have it."""
        outcomes = sum(len(move) for moves in self._outcomes.values() for move in moves)
        self.work = self.rows * max(outcomes / len(cells), 1.0)
        # Only the rows with a 0 are swept, but that label has many moves.
        if unlimited:
            self.work *= (slots + len(plain)) / (len(self._cells) + slots - 1)

    def sweeps(self, values: Floats32) -> Iterator[None]:
        """Fill in `values` [row, weight] and improve them until they settle, pausing often."""
        rows = multisets(len(self._cells), self._slots)
        weights = np.linspace([0.0, 1], [1, 0], values.shape[1])  # [weight, profile]
        highs = [self.grid[np.array(group)] for group in self._cells]  # [label][cell, profile]
        decisions = self._decisions(highs)
        rules, best = self._problem.rules, largest_value(self._problem)
        values[:] = best
        kinds = np.array(self._queries.of_sellers).reshape(-1, 2, 2)
        informed = np.ptp(kinds, axis=2).any(axis=0)

        # Rows far from the prior go first, as answers lead towards them.
        remoteness = np.array([np.abs(high - 0.5).sum(axis=1).min() for high in highs])
        order = np.argsort(-remoteness[rows].sum(axis=1), kind="stable")
        order = order[rows[order, 0] == 0] if self._unlimited else order
        buying, poor = (each[rows[order]] for each in decisions)  # [row, slot, profile]
        declining = rules.decline_value(poor.prod(axis=1))
        blind = np.maximum(np.maximum(buying.max(axis=1), declining), self._problem.stalling)
        values[order] = np.where(informed, best, blind) @ weights.T + _MARGIN
        deciding = np.maximum(declining @ weights.T, self._problem.stalling)
        for slot in range(self._slots):
            np.maximum(deciding, buying[:, slot] @ weights.T, out=deciding)
        yield

        moves, ranks = self._moves(weights), rank_table(len(self._cells), self._slots)
        room = np.zeros((2, len(weights))), np.zeros(self._slots, np.int64)
        some = _VALUES_BETWEEN_PAUSES // len(weights)
        for _ in range(_MOST_SWEEPS):
            fall = 0.0
            for start in range(0, len(order), some):
                part = order[start : start + some], deciding[start : start + some]
                fall += _sweep(values, rows, ranks, moves, rules.query_cost, *part, *room)
                yield
            if fall < _SETTLED_MEAN_FALL * deciding.size:
                break

    def _decisions(self, highs: list[Floats]) -> tuple[Floats, Floats]:
        """[label, profile]: the reward of buying, and the chance that the seller would not do."""
        rules = self._problem.rules
        worth, poor = rules.purchase_value(rules.satisfaction), 1.0 - rules.acceptable
        buying = np.array([np.interp(high, [0, 1], worth).max(axis=0) for high in highs])
        unacceptable = np.array([np.interp(high[0], [0, 1], poor) for high in highs])
        return buying, unacceptable * (not self._unlimited)

    def _points_around(self, high: float) -> list[tuple[int, float]]:
        point, share = locate.py_func(self.grid, high)
        return [(point, 1 - share), (point + 1, share)] if share else [(point, 1.0)]

    def _split(self, *highs: float) -> Iterator[tuple[Cell, float]]:
        """The cells around a seller's two chances, each with its share."""
        for (one, share), (other, part) in product(*map(self._around, highs)):
            yield (one, other), share * part

    def _after(self, cell: Cell, kind: Likelihood) -> Iterator[tuple[Cell, list[float]]]:
        """The cells that a query can lead to, each with its chance under either profile."""
        for answer in kind:
            chances, highs = [], []
            for point, low, high in zip(cell, answer[::2], answer[1::2], strict=True):
                before = self.grid.item(point)
                chances.append(before * high + (1 - before) * low)
                highs.append(before * high / chances[-1] if chances[-1] else before)
            for after, share in self._split(*highs):
                yield after, [share * chance for chance in chances]

    def _moves(self, weights: Floats) -> Moves:
        by_label = [
            [
                [(self.labels[after], chance) for after, chance in move]
                for cell in group
                for move in self._outcomes[cell]
            ]
            for group in self._cells
        ]
        by_label.append([[(-1, [*row[::2]]) for row in kind] for kind in self._queries.of_advisors])
        moves = [move for each in by_label for move in each]
        outcomes = [outcome for move in moves for outcome in move]
        joint = np.reshape([chance for _, chance in outcomes], (-1, 1, 2)) * weights
        mass = joint.sum(axis=2)
        place = joint[..., 0] / np.maximum(mass, 1e-300) * (len(weights) - 1)
        below = np.minimum(place.astype(np.int64), len(weights) - 2)
        shares = np.stack([below + 1 - place, place - below], axis=2)
        return Moves(
            np.cumsum([0, *map(len, by_label)]),
            np.cumsum([0, *map(len, moves)]),
            np.array([label for label, _ in outcomes], np.int64),
            below,
            self._problem.rules.discount * mass[..., None] * shares,
        )


def fitting_tables(
    problem: Problem, kinds: Collection[Queries], slots: int, seconds: float, unlimited: bool
) -> tuple[list[PairTable], int]:
    """A table of each kind on the widest grid that time allows, if any, and how many weights."""
    if len(problem.rules.levels) != 2 or problem.survey:
        return [], 0
    grids, allowed = _grids(problem), _WORK_A_SECOND * min(seconds, _MOST_SECONDS)

    @cache
    def tables(size: int) -> list[PairTable]:
        return [PairTable(problem, kind, grids[size], slots, unlimited) for kind in kinds]

    def work(size: int) -> float:
        return sum(table.work for table in tables(size))

    if work(0) > allowed:
        return [], 0
    size = bisect(range(len(grids)), allowed, key=work) - 1
    return tables(size), min(int(_FEWEST_WEIGHTS * allowed / work(size)) | 1, _MOST_WEIGHTS)


def rank_table(labels: int, slots: int) -> Ints:
    """[slot, label]: summed over a multiset's labels in rising order, the number of its row."""
    return np.array([[comb(n + k, k + 1) for n in range(labels)] for k in range(slots)])


def multisets(labels: int, slots: int) -> Ints:
    """[row, slot]: every multiset of labels, as `rank_table` numbers them."""
    rows = np.zeros((1, 0), np.int64)
    for slot in range(slots):
        counts = [comb(label + slot, slot) for label in range(labels)]
        earlier = np.concatenate([rows[:count] for count in counts])
        rows = np.column_stack([earlier, np.repeat(np.arange(labels), counts)])
    return rows


@helper
def locate(grid: Floats, high: float) -> tuple[int, float]:
    """The grid point at or below a chance, and the share of the next point in it."""
    point = 0
    while point + 1 < len(grid) and grid[point + 1] <= high + SNAP:
        point += 1
    if high <= grid[point] + SNAP:
        return point, 0.0
    return point, (high - grid[point]) / (grid[point + 1] - grid[point])


@helper
def row_of(ranks: Ints, labels: Ints) -> int:
    """The row of some labels in any order."""
    row = 0
    for i in range(len(labels)):
        slot = 0
        for j in range(len(labels)):
            slot += labels[j] < labels[i] + (j < i)
        row += ranks[slot, labels[i]]
    return row


@kernel
def _sweep(
    values: Floats32,
    rows: Ints,
    ranks: Ints,
    moves: Moves,
    cost: float,
    order: Ints,
    deciding: Floats,
    sums: Floats,
    labels: Ints,
) -> float:
    """Apply Bellman's equation to some rows, in place. Returns how far their values fell in all."""
    fall, slots, best, asking = 0.0, len(labels), sums[0], sums[1]
    for at in range(len(order)):
        row = order[at]
        for w in range(len(best)):
            best[w] = deciding[at, w]
        for slot in range(slots + 1):
            label = rows[row, slot] if slot < slots else len(moves.first_move) - 2
            if 0 < slot < slots and label == rows[row, slot - 1]:
                continue
            for move in range(moves.first_move[label], moves.first_move[label + 1]):
                for w in range(len(best)):
                    asking[w] = -cost
                for outcome in range(moves.first_outcome[move], moves.first_outcome[move + 1]):
                    for other in range(slots):
                        labels[other] = moves.label[outcome] if other == slot else rows[row, other]
                    after, shares = values[row_of(ranks, labels)], moves.shares[outcome]
                    for w in range(len(best)):
                        below = np.uint64(moves.below[outcome, w])
                        above = below + np.uint64(1)
                        asking[w] += shares[w, 0] * after[below] + shares[w, 1] * after[above]
                for w in range(len(best)):
                    best[w] = max(best[w], asking[w])
        for w in range(len(best)):
            value = min(values[row, w], best[w] + _MARGIN)
            fall += values[row, w] - value
            values[row, w] = value
    return fall
