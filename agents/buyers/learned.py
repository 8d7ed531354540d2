"""A buyer that sees arrays and acts by number, as reinforcement learning has it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from market import Briefing, InputError, Strategy, Task
from market.actions import Action, Answer, AskAdvisor, AskSeller, Buy, Decline, Query, Survey

Observation = dict[str, NDArray[Any]]

MAX_ACTIONS = 250_000


class Actions:
    """The number of each action, for sellers by their place in the offer and advisors by slot.

    A `recorded` market has no questions about advisors.
    """

    def __init__(self, advisors: int, sellers: int, recorded: bool = False) -> None:
        others = 0 if recorded else advisors
        sizes = [sellers, advisors * sellers, advisors * others, advisors]
        self.count = 1 + sum(sizes)
        if self.count > MAX_ACTIONS:
            raise InputError(
                f"{advisors:,} advisors and {sellers:,} offers make {self.count:,} actions, "
                f"which are past the limit of {MAX_ACTIONS:,}"
            )
        numbers = np.split(np.arange(1, self.count), np.cumsum(sizes)[:-1])
        self.decline = 0
        self.buy = numbers[0]  # [seller]
        self.ask_seller = numbers[1].reshape(advisors, sellers)  # [advisor, seller]
        self.ask_advisor = numbers[2].reshape(advisors, others)  # [advisor, other]
        self.survey = numbers[3]  # [advisor]


class ObservingBuyer(Strategy):
    """Keeps all that it hears in arrays. An advisor has one slot for as long as it has its name."""

    def join(self, briefing: Briefing) -> None:
        super().join(briefing)
        advisors, sellers = briefing.advisors, briefing.offers
        self.actions = Actions(advisors, sellers, briefing.recorded)
        self._name_in_slot: list[int | None] = [None] * advisors
        self._slot_of: dict[int, int] = {}
        self._outcomes_by_seller: dict[int, list[int]] = {}
        # The last axis is good, bad and times asked; or right and wrong; or satisfied and not.
        self._answers = np.zeros((advisors, sellers, 3), np.float32)
        self._references = np.zeros((*self.actions.ask_advisor.shape, 3), np.float32)
        self._records = np.zeros((advisors, 2), np.float32)
        self._purchases = np.zeros((sellers, 2), np.float32)
        self._platform_scores = np.zeros(sellers, np.float32)
        self._decisions_mask = np.zeros(self.actions.count, np.int8)
        self._masked: object = None  # This is what the masks were last made for.

    def begin(self, task: Task) -> None:
        self._sellers, offers = task.sellers, len(task.sellers)
        if self._masked != (parties := (task.advisors, offers, task.witnesses)):
            self._masked = parties
            if self._slot_of.keys() != set(task.advisors):
                self._assign_slots(task)
            self._make_masks(task, offers)
        self._answers[:] = self._purchases[:] = self._platform_scores[:] = 0
        self._platform_scores[: len(task.scores)] = task.scores
        self._purchases[:offers] = [
            self._outcomes_by_seller.get(name, (0, 0)) for name in task.sellers
        ]

    def _make_masks(self, task: Task, offers: int) -> None:
        actions, present = self.actions, np.array(list(self._slot_of.values()), int)
        self._decisions_mask[:] = 0
        self._decisions_mask[[actions.decline, *actions.buy[:offers]]] = 1
        self._full_mask = mask = self._decisions_mask.copy()
        if task.witnesses:
            for place, witnesses in enumerate(task.witnesses):
                slots = [self._slot_of[name] for name in witnesses]
                mask[actions.ask_seller[slots, place]] = mask[actions.survey[slots]] = 1
            return
        mask[actions.ask_seller[present, :offers]] = mask[actions.survey[present]] = 1
        mask[actions.ask_advisor[np.ix_(present, present)]] = 1
        mask[actions.ask_advisor.diagonal()] = 0

    def _assign_slots(self, task: Task) -> None:
        for name, slot in self._slot_of.items():
            if not task.has_advisor(name):
                self._name_in_slot[slot] = None
                self._records[slot] = self._references[slot] = 0
                self._references[:, slot : slot + 1] = 0
        free = (slot for slot, name in enumerate(self._name_in_slot) if name is None)
        for name in task.advisors:
            if name not in self._slot_of:
                self._name_in_slot[next(free)] = name
        self._slot_of = {
            name: slot for slot, name in enumerate(self._name_in_slot) if name is not None
        }

    def hear(self, query: Query, answer: Answer | None) -> None:
        counts, slot = (answer.good, answer.bad, 1) if answer else (0, 0, 1), self._slot_of
        if isinstance(query, AskSeller):
            self._answers[slot[query.advisor], self._sellers.index(query.seller)] += counts
        else:
            self._references[slot[query.advisor], slot[query.other]] += counts

    def learn(self, seller: int, satisfied: bool) -> None:
        self._outcomes_by_seller.setdefault(seller, [0, 0])[not satisfied] += 1
        good, bad, _ = self._answers[:, self._sellers.index(seller)].T
        self._records[good > bad, int(not satisfied)] += 1
        self._records[good < bad, int(satisfied)] += 1

    def mask(self, task: Task) -> NDArray[np.int8]:
        """[action]: 1 where it is legal now."""
        return self._full_mask if task.queries_left else self._decisions_mask

    def observe(self, task: Task) -> Observation:
        """What it knows now, in new arrays."""
        left = self.briefing.rounds - task.round, task.queries_left
        return {
            "action_mask": self.mask(task).copy(),
            "answers": self._answers.copy(),
            "left": np.array(left, np.float32),
            "purchases": self._purchases.copy(),
            "records": self._records.copy(),
            "references": self._references.copy(),
            "scores": self._platform_scores.copy(),
        }

    def decode(self, number: int, task: Task) -> Action:
        """The action with this number. One that the mask rules out is `Decline`."""
        actions = self.actions
        if not 0 <= number < actions.count:
            raise InputError(f"action {number} is not from 0 to {actions.count - 1}")
        if number == actions.decline or not self.mask(task)[number]:
            return Decline()
        if number <= actions.buy[-1]:
            return Buy(task.sellers[number - 1])
        names: list[Any] = self._name_in_slot
        if number <= actions.ask_seller[-1, -1]:
            slot, place = divmod(number - actions.ask_seller[0, 0], len(actions.buy))
            return AskSeller(names[slot], task.sellers[place])
        if number < actions.survey[0]:
            slot, other = divmod(number - actions.ask_advisor[0, 0], len(names))
            return AskAdvisor(names[slot], names[other])
        return Survey(names[number - actions.survey[0]])

    def encode(self, action: Action) -> int:
        """The number of an action in the present task."""
        actions, slots, place = self.actions, self._slot_of, self._sellers.index
        match action:
            case Buy(seller):
                return int(actions.buy[place(seller)])
            case AskSeller(advisor, seller):
                return int(actions.ask_seller[slots[advisor], place(seller)])
            case AskAdvisor(advisor, other) if actions.ask_advisor.size:
                return int(actions.ask_advisor[slots[advisor], slots[other]])
            case Survey(advisor):
                return int(actions.survey[slots[advisor]])
        return actions.decline


@dataclass
class PolicyBuyer(ObservingBuyer):
    """Follows a policy: a function from an observation of `BuyerEnv` to an action's number."""

    policy: Callable[[Observation], int]

    def act(self, task: Task) -> Action:
        return self.decode(int(self.policy(self.observe(task))), task)
