"""The waits that a user meets, in wall time, and the memory of a `sale` buyer.

`--against OLD/bin/python` measures another installation in turn with this one, and gives the
ratios. That takes about five minutes. `--more` adds the other commands, of this installation alone.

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
DEMO = (
    "run deceptive-majority --out demo "
    """--set 'buyers=["sale","noaq","advisor-pomdp","hierarchy","oracle","random"]'"""
)
MORE = [
    "--help",
    "list",
    "run tiny --set rounds=none",
    "run tiny --set buyers.sale.memry=none",
    "run tiny --set replications=1 --out logged --ratings log.csv --set sellers.count=40",
    "run honest-majority --out long --set replications=2 --set rounds=5000",
    "run honest-majority --out wide --set replications=2 --set rounds=10 --set "
    "'sweep={advisors.honest={from=1,to=20,step=1},advisors.deceptive={from=0,to=24,step=1}}'",
    "fit log.csv",
    "check sale",
    "reproduce --out papers",
]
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
        """What the demo takes more at first than the next time."""
        shutil.rmtree(self.folder / "caches")
        source = Path(self._run(self.python, "-c", "import market; print(*market.__path__)"))
        for package in "market", "agents", "analysis", "scenarios":
            shutil.rmtree(self.folder.joinpath("bytecode", *source.parts[1:-1], package))
        return self.emptor(DEMO) - self.emptor(DEMO)

    def kilobytes(self):
        return float(self._run(self.python, "-c", MEMORY))


ROWS = [  # each with how often it is measured, of which the median is shown
    ("import mesa, s", 5, lambda one: one.importing("mesa")),
    ("tiny, one replication, no report, s", 5, lambda one: one.emptor(f"{TINY} --no-report")),
    ("the same with its report, s", 3, lambda one: one.emptor(TINY)),
    ("the demo's first six buyers, s", 3, lambda one: one.emptor(DEMO)),
    ("emptor report on their folder, s", 3, lambda one: one.emptor("report demo")),
    ("what the first run adds, s", 1, Installation.first_run),
    ("a sale buyer after 50 rounds, KB", 1, Installation.kilobytes),
]


def compare(installations):
    for one in installations:  # fills the caches
        one.emptor(f"{DEMO} --set replications=2")
        one.emptor(TINY)
    print(f"{'':38}{'this':>8}" + f"{'other':>8}{'ratio':>8}" * (len(installations) > 1))
    for name, times, measure in ROWS:
        turns = [[measure(one) for one in installations] for _ in range(times)]
        this, *others = map(median, zip(*turns, strict=True))
        beside = "".join(f"{other:8.2f}{this / other:8.2f}" for other in others)
        print(f"{name:38}{this:8.2f}{beside}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="PYTHON", help="another installation's interpreter")
    parser.add_argument("--more", action="store_true", help="time the other commands too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        pythons = filter(None, [sys.executable, options.against])
        installations = [Installation(p, Path(folder, str(n))) for n, p in enumerate(pythons)]
        compare(installations)
        for command in MORE * options.more:
            seconds = installations[0].emptor(command, check="=none" not in command)
            print(f"{seconds:7.2f} s  emptor {command}", flush=True)
