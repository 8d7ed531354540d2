"""Telling news from what a buyer has heard before (SALE paper, section 5.1)."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import filterfalse
from math import ceil, log

from market import Answer, AskSeller, Briefing, Query, Task

# At full coverage, a buyer stops asking after this many unanswered questions in a row.
_SILENCES = 5


class QueryHistory:
    """The spent questions: those that would only bring the same answer again.

    This is a buyer's one record of them. `JointFilter.spent` is a view of it for kernels.
    `peer_rate` is how often in a round a peer is expected to have news. None is always.
    """

    def __init__(self, briefing: Briefing, peer_rate: float | None = None) -> None:
        rules = briefing.rules
        self._repeats_inform = rules.repeats_inform
        self._always_open = briefing.peers and peer_rate is None
        self.recorded = briefing.recorded
        self._reports_grow = briefing.reports_grow
        # A broadcast repeats a final answer whenever its seller is on offer.
        self._hears_again = briefing.broadcast and not briefing.reports_grow
        self._purchase_rate = rules.purchase_rate if rules.knowledge == "experience" else 0.0
        if briefing.peers and peer_rate:
            self._purchase_rate = max(self._purchase_rate, peer_rate)
        self._patience = ceil(_SILENCES / rules.coverage)
        self._round = self._silences = 0
        self._latest_reports: dict[Query, Answer] = {}
        self._first_asked: dict[int, int] = {}  # [seller]: the round
        # The advisors with nothing more to say, by the name of their subject.
        self.on_sellers: dict[int, set[int]] = defaultdict(set)
        self.on_advisors: dict[int, set[int]] = defaultdict(set)
        # These advisors know no other advisor.
        self.without_references: set[int] = set()

    @property
    def in_vain(self) -> bool:
        """Whether so many questions in a row went unanswered that nobody seems to know."""
        return self._silences >= self._patience

    def begin(self, task: Task, change: float) -> None:
        """Start a task. `change` is the chance each round that the truth behind an answer changes.

        A question is open again once its answer has faded to half, or the advisor is expected to
        have bought again. Among peers with no `peer_rate` it is open at once. A recorded answer
        never changes.
        """
        self._round, self._silences = task.round, 0
        if task.witnesses:
            self._witnesses = dict(zip(task.sellers, task.witnesses, strict=True))
        elif self._always_open:
            self.on_sellers.clear()
        elif (rate := max(change / log(2), self._purchase_rate)) and self.on_sellers:
            for seller in task.sellers:
                if (task.round - self._first_asked.get(seller, task.round)) * rate > 1:
                    del self.on_sellers[seller], self._first_asked[seller]

    def unheard(self, seller: int) -> Sequence[int]:
        """In a recorded market, the witnesses of a seller on offer who are yet to be asked."""
        names, heard = self._witnesses[seller], self.on_sellers.get(seller)
        return list(filterfalse(heard.__contains__, names)) if heard else names

    def is_final(self, answer: Answer | None) -> bool:
        """Whether asking again would bring this same answer."""
        return answer is None or answer.says is None or not self._repeats_inform

    def is_spent(self, query: Query) -> bool:
        """Whether this question has had its final answer."""
        if isinstance(query, AskSeller):
            return query.advisor in self.on_sellers.get(query.seller, ())
        asked = self.on_advisors.get(query.other, ())
        return query.advisor in asked or query.advisor in self.without_references

    def note(self, query: Query, answer: Answer | None) -> None:
        """Mark the question as spent, if this answer is final."""
        if not self.is_final(answer):
            return
        if isinstance(query, AskSeller):
            self.on_sellers[query.seller].add(query.advisor)
            self._first_asked.setdefault(query.seller, self._round)
        elif answer is None:
            self.without_references.add(query.advisor)
        else:
            self.on_advisors[query.other].add(query.advisor)

    def news(self, query: Query, answer: Answer | None) -> Answer | None:
        """`note` an answer, and return the part of it that has not been counted yet, if any."""
        if self._hears_again and self.is_spent(query):
            return None
        self.note(query, answer)
        if answer and self._reports_grow and self.is_final(answer):
            answer = self._growth(query, answer)
        self._silences = 0 if answer else self._silences + 1
        return answer

    def _growth(self, query: Query, report: Answer) -> Answer | None:
        before, self._latest_reports[query] = self._latest_reports.get(query), report
        if before is None:
            return report
        if before.good + before.bad >= report.good + report.bad:
            return None
        return Answer(max(report.good - before.good, 0), max(report.bad - before.bad, 0))
