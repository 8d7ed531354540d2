"""Replaying a rating log, with users' own models, into a folder."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from hashlib import sha256
from inspect import isabstract
from itertools import chain
from pathlib import Path
from pkgutil import resolve_name
from random import Random
from typing import Any

import numpy as np
import pandas as pd

from agents.buyers.trusting import TrustBuyer
from agents.registry import STRATEGIES, TRUST_MODELS
from agents.trust import TrustModel
from agents.trust.replay.logistic import calibrate
from agents.trust.replay.prequential import BASELINES, learned_memory, prequential
from analysis.files import write_atomically, write_csv
from analysis.ratings.replay import BUILT_IN, Replay, replay_models
from market import Briefing, InputError, Rules
from market.ratings.log import Log
from market.ratings.reading import Source, read_log, read_values
from market.support.arrays import Floats
from scenarios.gathering import gather
from scenarios.runner.workers import start_workers
from scenarios.schema.fields import settings_schema
from scenarios.user_code import plugins, sources

WINDOW = 8
LONG = 100_000  # from this many ratings, the baselines repay the start of workers
COLUMNS = ("rater", "ratee", "rating", "time", "good", "verified")  # beside the models' chances
RECEIPT = "replay.txt"


def replay(
    log: Source,
    *,
    models: Mapping[str, Any] | Iterable[Any] = (),
    baselines: bool = True,
    memory: float | None = None,
    window: int = WINDOW,
    known: str | Path | pd.DataFrame | Mapping[Any, float] | pd.Series | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    **reading: Any,
) -> Replay:
    """Have every trust model predict each rating of a log from strictly earlier ones, and find
    the suspect raters and their rings.

    `models` adds your own, in a list or by name: a `TrustModel` or a `TrustBuyer`, its class, or
    its name, which may be a registered one such as "habit". They and the market's baselines keep
    the share `memory` of a ratee's evidence at each new rating (by default learned from the past),
    and tell its latest `window` raters apart. `known` gives settled raters, each with 1 for fraud
    or 0. Tables, figures and a report go into the folder `out`. The `baselines` take most of the
    time, and on a long log use `jobs` processes, by default one for each core. Other keywords are
    `read_log`'s.
    """
    if memory is not None and not 0 <= memory <= 1:
        raise InputError(f"--memory: {memory} is not from 0 to 1")
    if window < 1:
        raise InputError(f"--window: {window} is not 1 or more")
    own = _own_models(models)
    log = read_log(log, **reading)
    encoding = reading.get("encoding", "utf-8")
    statuses, absent = (None, 0) if known is None else _statuses(log, known, encoding)
    receipt = _receipt(log, own, memory, window) + ("" if baselines else "No baselines.\n")
    if statuses is not None:
        receipt += f"Known raters: {sha256(statuses.tobytes()).hexdigest()[:16]}\n"
    if out is not None:
        _claim(Path(out), receipt)

    standard = BASELINES if baselines else {}
    if not log.timed:
        own, standard = {}, {}
    predict = partial(_chances, log, learned_memory(log) if memory is None else memory, window)
    with start_workers(jobs, None, len(standard) if len(log) >= LONG else 1) as workers:
        pending = workers.map(predict, ((name, make()) for name, make in standard.items()))
        # A user's own models stay in this process, and come first, as they may be at fault.
        result = replay_models(log, chain([*map(predict, own.items())], pending), statuses)
    if result.known is not None:
        result.known["absent"] = absent
    if out is not None:
        _save(result, Path(out), receipt)
    return result


def _statuses(log: Log, known: Any, encoding: str) -> tuple[Floats, int]:
    """[trader]: 1 for fraud, 0 for honest and NaN for unknown; and how many names are no raters."""
    if isinstance(known, Mapping | pd.Series):
        known = pd.DataFrame(known.items(), columns=["rater", "fraud"])
    elif isinstance(known, list | tuple | set | np.ndarray | pd.Index):
        raise InputError('known: give each rater 1 for fraud or 0, as in {"ann": 1, "bo": 0}')
    values = read_values(known, encoding, binary=True)
    statuses, raters = np.full(len(log.names), np.nan), np.unique(log.raters)
    names = pd.Index(log.names)[raters]
    # In raters.csv, a name that a spreadsheet would run has an apostrophe before it.
    statuses[raters] = values.reindex(names.where(names.isin(values.index), "'" + names))
    if np.isnan(statuses).all():
        raise InputError(f"--known: no name, such as '{values.index[0]}', is a rater of the log")
    return statuses, len(values) - np.isfinite(statuses).sum()


def _chances(
    log: Log, memory: float | Floats, window: int, named: tuple[str, TrustModel]
) -> tuple[str, Floats]:
    """A model's name, and its chance that each rating is good."""
    name, model = named
    model.window = model.window or window
    with _blamed_on(name):
        scores = prequential(log, model, memory)
    if len(wrong := scores[~((scores >= 0) & (scores <= 1))]):
        raise InputError(f"model '{name}' gave a trust of {wrong[0]}, not one from 0 to 1")
    return name, scores if model.gives_chances else calibrate(log, scores)


