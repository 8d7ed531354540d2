"""run.json: what a results folder holds. It is plain data, so reading it runs nobody's code."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field

from analysis.files import write_atomically
from analysis.text import numbered, unit_of
from market.support.errors import InputError
from market.support.words import counted

FORMAT_VERSION = 1
_TABLES_OF_FIRST_RELEASE = ("tasks", "beliefs", "sales", "bank")
_MOST_FAILURES = 10


class Place(BaseModel, populate_by_name=True):
    """One point of the study."""

    coordinates: Annotated[dict[str, int | float | str], Field(alias="ticks")]
    settings: dict[str, Any]
    family: str | None = None
    replications: int
    rounds: int


class Failure(BaseModel):
    """Replications of one point that failed with the same error."""

    point: int
    seed: int
    settings: dict[str, Any]
    replications: list[int]
    error: str
    traceback: str

    def __str__(self) -> str:
        settings = "".join(f", {key} = {json.dumps(v)}" for key, v in self.settings.items())
        which = numbered("Replication", self.replications)
        return f"{which} (seed {self.seed}{settings}): {self.error}"


class Record(BaseModel):
    """The content of run.json. A field has a default if an earlier release did not write it.

    Rows are added only to a run with the same `versions` and the same three digests: `code` of
    Emptor's source, `fingerprint` of the scenario, and `own_code` of the user's files, modules and
    objects. `sources` has the text of the scenario and of the user's `files` as they were run.
    `recorded` has the SHA-256 digest of each file of [recorded], and `notes` how they were read.
    `rows` counts each table's rows at the last report, and `sampled` names a hypercube's axes.
    """

    format_version: int = FORMAT_VERSION
    title: str
    seed: int
    versions: dict[str, str]
    code: str
    fingerprint: str
    own_code: dict[str, str] = {}
    recorded: dict[str, str] = {}
    notes: list[str] = []
    files: list[Annotated[str, Field(pattern=r"^[^/\\]+\.py$")]]
    sources: dict[str, str] = {}
    rows: dict[Annotated[str, Field(pattern=r"^\w+$")], int] = {}
    sampled: list[str]
    failures: list[Failure] = []
    points: list[Place]

    @property
    def tables(self) -> set[str]:
        """The tables that the folder may hold. A new one needs no listing, as `rows` names it."""
        return {*_TABLES_OF_FIRST_RELEASE, *self.rows}

    @property
    def scenario(self) -> dict[str, Any]:
        """The scenario's keys. They are not checked, since they may be of another release."""
        try:
            return tomllib.loads(self.sources.get("scenario.toml", ""))
        except tomllib.TOMLDecodeError:
            return {}

    @property
    def runs(self) -> int:
        return sum(place.replications for place in self.points)

    @property
    def size(self) -> str:
        """How much work the study is, in words."""
        counts = {place.replications for place in self.points}
        rounds = {place.rounds for place in self.points}
        words = counted(self.runs, "run")
        if len(counts) == 1:
            words = counted(counts.pop(), "replication")
            if self.points[0].coordinates:
                points = counted(len(self.points), unit_of(self.points[0].coordinates))
                words = f"{points} × {words} = {counted(self.runs, 'run')}"
        return words + (f" of {counted(rounds.pop(), 'round')}" if len(rounds) == 1 else "")

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / "run.json"
        if not path.is_file():
            raise InputError(f"{folder} holds no results: it has no run.json")
        try:
            data = json.loads(path.read_bytes())
            found = data["format_version"]
            if found <= FORMAT_VERSION:
                return cls.model_validate(data)
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} is damaged, or was not written by Emptor") from None
        raise InputError(
            f"{folder} has format version {found}, and this Emptor reads up to {FORMAT_VERSION}; "
            "install a newer one"
        )

    def write(self, folder: Path) -> None:
        write_atomically(folder / "run.json", self.model_dump_json(indent=2, by_alias=True) + "\n")


def in_brief(failures: list[Failure]) -> list[str]:
    """A line for each of the first few failures."""
    more = len(failures) - _MOST_FAILURES
    return [*map(str, failures[:_MOST_FAILURES]), *[f"… and {more:,} more"] * (more > 0)]
