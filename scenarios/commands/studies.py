"""`emptor run`, `emptor report` and `emptor view`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import scenarios
from scenarios.browser import DEFAULT_PORT
from scenarios.commands.options import RUNNING, Assignments, ScenarioName, overrides, with_options


@with_options(RUNNING)
def run(
    scenario: ScenarioName,
    assignments: Assignments = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The results folder. By default, one under ./results."),
    ] = None,
    ratings: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write a simulated rating log, for `emptor replay`."),
    ] = None,
    report: Annotated[bool, Option(help="Draw the figures and write report.html.")] = True,
    **running: Any,
) -> None:
    """Run a scenario, print the comparison, and write tables, plots and a report.

    The same command resumes a run that was cut short. With code of your own, add --resume.
    """
    from scenarios.runner.running import FailedReplications

    warnings.simplefilter("ignore", FailedReplications)  # `_conclude` lists them
    changes = overrides(assignments)
    _conclude(scenarios.run(scenario, changes, out=out, ratings=ratings, report=report, **running))


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that a run wrote.")],
    plain: Annotated[
        bool, Option("--plain", help="Also save the figures without titles, in figures/plain.")
    ] = False,
) -> None:
    """Redraw the plots and the report from stored results, without simulating."""
    _conclude(scenarios.report(folder, plain=plain))


def _conclude(results: "scenarios.Results") -> None:
    """Print the comparison and where the results are. The exit status is 1 if a run failed."""
    results.show()
    folder = results.folder
    folder = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    print(f"\nResults: {folder}")
    if (folder / "report.html").exists():
        print(f"Report:  {folder / 'report.html'}")
    if results.failures:
        raise Exit(1)


def view(
    scenario: Annotated[
        str | None, Argument(help="A built-in name (see `emptor list`) or a TOML file.")
    ] = None,
    assignments: Assignments = None,
    port: Annotated[
        int, Option(metavar="N", help="The port on 127.0.0.1; 0 takes any free one.")
    ] = DEFAULT_PORT,
    open_browser: Annotated[
        bool, Option("--open/--no-open", help="Open the page in a browser.")
    ] = True,
    proxy: Annotated[
        str | None, Option(metavar="URL", help="The page's address behind your reverse proxy.")
    ] = None,
) -> None:
    """Watch a market live in the browser.

    With no scenario, it opens on a run of deceptive-majority in which a buyer is fooled by liars,
    and then turns the tables.
    """
    changes = overrides(assignments)
    scenarios.serve(scenario, changes, port=port, open_browser=open_browser, proxy=proxy)
