"""A scenario's language models: where their calls go, and which commands may make them."""

from agents.llm.buyer import LanguageModelBuyer
from agents.llm.calls import Calls
from market.support.errors import InputError
from scenarios.schema.buyers import BuyerEntry
from scenarios.schema.scenario import Scenario


def language_models(scenario: Scenario) -> list[BuyerEntry]:
    """The buyers that call a model."""
    roles = ((entry, scenario.factory(entry).role) for entry in scenario.buyers if entry.count)
    return [entry for entry, role in roles if issubclass(role, LanguageModelBuyer)]


def require_no_calls(scenario: Scenario, work: str) -> None:
    """Refuse work that would make many calls and store none."""
    if language_models(scenario):
        raise InputError(f"{work} does not play llm, as it stores no calls; use `emptor run`")


def calls_of(scenario: Scenario, calls: Calls | None = None, point: int = 0) -> tuple[Calls, int]:
    """What all markets of this scenario call through, and its point. The first use settles both."""
    return scenario.cached(Calls, lambda: (calls or Calls(), point))
