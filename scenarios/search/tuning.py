"""Tuning: the settings with which a label earns most in a scenario's markets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from agents.buyers.trusting import ASKING, TrustBuyer
from agents.settings import fold
from analysis.results.statistics import mean_interval
from market.support.errors import InputError, unknown
from market.support.words import counted
from scenarios.loading import Source, load
from scenarios.runner.identity import Reuse
from scenarios.runner.points import Point, sets_key
from scenarios.schema.roles import Factory
from scenarios.schema.scenario import Scenario
from scenarios.search.labels import PLATFORM, alone, means_platform, with_labels
from scenarios.search.optimiser import RUNS, require_budget
from scenarios.search.output import output_path, write_scenario
from scenarios.search.platforms import levers, welfare
from scenarios.search.problem import SearchProblem, Utility
from scenarios.search.searcher import searching
from scenarios.search.space import Choice, Range, Space, declared, given_range, numeric

TRIALS = 100
AIMS = {"mean": "mean utility", "worst": "utility in the worst market"}


@dataclass(frozen=True)
class Tuned:
    """One label's best settings, and its utility on seeds that the search never saw.

    `settings` has all that were searched, and `changed` names those that differ from the
    scenario's. `low` and `high` bound the 95% interval of the gain.
    """

    label: str
    settings: dict[str, Any]
    before: float
    after: float
    low: float
    high: float
    changed: list[str]


@dataclass(frozen=True)
class Tuning:
    """What `tune` found, and the scenario with those settings."""

    labels: list[Tuned]
    scenario: Scenario


def tune(
    source: Source,
    labels: Any,
    overrides: Mapping[str, Any] | None = None,
    *,
    trials: int = TRIALS,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    only: bool = False,
    aim: str = "mean",
    runs: int = RUNS,
    out: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    resume: bool = False,
    quiet: bool = False,
) -> Tuning:
    """Search each label's settings with the same budget, and write the scenario to any `out`.

    `ranges` maps a setting, or LABEL.SETTING, to its ends. They add to the declared ranges, or
    with `only` replace them. `aim` is the "mean" over the markets, or the "worst" of them.
    The label "platform" searches the operator's levers, for the utility of all buyers.
    A trial plays `runs` replications, and a promising one up to nine times as many.
    The other arguments are as for `run`, and a search that was cut short resumes as a run does.
    """
    require_budget(trials, runs)
    reuse = Reuse(fresh, resume)
    if (aim := fold(aim)) not in AIMS:
        raise InputError(unknown("aim", aim, AIMS))
    scenario, points, labels = with_labels(source, overrides, labels)
    if means_platform(scenario, labels):
        space, present = levers(scenario, points, ranges or {}, only)
        searches = {PLATFORM: _Search(space, SearchProblem(points, welfare, present=present), [])}
    else:
        given = _by_label(ranges or {}, {label: _factory(scenario, label).role for label in labels})
        searches = {k: _buyer_search(scenario, points, k, given[k], only) for k in labels}
    path, found = output_path(out, scenario), []
    changes: dict[str, Any] = {}
    with searching(runs, jobs, scheduler, reuse, quiet) as work:
        work.prepare(search.problem for search in searches.values())
        for label, search in searches.items():
            for note in search.notes_for_user:
                work.say(f"{label}: {note}")
            problem = replace(search.problem, worst=aim == "worst")
            stages, start = work.optimiser(problem), problem.present
            best = work.best(label, stages, search.space, [start], trials)
            before, after = stages.report([start, best])
            _, low, high = map(float, mean_interval(after - before))
            settings = {key.rpartition(".")[2]: value for key, value in best.items()}
            changed = [key.rpartition(".")[2] for key in problem.changes(best)]
            found.append(Tuned(label, settings, fmean(before), fmean(after), low, high, changed))
            changes |= problem.changes(best)
    tuned = load(scenario, changes)
    if path:
        notes = [f"Tuned for {AIMS[aim]}, with {counted(trials, 'trial')} for each label."]
        notes += [f"{t.label}: {t.before:.4g} before, and {t.after:.4g} after." for t in found]
        write_scenario(tuned, path, notes)
    return Tuning(found, tuned)


class _Search(NamedTuple):
    space: Space
    problem: SearchProblem
    notes_for_user: list[str]


def _buyer_search(
    scenario: Scenario, points: list[Point], label: str, given: dict[str, Range], only: bool
) -> _Search:
    markets = alone(points, label)
    space = _space(scenario, markets, label, given, only)
    problem = SearchProblem(markets, Utility(label), present=_present(scenario, label, space))
    return _Search(space, problem, _notes(scenario, markets, label, space))


def _factory(scenario: Scenario, label: str) -> Factory:
    return scenario.factory(next(buyer for buyer in scenario.buyers if buyer.label == label))


def _by_label(
    ranges: Mapping[str, tuple[float, float]], roles: Mapping[str, type]
) -> dict[str, dict[str, Range]]:
    """The user's ranges, for each label that has the setting. One for a named label comes last."""
    given: dict[str, dict[str, Range]] = {label: {} for label in roles}
    for key, (low, high) in sorted(ranges.items(), key=lambda item: "." in item[0]):
        owner, _, name = key.rpartition(".")
        owners = [k for k in roles if fold(owner) in ("", fold(k), fold(f"buyers.{k}"))]
        if not owners:
            label = owner.removeprefix("buyers.")
            raise InputError(
                f"{key}: {label!r} is not among the labels to tune: {', '.join(roles)}"
            )
        settings = [(k, *setting) for k in owners for setting in numeric(roles[k]).items()]
        if not any(fold(setting) == fold(name) for _, setting, _ in settings):
            known = dict.fromkeys(setting for _, setting, _ in settings)
            raise InputError(f"{key}: {unknown('numeric setting', name, known)}")
        for label, setting, kind in settings:
            if fold(setting) == fold(name):
                given[label][setting] = given_range(key, low, high, kind is int)
    return given


