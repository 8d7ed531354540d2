"""Keeping a search's scores on disk as they come, so that an interrupted search loses none."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock

from agents.solvers.library import cache_folder
from analysis.files import backup_of
from market.support.errors import InputError
from market.support.words import counted
from scenarios.runner import identity
from scenarios.search.problem import SearchProblem
from scenarios.user_code.sources import digest_of


class StoredScores:
    """All that one command plays, kept in a file of Optuna's journal storage.

    The file is named for Emptor's code, its libraries and the problems. Its first entry tells the
    user's code that played it. It is a cache, so no fault of it ends a search.
    """

    def __init__(
        self, problems: Sequence[SearchProblem], reuse: identity.Reuse, say: Callable[[str], None]
    ) -> None:
        terms = [identity.code_digest(), json.dumps(identity.versions(), sort_keys=True)]
        name = digest_of(terms + [problem.digest for problem in problems])
        path = cache_folder() / f"search-{name}.log"
        self.own_code = identity.own_code([m for problem in problems for m in problem.markets])
        self.scores: defaultdict[str, dict[int, float]] = defaultdict(dict)
        """Each key has a score for each replication that has been played."""
        self._path, self._say, self._writable = path, say, True
        if not reuse.allows(self.own_code):
            with suppress(OSError):
                path.rename(backup_of(path))
                if not reuse.fresh:
                    say(f"{identity.PLAYED_AGAIN} The earlier runs are kept in {path.parent}.")
        try:
            played_by = self._read()
        except Exception:
            # The file is missing or damaged, so it starts again.
            played_by = self.own_code
            self.scores.clear()
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink()
            self._append(self.own_code)
        if changed := identity.changed(played_by, self.own_code):
            raise InputError(f"--resume: the stored search was {changed}; leave --resume out")
        if runs := sum(map(len, self.scores.values())):
            say(f"Reusing {counted(runs, 'stored run')}; {reuse.fresh_option} plays them again.")

    def add(self, key: str, batch: dict[int, float]) -> None:
        """Keep the scores of some replications under a key."""
        self.scores[key] |= batch
        self._append({"key": key, "scores": list(batch.items())})

    def _read(self) -> dict[str, str]:
        """Read the scores, and return the user's code that played them."""
        with self._path.open("r+b") as file:
            # A crash may have cut the last line short.
            file.truncate(file.read().rfind(b"\n") + 1)
        played_by, *batches = JournalFileBackend(str(self._path)).read_logs(0)
        for batch in batches:
            self.scores[batch["key"]] |= {number: float(score) for number, score in batch["scores"]}
        return dict(played_by)

    def _append(self, entry: dict[str, Any]) -> None:
        # The default lock is a symbolic link, which Windows refuses to most users. One that a
        # killed search left behind is lifted after the grace period, in seconds.
        lock = JournalFileOpenLock(str(self._path), grace_period=3)
        try:
            if self._writable:
                JournalFileBackend(str(self._path), lock).append_logs([entry])
        except Exception as error:
            self._writable = False
            self._say(f"The cache cannot be written, so this search will not resume: {error}")
