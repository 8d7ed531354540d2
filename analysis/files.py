"""Writing files: whole or not at all, and with users' text kept as text."""

import errno
import gzip
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from market.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_LEASE_SECONDS = 10.0
_FORMATS = set(
    """.csv .tsv .txt .parquet .pq .feather .arrow .orc .h5 .hdf5 .xlsx .xls .ods .dta .sav .rds
    .mat .db .sqlite .json .jsonl .yaml .yml .toml .xml .html .tex .py .pkl .pickle .npy .npz .pomdp
    .pomdpx .dot .png .svg .pdf .jpg .jpeg .gz .bz2 .xz .zst .zip .7z .tar .tgz""".split()  # noqa: SIM905
)


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` in one step, so that a crash or a full disk never leaves half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")  # Parquet readers skip names with a leading dot
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_output(path: Path, content: bytes, tell: Callable[[str], object] | None = None) -> None:
    """Write a file that the user named. If it holds something else, that is kept as NAME.old1.EXT.

    `tell` is called to say so. By default that goes to the standard error stream.
    """
    if path.exists() and (old := path.read_bytes()) not in (b"", content):
        write_atomically(backup := backup_of(path), old)
        (tell or partial(print, file=sys.stderr))(f"What was in {path} is now in {backup}")
    write_atomically(path, content)


def backup_of(path: Path) -> Path:
    """The first free name of NAME.old1.EXT, NAME.old2.EXT and so on."""
    extension = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
    stem = path.name.removesuffix(extension)
    names = (path.with_name(f"{stem}.old{number}{extension}") for number in count(1))
    return next(name for name in names if not name.exists())


def require_format(path: Path, *suffixes: str) -> None:
    """Refuse a folder, or a name that promises another format. Unknown endings promise nothing."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    if path.suffix.lower() in _FORMATS and not path.name.lower().endswith(suffixes):
        endings = " or ".join(suffixes)
        raise InputError(f"{path} cannot be written as {path.suffix}; end its name in {endings}")


def table_encoder(path: Path) -> Callable[["pd.DataFrame"], bytes]:
    """What makes a table into the format that a file's name says: Parquet, TSV or else CSV."""
    require_format(path, ".csv", ".csv.gz", ".tsv", ".tsv.gz", ".txt", ".parquet", ".pq")
    name = path.name.lower()
    if name.endswith((".parquet", ".pq")):
        return lambda table: table.to_parquet(index=False)
    text = partial(to_csv, separator="\t" if name.endswith((".tsv", ".tsv.gz")) else ",")
    return (lambda table: gzip.compress(text(table), mtime=0)) if name.endswith(".gz") else text


def write_csv(table: "pd.DataFrame", path: Path) -> None:
    """Write a table into a folder of Emptor's own."""
    write_atomically(path, to_csv(table))


def to_csv(table: "pd.DataFrame", separator: str = ",") -> bytes:
    """A table without its index. Text that a spreadsheet would run gets a leading `'`."""
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].astype(object).map(_as_text)
    text = safe.to_csv(index=False, sep=separator, lineterminator="\r\n")
    # Excel reads accents rightly only after a byte order mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only process that writes here. The system lifts the lock if the process dies.

    Some network disks have no locks. There the holder keeps renewing a lease, and another process
    takes it over once it has seen no renewal for the length of the lease.
    """
    from filelock import FileLock, SoftFileLease, Timeout  # late, as it imports asyncio

    held: AbstractContextManager[object]
    try:
        try:
            held = FileLock(folder / ".lock", timeout=0, fallback_to_soft=False).acquire()
        except OSError as error:
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP):
                raise
            lease = SoftFileLease(folder / ".lease", lease_duration=_LEASE_SECONDS)
            held = lease.acquire(timeout=1.5 * _LEASE_SECONDS)
    except Timeout:
        raise InputError(f"another Emptor process is already working in {folder}") from None
    with held:
        yield
