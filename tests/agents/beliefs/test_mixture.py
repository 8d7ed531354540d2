import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.beliefs.mixture import Mixture

ROWS = 20


class Plain:
    """The same mixture with an axis for each member, in NumPy and double precision."""

    def __init__(self, priors, members):
        self.types = priors.shape[1]
        self.weights = np.full((self.types,) * members, 1 / self.types**members)
        self.chances = np.tile(priors, (*self.weights.shape, 1, 1))  # [*component, row, value]
        self.kinds = np.indices(self.weights.shape)

    def observe(self, member, row, likelihood):
        self.chances[..., row, :] *= likelihood[self.kinds[member]]
        evidence = self.chances[..., row, :].sum(axis=-1)
        self.chances[..., row, :] /= evidence[..., None]
        self.weights *= evidence / (self.weights * evidence).sum()

    def assign(self, member, row):
        joint = self.weights[..., None] * self.chances[..., row, :]  # [*component, new type]
        mass = (joint[..., None, None] * self.chances[..., None, :, :]).sum(axis=member)
        self.weights = np.moveaxis(joint.sum(axis=member), -1, member)
        self.chances = np.moveaxis(mass, -3, member) / self.weights[..., None, None]
        self.chances[..., row, :] = np.eye(self.types)[self.kinds[member]]

    def marginals(self):
        return np.tensordot(self.weights, self.chances, self.weights.ndim)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(2, 3), st.integers(1, 4))
def test_the_kernels_give_what_sums_over_axes_do(seed, types, members):
    random = np.random.default_rng(seed)
    priors = random.dirichlet([3] * types, ROWS)
    mixture, plain = Mixture(ROWS, types, types, members), Plain(priors, members)
    for row, prior in enumerate(priors):
        mixture.load(row, prior.astype(np.float32))
    panel = {}
    for _ in range(25):
        member, row = int(random.integers(members)), int(random.integers(ROWS))
        if random.random() < 0.3 and row not in panel.values():
            panel[member] = row
            mixture.assign(member, row)
            plain.assign(member, row)
        else:
            likelihood = random.uniform(0.05, 1, (types, types))
            mixture.observe(member, row, likelihood)
            plain.observe(member, row, likelihood)
    mixture.refresh()
    assert abs(mixture.marginals - plain.marginals()).max() < 1e-5
