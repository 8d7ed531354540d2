"""What an informed buyer is told: everything but the level that each seller was dealt."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from market.support.arrays import Floats

LEAST_LIKELIHOOD = 1e-100
"""No level is ever ruled out, since a user's behaviour may do what the tables call impossible."""


@dataclass(eq=False, slots=True)
class AnswerModel:
    """How an answer about a seller depends on the level that the seller was dealt."""

    table: Floats  # [dealt level, answer]: a column for each `says`, or else for each good count
    repeats_inform: bool
    distance: float  # from `distances`


def distances(tables: Floats) -> Floats:
    """The mean Bhattacharyya distance between the rows of each table. 0 tells nothing."""
    levels = tables.shape[-2]
    overlap = ((np.sqrt(tables).sum(axis=-2) ** 2).sum(axis=-1) - levels) / (levels * (levels - 1))
    return -np.log(np.maximum(overlap, 1e-12)).round(9)


@dataclass(frozen=True, slots=True)
class SellerDisclosure:
    """One seller on offer."""

    identity: Hashable  # It stays the same under every name.
    prior: tuple[float, ...]  # [dealt level]
    levels: tuple[int, ...]  # [dealt level]: the present level, had it been dealt that one
    offers_to_come: float  # It is expected in this many later tasks. On a platform this is 0.
    advisors: Mapping[AnswerModel, tuple[int, ...]]  # Their answers tell something of it.
    likelihood: Floats | None = None  # [dealt level]: the relative chance of its public reviews


@dataclass(frozen=True, slots=True)
class Disclosure:
    """One task."""

    sellers: Mapping[int, SellerDisclosure]
    advisors: Mapping[int, Hashable]  # Each name maps to an identity that outlasts it.
