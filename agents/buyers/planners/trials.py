"""When a buyer that keeps declining must buy all the same, since declining teaches nothing."""

from market import Briefing, Task

_TASKS = 4  # the weight of the prior's rate of declines
_IMPROBABLE = 0.01
_LONG = 4  # declines in a row


class TrialSchedule:
    """Forces a trial once a run of k declines is improbable at their earlier rate q, or long.

    With f failures, a trial is due if k > max(2f, 1) and q^k < 0.01, or else if k > 2f + 4. A bad
    trial adds one to f. A good one takes one off, and is followed up at once. So in T rounds, a
    market of bad sellers costs some √T trials.
    """

    def __init__(self, briefing: Briefing, rounds: int) -> None:
        rules = briefing.rules.normalised
        values = rules.purchase_value(rules.satisfaction)
        self.worst, self.best = float(values.min()), float(values.max())  # purchases
        self.miss = max(self.best - rules.missed, 0)  # what a wrong decline costs
        self.declining = False
        """Whether the buyer would decline this task. It sets this only as it acts."""
        self._rounds = rounds
        self._expected = float(rules.seller_prior @ ~rules.acceptable) ** briefing.offers
        self._declines = self._run = self._failures = 0  # trials count as declines
        self._bought = False  # in this task
        self._surprised = False  # whether the last purchase was a trial that satisfied

    def begin(self) -> None:
        """Count the last task, and take on a new one."""
        self._declines += self.declining
        if self._bought:  # a lone purchase among many declines does not end their run
            self._run = 0 if self.declining else max(self._run - 2, 0)
        else:
            self._run += self.declining
        self._bought = False

    def to_come(self, task: Task) -> int:
        """The later tasks that a trial now could help: none, if no seller is worth finding."""
        useful = self.miss and self.best > self.worst
        return max(self._rounds - task.round, 0) if useful else 0

    def rate(self, task: Task) -> float:
        """q: the share of tasks that were declined before the present run."""
        declines, tasks = self._declines - self._run, task.round - self._run - 1
        return (declines + _TASKS * self._expected) / (tasks + _TASKS)

    def is_due(self, task: Task) -> bool:
        """Whether a buyer that would decline this task must buy instead."""
        if not (to_come := self.to_come(task)):
            return False
        if self._surprised and not self._run:
            return True
        run, wait = self._run + 1, 2 * self._failures
        if to_come <= 2 or run <= max(wait, 1):
            return False
        return run > _LONG + wait or self.rate(task) ** run < _IMPROBABLE

    def bought(self, satisfied: bool) -> None:
        """Note a purchase, whether or not it was a trial."""
        self._bought, self._surprised = True, self.declining and satisfied
        if self.declining:
            self._failures = max(self._failures + (-1 if satisfied else 1), 0)
