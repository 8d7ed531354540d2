"""Who is who: whether raters are rated too, and which column of a bare file holds the raters."""

from decimal import Decimal

import numpy as np
import pandas as pd

from market.ratings.columns import ITEMS, plain
from market.ratings.raw import RawTable
from market.support.arrays import Ints
from market.support.errors import InputError

BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "none", r"\n")
_EXPONENT = r"[0-9](?:[.,][0-9]+)?[eE]\+[0-9]{1,2}"
_ASIN = "B[0-9A-Z]{9}|[0-9]{9}[0-9X]"  # Amazon's product code
_PEERS = {"ratee", "target", "dst", "to", "trustee"}


def check_names(raw: RawTable, cells: pd.Series, role: str) -> None:
    """Refuse what would make one trader of several: a gap, or a number that has lost digits.

    Among words, NA may be somebody's name. Among numbers it is a gap.
    """
    names = pd.Series(cells.unique())
    blank = names.str.lower().isin(BLANKS)
    gaps = names[blank] if names[~blank].str.fullmatch("[0-9.]+").all() else [""]
    raw.refuse(cells, cells.isin(gaps), f"the {role} is missing")
    numbers = names[names.str.fullmatch(_EXPONENT)]
    rounded = [name for name in numbers if int(_number(name).as_tuple().exponent) > 0]
    problem = f"the {role} {{}} has been rounded, as spreadsheets do; save that column as text"
    raw.refuse(cells, cells.isin(rounded), problem)


def _number(name: str) -> Decimal:
    return Decimal(name.replace(",", "."))


def spelling(cells: pd.Series) -> pd.Series:
    """One spelling for each name: 6.0 in a column of such numbers is 6, and spaces are plain."""
    if cells.str.fullmatch(_EXPONENT).all():
        cells = cells.map(lambda name: f"{_number(name).normalize():f}").astype(cells.dtype)
    if cells.str.fullmatch(r"-?[0-9]+\.0+").all():
        return cells.str.replace(r"\.0+$", "", regex=True)
    if not cells.str.contains("[^ -~]").any():
        return cells
    return cells.str.replace("\xa0", " ").str.normalize("NFC")


def names_are_shared(raw: RawTable, column: int, names: pd.Index, pairs: Ints) -> bool:
    """Whether a rater and a ratee of one name are one trader. `pairs` is [rating, role].

    Numbers may coincide by chance. They are one series if traders rate each other back more often
    than chance has it, or rate themselves less often.
    """
    title = set(plain(raw.title(column)).split())
    if title & set(ITEMS.split("|")):
        return False
    if not names[np.intersect1d(*pairs.T)].str.isdecimal().all():
        return True
    raters, ratees = np.divmod(np.unique(pairs[:, 0] * len(names) + pairs[:, 1]), len(names))
    given, got = (np.bincount(side, minlength=len(names)) for side in (raters, ratees))
    other = raters != ratees
    if other.all() and (title & _PEERS or given @ got / len(raters) >= 5):
        return True
    returned = np.isin(ratees * len(names) + raters, raters * len(names) + ratees)[other].sum()
    by_chance = np.minimum(given[ratees] * got[raters] / len(raters), 1)[other].sum()
    return bool(returned > 1.5 * by_chance + 0.02 * len(raters))


def item_comes_first(raw: RawTable, first: pd.Series, second: pd.Series) -> bool:
    """Whether a file with no header has the item before the rater, as Amazon's of 2018 do."""
    coded = [c.str.fullmatch(_ASIN).all() and c.str.match("B").any() for c in (first, second)]
    if coded[0] != coded[1]:
        return bool(coded[0])
    few, many = first.nunique(), second.nunique()
    if many > max(2 * few, 5):
        raise InputError(
            f"{raw.source} has no header, and {few:,} names in its first column but {many:,} in "
            "its second, so the first may hold the items. If so, give --rater 2 --ratee 1, "
            "and if not, --rater 1 --ratee 2"
        )
    return False
