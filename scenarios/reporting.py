"""Opening stored results, and making their report again."""

from pathlib import Path

from analysis.files import locked
from analysis.folder import Results


def open_results(folder: str | Path) -> Results:
    """The results in a folder. Opening them runs none of the code stored there."""
    return Results(folder)


def report(folder: str | Path) -> Results:
    """Make a folder's summaries, figures and report.html again, without simulating."""
    results = Results(folder)
    with locked(results.folder):
        results._require_reported_rows()
        results._publish()
    return results
