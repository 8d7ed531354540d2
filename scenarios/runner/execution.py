"""Filling a results folder, under a progress bar."""

from bisect import insort
from contextlib import nullcontext
from pathlib import Path

from analysis.folder import Results
from analysis.results import parts
from analysis.results.parts import Part
from analysis.results.record import Failure
from scenarios.runner.batches import RemoteError
from scenarios.runner.calling import calling
from scenarios.runner.dispatch import WAITING, dispatch
from scenarios.runner.points import Point
from scenarios.runner.store import Store
from scenarios.runner.workers import Workers

_MOST_TRACEBACKS = 20


def execute(
    store: Store,
    folder: Path,
    points: list[Point],
    wanted: list[Part],
    workers: Workers,
    report: bool,
) -> Results:
    """Play the wanted replications into a claimed folder, and write what is made from its rows."""
    record, display = store.record, store.display
    way_on = store.reuse.way_on(bool(record.own_code))
    stored = record.runs - sum(map(len, wanted))
    display.show(total=record.runs, completed=stored)

    def announce(activity: str) -> None:
        if display.disable and activity == WAITING != display.tasks[0].description:
            # With no bar to show this, the run would seem to hang.
            display.tell(activity)
        display.show(description=activity)

    failures: dict[tuple[int, str], Failure] = {}
    calls_models = any(point.scenario.language_models for point in points)
    team = calling(points, wanted, folder, display.tell) if calls_models else nullcontext(workers)
    try:
        with display, team as players:
            for batch in dispatch(points, wanted, players, announce):
                for part, files in batch.parts.items():
                    parts.write(folder, part, files)
                    stored += len(part)
                for replication, error in batch.errors.items():
                    _add_failure(failures, points[batch.played.point], replication, error)
                display.show(advance=len(batch.played))
            announce("Writing the report")
            record.failures = sorted(failures.values(), key=lambda f: (f.point, f.replications))
            parts.align(folder)
            record.write(folder)
            results = Results(folder)
            record.rows = parts.row_counts(results._parts)
            record.write(folder)
            results.analysis = results._analyse(workers.map)
            results._publish(workers.map, figures=report)
    except (KeyboardInterrupt, OSError) as stop:
        safe = f"{stored:,} of {record.runs:,} runs are safe in {folder}. To go on, {way_on}."
        if isinstance(stop, OSError):
            raise OSError(f"{stop}. {safe}") from stop
        display.tell(f"Stopped. {safe}")
        raise
    if record.failures and record.own_code:
        display.tell(f"To play only what failed, {way_on}.")
    return results


def _add_failure(
    failures: dict[tuple[int, str], Failure], point: Point, replication: int, error: RemoteError
) -> None:
    """List a replication under its point and its error."""
    failure = Failure(
        point=point.number,
        seed=point.scenario.seed,
        settings=point.settings,
        replications=[],
        error=error.message,
        traceback=error.traceback if len(failures) < _MOST_TRACEBACKS else "",
    )
    insort(failures.setdefault((point.number, error.message), failure).replications, replication)
