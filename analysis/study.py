"""The statistics of one study: who earned what, and which differences are real."""

import json
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, Self, TypeVar, cast

import pandas as pd

from analysis.metrics import MAIN_METRIC, METRICS, Metric, is_oracle, measured, parts_of, sizes
from analysis.results import aggregation
from analysis.results.aggregation import WHO, Aggregates, Tables
from analysis.results.statistics import SAMPLE, TIE, paired_differences, summarise, within_limits
from analysis.text import unit_of

_Function = TypeVar("_Function", bound=Callable[..., Any])


def remembered(function: _Function) -> _Function:
    """Keep what a function of an analysis returns with that analysis, for the next such call."""

    @wraps(function)
    def recall(analysis: "Analysis", *arguments: Any, **keywords: Any) -> Any:
        if (call := (function, repr([arguments, keywords]))) not in analysis._found:
            analysis._found[call] = function(analysis, *arguments, **keywords)
        return analysis._found[call]

    return cast(_Function, recall)


class Analysis:
    """A run's aggregates, and its points' coordinates. Without a sweep there is one point, 0.

    `points` is indexed by point, with a column for each axis. `sampled` names the axes that a
    hypercube drew, and that of random markets. Where cases are grouped, `families` is by point.
    """

    def __init__(
        self,
        aggregates: Aggregates,
        points: pd.DataFrame,
        sampled: tuple[str, ...] = (),
        families: pd.Series | None = None,
    ) -> None:
        self.aggregates, self.points = aggregates, points
        self.sampled, self.families = sampled, families
        self.axes: list[str] = list(points.columns)
        self.cube = [axis for axis in sampled if axis != "market"]
        """The axes that a hypercube drew."""
        self.roles = [role for role in MAIN_METRIC if (aggregates.scores.role == role).any()]
        """Which of "buyer" and "banker" took part."""
        self.unit = unit_of(self.axes)
        """What a point is called."""
        self.sampling_unit = "market" if SAMPLE in aggregates.scores else "replication"
        """What its intervals and tests are over: the "market" in a mean over drawn markets."""
        self.has_platform = not aggregates.platform.empty
        self.places = points if families is None else points.assign(family=families)
        self._found: dict[Any, Any] = {}

    @property
    def samples(self) -> pd.Series:
        """By point: which of the drawn markets it is. Any other axes vary within each."""
        if "market" in self.sampled:
            return self.points.groupby("market", sort=False).ngroup()
        others = [self.points[axis] for axis in self.axes if axis not in self.sampled]
        return self.points.groupby(others or (lambda _: 0)).cumcount()

    @property
    def has_intervals(self) -> bool:
        """Whether any label has more than one replication."""
        return bool((self.summary.replications > 1).any())

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each point, replication and label, with each metric that anybody has."""
        scores = self.aggregates.scores
        metrics = [name for name in METRICS if measured(scores, name)]
        return self.placed(scores.filter([*WHO, SAMPLE, "replication", *metrics]))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each point and label: each metric's mean and 95% interval."""
        if not self.roles:
            return self.scores.rename(columns={"replication": "replications"})
        scores = self.scores.sort_values(["point", "role"], ascending=[True, False], kind="stable")
        summary = summarise(scores, WHO, [name for name in METRICS if name in scores])
        summary.insert(len(WHO), "replications", scores.groupby(WHO, sort=False).size().to_numpy())
        if len(bins := self.aggregates.calibration):
            errors = aggregation.calibration_error(bins).reset_index().assign(role="buyer")
            summary = summary.merge(errors, how="left", on=["point", "role", "label"])
        return self.placed(within_limits(summary))

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Paired differences in utility, or in payoff, between all labels at each point."""
        pairs = {}
        for role in self.roles:
            scores = self.scores[self.scores.role == role]
            main, labels = MAIN_METRIC[role], scores.label.unique()
            split = ["expected_reward"] * measured(scores, "expected_reward")
            index = list(scores.filter(["point", SAMPLE, "replication", "label"]))
            wide = scores.set_index(index)[[main, *split]].unstack()
            oracles = scores[is_oracle(scores)].groupby("point").label.unique()
            for point, table in wide.groupby("point"):
                table = table.droplevel("point")
                played = table[main][labels].dropna(axis=1, how="all")
                parts = parts_of(table[main], table[split[0]]) if split else {}
                pairs[point, role] = paired_differences(played, oracles.get(point, ()), parts)
        pairs = pairs or {(0, "buyer"): paired_differences(pd.DataFrame())}
        table = pd.concat(pairs, names=["point", "role"]).reset_index(["point", "role"])
        return self.placed(table.sort_values("point", kind="stable", ignore_index=True))

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each label and round: each metric's mean and 95% interval."""
        return self.placed(within_limits(self.aggregates.curves))

    @cached_property
    def bins(self) -> pd.DataFrame:
        """Stated against true chances, for each point, label, subject of belief and bin."""
        if self.aggregates.calibration.empty:
            return self.aggregates.calibration
        buyers = self.summary.loc[self.summary.role == "buyer", WHO]
        return self.placed(buyers.merge(self.aggregates.calibration))

    @remembered
    def money(self, role: str) -> Metric:
        """A role's main metric, shown with the digits that suit this study's amounts."""
        return METRICS[MAIN_METRIC[role]].sized(self.summary)

    def varies(self, metric: str) -> bool:
        """Whether a metric, or who has it, differs between points. The bank ignores advisors."""
        if not measured(self.summary, metric):
            return False
        rows = self.summary.dropna(subset=metric)
        values = rows.groupby("label")[metric]
        lacking = values.size().min() < rows.point.nunique()
        return len(self.points) == 1 or lacking or values.nunique().max() > 1

    @remembered
    def ranking(self, role: str) -> pd.DataFrame:
        """The summary of one role, best first at each point."""
        rows = self.summary[self.summary.role == role]
        order = ["point", MAIN_METRIC[role]]
        return rows.sort_values(order, ascending=[True, False]) if len(rows) else rows

    @remembered
    def rivals(self, role: str) -> pd.DataFrame:
        """The ranking of those who compete, which leaves out any oracle."""
        return self.ranking(role).loc[lambda rows: ~is_oracle(rows)]

    @remembered
    def best(self, role: str, metric: str | None = None) -> pd.DataFrame:
        """The rivals with the highest mean at each point. An exact tie gives several."""
        rivals, metric = self.rivals(role), metric or MAIN_METRIC[role]
        top = rivals.groupby("point")[metric].transform("max")
        return rivals[top - rivals[metric] <= TIE * sizes(rivals, role)]

    @remembered
    def contests(self, role: str) -> pd.DataFrame:
        """The comparisons in which neither label is an oracle."""
        rivals = self.rivals(role)[["point", "label"]]
        pairs = self.comparisons[self.comparisons.role == role]
        return pairs.merge(rivals).merge(rivals.rename(columns={"label": "other"}))

    @remembered
    def leaders(self, role: str = "buyer") -> pd.DataFrame:
        """At each point, the best label that is no oracle.

        Its lead is `clear` if it beats all the others, and `tied` if another has the same mean.
        """
        best, pairs = self.best(role), self.contests(role)
        best = best.assign(tied=best.point.duplicated(keep=False)).drop_duplicates("point")
        close = pairs[~pairs.distinct].merge(best[["point", "label"]])
        return best.assign(clear=~best.point.isin(close.point) & ~best.tied).reset_index(drop=True)

    @cached_property
    def overall(self) -> Self:
        """The study averaged over all points, with each family of named cases counting once."""
        if self.families is None or not self.axes or self.sampled:
            return self.over()
        alone = self.families.index.to_series().astype(str)
        families = ("family " + self.families).fillna(alone)
        return type(self)(self.aggregates, self.points, families=families).over("family").over()

    @remembered
    def over(self, *axes: str) -> Self:
        """The study along these axes only: each replication is averaged over the other axes.

        A label or a replication that is missing from some of the points averaged is left out.
        "family" may stand for an axis, so `over("family").over()` counts each family once.
        Drawn markets are kept apart in the scores, since intervals and tests are over them.
        """
        if set(axes) == set(self.axes) or not self.roles:
            return self
        places = self.places[list(axes)]
        merged = places.groupby(list(axes), sort=False).ngroup() if axes else places.sum(axis=1)
        merged = merged.astype(int)
        cells = merged.to_frame("point").rename_axis(None)
        if set(self.sampled) - set(axes):
            cells[SAMPLE] = self.samples
        scores = self.aggregates.scores
        cells["size"] = cells.loc[scores.point.unique()].groupby([*cells]).point.transform("size")
        scores = scores.assign(**{name: scores.point.map(cells[name]) for name in cells})
        groups = scores.groupby([*WHO, *cells.filter([SAMPLE]), "replication"], sort=False)
        means = groups.mean().reset_index()
        whole = means[groups.size().to_numpy() == means.pop("size")]
        points = places.set_index(merged.rename("point"))
        return type(self)(Aggregates(whole), points[~points.index.duplicated()])

    def placed(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table with a column for each axis, and for any family, after its `point`."""
        if "point" not in table:
            return table
        places = self.places.reindex(table.point).set_axis(table.index)
        table = pd.concat([table[["point"]], places, table.drop(columns="point")], axis=1)
        table.attrs["labels"] = self._labels
        return table

    @cached_property
    def _labels(self) -> str:
        """Each role's labels with their strategies, in the scenario's order.

        It is JSON, since pandas makes a deep copy of a table's `attrs` at every step.
        """
        firsts = self.aggregates.scores.drop_duplicates(["role", "label"])
        strategies = firsts.set_index("label").groupby("role").strategy
        return json.dumps({str(role): by_label.to_dict() for role, by_label in strategies})

    def tidy(self, table: pd.DataFrame) -> pd.DataFrame:
        """A copy of a table for users, in which `point` is left out where there is no sweep."""
        return table.copy() if self.axes else table.drop(columns="point", errors="ignore")


def analyse(tables: Tables) -> Analysis:
    """The statistics of tables in memory, named as `Market.run` names them."""
    aggregates = aggregation.aggregate([aggregation.reduce_rows(tables)])
    return Analysis(aggregates, pd.DataFrame(index=pd.Index([0], name="point")))
