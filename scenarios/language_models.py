"""A scenario's language models: where their calls go, and which commands may make them."""

from typing import TYPE_CHECKING

from agents.llm.buyer import REPLIES, LanguageModelBuyer
from agents.llm.calls import Calls
from market.support.errors import InputError
from scenarios.schema.buyers import BuyerEntry
from scenarios.schema.scenario import Scenario

if TYPE_CHECKING:
    import pandas as pd

    from market.model import Market


def language_models(scenario: Scenario) -> list[BuyerEntry]:
    """The buyers that call a model."""
    roles = ((entry, scenario.factory(entry).role) for entry in scenario.buyers if entry.count)
    return [entry for entry, role in roles if issubclass(role, LanguageModelBuyer)]


def require_no_calls(scenario: Scenario, work: str) -> None:
    """Refuse work that would make many calls and store none."""
    if language_models(scenario):
        raise InputError(
            f"{work} does not play llm, whose calls it could not store; use it in `emptor run`"
        )


def calls_of(scenario: Scenario, calls: Calls | None = None, point: int = 0) -> tuple[Calls, int]:
    """What all markets of this scenario call through, and its point. The first use settles both."""
    return scenario.cached(Calls, lambda: (calls or Calls(), point))


def connect_buyers(market: "Market", scenario: Scenario) -> list[LanguageModelBuyer]:
    """Tell each language model in a new market its place in the study, and return them."""
    connected = []
    for buyer in market.buyers:
        if isinstance(buyer.strategy, LanguageModelBuyer):
            calls, point = calls_of(scenario)
            run = {"point": point, "replication": market.draws.replication}
            buyer.strategy.connect(calls, run | {"label": buyer.group.label, "buyer": buyer.index})
            connected.append(buyer.strategy)
    return connected


def add_replies(
    tables: dict[str, "pd.DataFrame"], buyers: list[LanguageModelBuyer], replication: int
) -> None:
    """Add the table `replies` to a market's tables, and each question's reason to its trace."""
    from market.ledger import table_of  # This is imported late, because it loads pandas.

    replies = tables["replies"] = table_of([row for b in buyers for row in b.replies], REPLIES)
    replies.insert(0, "replication", replication)
    if "queries" in tables:
        legal = replies.loc[replies.action != "illegal", "round":"reason"].drop(columns="action")
        tables["queries"] = tables["queries"].merge(legal, how="left")
