"""The market among Mesa's own tools."""

import mesa
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import scenarios
from market import InputError
from scenarios import MarketModel
from scenarios.populate import populate

QUICK = {"rounds": 4, "buyers": ["travos", "random"]}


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
