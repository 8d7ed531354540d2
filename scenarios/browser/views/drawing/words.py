"""Amounts and names, as the views write them."""

import re
from collections.abc import Sequence

from analysis.text import listed, money_text, true_minus


def money(value: float, size: float, decimals: int = 0, sign: str = "") -> str:
    """An amount among others up to `size`, with a true minus, and a plus too if `sign` is "+"."""
    return true_minus(money_text(value, size, decimals, sign * bool(value)))


def amount(value: float) -> str:
    """A gain or a loss, with its sign and no more decimals than it needs."""
    text = money_text(value, abs(value), 1, "+" * bool(value), more=int(abs(value) >= 1000))
    return true_minus(re.sub(r"\.0*(?=e|$)|(\.\d*?)0+(?=e|$)", r"\1", text))


def short(text: str, letters: int) -> str:
    """Text cut to this length, in the middle, since similar labels tend to differ at the end."""
    head = letters // 2
    return text if len(text) <= letters else f"{text[:head]}…{text[head + 1 - letters :]}"


def numbered(noun: str, names: Sequence[int], most: int = 4) -> str:
    """As in "advisor 3", "advisors 3 and 7" or "advisors 1, 2, 3, 4 and 9 more"."""
    words = [str(name) for name in names]
    if len(names) > most + 1:
        words[most:] = [f"{len(names) - most} more"]
    return f"{noun}{'s' * (len(names) > 1)} {listed(words)}"
