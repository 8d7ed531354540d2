import subprocess
import sys

import scenarios


def test_every_name_in_the_stub_is_a_documented_call():
    assert {"run", "load", "report", "Results"} <= set(dir(scenarios))
    assert all(getattr(scenarios, name).__doc__ for name in scenarios.__all__)


def test_importing_the_package_imports_no_heavy_library():
    code = "import sys, scenarios; assert not {'numpy', 'pandas', 'pydantic'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_run_with_no_report_imports_no_matplotlib(tmp_path):
    code = (
        "import sys, scenarios\n"
        "keys = {'replications': 1, 'buyers': ['random']}\n"
        "scenarios.run('tiny', keys, out=sys.argv[1], report=False).show()\n"
        "assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "out"], check=True)
