from typer.testing import CliRunner

from scenarios.cli import app

BROKEN = """
from market import Strategy

class Broken(Strategy):
    def act(self, task):
        return 1 / 0
"""


def test_one_fault_that_breaks_every_promise_is_told_once(tmp_path):
    (file := tmp_path / "broken.py").write_text(BROKEN)
    done = CliRunner().invoke(app, ["check", f"{file}:Broken"])
    assert done.exit_code == 1
    assert done.stdout.count("FAILED") > 1
    assert done.stdout.count("ZeroDivisionError") == 1
