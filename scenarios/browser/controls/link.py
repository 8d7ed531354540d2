"""The query of the page's address, by which a market is reloaded or shared."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode


@dataclass(frozen=True)
class Link:
    """Nothing in it is checked yet. A part that is not stated is empty."""

    scenario: str = ""
    point: str = ""
    watch: str = ""  # the label of the buyer that is looked inside
    changes: Mapping[str, Any] = field(default_factory=dict)  # by the key of a control

    @classmethod
    def parse(cls, query: str) -> Self:
        given = dict(parse_qsl(query))
        return cls(given.pop("scenario", ""), given.pop("point", ""), given.pop("watch", ""), given)

    def __str__(self) -> str:
        changes = {k: str(v).lower() if isinstance(v, bool) else v for k, v in self.changes.items()}
        parts = {"scenario": self.scenario, "point": self.point, **changes, "watch": self.watch}
        return urlencode({key: value for key, value in parts.items() if value != ""})
