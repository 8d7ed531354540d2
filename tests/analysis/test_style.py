from xml.etree import ElementTree

import matplotlib as mpl
from matplotlib.colors import rgb_to_hsv, to_rgb
from matplotlib.image import imread

from agents.registry import STRATEGIES
from analysis.style import (
    STRATEGY_STYLES,
    buyer_styles,
    legend,
    new_axes,
    plain,
    render,
    save,
)


def test_every_strategy_has_a_style_of_its_own_with_or_without_an_entry():
    names = {*STRATEGIES, "new buyer", "new trust model"}
    found = buyer_styles({name: name for name in names}).values()
    assert len({style.colour for style in found}) == len(names)
    assert len({(style.marker, style.dash) for style in found}) == len(names)


def test_sale_and_noaq_are_far_apart_in_hue():
    sale, noaq = (rgb_to_hsv(to_rgb(STRATEGY_STYLES[name].colour))[0] for name in ("sale", "noaq"))
    assert 1 / 3 < abs(sale - noaq) < 2 / 3


def test_a_strategy_keeps_its_style_among_any_others():
    labels = {"forgetful": "sale", "sale": "sale", "third": "sale", "renamed": "noaq"}
    found = buyer_styles(labels | {f"mine {i}": f"mine.py:Buyer{i}" for i in range(15)})
    assert found["sale"] == STRATEGY_STYLES["sale"]
    assert found["renamed"] == STRATEGY_STYLES["noaq"]
    assert len(set(found.values())) == len(found)


def test_users_text_is_shown_as_typed():
    typed = ["_hidden", r"$\broken{$", r"\$5 <b>&"]
    ax = new_axes()
    legend(ax, [ax.plot([0, 1])[0] for _ in typed], typed)
    ax.set_title(plain("bell\a $a$"))
    shown = {node.text for node in ElementTree.fromstring(render(ax.figure, "svg")).iter()}
    assert {*typed, "bell  $a$"} <= shown


def test_equal_figures_give_equal_pdfs():
    figures = [new_axes(2, 1).set_title("A fine title").figure for _ in range(2)]
    assert render(figures[0], "pdf") == render(figures[1], "pdf")


def test_long_labels_that_differ_at_the_end_stay_different():
    assert plain("word " * 30 + "one", 22) != plain("word " * 30 + "two", 22)


def test_saving_writes_three_formats_and_leaves_the_users_style_alone(tmp_path):
    before = dict(mpl.rcParams.copy())
    paths = save(new_axes(2, 1).figure, tmp_path / "fixed 0.9")
    assert {path.name: path.read_bytes()[:4] for path in paths} == {
        "fixed 0.9.png": b"\x89PNG",
        "fixed 0.9.svg": b"<?xm",
        "fixed 0.9.pdf": b"%PDF",
    }
    assert imread(paths[0]).shape[:2] == (640, 1280)  # enough for a slide
    assert mpl.rcParams["font.size"] == before["font.size"]


def test_a_pdf_has_type_42_fonts_unless_a_label_needs_a_font_that_may_be_opentype():
    greek, chinese = (render(new_axes(2, 1).set_title(t).figure, "pdf") for t in ("ε=0.2", "买家"))
    assert b"/CIDFontType2" in greek and b"/Type3" not in greek
    assert b"/Type3" in chinese and b"/CIDFontType2" not in chinese
