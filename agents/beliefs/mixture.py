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

Most rows depend on one member or none. So, as in a Bayesian network, each has a set of *parents*
among the members, written as bits, and a table with a column for each joint type of its parents.
"""

from copy import copy
from functools import cache
from typing import Any, Self

import numpy as np

from market.support.arrays import Floats, Floats32, Indices, Ints
from market.support.jit import cached_njit, inner_njit

START, COLUMNS, PARENTS = range(3)
"""What `Mixture.index` holds for a row. Its table is [value, column], from START in `tables`."""

# Nothing is ever ruled out, so that later evidence can revive it.
_MIN_LIKELIHOOD, _MIN_CHANCE = 1e-12, 1e-20
_RELATIVE_ROUNDING = 1e-6

kernel = cached_njit(fastmath=True, error_model="numpy")


@cache
def _enumerate(types: int, panel_size: int) -> tuple[Indices, Indices, Indices, Indices]:
    """Each member's type [member, component], and how tables are laid out for each set of parents.

    That is the number of columns [parents], the column [parents, component], and a component that
    has that column [parents, column]. With no parents there are as many equal columns as with one,
    so that a row gains its first parent in place.
    """
    kinds = np.indices((types,) * panel_size, np.uint32).reshape(panel_size, -1)
    column_of = np.zeros((2**panel_size, kinds.shape[1]), np.uint32)
    component_of = np.zeros_like(column_of)
    for parents, columns in enumerate(column_of):
        for member in range(panel_size):
            if parents >> member & 1:
                columns[:] = columns * types + kinds[member]
        component_of[parents, columns] = np.arange(len(columns))
    return kinds, np.maximum(column_of.max(axis=1) + 1, types), column_of, component_of


class Mixture:
    """The weights b(k) and the conditionals b(x_r | k). Members count from 0."""

    def __init__(self, rows: int, width: int, types: int, panel_size: int) -> None:
        self._kinds, self._columns, self.column_of, self._component_of = _enumerate(
            types, panel_size
        )
        self._types = types
        self.marginals = np.zeros((rows, width), np.float32)  # [row, value]
        self.unlink()

    def unlink(self) -> None:
        """Keep each row's marginal, and drop how the rows depend on one another."""
        (rows, width), components = self.marginals.shape, self._kinds.shape[1]
        self.weights = np.full(components, 1 / components)
        self.tables = self.marginals.repeat(self._types)
        self.index = np.zeros((rows, 3), np.uint32)
        self.index[:, START] = np.arange(rows) * width * self._types
        self.index[:, COLUMNS] = self._types

    @property
    def arrays(self) -> tuple[Floats, Floats32, Indices, Floats32, Indices]:
        """The belief as kernels take it."""
        return self.weights, self.tables, self.index, self.marginals, self.column_of

    def load(self, row: int, chances: Floats32) -> None:
        """Start a row from chances [value] that hold in every component."""
        _load(self.tables, self.index, self.marginals, row, self._types, chances)

    def given(self, row: int, value: int) -> Self:
        """A copy in which this row is known to have this value."""
        twin = copy(self)
        twin.weights, twin.tables = self.weights.copy(), self.tables.copy()
        twin.index, twin.marginals = self.index.copy(), self.marginals.copy()
        twin.observe(None, row, np.eye(1, self.marginals.shape[1], value))
        return twin

    def means(self, rows: Ints, values: Floats) -> Floats:
        """Each of these rows' expectation of `values` [value]."""
        return _means(self.marginals, rows, values)

    def observe(self, member: int | None, row: int, likelihood: Floats) -> None:
        """Bayes' rule (equation 1 of the SALE paper) for evidence about a row.

        `likelihood` is by [speaker's type, value], or by [1, value] if no member is speaking.
        """
        if member is not None and not (parents := self.index.item(row, PARENTS)) >> member & 1:
            if parents:
                wanted = self.index[:, PARENTS].copy()
                wanted[row] |= 1 << member
                self._lay_out(wanted)
            else:
                self.index[row, PARENTS] = 1 << member
        _observe(*self.arrays, self._component_of, self._kinds, member or 0, row, likelihood)

    def assign(self, member: int, row: int) -> None:
        """Make the advisor in this row that member, and sum out the one whom it replaces."""
        start, columns, parents = self.index[row].tolist()
        table = self.tables[start : start + self._types * columns].reshape(-1, columns)
        self.redraw_member(member, row, 1.0, table.take(self.column_of[parents], axis=1))

    def redraw_member(self, member: int, row: int, hazard: float, fresh: Floats32) -> None:
        """With chance `hazard`, a member's type is drawn anew from `fresh` [type, 1 or component].

        The rows that depended on it may then depend on any member. Call `refresh` when done.
        """
        parents, everybody = self.index[:, PARENTS].copy(), len(self.column_of) - 1
        parents[row] = 0
        rows = (parents & (1 << member)).nonzero()[0]
        if (parents[rows] != everybody).any():
            parents[rows] = everybody
            self._lay_out(parents)
        _redraw_member(
            *(self.weights, self.tables, self.index, self.marginals.shape[1], self._types),
            *(member, self._types ** (len(self._kinds) - 1 - member), row, rows, hazard, fresh),
        )
        if hazard == 1 and len(rows):
            self._lay_out(
                _true_parents(self.tables, self.index, self.marginals.shape[1], self._kinds, rows)
            )

    def redraw_rows(self, rows: Ints, hazard: float, fresh: Floats32) -> None:
        """The same for agents off the panel, with `fresh` [value]."""
        _redraw_rows(self.tables, self.index, rows, hazard, fresh)

    def refresh(self) -> None:
        """Work the marginals out again."""
        _marginalise(*self.arrays)

    def _lay_out(self, parents: Indices) -> None:
        """Give the rows these parents [row]. A row must not depend on any that it loses."""
        self.tables = _lay_out(
            *(self.tables, self.index, self.marginals.shape[1], parents),
            *(self._columns, self.column_of, self._component_of),
        )


