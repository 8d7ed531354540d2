"""Jamroga's banking experiment (his Figure 4 and footnote 2), and three that go beyond it."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from analysis import plots
from analysis.files import write_csv
from analysis.hierarchy_drawing import draw_hierarchy
from analysis.report.publishing import Each
from analysis.results.statistics import mean_interval, summarise
from analysis.study import analyse
from analysis.style import new_figure, save, styled
from market.banking import Bank
from scenarios.loading import load
from scenarios.populate import populate
from scenarios.schema.scenario import Scenario

CUSTOMERS, ROUNDS = 1_000_000, 100
# A replication has enough customers to hide Python's overhead, and few enough to fit the cache.
BATCH = 10_000
FOOTNOTE_BANKERS = {"fixed 0.5": 0.5, "fixed 0.7": 0.7}
CHARTED_ROUNDS = 40
SPANS = [(2, 2), (5, 5), (10, 10), (25, 25), (100, 100), (1, 25), (1, 100)]
PATIENCES = (0, 2, 5, 20)


def reproduce(out: Path, quick: bool = False, each: Each = map) -> dict[str, pd.DataFrame]:
    """Write the tables and figures into `out`, and return the tables by title.

    `quick` uses a tenth of the replications. `each` maps a function over them.
    """
    thinning = 10 if quick else 1
    paper = payoffs(paper_scenario(CUSTOMERS // thinning), each)
    segments, turning, drift = (
        load(name, {"replications": max(load(name).replications // thinning, 2)})
        for name in ("bank-segments", "bank-turning", "bank-drift")
    )
    segmented, turned, drifted = (payoffs(market, each) for market in (segments, turning, drift))
    newcomers = pd.DataFrame(each(partial(_first_offers, segments), range(segments.replications)))
    tables = {
        "bank-payoffs": ("Jamroga’s Figure 4: mean payoff per customer", by_span(paper)),
        "bank-claims": ("Jamroga’s claims, as paired differences in payoff", claims(paper)),
        "bank-extensions": (
            "Beyond Jamroga’s experiment: paired differences in payoff",
            extensions(segmented, newcomers, turned, drifted),
        ),
        "bank-adversary": (
            "Mean payoff against an adversary who earns trust and then cheats",
            against_adversaries(each),
        ),
    }

    for name, (_, table) in tables.items():
        write_csv(table, out / f"{name}.csv")
    write_csv(summarise(paper, ["label", "round"], ["payoff"]), out / "bank-figure-4.csv")
    charted = (paper["round"] <= CHARTED_ROUNDS) & ~paper.label.isin(FOOTNOTE_BANKERS)
    _plot(paper[charted], "Two-level beliefs against single models", out / "bank-figure-4")
    _plot(turned, "Customers who turn", out / "bank-turning")
    young = _served(load(segments, {"rounds": 2}), 0)
    explanation = young.bankers["stereotypes"].explain(0)
    save(draw_hierarchy(explanation, "a salaried customer"), out / "bank-figure-3")
    return dict(tables.values())


def paper_scenario(customers: int = CUSTOMERS) -> Scenario:
    """The built-in `bank` at the paper's length, with the two bankers of its footnote 2 added."""
    bankers = [banker.model_dump(exclude_none=True) for banker in load("bank").bankers]
    bankers += [{"label": label, "confidence": c} for label, c in FOOTNOTE_BANKERS.items()]
    size = {"replications": customers // BATCH, "customers.count": BATCH, "rounds": ROUNDS}
    return load("bank", size | {"bankers": bankers})


def payoffs(scenario: Scenario, each: Each = map) -> pd.DataFrame:
    """The bank's table for every replication."""
    tables = each(lambda run: populate(scenario, run).run()["bank"], range(scenario.replications))
    return pd.concat(tables, ignore_index=True)


def _first_offers(scenario: Scenario, replication: int) -> dict[str, float]:
    """Each banker's mean payoff from its first offers to strangers.

    It counts those who arrive after round 1. Before that, no banker knows anything.
    """
    bank = _served(scenario, replication)
    paid = [
        bank.game.payoffs[dealt.offers, dealt.responses][:, dealt.visit.newcomers]
        for dealt in bank.dealings
    ]
    return dict(zip(bank.bankers, np.hstack(paid).mean(axis=1), strict=True))


def by_span(table: pd.DataFrame) -> pd.DataFrame:
    """Each banker's payoff in single rounds and over runs of them, and its widest 95% margin."""
    columns, margins = {}, []
    for first, last in SPANS:
        scores = _scores(table, first, last)
        estimate = mean_interval(scores)
        name = f"round {first}" if first == last else f"rounds {first}–{last}"
        columns[name] = estimate.mean
        margins.append(estimate.high - estimate.mean)
    return pd.DataFrame({"banker": scores.columns, **columns, "± at most": np.max(margins, axis=0)})


def claims(table: pd.DataFrame) -> pd.DataFrame:
    """The paper gives curves and no numbers, so its sentences stand beside what is measured."""
    rows = [
        ("outperforms", "variable", "profile only", 1, 100),
        ("outperforms", "variable", "default only", 1, 100),
        ("much safer at first", "variable", "profile only", 1, 25),
        ("similar after that", "variable", "profile only", 26, 100),
        *(("virtually the same", label, "default only", 1, 100) for label in FOOTNOTE_BANKERS),
        ("(not in the paper)", "variable", "Bayes-optimal", 1, 100),
    ]
    return pd.DataFrame(
        {"published": claim, "rounds": f"{first}–{last}"}
        | _difference(_scores(table, first, last), banker, other)
        for claim, banker, other, first, last in rows
    )


def extensions(
    segments: pd.DataFrame, newcomers: pd.DataFrame, turning: pd.DataFrame, drift: pd.DataFrame
) -> pd.DataFrame:
    """What stereotypes, an adaptive confidence and fading evidence add."""
    rows = [
        ("new, from segments", newcomers, "stereotypes", "two models"),
        ("new, from segments", newcomers, "stereotypes", "average customer"),
        ("all, from segments", _scores(segments), "stereotypes", "two models"),
        ("half of them turn", _scores(turning), "adaptive", "wang"),
        ("none has turned yet", _scores(turning, last=12), "adaptive", "wang"),
        ("drifting", _scores(drift), "adaptive", "wang"),
        ("drifting", _scores(drift), "fading profile", "wang"),
    ]
    return pd.DataFrame({"customers": who} | _difference(*compared) for who, *compared in rows)


def against_adversaries(each: Each = map) -> pd.DataFrame:
    """Each banker's payoff, by how many large offers an adversary honours before each cheat."""
    key = "customers.groups.adversaries.patience"
    markets = {f"patience {n}": load("bank-adversary", {key: n}) for n in PATIENCES}
    columns = {name: _scores(payoffs(market, each)).mean() for name, market in markets.items()}
    return pd.DataFrame(columns).rename_axis("banker").reset_index()


def _served(scenario: Scenario, replication: int) -> Bank:
    """A bank after its last round, with all its dealings."""
    market = populate(scenario, replication)
    assert market.bank is not None
    market.bank.keeps_history = True
    market.run()
    return market.bank


def _scores(table: pd.DataFrame, first: int = 1, last: float = np.inf) -> pd.DataFrame:
    """[replication, banker]: the mean payoff over these rounds."""
    within = table[table["round"].between(first, last)]
    return within.pivot_table("payoff", "replication", "label", sort=False)


def _difference(scores: pd.DataFrame, banker: str, other: str) -> dict[str, str | float]:
    mean, low, high = map(float, mean_interval(scores[banker] - scores[other]))
    return {"banker": banker, "against": other, "difference": mean, "low": low, "high": high}


@styled()
def _plot(table: pd.DataFrame, title: str, stem: Path) -> None:
    figure = new_figure()
    plots.by_round(analyse({"bank": table}).curves, "payoff", figure.add_subplot(title=title))
    save(figure, stem)
