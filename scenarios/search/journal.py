"""The scores of a search, kept on disk as they come, so that an interrupted one loses none."""

import json
import pickle
from contextlib import suppress
from pathlib import Path

from agents.solvers.library import cache_folder
from scenarios.runner import identity, inputs, provenance
from scenarios.runner.workers import Workers
from scenarios.search.evaluation import Scores
from scenarios.search.problem import Problem


def journal_path(problem: Problem) -> Path:
    """A file that is named for all that decides a score: code, libraries and markets."""
    sources = identity.sources_of(problem.markets)
    terms = [
        provenance.code_digest(),
        json.dumps(provenance.versions(sources), sort_keys=True),
        identity.fingerprint(list(problem.markets)),
        json.dumps([[point.number, *point.settings] for point in problem.markets]),
        pickle.dumps(problem.objective).hex(),
    ]
    return cache_folder() / f"search-{provenance.digest_of(terms)}.jsonl"


class Journal:
    """A file of JSON lines, each a batch of scores."""

    def __init__(self, path: Path, workers: Workers) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        self.scores: dict[tuple[str, int], float] = {}  # by key and replication
        if path.exists():
            self._read(workers)

    def add(self, key: str, scores: Scores) -> None:
        """Keep a batch's scores under a key."""
        self.scores |= {(key, replication): v for replication, v in scores.values.items()}
        line = json.dumps([key, list(scores.values.items()), sorted(scores.reads)])
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"\n{line}")  # a line that a crash cut short stays apart from the next

    def _read(self, workers: Workers) -> None:
        """Take up the whole lines whose data files are unchanged."""
        lines = []
        for line in self._path.read_bytes().splitlines():
            with suppress(ValueError):
                lines.append(json.loads(line))
        paths = {path for *_, reads in lines for path, _ in reads}
        now = workers.submit(inputs.digests, paths).result() if paths else {}
        for key, values, reads in lines:
            if all(now[path] == digest for path, digest in reads):
                self.scores |= {(key, replication): value for replication, value in values}
