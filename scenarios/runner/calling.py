"""A study with a language model. Its replications wait on the server side by side, in threads."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits

from agents.llm.buyer import TRIES
from agents.llm.calls import CALLS_FILE, TOKENS, Calls, connect
from analysis.results.parts import Part
from market.support.words import counted
from scenarios.runner.points import Point
from scenarios.runner.workers import Pool


class Threads(Pool):
    """Threads of this process, which alone holds the key and writes the file of calls."""

    apart = False

    def _start(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._size)

    def close(self) -> None:
        """Calls under way are paid for, so their replies are waited for."""
        self._executor.shutdown(cancel_futures=True)


@contextmanager
def calling(
    points: list[Point], wanted: list[Part], folder: Path, tell: Callable[[str], None]
) -> Iterator[Threads]:
    """Workers for the wanted replications. It tells the limit on their calls, and their total."""
    calls, sizes = Calls(folder / CALLS_FILE), []
    needed, allowed = Counter[str](), Counter[str]()
    for part in wanted:
        scenario = points[part.point].scenario
        scenario.calls(calls, part.point)
        for entry in scenario.language_models:
            buyer, label = scenario.factory(entry)(), entry.label
            tasks = len(part) * scenario.rounds * entry.count
            tries = (scenario.rules().max_queries + 1) * TRIES * (buyer.retries + 1)
            needed[label] += tasks * tries
            allowed[label] = max(allowed[label], buyer.max_calls - calls.sent[label])
            sizes.append(buyer.concurrency)
    if needed and not calls.replies:
        connect()
    for label in needed:
        tell(f"{label} may make up to {counted(min(needed[label], allowed[label]), 'call')}.")
    before, threads = calls.sent.total(), Threads(min(sizes, default=1))
    # Each thread sets this limit and then restores what it found, which must be the same.
    with threadpool_limits(1):
        try:
            yield threads
        finally:
            calls.stopped = "the run was stopped"
            threads.close()
            tokens = sum(reply[name] for reply in calls.replies.values() for name in TOKENS)
            tell(
                f"Made {counted(calls.sent.total() - before, 'call')}. {CALLS_FILE} now holds "
                f"{calls.sent.total():,}, with {counted(tokens, 'token')}."
            )
