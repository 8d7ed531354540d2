"""A results folder, as a Python object."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from html import escape
from math import isclose
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import pandas as pd
from rich.console import Console
from rich.text import Text

from analysis.files import write_csv
from analysis.metrics import MAIN_METRIC, METRICS
from analysis.platform import answers, by_group
from analysis.report.findings import findings
from analysis.report.gallery import gallery
from analysis.report.publishing import Each, start_figures, usage, write_report, write_tables
from analysis.report.tables import latex, standings_latex
from analysis.report.terminal import print_comparison
from analysis.results import parts
from analysis.results.aggregation import aggregate, reduce_chunk
from analysis.results.record import Failure, Record, in_brief
from analysis.results.statistics import summarise, without_intervals
from analysis.sensitivity import LEAST_SAMPLES, gaps, ranked_keys
from analysis.standings import standings
from analysis.study import Analysis
from market.support.errors import InputError, unknown
from market.support.words import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _stored(name: str, doc: str) -> cached_property[pd.DataFrame]:
    """An attribute of `Results` that holds a stored table."""
    table = cached_property(lambda results: results.table(name))
    table.__doc__ = doc
    return table


def _derived(table: Callable[[Analysis], pd.DataFrame], doc: str) -> pd.DataFrame:
    """An attribute of `Results` that gives a copy of a table of its statistics."""
    attribute = property(lambda results: results.analysis.tidy(table(results.analysis)), doc=doc)
    return cast(pd.DataFrame, attribute)


class Results:
    """The tables, statistics and figures of a run. Each is read or worked out on first use.

    Get one from `scenarios.run` or `scenarios.open_results`. The ends of a column's interval are
    in the columns of its name with `_low` and `_high`.
    """

    tasks = _stored("tasks", "A row for each task.")
    bank = _stored("bank", "A row for each replication, round and banker.")
    beliefs = _stored("beliefs", "Stated against true chances, by replication, label and bin.")
    sales = _stored("sales", "Each seller's sales to each label, in each replication.")
    queries = _stored("queries", "A row for each question and answer, if the run had `trace`.")
    replies = _stored("replies", "A row for each reply of a language model, with its tokens.")
    platform = _stored("platform", "A row for each replication, round and group of sellers.")
    scores = _derived(lambda a: a.scores, "Each label's metrics in each replication.")
    summary = _derived(lambda a: a.summary, "Each label's metrics, with 95% intervals.")
    comparisons = _derived(lambda a: a.comparisons, "The paired difference of every two labels.")
    calibration = _derived(lambda a: a.bins, "`beliefs`, pooled over the replications.")
    shares = _derived(lambda a: a.placed(a.aggregates.shares), "`sales`, as shares by group.")
    leaders = _derived(Analysis.leaders, "The best buyer at each point, any oracle aside.")
    platform_summary = _derived(answers, "The platform's answers, with 95% intervals.")
    seller_summary = _derived(by_group, "What each group of sellers sold, earned and faked.")

    def __init__(self, folder: str | Path, point: int | None = None) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._record = Record.read(Path(folder).expanduser())
        self._point = point
        whole, _ = parts.stored(self.folder, self._record.tables)
        self._parts = {part: names for part, names in whole.items() if point in (None, part.point)}
        failed = sum(len(failure.replications) for failure in self._record.failures)
        if not whole and failed < self._record.runs and self._is_reported():
            raise self._lost_rows()

    def table(self, name: str) -> pd.DataFrame:
        """A stored table, whole. It is empty if the run has no such rows."""
        return parts.read_table(self.folder, self._parts, name)

    @cached_property
    def points(self) -> pd.DataFrame:
        """A row for each point of the sweep, and a column for each axis and for any `family`."""
        coordinates = [
            {**place.coordinates, "family": place.family} if place.family else place.coordinates
            for place in self._record.points
        ]
        return pd.DataFrame(coordinates, pd.RangeIndex(len(coordinates), name="point"))

    @cached_property
    def analysis(self) -> Analysis:
        """All statistics, from one pass over the rows."""
        return self._analyse(map)

    def _analyse(self, each: Each) -> Analysis:
        places = self.points if self._point is None else self.points.loc[[self._point], []]
        points = places.filter(list(self._record.points[0].coordinates))
        reduce = partial(reduce_chunk, self.folder, points.columns.empty)
        totals = aggregate(each(reduce, parts.chunks(self._parts)))
        has_random_markets = "random" in self._record.scenario.get("sweep", {})
        drawn = [*self._record.sampled, *["market"] * has_random_markets]
        # One drawn market is no sample, so its statistics are over its replications.
        sampled = tuple(points.filter(drawn)) * (len(points.filter(drawn).drop_duplicates()) > 1)
        return Analysis(totals, points, sampled, places.get("family"))

    @property
    def curves(self) -> pd.DataFrame:
        """Each label's metrics in each round, with intervals."""
        if self.analysis.axes:
            raise InputError("a sweep has curves only at a point: use `results.at(...).curves`")
        return self.analysis.tidy(self.analysis.curves)

    @property
    def findings(self) -> list[str]:
        """What was found, in plain sentences."""
        return [sentence for _, sentences in findings(self.analysis) for sentence in sentences]

    @property
    def failures(self) -> list[Failure]:
        """The replications that raised, with their seed, settings and traceback."""
        return [each for each in self._record.failures if self._point in (None, each.point)]

    @property
    def missing(self) -> int:
        """How many runs have no rows, because they failed or the study was cut short."""
        places = self._record.points
        runs = self._record.runs if self._point is None else places[self._point].replications
        return runs - sum(map(len, self._parts))

    def at(self, point: int | dict[str, Any] | None = None, /, **coordinates: Any) -> Self:
        """One point of a sweep, by number or by place: `at({"advisors.accuracy": 0.8})`."""
        points = self.points
        if point is not None and not isinstance(point, dict):
            points = points[points.index == point]
        for axis, value in ((point if isinstance(point, dict) else {}) | coordinates).items():
            if axis not in points:
                raise InputError(unknown("axis", axis, points.columns))
            if not any(_is_at(place, value) for place in self.points[axis]):
                raise InputError(unknown(axis, str(value), map(str, self.points[axis].unique())))
            points = points.loc[[_is_at(place, value) for place in points[axis]]]
        if len(points) != 1:
            raise InputError(f"{len(points)} points match, not one; `results.points` lists them")
        return type(self)(self.folder, int(points.index[0]))

    def over(self, *axes: str) -> pd.DataFrame:
        """The summary along these axes, with each replication averaged over the others."""
        for axis in axes:
            if axis not in (valid := self.points.columns if self.analysis.axes else ()):
                raise InputError(unknown("axis", axis, valid))
        averaged = self.analysis.over(*axes)
        return averaged.tidy(averaged.summary)

    def difference(self, label: str, other: str, metric: str | None = None) -> pd.DataFrame:
        """At each point, `label`'s score less `other`'s, paired, with a 95% interval.

        The metric is by default utility, or payoff for bankers.
        """
        scores = self.analysis.scores.set_index(["label", "point", "replication"]).sort_index()
        for name in (label, other):
            if name not in scores.index:
                raise InputError(unknown("label", name, scores.index.unique("label")))
        metric = metric or MAIN_METRIC[scores["role"][label].iloc[0]]
        if metric not in METRICS or metric not in scores:
            raise InputError(unknown("metric", metric, [m for m in METRICS if m in scores]))
        gaps = (scores[metric][label] - scores[metric][other]).dropna().rename("difference")
        table = summarise(gaps.reset_index(), ["point"], ["difference"])
        table = table.rename(columns={"difference_low": "low", "difference_high": "high"})
        return self.analysis.tidy(self.analysis.placed(table))

    def standings(self, reference: str | None = None) -> pd.DataFrame:
        """Each buyer's mean and worst regret and mean rank over the markets, with intervals.

        Each is also tested against the `reference`, by default the first label that is no oracle.
        """
        if (table := standings(self.analysis, reference)).empty:
            raise InputError("standings need a buyer that has played in every market")
        return table.copy()

    def standings_latex(self, reference: str | None = None) -> str:
        """The standings as a LaTeX table that fits a column."""
        return standings_latex(self.standings(reference))

    def sensitivity(self, label: str | None = None, other: str | None = None) -> pd.DataFrame:
        """A hypercube's keys, ranked by their effect on the gap in utility between two buyers."""
        if (table := ranked_keys(gaps(self.analysis, label, other))).empty:
            cube = f"a hypercube of at least {LEAST_SAMPLES} samples"
            raise InputError(f"sensitivity needs {cube}, over which two buyers' gap varies")
        return table

    def figure(self, name: str | None = None, plain: bool = False) -> "Figure":
        """One of the report's figures, by default the first. A `plain` one has no title or note."""
        specs = {spec.name: spec for spec in gallery(self.analysis)}
        name = name or next(iter(specs), "")
        if name not in specs:
            raise InputError(unknown("figure", name, specs))
        return specs[name].figure(self._source(), plain)

    def figures(self) -> dict[str, "Figure"]:
        """All of the report's figures, by name."""
        return {spec.name: spec.figure(self._source()) for spec in gallery(self.analysis)}

    def to_latex(self) -> str:
        """The summary as LaTeX tables."""
        return latex(self.analysis)

    def show(self, console: Console | None = None) -> None:
        """Print the comparison, and anything that went wrong."""
        console = console or Console(highlight=False)
        print_comparison(self.analysis, console)
        for line in usage(self.replies):
            console.print(Text(line))
        if self.missing:
            console.print()
            for line in [*self._warnings(), *in_brief(self.failures)]:
                console.print(Text(line, "red"))

    def __repr__(self) -> str:
        return f"<Results of {self._record.title!r}: {self._size()}, in {self.folder}>"

    def _repr_html_(self) -> str:
        shown = without_intervals(self.summary).drop(columns=["strategy"])
        heading = f"<b>{escape(self._record.title)}</b>: {escape(self._size())}"
        notes = "".join(f"<p>{escape(line)}</p>" for line in self._warnings())
        table = shown.to_html(max_rows=40, index=False, na_rep="", float_format="{:.3g}".format)
        return heading + notes + table

    def _is_reported(self) -> bool:
        return any((self.folder / name).exists() for name in ("summary.csv", "report.html"))

    def _require_reported_rows(self) -> None:
        """Refuse to replace a report with one of fewer rows."""
        if not self._is_reported():
            return
        now = parts.row_counts(self._parts)
        fewer = any(now.get(name, 0) < rows for name, rows in self._record.rows.items())
        # The first release did not count its rows, but its summary counts its replications.
        if not self._record.rows:
            with suppress(OSError, ValueError, KeyError, TypeError):
                before = pd.read_csv(self.folder / "summary.csv")["replications"].sum()
                fewer = len(self.analysis.aggregates.scores) < before
        if fewer:
            raise self._lost_rows()

    def _lost_rows(self) -> InputError:
        absent = [f"{name}.parquet" for name in self._record.rows or ["tasks"]]
        absent = [name for name in absent if not (self.folder / name).exists()]
        what = f"tables ({', '.join(absent)})" if absent else "rows"
        return InputError(
            f"{self.folder} lacks {what} that its report was made from, "
            "so the report stays as it is. Put them back, or repeat `emptor run` to make them "
            "again. To report on what is left, first move summary.csv and report.html away."
        )

    def _publish(self, each: Each = map, figures: bool = True, plain: bool = False) -> None:
        """Write what is made from the rows."""
        analysis, folder, record = self.analysis, self.folder, self._record
        # An existing report is always made again, or it would go stale.
        figures = figures or (folder / "report.html").exists()
        drawn = start_figures(analysis, folder, self._source(), each, plain) if figures else ()
        write_tables(analysis, folder)
        if len(self.replies):
            write_csv(self.replies, folder / "replies.csv")
        if figures:
            # The first release kept its sources only as files.
            sources = record.sources or {
                path.name: path.read_text("utf-8-sig", errors="replace")
                for path in map(folder.joinpath, ["scenario.toml", *record.files])
                if path.is_file() and not path.is_symlink()
            }
            told = {"sources": sources, "notes": record.notes + usage(self.replies)}
            write_report(analysis, record.model_copy(update=told), folder, drawn, self._warnings())

    def _warnings(self) -> list[str]:
        """What a reader must know of a study in which some runs have no rows."""
        warnings = []
        if failed := sum(len(failure.replications) for failure in self.failures):
            warnings.append(
                f"{counted(failed, 'replication')} failed. The statistics leave out what failed, "
                "which may bias them. run.json has the tracebacks."
            )
        if (to_go := self.missing - failed) > 0:
            warnings.append(
                f"This study is unfinished, with {counted(to_go, 'run')} to go. "
                "Repeat its `emptor run` command with --resume to finish it."
            )
        return warnings

    def _source(self) -> str:
        """The study, as a figure names it."""
        return f"{self._record.title}: {self._size()}{', not all finished' * bool(self.missing)}"

    def _size(self) -> str:
        if self._point is None:
            return f"{self._record.size}, seed {self._record.seed}"
        return f"point {self._point}, {json.dumps(self._record.points[self._point].coordinates)}"


def _is_at(place: Any, value: Any) -> bool:
    if isinstance(place, str) or isinstance(value, str):
        return place == (json.dumps(value) if isinstance(value, bool) else str(value))
    return isclose(place, value)
