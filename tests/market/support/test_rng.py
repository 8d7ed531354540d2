from collections import Counter

from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare, kstest

from market.support.rng import KeyedRNG


def test_draws_are_uniform():
    assert kstest([KeyedRNG(1, 0).uniform("test", i) for i in range(5000)], "uniform").pvalue > 0.01


def test_every_part_of_a_key_matters():
    keys = [(1, 0, 12, 3), (1, 0, 1, 23), (1, 1, 12, 3), (2, 0, 12, 3), (1, 0, 12, 3, 0)]
    assert len({KeyedRNG(seed, run).bits(*key) for seed, run, *key in keys}) == len(keys)


@given(st.integers(1, 50), st.integers(0, 50))
def test_a_sample_never_repeats(size, more):
    sample = KeyedRNG(1, 0).sample(size + more, size, "test")
    assert len(set(sample) & set(range(size + more))) == size


def test_every_ordered_sample_is_as_likely():
    tally = Counter(tuple(KeyedRNG(1, 0).sample(4, 2, "test", i)) for i in range(6000))
    assert len(tally) == 12
    assert chisquare(list(tally.values())).pvalue > 0.01