def _space(
    scenario: Scenario, markets: list[Point], label: str, given: dict[str, Range], only: bool
) -> dict[str, Range | Choice]:
    """What to search for a label, by dotted key."""
    role = _factory(scenario, label).role
    if any(_factory(market.scenario, label).role.__name__ != role.__name__ for market in markets):
        raise InputError(
            f"{label}: the sweep changes its strategy, so it has no one set of settings"
        )
    space, usual = {}, {} if only else declared(role)
    if issubclass(role, TrustBuyer) and all(m.scenario.advisors.broadcast for m in markets):
        usual = {name: values for name, values in usual.items() if name not in ASKING}
    for name, values in (usual | given).items():
        key = f"buyers.{label}.{name}"
        if not all(sets_key(market, key) for market in markets):
            space[key] = values
        elif name in given:
            raise InputError(f"{key}: the sweep sets this in every market, so it cannot be tuned")
    for name, span in given.items():
        for end in span.low, span.high:
            try:
                load(scenario, {f"buyers.{label}.{name}": end})
            except InputError as error:
                raise InputError(f"the range {span} is out of bounds: {error}") from None
    if not space:
        names = [name for name in numeric(role) if only or name not in declared(role)]
        hint = f"; give a range, as in --range {names[0]}=LOW:HIGH" if names else ""
        cause = "the sweep sets" if declared(role) else "no range is known for"
        cause = "--only leaves out" if only else cause
        cause = f"{cause} its settings" if names or declared(role) else "it has no numeric setting"
        raise InputError(f"{label} has nothing to tune: {cause}{hint}")
    return space


def _present(scenario: Scenario, label: str, space: Mapping[str, Any]) -> dict[str, Any]:
    """The values that a label has now. One that is None is left to the scenario."""
    table = _factory(scenario, label).table()
    return {key: table[name] for key in space if (name := key.rpartition(".")[2]) in table}


def _notes(
    scenario: Scenario, markets: list[Point], label: str, space: Mapping[str, Any]
) -> list[str]:
    """What the search leaves alone, which a user may not expect."""
    role, notes = _factory(scenario, label).role, []
    keys = {name: f"buyers.{label}.{name}" for name in [*numeric(role), *declared(role)]}
    swept = [name for name, key in keys.items() if any(sets_key(m, key) for m in markets)]
    if swept:
        count = sum(any(sets_key(m, keys[name]) for name in swept) for m in markets)
        notes.append(
            f"the sweep's own {', '.join(swept)} will stay, in {counted(count, 'market')}."
        )
    if unranged := [n for n in numeric(role) if keys[n] not in space and n not in declared(role)]:
        notes.append(f"not searched without a --range: {', '.join(unranged)}.")
    return notes
