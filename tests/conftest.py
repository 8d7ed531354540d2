import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["browsers", "mock_server", "small"]

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Tests share solved policies with one another, but never with the user.
os.environ["EMPTOR_CACHE"] = str(Path(__file__).parents[1] / ".pytest_cache" / "policies")
# No test may reach a real model. `llm` has no default address, so only a mock's fixture gives one.
for name in [name for name in os.environ if name.startswith("OPENAI_")]:
    del os.environ[name]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture
def emptor(tmp_path):
    """Runs the command in an empty folder."""

    def run(*arguments):
        command = [sys.executable, "-c", "from scenarios.cli import main; main()", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run
