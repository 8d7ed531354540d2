"""The SALE paper's experiments (Oliehoek, Gokhale and Zhang, section 4), published and measured."""

from functools import partial
from itertools import product
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from agents.planning.problem import Problem
from agents.solvers.exact import noaq_optimum
from agents.solvers.solver import Solution, solve
from analysis.files import write_csv
from analysis.policy_graph import draw_policy
from analysis.report.publishing import Each
from analysis.style import STRATEGY_STYLES, new_figure, save, styled
from market.actions import AskAdvisor, AskSeller, Query
from scenarios.solving import selection_problem

# The paper's −19.88 is 100 steps of asking at discount 0.95.
STEPS = 100
# Each model may or may not ask about advisors.
MODELS = {"SALE": True, "NoAQ": False}

# Section 4.2 gives a mean for each prior of the advisor.
ONE_ADVISOR = {
    "trustworthy": ((1, 0, 0), 5.36),
    "random": ((0, 1, 0), -19.88),
    "unknown": ((0.5, 0.5, 0), -8.56),
}
PUBLISHED_ORACLE = -7.26
# The top of Table 2 gives a mean and its 95% interval for each accuracy.
BY_ACCURACY = {
    (0.9, "SALE"): (-3.24, -3.67, -2.81),
    (0.9, "NoAQ"): (-2.87, -3.30, -2.44),
    (0.8, "SALE"): (-5.31, -5.74, -4.87),
    (0.8, "NoAQ"): (-6.39, -6.79, -5.99),
    (0.7, "SALE"): (-8.08, -8.43, -7.73),
    (0.7, "NoAQ"): (-9.77, -10.10, -9.44),
    (0.6, "SALE"): (-13.20, -13.50, -12.90),
    (0.6, "NoAQ"): (-14.82, -15.09, -14.56),
}
TIMED_ACCURACY = 0.7
# Its bottom gives the same for each number of SARSOP's seconds.
BY_TIME = {
    (100, "SALE"): (-8.50, -8.85, -8.15),
    (100, "NoAQ"): (-9.80, -10.13, -9.47),
    (500, "SALE"): (-8.63, -8.99, -8.27),
    (500, "NoAQ"): (-9.78, -10.11, -9.46),
    (1000, "SALE"): BY_ACCURACY[TIMED_ACCURACY, "SALE"],
    (1000, "NoAQ"): BY_ACCURACY[TIMED_ACCURACY, "NoAQ"],
}
_PUBLISHED = ("published", "published_low", "published_high")
_MEASURED = ("simulated", "simulated_low", "simulated_high", "lower", "upper")


def reproduce(out: Path, quick: bool = False, each: Each = map) -> dict[str, pd.DataFrame]:
    """Write the tables and figures into `out`, and return the tables by title.

    `quick` takes a twentieth of the solving and simulating.
    `each` maps a function over the problems, perhaps on several cores.
    """
    seconds, runs = (0.2, 400) if quick else (4.0, 8000)
    problems = [selection_problem(advisors=1, advisor_prior=p) for p, _ in ONE_ADVISOR.values()]
    problems += [selection_problem(accuracy=a, advisor_queries=MODELS[m]) for a, m in BY_ACCURACY]
    solutions, rows = zip(*each(partial(_solve, seconds=seconds, runs=runs), problems), strict=True)
    solved = dict(zip([*ONE_ADVISOR, *BY_ACCURACY], solutions, strict=True))
    one_advisor, three_advisors = rows[: len(ONE_ADVISOR)], rows[len(ONE_ADVISOR) :]
    table_2 = _published(BY_ACCURACY, "accuracy").join(pd.DataFrame(three_advisors))
    histories = {model: pd.DataFrame(solved[TIMED_ACCURACY, model].history) for model in MODELS}
    curves = pd.concat(history.assign(model=model) for model, history in histories.items())
    optima, by_time = _noaq_optima(each), _by_time(curves)
    tables = {
        "sale-belief-updates": ("SALE section 4.1: belief updates", belief_updates()),
        "sale-one-advisor": ("SALE section 4.2: one advisor", _one_advisor(one_advisor)),
        "sale-table-2-accuracy": ("SALE Table 2: three advisors, by accuracy", table_2),
        "sale-noaq-optimum": ("NoAQ’s optimum, by counting answers", optima),
        "sale-table-2-time": ("SALE Table 2: by solution time, at accuracy 0.7", by_time),
    }

    for name, (_, table) in tables.items():
        write_csv(table, out / f"{name}.csv")
    write_csv(curves, out / "sale-table-2-curves.csv")
    for part, name, model in ("a", "trustworthy", "Advisor"), ("b", "unknown", "SALE"):
        policy, title = solved[name].policy, f"Figure 1{part}: {model} POMDP policy"
        save(draw_policy(policy, most=18, title=title), out / f"sale-figure-1{part}")
    save(_plot_accuracy(table_2, optima), out / "sale-table-2-accuracy")
    save(_plot_time(curves), out / "sale-table-2-time")
    return dict(tables.values())


