"""What a worker does: solve a policy, or play a batch of replications."""

import gc
import pickle
import time
import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pandas as pd
from threadpoolctl import ThreadpoolController

from agents.solvers.library import PolicySpec, policy_for, provide
from analysis.results.parts import CHUNK_ROWS, Part, encode
from market.support.errors import InputError
from market.support.garbage import seldom_collecting
from scenarios.loading import Source
from scenarios.runner.identity import difference, software
from scenarios.runner.points import Point
from scenarios.user_code import plugins


@dataclass(frozen=True)
class RemoteError:
    """An exception as text, which any process can read."""

    message: str
    traceback: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "RemoteError":
        return cls(plugins.in_words(error), "".join(traceback.format_exception(error)))


@dataclass
class BatchResult:
    """How much of a batch was played, its packed parts, and each failed replication's error."""

    played: Part
    seconds: float = 0
    parts: dict[Part, Any] = field(default_factory=dict)
    errors: dict[int, RemoteError] = field(default_factory=dict)


_thread_pools = cache(ThreadpoolController)
"""BLAS gets one thread, here as in any worker, so that sums round the same way everywhere."""


@dataclass(frozen=True)
class Origin:
    """The process that hands out the work, as a worker must know it."""

    run: str
    sources: Sequence[str] = ()
    software: dict[str, str] | None = None
    """What a worker on another machine must have installed, for Emptor and the user's `sources`."""

    def join(self) -> None:
        """Make this process a worker for the run, unless its rows could differ."""
        plugins.begin_run(self.run)
        if self.software and (other := difference(software(self.sources), self.software)):
            raise InputError(f"a worker has {other}; install the same on all")


@seldom_collecting()
def solve(spec: PolicySpec, origin: Origin) -> bytes | RemoteError:
    """A policy, packed once for all the batches that need it."""
    origin.join()
    try:
        with _thread_pools().limit(limits=1):
            return pickle.dumps((spec, policy_for(spec)))
    except Exception as error:
        return RemoteError.of(error)


@cache
@seldom_collecting()
def warm_up() -> None:
    """Have the kernels of `adaptive` compiled, or loaded, by playing a small market."""
    _tables({"buyers": ["adaptive"], "rounds": 10}, 0)


def _tables(source: Source, replication: int) -> dict[str, pd.DataFrame]:
    # A process that only hands out the work never needs Mesa.
    from scenarios.populate import populate

    return populate(source, replication).run()


Pack = Callable[[Iterable[dict[str, pd.DataFrame]], Point], Any]
"""What a worker sends back for the tables of some replications."""


def as_files(runs: Iterable[dict[str, pd.DataFrame]], point: Point) -> dict[str, bytes]:
    """The files of a part of a results folder. In a sweep each row starts with its point."""
    pieces: dict[str, list[pd.DataFrame]] = {}
    for run in runs:
        for name, rows in run.items():
            if len(rows):
                pieces.setdefault(name, []).append(rows)
    tables = {name: pd.concat(frames, ignore_index=True) for name, frames in pieces.items()}
    place = {"point": point.number, **point.coordinates} if point.coordinates else {}
    for table in tables.values():
        for column, (name, value) in enumerate(place.items()):
            table.insert(column, name, value)
    return encode(tables)


@seldom_collecting()
def play(
    point: Point,
    batch: Part,
    seconds: float,
    origin: Origin,
    *policies: bytes | RemoteError,
    pack: Pack = as_files,
) -> BatchResult:
    """Play a batch, stopping early once it has taken `seconds` or made a chunk of rows."""
    origin.join()
    for policy in policies:
        if isinstance(policy, RemoteError):
            return BatchResult(batch, errors=dict.fromkeys(batch.replications, policy))
        provide(*pickle.loads(policy))
    began = time.perf_counter()
    runs, errors, rows = {}, {}, 0
    with _thread_pools().limit(limits=1):
        for replication in batch.replications:
            try:
                runs[replication] = _tables(point.scenario, replication)
            except (Exception, SystemExit) as error:
                errors[replication] = RemoteError.of(error)
            else:
                rows += sum(map(len, runs[replication].values()))
            # A finished market is a cycle of references, and may hold large arrays.
            gc.collect(1)
            stop, spent = replication + 1, time.perf_counter() - began
            if spent > seconds or rows >= CHUNK_ROWS:
                break
    played = Part(point.number, batch.start, stop)
    # A part holds consecutive replications, so each error begins a new one.
    parts = {part: pack(map(runs.pop, part.replications), point) for part in played.without(errors)}
    return BatchResult(played, spent, parts, errors)
