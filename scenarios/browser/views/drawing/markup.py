"""HTML and SVG in which users' text stays text."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup, escape

# Pictures are this wide on a laptop. One unit is a fourteenth of the size of the page's text.
WIDTH = 770


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """An element. Text is escaped, None is left out, and `stroke_width` means stroke-width.

    `name` may end in classes, as in "div.row.faint".
    """
    name, _, classes = name.partition(".")
    attributes["class"] = classes.replace(".", " ") or None
    written = "".join(
        f' {key.replace("_", "-")}="{_attribute(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>{join(children)}</{name}>")


def _attribute(value: object) -> str:
    return f"{value:.2f}" if isinstance(value, float) else escape(value)


def join(parts: Iterable[object]) -> Markup:
    """The parts in a row, escaped unless they are markup already. None is left out."""
    return Markup("".join([escape(part) for part in parts if part is not None]))


def svg(width: float, height: float, about: str, *children: object, role: str = "img") -> Markup:
    """A picture that scales to its place on the page."""
    return tag("svg", *children, viewBox=f"0 0 {width:g} {height:g}", role=role, aria_label=about)


def legend(entries: Iterable[tuple[Markup, str]]) -> Markup:
    """From a sample and its meaning for each entry."""
    return tag("div.key", *(tag("div", sample, meaning) for sample, meaning in entries))


def dot(colour: str, shape: str = "round") -> Markup:
    """A sample of a colour, "round" or "square"."""
    return tag(f"i.{shape}", style=f"background:{colour}")


def section(title: str, note: str, *children: object) -> Markup:
    """A part of a view under a heading, which has a note in small print."""
    return tag("section", tag("h4", title, tag("small", note)), *children)


def log(title: str, lines: Sequence[object]) -> Markup:
    """A section of lines that scrolls, and keeps the last in view unless it is being read."""
    items = tag("ol.log", *(tag("li", line) for line in lines), tabindex=0, aria_label=title)
    held = tag("small.held", "held: scroll down to follow")
    return tag("section.grows", tag("h4", title, held), items)


def bar(share: float, colour: str, was: float | None = None) -> Markup:
    """A bar filled to a share. A mark may show where it was before."""
    fill = tag("i", style=f"width:{share:.1%};background:{colour}")
    return tag("span.bar", fill, None if was is None else tag("u", style=f"left:{was:.1%}"))
