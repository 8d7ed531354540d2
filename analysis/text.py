"""Text as every table, figure and page shows it."""

from collections.abc import Iterable
from math import floor, log10


def visible(text: object) -> str:
    """Users' text with a space for each control character, so that it stays text on one line."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))


def listed(items: Iterable[str], last: str = "and") -> str:
    """Items as a sentence lists them: "a, b and c"."""
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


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
