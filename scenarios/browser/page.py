"""The Solara page: `view` for a notebook, and `title`, `Page` and `Layout` for Solara's server."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import solara
from ipyvue import VueTemplate
from ipywidgets import VBox
from mesa.visualization.utils import force_update, update_counter
from traitlets import Bool, Dict

from scenarios.browser import server
from scenarios.browser.config import Component, PageConfig
from scenarios.browser.player import Player
from scenarios.loading import Source

_CSS = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
# Solara shows this as the title of the browser's tab.
title = "Emptor"


def view(
    source: Source | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    components: Sequence[Component] = (),
) -> VBox:
    """The live market, as a widget that shows itself in a notebook. `serve` opens it in a browser.

    It plays the scenario's first replication. `components` are drawn beneath it at every frame; as
    in Mesa's `SolaraViz`, each takes the model and returns a Solara element.
    """
    config = PageConfig(source, overrides, components)
    # A Solara element that is shown bare reports to Solara's makers. One inside a widget does not.
    box, on_show = VBox(_view_count=0), ExitStack()

    def follow(count: Any) -> None:
        if not count.new:
            on_show.close()
        elif not count.old:
            page, context = solara.render_fixed(MarketPage(config))
            box.children = [page]
            on_show.callback(context.close)
            on_show.callback(setattr, box, "children", [])

    box.observe(follow, "_view_count")
    return box


class _Template(VueTemplate):
    """page.vue, which shows the parts of `frame` and sends back the commands of `Player`."""

    template_file = (__file__, "page.vue")
    status, controls, views = (Dict().tag(sync=True) for _ in range(3))
    addressed = Bool().tag(sync=True)  # whether the browser's address is the page's to write
    obey: Callable[..., None]

    def vue_send(self, message: dict[str, Any]) -> None:
        self.obey(**message)


@solara.component
def MarketPage(config: PageConfig, link: str | None = None) -> solara.Element:
    """`link` is the query of the page's address. In a notebook it has none."""
    player = solara.use_memo(lambda: Player(config, link or ""), [config])
    # Pictures go straight to the widget. As arguments, each render would undo what is being typed.
    template = solara.use_memo(lambda: _Template.element(addressed=link is not None), [])

    def start() -> Callable[[], None]:
        widget = solara.get_widget(template)
        widget.obey = player.send

        def publish(picture: dict[str, Any]) -> None:
            with widget.hold_sync():
                for part, value in picture.items():
                    setattr(widget, part, value)
            if config.components and "views" in picture:
                force_update()

        return player.start(publish)

    solara.use_effect(start, [player])
    extras = [_Extra(component, player) for component in config.components]
    return solara.Div(children=[solara.Style(_CSS), template, *extras])


@solara.component
def _Extra(component: Component, player: Player) -> solara.Element:
    update_counter.get()
    session = player.session
    return component(session.recorder.market) if session.runs_started else solara.Div()


@solara.component
def Page() -> solara.Element:
    """Each tab that opens gets one, and so a market of its own."""
    router = solara.use_router()
    return MarketPage(server.config, router.search or "")


@solara.component
def Layout(children: list[solara.Element]) -> solara.Element:
    """Replaces Solara's own layout, which has an app bar and margins."""
    return solara.Div(classes=["emptor-window"], children=children)
