"""Reading a rating log as it comes."""

from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from market.ratings.columns import CERTAIN, find_columns, plain, rater_and_fraud
from market.ratings.log import Log
from market.ratings.names import BLANKS, check_names, item_comes_first, names_are_shared, spelling
from market.ratings.raw import RawTable, read_raw
from market.ratings.scales import rating_value, read_ratings
from market.ratings.times import read_times
from market.support.arrays import Bools, Ints
from market.support.errors import InputError
from market.support.words import counted

Source: TypeAlias = str | Path | pd.DataFrame | Log
BINARY = {"1": 1, "yes": 1, "true": 1, "0": 0, "no": 0, "false": 0}
NO_FRAUD = {"honest", "genuine", "legit", "legitimate", "trusted", "good", "clean", "real", "not"}


def read_log(
    file: Source,
    *,
    rater: str | int | None = None,
    ratee: str | int | None = None,
    rating: str | int | None = None,
    time: str | int | None = None,
    verified: str | int | None = None,
    good_from: float | None = None,
    unrated: float | None = None,
    day_first: bool | None = None,
    shared_names: bool | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8",
) -> Log:
    """Read who rated whom, how and when, from text, JSON Lines, Excel, Parquet or a DataFrame.

    Columns go by name or by number from 1, and `time="none"` reads no times. `good_from` is the
    lowest good rating, `unrated` a number that stands for no rating, `day_first` says how to read
    01/02/2024, and `shared_names` whether rater 7 is ratee 7. Rows with no rating, and repeats at
    one time, are counted and left out. A doubt or any other bad row raises an `InputError`.
    """
    if isinstance(file, Log):
        return file
    named = dict(zip(CERTAIN, (rater, ratee, rating, time, verified), strict=True))
    raw = read_raw(file, encoding, delimiter)
    places = find_columns(raw, named)
    _leave_out(raw, places, unrated)
    for role in "rater", "ratee":
        check_names(raw, raw.cells[places[role]], role)
    names, pairs = _traders(raw, places, shared_names, rater is ratee is None)
    titles = (f"{role} = {raw.title(places[role])}" for role in named if role in places)
    raw.notes.append(f"Columns: {', '.join(titles)}.")
    ratings, neutral = read_ratings(raw, raw.cells[places["rating"]], good_from)
    times, dated = read_times(raw, places.get("time"), day_first)
    bought = _verified(raw, raw.cells[places["verified"]]) if "verified" in places else None
    del raw.cells
    pa.default_memory_pool().release_unused()  # the text, which Arrow would keep

    # Ties in time go by name, so that the order of the rows changes nothing.
    order = np.lexsort((ratings, pairs[:, 1], pairs[:, 0], times))
    traders, appearing = pd.factorize(pairs[order].ravel())
    raters, ratees = np.ascontiguousarray(traders.reshape(-1, 2).T, np.int64)
    rating_side, rated_side = (len(np.flatnonzero(np.bincount(side))) for side in (raters, ratees))
    kind = "ratee" if rating_side + rated_side == len(appearing) else "trader"
    size = f"{counted(len(times), 'rating')} by {counted(rating_side, 'rater')}"
    return Log(
        raw.source,
        names[appearing].tolist(),
        raters,
        ratees,
        ratings[order],
        times[order],
        neutral,
        (f"{raw.source}: {size} of {counted(rated_side, kind)}.", *raw.notes),
        None if bought is None else bought[order],
        dated,
    )


def read_values(
    file: str | Path | pd.DataFrame, encoding: str = "utf-8", binary: bool = False
) -> pd.Series:
    """Read a name and a rating, or if `binary` a rater and 1 for fraud or 0, from each row.

    A header is optional. The values are indexed by name, spelt as in a log. Rows with no value are
    left out.
    """
    raw = read_raw(file, encoding, None, width=2)
    used = (binary and rater_and_fraud(raw)) or raw.used_columns()
    if len(used) != 2:
        wanted = "a name and 1 or 0, or two titled rater and fraud" if binary else "name and value"
        raise InputError(f"{raw.source} should have 2 columns ({wanted}), not {len(used)}")
    rows = raw.cells[~raw.cells[used[1]].str.lower().isin(BLANKS)]
    values = rows[used[1]].map(rating_value).astype(float)
    if raw.header is None and values[:1].isna().all():
        raw.header, rows, values = [*rows[:1].to_numpy().ravel()], rows[1:], values[1:]
    if rows.empty:
        raise InputError(f"{raw.source} holds no values")
    if binary:
        # Words such as "good" and a −1 are refused, as they could mean either.
        values = rows[used[1]].str.lower().str.removesuffix(".0").map(BINARY).astype(float)
        raw.refuse(rows[used[1]], values.isna(), "the value {} is not 1 or 0, or yes or no")
        if NO_FRAUD & set(plain(title := raw.title(used[1])).split()):
            raise InputError(f"{raw.source}: 1 must mean fraud, but the title is {title}")
    raw.refuse(rows[used[1]], values.isna(), "the value {} is neither a number nor yes or no")
    check_names(raw, rows[used[0]], "name")
    names = spelling(rows[used[0]])
    raw.refuse(names[-1:], names[-1:].str.fullmatch("(?i)(grand )?total:?|sum"), "{} is no name")
    by_name = values.groupby(names.rename(None))
    raw.refuse(names, values != by_name.transform("first"), "{} has another value above")
    return by_name.first().rename(None)


def _leave_out(raw: RawTable, places: dict[str, int], unrated: float | None) -> None:
    """Rows with no rating, and repeats. An unused, untitled column may differ: a row number."""
    ratings = raw.cells[places["rating"]]
    titled = [place for place in raw.cells if not raw.header or raw.header[place]]
    gaps = [t for t in ratings.unique() if t.lower() in BLANKS or rating_value(t) == unrated]
    blank = ratings.isin(gaps)
    repeated = raw.cells.duplicated({*titled, *places.values()}) & ~blank
    # With no times, a row that repeats another may well be a second purchase.
    timed = "time" in places and raw.cells[places["time"]].nunique() > 1
    for rows, what in (
        (blank, "have no rating, and are left out"),
        (repeated, "repeat another, and are " + ("left out" if timed else "kept")),
    ):
        if rows.any():
            raw.notes.append(f"Rows that {what}: {rows.sum():,}, from {raw.unit} {rows.idxmax()}.")
    raw.cells = raw.cells[~(blank | (repeated & timed))]
    if raw.cells.empty:
        raise InputError(f"{raw.source} holds no ratings: {raw.title(places['rating'])} is blank")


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


def _verified(raw: RawTable, cells: pd.Series) -> Bools:
    words = {"": 0, "unverified": 0, "not verified": 0, "verified": 1, "verified purchase": 1}
    values = cells.map({text: words.get(text.lower(), rating_value(text)) for text in set(cells)})
    raw.refuse(cells, values.isna(), "{} does not say whether the purchase is verified")
    bought = values.to_numpy(float) > 0
    raw.notes.append(f"Verified purchases: {bought.sum():,}.")
    return bought
