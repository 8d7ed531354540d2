"""`emptor run`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from scenarios.commands import options


@options.with_options(options.RUNNING)
def command(
    scenario: options.ScenarioName,
    assignments: options.Assignments = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The results folder. By default, one under ./results."),
    ] = None,
    ratings: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also write a simulated rating log, for `emptor replay`."
        ),
    ] = None,
    report: Annotated[bool, typer.Option(help="Draw the figures and write report.html.")] = True,
    **running: Any,
) -> None:
    """Run a scenario, print the comparison, and write tables, plots and a report.

    The same command resumes a run that was cut short. With code of your own, add --resume.
    """
    from scenarios.commands.report import conclude
    from scenarios.overrides import parse
    from scenarios.runner.running import FailedReplications, run

    warnings.simplefilter("ignore", FailedReplications)  # `conclude` lists them
    results = run(
        scenario, parse(assignments or []), out=out, ratings=ratings, report=report, **running
    )
    conclude(results)
