"""Text as every table, figure and page shows it."""

import re
from collections.abc import Iterable, Sequence
from math import floor, log10


def visible(text: object) -> str:
    """Users' text with a space for each control character, so that it stays text on one line."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))


def listed(items: Iterable[str], last: str = "and", most: int | None = None) -> str:
    """Items as a sentence lists them: "a, b and c", or past the first `most`, "a, b and 9 more"."""
    *others, final = items
    if most and len(others) > most:
        others, final = others[:most], f"{len(others) + 1 - most:,} more"
    return f"{', '.join(others)} {last} {final}" if others else final


def short(text: str, letters: int) -> str:
    """Text cut to this length, in the middle, since similar labels tend to differ at the end."""
    head = letters // 2
    return text if len(text) <= letters else f"{text[:head]}…{text[head + 1 - letters :]}"


def numbered(noun: str, names: Sequence[int], most: int = 4) -> str:
    """As in "advisor 3", "advisors 3 and 7" or "advisors 1, 2, 3, 4 and 9 more"."""
    return f"{noun}{'s' * (len(names) > 1)} {listed(map(str, names), most=most)}"


def coordinate_text(coordinate: object) -> str:
    """A place on an axis, as text."""
    return f"{coordinate:.6g}" if isinstance(coordinate, float) else str(coordinate)


def unit_of(axes: Iterable[str]) -> str:
    """What a reader is told that a point of a sweep with these axes is."""
    return "market" if list(axes) == ["market"] else "point"


def true_minus(number: str) -> str:
    """A formatted number with a minus sign in place of the hyphen."""
    return number.replace("-", "−")


def money_text(value: float, size: float, decimals: int = 1, sign: str = "", more: int = 0) -> str:
    """An amount, in a form that shows three digits or more of amounts as large as `size`.

    Below 1,000 that form has at least `decimals` decimals, and `more` adds to them. Very small and
    very large amounts share a power of ten, as in 16.3e-6.
    """
    magnitude = floor(log10(size)) if size > 0 else 2
    power = 0 if -2 <= magnitude <= 5 else magnitude - magnitude % 3
    decimals = max(decimals if -2 <= magnitude <= 2 else 0, 2 + power - magnitude) + more
    return f"{value / 10**power:{sign}z,.{decimals}f}" + f"e{power}" * bool(power and value)


def money(value: float, size: float, decimals: int = 0, sign: str = "") -> str:
    """An amount among others up to `size`, with a true minus, and a plus too if `sign` is "+"."""
    return true_minus(money_text(value, size, decimals, sign * bool(value)))


def amount(value: float) -> str:
    """A gain or a loss, with its sign and no more decimals than it needs."""
    text = money_text(value, abs(value), 1, "+" * bool(value), more=int(abs(value) >= 1000))
    return true_minus(re.sub(r"\.0*(?=e|$)|(\.\d*?)0+(?=e|$)", r"\1", text))
