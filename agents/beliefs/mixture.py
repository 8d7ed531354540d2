"""A joint belief as a mixture of product distributions, which stays small.

Each component k gives a type to every member of a small panel of advisors. Given the speakers'
types, what they say of one agent tells nothing of another, so the joint belief is

    b(k, x_1..x_n) = b(k) · Π_r b(x_r | k)

with one row r for each seller or advisor. Bayes' rule keeps this form exactly as long as every
speaker is on the panel. When a member is replaced, its type is summed out and the belief is
projected back onto this form (Boyen and Koller, 1998). That loses only the dependence that ran
through this advisor and through no other member.

Answers alone cannot tell "these are honest" from "these are the liars". Message passing settles on
one of the two modes, whereas here both remain components, with their true weights.
"""

from copy import copy
from functools import cache
from typing import Self

import numpy as np

from market.support.arrays import Floats, Floats32, Ints
from market.support.jit import cached_njit, inner_njit

# Nothing is ever ruled out, so that later evidence can revive it.
_MIN_LIKELIHOOD, _MIN_CHANCE = 1e-12, 1e-20
# Sums leave out smaller shares, whose products would be subnormal and slow.
_NEGLIGIBLE = 1e-10
_ROWS_AT_A_TIME = 16

kernel = cached_njit(fastmath=True, error_model="numpy")


@cache
def _kinds(types: int, panel_size: int) -> Ints:
    """[member, component]: that member's type."""
    return np.indices((types,) * panel_size).reshape(panel_size, -1)


class Mixture:
    """The weights b(k) and the conditionals b(x_r | k). Members count from 0."""

    def __init__(self, rows: int, width: int, types: int, panel_size: int) -> None:
        self._types, self._kinds = types, _kinds(types, panel_size)
        self.marginals = np.zeros((rows, width), np.float32)  # [row, value]
        self.weights = np.full(types**panel_size, 1 / types**panel_size)  # [component]
        self.tables = np.zeros((len(self.weights), 0, width), np.float32)
        """[component, row, value]. It grows as rows come into use."""

    def unlink(self) -> None:
        """Keep each row's marginal, and drop how the rows depend on one another."""
        self.weights[:] = 1 / len(self.weights)
        self.tables[:] = self.marginals[: self.tables.shape[1]]

    def load(self, row: int, chances: Floats32) -> None:
        """Start a row from chances [value] that hold in every component."""
        if row >= (room := self.tables.shape[1]):
            more = self.marginals[room : row + _ROWS_AT_A_TIME]
            self.tables = np.hstack([self.tables, more[None].repeat(len(self.weights), axis=0)])
        _load(self.tables, self.marginals, row, chances)

    def given(self, row: int, value: int) -> Self:
        """A copy in which this row is known to have this value."""
        twin = copy(self)
        twin.weights, twin.tables = self.weights.copy(), self.tables.copy()
        twin.marginals = self.marginals.copy()
        twin.observe(None, row, np.eye(1, self.marginals.shape[1], value))
        return twin

    def means(self, rows: Ints, values: Floats) -> Floats:
        """Each of these rows' expectation of `values` [value]."""
        return _means(self.marginals, rows, values)

    def observe(self, member: int | None, row: int, likelihood: Floats) -> None:
        """Bayes' rule (equation 1 of the SALE paper) for evidence about a row.

        `likelihood` is by [speaker's type, value], or by [1, value] if no member is speaking.
        """
        speakers = self._kinds[member or 0]
        _observe(self.weights, self.tables, self.marginals, speakers, row, likelihood)

    def assign(self, member: int, row: int) -> None:
        """Make the advisor in this row that member, and sum out the one whom it replaces."""
        self.redraw_member(member, row, 1.0, self.tables[:, row, : self._types].copy())

    def redraw_member(self, member: int, row: int, hazard: float, fresh: Floats32) -> None:
        """With chance `hazard`, a member's type is drawn anew from `fresh` [1 or component, type].

        Call `refresh` when done.
        """
        stride = self._types ** (len(self._kinds) - 1 - member)
        _redraw_member(self.weights, self.tables, stride, row, hazard, fresh)

    def redraw_rows(self, rows: Ints, hazard: float, fresh: Floats32) -> None:
        """The same for agents off the panel, with `fresh` [value]."""
        _redraw_rows(self.tables, rows, hazard, fresh)

    def refresh(self) -> None:
        """Work the marginals out again."""
        _marginalise(self.weights, self.tables, self.marginals)


