import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]

# Permissions do not bind root, so the refusal is made where Numba tries each folder.
READ_ONLY = """
import tempfile

def refuse(*args, **options):
    raise PermissionError(30, "Read-only file system")

tempfile.TemporaryFile = refuse

import agents.adaptive.buyer, agents.solvers.solver, market.model
from market.support.jit import cached_njit

print(cached_njit()(lambda x: x + 1)(41))
"""


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "script.py").write_text(READ_ONLY)
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py"],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert (done.stdout, done.stderr) == ("42\n", "")


def test_no_kernel_insists_on_a_cache():
    files = [
        file.relative_to(ROOT).as_posix()
        for package in ("market", "agents", "analysis", "scenarios")
        for file in (ROOT / package).rglob("*.py")
        if "cache=True" in file.read_text(encoding="utf-8")
    ]
    assert files == []


UPGRADED = """
from collections import namedtuple
from market.support.jit import cached_njit

NAME = namedtuple("NAME", "x")

@cached_njit()
def first(pair):
    return pair.x

print(first(NAME(7)))
"""


def test_an_earlier_versions_cache_does_no_harm(tmp_path):
    for name in "Before", "After":
        (tmp_path / "kernels.py").write_text(UPGRADED.replace("NAME", name))
        assert run_kernels(tmp_path) == ("7\n", "")


NESTED = """
import numpy as np
from market.support.jit import cached_njit, inner_njit

@inner_njit()
def squares(n):
    if n < 0:
        raise ValueError("no squares")
    return np.arange(n) ** 2

@cached_njit()
def total(n):
    return squares(n).sum()

try:
    total(-1)
except ValueError as error:
    print(total(4), error, sum(total.stats.cache_hits.values()))
"""


def test_a_kernel_and_its_inner_functions_work_when_compiled_and_when_loaded(tmp_path):
    (tmp_path / "kernels.py").write_text(NESTED)
    for hits in 0, 1:
        assert run_kernels(tmp_path) == (f"14 no squares {hits}\n", "")


def run_kernels(folder):
    done = subprocess.run(
        [sys.executable, "-B", "-c", "import kernels"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    return done.stdout, done.stderr
