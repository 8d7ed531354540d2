"""Replaying a rating log, with users' own models, into a folder."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from hashlib import sha256
from inspect import isabstract
from pathlib import Path
from pkgutil import resolve_name
from random import Random
from typing import Any

import numpy as np

from agents.buyers.trusting import TrustBuyer
from agents.registry import STRATEGIES, TRUST_MODELS
from agents.trust import TrustModel
from analysis.files import write_atomically, write_csv
from analysis.ratings.replay import BUILT_IN, Replay, replay_models
from market import Briefing, InputError, Rules
from market.ratings.log import Log
from market.ratings.reading import Source, read_log
from scenarios.gathering import gather
from scenarios.schema.fields import settings_schema
from scenarios.user_code import pickling, plugins

WINDOW = 8
COLUMNS = ("rater", "ratee", "rating", "time", "good", "verified")  # beside the models' chances
RECEIPT = "replay.txt"


def replay(
    log: Source,
    *,
    models: Mapping[str, Any] | Iterable[Any] = (),
    memory: float | None = None,
    window: int = WINDOW,
    out: str | Path | None = None,
    **reading: Any,
) -> Replay:
    """Have every trust model predict each rating of a log from strictly earlier ones, and find
    the suspect raters and their rings.

    `models` adds your own, in a list or by name: a `TrustModel` or a `TrustBuyer`, its class, or
    its name, which may be a registered one such as "habit". They and the market's baselines keep
    the share `memory` of a ratee's evidence at each new rating (by default learned from the past),
    and tell its latest `window` raters apart. Tables, figures and a report go into the folder
    `out`. Other keywords are `read_log`'s.
    """
    if memory is not None and not 0 <= memory <= 1:
        raise InputError(f"--memory: {memory} is not from 0 to 1")
    if window < 1:
        raise InputError(f"--window: {window} is not 1 or more")
    own = _own_models(models)
    log = read_log(log, **reading)
    receipt = _receipt(log, own, memory, window)
    if out is not None:
        _claim(Path(out), receipt)

    result = replay_models(log, own, memory, window, _blamed_on)
    if out is not None:
        _save(result, Path(out), receipt)
    return result


@contextmanager
def _blamed_on(model: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise InputError(f"model '{model}' raised {error!r}{plugins.place_of(error)}") from error


def _own_models(given: Mapping[str, Any] | Iterable[Any]) -> dict[str, TrustModel]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    named = given.items() if isinstance(given, Mapping) else [("", each) for each in given]
    models: dict[str, TrustModel] = {}
    for label, each in named:
        found: Any = each
        if isinstance(each, str) and each in TRUST_MODELS:
            if not label and each in BUILT_IN:
                continue  # it runs anyway
            label, found = label or each, resolve_name(STRATEGIES[each])
        elif plugins.is_reference(each):
            code = plugins.Code()
            found = code.find(gather(each, [Path()], code))
        plugins.adopt(found)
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
        if name in {*models, *BUILT_IN, *COLUMNS}:
            raise InputError(f"--model: the name '{name}' is taken; give the model another")
        models[name] = model
    return models


def _receipt(log: Log, own: Mapping[str, TrustModel], memory: float | None, window: int) -> str:
    """What was replayed, and how. It tells a rerun from different work."""
    digest = sha256(np.stack([log.raters, log.ratees, log.ratings, log.times]).tobytes())
    digest.update(repr((log.names, [*map(pickling.digest, own.values())])).encode())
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
    for name in ("scores", "calibration", "traders", "raters", "rings"):
        write_csv(getattr(result, name), folder / f"{name}.csv")
    write_atomically(folder / "predictions.parquet", result.predictions.to_parquet())
    figures = result.figures()
    for name, figure in figures.items():
        save(figure, folder / name)
    write_atomically(folder / "report.html", page(result, figures))
