"""Opening stored results, and making their report again."""

from pathlib import Path

from analysis.files import locked
from analysis.folder import Results


def open_results(folder: str | Path) -> Results:
    """The results in a folder. Opening them runs none of the code stored there."""
    return Results(folder)


def report(folder: str | Path, *, plain: bool = False) -> Results:
    """Make a folder's summaries, figures and report.html again, without simulating.

    `plain` also saves each figure without its title and note, in figures/plain.
    """
    results = Results(folder)
    with locked(results.folder):
        results._require_reported_rows()
        results._publish(plain=plain)
    return results
