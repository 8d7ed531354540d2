"""The buyer `llm`, which acts by a language model's structured output."""

from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import Interval
from pydantic import AfterValidator, BaseModel, ValidationError

from agents.llm.calls import TOKENS, Calls
from agents.llm.prompt import INSTRUCTIONS, LONGEST_TEXT, NoteTaker, rules_in_words
from agents.settings import Amount, Count, PositiveAmount, PositiveCount
from market import Action, AskAdvisor, AskSeller, Briefing, Buy, Decline, Reasons, Task

TRIES = 2
LIMITS = ("max_calls", "concurrency", "timeout", "retries")
"""The settings that change no row, so that a run may be resumed with other values."""


class _Choice(BaseModel):
    action: str
    reason: str = ""
    seller: int | None = None
    advisor: int | None = None
    other: int | None = None


def _parse(text: str) -> _Choice:
    """A server that does not enforce the schema may let words stand around the object."""
    try:
        return _Choice.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        return _Choice(action="")


def _named(model: str) -> str:
    if not model.strip():
        raise ValueError("should be the model's name at the server, and not empty")
    return model


@dataclass
class LanguageModelBuyer(NoteTaker):
    """Lets a language model choose each question and purchase, at a server that you name.

    A reply that is no legal action is asked for once more. After a second one it declines.
    """

    model: Annotated[str, AfterValidator(_named)]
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
        self.replies: list[dict[str, Any]] = []  # These are the rows of the table `replies`.
        self._why = "It gives its reason as it acts."

    def explain(self, task: Task) -> Reasons:
        return Reasons(why=self._why)

    def act(self, task: Task) -> Action:
        tick = self.briefing.rules.max_queries - task.queries_left + 1
        place = self._place | {"round": task.round, "tick": tick}
        options, prompt = self._legal(task), self.in_words(task)
        prompt += f"\nYour action is one of: {', '.join(options['action'])}."
        for _ in range(TRIES):
            request = self._request(prompt, options)
            reply = self._calls.reply(
                place, request, self.max_calls, timeout=self.timeout, max_retries=self.retries
            )
            choice = _parse(text := reply["text"])
            action = _action(choice, options)
            one_line = " ".join(choice.reason.split())
            reason = "".join(filter(str.isprintable, one_line))[:LONGEST_TEXT]
            if not action and reply["completion_tokens"] >= self.max_tokens:
                reason = "The reply was cut off at max_tokens."
            row = {key: place[key] for key in ("replication", "round", "label", "buyer", "tick")}
            row |= {"action": choice.action if action else "illegal", "reason": reason}
            self.replies.append(row | {key: reply[key] for key in TOKENS})
            if action:
                self._why = f"Its reason for its last action: “{reason}”"
                return action
            prompt += f"\nYou replied {text[:LONGEST_TEXT]!r}, which is no legal action. Try again."
        self._why = "Neither of its two replies was a legal action, which counts as declining."
        return Decline()

    def _legal(self, task: Task) -> dict[str, list[Any]]:
        """The values that each key of a reply may take now."""
        options: dict[str, list[Any]] = {"action": ["buy", "decline"], "seller": [*task.sellers]}
        if self.advisors and task.queries_left:
            options["action"].append("ask_seller")
            options["advisor"] = self.advisors
            if len(self.advisors) > 1 and not self.briefing.recorded:
                options["action"].append("ask_advisor")
                options["other"] = self.advisors
        return options

    def _request(self, prompt: str, options: dict[str, list[Any]]) -> dict[str, Any]:
        # The reason comes first, so that the model writes it before it chooses.
        keys = {"reason": {"type": "string"}} | {
            key: {"type": "string" if key == "action" else "integer", "enum": values}
            for key, values in options.items()
        }
        schema: dict[str, Any] = {"type": "object", "properties": keys, "required": [*keys]}
        schema["additionalProperties"] = False
        form = {"name": "action", "strict": True, "schema": schema}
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
