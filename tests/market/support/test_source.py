import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from market.support import source

ROOT = Path(__file__).parents[3]

KEY = """
from agents.solvers.library import PolicySpec
from agents.planning.problem import Problem
from market import Rules

print(PolicySpec(Problem(Rules(), 1, 2)).key)
"""
KERNEL = """
from agents.callee import ANSWER
from market.support.jit import cached_njit

@cached_njit()
def answer():
    return ANSWER

print(answer())
"""


@pytest.fixture
def clone(tmp_path):
    """Runs a script in a copy of the source, which a test may edit."""
    for package in "market", "agents":
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pyc*"))

    def run(script):
        (tmp_path / "script.py").write_text(script)
        os.utime(tmp_path / "script.py", (0, 0))  # as if it had not been touched
        command = [sys.executable, "-B", "script.py"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    return run


def test_an_edited_solver_has_policies_of_its_own(clone, tmp_path):
    keys = [clone(KEY)]
    for edited in "agents/sellers.py", "agents/planning/kernels.py":
        with (tmp_path / edited).open("a") as file:
            file.write("EDITED = True\n")
        keys.append(clone(KEY))
    assert keys[0] == keys[1] != keys[2]


def test_a_kernel_follows_an_edit_to_what_it_imports(clone, tmp_path):
    for answer in "1", "2":
        (tmp_path / "agents/callee.py").write_text(f"ANSWER = {answer}")
        assert clone(KERNEL) == answer


@pytest.mark.parametrize(
    "statement",
    [
        "import agents.deep.callee as callee",
        "from agents.deep import callee",
        "from agents.deep import (\n    other,\n    callee as renamed,\n)",
        "from agents.deep.callee import ANSWER",
        "from agents.between import ANSWER",
    ],
)
def test_every_form_of_import_is_followed(tmp_path, monkeypatch, statement):
    digests = []
    for copy, answer in enumerate([1, 1, 2]):
        root = tmp_path / str(copy)
        (root / "agents/deep").mkdir(parents=True)
        (root / "agents/deep/callee.py").write_text(f"ANSWER = {answer}")
        (root / "agents/between.py").write_text("from agents.deep.callee import ANSWER")
        (root / "kernels.py").write_text(statement)
        monkeypatch.setattr(source, "ROOT", root)
        digests.append(source.source_digest(root / "kernels.py"))
    assert digests[0] == digests[1] != digests[2]
