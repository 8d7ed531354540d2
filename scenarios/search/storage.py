"""Keeping a search's scores on disk as they come, so that an interrupted search loses none."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import optuna
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage

from agents.solvers.library import cache_folder
from analysis.files import backup_of
from market.support.errors import InputError
from market.support.words import counted
from scenarios.runner import identity
from scenarios.search.problem import SearchProblem
from scenarios.user_code.sources import digest_of

_OWN_CODE = "own code"


class StoredScores:
    """All that one command plays, kept as the attributes of a study in Optuna's storage.

    The file is named for Emptor's code, its libraries and the problems. It is a cache, so no fault
    of it ends a search.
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
        self._say = say
        self._study: optuna.Study | None = None
        if not reuse.allows(self.own_code):
            with suppress(OSError):
                path.rename(backup_of(path))
                if not reuse.fresh:
                    say(f"{identity.PLAYED_AGAIN} The earlier runs are kept in {path.parent}.")
        try:
            played_by = self._open(path)
        except Exception:
            # The file is missing or damaged, so it starts again.
            played_by = self.own_code
            self.scores.clear()
            with self._giving_up_on_failure():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(b"")
                self._open(path)
        if changed := identity.changed(played_by, self.own_code):
            raise InputError(f"--resume: the stored search was {changed}; leave --resume out")
        if runs := sum(map(len, self.scores.values())):
            say(f"Reusing {counted(runs, 'stored run')}; {reuse.fresh_option} plays them again.")

    def add(self, key: str, batch: dict[int, float]) -> None:
        """Keep the scores of some replications under a key."""
        self.scores[key] |= batch
        if self._study and batch:
            with self._giving_up_on_failure():
                self._study.set_user_attr(f"{key} {min(batch)}", [key, list(batch.items())])

    def _open(self, path: Path) -> dict[str, str]:
        """Read the scores, and return the user's code that played them."""
        with path.open("r+b") as file:
            # A crash may have cut the last line short.
            file.truncate(file.read().rfind(b"\n") + 1)
        # The default lock is a symbolic link, which Windows refuses to most users. One that a
        # killed search left behind is lifted after the grace period, in seconds.
        lock = JournalFileOpenLock(str(path), grace_period=3)
        storage = JournalStorage(JournalFileBackend(str(path), lock))
        self._study = optuna.create_study(storage=storage, study_name="scores", load_if_exists=True)
        stored = self._study.user_attrs
        played_by = dict(stored.pop(_OWN_CODE, self.own_code))
        for key, batch in stored.values():
            self.scores[key] |= {replication: float(score) for replication, score in batch}
        self._study.set_user_attr(_OWN_CODE, played_by)
        return played_by

    @contextmanager
    def _giving_up_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._study = None
            self._say(f"The cache cannot be written, so this search will not resume: {error}")
