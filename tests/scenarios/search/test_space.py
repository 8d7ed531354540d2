from dataclasses import dataclass
from typing import Annotated, Literal

import pytest
from annotated_types import Interval
from hypothesis import given
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from pydantic import Field

from agents.ranges import Search
from agents.settings import Count, Probability
from scenarios.search.space import declared, rounded


@dataclass
class Settings:
    chance: Probability = 0.5
    narrowed: Annotated[Probability, Search(0, 1), Search(0.01, 0.5, log=True)] = 0.5
    open_ends: Annotated[int, Interval(gt=0, lt=5)] = 2
    optional: Annotated[float, Field(ge=1, le=3)] | None = None
    switch: bool = True
    word: Literal["a", "b"] = "a"
    unbounded: Count = 3
    name: str = ""


@dataclass
class Child(Settings):
    chance: float = 0.9


def test_ranges_come_from_annotations_bounds_and_types_and_are_inherited():
    expected = {
        "chance": FloatDistribution(0, 1),
        "narrowed": FloatDistribution(0.01, 0.5, log=True),
        "open_ends": IntDistribution(1, 4),
        "optional": FloatDistribution(1, 3),
        "switch": CategoricalDistribution((False, True)),
        "word": CategoricalDistribution(("a", "b")),
    }
    assert declared(Settings) == declared(Child) == expected


@pytest.mark.parametrize(
    ("ends", "cause"),
    [((5, 1), "lower one first"), ((0, float("inf")), "finite"), ((0, 1, True), "above 0")],
)
def test_a_declared_range_that_cannot_be_searched_is_refused(ends, cause):
    with pytest.raises(ValueError, match=cause):
        Search(*ends)


@given(st.floats(1e-6, 1e3), st.floats(1.001, 1e6), st.booleans(), st.floats(-0.5, 1.5))
def test_a_rounded_value_stays_in_its_range_and_near_its_place(low, ratio, log, share):
    span = FloatDistribution(low, low * ratio, log)
    value = low * ratio**share if log else low + share * (span.high - low)
    inside = min(max(value, span.low), span.high)
    assert span.low <= rounded(span, value) <= span.high
    assert abs(rounded(span, value) - inside) <= 0.11 * (inside if log else span.high - low)
