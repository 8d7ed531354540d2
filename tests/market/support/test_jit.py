import os
import subprocess
import sys
from pathlib import Path

import pytest

from market.support.jit import cached_njit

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


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    """Makes the same kernel again and again, as each new process does, with one cache."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    def make():
        def successor(x):
            return x + 1

        return cached_njit()(successor)

    return make


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_cache_file_is_replaced(new_kernel, tmp_path, pattern, kept):
    new_kernel()(1)
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    for hits in 0, 1:
        kernel = new_kernel()
        assert (kernel(41), kernel.stats.cache_hits.total()) == (42, hits)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_cache_file_that_can_be_neither_read_nor_written_does_no_harm(
    new_kernel, tmp_path, pattern
):
    new_kernel()(1)
    (file,) = tmp_path.rglob(pattern)
    file.unlink()
    file.mkdir()
    assert new_kernel()(41) == 42


def run_kernels(folder):
    done = subprocess.run(
        [sys.executable, "-B", "-c", "import kernels"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    return done.stdout, done.stderr
