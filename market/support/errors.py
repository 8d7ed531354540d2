"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave is wrong. The command line shows the message and no traceback."""


def require_positive(**counts: int | None) -> None:
    """Refuse an option that is given as less than 1."""
    for name, count in counts.items():
        if count is not None and count < 1:
            raise InputError(f"{name}: should be 1 or more, not {count}")


def unknown(what: str, name: str, valid: Iterable[str], cutoff: float = 0.5) -> str:
    """Say that `name` is no known `what`, and name the nearest valid one, or else all of them."""
    names = list(valid)
    nearest = get_close_matches(name.lower(), names, n=1, cutoff=cutoff)
    if nearest:
        return f"unknown {what} '{name}'; did you mean '{nearest[0]}'?"
    return f"unknown {what} '{name}'; " + (
        f"choose from {', '.join(names)}" if names else "there is none to choose from"
    )
