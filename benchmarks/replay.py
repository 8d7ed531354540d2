"""Replay 100,000 ratings and then a million, each from a file in a process of its own.

    python benchmarks/replay.py [FILE] [--against PYTHON]

With no file, a simulated market leaves the ratings. They are repeated at later times up to each
size: half of the traders keep their names, and so get a longer history. `--against` names the
Python of another version of Emptor, which replays the smaller file too. It takes three minutes.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from scenarios import rating_log, read_log

SIZES = 100_000, 1_000_000
CHILD = """
import resource, sys, time, scenarios
scenarios.replay(sys.argv[1])  # imports, and loads the compiled kernels
start = time.process_time()
scores = scenarios.replay(sys.argv[2]).scores
seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(f"{seconds:.1f} s of CPU after {start:.1f} s to start, peak {peak / 1024:.0f} MB")
print(scores.set_index("model")["log_loss"].round(4).to_dict())
"""
MARKET = {
    "rounds": 36,
    "buyers": ["random"],
    "sellers": {"count": 3000},
    "advisors": {"honest": 700, "random": 150, "deceptive": 150},
}


def repeated(table: pd.DataFrame, times: int) -> pd.DataFrame:
    names = pd.unique(pd.concat([table["rater"], table["ratee"]]))
    span = table["time"].max() - table["time"].min() + 1
    copies = []
    for lap in range(times):
        renamed = {name: f"{name}/{lap * (place % 2)}" for place, name in enumerate(names)}
        traders = {role: table[role].map(renamed) for role in ("rater", "ratee")}
        copies.append(table.assign(**traders, time=table["time"] + lap * span))
    return pd.concat(copies)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time `emptor replay`.")
    parser.add_argument("file", nargs="?")
    parser.add_argument("--against", metavar="PYTHON")
    options = parser.parse_args()
    table = read_log(options.file or rating_log(MARKET)).table().drop(columns="good")
    alone = {"OPENBLAS_NUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"} | os.environ
    runs = [(sys.executable, size, alone) for size in SIZES]
    if options.against:
        runs.insert(0, (options.against, SIZES[0], alone | {"PYTHONPATH": ""}))
    with TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        table[:2000].to_csv(small, index=False)
        for python, size, environment in runs:
            repeated(table, size // len(table) + 1)[:size].to_csv(large, index=False)
            print(f"{python}, {size:,} ratings:", flush=True)
            command = [python, "-c", CHILD, small, large]
            subprocess.run(command, cwd=folder, env=environment, check=True)


if __name__ == "__main__":
    main()
