import numpy as np
import pytest

from agents.beliefs.evicted import EvictedMarginals


@pytest.mark.parametrize("seed", range(5))
def test_packed_marginals_are_those_of_a_dictionary_that_fades_every_round(seed):
    random, prior = np.random.default_rng(seed), np.array([0.5, 0.3, 0.2], np.float32)
    packed, plain = EvictedMarginals(prior), {}
    for name in random.integers(12, size=60).tolist():
        if name in plain:
            packed.discard(name)
            del plain[name]
        else:
            plain[name] = random.dirichlet([1, 1, 1])
            packed.add(name, np.array([*plain[name], 0], np.float32))
        hazard = random.choice([0, 0.1, 1], p=[0.5, 0.45, 0.05])
        packed.age(hazard)
        plain = {name: (1 - hazard) * old + hazard * prior for name, old in plain.items()}

        assert list(packed) == sorted(plain)
        expected = np.array([plain.get(name, prior) for name in range(12)])
        assert np.array([*map(packed.recall, range(12))]) == pytest.approx(expected, abs=1e-6)
        assert packed.recall_all() == pytest.approx(expected[sorted(plain)], abs=1e-6)
