import gc

from scenarios import run


def test_a_run_leaves_the_collector_as_it_was(tmp_path):
    before = gc.get_threshold(), gc.isenabled(), gc.get_freeze_count()
    few = {"replications": 1, "rounds": 2, "buyers": ["random"]}
    run("tiny", few, out=tmp_path, report=False, quiet=True)
    assert (gc.get_threshold(), gc.isenabled(), gc.get_freeze_count()) == before
