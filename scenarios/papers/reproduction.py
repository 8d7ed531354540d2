"""Reproducing both papers."""

import json
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from analysis.files import write_atomically, write_output
from market.support.errors import InputError, unknown
from scenarios.papers import banking, sale
from scenarios.runner.workers import start_workers

PAPERS = {"sale": sale.reproduce, "banking": banking.reproduce}
# The SALE paper has this many problems to solve.
_MOST_JOBS = 11
# This file has the hash of each file that an earlier reproduction wrote.
_MANIFEST = ".reproduced.json"


def reproduce(
    out: str | Path = "results/papers",
    *,
    quick: bool = False,
    paper: str | None = None,
    jobs: int | None = None,
    tell: Callable[[str], object] = print,
) -> dict[str, pd.DataFrame]:
    """Write both papers' tables and figures into `out`, and return the tables by title.

    `paper` is "sale" or "banking", for one alone. `quick` gives rougher figures sooner. `jobs` is
    the number of processes, by default one for each core. An earlier reproduction's files are
    replaced. Any other file in the way is kept under a new name, and `tell` is called to say so.
    """
    if paper is not None and paper.lower() not in PAPERS:
        raise InputError(unknown("paper", paper, PAPERS))
    out = Path(out)
    out.mkdir(parents=True, exist_ok=True)
    ours: dict[str, str] = {}
    with suppress(OSError, ValueError, TypeError):
        ours = dict(json.loads((out / _MANIFEST).read_bytes()))

    tables: dict[str, pd.DataFrame] = {}
    for name in PAPERS if paper is None else [paper.lower()]:
        with TemporaryDirectory(dir=out, prefix=".draft-") as drafts:
            with start_workers(jobs, None, _MOST_JOBS) as workers:
                tables |= PAPERS[name](Path(drafts), quick, workers.map)
            for draft in sorted(Path(drafts).iterdir()):
                path, content = out / draft.name, draft.read_bytes()
                if path.is_file() and sha256(path.read_bytes()).hexdigest() == ours.get(path.name):
                    draft.replace(path)
                else:
                    write_output(path, content, tell)
                ours[path.name] = sha256(content).hexdigest()
        write_atomically(out / _MANIFEST, json.dumps(ours, indent=1))
    return tables
