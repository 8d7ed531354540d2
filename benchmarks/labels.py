"""Compare what `emptor replay` finds with labels that people made, beside the peers.

    python benchmarks/labels.py crowds LOG TRUTH [LOG TRUTH ...]
    python benchmarks/labels.py raters LOG LABELS

TRUTH has an item and its right rating in each row, and the peers for it are crowd-kit's, from the
`benchmarks` extra. LABELS has a rater and 1 for fraud or 0. The labelled raters are cut in two by a
fixed seed: the first half served in choosing the method, and the second is scored here.
"""

import argparse

import numpy as np
import pandas as pd
from fairness import unfairness

from analysis.ratings.rings import FLAGGED
from analysis.ratings.scores import auc
from analysis.ratings.suspects import Suspects
from market.ratings.reading import read_log, read_values
from scenarios import replay

DRAWS = 10  # of the known raters


def crowd(file: str, truth_file: str) -> pd.Series:
    """The share of the items that each method judges rightly."""
    from crowdkit.aggregation import DawidSkene, MajorityVote, OneCoinDawidSkene

    log = read_log(file)
    truth = read_values(truth_file) > log.neutral
    table = log.table().astype({"rater": str, "ratee": str, "good": int})
    answers = table.rename(columns={"rater": "worker", "ratee": "task", "good": "label"})
    verdicts = {"emptor": replay(log).traders.set_index("trader")["chance_low_quality"] < 0.5}
    for peer in MajorityVote, DawidSkene, OneCoinDawidSkene:
        verdicts[peer.__name__] = peer().fit_predict(answers[["worker", "task", "label"]]) == 1
    return pd.DataFrame(verdicts).reindex(truth.index).eq(truth, axis=0).mean().rename(log.source)


def raters(file: str, labels_file: str) -> None:
    log, labels = read_log(file), read_values(labels_file, binary=True).sort_index()
    halves = np.random.default_rng(0).permutation(len(labels)) % 2
    places = pd.Series({log.names[rater]: rater for rater in np.unique(log.raters)})[labels.index]
    (pool, scored), fraud = (places[halves == half] for half in (0, 1)), labels[halves == 1] == 1

    def area(scores: np.ndarray) -> float:
        return auc(scores[scored], fraud.to_numpy())[0]

    suspicion = Suspects(log).ranking[0]
    flags = fraud[suspicion[scored] > FLAGGED]
    print(f"Flags: {len(flags):,}, of which {flags.mean():.1%} are right.", end=" ")
    print(f"They find {flags.sum():,} of {fraud.sum():,} frauds.")
    means = pd.Series(log.ratings).groupby(log.raters).mean().reindex(range(len(log.names)))
    rankings = {"suspicion": suspicion, "mean rating": means, "unfairness": unfairness(log)}
    for name, scores in rankings.items():
        print(f"AUC of {name}: {area(np.asarray(scores)):.3f}")
    for count in 20, 200:
        areas = []
        for seed in range(DRAWS):
            known, cases = np.full(len(log.names), np.nan), pool.sample(count, random_state=seed)
            known[cases] = labels[cases.index]
            scores, check = Suspects(log, known).ranking
            areas.append((area(scores), check["auc"]))
        found, stated = np.transpose(areas)
        print(f"AUC with {count} known: {found.mean():.3f}, at least {found.min():.3f}.", end=" ")
        print(f"Their own cross-validation says {stated.mean():.3f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description="Score `emptor replay` on real labels.")
    parser.add_argument("kind", choices=["crowds", "raters"])
    parser.add_argument("files", nargs="+")
    options = parser.parse_args()
    if options.kind == "raters":
        raters(*options.files)
        return
    pairs = zip(options.files[::2], options.files[1::2], strict=True)
    table = pd.DataFrame([crowd(*pair) for pair in pairs])
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())


if __name__ == "__main__":
    main()