@inner_njit()
def locate(index: Indices, row: int) -> tuple[Any, Any, Any]:
    """A row's start, columns and parents. LLVM sees that none is negative, and so vectorizes."""
    return np.intp(index[row, START]), np.intp(index[row, COLUMNS]), np.intp(index[row, PARENTS])


@kernel
def _load(
    tables: Floats32, index: Indices, marginals: Floats32, row: int, types: int, chances: Floats32
) -> None:
    index[row, COLUMNS], index[row, PARENTS] = types, 0
    for value in range(marginals.shape[1]):
        marginals[row, value] = chance = chances[value] if value < len(chances) else np.float32(0)
        for column in range(types):
            tables[index[row, START] + value * types + column] = chance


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


@kernel
def _marginalise(
    weights: Floats, tables: Floats32, index: Indices, marginals: Floats32, column_of: Indices
) -> None:
    masses = np.empty(column_of.shape)  # [parents, column], summed when first needed
    masses[:, 0] = -1
    for row in range(len(index)):
        at, columns, parents = locate(index, row)
        if not parents:
            for value in range(marginals.shape[1]):
                marginals[row, value] = tables[at + value * columns]
            continue
        if masses[parents, 0] < 0:
            masses[parents, :columns] = 0
            for component in range(len(weights)):
                masses[parents, column_of[parents, component]] += weights[component]
        for value in range(marginals.shape[1]):
            total = 0.0
            for column in range(columns):
                total += masses[parents, column] * tables[at + value * columns + column]
            marginals[row, value] = total


@kernel
def _observe(
    weights: Floats,
    tables: Floats32,
    index: Indices,
    marginals: Floats32,
    column_of: Indices,
    component_of: Indices,
    kinds: Indices,
    member: int,
    row: int,
    likelihood: Floats,
) -> None:
    start, columns, parents = locate(index, row)
    speakers, values = likelihood.shape
    top = 1e-300
    for speaker in range(speakers):
        for value in range(values):
            top = max(top, likelihood[speaker, value])
    evidence = np.empty(len(weights))  # [column]
    for column in range(columns):
        speaker = kinds[member, component_of[parents, column]] if speakers > 1 else 0
        total = 0.0
        for value in range(values):
            at = start + value * columns + column
            tables[at] *= max(likelihood[speaker, value] / top, _MIN_LIKELIHOOD)
            total += tables[at]
        for value in range(values):
            at = start + value * columns + column
            tables[at] = max(tables[at] / total, _MIN_CHANCE)
        evidence[column] = total
    total = 0.0
    for component in range(len(weights)):
        weights[component] *= evidence[column_of[parents, component]]
        total += weights[component]
    for component in range(len(weights)):
        weights[component] = max(weights[component] / total, _MIN_CHANCE)
    _marginalise(weights, tables, index, marginals, column_of)


