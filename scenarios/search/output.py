"""Writing what a search found, as a scenario that runs as it is."""

from collections.abc import Sequence
from pathlib import Path

import tomli_w

from analysis.files import require_format, write_atomically, write_output
from analysis.text import visible
from market.support.errors import InputError
from scenarios.schema.recorded import with_relative_paths
from scenarios.schema.scenario import Scenario
from scenarios.user_code import plugins


def output_path(out: str | Path | None, scenario: Scenario) -> Path | None:
    """Where a scenario is to be written, checked before any work."""
    if out is None:
        return None
    path = Path(out).expanduser()
    require_format(path, ".toml", ".txt")
    for name, text in scenario.files.items():
        if (beside := path.with_name(name)).exists() and plugins.read_text(beside) != text:
            raise InputError(
                f"{beside} is not the {name} of this scenario, so {path} would run other code; "
                "move it away, or choose another --out"
            )
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_scenario(scenario: Scenario, path: Path, notes: Sequence[str]) -> None:
    """Write a scenario under some comments, with the user's own files beside it."""
    keys = with_relative_paths(scenario.stated_keys(), path.parent)
    comments = "".join(f"# {visible(note)}\n" for note in notes)
    write_output(path, scenario.code.with_notice(f"{comments}\n{tomli_w.dumps(keys)}").encode())
    for name, text in scenario.files.items():
        if not path.with_name(name).exists():
            write_atomically(path.with_name(name), text)
