"""When a buyer that keeps declining must buy all the same, since declining teaches nothing."""

from statistics import fmean

from market import Briefing, Task

_PRIOR_TASKS = 4
"""The prior's rate of declines counts for this many tasks."""
_IMPROBABLE = 0.01
_LONG_RUN = 4


class TrialSchedule:
    """Forces a trial once a run of k declines is improbable at their earlier rate q, or long.

    With f failures, a trial is due if k > max(2f, 1) and q^k < 0.01, or else if k > 2f + 4. A bad
    trial adds one to f. A good one takes one off, and is followed up at once. So in T rounds, a
    market of bad sellers costs some √T trials.
    """

    def __init__(self, briefing: Briefing, rounds: int) -> None:
        rules = briefing.rules.normalised
        values = rules.purchase_value(rules.satisfaction)
        self.worst_purchase, self.best_purchase = float(values.min()), float(values.max())
        self.cost_of_miss = max(self.best_purchase - rules.missed, 0)
        self.declining = False
        """Whether the buyer would decline this task. It sets this only as it acts."""
        self._rounds = rounds
        self._expected = float(rules.seller_prior @ ~rules.acceptable) ** briefing.offers
        # A trial counts among the declines.
        self._declines = self._run = self._failures = 0
        self._bought_in_task = False
        self._last_trial_satisfied = False

    def begin(self) -> None:
        """Count the last task, and take on a new one."""
        self._declines += self.declining
        # A lone purchase among many declines shortens their run, but does not end it.
        if self._bought_in_task:
            self._run = 0 if self.declining else max(self._run - 2, 0)
        else:
            self._run += self.declining
        self._bought_in_task = False

    def to_come(self, task: Task) -> float:
        """The later tasks that a trial now could help: none, if no seller is worth finding.

        A trial tests advisors, so it helps only in the tasks in which they are witnesses again.
        """
        useful = self.cost_of_miss and self.best_purchase > self.worst_purchase
        met_again = fmean(map(len, task.witnesses)) / len(task.advisors) if task.witnesses else 1
        return max(self._rounds - task.round, 0) * met_again if useful else 0

    def rate(self, task: Task) -> float:
        """q: the share of tasks that were declined before the present run."""
        declines, tasks = self._declines - self._run, task.round - self._run - 1
        return (declines + _PRIOR_TASKS * self._expected) / (tasks + _PRIOR_TASKS)

    def is_due(self, task: Task) -> bool:
        """Whether a buyer that would decline this task must buy instead."""
        if not (to_come := self.to_come(task)):
            return False
        if self._last_trial_satisfied and not self._run:
            return True
        run, wait = self._run + 1, 2 * self._failures
        if to_come <= 2 or run <= max(wait, 1):
            return False
        return run > _LONG_RUN + wait or self.rate(task) ** run < _IMPROBABLE

    def bought(self, satisfied: bool) -> None:
        """Note a purchase, whether or not it was a trial."""
        self._bought_in_task, self._last_trial_satisfied = True, self.declining and satisfied
        if self.declining:
            self._failures = max(self._failures + (-1 if satisfied else 1), 0)
