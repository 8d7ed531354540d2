"""Tables on disk. Each is a folder of Parquet files, one for each part of the run.

A part is a stretch of consecutive replications at one point. Its name sorts in the order of its
rows, so a table reads the same however the run was cut up. Each of a part's files lists the
others, and the part counts only when all are there.

A user may have merged a table's files into one. Its rows are then found by point and replication.
"""

import json
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from analysis.files import write_atomically
from market.support.errors import InputError

CHUNK_ROWS = 40_000
"""About how many rows are held in memory at once, when writing and when reading."""

_NAME = re.compile(r"p(\d+)-r(\d+)-(\d+)\.parquet")
_TABLES = b"emptor.tables"
_RUN = ["point", "replication"]
_NEEDED = {  # the columns that statistics cannot do without, besides `replication`
    "tasks": "label strategy round decision expected_utility bad_purchase dishonest_seller",
    "beliefs": "label about bin count belief truth",
    "sales": "label seller_group sales",
    "bank": "label round payoff",
}


@dataclass(frozen=True, order=True)
class Part:
    """Replications `start` to `stop` − 1 of one point."""

    point: int
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def replications(self) -> range:
        return range(self.start, self.stop)

    def singles(self) -> "list[Part]":
        return [Part(self.point, each, each + 1) for each in self.replications]

    def without(self, others: Container[int]) -> "Iterator[Part]":
        """The stretches of its replications that are left when these are taken out."""
        for is_other, (*stretch,) in groupby(self.replications, others.__contains__):
            if not is_other:
                yield Part(self.point, stretch[0], stretch[-1] + 1)

    def path(self, folder: Path, table: str) -> Path:
        name = f"p{self.point:05}-r{self.start:07}-{self.stop - 1:07}.parquet"
        return folder / f"{table}.parquet" / name


Contents = dict[Part, dict[str, int]]
"""Parts, in order, with the number of rows in each of their tables."""


def encode(tables: Mapping[str, pd.DataFrame]) -> dict[str, bytes]:
    """The files of one part."""
    files = {}
    for name, rows in tables.items():
        table = pa.Table.from_pandas(rows, preserve_index=False)
        metadata = table.schema.metadata | {_TABLES: json.dumps(list(tables))}
        files[name] = _to_bytes(table.replace_schema_metadata(metadata))
    return files


def write(folder: Path, part: Part, files: Mapping[str, bytes]) -> None:
    """Store a part. If that is cut short, take back what was written of it."""
    try:
        for table, content in files.items():
            # This stops a run whose results folder has been removed.
            part.path(folder, table).parent.mkdir(exist_ok=True)
            write_atomically(part.path(folder, table), content)
    except BaseException:
        for table in files:
            part.path(folder, table).unlink(missing_ok=True)
        raise


def stored(folder: Path, tables: Iterable[str]) -> tuple[Contents, list[Path]]:
    """The whole parts, and the files of parts that are not whole.

    Any of `tables` may be merged. The others are found by their files' names.
    """
    merged = {name: _count_merged(folder, name) for name in tables if is_merged(folder, name)}

    def merged_rows(part: Part) -> dict[str, int]:
        runs = [(part.point, each) for each in part.replications]
        rows = {name: sum(counts.get(run, 0) for run in runs) for name, counts in merged.items()}
        return {name: count for name, count in rows.items() if count}

    found: dict[Part, list[Path]] = {}
    for path in folder.glob("*.parquet/p*.parquet"):
        if match := _NAME.fullmatch(path.name):
            point, first, last = map(int, match.groups())
            found.setdefault(Part(point, first, last + 1), []).append(path)
    if not found:
        singles = {Part(point, r, r + 1) for counts in merged.values() for point, r in counts}
        return {part: merged_rows(part) for part in sorted(singles)}, []
    whole, broken = {}, []
    for part, paths in sorted(found.items()):
        try:
            footers = {path.parent.stem: pq.read_metadata(path) for path in paths}
            listed = [json.loads((footer.metadata or {})[_TABLES]) for footer in footers.values()]
        except (OSError, ValueError, KeyError):
            footers, listed = {}, []
        rows = {name: footer.num_rows for name, footer in footers.items()} | merged_rows(part)
        if listed and all(set(names) == set(rows) for names in listed):
            whole[part] = rows
        else:
            broken += paths
    return whole, broken