@contextmanager
def _blamed_on(model: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise InputError(f"model '{model}' raised {plugins.in_words(error)}") from error


def _own_models(given: Mapping[str, Any] | Iterable[Any]) -> dict[str, TrustModel]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    named = given.items() if isinstance(given, Mapping) else [("", each) for each in given]
    models: dict[str, TrustModel] = {}
    for label, each in named:
        found: Any = each
        if isinstance(each, str) and each in TRUST_MODELS:
            # A model that runs anyway has settings for replay, so the buyer's get a second row.
            label = label or (f"{each}-buyer" if each in (*BASELINES, *BUILT_IN) else each)
            found = resolve_name(STRATEGIES[each])
        elif plugins.is_reference(each):
            code = plugins.Code()
            found = code.find(gather(each, [Path()], code))
        kind = found if isinstance(found, type) else type(found)
        if not issubclass(kind, TrustModel | TrustBuyer) or isabstract(kind):
            raise InputError(
                f"--model: {each!r} is no complete TrustModel or TrustBuyer; "
                'name a class of yours as "file.py:Class", or one of ' + ", ".join(TRUST_MODELS)
            )
        name = label or kind.__name__
        with _blamed_on(name):
            model: Any = found() if found is kind else deepcopy(found)
            if isinstance(model, TrustBuyer):
                settings_schema(kind)  # refuses a default that would be ignored
                model.join(Briefing(Rules(), offers=1, advisors=0, rounds=1, random=Random(0)))
                model = model.model
        if name in {*models, *BASELINES, *BUILT_IN, *COLUMNS}:
            raise InputError(f"--model: the name '{name}' is taken; give the model another")
        models[name] = model
    return models


def _receipt(log: Log, own: Mapping[str, TrustModel], memory: float | None, window: int) -> str:
    """What was replayed, and how. It tells a rerun from different work."""
    digest = sha256(np.stack([log.raters, log.ratees, log.ratings, log.times]).tobytes())
    digest.update(repr((log.names, [*map(sources.definitions, own.values())])).encode())
    return "\n".join(
        [
            *log.notes,
            f"Memory: {'learned' if memory is None else memory}. Window: {window}.",
            *(f"Model {name}: {model!r}" for name, model in own.items()),
            f"Digest: {digest.hexdigest()[:16]}\n",
        ]
    )


def _claim(folder: Path, receipt: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    old = folder / RECEIPT
    if any(folder.glob("[!.]*")) and not (old.is_file() and old.read_bytes() == receipt.encode()):
        raise InputError(f"{folder} holds other work; choose an empty or a new folder")


def _save(result: Replay, folder: Path, receipt: str) -> None:
    from analysis.ratings.report import page
    from analysis.style import save

    write_atomically(folder / RECEIPT, receipt)
    for name in ("scores", "calibration", "traders", "raters", "rings", "ring_ratings"):
        write_csv(getattr(result, name), folder / f"{name}.csv")
    write_atomically(folder / "predictions.parquet", result.predictions.to_parquet())
    figures = result.figures()
    for name, figure in figures.items():
        save(figure, folder / name)
    write_atomically(folder / "report.html", page(result, figures))
