"""The buyer `llm`, which acts by a language model's structured output."""

from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import Interval
from pydantic import BaseModel, ValidationError

from agents.llm.calls import Calls
from agents.llm.prompt import INSTRUCTIONS, LONGEST_TEXT, Notes, rules_in_words
from agents.settings import Amount, Count, PositiveAmount, PositiveCount
from market import (
    Action,
    Answer,
    AskAdvisor,
    AskSeller,
    Briefing,
    Buy,
    Decline,
    Query,
    Reasons,
    Strategy,
    Task,
)

TRIES = 2
LIMITS = ("max_calls", "concurrency", "timeout", "retries")
"""The settings that change no row, so that a run may be resumed with other values."""

REPLIES = {
    "round": "int64",
    "label": "string",
    "buyer": "int64",
    "tick": "int64",
    "action": "string",  # "illegal" where the reply is no legal action
    "reason": "string",
    "prompt_tokens": "int64",
    "completion_tokens": "int64",
}


class _Choice(BaseModel):
    action: str
    reason: str = ""
    seller: int | None = None
    advisor: int | None = None
    other: int | None = None


@dataclass
class LanguageModelBuyer(Strategy):
    """Lets a language model choose each question and purchase, at a server that you name.

    A reply that is no legal action is asked for once more. After a second one it declines.
    """

    model: str = ""
    temperature: Amount | None = None  # by default, the server's
    instructions: str = INSTRUCTIONS
    max_tokens: PositiveCount = 2000  # in a reply
    max_calls: Count = 1000  # for this label in the whole run, retries included
    concurrency: Annotated[int, Interval(ge=1, le=256)] = 32  # replications at once
    timeout: PositiveAmount = 120.0  # seconds
    retries: Count = 4

    def connect(self, calls: Calls, place: dict[str, Any]) -> None:
        """Be told where calls are stored, and this buyer's place in the study."""
        # The draw sets apart the worlds of different seeds, without telling the seed.
        self._calls, self._place = calls, place | {"world": self.briefing.random.getrandbits(48)}

    def join(self, briefing: Briefing) -> None:
        super().join(briefing)
        self._system = f"{self.instructions}\n\n{rules_in_words(briefing)}"
        self._notes = Notes()
        self.replies: list[tuple[Any, ...]] = []  # with the columns of REPLIES

    def begin(self, task: Task) -> None:
        self._notes.begin(task, self.briefing)
        self._tick, self._why = 0, "It gives its reason as it acts."

    def hear(self, query: Query, answer: Answer | None) -> None:
        self._notes.hear(query, answer)

    def learn(self, seller: int, satisfied: bool) -> None:
        self._notes.learn(seller, satisfied)

    def explain(self, task: Task) -> Reasons:
        return Reasons(why=self._why)

    def act(self, task: Task) -> Action:
        self._tick += 1
        place = self._place | {"round": task.round, "tick": self._tick}
        options, prompt = self._legal(task), self._notes.in_words(task)
        prompt += f"\nYour action is one of: {', '.join(options['action'])}."
        for _ in range(TRIES):
            request = self._request(prompt, options)
            text, *tokens = self._calls.reply(
                place, request, self.max_calls, timeout=self.timeout, max_retries=self.retries
            )
            choice = _parse(text)
            action = _action(choice, options)
            reason = " ".join(choice.reason.split())[:LONGEST_TEXT]
            when = task.round, place["label"], place["buyer"], self._tick
            self.replies.append((*when, choice.action if action else "illegal", reason, *tokens))
            if action:
                self._why = f"Its reason for its last action: “{reason}”"
                return action
            prompt += f"\nYou replied {text[:LONGEST_TEXT]!r}, which is no legal action. Try again."
        self._why = "Neither of its two replies was a legal action, which counts as declining."
        return Decline()

    def _legal(self, task: Task) -> dict[str, list[Any]]:
        """The values that each key of a reply may take now."""
        options: dict[str, list[Any]] = {"action": ["buy", "decline"], "seller": [*task.sellers]}
        advisors = self._notes.advisors
        if advisors and task.queries_left:
            options["action"].append("ask_seller")
            options["advisor"] = advisors
            if len(advisors) > 1 and not self.briefing.recorded:
                options["action"].append("ask_advisor")
                options["other"] = advisors
        return options

    def _request(self, prompt: str, options: dict[str, list[Any]]) -> dict[str, Any]:
        # The reason comes first, so that the model writes it before it chooses.
        keys = {"reason": {"type": "string"}} | {
            key: {"type": "string" if key == "action" else "integer", "enum": values}
            for key, values in options.items()
        }
        schema = {"type": "object", "properties": keys, "required": [*keys]}
        form = {
            "name": "action",
            "strict": True,
            "schema": schema | {"additionalProperties": False},
        }
        request = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": self._system},
                {"role": "user", "content": prompt},
            ],
            "response_format": {"type": "json_schema", "json_schema": form},
            "max_completion_tokens": self.max_tokens,
        }
        return request if self.temperature is None else request | {"temperature": self.temperature}


def _parse(text: str) -> _Choice:
    """A server that does not enforce the schema may let words stand around the object."""
    try:
        return _Choice.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        return _Choice(action="")


def _action(choice: _Choice, options: dict[str, list[Any]]) -> Action | None:
    """The action that is meant, if it is legal. Keys that it does not need are passed over."""
    match {key: value for key, value in choice if value in options.get(key, ())}:
        case {"action": "decline"}:
            return Decline()
        case {"action": "buy", "seller": seller}:
            return Buy(seller)
        case {"action": "ask_seller", "advisor": advisor, "seller": seller}:
            return AskSeller(advisor, seller)
        case {"action": "ask_advisor", "advisor": advisor, "other": other} if advisor != other:
            return AskAdvisor(advisor, other)
    return None
