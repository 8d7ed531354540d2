"""The market in Mesa's stock page: `solara run examples/mesa_app.py`."""

from mesa.visualization import Slider, SolaraViz, make_plot_component

from scenarios import MarketModel

LABELS = ["travos", "majority", "random"]
FIXED = {"source": "honest-majority", "overrides": {"buyers": LABELS}}

page = SolaraViz(
    MarketModel(**FIXED, seed=1),
    components=[
        make_plot_component([f"{label} expected_utility" for label in LABELS]),
        make_plot_component([f"{label} queries" for label in LABELS]),
    ],
    model_params=FIXED
    | {
        "seed": Slider("Seed", 1, 1, 100),
        "advisors.deceptive": Slider("Deceptive advisors", 7, 0, 30),
    },
    render_interval=20,
)
