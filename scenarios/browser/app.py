"""What Solara's server loads. Each tab that opens gets a `Page`, and so a market, of its own."""

import solara

from scenarios.browser import server
from scenarios.browser.page import MarketPage

# Solara shows this as the title of the browser's tab.
title = "Emptor"


@solara.component
def Page() -> solara.Element:
    router = solara.use_router()
    return MarketPage(server.config, router.search or "")


@solara.component
def Layout(children: list[solara.Element]) -> solara.Element:
    """Replaces Solara's own layout, which has an app bar and margins."""
    return solara.Div(classes=["emptor-window"], children=children)
