"""Keeping a search's scores on disk as they come, so that an interrupted search loses none."""

import json
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage

from agents.solvers.library import cache_folder
from scenarios.runner import identity, provenance
from scenarios.search.problem import SearchProblem

_OWN_CODE = "own code"


def storage_path(problem: SearchProblem) -> Path:
    """A file in the cache, named for Emptor's code, its libraries and the problem."""
    terms = [
        provenance.code_digest(),
        json.dumps(provenance.versions(), sort_keys=True),
        identity.fingerprint(problem.markets),
        json.dumps([[point.number, *point.settings] for point in problem.markets]),
        pickle.dumps(problem.objective).hex(),
    ]
    return cache_folder() / f"search-{provenance.digest_of(terms)}.log"


class StoredScores:
    """Scores by key and replication, kept as the attributes of a study in Optuna's storage.

    The file is a cache, so no fault of it ends a search. `tell` hears if it cannot be written.
    """

    def __init__(self, path: Path, own_code: dict[str, str], tell: Callable[[str], object]) -> None:
        self._path, self._tell = path, tell
        self.own_code = own_code
        """The user's code that played the scores, as `identity.own_code` gives it."""
        self.scores: dict[tuple[str, int], float] = {}
        self._study: optuna.Study | None = None
        try:
            self._open()
        except Exception:
            # The file is missing or damaged, so it starts again.
            with self._giving_up_on_failure():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(b"")
                self._open()
        self._write(_OWN_CODE, self.own_code)

    def add(self, key: str, batch: dict[int, float]) -> None:
        """Keep the scores of some replications under a key."""
        self.scores |= {(key, replication): score for replication, score in batch.items()}
        if batch:
            self._write(f"{key} {min(batch)}", [key, list(batch.items())])

    def _open(self) -> None:
        """Read the file, less a last line that a crash cut short."""
        content, file = self._path.read_bytes(), str(self._path)
        if not content.endswith(b"\n"):
            os.truncate(file, content.rfind(b"\n") + 1)
        # The default lock is a symbolic link, which Windows refuses to most users. One that a
        # killed search left behind is lifted after the grace period, in seconds.
        lock = JournalFileOpenLock(file, grace_period=3)
        storage = JournalStorage(JournalFileBackend(file, lock))
        study = optuna.create_study(storage=storage, study_name="scores", load_if_exists=True)
        stored = study.user_attrs
        own_code = dict(stored.pop(_OWN_CODE, self.own_code))
        self.scores = {(key, r): float(v) for key, batch in stored.values() for r, v in batch}
        self._study, self.own_code = study, own_code

    def _write(self, name: str, value: Any) -> None:
        if self._study:
            with self._giving_up_on_failure():
                self._study.set_user_attr(name, value)

    @contextmanager
    def _giving_up_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._study = None
            self._tell(f"The cache cannot be written, so this search will not resume: {error}")
