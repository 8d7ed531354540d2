"""Taking a folder for a run: its own to resume, or a free one, and never another run's."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from agents.llm.calls import CALLS_FILE
from analysis.files import backup_of, locked, write_atomically
from analysis.results import parts
from analysis.results.parts import Part
from analysis.results.record import Record
from market.support.errors import InputError
from market.support.words import counted
from scenarios.runner import identity
from scenarios.runner.display import Display

_REPORTS = ["summary.csv", "summary.tex", "comparisons.csv", "report.html", "figures"]
_REPORTS += ["standings.csv", "standings.tex", "sensitivity.csv", "replies.csv"]
_REPORTS += ["platform.csv", "platform-comparisons.csv", "sellers.csv"]


class Taken(InputError):
    """The folder holds other work."""


@dataclass(frozen=True)
class Store:
    """Where a run is to be stored, and on what terms. `origin` is the scenario's own file."""

    record: Record
    origin: Path | None
    reuse: identity.Reuse
    display: Display

    @contextmanager
    def claim(self, out: Path | None, default: Path) -> Iterator[tuple[Path, list[Part]]]:
        """Lock a folder and set it up. Yields it, and the parts that it still lacks.

        Without `out` it is `default`, or DEFAULT-2 and so on if that holds another run.
        """
        earlier = [] if out else self._earlier(default)
        tell, passed_over = self.display.tell, None
        paid = None  # These calls to a language model serve again, though the rows do not.
        if not self.reuse.allows(self.record.own_code):
            if earlier and not self.reuse.fresh:
                tell(f"{identity.PLAYED_AGAIN} The earlier rows stay in {earlier[-1]}")
                paid = earlier[-1] / CALLS_FILE
            earlier = []
        elif earlier and self.record.own_code:
            # An older folder may hold rows from before a change to what the user's code reads.
            out = earlier[-1]
        for folder in [out] if out else chain(earlier, _new_folders(default)):
            with ExitStack() as stack:
                try:
                    self._check_owner(folder)
                    folder.mkdir(parents=True, exist_ok=True)
                    stack.enter_context(locked(folder))
                    wanted = self._prepare(folder)
                except Taken as error:
                    if out:
                        way = f", or start afresh with {self.reuse.fresh_option}" * _has_run(folder)
                        raise InputError(f"{error}; choose another --out{way}") from None
                    passed_over = error
                    continue
                if paid and paid.exists():
                    shutil.copy(paid, folder)
                if stored := self.record.runs - sum(map(len, wanted)):
                    reused, fresh = counted(stored, "run"), self.reuse.fresh_option
                    tell(f"Reusing {reused} stored in {folder}; {fresh} plays them again.")
                elif passed_over:
                    tell(f"{passed_over}, so this run starts in a new folder.")
                yield folder, wanted
                return

    def _earlier(self, default: Path) -> list[Path]:
        """The folders of this name that hold this scenario, with the latest run last."""
        found = []
        for folder in default.parent.glob(f"{default.name}*"):
            with suppress(InputError, OSError):
                named = re.fullmatch(rf"{default.name}(-\d+)?", folder.name)
                if named and Record.read(folder).fingerprint == self.record.fingerprint:
                    found.append(((folder / "run.json").stat().st_mtime_ns, folder))
        return [folder for _, folder in sorted(found)]

    def _check_owner(self, folder: Path) -> Record | None:
        """The record of the run that the folder holds, if there is one."""
        if folder.exists() and not folder.is_dir():
            raise Taken(f"{folder} is a file")
        if _has_run(folder):
            old = Record.read(folder)
            if not self.reuse.fresh and (reason := self._difference(old)):
                raise Taken(f"{folder} holds {reason}")
            return old
        new = self.record
        others = [path.name for path in _outputs(folder, new)]
        others += [name for name, text in new.sources.items() if _differs(folder / name, text)]
        if others:
            raise Taken(f"{folder} is no results folder, and a run would overwrite its {others[0]}")
        return None

    def _difference(self, old: Record) -> str | None:
        """Why a run's rows must not be mixed with this run's, if they must not."""
        new = self.record
        if old.code != new.code:
            return f"rows from another version of Emptor's code (then {old.versions.get('emptor')})"
        for path, digest in new.recorded.items():
            if old.recorded.get(path, digest) != digest:
                return f"rows made before {Path(path).name} changed"
        if old.fingerprint != new.fingerprint:
            return f"the results of a different scenario{_change(old.sources, new.sources)}"
        if other := identity.difference(old.versions, new.versions):
            return f"rows made with {other}"
        if changed := identity.changed(old.own_code, new.own_code):
            return f"rows {changed}{_change(old.sources, new.sources)}"
        return None

    def _prepare(self, folder: Path) -> list[Part]:
        # Another process may have written to the folder before it was locked.
        record, old = self.record, self._check_owner(folder)
        if old and not self.reuse.allows(record.own_code):
            if not self.reuse.fresh:
                self.display.tell(identity.PLAYED_AGAIN)
            backup = _set_aside(folder, old, record)
            if self.reuse.fresh and (folder / CALLS_FILE).exists():
                (folder / CALLS_FILE).rename(backup / CALLS_FILE)
            self.display.tell(f"What was in {folder} is now in {backup}")
        elif old:
            record.rows = old.rows
        whole, broken = parts.stored(folder, record.tables)
        if any(part.stop > record.points[part.point].replications for part in whole):
            raise Taken(
                f"{folder} holds more replications of this scenario than the "
                f"{record.points[0].replications:,} asked for, and `emptor report` shows them all"
            )
        played: list[set[int]] = [set() for _ in record.points]
        for part in whole:
            played[part.point].update(part.replications)
        counts = enumerate(place.replications for place in record.points)
        wanted = [gap for point, n in counts for gap in Part(point, 0, n).without(played[point])]
        if wanted and any(parts.is_merged(folder, table) for table in record.tables):
            raise Taken(f"{folder} holds a merged table, to which no rows can be added")
        for path in [*broken, *folder.glob("*.parquet/.*.draft")]:
            path.unlink()
        for name, text in record.sources.items():
            self._write_source(folder / name, text, old.sources.get(name) if old else None)
        record.write(folder)
        return wanted

    def _write_source(self, path: Path, text: str, before: str | None) -> None:
        """Write the scenario or a user's file, unless the user has edited the one that is there."""
        if not path.exists() or _differs(path, text):
            in_use = path.exists() and self.origin is not None and path.samefile(self.origin)
            if _differs(path, before) and (in_use or not self.reuse.fresh):
                self.display.tell(f"{path} keeps your edits. run.json holds it as it was run.")
            else:
                write_atomically(path, text)


