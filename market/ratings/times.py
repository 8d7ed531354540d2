"""Times as people write them: Unix times, counters or dates."""

import warnings
from string import digits

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from market.ratings.raw import RawTable
from market.support.arrays import Floats

_UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds")
_DAYS_TO_1970 = 25_569  # as spreadsheets count them
_NUMBER = r"[+-]?\d+(?:[.,]\d*)?(?:[eE][+-]?\d+)?"
_GROUPED = "[0-9]{1,3}(?:[,. '’\xa0\u202f][0-9]{3}){2,}(?:[.,][0-9]+)?"
# 20240131, perhaps with the hour, minute and second.
_COMPACT = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[0-2]\d(?:[0-5]\d){0,2})?"
_YEAR_LAST = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?\d\d"
_YEAR_EITHER_END = r"\d\d[-/.] ?(?:0?[1-9]|1[0-2])[-/.] ?(?:0[1-9]|[12]\d|3[01])(?:\D|$)"
_ZONE = r":\d\d(?:\.\d+)? ?(?:[AaPp][Mm] ?)?(?:Z|UTC|GMT|[+-]\d)"


def read_times(raw: RawTable, place: int | None, day_first: bool | None) -> tuple[Floats, bool]:
    """The times in this column, and whether they are seconds since 1970. The reading is noted."""
    if place is None or raw.cells[place].nunique() == 1:
        raw.notes.append(
            "Times: none, so the ratings have no order. If a column holds them, give --time."
            if place is None
            else "Times: one for all, so the ratings have no order."
        )
        return np.zeros(len(raw.cells)), False
    cells = raw.cells[place]
    raw.refuse(cells, cells == "", "the time is missing")
    if cells.str.fullmatch(_COMPACT).mean() > 0.5:
        cells = cells.str.replace(r"^(\d{4})(\d\d)(\d\d)", r"\1-\2-\3 ", regex=True).str.strip()
    numbers = _numbers(cells)
    if np.isfinite(numbers).mean() <= 0.5:
        return _dates(raw, cells, day_first), True
    raw.refuse(cells, ~np.isfinite(numbers), "the time {} is no number, as the others are")
    if "date" in raw.title(place).lower() and 20_000 < numbers.min() < numbers.max() < 60_000:
        seconds = np.round((numbers - _DAYS_TO_1970) * 86_400)
        raw.notes.append(f"Times: a spreadsheet's day numbers, {_span(seconds)}.")
        return seconds, True
    units = np.searchsorted([1e11, 1e14, 1e17], numbers)
    unit = int(np.median(units))
    if np.median(numbers) < 1e8 or np.median(numbers) / 1000**unit > 5e9:
        raw.notes.append(f"Times: numbers from {numbers.min():.15g} to {numbers.max():.15g}.")
        return numbers, False
    raw.refuse(cells, units != unit, f"the time {{}} is not in {_UNITS[unit]}, as the others are")
    seconds = numbers / 1000**unit
    raw.refuse(cells, seconds <= 0, "the time {} is no Unix time, as the others are")
    raw.notes.append(f"Times: Unix {_UNITS[unit]}, {_span(seconds)}.")
    return seconds, True


def _numbers(cells: pd.Series) -> Floats:
    """The cells as numbers, with or without separators, and NaN where they are none."""
    text = cells.copy()
    grouped = text.str.fullmatch(_GROUPED)
    text[grouped] = [cell.replace(cell.lstrip(digits)[0], "") for cell in text[grouped]]
    text = text.where(text.str.fullmatch(_NUMBER), "nan").str.replace(",", ".").str.lstrip("+")
    return text.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)


def _span(seconds: Floats) -> str:
    first, last = (np.datetime64(int(end), "s") for end in (seconds.min(), seconds.max()))
    return f"from {first.astype('M8[D]')} to {last.astype('M8[D]')}"


def _dates(raw: RawTable, cells: pd.Series, day_first: bool | None) -> Floats:
    unreadable = "the time {} is neither a number nor a date"
    # pandas would read GMT+9 as nine hours behind, and refuses a zone's name in brackets.
    cells = cells.str.replace(r"(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*\))?", r"\1", regex=True)
    year_last = cells.str.match(_YEAR_LAST).to_numpy(bool)
    has_year = cells.str.contains(r"\d{4}\D|\D\d{4}|\d[- ][A-Za-z]{3}[- ]\d\d").to_numpy(bool)
    raw.refuse(cells, ~(year_last | has_year), unreadable)
    zoned = cells.str.contains(_ZONE).to_numpy(bool)
    if not zoned.all():
        raw.refuse(cells, zoned, "the time {} has a time zone, and others have none")

    seconds, order = np.full(len(cells), np.nan), ""
    if year_last.any():
        day_first = _day_first(raw, cells[year_last], day_first)
        seconds[year_last] = _parse(cells[year_last], day_first)
        order = ", day first" if day_first else ", month first"
    if not year_last.all():
        seconds[~year_last] = _parse(cells[~year_last], False)
    raw.refuse(cells, np.isnan(seconds), unreadable)
    raw.notes.append(f"Times: dates{order}, {_span(seconds)}.")
    return seconds


def _day_first(raw: RawTable, cells: pd.Series, stated: bool | None) -> bool:
    """Whether 01/02/2024 is in February, by the user's word or by a date that can only be so."""
    first, second = cells.str.extract(_YEAR_LAST).astype(int).to_numpy().T
    if stated is None and cells.str.match(_YEAR_EITHER_END).all():
        problem = (
            "the date {} may have the year first or last; if it is last, give --day-first or "
            "--month-first, and if it is first, write it with four digits"
        )
        raw.refuse(cells, np.ones(len(cells), bool), problem)
    if stated is None and max(first.max(), second.max()) <= 12:
        problem = (
            "the date {} may have the day or the month first; give --day-first or --month-first"
        )
        raw.refuse(cells, first != second, problem)
    day_first = bool((first > 12).sum() >= (second > 12).sum()) if stated is None else stated
    problem = f"the date {{}} does not have the {'day' if day_first else 'month'} first"
    raw.refuse(cells, (second if day_first else first) > 12, problem)
    return day_first


def _parse(cells: pd.Series, day_first: bool) -> Floats:
    """Seconds, or NaN. The first cell's format is tried on all, as that is far quicker."""
    seconds = np.full(len(cells), np.nan)
    with warnings.catch_warnings(action="ignore"):
        for form in (guess_datetime_format(cells.iloc[0], dayfirst=day_first), "mixed"):
            left = np.isnan(seconds)
            if form and left.any():
                dates = pd.to_datetime(
                    cells[left], format=form, dayfirst=day_first, utc=True, errors="coerce"
                )
                seconds[left] = (dates - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds()
    return seconds
