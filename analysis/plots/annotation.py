"""What lets a figure stand alone: a title, how to read it, one legend, and its source."""

import re
import textwrap
from math import ceil
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from analysis.style import FAINT, INK, LEGEND, WIDTH, plain, styled

_MARGIN = 0.07  # inches
# An average letter is this many inches wide for each point of its size.
_LETTER = 0.53 / 72
_LEGEND: dict[str, Any] = {
    "loc": "upper left",
    "alignment": "left",
    "borderaxespad": 0,
    "handlelength": 2.2,
    "handletextpad": 0.5,
    "columnspacing": 1.1,
    "labelspacing": 0.3,
}


@styled()
def annotate(figure: Figure, title: str, note: str, source: str = "") -> Figure:
    """Put the title and note above the axes, and their legends and the source below."""
    if len(figure.axes) == 1 and figure.axes[0].get_legend():
        figure.set_figwidth(figure.get_figwidth() - LEGEND)
    above = _paragraph(figure, title, 11, INK, 3), _paragraph(figure, note, 9, FAINT, 20)
    below = _shared_legend(figure), _paragraph(figure, source, 9, FAINT, 2)
    # The figure's present height is kept for its axes, and it grows by that of the other blocks.
    blocks = list(filter(None, [*above, figure, *below]))
    inches = [block.get_window_extent().height / figure.dpi + _MARGIN for block in blocks]
    figure.set_figheight(height := sum(inches) + _MARGIN)
    left, top = _MARGIN / figure.get_figwidth(), 1 - _MARGIN / height
    for block, share in zip(blocks, np.divide(inches, height), strict=True):
        if block is figure:
            figure.set_layout_engine("constrained", rect=(0, top - share, 1, share))
        else:
            anchor = "bbox_to_anchor" if block in figure.legends else "position"
            block.set(in_layout=False, **{anchor: (left, top)})
        top -= share
    return figure


def _paragraph(figure: Figure, text: str, size: float, colour: str, most: int) -> Artist | None:
    """At most this many lines, which a phone shows without scrolling, however wide the figure."""
    letters = int((WIDTH - 2 * _MARGIN) / (_LETTER * size))
    # A short last word is tied to the one before it, so that it is not alone on its line.
    text = re.sub(r" (?=\S{1,3}$)", "\N{NO-BREAK SPACE}", text)
    lines = map(plain, textwrap.wrap(text, letters, max_lines=most, placeholder="…"))
    return figure.text(0, 0, "\n".join(lines), size=size, color=colour, va="top") if text else None


def _shared_legend(figure: Figure) -> Artist | None:
    """One legend in place of those of the axes."""
    keys: dict[str, Any] = {}
    title = ""
    for box in filter(None, (ax.get_legend() for ax in figure.axes)):
        keys |= dict(zip((text.get_text() for text in box.texts), box.legend_handles, strict=True))
        title = box.get_title().get_text()
        box.remove()
    if not keys:
        return None
    longest = max(len(line) for label in keys for line in label.split("\n"))
    rows = ceil(len(keys) / max(int(WIDTH / (0.55 + 9 * _LETTER * longest)), 1))
    columns = ceil(len(keys) / rows)
    return figure.legend(keys.values(), keys, title=title, ncols=columns, **_LEGEND)
