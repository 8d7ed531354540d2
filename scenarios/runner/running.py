"""Running a study. All is checked here, before any work and before the slow imports."""

import re
import warnings
from collections.abc import Mapping
from contextlib import chdir
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.progress import MofNCompleteColumn, TimeRemainingColumn

from analysis.files import table_encoder, write_output
from analysis.results.record import Place, Record
from market.support.errors import InputError
from market.support.garbage import seldom_collecting
from market.support.words import counted
from scenarios.loading import Source, load
from scenarios.runner import identity
from scenarios.runner.display import Display
from scenarios.runner.points import Point, points_of, require_unswept
from scenarios.runner.workers import import_players, start_workers
from scenarios.schema.recorded import relative_path, with_keys_for_options, with_relative_paths
from scenarios.schema.scenario import Scenario
from scenarios.user_code import plugins

if TYPE_CHECKING:
    from analysis.folder import Results


class FailedReplications(UserWarning):
    """Some replications raised, so the results are incomplete."""


@seldom_collecting()
def run(
    source: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    ratings: str | Path | None = None,
    fresh: bool = False,
    resume: bool = False,
    report: bool = True,
    quiet: bool = False,
) -> "Results":
    """Run a scenario, or as much of it as its folder still lacks, and return the results.

    `source` and `overrides` are as for `load`. `out` is the results folder, by default one under
    ./results. `jobs` is the number of processes, by default one for each core, and `scheduler` is
    the address of a Dask scheduler to use instead. `report=False` skips figures and report.html.
    Stored rows are reused if the same code and libraries made them, but rows that the user's own
    code played only with `resume=True`. `fresh=True` reuses none. Rows in `out` that are not reused
    move to `out`/run.old1.
    `ratings` names a file for a simulated rating log (see `rating_log`).
    A replication that raises does not stop the others: see `Results.failures`.
    """
    home, reuse = Path.cwd(), identity.Reuse(fresh, resume)
    origin = home / source if isinstance(source, str | Path) else None
    folder = None if out is None else home / Path(out).expanduser()
    encode = table_encoder(Path(ratings)) if ratings else None
    display = Display(MofNCompleteColumn(), TimeRemainingColumn(), quiet=quiet)
    with chdir(home):  # a user's code may leave the working directory
        checked, points = _check(source, overrides or {})
        name = re.sub(r"\W+", "-", (origin.stem if origin else checked.title).lower()).strip("-")
        default = home / "results" / (name[:60] or "run")
        record = _record(checked, points, folder or default)
        calls_models = any(point.scenario.language_models for point in points)
        if calls_models and scheduler:
            raise InputError("--scheduler: llm keeps its key and its calls here; leave this out")
        with chdir(home):
            started = start_workers(jobs, scheduler, 1 if calls_models else record.runs)
        with started as workers:
            workers.prepare(identity.with_objects(points))
            if not workers.apart:
                import_players()
            from scenarios.runner.execution import execute
            from scenarios.runner.store import Store

            store = Store(record, origin if origin and origin.is_file() else None, reuse, display)
            display.tell(record.title, style="bold")
            for line in *record.notes, record.size:
                display.tell(line)
            with store.claim(folder, default) as (folder, wanted):
                if ratings and encode:
                    from scenarios.rating_logs import rating_log

                    with chdir(home):
                        log = rating_log(checked)
                    write_output(home / Path(ratings).expanduser(), encode(log))
                    display.tell(f"Ratings: {ratings}")
                results = execute(store, folder, points, wanted, workers, report)
    if results.failures:
        failed = f"{counted(results.missing, 'replication')} failed; see `failures`"
        warnings.warn(f"{failed}. {results.failures[0]}", FailedReplications, stacklevel=2)
    return results


def _check(source: Source, overrides: Mapping[str, Any]) -> tuple[Scenario, list[Point]]:
    """The scenario and its points. A copy of a `Scenario` executes the user's files anew."""
    plugins.begin_run()
    scenario = load(copy(source) if isinstance(source, Scenario) else source, overrides)
    try:
        points = points_of(scenario)
        require_unswept(overrides, points)
    except InputError as error:
        named = isinstance(source, str | Path)
        raise InputError(f"{source}: {error}" if named else str(error)) from None
    return scenario, points


def _record(scenario: Scenario, points: list[Point], folder: Path) -> Record:
    sources = {"scenario.toml": identity.scenario_file(scenario, points, folder), **scenario.files}
    crowds = dict.fromkeys(point.scenario.crowd for point in points if point.scenario.crowd)
    return Record(
        title=scenario.title,
        seed=scenario.seed,
        versions=identity.versions(),
        code=identity.code_digest(),
        fingerprint=identity.fingerprint(points),
        files=list(scenario.files),
        sources=sources,
        own_code=identity.own_code(points),
        recorded={relative_path(f, folder): c.files[f] for c in crowds for f in c.files},
        notes=[with_keys_for_options(note) for crowd in crowds for note in crowd.notes],
        sampled=[column for column in points[0].drawn if column != "market"],
        points=[
            Place(
                coordinates=point.coordinates,
                settings=with_relative_paths(point.settings, folder),
                family=point.family,
                replications=point.scenario.replications,
                rounds=point.scenario.rounds,
            )
            for point in points
        ],
    )
