"""The world and its rules. The Mesa model is `market.model.Market`.

The names here are all that a user's own buyer, advisor or seller needs.
"""

from market.actions import Action, Answer, AskAdvisor, AskSeller, Buy, Decline, Query, Survey
from market.roles import (
    AdvisorBehaviour,
    Asked,
    Bought,
    Briefing,
    Moment,
    Reasons,
    SellerBehaviour,
    SellerFacts,
    Strategy,
    Task,
)
from market.rules import Rules
from market.support.errors import InputError

__all__ = [
    "Action",
    "AdvisorBehaviour",
    "Answer",
    "AskAdvisor",
    "AskSeller",
    "Asked",
    "Bought",
    "Briefing",
    "Buy",
    "Decline",
    "InputError",
    "Moment",
    "Query",
    "Reasons",
    "Rules",
    "SellerBehaviour",
    "SellerFacts",
    "Strategy",
    "Survey",
    "Task",
]
