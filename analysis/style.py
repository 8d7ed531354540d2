"""Figures: a style for each label, the Matplotlib settings, users' text, and saving."""

import textwrap
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from itertools import cycle
from math import ceil
from pathlib import Path
from typing import Any
from zlib import crc32

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font, get_font_names
from matplotlib.legend import Legend
from matplotlib.text import Text

from analysis.files import write_atomically
from analysis.metrics import ORACLE
from analysis.text import visible

FORMATS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}
WIDTH = 4.8
"""The inches of a report's figure. Its 9-point text is then 10 pixels on a phone."""
LEGEND = 1.7  # the inches that a legend beside the axes adds
_DPI, _LEAST_PIXELS_ACROSS = 200, 1280
INK, FAINT = "#222222", "#6b6b6b"


@dataclass(frozen=True)
class Style:
    """How one label is drawn. The marker and dash tell labels apart where colour cannot."""

    colour: str
    marker: str = "o"
    dash: str = "-"

    @property
    def line(self) -> dict[str, Any]:
        """Keywords for `Axes.plot`."""
        return {"color": self.colour, "marker": self.marker, "linestyle": self.dash}


# All colours but the brown are from the colour-blind-safe sets of Okabe and Ito, and of Paul Tol.
# A strategy or a trust model needs no entry: `buyer_styles` gives it a spare one.
STRATEGY_STYLES = {
    "sale": Style("#0072B2", "o"),
    "noaq": Style("#E69F00", "s"),
    "advisor-pomdp": Style("#CC79A7", "^"),
    "hierarchy": Style("#009E73", "D"),
    "adaptive": Style("#D55E00", "P"),
    "beta": Style("#EE99AA", "$Y$", "-."),
    "brs": Style("#56B4E9", "v", "-."),
    "travos": Style("#332288", "<", "-."),
    "personalized": Style("#999933", ">", "-."),
    "blade": Style("#882255", "X", "-."),
    "habit": Style("#9970AB", "H", "-."),
    "iclub": Style("#EE8866", "8", "-."),
    "naive-bayes": Style("#225555", r"$\bowtie$", "-."),
    "dawid-skene": Style("#77AADD", r"$\clubsuit$", "-."),
    "majority": Style("#6B3E00", "p", "-."),
    ORACLE: Style("#000000", "*", "--"),
    "random": Style("#8C8C8C", "h", ":"),
}
_SPARE = ("#AA4499", "#117733", "#CC6677", "#997700", "#44AA99", "#EE3377", "#7F7FE0", "#66CC33")
# No built-in strategy has the first of these markers, and few have the others.
_SPARE_MARKERS = "dXpv<>H8"
_BANK: tuple[str, ...] = ("#004488", "#BB5566", "#DDAA33", "#117733", "#AA4499", "#6699CC")
_BANK += ("#6B3E00", "#44AA99", "#8C8C8C", "#000000")
_MARKERS = "osD^vPX<>p"
_DASHES = ("-", "--", ":", "-.")


def buyer_styles(strategies: Mapping[str, str]) -> dict[str, Style]:
    """A style for each buyer label, given each label's strategy.

    A strategy's further labels get shades of its colour, with other markers and dashes. A
    strategy with no style of its own gets a spare colour, chosen by its name.
    """
    bases = dict(STRATEGY_STYLES)
    free: list[str] = []
    for name in sorted(set(strategies.values()) - set(bases)):
        free = free or list(_SPARE)
        colour = free.pop(crc32(name.encode()) % len(free))
        lap, place = divmod(len(bases) - len(STRATEGY_STYLES), len(_SPARE))
        bases[name] = Style(colour, _SPARE_MARKERS[place], _DASHES[lap % len(_DASHES)])
    seen: Counter[str] = Counter()
    found = {}
    for label in sorted(strategies, key=lambda label: label != strategies[label]):
        found[label] = _variant(bases[strategies[label]], seen[strategies[label]])
        seen[strategies[label]] += 1
    return {label: found[label] for label in strategies}


def banker_styles(labels: Iterable[str]) -> dict[str, Style]:
    """A style for each banker, in the scenario's order. Their lines often coincide."""
    styles = map(Style, cycle(_BANK), cycle(_MARKERS), cycle(_DASHES))
    return dict(zip(dict.fromkeys(labels), styles, strict=False))


