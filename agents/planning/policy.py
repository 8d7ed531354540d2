"""A solved policy: following it, evaluating it and storing it."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np

from agents.planning.episode import Episode, Evaluation, Return, horizon, in_words, simulate
from agents.planning.layout import as_points
from agents.planning.plans import Plans, basic_plans, values_of
from agents.planning.problem import LargeProblem, Problem
from agents.planning.value_function import ValueFunction
from market.support.arrays import Floats
from market.support.errors import InputError

FORMAT = 1

_SHOWN_DEPTH = _SHOWN_ANSWERS = 3


class BasePolicy(ABC):
    """A policy of either method, which can be evaluated and saved."""

    problem: Problem | LargeProblem

    def evaluate(self, runs: int = 2000, steps: int | None = None, seed: int = 0) -> Evaluation:
        """Simulate tasks from the prior.

        A task is cut off after `steps`: by default 1,000, or when the discount is down to 0.0001.
        """
        if runs < 2:
            raise InputError(f"runs: {runs} is not 2 or more")
        steps = horizon(self.problem.rules) if steps is None else steps
        return Evaluation.of(self._simulate(runs, steps, seed))

    def save(self, path: str | Path) -> None:
        """Write the policy to a file, all at once or not at all."""
        with TemporaryDirectory(dir=Path(path).parent) as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(self.to_bytes())
            draft.replace(path)

    @abstractmethod
    def to_bytes(self) -> bytes:
        """What `save` writes."""

    @abstractmethod
    def _simulate(self, runs: int, steps: int, seed: int) -> Counter[Return]: ...


class Policy(ValueFunction, BasePolicy):
    """What to do at any belief of a problem."""

    problem: Problem

    def __repr__(self) -> str:
        problem, episode = self.problem, self.start()
        return (
            f"<Policy for sellers={problem.sellers}, advisors={problem.advisors}: it earns at "
            f"least {episode.value:.4g}, and its first step is to {in_words(episode.action)}>"
        )

    def _repr_markdown_(self) -> str:
        """Its first few steps, as a nested list."""
        return "\n".join([repr(self)[1:-1] + ".\n", *_outline(self.start(), 0)])

    def start(self, belief: Floats | None = None) -> Episode:
        """Begin a task to step through by hand, from a joint belief or the problem's prior."""
        return Episode(self, belief)

    def _simulate(self, runs: int, steps: int, seed: int) -> Counter[Return]:
        return simulate(self.start(), runs, steps, seed)

    def chance_of_never_deciding(self) -> float:
        """The chance that the plan for the prior ends up asking for ever."""
        problem = self.problem
        table, basic = basic_plans(problem, self.layout)
        basic[:] = (table.action < len(problem.queries))[:, None]
        if not basic.any():
            return 0.0
        plan, order, _ = self.best_plan(as_points(self.layout, problem.prior))
        counting = self.layout._replace(cost=0.0, discount=1.0)
        chances = values_of(counting, self.plans, basic)[plan, : problem.states]
        return float(chances @ problem.prior.reshape(problem.shape).transpose(order).ravel())

    def to_bytes(self, **more: Any) -> bytes:
        """The problem, the plans and any more arrays as a NumPy archive."""
        archive = BytesIO()
        problem, plans = self.problem.to_json(), self.plans._asdict() | more
        np.savez_compressed(archive, format=FORMAT, problem=problem, active=self.active, **plans)
        return archive.getvalue()

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote. The file holds no code, and its values are worked out anew."""
        policy, size = cls.read(path)
        if size is not None:
            raise InputError(f"{path} holds a window policy: open it with WindowPolicy.load")
        return policy

    @classmethod
    def read(cls, path: str | Path) -> tuple[Self, tuple[int, int] | None]:
        """A file's policy and, if that is a window's, the whole problem's sellers and advisors."""
        content = BytesIO(Path(path).read_bytes())
        try:
            with np.lib.npyio.NpzFile(content) as archive:
                if archive["format"] != FORMAT:
                    raise ValueError("it is in another version's format")
                plans = Plans(*(np.ascontiguousarray(archive[name]) for name in Plans._fields))
                policy = cls(Problem.from_json(str(archive["problem"])), plans, archive["active"])
                sellers, advisors = map(int, archive.get("size", (0, 0)))
            policy._check()
        except Exception as error:  # zipfile and NumPy raise a dozen kinds for a damaged archive.
            raise InputError(f"{path} is not a saved policy, or is damaged: {error}") from None
        return policy, (sellers, advisors) if sellers else None

    def _check(self) -> None:
        """Kernels check no index, so make sure that the plans fit the problem."""
        problem, (action, successor, order) = self.problem, self.plans
        basic, _ = basic_plans(problem, self.layout)
        count, start = len(action), len(basic.action)
        if not (
            all(
                given.dtype == right.dtype
                and len(given) == count
                and np.array_equal(given[:start], right)
                for given, right in zip(self.plans.columns, basic.columns, strict=True)
            )
            and np.isin(action[start:], range(len(problem.queries))).all()
            and ((successor >= 0) & (successor < np.arange(count)[:, None]))[start:].all()
            and (np.sort(order) == np.arange(problem.agents)).all()
            and (order[..., : problem.sellers] < problem.sellers).all()
            and self.active.dtype == np.int64
            and np.array_equal(self.active[:start], np.arange(start))
            and ((self.active >= 0) & (self.active < count)).all()
        ):
            raise ValueError("its plans do not fit its problem")


def _outline(episode: Episode, depth: int, heard: str = "") -> Iterator[str]:
    """The items of a nested list: an action, and what follows each of its likeliest answers."""
    goes_on = depth == _SHOWN_DEPTH and not episode.decided
    yield f"{'    ' * depth}- {heard}{in_words(episode.action)}{', …' * goes_on}"
    if depth < _SHOWN_DEPTH:
        for answer, chance in Counter(episode.answers).most_common(_SHOWN_ANSWERS):
            if chance > 0:
                # A level's name is the user's text, so it must not be read as Markdown.
                shown = re.sub(r"([^\w ])", r"\\\1", answer)
                heard = f"if “{shown}” ({chance:.0%}), "
                yield from _outline(episode.after(answer), depth + 1, heard)
