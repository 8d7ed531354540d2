"""The market among Mesa's own tools."""

import mesa
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import scenarios
from market import InputError
from scenarios import MarketModel
from scenarios.populate import populate

QUICK = {"seed": 1, "rounds": 4, "buyers": ["travos", "random"]}


def test_it_gives_the_rows_of_a_studys_first_replication(tmp_path):
    keys = QUICK | {"replications": 2, "bankers": [{"confidence": 0.5}]}
    study = scenarios.run(
        "tiny", keys | {"seed": 7}, out=tmp_path, jobs=1, report=False, quiet=True
    )
    model = MarketModel("tiny", keys, 7)
    model.run_model()
    for name, rows in model.tables().items():
        assert_frame_equal(rows, study.table(name).query("replication == 0"))
    table, scores = model.datacollector.get_model_vars_dataframe(), study.scores
    scores = scores.query("replication == 0").set_index("label")
    assert len(table) == model.steps + 1
    assert table["travos utility"].iloc[-1] == pytest.approx(scores["utility"]["travos"])
    assert table["fixed 0.5 payoff"].iloc[-1] == pytest.approx(scores["payoff"]["fixed 0.5"])


def test_a_study_runs_a_mesa_model_and_collects_nothing():
    model = populate(QUICK)
    assert isinstance(model, mesa.Model) and not hasattr(model, "datacollector")


@pytest.mark.parametrize("processes", [1, 2])
def test_batch_run_reports_the_end_of_each_run(processes):
    sweep = {"source": "tiny", "overrides": [QUICK], "seed": [1, 2], "advisors.deceptive": [0, 5]}
    rows = pd.DataFrame(mesa.batch_run(MarketModel, sweep, processes, display_progress=False))
    runs = rows.groupby(["seed", "advisors.deceptive"])
    assert len(runs) == 4
    for (seed, liars), run in runs:
        keys = QUICK | {"seed": seed, "advisors.deceptive": liars}
        tasks = populate(scenarios.load("tiny", keys)).run()["tasks"].query("label == 'travos'")
        assert (run["truth"] == "deceptive").sum() == liars
        assert run["travos utility"].iloc[0] == pytest.approx(tasks["utility"].mean())
        assert run.query("label == 'travos'")["queries"].item() == tasks["queries"].mean()


def test_a_subclass_adds_an_agent_and_reporters():
    class Clock(mesa.Agent):
        ticks = 0

    class Timed(MarketModel):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.clock = Clock(self)
            self.datacollector.model_reporters["ticks"] = lambda model: model.clock.ticks
            self.datacollector.agent_reporters["ticks"] = lambda agent: getattr(agent, "ticks", 0)

        def step(self):
            super().step()
            self.clock.ticks += 1

    model = Timed(source="tiny", **QUICK)
    assert_frame_equal(model.run()["tasks"], MarketModel("tiny", QUICK).run()["tasks"])
    ticks = [*range(model.tick + 1), model.tick]
    assert model.datacollector.get_model_vars_dataframe()["ticks"].tolist() == ticks
    agents = model.datacollector.get_agent_vars_dataframe()
    assert agents.query("role == 'clock'")["ticks"].tolist() == ticks


def test_steps_after_the_last_round_play_and_collect_nothing():
    for model in MarketModel("tiny", QUICK), populate(QUICK):
        tasks, ticks = model.run()["tasks"], model.tick
        for _ in range(50):
            model.step()
        assert (model.round, model.tick, model.running) == (4, ticks, False)
        assert_frame_equal(model.tables()["tasks"], tasks)


@pytest.mark.skipif(not hasattr(mesa.Model, "run_for"), reason="it came after Mesa 3.3")
def test_run_for_takes_one_row_a_step_and_stops_at_the_last_round():
    model, stepped = MarketModel("tiny", QUICK), MarketModel("tiny", QUICK)
    model.run_for(3)
    model.step()
    model.step()
    steps = model.datacollector.get_agent_vars_dataframe().index.unique("Step")
    assert list(steps) == [0, 1, 2, 3, 4, 5]
    model.run_for(200)
    stepped.run()
    assert_frame_equal(*(m.datacollector.get_model_vars_dataframe() for m in (model, stepped)))


@pytest.mark.filterwarnings("ignore:The `iterations` keyword")
def test_unseeded_runs_differ_and_each_records_the_seed_that_repeats_it():
    keys = {"source": "tiny", "rounds": 4, "buyers": [["travos"]]}
    rows = pd.DataFrame(mesa.batch_run(MarketModel, keys, iterations=3, display_progress=False))
    assert rows["seed"].nunique() == 3 and rows["finished"].all()
    for seed, run in rows.groupby("seed"):
        tasks = MarketModel("tiny", seed=seed, rounds=4, buyers=["travos"]).run()["tasks"]
        assert run["travos utility"].iloc[0] == pytest.approx(tasks["utility"].mean())


def test_a_seed_counts_wherever_it_is_stated_and_no_built_in_states_one():
    for source in QUICK, scenarios.load("tiny", {"seed": 1}):
        assert MarketModel(source, seed=None).seed == 1
    for name in scenarios.builtins():
        assert "seed" not in scenarios.load(name).model_fields_set, name


def test_a_run_that_batch_run_cut_short_is_not_finished():
    keys = {"source": "tiny", "rounds": [1, 50], "buyers": [["random"]]}
    rows = pd.DataFrame(mesa.batch_run(MarketModel, keys, max_steps=9, display_progress=False))
    assert rows.groupby("rounds")["finished"].any().to_dict() == {1: True, 50: False}


def test_a_wrong_keyword_is_named():
    with pytest.raises(InputError, match="did you mean 'rounds'"):
        MarketModel("tiny", ronuds=3)


def test_solara_viz_steps_and_resets():
    import ipyvuetify
    import solara
    from mesa.visualization import Slider, SolaraViz, make_plot_component

    models = []

    def watch(model):
        models.append(model)
        return solara.Text("")

    parameters = {
        "source": "tiny",
        "overrides": QUICK,
        "advisors.honest": Slider("honest", 4, 0, 9),
    }
    components = [make_plot_component("random utility"), watch]
    page = SolaraViz(MarketModel("tiny", QUICK), components=components, model_params=parameters)
    _, context = solara.render(solara.AppLayout(children=[page]), handle_error=False)
    context.find(ipyvuetify.Btn, children=["Step"]).widget.click()
    assert models[-1].tick == 1
    context.find(ipyvuetify.Btn, children=["Reset"]).widget.click()
    assert (models[-1].tick, len(models[-1].advisors.everybody)) == (0, 6)
    context.close()
