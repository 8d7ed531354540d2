import numpy as np
import pandas as pd
import pytest

from analysis.ratings.suspects import Suspects
from market.ratings.reading import read_log

COLUMNS = ["user", "item", "stars", "time"]


def customers(users, items, size, bad):
    """Honest ratings over a year. The first `bad` items are of low quality."""
    rng = np.random.default_rng(0)
    user, item, day = rng.integers(0, [[users], [items], [365]], (3, size))
    stars = rng.normal(np.where(item < bad, 2, 4.3), 0.7).round().clip(1, 5)
    return [(f"u{u}", f"i{i}", *rest) for u, i, *rest in zip(user, item, stars, day, strict=True)]


def rings(rows):
    return Suspects(read_log(pd.DataFrame(rows, columns=COLUMNS))).rings()


def test_a_chance_customer_in_a_small_log_hides_no_target():
    honest = [row for row in customers(80, 20, 560, 5) if abs(row[3] - 200) > 2]
    paid = [(f"p{n}", f"i{item}", 5, 199 + (n + item) % 3) for n in range(8) for item in range(3)]
    assert set(rings([*honest, *paid, ("u0", "i2", 4, 200)])["target"]) == {"i0", "i1", "i2"}


@pytest.mark.parametrize("praised", [0, 4])
def test_customers_who_warn_together_are_a_ring_only_if_others_contradict_them(praised):
    warnings = [(f"u{n}", "shop", 1, 200.5) for n in range(8)]
    praise = [(f"u{100 + n}", "shop", 5, 30 + 90 * n) for n in range(praised)]
    found = rings([*customers(800, 200, 5000, 10), *warnings, *praise])
    assert list(found["target"]) == ["shop"] * bool(praised)
