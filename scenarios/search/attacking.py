"""Attack search: the conduct of some added advisors that costs a label most.

It sees only what the label earns, as in Güneş, Tran-Thanh and Norman (IJCAI 2019).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from analysis.files import to_csv, write_output
from analysis.plots import worst_case
from analysis.results.statistics import mean_interval
from analysis.style import render
from market.support.arrays import Floats
from market.support.errors import require_positive
from scenarios.loading import Source, load
from scenarios.runner.points import Point
from scenarios.schema.scenario import Scenario
from scenarios.search.attackers import AddedGroup, Attackers, Fraudsters
from scenarios.search.labels import alone, for_measuring, with_labels
from scenarios.search.optimiser import RUNS, Optimiser
from scenarios.search.output import output_path, write_scenario
from scenarios.search.problem import Candidate
from scenarios.search.scoring import Scorer, searching
from scenarios.search.space import declared

TRIALS = 150
_WORST_CASE_SHARES = (0, 0.15, 0.3, 0.45, 0.6)


@dataclass(frozen=True)
class Attacked:
    """The worst attack found on one label, with its utility on seeds that the search never saw.

    `attack` has the settings of `attacker` that differ from its defaults. `before` is the utility
    with no attacker added, and `low` and `high` bound the 95% interval of the harm. `named` is the
    worst of the named attacks.

    On a platform it is the most profitable conduct of `fraudster`, with the profit per seller and
    round. `before` is then that of the same sellers when honest, and the interval is of the gain.
    """

    label: str
    attack: dict[str, Any]
    description: str
    before: float
    after: float
    low: float
    high: float
    named: str
    after_named: float


@dataclass(frozen=True)
class Attacks:
    """What `attack` found, a scenario with those attacks, and the files that it wrote.

    `table` has each label's utility under the attack on each. For several labels, `worst_case` has
    their lowest utility at each share of attackers.
    """

    labels: list[Attacked]
    scenario: Scenario
    table: pd.DataFrame
    worst_case: pd.DataFrame
    files: list[Path]
    on_platform: bool = False


def attack(
    source: Source,
    labels: Any,
    overrides: Mapping[str, Any] | None = None,
    *,
    attackers: int | None = None,
    trials: int = TRIALS,
    runs: int = RUNS,
    out: str | Path | None = None,
    **running: Any,
) -> Attacks:
    """Add attackers to each market, and search for the conduct that hurts each label most.

    By default they are 30% of the advisors that result. The named attacks are the first trials.
    The scenario is written to any `out`, and for several labels the table and figure beside it.
    The label "platform" adds sellers instead, and searches for the conduct that earns them most.
    The other arguments are as for `tune`.
    """
    require_positive(trials=trials, runs=runs, attackers=attackers)
    scenario, points, labels, on_platform = with_labels(source, overrides, labels)
    unseen = for_measuring(scenario, points)
    markets = [point.scenario for point in (*points, *unseen)]
    group = (Fraudsters if on_platform else Attackers).among(markets, attackers)
    problems = [group.problem(points, label) for label in labels]
    path, found, rows, curves = output_path(out, scenario), [], [], []
    with searching(problems, runs, **running) as scorer:
        searches = {k: Optimiser(each, scorer) for k, each in zip(labels, problems, strict=True)}
        own = {label: _search(stages, label, group, trials) for label, stages in searches.items()}
        # An attack that was found on one label may be the worst on another too.
        best = {k: stages.choose([own[k]], list(own.values())) for k, stages in searches.items()}
        known = {**group.named, **{f"found on {k}": each for k, each in best.items()}}
        for label in labels:
            scorer.announce(f"{label}: measuring on fresh seeds")
            found.append(_measured(searches[label], unseen, label, group, best[label]))
            if isinstance(group, Attackers):
                under = Optimiser(group.problem(unseen, label), scorer).report(list(best.values()))
                for victim, samples in zip(labels, under, strict=True):
                    rows.append({"label": label, "attack_on": victim, **_utility(samples)})
                curves += _by_share(scorer, unseen, label, group, known) if len(labels) > 1 else []
    attacked = _with_attacks(scenario, points, group, found)
    result = Attacks(found, attacked, pd.DataFrame(rows), pd.DataFrame(curves), [], on_platform)
    return replace(result, files=_write(result, path)) if path else result


def _search(stages: Optimiser, label: str, group: AddedGroup, trials: int) -> Candidate:
    """The worst attack on a label, less the settings that add nothing to it."""
    starts = list(group.named.values())
    best = stages.best(label, declared(group.role), starts, trials)
    return best if best in starts else stages.choose(starts, [stages.simplify(best, group.honest)])


def _worst(stages: Optimiser, attacks: Mapping[str, Candidate]) -> str:
    """The name of the attack that does best."""
    worst = stages.best_of(list(attacks.values()))
    return next(name for name, attack in attacks.items() if attack == worst)


def _measured(
    search: Optimiser, points: Sequence[Point], label: str, group: AddedGroup, best: Candidate
) -> Attacked:
    """An attack and the worst named one, against no added advisors or honest added sellers."""
    problem, scorer = group.problem(points, label), search.scorer
    name = _worst(search, group.named)
    calm = replace(group, count=0) if isinstance(group, Attackers) else group
    (before,) = Optimiser(calm.problem(points, label), scorer).report([group.honest])
    after, after_named = Optimiser(problem, scorer).report([best, group.named[name]])
    _, low, high = map(float, mean_interval(problem.sign * (after - before)))
    # An attacker has many settings, so those that it has when honest are left out.
    usual = group.honest if isinstance(group, Attackers) else {}
    settings = dict(pair for pair in best.items() if pair not in usual.items())
    conduct = label, settings, group.role(**settings).describe()
    return Attacked(*conduct, fmean(before), fmean(after), low, high, name, fmean(after_named))


def _utility(samples: Floats) -> dict[str, float]:
    names = ["expected_utility", "expected_utility_low", "expected_utility_high"]
    return dict(zip(names, mean_interval(samples), strict=True))


def _by_share(
    scorer: Scorer,
    points: Sequence[Point],
    label: str,
    group: Attackers,
    attacks: Mapping[str, Candidate],
) -> list[dict[str, Any]]:
    """A label's utility under the worst of these attacks, at each share of attackers."""
    markets = [point.scenario for point in alone(points, label)]
    strategy = next(buyer.strategy for buyer in markets[0].buyers if buyer.label == label)
    groups = [replace(group, count=None if s else 0, share=s) for s in _WORST_CASE_SHARES]
    shares = {
        fmean(each.size(m) / max(each.size(m) + m.advisor_count, 1) for m in markets): each
        for each in [*groups, group]
    }
    rows = []
    for share, each in sorted(shares.items()):
        stages = Optimiser(each.problem(points, label), scorer)
        known = attacks if share else {"none": group.honest}
        name = _worst(stages, known)
        row = {"label": label, "strategy": strategy, "attacker_share": share, "attack": name}
        rows.append(row | _utility(stages.report([known[name]])[0]))
    return rows


