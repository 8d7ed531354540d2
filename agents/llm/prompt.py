"""What a language model is told. However long the run, a prompt holds only so much of the past."""

import json
from collections import Counter, deque
from heapq import nlargest

from market import Answer, AskSeller, Briefing, Query, Strategy, Task
from market.actions import subject_of

MOST_ADVISORS, MOST_ANSWERS, MOST_PURCHASES, LONGEST_TEXT = 40, 100, 10, 400

INSTRUCTIONS = (
    "You are a buyer in an online market. Earn as much as you can over all your tasks. Sellers "
    "hide their quality and some advisors lie, so decide whom to ask, and when to stop asking."
)


def rules_in_words(briefing: Briefing) -> str:
    """The rules as this buyer believes them, and the form of a reply."""
    rules = briefing.rules
    lines = [
        f"In each of {briefing.rounds} tasks you buy from one of the sellers on offer, or decline.",
        f"A purchase earns {rules.satisfied:g} if it satisfies, and else {rules.unsatisfied:g}.",
        f"Declining earns {rules.missed:g} if an acceptable seller was on offer, and else 0.",
    ]
    lines += [
        f"Expect {rules.seller_prior[k]:.0%} of sellers to be of {level} quality, which is "
        f"{'un' * (not rules.acceptable[k])}acceptable and satisfies {chance:.0%} of the time."
        for k, (level, chance) in enumerate(zip(rules.levels, rules.satisfaction, strict=True))
    ]
    lines += [
        f"Expect {rules.advisor_prior[k]:.0%} of advisors to be '{kind}'. They speak well of the "
        f"best sellers {praise[-1]:.0%} of the time, and of the worst {praise[0]:.0%}."
        for k, (kind, praise) in enumerate(zip(rules.types, rules.praise, strict=True))
    ]
    lines.append(
        'Reply with one JSON object, with a short "reason" and an "action". To end the task, that '
        'is "buy" with a "seller", or "decline".'
    )
    if rules.max_queries:
        repeats = "may bring a new answer" if rules.repeats_inform else "brings the same answer"
        lines.append(
            f'Each question costs {rules.query_cost:g}. The action "ask_seller" takes the '
            f'"advisor" whom you ask and a "seller". Asking the same question again {repeats}.'
        )
        if rules.discount < 1:
            lines.append(f"A question multiplies the task's later amounts by {rules.discount:g}.")
        if not briefing.recorded:
            lines.append(
                'The action "ask_advisor" takes the "advisor" whom you ask and the "other" advisor '
                "whom you ask about. To call an advisor good is to call it honest."
            )
    return "\n".join(lines)


class NoteTaker(Strategy):
    """Keeps its past as tallies for each advisor and seller, and its latest purchases."""

    def join(self, briefing: Briefing) -> None:
        super().join(briefing)
        self._agreed: Counter[tuple[int, bool]] = Counter()  # (advisor, whether with a purchase)
        self._vouched: Counter[tuple[int, bool]] = Counter()  # (advisor, whether called good)
        self._bought: Counter[tuple[int, bool]] = Counter()  # (seller, whether it satisfied)
        self._heard_of: Counter[int] = Counter()
        self._purchases: deque[str] = deque(maxlen=MOST_PURCHASES)

    def begin(self, task: Task) -> None:
        """Choose the `advisors` to name. Of too many, half are the best known and half drawn."""
        self._answers: list[tuple[Query, Answer | None]] = []
        pool = set().union(*task.witnesses) if task.witnesses else set(task.advisors)
        if len(pool) > MOST_ADVISORS:
            shuffled = self.briefing.random.sample(sorted(pool), len(pool))
            pool = set(nlargest(MOST_ADVISORS // 2, shuffled, self._heard_of.__getitem__))
            pool.update([name for name in shuffled if name not in pool][: MOST_ADVISORS // 2])
        self.advisors = sorted(pool)

    def hear(self, query: Query, answer: Answer | None) -> None:
        self._answers.append((query, answer))
        self._heard_of[query.advisor] += 1
        if answer and answer.good != answer.bad and not isinstance(query, AskSeller):
            self._vouched[query.other, answer.good > answer.bad] += 1

    def learn(self, seller: int, satisfied: bool) -> None:
        self._bought[seller, satisfied] += 1
        self._purchases.append(f"seller {seller} ({'un' * (not satisfied)}satisfied)")
        for query, answer in self._answers:
            if query == AskSeller(query.advisor, seller) and answer and answer.good != answer.bad:
                self._agreed[query.advisor, (answer.good > answer.bad) == satisfied] += 1

    def in_words(self, task: Task) -> str:
        """The task, and all of the past that bears on it."""
        lines = [f"Task {task.round}. Your last purchases: {', '.join(self._purchases) or 'none'}."]
        for place, name in enumerate(task.sellers):
            line = f"Seller {name} is on offer."
            line += _tally(self._bought, name, " It satisfied you {} of {} times.")
            if category := task.categories[place]:
                line += f" Its category is {category}."
            if task.scores:
                line += f" Its public score is {task.scores[place]:.2f} out of 1."
            if task.witnesses:
                raters = sorted(set(self.advisors).intersection(task.witnesses[place]))
                line += f" These advisors have rated it: {raters}."
            lines.append(line)
        lines.append(f"Advisors: {self.advisors}.")
        for name in self.advisors:
            record = _tally(self._agreed, name, " Your purchases bore out {} of its {} answers.")
            record += _tally(self._vouched, name, " Others called it good {} of {} times.")
            if record:
                lines.append(f"Advisor {name}:{record}")
        shown = self._answers[-MOST_ANSWERS:]
        if self.briefing.broadcast:
            shown = [each for each in self._answers if each[0].advisor in self.advisors]
        for query, answer in shown:
            # Quoting keeps an advisor's words on one line, and apart from the market's own.
            said = json.dumps(answer.text[:LONGEST_TEXT], ensure_ascii=False) if answer else None
            lines.append(f"Advisor {query.advisor} on {subject_of(query)}: {said or 'no answer.'}")
        return "\n".join([*lines, f"Questions left in this task: {task.queries_left}."])


def _tally(counts: Counter[tuple[int, bool]], name: int, sentence: str) -> str:
    total = counts[name, True] + counts[name, False]
    return sentence.format(counts[name, True], total) if total else ""
