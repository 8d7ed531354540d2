"""The two steps of saving a figure that Matplotlib does slowly, and has no option for."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

_UNUSED_TABLES = {"GSUB", "GPOS", "GDEF", "MATH", "kern", "post"}
"""A font's tables that place and name glyphs. A PDF holds them already placed, and by number."""

_glyph_names: dict[str, list[str]] = {}  # by the font's file


def png(figure: Figure, dpi: float) -> bytes:
    """The figure as a PNG file, with its rows of pixels unfiltered.

    Pillow tries every filter on each, which takes three times as long and makes a plot no smaller.
    """
    own_dpi, canvas = figure.dpi, figure.canvas
    assert isinstance(canvas, FigureCanvasAgg)
    figure.set_dpi(dpi)
    try:
        canvas.draw()
    finally:
        figure.set_dpi(own_dpi)
    pixels, packer = np.asarray(canvas.buffer_rgba()), zlib.compressobj(1)
    rows = b"".join([packer.compress(b"\0" + row.tobytes()) for row in pixels]) + packer.flush()
    height, width, _ = pixels.shape
    per_metre = round(dpi / 0.0254)
    chunks = [
        b"IHDR" + struct.pack(">2I5B", width, height, 8, 6, 0, 0, 0),
        b"pHYs" + struct.pack(">2IB", per_metre, per_metre, 1),
        b"IDAT" + rows,
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


@contextmanager
def embedding_quickly() -> Iterator[None]:
    """Embed fonts in a PDF without their unused tables, which take most of its time to cut down."""
    from fontTools import subset

    load_whole = subset.load_font

    def load(file: str, *arguments: Any, **options: Any) -> Any:
        font = load_whole(file, *arguments, **options)
        if file not in _glyph_names:
            _glyph_names[file] = font.getGlyphOrder()
        font.setGlyphOrder(list(_glyph_names[file]))
        for table in _UNUSED_TABLES & {*font.keys()}:
            del font[table]
        return font

    subset.load_font = load
    try:
        yield
    finally:
        subset.load_font = load_whole
