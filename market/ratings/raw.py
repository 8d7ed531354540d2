"""A log's cells as text, each row with its place in the source, whatever form it came in."""

import csv
import gzip
import json
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import dropwhile, islice, zip_longest
from os import PathLike
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from numpy.typing import ArrayLike
from python_calamine import CalamineError

from market.support.errors import InputError
from market.support.garbage import seldom_collecting

MAX_RATINGS = 2_000_000
CHUNK = 50_000  # rows that are held as Python objects at one time
SAMPLE = 60  # rows from which the delimiter and the kind of a column are found

Rows = Iterable[tuple[int, Any]]  # each with its line


@dataclass
class RawTable:
    """Stripped text in columns 0, 1, ... The index of `cells` is each row's line or row number."""

    source: str
    unit: str = "line"  # or "row"
    cells: pd.DataFrame = field(default_factory=pd.DataFrame)
    header: list[str] | None = None  # None if the first row may yet be one
    notes: list[str] = field(default_factory=list)

    def title(self, place: int) -> str:
        return repr(self.header[place]) if self.header else f"column {place + 1}"

    def used_columns(self) -> list[int]:
        """The columns that are part of the table. A cell beyond them means that a row slipped."""
        self.cells = cells = self.cells[(self.cells != "").any(axis=1)]
        if cells.empty:
            raise InputError(f"{self.source} holds no ratings")
        filled = (cells != "").mean()
        used = [at for at in cells if (self.header and self.header[at]) or filled[at] > 0.5]
        for at in cells.columns[used[-1] + 1 :] if len(used) > 1 else ():
            self.refuse(cells[at], cells[at] != "", "{} is one cell more than the others have")
        return used

    def fault(self, place: int, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.unit} {place}: {problem}")

    def refuse(self, column: pd.Series, wrong: ArrayLike, problem: str) -> None:
        """Stop at the first wrong cell, if there is one. `problem` has {} for the cell's text."""
        cells = column[np.asarray(wrong)]
        if len(cells):
            more = f" ({len(cells):,} {self.unit}s are like this)" if len(cells) > 1 else ""
            raise self.fault(cells.index[0], problem.format(repr(cells.iloc[0][:60])) + more)


def read_raw(
    source: str | Path | pd.DataFrame, encoding: str, delimiter: str | None, width: int = 3
) -> RawTable:
    """Open a DataFrame, Parquet, a workbook, or JSON or delimited text, which may be gzipped.

    A row of the table has at least `width` cells, which tells it from a title above.
    """
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, "the table")
    if not isinstance(source, str | PathLike):
        raise InputError(f"expected a file's path or a DataFrame, not {type(source).__name__}")
    path = Path(source).expanduser()
    path.stat()
    kind = path.suffix.lower()
    if kind == ".zip":
        raise InputError(f"{path.name} is an archive; unpack it, and name the file of ratings")
    try:
        if kind in (".parquet", ".pq"):
            dataset = pq.ParquetDataset(path)
            _check_size(sum(part.count_rows() for part in dataset.fragments), path.name)
            return _from_frame(dataset.read_pandas().to_pandas(), path.name)
        if kind in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
            return _under_title(_from_workbook(path), width)
    except InputError:
        raise
    except (ValueError, CalamineError) as error:
        raise InputError(f"{path.name} cannot be read as a {kind} file: {error}") from None
    raw, lines = RawTable(path.name), _lines(path, encoding)
    start = next((line.strip() for line in lines if not _is_remark(line)), "")
    if start.startswith("[{") or start == "[":
        return _from_frame(_table(_records(raw, [(0, "".join(lines))], whole=True)), path.name)
    if start.startswith("{"):
        table = _table(_records(raw, (row for row in enumerate(lines) if not _is_remark(row[1]))))
        return RawTable(path.name, "line", table.set_axis(range(table.shape[1]), axis=1), [*table])
    raw.cells = _split(raw, lines, delimiter, width)
    return _under_title(raw, width)


def _check_size(rows: int, source: str) -> None:
    if rows > MAX_RATINGS:
        raise InputError(f"{source} has over {MAX_RATINGS:,} ratings; use a part of it")


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype("string[pyarrow]").fillna("").apply(lambda column: column.str.strip())


@seldom_collecting()
def _table(rows: Rows) -> pd.DataFrame:
    """Rows, as lists or as dictionaries, in a table of text."""
    rows, parts = iter(rows), []
    while chunk := dict(islice(rows, CHUNK)):
        cells: Any = list(chunk.values())
        if isinstance(cells[0], list):
            cells = dict(enumerate(zip_longest(*cells, fillvalue="")))
        parts.append(_as_text(pd.DataFrame(cells, list(chunk), dtype=object)))
    return pd.concat(parts).fillna("") if parts else pd.DataFrame()


def _from_frame(frame: pd.DataFrame, source: str) -> RawTable:
    _check_size(len(frame), source)
    frame = frame.reset_index([name for name in frame.index.names if name and name not in frame])
    cells = _as_text(frame.set_axis(range(frame.shape[1]), axis=1))
    cells.index = pd.RangeIndex(1, len(frame) + 1)
    return RawTable(source, "row", cells, [str(label) for label in frame.columns])