def row_counts(parts: Contents) -> dict[str, int]:
    """The number of rows of each table."""
    counts: Counter[str] = Counter()
    for tables in parts.values():
        counts.update(tables)
    return dict(sorted(counts.items()))


def is_merged(folder: Path, table: str) -> bool:
    """Whether a table is one file, or a folder of files that are not its parts."""
    path = folder / f"{table}.parquet"
    names = [file.name for file in path.glob("*.parquet")]
    return path.is_file() or (bool(names) and not any(map(_NAME.fullmatch, names)))


def _count_merged(folder: Path, table: str) -> dict[Any, int]:
    """The number of rows of each point and replication."""
    return _runs_of(_scan(folder, table, _RUN, {})).to_frame(index=False).value_counts().to_dict()


def _read_merged(folder: Path, parts: Contents, table: str) -> pd.DataFrame:
    runs = [(part.point, each) for part in parts for each in part.replications]
    points, replications = map(set, zip(*runs, strict=True))
    rows = _scan(folder, table, None, {"point": points, "replication": replications})
    rows = rows[_runs_of(rows).isin(runs)]
    return rows.sort_values(list(rows.filter(_RUN)), kind="stable", ignore_index=True)


def _runs_of(rows: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([rows.get("point", [0] * len(rows)), rows["replication"]])


def _scan(
    folder: Path, table: str, columns: list[str] | None, among: Mapping[str, set[int]]
) -> pd.DataFrame:
    """Those of `columns` that a merged table has, in the rows whose values are `among` these."""
    path = folder / f"{table}.parquet"
    try:
        names = pq.ParquetDataset(path).schema.names
        for name in "replication", *_NEEDED.get(table, "").split():
            if name not in names:
                raise ValueError(f"it has no column `{name}`")
        filters = [(name, "in", values) for name, values in among.items() if name in names]
        wanted = [name for name in columns or names if name in names]
        rows = pq.read_table(path, columns=wanted, filters=filters or None).to_pandas()
        return rows.reset_index([name for name in rows.index.names if name in wanted])
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is not a table of results: {error}") from None


def align(folder: Path) -> None:
    """Give all files of a table the same columns, since readers go by those of the first.

    They differ where a sweep changes the bank's offers.
    """
    for table in folder.glob("*.parquet"):
        paths = [path for path in sorted(table.glob("p*.parquet")) if _NAME.fullmatch(path.name)]
        schemas = [pq.read_schema(path) for path in paths]
        if len({schema.remove_metadata() for schema in schemas}) > 1:
            union = pa.unify_schemas(schemas, promote_options="permissive")
            for path, schema in zip(paths, schemas, strict=True):
                if schema != union:
                    empty = union.with_metadata(schema.metadata).empty_table()
                    both = pa.concat_tables([empty, _read(path)], promote_options="permissive")
                    write_atomically(path, _to_bytes(both))


def chunks(parts: Contents) -> Iterator[Contents]:
    """The parts in groups that fit in memory."""
    chunk: Contents = {}
    rows = 0
    for part, tables in parts.items():
        chunk[part] = tables
        rows += sum(tables.values())
        if rows >= CHUNK_ROWS:
            yield chunk
            chunk, rows = {}, 0
    if chunk:
        yield chunk


def read_table(folder: Path, parts: Contents, name: str) -> pd.DataFrame:
    """All rows of one table in these parts."""
    paths = [part.path(folder, name) for part, names in parts.items() if name in names]
    if not paths:
        return pd.DataFrame()
    if not paths[0].exists() and is_merged(folder, name):
        return _read_merged(folder, parts, name)
    tables = [_read(path) for path in paths]
    return pa.concat_tables(tables, promote_options="permissive").to_pandas(use_threads=False)


def _read(path: Path) -> pa.Table:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return file.read(use_threads=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} is damaged ({error}). Delete it and repeat `emptor run` to make it again."
        ) from None


def _to_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", write_page_checksum=True)
    return sink.getvalue().to_pybytes()
