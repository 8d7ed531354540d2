"""A drawing of a belief hierarchy, and of how much each model weighed in one decision."""

from collections.abc import Mapping

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from agents.hierarchy import Explanation
from analysis.graph_drawing import box_size, draw_arrow, draw_box, layered_layout
from analysis.style import FAINT, INK, STRATEGY_STYLES, new_figure, plain, styled
from analysis.text import true_minus
from market.support.arrays import Floats

COLOUR = STRATEGY_STYLES["hierarchy"].colour
SHADES = LinearSegmentedColormap.from_list("weight", ["white", "#7fceb9"])
# These are the inches between models. One unit of the graph's axes is an inch.
COLUMN, ROW = 1.7, 0.95
HALF_BOX = box_size(["name"], ["confidence"]) * (0, 0.5)
BARS_WIDTH = 3.9
MAX_INCHES = 30  # a larger hierarchy is squeezed to fit
SHOWN_ACTIONS = 4


@styled()
def draw_hierarchy(explanation: Explanation, user: str = "user") -> Figure:
    """The models with their confidences and links, beside the weight that each had in the choice.

    As in Jamroga's figures, the most general models are at the top and the `user` at the bottom.
    Each model sits one row above its highest child.
    """
    hierarchy = explanation.hierarchy
    links = nx.DiGraph({name: list(parents) for name, parents in hierarchy.parents.items()})
    layers = [sorted(layer) for layer in nx.topological_generations(links)]
    places = layered_layout(layers, np.array([COLUMN, ROW]))
    width, height = max(map(len, layers)) * COLUMN + 0.8, len(layers) * ROW + 0.45
    tall = max(height + 0.7, 0.3 * len(places) + 1)
    figure = new_figure(min(width + BARS_WIDTH, MAX_INCHES), min(tall, MAX_INCHES))
    graph, bars = figure.subplots(1, 2, width_ratios=[width, BARS_WIDTH - 1.2])
    graph.set(xlim=(-width / 2, width / 2), ylim=(-1, height - 1))
    graph.set_axis_off()

    bottoms = {name: place - HALF_BOX for name, place in places.items()}
    graph.text(0, -0.8, plain(user, 30, 1), ha="center", va="center", style="italic")
    _draw_links(graph, np.array([0, -0.7]), hierarchy.user, bottoms)
    for name, weight in explanation.weights.items():
        lines = [plain(name, 17, 1)], [f"confidence {explanation.confidences.get(name, 1):.2f}"]
        draw_box(graph, places[name], *lines, fc=SHADES(float(weight)), ec=INK)
        _draw_links(graph, places[name] + HALF_BOX, hierarchy.parents[name], bottoms)
    _draw_weights(bars, explanation, [name for layer in reversed(layers) for name in layer])

    ranked = sorted(explanation.evaluations.items(), key=lambda item: -item[1])[:SHOWN_ACTIONS]
    rated = ",  ".join(f"E({plain(action, 20, 1)}) = {_number(value)}" for action, value in ranked)
    figure.suptitle(rated, x=0.01, ha="left", fontweight="bold", fontsize=10)
    return figure


def _draw_links(
    axes: Axes, tail: Floats, links: Mapping[str, float], bottoms: dict[str, Floats]
) -> None:
    """Arrows up to the parents. One that skips a row bends around it."""
    for parent, mu in links.items():
        x, rise = bottoms[parent][0], bottoms[parent][1] - tail[1]
        detour = max(1.1 * COLUMN - 1.6 * abs(x - tail[0]), 0.3)
        bend = 0 if rise < ROW else np.copysign(detour / rise, x + tail[0])
        width, dash = 0.5 + 1.2 * mu, "-" if mu else ":"
        label = f"μ {mu:.2g}" * (len(links) > 1)
        draw_arrow(axes, tail, bottoms[parent], bend, label, FAINT, lw=width, ls=dash)


def _draw_weights(axes: Axes, explanation: Explanation, names: list[str]) -> None:
    weights, choice = explanation.weights, explanation.choice
    bars = axes.barh(range(len(names)), [weights[name] for name in names], 0.55, color=COLOUR)
    terms = [f"{weights[n]:.1%} × {_number(explanation.values[n][choice])}" for n in names]
    axes.bar_label(bars, terms, padding=4, size=8)
    axes.set_yticks(range(len(names)), [plain(name, 18) for name in names])
    axes.set_xticks([0, 0.5, 1], ["0%", "50%", "100%"])
    axes.set(xlim=(0, 1.55), ylim=(len(names) - 0.5, -0.5))
    axes.set_xlabel(f"Weight × the model’s value of\n“{plain(choice, 30, 1)}”", loc="left")
    axes.spines["bottom"].set_bounds(0, 1)
    axes.grid(False)


def _number(value: float) -> str:
    return true_minus(format(value, ",.0f" if 100 <= abs(value) < 1e5 else ".3g"))
