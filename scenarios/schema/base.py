"""What every table of a scenario file has in common."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from agents.settings import fold
from market.support.errors import unknown


class BadKey(ValueError):
    """A validator's complaint about one key of its table."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class UnknownKey(BadKey):
    def __init__(self, key: str, valid: Iterable[str]) -> None:
        # A table has few keys, so a list of them helps more than a remote guess.
        super().__init__(key, unknown("key", key, valid, cutoff=0.65))


class Section(BaseModel):
    """A table in a scenario file: frozen, with no unknown key and no NaN or infinity."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    def sets(self, key: str) -> bool:
        """Whether a key differs from its default."""
        if key not in self.model_fields_set:
            return False
        field = type(self).model_fields[key]
        return getattr(self, key) != field.get_default(call_default_factory=True)

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, given: Any, validate: Callable[[Any], Self]) -> Self:
        """Take keys in any letter case, and refuse true or false where it would become a number."""
        if not isinstance(given, Mapping):
            return validate(given)
        spellings, table = _spellings(cls), {}
        for key, value in given.items():
            name = spellings.get(fold(str(key)), str(key))
            if name in table:
                raise BadKey(name, "it is given twice")
            if fold(name) not in spellings and cls.model_config["extra"] == "forbid":
                raise UnknownKey(name, cls.model_fields)
            table[name] = value
        section = validate(table)
        for name, value in table.items():
            if isinstance(value, bool) and type(vars(section).get(name)) in (int, float):
                raise BadKey(name, f"expected a number, not {str(value).lower()}")
        section._check()
        return section

    def _check(self) -> None:
        """Refuse keys that are each valid, but do not fit together."""


@cache
def _spellings(section: type[Section]) -> dict[str, str]:
    return {fold(name): name for name in section.model_fields}


def stated(table: dict[str, Any], key: str) -> Any:
    """A key's value in a table that is not checked yet, and so may spell it in any case."""
    return next((value for name, value in table.items() if fold(str(name)) == key), None)


def require_unique(key: str, labels: Iterable[str]) -> None:
    """Refuse a label that is used twice, in any letter case."""
    seen = set()
    for label in labels:
        if fold(label) in seen:
            raise BadKey(key, f"the label '{label}' is used twice; give each its own `label`")
        seen.add(fold(label))


def require_at_most(key: str, number: int, what: str, limit: int) -> None:
    """Refuse a number of things that is past a stated limit."""
    if number > limit:
        raise BadKey(key, f"{number:,} {what} are past the limit of {limit:,}")


def require_length(key: str, values: tuple[Any, ...] | None, length: int, each: str) -> None:
    """Refuse a list that does not have one entry for each of something."""
    if values is not None and len(values) != length:
        raise BadKey(key, f"expected {length} entries, one for each {each}, not {len(values)}")
