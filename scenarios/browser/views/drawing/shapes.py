"""The shapes in the picture of the market: crowds, rows, names and arrows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import ceil, hypot, sqrt
from typing import TypeVar

from markupsafe import Markup

from analysis.style import ink_on
from scenarios.browser.views.drawing.markup import tag

MARGIN = 4
# A crowd of sellers or advisors is cut to this many.
MAX_DRAWN = 3000
# Members of a crowd that stand at least this far apart have room for their numbers.
NUMBERED_PITCH = 22

Name = TypeVar("Name")
Point = tuple[float, float]


class Grid:
    """Places for a crowd, with names rising from left to right."""

    def __init__(self, names: Sequence[int], top: float, size: Point, widest: float) -> None:
        names, width, height = names[:MAX_DRAWN], size[0] - 2 * MARGIN, size[1]
        ideal = sqrt(len(names) * height / width) if len(names) * NUMBERED_PITCH > width else 1
        shapes = [(rows, ceil(len(names) / rows) or 1) for rows in (int(ideal), ceil(ideal))]
        rows, across = max(shapes, key=lambda shape: min(height / shape[0], width / shape[1]))
        pitch, step = min(height / rows, width / across, widest), min(width / across, 3 * widest)
        x, y = (size[0] - step * (across - 1)) / 2, top + (height - pitch * (rows - 1)) / 2
        self.places = {
            name: (x + step * (i // rows), y + pitch * (i % rows)) for i, name in enumerate(names)
        }
        self.pitch, self.top = pitch, y - pitch / 2
        self.roomy = pitch >= NUMBERED_PITCH

    def crowd(self, colour: Callable[[int], str], cap: str) -> Iterator[Markup]:
        """A spot for each member, with a "round" or "square" cap."""
        spots = ((colour(name), place, 0.0) for name, place in self.places.items())
        return strokes(spots, self.pitch * 0.86, stroke_linecap=cap)


def strokes(
    lines: Iterable[tuple[str, Point, float]], width: float, **attributes: object
) -> Iterator[Markup]:
    """Upright lines, each given as its colour, its foot and its height.

    They make one path for each colour, which keeps thousands of them cheap for the browser.
    """
    paths = defaultdict(list)
    for colour, (x, y), height in lines:
        paths[colour].append(f"M{x:.1f} {y:.1f}v{-height:.1f}")
    for colour, path in paths.items():
        yield tag("path", d="".join(path), stroke=colour, stroke_width=width, **attributes)


def marks(signs: Sequence[tuple[str, Point]], size: float) -> Markup:
    """One-letter signs, each at its place."""
    x, y = (" ".join(f"{place[axis]:.1f}" for _, place in signs) or None for axis in (0, 1))
    return tag("text.marks", "".join(sign for sign, _ in signs), x=x, y=y, font_size=size)


def in_a_row(names: Sequence[Name], step: float, centre: Point) -> dict[Name, Point]:
    """Places side by side."""
    left = centre[0] - step * (len(names) - 1) / 2
    return {name: (left + step * place, centre[1]) for place, name in enumerate(names)}


def name_tag(name: int | str, at: Point, fill: str, size: float) -> Markup:
    """A name, in an ink that shows on this fill."""
    return tag("text.name", name, x=at[0], y=at[1] + size * 0.35, fill=ink_on(fill), font_size=size)


def arrow(
    kind: str,
    start: Point,
    end: Point,
    colour: str,
    bold: bool,
    gap: float = 0,
    bend: Point | None = None,
) -> Markup:
    """An arrow that stops `gap` short of its end."""
    bend = bend or ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2)
    length = hypot(end[0] - bend[0], end[1] - bend[1]) or 1
    dx, dy = (end[0] - bend[0]) / length, (end[1] - bend[1]) / length
    size = (11.5 if bold else 7.5) * (1.3 if kind in ("order", "goods") else 1)
    tip = end[0] - dx * gap, end[1] - dy * gap
    x, y, half = tip[0] - dx * size, tip[1] - dy * size, size * 0.45
    head = [tip, (x - dy * half, y + dx * half), (x + dy * half, y - dx * half)]
    shaft = f"M{start[0]:.1f} {start[1]:.1f}Q{bend[0]:.1f} {bend[1]:.1f} {x:.1f} {y:.1f}"
    return tag(
        f"g.{kind}",
        tag("path", d=shaft, stroke=colour, stroke_width=size * size / 42),
        tag("polygon", points=" ".join(f"{a:.1f},{b:.1f}" for a, b in head), fill=colour),
    )
