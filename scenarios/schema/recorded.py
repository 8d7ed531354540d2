"""The [recorded] table."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from agents.settings import fold
from market.advice.crowd import Crowd
from market.support.errors import InputError
from scenarios.schema.base import BadKey, Section

FILE_KEYS = ("recorded.ratings", "recorded.truth")

_OF_ANSWERS = "answers", "experience", "coverage", "knowledge", "purchase_rate", "history"
SENSELESS = {
    "sellers": ("count", "high_quality", "shares", "duopoly", "turnover", "groups"),
    "advisors": (*_OF_ANSWERS, "turnover", "types", "accuracy_about_advisors"),
    "beliefs": ("accuracy_about_advisors",),
}
"""The keys of each table that make no sense beside [recorded]."""
_HARMLESS = ("count", 0), ("groups", ()), ("types", ()), ("answers", "consistent")


class RecordedKeys(Section):
    """The two files, and then the options of `read_log`."""

    ratings: str
    truth: str | None = None

    rater: str | int | None = None
    ratee: str | int | None = None
    rating: str | int | None = None
    time: str | int | None = None
    verified: str | int | None = None
    good_from: float | None = None
    unrated: float | None = None
    day_first: bool | None = None
    shared_names: bool | None = None
    delimiter: str | None = None
    encoding: str = "utf-8"

    def read(self, levels: int) -> Crowd:
        """The crowd in these files, for a market with this many levels of quality."""
        from market.ratings.crowds import read_crowd  # late, as it loads pandas

        try:
            return read_crowd(levels=levels, **self.model_dump())
        except InputError as error:
            raise BadKey("recorded", with_keys_for_options(str(error))) from None


def with_keys_for_options(message: str) -> str:
    """The reader's message, with the keys of this table in place of the command's options."""
    message = message.replace("--separate-names", "recorded.shared_names = false")
    message = message.replace("--month-first", "recorded.day_first = false")
    for key in RecordedKeys.model_fields:
        message = message.replace(f"--{key.replace('_', '-')}", f"recorded.{key}")
    return message


def require_sense(prefix: str, table: Section, keys: Sequence[str]) -> None:
    """Refuse these keys of a table beside [recorded], unless they say what is so anyway."""
    for key in keys:
        value = getattr(table, key) if key in table.model_fields_set else None
        if value is not None and (key, value) not in _HARMLESS:
            reason = "the log says who the sellers are, and all that its raters know"
            raise BadKey(prefix + key, f"{reason}; remove this key, or [recorded]")


def require_a_task(crowd: Crowd, offers: int) -> None:
    """Refuse a crowd that cannot fill one task."""
    most, what = crowd.activity.max(initial=0), "the most ratees that a rater shares with others"
    if crowd.truth is not None:
        most, what = len(crowd.truth), "the ratees with a truth"
    if most < offers:
        problem = f"{what} are {most}, and sellers.per_task is {offers}"
        raise BadKey("recorded", f"too few ratings for one task: {problem}")


def with_full_paths(keys: Any, folders: Sequence[Path]) -> Any:
    """A scenario's keys, with each recorded file found in the first of the folders that has it."""

    def found(file: str) -> str:
        paths = [folder / Path(file.replace("\\", "/")).expanduser() for folder in folders]
        return str(next(filter(Path.exists, paths), paths[0]).resolve())

    return _with_paths(keys, found)


def with_relative_paths(keys: Any, folder: Path) -> Any:
    """The keys as they are stored in this folder, which can then be moved with the data."""
    return _with_paths(keys, lambda file: relative_path(file, folder))


def relative_path(file: str, folder: Path) -> str:
    """The way from the folder to a file. There is none to another drive."""
    folder = folder.resolve()
    return os.path.relpath(file, folder) if Path(file).drive == folder.drive else file


def _with_paths(value: Any, change: Callable[[str], str], key: str = "") -> Any:
    if isinstance(value, dict):
        return {k: _with_paths(v, change, f"{key}.{fold(str(k))}") for k, v in value.items()}
    if isinstance(value, list):
        return [_with_paths(each, change, key) for each in value]
    is_path = isinstance(value, str | Path) and key.endswith(FILE_KEYS)
    return change(str(value)) if is_path else value
