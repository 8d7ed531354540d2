"""`emptor report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from analysis.folder import Results


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that a run wrote.")],
    plain: Annotated[
        bool,
        typer.Option("--plain", help="Also save the figures without titles, in figures/plain."),
    ] = False,
) -> None:
    """Redraw the plots and the report from stored results, without simulating."""
    from scenarios.reporting import report

    conclude(report(folder, plain=plain))


def conclude(results: "Results") -> None:
    """Print the comparison and where the results are. The exit status is 1 if a run failed."""
    results.show()
    folder = results.folder
    folder = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    typer.echo(f"\nResults: {folder}")
    if (folder / "report.html").exists():
        typer.echo(f"Report:  {folder / 'report.html'}")
    if results.failures:
        raise typer.Exit(1)
