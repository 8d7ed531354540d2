"""Which column of a log holds what."""

import re
from collections.abc import Mapping
from math import isfinite

import pandas as pd

from market.ratings.raw import RawTable
from market.ratings.scales import rating_value
from market.support.errors import InputError, unknown

ITEMS = "item product movie film book isbn asin business listing hotel restaurant app game anime"
USUAL_NAMES = {
    "rater": "rater source src from buyer reviewer user customer advisor trustor author voter",
    "ratee": f"ratee target dst to seller vendor merchant trustee rated shop {ITEMS}",
    "rating": "rating score stars star weight value feedback vote overall sign",
    "time": "time timestamp date datetime created when ts unix epoch round day step tick period",
    "verified": "verified",
}
LAST_RESORTS = {"name", "weight", "value", "feedback", "vote", "sign"}  # these lose a tie
NEEDED = ("rater", "ratee", "rating")
ORDER = (*NEEDED, "time")  # where nothing else tells
_PURCHASE = {"is", "verified", "purchase", "buyer", "order", "review"}
_TIME = r"\d{9}|\d+[-/.]\d+[-/.]\d"


def find_columns(raw: RawTable, named: Mapping[str, str | int | None]) -> dict[str, int]:
    """The column of each role, found by the user's word, then by usual names, then by position."""
    given = {role: str(name).strip() for role, name in named.items() if name is not None}
    if raw.header is None and len(raw.cells) and _is_header(list(raw.cells.iloc[0]), given):
        raw.header, raw.cells = list(raw.cells.iloc[0]), raw.cells.iloc[1:]
    raw.cells = raw.cells[(raw.cells != "").any(axis=1)]
    if raw.cells.empty:
        raise InputError(f"{raw.source} holds no ratings")
    used = _used_columns(raw, raw.cells)
    if not (raw.header or given) and len(used) == 3 == used[-1] and _rated_in_third(raw.cells):
        used = [0, 1, 2, 3]  # the empty column is no margin: its names are missing
    if len(used) < len(NEEDED):
        raise InputError(
            f"{raw.source} has {len(used)} of the three columns that a log needs: rater, ratee "
            "and rating. If it was split at the wrong mark, give --delimiter"
        )
    places = {role: _look_up(raw, role, name) for role, name in given.items()}
    if len(set(places.values())) < len(places):
        raise InputError(f"{', '.join(places)} must be different columns")
    if raw.header:
        _match_names(raw, places)
    _fill_in(raw, places, used)
    return places


def words_of(title: str) -> list[str]:
    """The words of a title such as `reviewerID`, `USERID` or `star_rating`, in lower case."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", title)]
    return [re.sub("(?<=...)id$", "", word) for word in words if word not in ("id", "at")]


def _is_header(row: list[str], given: Mapping[str, str]) -> bool:
    """A header has a name that the user gave, or else no rating and nothing like a time."""
    names = {name.casefold() for name in given.values() if not name.isdecimal()}
    if names & {cell.casefold() for cell in row}:
        return True
    data = any(re.search(r"^\W*\d|\d{4}", cell) or isfinite(rating_value(cell)) for cell in row)
    return not data or sum(bool(_roles_of(cell)) for cell in row) >= 3


def _used_columns(raw: RawTable, cells: pd.DataFrame) -> list[int]:
    """The columns that are part of the table. A cell beyond them means that a row has slipped."""
    filled = (cells != "").mean()
    header = raw.header or [""] * len(filled)
    used = [place for place in cells if header[place] or filled[place] > 0.5]
    for place in cells.columns[max(used, default=0) + 1 :] if len(used) >= len(NEEDED) else ():
        raw.refuse(cells[place], cells[place] != "", "{} is one cell more than the others have")
    return used


def _rated_in_third(cells: pd.DataFrame) -> bool:
    """Whether the third column holds ratings, and the fourth is no less varied, like times."""
    marks = cells[2].unique()
    return len(marks) <= cells[3].nunique() and all(isfinite(rating_value(m)) for m in marks)


def title_of(raw: RawTable, place: int) -> str:
    return repr(raw.header[place]) if raw.header else f"column {place + 1}"


def _look_up(raw: RawTable, role: str, name: str) -> int:
    header = raw.header or []
    found = [place for place, title in enumerate(header) if title.casefold() == name.casefold()]
    if len(found) == 1:
        return found[0]
    if name.isdecimal() and 1 <= int(name) <= raw.cells.shape[1]:
        return int(name) - 1
    if found or name.isdecimal() or not header:
        raise InputError(
            f"--{role}: {raw.source} has {len(found) or 'no'} columns called '{name}'; "
            f"give a number from 1 to {raw.cells.shape[1]}"
        )
    raise InputError(f"--{role}: {unknown('column', name, header)}")


def _roles_of(title: str) -> dict[str, float]:
    """How well a title names each role: best if it is the role, worst if it only mentions it."""
    words = words_of(title)
    doubt = 0.1 * bool(LAST_RESORTS.intersection(words))
    words = [word.removesuffix("name") for word in words if word != "name"]
    return {
        role: (words == [role]) + sum(word in names.split() for word in words) / len(words) - doubt
        for role, names in USUAL_NAMES.items()
        if set(words) & set(names.split())
    }


def _match_names(raw: RawTable, places: dict[str, int]) -> None:
    fits = {place: _roles_of(title) for place, title in enumerate(raw.header or [])}
    for role in reversed(USUAL_NAMES):  # "rating date" is a time, and so on
        free = {p: fit[role] for p, fit in fits.items() if role in fit and p not in places.values()}
        if role in places or not free:
            continue
        best = [place for place in free if free[place] == max(free.values())]
        if role == "time":  # a column called "time" may hold only the hour of one called "date"
            best = [place for place in free if free[place] >= 1] or best
            best = [p for p in best if "unix" in words_of(title_of(raw, p))] or best
        if role == "verified":  # and not a verified address or seller
            best = [p for p in free if {*words_of(title_of(raw, p))} <= _PURCHASE]
        if len(best) > 1:
            titles = " or ".join(title_of(raw, place) for place in best)
            raise InputError(f"{raw.source}: the {role} may be {titles}; choose with --{role}")
        places.update(zip([role], best, strict=False))


def _fill_in(raw: RawTable, places: dict[str, int], used: list[int]) -> None:
    """Place the remaining roles, if one column is left for one, or all stand in the usual order."""
    used = [place for place in used if place != places.get("verified")]
    free = [place for place in used if place not in places.values()]
    missing = [role for role in ORDER[: len(used)] if role not in places]
    if missing == ["time"] and raw.header and not "".join(raw.header).isdecimal():
        # A column of another name is the time only if it looks like one. It may be a price.
        if len(free) == 1 and raw.cells[free[0]][:20].str.match(_TIME).all():
            places["time"] = free[0]
        return
    in_order = all(places.get(role, at) == at for role, at in zip(ORDER, used, strict=False))
    if missing and not (len(free) == len(missing) and (in_order or len(missing) == 1)):
        if missing == ["time"]:
            return
        if len(free) < len(missing) - ("time" in missing):
            raise InputError(f"{raw.source} has no column left for the {missing[0]}")
        raise InputError(
            f"{raw.source}: cannot tell which column holds the {', '.join(missing)}; give "
            f"{', '.join(f'--{role}' for role in missing)}, "
            f"choosing from {', '.join(title_of(raw, place) for place in free)}"
        )
    places.update(zip(missing, free, strict=False))
