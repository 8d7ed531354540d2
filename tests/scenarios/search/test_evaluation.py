import pytest

import scenarios
from analysis.results.parts import Part
from scenarios.populate import populate
from scenarios.runner.workers import start_workers
from scenarios.search.evaluation import Utility, evaluate

MARKET = {"rounds": 2, "sellers": {"count": 9}, "buyers": ["majority", "random"]}


def test_one_set_of_workers_scores_batch_after_batch_as_plain_markets_do():
    with start_workers(1, None, calls=6) as workers:
        for seeds in (1, 2), (3,):
            batch = [scenarios.load(MARKET, {"seed": seed}) for seed in seeds]
            wanted = [Part(place, 4, 7) for place in range(len(batch))]
            scores = {
                (each.scenario, replication): value
                for each in evaluate(batch, wanted, Utility("majority"), workers)
                for replication, value in each.values.items()
            }
            assert len(scores) == 3 * len(batch)
            for (place, replication), value in scores.items():
                tasks = populate(batch[place], replication).run()["tasks"]
                assert value == pytest.approx(
                    tasks.groupby("label").expected_utility.mean().majority
                )