def _variant(style: Style, number: int) -> Style:
    if number == 0:
        return style
    towards, share = [(0, 0.5), (1, 0.45), (0, 0.25), (1, 0.2)][(number - 1) % 4]
    red, green, blue = (part + share * (towards - part) for part in to_rgb(style.colour))
    markers = _MARKERS[::-1].replace(style.marker, "")
    dash = _DASHES[(_DASHES.index(style.dash) + number) % len(_DASHES)]
    return Style(to_hex((red, green, blue)), markers[(number - 1) % len(markers)], dash)


def ink_on(background: Any) -> str:
    """Dark or white, whichever shows on this colour, by its luma (ITU-R BT.601)."""
    red, green, blue = to_rgb(background)
    return INK if 0.299 * red + 0.587 * green + 0.114 * blue > 0.5 else "white"


_WIDER_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS", "WenQuanYi Zen Hei")

RC_PARAMS: dict[Any, Any] = {
    # "sans-serif" comes last for the sake of a browser that shows an SVG file without DejaVu.
    "font.family": ["DejaVu Sans", *sorted({*_WIDER_FONTS} & {*get_font_names()}), "sans-serif"],
    "font.size": 9,
    "text.usetex": False,
    # Hinting is slow, and of no use at this many pixels.
    "text.hinting": "no_hinting",
    "text.color": INK,
    "figure.facecolor": "white",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    # Without this, each draw measures the axes to find room for a title.
    "axes.titley": 1.0,
    "axes.labelcolor": INK,
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.6,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.5,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "savefig.dpi": _DPI,
    "svg.fonttype": "none",
    "svg.hashsalt": "emptor",
    "pdf.fonttype": 42,
}


@contextmanager
def styled() -> Iterator[None]:
    """Emptor's style, for a `with` block or as a decorator. The user's own is left as it was."""
    with mpl.rc_context(RC_PARAMS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class _Figure(Figure):
    """A figure that shows itself in a notebook, though pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        return render(self, "png", dpi=110)


@styled()
def new_figure(width: float = WIDTH + LEGEND, height: float = 3.6) -> Figure:
    """An empty figure of this size in inches. It needs no display and no closing."""
    return FigureCanvasAgg(_Figure(figsize=(width, height), layout="constrained")).figure


@styled()
def new_axes(width: float = WIDTH + LEGEND, height: float = 3.6) -> Axes:
    """The only axes of a new figure."""
    return new_figure(width, height).add_subplot()


def plain(text: object, width: int | None = None, lines: int = 2) -> str:
    """Users' text as Matplotlib must get it to show it as typed, wrapped if given a width."""
    shown = visible(text)
    if width and len(shown) > width:
        wrapped = textwrap.wrap(shown, width)
        # Similar labels tend to differ at the end, so the middle is what is left out.
        if len(wrapped) > lines:
            wrapped = [*wrapped[: lines - 1], "…" + shown[1 - width :]]
        shown = "\n".join(wrapped)
    return shown.replace("$", r"\$")


def legend(
    owner: Axes | Figure, handles: Sequence[Artist], labels: Iterable[object], **place: Any
) -> Legend:
    """A legend of users' labels, by default to the right of the axes."""
    place = place or {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    return owner.legend(handles, [plain(label, 22) for label in labels], **place)


@styled()
def render(figure: Figure, format: str, dpi: float = _DPI) -> bytes:
    """The figure as a PNG, SVG or PDF file. It holds no date, so equal figures give equal bytes."""
    buffer = BytesIO()
    # Journals ask for Type 42 fonts, but Matplotlib writes a malformed PDF if it embeds an OpenType
    # font as one, and fonts for Chinese are often OpenType.
    fonttype = 3 if format == "pdf" and _needs_wider_font(figure) else 42
    with mpl.rc_context({"pdf.fonttype": fonttype}):
        figure.savefig(buffer, format=format, dpi=dpi, **FORMATS[format])
    return buffer.getvalue()


def _needs_wider_font(figure: Figure) -> bool:
    letters = {letter for text in figure.findobj(Text) for letter in text.get_text()} - {"\n"}
    font = get_font(findfont("DejaVu Sans"))
    return not all(font.get_char_index(ord(letter)) for letter in letters)


@styled()
def save(figure: Figure, stem: Path) -> list[Path]:
    """Write `stem`.png, .svg and .pdf. The layout is worked out once, and then stays fixed."""
    figure.set_dpi(max(_DPI, ceil(_LEAST_PIXELS_ACROSS / figure.get_figwidth())))
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    paths = [stem.with_name(f"{stem.name}.{format}") for format in FORMATS]
    for format, path in zip(FORMATS, paths, strict=True):
        write_atomically(path, render(figure, format, dpi=figure.dpi))
    return paths
