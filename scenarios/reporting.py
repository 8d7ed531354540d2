"""Opening stored results, and making their report again."""

from pathlib import Path

from analysis.files import locked
from analysis.folder import Results


def open_results(folder: str | Path) -> Results:
    """The results in a folder. Opening them runs none of the code stored there."""
    return Results(folder)


def report(folder: str | Path) -> Results:
    """Make a folder's summaries, figures and report.html again, without simulating."""
    # The workers are imported late, because `open_results` needs none.
    from scenarios.runner.workers import start_drawing

    results = Results(folder)
    with start_drawing() as workers, locked(results.folder):
        results._republish(workers.map)
    return results
