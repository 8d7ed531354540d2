"""The rule for asking and buying that turns any trust model into a buyer."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from math import log, prod
from operator import mul
from typing import Annotated

import numpy as np
from annotated_types import Interval

from agents.beliefs.history import QueryHistory
from agents.buyers.planners.trials import TrialSchedule
from agents.buyers.ranking import AdvisorRanking
from agents.ranges import Search
from agents.settings import Count, PositiveCount, Probability
from agents.trust import TrustModel
from market import Action, Answer, AskSeller, Briefing, Buy, Decline, Query, Strategy, Task
from market.support.arrays import Floats

PEER_RATE = 0.1
"""How often in a round a buyer who advises is expected to have something new to say."""
ASKING = ("budget", "depth", "enough", "fair", "panel", "curiosity")
"""The settings of the rule for asking, which do nothing in a broadcast."""
WORST, BEST = 0.2, 0.8
"""The trust that marks the worst quality level, and the best: a beta mean of three like ratings."""


def level_posterior(prior: Sequence[float], quality: float) -> list[float]:
    """[level]: P(x) ∝ prior(x) qˣ (1−q)¹⁻ˣ, for levels x and a quality q from 0 (worst) to 1.

    A middling quality leaves the prior as it is: it does not show that the level is middling.
    """
    quality = min(max(quality, 1e-12), 1 - 1e-12)
    step = (quality / (1 - quality)) ** (1 / (len(prior) - 1))
    weights = [chance * step**level for level, chance in enumerate(prior)]
    total = sum(weights)
    return [weight / total for weight in weights]


@dataclass
class TrustBuyer(Strategy):
    """Asks its most useful advisors about its most trusted seller, until it trusts one enough.

    A subclass says in `trust_model` which model it goes by. In place of some declines it tries its
    most trusted seller, by a `TrialSchedule`. It has no optimism, as trust is no calibrated chance.
    """

    budget: Annotated[Count, Search(6, 60, log=True)] = 12
    """The most queries in a task."""
    depth: Annotated[PositiveCount, Search(1, 12)] = 4
    """The most answers about one seller in a task."""
    enough: Annotated[Probability, Search(0.5, 0.99)] = 0.75
    """The trust at which it stops asking."""
    fair: Annotated[Probability, Search(0.4, 0.8)] = 0.55
    """The trust above which it stops once there is no more to ask about that seller."""
    panel: Annotated[PositiveCount, Search(1, 8)] = 3
    """How many of the best advisors take turns."""
    curiosity: Annotated[Probability, Search(0, 0.3)] = 0.0
    """The chance that a query goes to an advisor drawn at random."""
    answer_weight: Annotated[float, Interval(gt=0, le=1e6), Search(0.5, 10, log=True)] = 1.0
    """The ratings that one verdict counts for."""
    memory: Annotated[Probability, Search(0.5, 1)] = 1.0
    """The forgetting factor of the evidence about a simulated seller, applied each round."""
    advisor_memory: Annotated[Probability, Search(0.7, 1)] = 1.0
    """The forgetting factor of an advisor's record, applied each time it is judged."""

    @abstractmethod
    def trust_model(self) -> TrustModel:
        """A new model, with no evidence in it."""

    def join(self, briefing: Briefing) -> None:
        super().join(briefing)
        self.model = self.trust_model()
        self.model.advisor_memory = self.advisor_memory
        rules = briefing.rules.normalised
        self._prior: list[float] = rules.seller_prior.tolist()
        self._satisfaction: list[float] = rules.satisfaction.tolist()
        self._unacceptable: list[bool] = (~rules.acceptable).tolist()
        self._count_weights = self.count_weights()
        # Above this trust, even the best seller would not repay a query.
        gain = np.ptp(rules.purchase_value(rules.satisfaction)) / (BEST - WORST)
        self._enough = min(self.enough, round(1 - rules.query_cost / gain, 9)) if gain else 0.0
        self._round_last_offered: dict[int, int] = {}
        # This counts the answers in the present task, by [seller][advisor].
        self._fresh: dict[int, dict[int, int]] = defaultdict(partial(defaultdict, int))
        self._outlook_by_trust: dict[float, tuple[float, float]] = {}
        self._history = QueryHistory(briefing, PEER_RATE)
        self._ranking = AdvisorRanking(self.model.usefulness, self.panel, briefing.random)
        self._trial_schedule = TrialSchedule(briefing, briefing.rounds)

    def count_weights(self) -> tuple[float, float]:
        """The ratings that a reported good purchase counts for, and a bad one.

        Models take 0.5 for neutral, so an honest report on a middling seller is made to balance.
        """
        rules = self.briefing.rules
        middling = min(max(rules.reported_good(np.median(rules.satisfaction))[0], 0.05), 0.95)
        return round(0.5 / float(middling), 9), round(0.5 / float(1 - middling), 9)

    def levels(self, trust: float) -> list[float]:
        """[level]: the chance that a seller with this trust has that quality."""
        return level_posterior(self._prior, (trust - WORST) / (BEST - WORST))

    def begin(self, task: Task) -> None:
        for seller in list(self._fresh):
            self._judge(seller, None)
        self._ranking.begin(task)
        self._history.begin(task, -log(max(self.memory, 0.5)))
        self._trial_schedule.begin()
        self._queries = 0
        self._outlook_by_trust.clear()
        if self.memory < 1 and not self.briefing.recorded:
            for seller in task.sellers:
                if last := self._round_last_offered.get(seller):
                    self.model.fade(seller, self.memory ** (task.round - last))
                self._round_last_offered[seller] = task.round
        self._sellers, self._trust = task.sellers, dict[int, float]()
        if not self.briefing.broadcast:
            self._work_out_trust()

    def _work_out_trust(self) -> None:
        self._trust = {seller: self.model.trust(seller) for seller in self._sellers}

    def act(self, task: Task) -> Action:
        trust = self._trust
        best_first = sorted(trust, key=trust.__getitem__, reverse=True)
        may_ask = task.queries_left and self._queries < self.budget
        if may_ask and trust[best_first[0]] < self._enough:
            for seller in best_first:
                advisor = self._advisor_for(seller, task)
                if advisor is not None:
                    self._queries += 1
                    return AskSeller(advisor, seller)
                if trust[seller] > self.fair:
                    break
        return self.decide(task)

    def decide(self, task: Task) -> Buy | Decline:
        seller, buy, decline = self._best_offer(task)
        schedule = self._trial_schedule
        schedule.declining = decline > buy
        return Decline() if schedule.declining and not schedule.is_due(task) else Buy(seller)

    def _options(self, task: Task) -> tuple[int, float, float]:
        seller, buy, decline = self._best_offer(task)
        is_trial = decline > buy and self._trial_schedule.is_due(task)
        return seller, decline if is_trial else buy, decline

    def _best_offer(self, task: Task) -> tuple[int, float, float]:
        """The most trusted seller, the value of buying from it, and that of declining."""
        rules, trusts = self.briefing.rules.normalised, self._trusts(task)
        outlooks, best = list(map(self._outlook, trusts)), trusts.index(max(trusts))
        buy = rules.purchase_value(outlooks[best][0])
        none_acceptable = prod([unacceptable for _, unacceptable in outlooks])
        return task.sellers[best], buy, rules.decline_value(none_acceptable)

    def _outlook(self, trust: float) -> tuple[float, float]:
        """The chances that a seller with this trust satisfies, and that it is unacceptable."""
        if (outlook := self._outlook_by_trust.get(trust)) is None:
            levels = self.levels(trust)
            satisfies = sum(map(mul, levels, self._satisfaction))
            unacceptable = sum(map(mul, levels, self._unacceptable))
            outlook = self._outlook_by_trust[trust] = satisfies, unacceptable
        return outlook

    def _trusts(self, task: Task) -> list[float]:
        return list(self._trust.values() or map(self.model.trust, task.sellers))

    def _advisor_for(self, seller: int, task: Task) -> int | None:
        """Whom to ask about a seller next, or None if there is no more to ask."""
        answers, random = self._fresh.get(seller, {}), self.briefing.random
        if sum(answers.values()) >= self.depth or not task.advisors:
            return None
        curious = self.curiosity and random.random() < self.curiosity
        if task.witnesses:
            unheard = self._history.unheard(seller)
            return random.choice(unheard) if curious and unheard else self._ranking.best_of(unheard)
        askable: Iterable[int] = self._ranking.order
        if curious:
            askable = chain([random.choice(task.advisors)], askable)
        if spent := self._history.on_sellers.get(seller):
            askable = (advisor for advisor in askable if advisor not in spent)
        chosen, fewest = None, self.depth
        for advisor in islice(askable, self.panel):
            if advisor not in answers:
                return advisor
            if answers[advisor] < fewest:
                chosen, fewest = advisor, answers[advisor]
        return chosen

    def hear(self, query: Query, answer: Answer | None) -> None:
        if not isinstance(query, AskSeller):
            return
        self._ranking.note_asked(query.advisor)
        self._history.note(query, answer)
        if answer:
            self._pass_to_model([(query, answer)])
            self._trust[query.seller] = self.model.trust(query.seller)

    def hear_reports(self, reports: Sequence[tuple[AskSeller, Answer]]) -> None:
        if type(self).hear is TrustBuyer.hear:
            self._pass_to_model(reports)
        else:
            super().hear_reports(reports)
        self._work_out_trust()

    def _pass_to_model(self, reports: Sequence[tuple[AskSeller, Answer]]) -> None:
        model, fresh, repeats_inform = self.model, self._fresh, self.briefing.rules.repeats_inform
        verdict_weights = self.answer_weight, self.answer_weight
        for query, answer in reports:
            advisor, seller = query.advisor, query.seller
            if answer.says is None or not repeats_inform:
                model.retract(advisor, seller)
            good, bad = self._count_weights if answer.says is None else verdict_weights
            model.report(advisor, seller, answer.good * good, answer.bad * bad)
            fresh[seller][advisor] += 1

    def learn(self, seller: int, satisfied: bool) -> None:
        self._trial_schedule.bought(satisfied)
        self._judge(seller, satisfied)
        self.model.outcome(seller, satisfied)
        # An outcome bears on advisors, and through them on every seller.
        self._trust.clear()

    def _judge(self, seller: int, satisfied: bool | None) -> None:
        self.model.judge(seller, self._fresh.pop(seller, ()), satisfied)
        for advisor in () if self.briefing.broadcast else self.model.reports[seller]:
            self._ranking.rescore(advisor)

    def seller_beliefs(self, task: Task) -> list[float]:
        return [self._outlook(trust)[0] for trust in self._trusts(task)]

    def advisor_beliefs(self, task: Task) -> Sequence[float] | Floats:
        return self._doubts(task.advisors)

    def liar_chances(self, task: Task, advisors: Sequence[int]) -> Sequence[float] | Floats | None:
        if type(self).advisor_beliefs is not TrustBuyer.advisor_beliefs:
            # The subclass has beliefs of its own.
            return super().liar_chances(task, advisors)
        return self._doubts(advisors)

    def _doubts(self, advisors: Sequence[int]) -> list[float]:
        return [1 - self.model.credibility(advisor) for advisor in advisors]
