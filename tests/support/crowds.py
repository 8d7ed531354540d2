"""Made-up crowds, saved as the files of a recorded market."""

import numpy as np
import pandas as pd


def made_up_crowd(folder, raters=12, items=40, each=4, good=0.5, seed=0, name="answers"):
    """The [recorded] table, the ratings and the truth. Raters are right 60% to 95% of the time."""
    rng = np.random.default_rng(seed)
    truth = pd.Series((rng.random(items) < good).astype(int), [f"q{i}" for i in range(items)])
    accuracy = np.linspace(0.6, 0.95, raters)
    rows = [
        (f"w{rater}", item, right if rng.random() < accuracy[rater] else 1 - right)
        for item, right in truth.items()
        for rater in rng.choice(raters, each, replace=False)
    ]
    ratings = pd.DataFrame(rows, columns=["rater", "item", "rating"])
    keys = {"ratings": str(folder / f"{name}.csv"), "truth": str(folder / f"{name}-right.csv")}
    ratings.to_csv(keys["ratings"], index=False)
    truth.rename("rating").to_csv(keys["truth"], index_label="item")
    return keys, ratings, truth
