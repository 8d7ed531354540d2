"""The waits that a user meets, in wall time, and the memory of a `sale` buyer.

`--against OLD/bin/python` measures another installation in turn with this one, and gives the
ratios. That takes about five minutes. `--more` adds the other commands, of this installation alone,
and about three minutes. The tables are printed as docs/performance.md holds them.

Each installation has caches of its own. A first run finds its libraries byte-compiled, as pip
leaves them, but not Emptor's own source, and no compiled kernel, solved policy or list of fonts.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

TINY = "run tiny --set replications=1 --out one"
TINY_ALONE = f"{TINY} --no-report"
DEMO = "run deceptive-majority --out demo"
SHORT_DEMO = f"{DEMO} --set replications=8"
MORE = {  # each with how often it runs, of which the last is shown, as the first may compile
    "--help": 2,
    "list": 2,
    "run tiny --set rounds=none": 2,
    "run tiny --set replications=1 --out logged --ratings log.csv --set sellers.count=40": 1,
    "run honest-majority --out long --set replications=2 --set rounds=5000": 1,
    "run honest-majority --out wide --set replications=2 --set rounds=10 --set "
    "'sweep={advisors.honest={from=1,to=20,step=1},advisors.deceptive={from=0,to=24,step=1}}'": 1,
    "run platform-faking --out platform": 1,
    "tune honest-majority travos --trials 40": 1,
    "attack honest-majority travos --trials 40": 1,
    "fit log.csv": 2,
    "check sale": 2,
    "reproduce --quick --out papers": 2,
    "reproduce --out papers": 1,
}
MEMORY = """
import gc, tracemalloc
from scenarios import load
from scenarios.populate import populate

scenario = load("deceptive-majority", {"buyers": [{"strategy": "sale", "count": 50}]})
populate(scenario, 1).run()  # loads what all buyers share
tracemalloc.start()
market = populate(scenario)
market.run()
gc.collect()
before = tracemalloc.get_traced_memory()[0]
for buyer in market.buyers:
    del buyer.strategy
gc.collect()
print((before - tracemalloc.get_traced_memory()[0]) / len(market.buyers) / 1000)
"""


class Installation:
    """Runs one environment's commands in a folder of its own."""

    def __init__(self, python, folder):
        self.python, self.folder = Path(python).absolute(), folder
        folder.mkdir()
        self.environment = os.environ | {
            "PYTHONPYCACHEPREFIX": f"{folder}/bytecode",
            "PYTHONDONTWRITEBYTECODE": "",
            "NUMBA_CACHE_DIR": f"{folder}/caches/kernels",
            "EMPTOR_CACHE": f"{folder}/caches/policies",
            "MPLCONFIGDIR": f"{folder}/caches/fonts",
        }
        if self.python != Path(sys.executable):
            self.environment.pop("PYTHONPATH", None)

    def _run(self, *words, check=True):
        return subprocess.run(
            words, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, check=check
        ).stdout.decode()

    def _seconds(self, *words, check=True):
        start = time.perf_counter()
        self._run(*words, check=check)
        return time.perf_counter() - start

    def emptor(self, command, check=True):
        """The seconds that a command takes, with no earlier results to reuse."""
        words = shlex.split(command)
        if "--out" in words:
            shutil.rmtree(self.folder / words[words.index("--out") + 1], ignore_errors=True)
        return self._seconds(self.python.with_name("emptor"), *words, check=check)

    def importing(self, modules):
        return self._seconds(self.python, "-c", f"import {modules}")

    def first_run(self):
        """What the demo takes more at first than the next time. A short one hides it least."""
        shutil.rmtree(self.folder / "caches")
        source = Path(self._run(self.python, "-c", "import market; print(*market.__path__)"))
        for package in "market", "agents", "analysis", "scenarios":
            shutil.rmtree(self.folder.joinpath("bytecode", *source.parts[1:-1], package))
        return self.emptor(SHORT_DEMO) - self.emptor(SHORT_DEMO)

    def kilobytes(self):
        return float(self._run(self.python, "-c", MEMORY))


ROWS = [  # each with its unit, and how often it is measured, of which the median is shown
    ("`import mesa`, for comparison", "s", 7, lambda one: one.importing("mesa")),
    ("`emptor run tiny`, one replication, no report", "s", 7, lambda one: one.emptor(TINY_ALONE)),
    ("The same, with its report", "s", 3, lambda one: one.emptor(TINY)),
    ("The demo", "s", 3, lambda one: one.emptor(DEMO)),
    ("`emptor report` on its folder", "s", 3, lambda one: one.emptor("report demo")),
    ("What the first run after installing adds", "s", 1, Installation.first_run),
    ("Memory for each `sale` buyer, after the demo's 50 rounds", "KB", 1, Installation.kilobytes),
]


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def compare(installations):
    """Print the table for the installations, of which this one is the last."""
    for one in installations:  # fills the caches
        one.emptor(SHORT_DEMO)
        one.emptor(TINY)
    heading = ["What", "Other", "Now", "Ratio"] if len(installations) > 1 else ["What", "Now"]
    print_row(*heading)
    print_row(*["---"] * len(heading))
    own = []
    for name, unit, times, measure in ROWS:
        turns = [[measure(one) for one in installations] for _ in range(times)]
        *others, this = figures = [median(column) for column in zip(*turns, strict=True)]
        ratios = [f"{this / other:.2f}" for other in others]
        print_row(name, *[f"{figure:.3g} {unit}" for figure in figures], *ratios)
        own.append(this)
    print(f"\nThe run with no report takes {own[1] / own[0]:.2f} times as long as `import mesa`.")


def time_more(installation):
    print("\n| Command | Wall time |\n|---|---|")
    for command, times in MORE.items():
        for _ in range(times):
            seconds = installation.emptor(command, check="=none" not in command)
        print_row(f"`emptor {command}`", f"{seconds:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="PYTHON", help="another installation's interpreter")
    parser.add_argument("--more", action="store_true", help="time the other commands too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        pythons = filter(None, [options.against, sys.executable])
        installations = [Installation(p, Path(folder, str(n))) for n, p in enumerate(pythons)]
        compare(installations)
        if options.more:
            time_more(installations[-1])
