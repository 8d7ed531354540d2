"""Which column of a log holds what. Only a title that is certain is taken without asking."""

import re
from collections.abc import Mapping
from math import isfinite

from market.ratings.raw import SAMPLE, RawTable
from market.ratings.scales import rating_value
from market.support.errors import InputError, unknown

ITEMS = "item|product|sku|movie|film|book|isbn|asin|business|listing|hotel|restaurant|app|game"
ITEMS += "|anime|task|question"
_RATERS = "rater|buyer|reviewer|user|customer|advisor|trustor|author|voter|worker|annotator"
_RATEES = f"ratee|target|dst|to|seller|vendor|merchant|trustee|rated|shop|{ITEMS}"
_EVENTS = "review|rating|rated|feedback|created|posted|submitted"

# Each pattern must match the whole of a title, as `plain` spells it.
CERTAIN = {
    "rater": f"({_RATERS})( ?name)?",
    "ratee": f"({_RATEES})( ?name)?",
    "rating": "((review|user|star|overall|feedback) )?(ratings?|score|stars?|overall|grade)",
    "time": f"(unix ?)?(({_EVENTS}) ?)?(date ?time|time ?stamp|time|date|ts|epoch)( ms| utc)?"
    "|(created|posted|reviewed|rated|submitted)( utc)?|unix",
    "verified": "(is )?verified( purchase| buyer| order| review)?",
}
# These mean other things too, so one is taken only if no other column could have its role.
LIKELY = {
    "rater": "source|src|from|",
    "rating": f"label|answer|weight|value|feedback|vote|sign|({_RATEES}) rating",
    "time": "when|round|day|step|tick|period|(order|purchase|transaction) (date|time)",
}
NEEDED = ("rater", "ratee", "rating")
ORDER = (*NEEDED, "time")
_DATE = ("year", "month", "day")
_EDGES = ({"source", "target"}, {"src", "dst"}, {"from", "to"})


def find_columns(raw: RawTable, named: Mapping[str, str | int | None]) -> dict[str, int]:
    """The column of each role: by the user's word, and then by titles or, with none, by order."""
    given = {role: str(name).strip() for role, name in named.items() if name is not None}
    if raw.header is None and len(raw.cells) and _is_header(list(raw.cells.iloc[0]), given):
        raw.header, raw.cells = list(raw.cells.iloc[0]), raw.cells.iloc[1:]
    used = raw.used_columns()
    # Where ratings come third, and then something as varied as times, a blank column is no margin.
    if not (raw.header or given) and len(used) == 3 == used[-1] and _holds_ratings(raw, 2):
        used = [0, 1, 2, 3] if raw.cells[2].nunique() <= raw.cells[3].nunique() else used
    if len(used) < len(NEEDED):
        raise InputError(
            f"{raw.source} has {len(used)} of the three columns that a log needs: rater, ratee "
            "and rating. If it was split at the wrong mark, give --delimiter"
        )
    roles = [role for role in CERTAIN if role not in given]
    if given.get("time") == "none":
        del given["time"]
    places = {role: _look_up(raw, role, name) for role, name in given.items()}
    if len(set(places.values())) < len(places):
        raise InputError(f"{', '.join(places)} must be different columns")
    free = [place for place in used if place not in places.values()]
    if raw.header and any(map(_is_certain, raw.header)):
        return places | _by_title(raw, roles, {place: plain(raw.header[place]) for place in free})

    used = [place for place in used if place != places.get("verified")]
    missing = [role for role in ORDER[: len(used)] if role in roles]
    in_order = all(places.get(role, at) == at for role, at in zip(ORDER, used, strict=False))
    if len(free) == len(missing) and (in_order or len(missing) == 1):
        return places | dict(zip(missing, free, strict=True))
    if missing and missing != ["time"]:
        raise _question(raw, missing[0], free)
    return places


