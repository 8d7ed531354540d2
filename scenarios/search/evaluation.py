"""Scoring replications in memory, for searches that try many small batches on the same workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from analysis.results.aggregation import Tables
from analysis.results.parts import Part
from scenarios.runner.dispatch import dispatch
from scenarios.runner.inputs import Reads
from scenarios.runner.points import Point
from scenarios.runner.workers import Workers
from scenarios.schema.scenario import Scenario

Objective = Callable[[Tables], float]
"""A number made from one replication's tables. It travels to the workers, so it must pickle."""


@dataclass(frozen=True)
class Utility:
    """A label's mean `expected_utility`."""

    label: str

    def __call__(self, tables: Tables) -> float:
        tasks = tables["tasks"]
        return float(tasks.expected_utility[tasks.label == self.label].mean())


class Scores(NamedTuple):
    """What came of some replications of one scenario."""

    scenario: int  # its place among those given
    values: dict[int, float]  # by replication
    errors: dict[int, str]
    reads: Reads  # the data files behind the values


def evaluate(
    scenarios: Sequence[Scenario], wanted: Sequence[Part], objective: Objective, workers: Workers
) -> Iterator[Scores]:
    """Score the wanted replications, and yield each batch as it ends. No table leaves a worker.

    A part's point is a place in `scenarios`. Start the `workers` once for all calls.
    """
    if not wanted:  # to start a dispatch on a cluster takes a round trip
        return
    points = [Point(number, {}, {}, scenario) for number, scenario in enumerate(scenarios)]
    for batch in dispatch(points, wanted, workers, pack=partial(_score, objective)):
        values = {
            replication: value
            for part, scores in batch.parts.items()
            for replication, value in zip(part.replications, scores, strict=True)
        }
        errors = {replication: error.message for replication, error in batch.errors.items()}
        yield Scores(batch.played.point, values, errors, batch.reads)


def _score(objective: Objective, runs: Iterable[Tables], point: Point) -> list[float]:
    return [objective(tables) for tables in runs]