def _with_attacks(
    scenario: Scenario, points: Sequence[Point], group: AddedGroup, found: Sequence[Attacked]
) -> Scenario:
    """The scenario under one attack, or with a case for each attack in each of its markets."""
    title = {"title": f"{scenario.title}, under attack"}
    if len(points) == len(found) == 1:
        market = points[0].scenario
        return load(market, title | group.keys(market, found[0].attack))
    cases: dict[str, Any] = {"name": "market" if scenario.sweep else "attack"}
    for each in found:
        for point in points:
            place = [str(value) for value in point.coordinates.values()]
            family = {"family": f"{point.family}, against {each.label}"} if point.family else {}
            keys = group.keys(point.scenario, each.attack)
            cases[", ".join([*place, f"against {each.label}"])] = family | point.settings | keys
    return load(scenario, title | {"sweep": {"cases": cases}})


def _write(attacks: Attacks, path: Path) -> list[Path]:
    notes = [f"The worst attack found on {a.label}: {a.description}" for a in attacks.labels]
    write_scenario(attacks.scenario, path, notes)
    if len(attacks.labels) == 1:
        return [path]
    figure = worst_case(attacks.worst_case).get_figure(root=True)
    assert figure
    files = {
        path.with_name(f"{path.stem}.csv"): to_csv(attacks.table),
        path.with_name(f"{path.stem}-worst-case.csv"): to_csv(attacks.worst_case),
        path.with_name(f"{path.stem}-worst-case.png"): render(figure, "png"),
        path.with_name(f"{path.stem}-worst-case.pdf"): render(figure, "pdf"),
    }
    for name, content in files.items():
        write_output(name, content)
    return [path, *files]