@kernel
def _load(tables: Floats32, marginals: Floats32, row: int, chances: Floats32) -> None:
    for value in range(marginals.shape[1]):
        marginals[row, value] = chance = chances[value] if value < len(chances) else np.float32(0)
        for component in range(len(tables)):
            tables[component, row, value] = chance


@inner_njit(fastmath=True, error_model="numpy")
def mean(chances: Floats32, row: int, values: Floats) -> float:
    """The expectation of `values` [value] under one row of `chances` [row, value]."""
    total = 0.0
    for value in range(len(values)):
        total += chances[row, value] * values[value]
    return total


@kernel
def _means(marginals: Floats32, rows: Ints, values: Floats) -> Floats:
    means = np.empty(len(rows))
    for i in range(len(rows)):
        # Rounding keeps the marginal from summing to exactly 1.
        total = np.float32(0)
        for value in range(len(values)):
            total += marginals[rows[i], value]
        means[i] = mean(marginals, rows[i], values) / total
    return means


@inner_njit(fastmath=True, _nrt=False, forceinline=True)
def _weighted_sum(shares: Floats, lines: Floats32, out: Floats32) -> None:
    """Write `shares` [line] times `lines` [line, cell] to the first cells of `out`."""
    for cell in range(lines.shape[1]):
        out[cell] = 0
    for line in range(len(shares)):
        share = np.float32(shares[line])
        if share > _NEGLIGIBLE:
            for cell in range(lines.shape[1]):
                out[cell] += share * lines[line, cell]


@kernel
def _marginalise(weights: Floats, tables: Floats32, marginals: Floats32) -> None:
    _weighted_sum(weights, tables.reshape(len(weights), -1), marginals.reshape(-1))


@kernel
def _observe(
    weights: Floats,
    tables: Floats32,
    marginals: Floats32,
    speakers: Ints,
    row: int,
    likelihood: Floats,
) -> None:
    top, total = 1e-300, 0.0
    for chance in likelihood.flat:
        top = max(top, chance)
    for k in range(len(weights)):
        speaker, evidence = min(speakers[k], len(likelihood) - 1), 0.0
        for value in range(likelihood.shape[1]):
            tables[k, row, value] *= max(likelihood[speaker, value] / top, _MIN_LIKELIHOOD)
            evidence += tables[k, row, value]
        for value in range(likelihood.shape[1]):
            tables[k, row, value] = max(tables[k, row, value] / evidence, _MIN_CHANCE)
        weights[k] *= evidence
        total += weights[k]
    for k in range(len(weights)):
        weights[k] = max(weights[k] / total, _MIN_CHANCE)
    _marginalise(weights, tables, marginals)


@kernel
def _redraw_member(
    weights: Floats, tables: Floats32, stride: int, own: int, hazard: float, fresh: Floats32
) -> None:
    """Components `stride` apart differ only in the member's type. `own` is the member's row."""
    cells, types = tables.reshape(len(weights), -1), fresh.shape[1]
    flows = np.empty((types, types))  # [new type, old type]: the weight that moves
    before = np.empty((types, cells.shape[1]), np.float32)
    for first in range(len(weights)):
        if first // stride % types:
            continue
        for old in range(types):
            k = np.uintp(first + old * stride)
            for cell in range(cells.shape[1]):
                before[old, cell] = cells[k, cell]
            for new in range(types):
                drawn = max(fresh[k if len(fresh) > 1 else np.uintp(0), new], _MIN_CHANCE)
                flows[new, old] = weights[k] * (hazard * drawn + (1 - hazard) * (old == new))
        for new in range(types):
            k, total = np.uintp(first + new * stride), flows[new].sum()
            weights[k] = max(total, _MIN_CHANCE)
            for old in range(types):
                flows[new, old] /= total
            _weighted_sum(flows[new], before, cells[k])
            for value in range(types):
                tables[k, own, value] = value == new


@kernel
def _redraw_rows(tables: Floats32, rows: Ints, hazard: float, fresh: Floats32) -> None:
    for row in rows:
        for value in range(len(fresh)):
            for k in range(len(tables)):
                tables[k, row, value] += np.float32(hazard) * (fresh[value] - tables[k, row, value])
