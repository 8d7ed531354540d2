"""`emptor run`, `emptor report`, `emptor view` and `emptor reproduce`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import scenarios
from scenarios.browser import DEFAULT_PORT
from scenarios.commands import options
from scenarios.commands.printing import print_frame, spinner


@options.with_options(options.RUNNING)
def run(
    scenario: options.ScenarioName,
    assignments: options.Assignments = None,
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
    changes = options.overrides(assignments)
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
    assignments: options.Assignments = None,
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
    changes = options.overrides(assignments)
    scenarios.serve(scenario, changes, port=port, open_browser=open_browser, proxy=proxy)


def reproduce(
    out: Annotated[Path, Option(metavar="DIR", help="For tables and figures.")] = Path(
        "results/papers"
    ),
    paper: Annotated[str | None, Option(metavar="NAME", help="Only sale, or banking.")] = None,
    quick: Annotated[bool, Option("--quick", help="Rougher figures, sooner.")] = False,
    jobs: options.Jobs = None,
) -> None:
    """Reproduce both papers' tables and figures, published beside measured."""
    with spinner("Reproducing" + ("" if quick else "; --quick is faster")):
        tables = scenarios.reproduce(out, quick=quick, paper=paper, jobs=jobs)
    for title, table in tables.items():
        print_frame(title, table, 3, accuracy=1, published=2)
    print(f"\nIntervals are 95%. Tables and figures are in {out}")