def rater_and_fraud(raw: RawTable) -> list[int]:
    """The two columns with these titles, which may stand among others, or else none."""
    titles = [*map(plain, raw.header or raw.cells[:1].to_numpy().ravel())]
    raters = [at for at, title in enumerate(titles) if re.fullmatch(CERTAIN["rater"], title)]
    frauds = [at for at, title in enumerate(titles) if title in ("fraud", "is fraud")]
    return raters + frauds if len(raters) == len(frauds) == 1 else []


def plain(title: str) -> str:
    """A title in lower-case words, less its ID or unit: `reviewerID` is "reviewer"."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", re.sub(r"\(.*\)", "", title))
    return re.sub("(?<=..)( ?id| at| on)$", "", " ".join(words).lower())


def _is_certain(title: str) -> bool:
    return any(re.fullmatch(pattern, plain(title)) for pattern in CERTAIN.values())


def _is_header(row: list[str], given: Mapping[str, str]) -> bool:
    """A header has a name that the user gave, or else no rating and nothing like a time."""
    names = {name.casefold() for name in given.values() if not name.isdecimal()}
    if names & {cell.casefold() for cell in row}:
        return True
    data = any(re.search(r"^\W*\d|\d{4}", cell) or isfinite(rating_value(cell)) for cell in row)
    return not data or sum(map(_is_certain, row)) >= len(NEEDED)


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


def _by_title(raw: RawTable, roles: list[str], free: dict[int, str]) -> dict[str, int]:
    """The columns of these roles. `free` has the plain title of each column that is left."""
    places, all_titles = {}, set(free.values())
    for role in roles:
        titles = {at: title for at, title in free.items() if re.fullmatch(CERTAIN[role], title)}
        # A name yields to its own ID, a date to its Unix time, and a synonym to the role's word.
        outdone = {title + end for title in titles.values() for end in ("name", " name")}
        found = [at for at in titles if titles[at] not in outdone]
        best = [at for at in found if "unix" in titles[at] or titles[at] == role != "time"]
        found = best or found
        if len(found) > 1:
            raise _question(raw, role, found)
        if found:
            places[role] = found[0]
            del free[found[0]]
    for role in (role for role in reversed(ORDER) if role in roles and role not in places):
        found = [at for at, title in free.items() if _could_hold(raw, at, title, role)]
        if role == "rater":
            ends = set().union(*(edge for edge in _EDGES if edge <= all_titles))
            found = [at for at in found if free[at] in ends] or found
        if role == "time" and set(_DATE) <= set(free.values()):
            year, month, day = (list(free)[list(free.values()).index(part)] for part in _DATE)
            raw.cells[day] = raw.cells[year] + "-" + raw.cells[month] + "-" + raw.cells[day]
            places[role] = day
            free = {at: title for at, title in free.items() if title not in _DATE}
        elif len(found) == 1 and re.fullmatch(LIKELY.get(role, ""), free[found[0]]):
            places[role] = found[0]
            del free[found[0]]
        elif found or role in NEEDED:
            raise _question(raw, role, found or list(free))
    return places


def _could_hold(raw: RawTable, place: int, title: str, role: str) -> bool:
    if role == "time":
        dated = raw.cells[place][:SAMPLE].str.match(r"1\d{9}|\d+[-/.]\d+[-/.]\d").all()
        return dated or bool(re.search(rf"\b({LIKELY[role]}|date|time|timestamp|month)\b", title))
    return role != "rating" or _holds_ratings(raw, place)


def _holds_ratings(raw: RawTable, place: int) -> bool:
    return bool(raw.cells[place][:SAMPLE].map(rating_value).notna().mean() > 0.5)


def _question(raw: RawTable, role: str, candidates: list[int]) -> InputError:
    if not candidates:
        return InputError(f"{raw.source} has no column left for the {role}")
    titles = " or ".join(map(raw.title, candidates))
    neither = ", or give --time none" if role == "time" else ""
    if role == "rating" and len(candidates) > 1:
        neither = ". If each of them is a rater, give every rating a row of its own"
    return InputError(f"{raw.source}: the {role} may be {titles}; choose with --{role}{neither}")
