"""Reading a rating log as it comes."""

from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from market.ratings.columns import USUAL_NAMES, find_columns, title_of
from market.ratings.log import Log
from market.ratings.names import BLANKS, check_names, item_comes_first, names_are_shared, spelling
from market.ratings.raw import RawTable, read_raw
from market.ratings.scales import rating_value, read_ratings
from market.ratings.times import read_times
from market.support.arrays import Bools, Floats, Ints
from market.support.errors import InputError

Source: TypeAlias = str | Path | pd.DataFrame | Log


def read_log(
    file: Source,
    *,
    rater: str | int | None = None,
    ratee: str | int | None = None,
    rating: str | int | None = None,
    time: str | int | None = None,
    verified: str | int | None = None,
    good_from: float | None = None,
    day_first: bool | None = None,
    shared_names: bool | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8",
) -> Log:
    """Read who rated whom, how and when, from text, JSON Lines, Excel, Parquet or a DataFrame.

    Columns go by name or by number from 1. `good_from` is the lowest good rating, `day_first` says
    how to read 01/02/2024, and `shared_names` whether rater 7 is ratee 7. Each is worked out if it
    is not given. Rows with no rating and repeated rows are counted and left out. A doubt or any
    other bad row raises an `InputError` that names the line.
    """
    if isinstance(file, Log):
        return file
    named = dict(zip(USUAL_NAMES, (rater, ratee, rating, time, verified), strict=True))
    raw = read_raw(file, encoding, delimiter)
    places = find_columns(raw, named)
    _leave_out(raw, places)
    for role in "rater", "ratee":
        check_names(raw, raw.cells[places[role]], role)
    names, pairs = _traders(raw, places, shared_names, rater is ratee is None)
    titles = (f"{role} = {title_of(raw, places[role])}" for role in named if role in places)
    raw.notes.append(f"Columns: {', '.join(titles)}.")
    ratings, neutral = read_ratings(raw, raw.cells[places["rating"]], good_from)
    times, dated = _times(raw, places.get("time"), day_first)
    bought = _verified(raw, raw.cells[places["verified"]]) if "verified" in places else None
    del raw.cells
    pa.default_memory_pool().release_unused()  # the text, which Arrow would keep

    # Ties in time go by name, so that the order of the rows changes nothing.
    order = np.lexsort((ratings, pairs[:, 1], pairs[:, 0], times))
    traders, appearing = pd.factorize(pairs[order].ravel())
    raters, ratees = np.ascontiguousarray(traders.reshape(-1, 2).T, np.int64)
    rating_side, rated_side = (np.count_nonzero(np.bincount(side)) for side in (raters, ratees))
    kind = "ratees" if rating_side + rated_side == len(appearing) else "traders"
    size = f"{len(times):,} ratings by {rating_side:,} raters of {rated_side:,} {kind}"
    return Log(
        raw.source,
        names[appearing].tolist(),
        raters,
        ratees,
        ratings[order],
        times[order],
        neutral,
        (f"{raw.source}: {size}.", *raw.notes),
        None if bought is None else bought[order],
        dated,
    )


def _leave_out(raw: RawTable, places: dict[str, int]) -> None:
    """Rows with no rating, and repeats. An unused, untitled column may differ: a row number."""
    rating = places["rating"]
    titled = [place for place in raw.cells if not raw.header or raw.header[place]]
    blank = raw.cells[rating].str.lower().isin(BLANKS)
    repeated = raw.cells.duplicated({*titled, *places.values()}) & ~blank
    for rows, what in (blank, "have no rating"), (repeated, "repeat another"):
        if rows.any():
            first = f"{raw.unit} {rows.idxmax()}"
            raw.notes.append(f"Rows that {what}, and are left out: {rows.sum():,}, from {first}.")
    raw.cells = raw.cells[~(blank | repeated)]
    if raw.cells.empty:
        raise InputError(f"{raw.source} holds no ratings: {title_of(raw, rating)} is blank")


def _traders(
    raw: RawTable, places: dict[str, int], shared: bool | None, unstated: bool
) -> tuple[pd.Index, Ints]:
    """The names, and [rating, rater or ratee] places among them. It may swap the two `places`."""
    sides = [raw.cells[places[role]] for role in ("rater", "ratee")]
    numbered = [pd.factorize(side) for side in sides]
    spelt = [spelling(pd.Series(names)) for _, names in numbered]
    codes, names = pd.factorize(pd.concat(spelt), sort=True)
    pairs = np.column_stack([codes[numbered[0][0]], codes[numbered[1][0] + len(spelt[0])]])
    if (alike := names.str.lower().duplicated(keep=False)).any():
        raw.notes.append(f"Names that differ only in case, like {names[alike][0]!r}, stay apart.")
    if len(np.intersect1d(codes[: len(spelt[0])], codes[len(spelt[0]) :])):
        if shared is None:
            shared = names_are_shared(raw, places["ratee"], names, pairs)
        raw.notes.append(
            "A rater and a ratee of one name are one trader; if not, give --separate-names."
            if shared
            else "Raters and items are numbered apart; if they are not, give --shared-names."
        )
        if shared:
            return names, pairs
    if unstated and raw.header is None and item_comes_first(raw, *spelt):
        raw.notes.append("The first column holds Amazon's product codes, so it is the ratee.")
        places["rater"], places["ratee"], pairs = places["ratee"], places["rater"], pairs[:, ::-1]
    return names.append(names), pairs + np.array([0, len(names)])


def _times(raw: RawTable, place: int | None, day_first: bool | None) -> tuple[Floats, bool]:
    if place is None or raw.cells[place].nunique() == 1:
        raw.notes.append(
            "Times: none, so the ratings have no order. If a column holds them, give --time."
            if place is None
            else "Times: one for all, so the ratings have no order."
        )
        return np.zeros(len(raw.cells)), False
    cells, title = raw.cells[place], title_of(raw, place)
    raw.refuse(cells, cells == "", "the time is missing")
    return read_times(raw, cells, title, day_first)


def _verified(raw: RawTable, cells: pd.Series) -> Bools:
    words = {"": 0, "unverified": 0, "not verified": 0, "verified": 1, "verified purchase": 1}
    values = cells.map({text: words.get(text.lower(), rating_value(text)) for text in set(cells)})
    raw.refuse(cells, values.isna(), "{} does not say whether the purchase is verified")
    bought = values.to_numpy(float) > 0
    raw.notes.append(f"Verified purchases: {bought.sum():,}.")
    return bought
