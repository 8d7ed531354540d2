"""What Solara's server loads. Each tab that opens gets a `Page`, and so a market, of its own."""

import solara

from scenarios.browser import server
from scenarios.browser.page import MarketPage

title = "Emptor"  # of the tab


@solara.component
def Page() -> solara.Element:
    router = solara.use_router()
    return MarketPage(server.config, router.search or "")


@solara.component
def Layout(children: list[solara.Element]) -> solara.Element:
    """In place of Solara's own, which has an app bar and margins."""
    return solara.Div(classes=["emptor-window"], children=children)