@kernel
def _redraw_member(
    weights: Floats,
    tables: Floats32,
    index: Indices,
    width: int,
    types: int,
    member: int,
    stride: int,
    own: int,
    rows: Ints,
    hazard: float,
    fresh: Floats32,
) -> None:
    """`rows` depend on the member, and have every parent. `own` is the member's row."""
    components = len(weights)
    shares = np.empty((2 * types - 1, components), np.float32)
    """[shift, component]: the share of its weight that has come from the type `shift` away."""
    flows, after = np.empty(types), np.empty(components)
    for k in range(components):
        new, total = k // stride % types, 0.0
        for old in range(types):
            source = k + (old - new) * stride
            drawn = max(fresh[new, min(source, fresh.shape[1] - 1)], _MIN_CHANCE)
            flows[old] = weights[source] * (hazard * drawn + (1 - hazard) * (old == new))
            total += flows[old]
        after[k] = max(total, _MIN_CHANCE)
        for shift in range(len(shares)):
            old = new + shift + 1 - types
            counts = 0 <= old < types and flows[old] > 1e-9 * total
            shares[shift, k] = flows[old] / total if counts else 0
    # This holds a line of a table, with as many zeros on either side.
    before = np.empty(3 * components, np.float32)
    for k in range(components):
        weights[k], before[k], before[2 * components + k] = after[k], 0, 0
    for row in rows:
        for value in range(width):
            at = locate(index, row)[0] + value * components
            for k in range(components):
                before[components + k], tables[at + k] = tables[at + k], 0
            for shift in range(len(shares)):
                source = max(components + (shift + 1 - types) * stride, 0)
                for k in range(components):
                    tables[at + k] += shares[shift, k] * before[source + k]
    index[own, COLUMNS], index[own, PARENTS] = types, 1 << member
    for cell in range(width * types):
        tables[index[own, START] + cell] = cell // types == cell % types


@kernel
def _true_parents(
    tables: Floats32, index: Indices, width: int, kinds: Indices, rows: Ints
) -> Indices:
    """[row]: the parents. Each of `rows` has them all, and loses those that make no difference."""
    parents = index[:, PARENTS].copy()
    members, components = kinds.shape
    types = int(kinds[0, -1]) + 1
    for row in rows:
        parents[row], stride = 0, components
        for member in range(members):
            stride //= types
            for cell in range(width * components):
                at = index[row, START] + cell
                first = tables[at - kinds[member, cell % components] * stride]
                if abs(tables[at] - first) > _RELATIVE_ROUNDING * first:
                    parents[row] += 1 << member
                    break
    return parents


@kernel
def _lay_out(
    tables: Floats32,
    index: Indices,
    width: int,
    parents: Indices,
    columns: Indices,
    column_of: Indices,
    component_of: Indices,
) -> Floats32:
    size = 0
    for row in range(len(index)):
        size += width * columns[parents[row]]
    laid_out, at = np.empty(size, np.float32), 0
    for row in range(len(index)):
        (start, before, old), new = locate(index, row), parents[row]
        after: Any = np.intp(columns[new])
        index[row, START], index[row, COLUMNS], index[row, PARENTS] = at, after, new
        for _ in range(width):
            for column in range(after):
                source = column if old == new else column_of[old, component_of[new, column]]
                laid_out[at + column] = tables[start + source]
            start, at = start + before, at + after
    return laid_out


@kernel
def _redraw_rows(
    tables: Floats32, index: Indices, rows: Ints, hazard: float, fresh: Floats32
) -> None:
    for row in rows:
        start, columns, _ = locate(index, row)
        for value in range(len(fresh)):
            for at in range(start + value * columns, start + (value + 1) * columns):
                tables[at] += np.float32(hazard) * (fresh[value] - tables[at])