def _new_folders(default: Path) -> Iterator[Path]:
    """Make DEFAULT, DEFAULT-2 and so on, skipping those that exist."""
    default.parent.mkdir(exist_ok=True)
    for number in count(1):
        folder = default.with_name(f"{default.name}-{number}") if number > 1 else default
        with suppress(FileExistsError):
            folder.mkdir()
            yield folder


def _has_run(folder: Path) -> bool:
    return (folder / "run.json").exists()


def _outputs(folder: Path, record: Record) -> list[Path]:
    """The tables and reports that are in a folder."""
    paths = {folder / name for name in [*_REPORTS, *(f"{t}.parquet" for t in record.tables)]}
    paths |= {path.parent for path in folder.glob("*.parquet/p*-r*.parquet")}
    return sorted(path for path in paths if path.exists())


def _set_aside(folder: Path, old: Record, new: Record) -> Path:
    """Move a run into a new folder within its own. Its sources may be in use, so are copied."""
    backup = backup_of(folder / "run")
    backup.mkdir()
    for name in {"run.json", "scenario.toml", *old.files, *new.files}:
        if (folder / name).exists():
            shutil.copy2(folder / name, backup)
    for path in _outputs(folder, old):
        path.rename(backup / path.name)
    return backup


def _differs(path: Path, text: str | None) -> bool:
    return path.exists() and path.read_text("utf-8-sig", errors="replace") != text


def _change(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """The first line that differs, as a hint."""
    for name, text in new.items():
        for then, now in zip(old.get(name, "").splitlines(), text.splitlines(), strict=False):
            if then != now and not then.startswith(("title =", "description =", "replications =")):
                return f" (its {name} has `{then.strip()[:60]}` for `{now.strip()[:60]}`)"
    return ""
