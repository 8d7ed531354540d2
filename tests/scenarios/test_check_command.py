from typer.testing import CliRunner

from scenarios.cli import app

BROKEN = """
from market import Strategy

class Broken(Strategy):
    def act(self, task):
        return 1 / 0
"""
TALLY = """
from agents.buyers.trusting import TrustBuyer
from agents.trust import TrustModel

class Tally(TrustModel):
    def trust(self, seller):
        return 0.5 + sum(report.good - report.bad for report in self.reports[seller].values())

class Mine(TrustBuyer):
    def trust_model(self):
        return Tally()
"""


def test_one_fault_that_breaks_every_promise_is_told_once(tmp_path):
    (file := tmp_path / "broken.py").write_text(BROKEN)
    done = CliRunner().invoke(app, ["check", f"{file}:Broken"])
    assert done.exit_code == 1
    assert done.stdout.count("FAILED") > 1
    assert done.stdout.count("ZeroDivisionError") == 1


def test_a_trust_that_leaves_0_to_1_is_named(tmp_path):
    (file := tmp_path / "tally.py").write_text(TALLY)
    done = CliRunner().invoke(app, ["check", f"{file}:Mine"])
    assert done.exit_code == 1
    assert "FAILED  keeps its trust from 0 to 1: Tally.trust() returned" in done.stdout
    assert done.stdout.count("FAILED") == 1