def belief_updates() -> pd.DataFrame:
    """Joint beliefs after a few answers from advisor 0, who is trustworthy (T) or not (U).

    The subject is a seller or advisor 1. It is good if of high quality, or trustworthy.
    """
    policy = solve(selection_problem(advisors=2), seconds=0).policy
    rows = []
    queries: dict[str, Query] = {"seller": AskSeller(0, 0), "advisor": AskAdvisor(0, 1)}
    runs = [[], ["good"], ["bad"], ["good", "good"], ["good", "bad"]]
    for subject, answers in product(queries, runs):
        episode = policy.start()
        for answer in answers:
            episode.hear(answer, queries[subject])
        joint = episode.belief.reshape(policy.problem.shape)
        pair = joint.sum(axis=2)[::-1] if subject == "seller" else joint.sum(axis=0).T
        row: dict[str, object] = {"subject": subject, "answers": ", ".join(answers) or "none"}
        row |= dict(zip(["good, T", "good, U", "bad, T", "bad, U"], pair.ravel(), strict=True))
        rows.append(row | {"good": pair[0].sum(), "T": pair[:, 0].sum()})
    return pd.DataFrame(rows)


def _solve(problem: Problem, seconds: float, runs: int) -> tuple[Solution, dict[str, float]]:
    solution = solve(problem, seconds)
    # Each problem has its own seed, so that the rows' errors are independent.
    played = solution.policy.evaluate(runs, STEPS, crc32(problem.to_json().encode()))
    measured = played.mean, played.low, played.high, solution.lower, solution.upper
    return solution, dict(zip(_MEASURED, measured, strict=True))


def _one_advisor(measured: tuple[dict[str, float], ...]) -> pd.DataFrame:
    """Section 4.2's three values, and its oracle: the mean of the two with a known advisor."""
    table = pd.DataFrame(measured, list(ONE_ADVISOR))
    table.insert(0, "published", [published for _, published in ONE_ADVISOR.values()])
    # A random advisor's value has no spread, so averaging the ends gives the mean's interval.
    table.loc["revealed"] = table.loc[["trustworthy", "random"]].mean()
    table.loc["revealed", "published"] = PUBLISHED_ORACLE
    return table.reset_index(names="advisor")


def _noaq_optima(each: Each) -> pd.DataFrame:
    """The proven interval at each accuracy, and whether the published one lies wholly above it."""
    table = _published(BY_ACCURACY, "accuracy").query("model == 'NoAQ'").drop(columns="model")
    rules = [selection_problem(accuracy=accuracy).rules for accuracy in table.accuracy]
    table[["lower", "upper"]] = list(each(noaq_optimum, rules))
    return table.assign(paper_above_it=table.published_low > table.upper).reset_index(drop=True)


def _by_time(curves: pd.DataFrame) -> pd.DataFrame:
    """SARSOP's published means, beside our bounds after a thousandth of each time."""
    reached = []
    for seconds, model in BY_TIME:
        curve = curves[curves.model == model].drop(columns="model")
        reached.append(curve.iloc[max(0, int((curve.seconds <= seconds / 1000).sum()) - 1)])
    table = _published(BY_TIME, "published_seconds")[["model", "published_seconds", *_PUBLISHED]]
    return table.join(pd.DataFrame(reached, table.index))


def _published(rows: dict[Any, Any], key: str) -> pd.DataFrame:
    """A part of Table 2, with `key` as the name of its first column."""
    return pd.DataFrame(((*k, *v) for k, v in rows.items()), columns=[key, "model", *_PUBLISHED])


def _plot_accuracy(table: pd.DataFrame, optima: pd.DataFrame) -> Figure:
    bounds, noaq = table.copy(), table.model == "NoAQ"
    bounds.loc[noaq, "upper"] = np.minimum(table.upper[noaq].to_numpy(), optima.upper.to_numpy())
    title = "Table 2: advisor queries matter more as accuracy falls"
    axis = {"xlabel": "Accuracy about sellers", "xticks": table.accuracy.unique()}
    return _plot(bounds, BY_ACCURACY, "accuracy", 0.005, "default", title=title, **axis)


def _plot_time(curves: pd.DataFrame) -> Figure:
    title = f"Table 2: value against solution time, at accuracy {TIMED_ACCURACY}"
    axis = {"xlabel": "Solution time (seconds)", "xscale": "log", "ylim": (-14, -3)}
    return _plot(curves, BY_TIME, "seconds", 0.05, "steps-post", title=title, **axis)


@styled()
def _plot(
    bounds: pd.DataFrame, published: dict[Any, Any], x: str, apart: float, steps: str, **axes: Any
) -> Figure:
    """Our bounds and the published means. Each model's means move aside by the share `apart`."""
    figure = new_figure()
    ax = figure.add_subplot(ylabel="Discounted value", **axes)
    for model, colour, side in ("SALE", STRATEGY_STYLES["sale"].colour, -1), ("NoAQ", "#D55E00", 1):
        ours, theirs = (rows[rows.model == model] for rows in (bounds, _published(published, x)))
        ax.plot(ours[x], ours.lower, c=colour, ds=steps, label=f"{model}: our policy")
        ax.plot(ours[x], ours.upper, ":", c=colour, ds=steps, label=f"{model}: our upper bound")
        places, marker = theirs[x] * (1 + side * apart), STRATEGY_STYLES[model.lower()].marker
        label = f"{model}: published, 95% interval"
        ax.plot(places, theirs.published, marker, c=colour, label=label)
        ax.vlines(places, theirs.published_low, theirs.published_high, colour)
    ax.xaxis.set_major_formatter("{x:g}")
    figure.legend(loc="outside lower center", ncols=2)
    return figure
