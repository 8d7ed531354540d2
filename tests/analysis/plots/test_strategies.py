import pandas as pd
import pytest

from analysis.plots.strategies import compare


@pytest.mark.parametrize("half", [0.2, 30])
def test_the_ceiling_crosses_no_number(half):
    means = pd.Series([70, 69, 67, 64, 60, 39, 38.0])
    summary = pd.DataFrame(
        {
            "role": "buyer",
            "label": list("abcdefg"),
            "strategy": "mine",
            "expected_utility": means,
            "expected_utility_low": means - half,
            "expected_utility_high": means + half,
            "ceiling": 70.5,
        }
    )
    ax = compare(summary)
    ax.figure.draw_without_rendering()
    line = ax.transData.transform((70.5, 0))[0]
    boxes = [text.get_window_extent() for text in ax.texts if "ceiling" not in text.get_text()]
    assert len(boxes) == len(means)
    assert not any(box.x0 <= line <= box.x1 for box in boxes)
