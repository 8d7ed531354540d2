"""Measures by label and round."""

from collections.abc import Sequence

import numpy as np

from analysis.style import Style
from market.support.arrays import Floats


class Scores:
    """Labels' scores by round, kept as prefix sums, so that a mean over any span costs O(1)."""

    def __init__(self, styles: dict[str, Style], metrics: Sequence[str]) -> None:
        self.styles, self.metrics = styles, metrics
        self._sums = [np.zeros((2, len(styles), len(metrics)))]  # [sum or count, label, metric]

    def __len__(self) -> int:
        return len(self._sums) - 1

    def add(self, groups: Sequence[Floats] | Floats) -> None:
        """Add a round: for each label, its values by member and metric. NaN was not measured."""
        sums = [np.nansum(values, axis=0) for values in groups]
        counts = [np.isfinite(values).sum(axis=0) for values in groups]
        self._sums.append(self._sums[-1] + [sums, counts])

    def means(self, metric: str, rounds: list[int], span: int) -> dict[str, Floats]:
        """For each label, its means over the `span` rounds that end with each of these."""
        spans = [self._sums[round] - self._sums[max(round - span, 0)] for round in rounds]
        sums = np.reshape(spans, (-1, *self._sums[0].shape))[..., self.metrics.index(metric)]
        means = sums[:, 0] / np.where(sums[:, 1] > 0, sums[:, 1], np.nan)
        return dict(zip(self.styles, means.T, strict=True))

    def overall(self) -> dict[str, float]:
        """Each label's mean so far, in the first metric."""
        means = self.means(self.metrics[0], [len(self)], len(self))
        return {label: mean.item() for label, mean in means.items()}
