"""Boxes and arrows in layers, for a policy or a hierarchy. One unit of the axes is an inch."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from market.support.arrays import Floats

Node = TypeVar("Node", bound=Hashable)
# Text of 7 points needs this many inches for a line and for a letter.
_LINE, _LETTER = 0.135, 0.062


def layered_layout(layers: Sequence[Sequence[Node]], pitch: Floats) -> dict[Node, Floats]:
    """Each node's centre, `pitch` (x, y) apart, in rows that are centred and start at y = 0."""
    return {
        node: pitch * (place - (len(layer) - 1) / 2, row)
        for row, layer in enumerate(layers)
        for place, node in enumerate(layer)
    }


def box_size(heading: list[str], body: list[str]) -> Floats:
    """The width and height that these bold and plain lines need."""
    letters = max([1.2 * len(line) for line in heading] + [0.93 * len(line) for line in body])
    return np.array([letters * _LETTER + 0.16, (len(heading) + len(body)) * _LINE + 0.14])


def draw_box(ax: Axes, centre: Floats, heading: list[str], body: list[str], **style: Any) -> None:
    """A rounded box of `box_size`."""
    size, shape = box_size(heading, body), "round,pad=0,rounding_size=0.06"
    corner = tuple(centre - size / 2)
    ax.add_patch(FancyBboxPatch(corner, size[0], size[1], shape, zorder=3, **style))
    for number, line in enumerate(heading + body):
        height = centre[1] + size[1] / 2 - 0.07 - (number + 0.5) * _LINE
        font = {"size": 7.5, "weight": "bold"} if number < len(heading) else {"size": 7}
        ax.text(centre[0], height, line, font, ha="center", va="center", zorder=4)


def draw_arrow(
    ax: Axes, tail: Floats, head: Floats, bend: float, label: str, color: str, **style: Any
) -> None:
    """A quadratic Bézier arc, labelled short of its middle, where arrows cross.

    `bend` is Matplotlib's `rad`.
    """
    style |= {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "mutation_scale": 8}
    ax.add_patch(FancyArrowPatch(tuple(tail), tuple(head), color=color, shrinkA=0, **style))
    control = (tail + head) / 2 + bend * (head - tail)[::-1] * (1, -1)
    along = 0.5 if np.isclose(tail[0], head[0]) else 0.36
    x, y = (1 - along) ** 2 * tail + 2 * along * (1 - along) * control + along**2 * head
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}
    ax.text(x, y, label, size=7, color=color, ha="center", va="center", bbox=backing, zorder=5)