def _from_workbook(path: Path) -> RawTable:
    with warnings.catch_warnings():  # pandas leaves out an option that is nothing to us
        warnings.filterwarnings("ignore", ".*load_merged_cells", DeprecationWarning)
        sheets = pd.read_excel(
            path, None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    name = max(sheets, key=lambda name: len(sheets[name]))
    raw = RawTable(path.name, "row")
    if len(sheets) > 1:
        raw.notes.append(f"Of {len(sheets)} sheets only the longest is read: {name!r}.")
    # A workbook keeps 15 digits. Longer numbers get an exponent, which shows that they are rounded.
    cells = sheets[name].map(lambda cell: f"{cell:.15g}" if type(cell) is int else cell)
    raw.cells = _as_text(cells).rename(lambda row: row + 1)
    return raw


def _lines(path: Path, encoding: str) -> list[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding) as file:
            lines = [line.removeprefix("\ufeff") for line in islice(file, 2 * MAX_RATINGS + 3)]
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {encoding} text; save it as UTF-8, "
            "or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except LookupError:
        raise InputError(f"unknown encoding '{encoding}'") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path.name} is damaged or cut short: {error}") from None
    _check_size(max(len(lines) - lines.count("\n"), len(lines) // 2) - 1, path.name)
    if "\0" in "".join(lines[:1]):
        raise InputError(f"{path.name} is not UTF-8 text; if it is UTF-16, give --encoding utf-16")
    return lines


def _is_remark(line: str) -> bool:
    return line.isspace() or line.startswith(("#", "//", "```"))


def _records(raw: RawTable, texts: Rows, whole: bool = False) -> Rows:
    """The objects in these JSON texts, each of which comes with the number of lines above it."""
    for above, text in texts:
        try:
            found = json.loads(text.rstrip())
        except json.JSONDecodeError as error:
            raise raw.fault(above + error.lineno, f"this is not JSON: {error.msg}") from None
        for place, record in enumerate(found if whole else [found], above + 1):
            if not isinstance(record, dict):
                raise InputError(f"{raw.source}: record {place} is not a JSON object")
            yield place, record


def _split(raw: RawTable, lines: list[str], delimiter: str | None, width: int) -> pd.DataFrame:
    filled = [line for line in lines if not line.isspace()]
    sample = list(islice(dropwhile(lambda line: line[0] in "#%", filled), SAMPLE))
    mark = "\t" if delimiter in ("tab", r"\t") else delimiter or _delimiter(sample, width)
    if len(mark) > 1:
        return _split(raw, [line.replace(mark, "\x1f") for line in lines], "\x1f", width)
    quoting = [line for line in filled if '"' in line]
    # Databases write a quotation mark within a cell as \", where spreadsheets double it.
    escaped = re.compile(rf'\\"[^"\n{re.escape(mark)}]')
    escape = "\\" if any(map(escaped.search, quoting)) else None
    # Being strict stops an open quotation mark from swallowing the rows below it.
    reader = partial(
        csv.reader, delimiter=mark, escapechar=escape, skipinitialspace=True, strict=True
    )
    # If these lines have all the cells, no quotation mark has joined two lines or two cells.
    usual = mode([line.count(mark) for line in sample] or [0])
    if mark != " " and all(line.count(mark) == usual for line in quoting):
        return _table(enumerate(map(partial(_one_line, reader, mark), lines), 1))
    return _table(_numbered(raw, reader(lines)))


def _delimiter(sample: list[str], width: int) -> str:
    """The mark that gives the most rows one number of cells, of at least `width`.

    A comma loses a tie, as it may be a decimal comma. A space parts the cells only where nothing
    else does, as names, dates and text hold spaces.
    """
    rows = re.sub('"[^"]*"', "", "".join(sample)).split("\n")[: len(sample)]

    def agreeing(mark: str) -> int:
        widths = Counter(row.count(mark) + 1 for row in rows)
        return max((count for cells, count in widths.items() if cells >= width), default=0)

    best = max(("\t", "::", ";", "|", ","), key=agreeing)
    if 3 * agreeing(best) >= agreeing(" ") and agreeing(best):
        return best
    return " " if agreeing(" ") or width < 3 else _delimiter(sample, width - 1)


def _one_line(reader: Any, mark: str, line: str) -> list[str]:
    try:
        return next(reader([line])) if '"' in line else line.split(mark)
    except csv.Error:
        return [cell.strip().strip('"') for cell in line.split(mark)]


def _numbered(raw: RawTable, reader: Any) -> Rows:
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise raw.fault(line, f"{error}; is a quotation mark left open?") from None


def _under_title(raw: RawTable, width: int) -> RawTable:
    """The table begins at the first row that is no comment, and has `width` cells or more."""
    filled = (raw.cells != "").sum(axis=1)
    cells, filled = raw.cells[filled > 0], filled[filled > 0]
    start = 0
    if len(cells):
        top, usual = cells[0][:SAMPLE], filled.median()
        comment = top.str.match("[#%]") & ((filled[:SAMPLE] != usual) | (top.str.len() == 1))
        start = int(np.argmax((filled[:SAMPLE] >= width) & ~comment))
    if start:
        first, last, unit = cells.index[0], cells.index[start - 1], raw.unit.title()
        span = f"{unit}s {first} to {last} are" if start > 1 else f"{unit} {first} is"
        raw.notes.append(f"{span} above the table, and not read: {cells.iat[0, 0][:40]!r}.")
    raw.cells = cells[start:]
    return raw
